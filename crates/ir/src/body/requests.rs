//! Symbols that a function asks to have in its module, which it may not edit itself.

use foldhash::{HashMap, HashSet};

use crate::{Attr, Block, Body, Builder, Context, Field, Loc, Mapping, Name, Op, Point, Scope, Traits, Type};

/// Where in the module a requested symbol goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Placement {
    /// Before all that is there, so that symbols end up in reverse order of first request.
    Front,
    /// Before the last op.
    #[doc(hidden)]
    BeforeLast,
    /// After all that is there.
    Back,
}

pub(super) struct Request {
    name: Name,
    /// For a symbol that wants a name of its own, what that starts with; `name` is then temporary.
    stem: Option<Name>,
    placement: Placement,
    symbol: Symbol,
}

enum Symbol {
    /// A block in no region, which holds the op.
    Built(Block),
    /// Not built unless it is granted, since most functions ask for the same few.
    Declaration(Declare, Type, Loc),
}

/// Builds a function, given its name and type.
type Declare = Box<dyn FnOnce(&mut Builder<'_>, Name, Type) + Send + Sync>;

/// The names in one symbol table while requests are granted.
#[derive(Default)]
pub(super) struct Granted {
    table: Option<Op>,
    taken: HashSet<Name>,
    next_suffix: HashMap<Name, u32>,
}

impl Granted {
    /// `stem`, `stem_0`, `stem_1` and so on.
    fn unused_name(&mut self, stem: Name) -> Name {
        let mut name = stem;
        while self.taken.contains(&name) {
            let suffix = self.next_suffix.entry(stem).or_default();
            name = Name::new(format!("{stem}_{suffix}"));
            *suffix += 1;
        }
        name
    }
}

impl Builder<'_> {
    /// Asks for the symbol `name` in the enclosing module. `build` makes its op, which is added
    /// when the pass ends unless the module has that name by then.
    pub fn request_symbol(&mut self, name: Name, placement: Placement, build: impl FnOnce(&mut Builder<'_>)) {
        if !self.requests.iter().any(|request| request.name == name) {
            self.add_request(name, None, placement, build);
        }
    }

    /// As [`Builder::request_symbol`], for a function of type `ty`. `declare` runs once for the module, when the pass
    /// ends, and can request nothing itself.
    #[doc(hidden)]
    pub fn request_declaration(
        &mut self,
        name: Name,
        ty: Type,
        placement: Placement,
        declare: impl FnOnce(&mut Builder<'_>, Name, Type) + Send + Sync + 'static,
    ) {
        if !self.requests.iter().any(|request| request.name == name) {
            let symbol = Symbol::Declaration(Box::new(declare), ty, self.loc);
            self.requests.push(Request { name, stem: None, placement, symbol });
        }
    }

    /// Asks for a new symbol whose name starts with `stem`. Returns a temporary name, which `build`
    /// gets too, and which is replaced in this function's properties when the pass ends.
    #[doc(hidden)]
    pub fn request_new_symbol(
        &mut self,
        stem: &str,
        placement: Placement,
        build: impl FnOnce(&mut Builder<'_>, Name),
    ) -> Name {
        let name = Name::new(format!("{stem}\0{}", self.ops_made()));
        self.add_request(name, Some(Name::new(stem)), placement, |b| build(b, name));
        name
    }

    fn add_request(
        &mut self,
        name: Name,
        stem: Option<Name>,
        placement: Placement,
        build: impl FnOnce(&mut Builder<'_>),
    ) {
        let holder = self.create_block();
        self.at(Point::End(holder), build);
        self.requests.push(Request { name, stem, placement, symbol: Symbol::Built(holder) });
    }
}

#[doc(hidden)]
impl Body {
    /// The type of what this body has requested under `name`, which is `None` inside if that is no function.
    pub fn requested_function_type(&self, name: Name) -> Option<Option<Type>> {
        match self.requests.iter().find(|request| request.name == name)?.symbol {
            Symbol::Built(holder) => Some(self.attr(self.first_op(holder)?, "function_type").and_then(Attr::as_type)),
            Symbol::Declaration(_, ty, _) => Some(Some(ty)),
        }
    }

    /// Grants the requests of the body of `stub` or, if no symbol table here holds it, passes them on.
    pub(super) fn take_requests(&mut self, context: &Context, inner: &mut Body, stub: Op, granted: &mut Granted) {
        let requests = std::mem::take(&mut inner.requests);
        let table = self.ancestors(stub).skip(1).find(|&op| self.kind(op).has(Traits::SymbolTable));
        let Some(table) = table else {
            return requests.into_iter().for_each(|request| self.copy_request(inner, request));
        };
        let renames = self.grant(context, table, requests, inner, granted);
        if !renames.is_empty() {
            inner.rename_symbols(inner.unordered_ops().collect(), &renames);
        }
    }

    fn copy_request(&mut self, source: &Body, mut request: Request) {
        if let Symbol::Built(holder) = &mut request.symbol {
            let original = std::mem::replace(holder, self.create_block());
            source
                .ops(original)
                .for_each(|op| _ = self.clone_op_from(source, op, Point::End(*holder), &mut Mapping::default()));
        }
        self.requests.push(request);
    }

    /// Grants the requests of ops directly in this body, if its root is a symbol table.
    pub fn grant_own_requests(&mut self, context: &Context) {
        if self.requests.is_empty() || !self.kind(self.root()).has(Traits::SymbolTable) {
            return;
        }
        let mut staged = Body::default();
        for request in std::mem::take(&mut self.requests) {
            let holder = if let Symbol::Built(holder) = request.symbol { Some(holder) } else { None };
            staged.copy_request(self, request);
            if let Some(holder) = holder {
                self.erase_block(holder);
            }
        }
        let requests = std::mem::take(&mut staged.requests);
        let renames = self.grant(context, self.root(), requests, &mut staged, &mut Granted::default());
        if !renames.is_empty() {
            self.rename_symbols(self.unordered_ops().collect(), &renames);
        }
    }

    fn grant(
        &mut self,
        context: &Context,
        table: Op,
        requests: Vec<Request>,
        source: &mut Body,
        granted: &mut Granted,
    ) -> HashMap<Attr, Attr> {
        let mut renames = HashMap::default();
        let Some(block) = self.entry(self.regions(table)[0]).filter(|_| !requests.is_empty()) else { return renames };
        if granted.table != Some(table) {
            let taken = self.ops(block).filter_map(|op| self.symbol_name(op)).collect();
            *granted = Granted { table: Some(table), taken, next_suffix: HashMap::default() };
        }
        for request in requests {
            let name = request.stem.map_or(request.name, |stem| granted.unused_name(stem));
            let holder = match request.symbol {
                Symbol::Built(holder) => holder,
                Symbol::Declaration(..) if granted.taken.contains(&name) => continue,
                Symbol::Declaration(declare, ty, loc) => {
                    let holder = source.create_block();
                    declare(&mut Builder::new(source, Scope::new(context), Point::End(holder), loc), name, ty);
                    holder
                }
            };
            if let Some(op) = source.first_op(holder).filter(|_| granted.taken.insert(name)) {
                if name != request.name {
                    source.set_attr(op, "sym_name", Some(Attr::string(name)));
                    renames.insert(Attr::symbol(request.name), Attr::symbol(name));
                }
                // A requested function may use a symbol that was requested before it.
                source.rename_symbols(source.pre_order(op), &renames);
                let point = match request.placement {
                    Placement::Front => self.start_of(block),
                    Placement::BeforeLast => self.last_op(block).map_or(Point::End(block), Point::Before),
                    Placement::Back => Point::End(block),
                };
                self.adopt(source, op, point);
            }
            source.erase_block(holder);
        }
        renames
    }

    fn rename_symbols(&mut self, ops: Vec<Op>, renames: &HashMap<Attr, Attr>) {
        for op in ops {
            for index in 0..self.props(op).len() {
                if let Some(&renamed) = self.props(op)[index].and_then(|attr| renames.get(&attr)) {
                    self.set_prop(op, Field::Prop(index as u8), Some(renamed));
                }
            }
        }
    }
}

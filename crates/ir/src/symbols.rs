//! Finding symbols, and looking out of a body to the ones around it.

use foldhash::HashMap;

use crate::{Attr, AttrKind, Body, Context, Name, Op, Options, Traits, View};

/// The ops that define each name, by the symbol table that holds them.
pub(crate) type SymbolIndex = HashMap<(Op, Name), Op>;

/// An op together with its body.
#[derive(Clone, Copy)]
pub struct OpRef<'a> {
    /// The body that holds the op.
    pub ir: &'a Body,
    /// The op.
    pub op: Op,
}

impl<'a> OpRef<'a> {
    /// The op as a `V`. If it is a stub, its regions are empty.
    pub fn view<V: View>(self) -> Option<V> {
        self.ir.view(self.op)
    }

    /// The property or other attribute with this name.
    pub fn attr(self, name: &str) -> Option<Attr> {
        self.ir.attr(self.op, name)
    }

    /// For a stub, the op that it stands for, where that can be seen.
    #[doc(hidden)]
    pub fn opened(self) -> OpRef<'a> {
        self.ir.inner(self.op).map_or(self, |ir| OpRef { ir, op: ir.root() })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Visibility {
    Public,
    Private,
    Nested,
}

/// What lies around a body: the context, and the enclosing bodies, which can only be read.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The dialects that are known.
    pub context: &'a Context,
    #[doc(hidden)]
    pub options: &'a Options,
    /// The body's stub, and the scope of the body that holds that.
    outer: Option<(OpRef<'a>, &'a Scope<'a>)>,
}

impl<'a> Scope<'a> {
    /// The scope of an outermost body.
    #[doc(hidden)]
    pub fn new(context: &'a Context) -> Scope<'a> {
        Scope { context, options: &Options::AS_UPSTREAM, outer: None }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_options(self, options: &'a Options) -> Scope<'a> {
        Scope { options, ..self }
    }

    /// The scope of the body of `stub`, given that this is the scope of `ir`.
    #[doc(hidden)]
    pub fn inside(&'a self, ir: &'a Body, stub: Op) -> Scope<'a> {
        Scope { outer: Some((OpRef { ir, op: stub }, self)), ..*self }
    }

    /// `op`, its parent and so on, across bodies.
    pub fn ancestors(self, ir: &'a Body, op: Op) -> impl Iterator<Item = OpRef<'a>> {
        let (mut scope, mut at, mut is_first) = (self, OpRef { ir, op }, true);
        std::iter::from_fn(move || {
            while !std::mem::take(&mut is_first) {
                if let Some(op) = at.ir.parent(at.op) {
                    at.op = op;
                    break;
                }
                let (stub, outer) = scope.outer?;
                (scope, at) = (*outer, stub);
            }
            Some(at)
        })
    }

    #[doc(hidden)]
    pub fn parent(self, ir: &'a Body, op: Op) -> Option<OpRef<'a>> {
        self.ancestors(ir, op).nth(1)
    }

    /// The op that defines `name` in the symbol table nearest to `from`.
    pub fn lookup(self, ir: &'a Body, from: Op, name: Name) -> Option<OpRef<'a>> {
        let table = self.ancestors(ir, from).find(|at| at.ir.kind(at.op).has(Traits::SymbolTable))?;
        table.ir.symbol_in(table.op, name)
    }

    /// The op that defines `name` beside this body's stub. It can be held while the body is edited.
    #[doc(hidden)]
    pub fn beside(self, name: Name) -> Option<OpRef<'a>> {
        let (OpRef { ir, op }, _) = self.outer?;
        ir.symbol_in(ir.parent(op)?, name)
    }

    /// As [`Scope::lookup`], for a reference such as `@outer::@inner`.
    #[doc(hidden)]
    pub fn resolve(self, ir: &'a Body, from: Op, reference: Attr) -> Option<OpRef<'a>> {
        let AttrKind::Symbol { root, nested } = *reference.kind() else { return None };
        nested.iter().try_fold(self.lookup(ir, from, root)?, |table, &name| {
            let table = table.opened();
            table.ir.symbol_in(table.op, name)
        })
    }
}

impl Body {
    /// The name that the op defines, if it is a symbol.
    pub fn symbol_name(&self, op: Op) -> Option<Name> {
        self.kind(op).might_have(Traits::Symbol).then(|| self.attr(op, "sym_name")?.as_string())?
    }

    #[doc(hidden)]
    pub fn visibility(&self, op: Op) -> Visibility {
        match self.attr(op, "sym_visibility").and_then(Attr::as_string).map(Name::as_str) {
            Some("private") => Visibility::Private,
            Some("nested") => Visibility::Nested,
            _ => Visibility::Public,
        }
    }

    /// The op directly in `table` that defines `name`.
    #[doc(hidden)]
    pub fn symbol_in(&self, table: Op, name: Name) -> Option<OpRef<'_>> {
        let index = self.symbols.get_or_init(|| {
            let live = self.ops_made_since(0).rev().filter(|&op| !self.is_erased(op));
            live.filter_map(|op| Some(((self.parent(op)?, self.symbol_name(op)?), op))).collect()
        });
        index.get(&(table, name)).map(|&op| OpRef { ir: self, op })
    }
}

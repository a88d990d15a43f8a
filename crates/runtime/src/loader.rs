//! Gathers the functions that a program needs from a library's files into one module.

use terrace_dialects::{func, llvm};
use terrace_ir::{Attr, Body, Builder, Context, Field, Name, Op, Point, Result, Scope, Source, bail};

use crate::library::{C_PREFIX, Library, PREFIX};
use crate::template::{Instance, is_template};

const TEXT: &str = "library.text";
const FROM: &str = "library.from";
const FOUND_BY: &str = "library.found_by";

/// What a symbol of the gathered module is made from.
#[derive(Clone, Copy)]
enum Origin {
    /// A function or global in one of the library's files.
    Item { file: usize, op: Op, instance: Instance },
    /// A string, which gets a zero at its end.
    Text(Name),
}

struct Loader<'a> {
    context: &'a Context,
    library: &'a Library,
    /// Each of the library's files, once it is needed.
    parsed: Vec<Option<Body>>,
    /// The symbols of the gathered module, in the order of their first use.
    symbols: Vec<(Name, Origin)>,
}

/// A module that defines `names`, which `library` offers, and all that they use. Each symbol has [`PREFIX`].
pub fn gather(context: &Context, library: &Library, names: &[Name]) -> Result<Body> {
    let parsed = library.files.iter().map(|_| None).collect();
    let mut loader = Loader { context, library, parsed, symbols: Vec::new() };
    for name in names {
        let Some((file, pattern, instance)) = library.find(name.as_str()) else {
            bail!("the run-time library does not offer '{name}'")
        };
        loader.require_item(file, Name::new(pattern), instance)?;
    }
    let mut module = terrace_ir::parse(context, &Source::new("<run-time library>", ""))?;
    let loc = module.loc(module.root());
    let end = Point::End(module.entry(module.regions(module.root())[0]).expect("a module has a block"));
    // Loading an item adds the symbols that it uses to the list.
    let mut done = 0;
    while let Some(&(name, origin)) = loader.symbols.get(done) {
        match origin {
            Origin::Item { file, op, instance } => {
                module.insert_body(loader.load_item(name, file, op, instance)?, end);
            }
            Origin::Text(text) => {
                let b = &mut Builder::new(&mut module, Scope::new(context), end, loc);
                llvm::global_string(b, name, llvm::Linkage::Private, &[text.as_bytes(), &[0]].concat());
            }
        }
        done += 1;
    }
    Ok(module)
}

impl Loader<'_> {
    fn file(&mut self, index: usize) -> Result<&mut Body> {
        match &mut self.parsed[index] {
            Some(ir) => Ok(ir),
            slot => Ok(slot.insert(self.library.files[index].parse(self.context)?)),
        }
    }

    /// Schedules what `reference` means in `file`, and returns its name in the gathered module.
    fn require_item(&mut self, file: usize, reference: Name, instance: Instance) -> Result<Name> {
        let (files, name) = (self.library.files, instance.name(reference.as_str()));
        let ir = &*self.file(file)?;
        let symbol = |name| ir.symbol_in(ir.root(), name).map(|found| found.op);
        let Some(op) = symbol(Name::new(&name)).or_else(|| symbol(reference)) else {
            bail!("the run-time library's file '{}' lacks '{name}'", files[file].name)
        };
        if let Some(from) = ir.attr(op, FROM).and_then(Attr::as_string) {
            let Some(from) = files.iter().position(|file| from == file.name) else {
                bail!("the run-time library has no file '{from}'")
            };
            return self.require_item(from, reference, instance);
        }
        let is_from_c = ir.is::<llvm::Func>(op) && !ir.has_contents(op);
        let name = Name::new([PREFIX, if is_from_c { C_PREFIX } else { "" }, &name].concat());
        if !self.symbols.iter().any(|&(known, _)| known == name) {
            self.symbols.push((name, Origin::Item { file, op, instance }));
        }
        Ok(name)
    }

    /// Schedules a global that holds `text`, and returns its name.
    fn require_text(&mut self, text: Name) -> Name {
        for &(name, origin) in &self.symbols {
            if matches!(origin, Origin::Text(known) if known == text) {
                return name;
            }
        }
        let name = Name::new(format!("{PREFIX}text.{}", self.symbols.len()));
        self.symbols.push((name, Origin::Text(text)));
        name
    }

    /// The item `op` of `file`, called `name` and referring to the symbols of the gathered module.
    fn load_item(&mut self, name: Name, file: usize, op: Op, instance: Instance) -> Result<Body> {
        let ir = self.file(file)?;
        let pattern = ir.symbol_name(op).filter(|own| is_template(own.as_str()));
        // Only a template can be needed again.
        let mut item = if pattern.is_none() && ir.is_stub(op) { ir.take_inner(op) } else { ir.extract(op) };
        let root = item.root();
        if let Some(pattern) = pattern {
            instance.specialize(pattern, &mut item);
        }
        if let Some(finder) = item.attr(root, FOUND_BY).and_then(Attr::as_flat_symbol) {
            define_forwarder(self.context, &mut item, finder)?;
        }
        item.set_attr(root, "sym_name", Some(Attr::string(name)));
        // Linkage, which is set after lowering, says what the program sees.
        item.set_attr(root, "sym_visibility", None);
        for op in item.pre_order(root) {
            if let Some(text) = item.attr(op, TEXT).and_then(Attr::as_string) {
                let (global, loc) = (self.require_text(text), item.loc(op));
                let b = &mut Builder::new(&mut item, Scope::new(self.context), Point::Before(op), loc);
                let address = llvm::mlir_addressof(b, global, llvm::ptr());
                b.replace_op(op, &[address]);
                continue;
            }
            for index in 0..item.props(op).len() {
                if let Some(reference) = item.props(op)[index].and_then(Attr::as_flat_symbol) {
                    let linked = self.require_item(file, reference, instance)?;
                    item.set_prop(op, Field::Prop(index as u8), Some(Attr::symbol(linked)));
                }
            }
        }
        Ok(item)
    }
}

/// Gives the declaration `ir` a body, which passes its arguments to the function that `finder` gives for its name.
fn define_forwarder(context: &Context, ir: &mut Body, finder: Name) -> Result {
    let (root, loc) = (ir.root(), ir.loc(ir.root()));
    let Some(function) = ir.view::<func::Func>(root) else { bail!("only a 'func.func' can have '{FOUND_BY}'") };
    let signature = function.function_type;
    let result = signature.results.first().copied().unwrap_or_else(llvm::void);
    ir.set_attr(root, FOUND_BY, None);
    let b = &mut Builder::new(ir, Scope::new(context), Point::Before(root), loc);
    b.fill(function.body, signature.inputs, |b, arguments| {
        let name = llvm::mlir_undef(b, llvm::ptr());
        let placeholder = b.def_op(name).expect("an op made the value");
        b.set_attr(placeholder, TEXT, Some(Attr::string(function.sym_name)));
        let address = func::call(b, finder, &[name], &[llvm::ptr()]).results[0];
        let call = llvm::call_indirect(b, address, llvm::func_type(result, signature.inputs, false), arguments);
        func::return_(b, call.result.as_slice());
    });
    Ok(())
}

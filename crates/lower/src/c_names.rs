//! Calling a C function from a module that has a private symbol of the same name.

use terrace_dialects::llvm::{self, LINK_NAME, Linkage};
use terrace_ir::{Attr, Body, Builder, Name, Op, OpRef, Placement, Type, Visibility};

pub fn linkage(symbol: OpRef<'_>) -> Option<Linkage> {
    symbol.attr("linkage").or_else(|| symbol.attr("llvm.linkage")).and_then(Linkage::from_attr)
}

/// Whether `symbol` is defined here, for this module alone.
pub fn is_private_definition(symbol: OpRef<'_>) -> bool {
    let OpRef { ir, op } = symbol;
    let is_defined = ir.has_contents(op) || symbol.attr("initial_value").or_else(|| symbol.attr("value")).is_some();
    match linkage(symbol) {
        Some(Linkage::Private | Linkage::Internal) => true,
        None | Some(Linkage::External) => is_defined && ir.visibility(op) != Visibility::Public,
        Some(_) => false,
    }
}

/// The symbol by which to call the C function `name`: that name, unless the module keeps it for something of its own.
pub fn c_symbol(b: &Builder<'_>, name: &str) -> Name {
    find_c_symbol(b, name).0
}

/// The [`c_symbol`], and the op that has that name already.
pub(crate) fn find_c_symbol<'a>(b: &'a Builder<'_>, name: &str) -> (Name, Option<OpRef<'a>>) {
    let find = |symbol: Name| (symbol, b.scope.lookup(b, b.root(), symbol));
    match find(Name::new(name)) {
        (_, Some(own)) if is_private_definition(own) => find(Name::new(format!("{C_PREFIX}{name}"))),
        found => found,
    }
}

const C_PREFIX: &str = "terrace.extern.";

/// Has the declaration `op` of a [`c_symbol`] stand for its C function.
pub fn link_to_c(ir: &mut Body, op: Op, symbol: Name) {
    if let Some(name) = symbol.as_str().strip_prefix(C_PREFIX) {
        ir.set_attr(op, LINK_NAME, Some(Attr::string(name)));
    }
}

/// Asks for an `llvm.func` of type `ty` that declares a [`c_symbol`].
pub fn request_c_function(b: &mut Builder<'_>, symbol: Name, ty: Type, placement: Placement) {
    b.request_declaration(symbol, ty, placement, |b, symbol, ty| {
        let declaration = llvm::declare(b, symbol, ty);
        link_to_c(b, declaration.id, symbol);
    });
}

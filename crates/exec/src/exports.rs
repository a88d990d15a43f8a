//! What a shared library offers to other code.

use terrace_dialects::func;
use terrace_dialects::llvm::{self, Linkage};
use terrace_ir::{Attr, Body, Name, Op, Visibility};

pub(crate) const C_INTERFACE: &str = "llvm.emit_c_interface";

pub(crate) fn is_marked(ir: &Body, op: Op) -> bool {
    ir.has_contents(op) && ir.attr(op, C_INTERFACE).is_some()
}

/// The public functions of `ir` that can have a C entry point, unless it marks a function for one itself.
pub(crate) fn unmarked_entries(ir: &Body) -> Vec<Op> {
    if ir.items().any(|op| is_marked(ir, op)) {
        return Vec::new();
    }
    let names: foldhash::HashSet<Name> = ir.items().filter_map(|op| ir.symbol_name(op)).collect();
    let is_entry = |function: &func::Func| {
        let attr = |name| ir.attr(function.id, name);
        let linkage = attr("llvm.linkage").and_then(Linkage::from_attr);
        ir.has_contents(function.id)
            && ir.visibility(function.id) == Visibility::Public
            && !matches!(linkage, Some(Linkage::Private | Linkage::Internal | Linkage::AvailableExternally))
            && attr("func.varargs") != Some(Attr::bool(true))
            && attr("llvm.bareptr").is_none()
            && !names.contains(&Name::new(format!("_mlir_ciface_{}", function.sym_name)))
    };
    ir.items().filter_map(|op| ir.view(op)).filter(is_entry).map(|function| function.id).collect()
}

/// Keeps the private functions of the lowered module `ir` inside the library, and binds its calls of the public ones.
///
/// Otherwise the loader would bind those calls to the first function of the name: the caller's `main`, or the `forward`
/// of another model.
pub fn bind_functions(ir: &mut Body) {
    for op in ir.items().collect::<Vec<_>>() {
        let Some(function) = ir.view::<llvm::Func>(op).filter(|_| ir.has_contents(op)) else { continue };
        if function.linkage == Linkage::External && function.visibility == llvm::Visibility::Default {
            let is_public = ir.visibility(op) == Visibility::Public;
            let visibility = if is_public { llvm::Visibility::Protected } else { llvm::Visibility::Hidden };
            ir.set_attr(op, "visibility_", Some(visibility.to_attr()));
        }
    }
}

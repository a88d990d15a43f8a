//! Globals, and the descriptions of derived types among them.

use terrace_dialects::llvm::LINK_NAME;
use terrace_dialects::llvm::{self, Linkage};
use terrace_ir::{Attr, Name, Placement, Result, Type, Value, bail, ensure};
use terrace_lower::llvm::Cx;
use terrace_rewrite::Rewritten;

use super::aggregate::as_stored;
use super::layout::stored;
use crate::{names, ops as fir, types};

/// Whether the ops being built give a global its value, and so must all be constants.
pub fn in_initializer(cx: &Cx<'_>) -> bool {
    cx.is::<llvm::Global>(cx.root())
}

pub fn lower_global(op: fir::Global, _: fir::Global, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let word = op.linkage.map_or("external", Name::as_str);
    let linkage = Linkage::CASES.cases.iter().find(|case| case.0 == word).and_then(|case| Linkage::from_value(case.1));
    let Some(linkage) = linkage else { bail!("'{word}' is not a linkage") };
    let global = llvm::mlir_global(cx, op.sym_name, stored(op.ty)?, linkage, op.constant, op.value);
    op.alignment.into_iter().for_each(|alignment| cx.set(global.id, llvm::Global::ALIGNMENT, alignment));
    for &(name, value) in cx.attrs(op.id).entries() {
        cx.set_attr(global.id, name.as_str(), Some(value));
    }
    if op.has_initializer(cx) {
        cx.move_blocks(op.body, global.initializer, None);
    }
    Ok(cx.erase(op))
}

pub fn lower_has_value(op: fir::HasValue, new: fir::HasValue, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let value = as_stored(cx, op.value, new.value)?;
    llvm::return_(cx, Some(value));
    Ok(cx.erase(op))
}

/// The address of `name`, which is declared if the module does not have it.
fn address_of(cx: &mut Cx<'_>, name: Name, function: Option<Type>) -> Value {
    if cx.scope.lookup(cx, cx.root(), name).is_none() {
        cx.request_symbol(name, Placement::Back, |b| {
            let declaration = match function {
                Some(ty) => llvm::declare(b, name, ty).id,
                None => llvm::global(b, name, Type::I8, Linkage::External, None).id,
            };
            b.set_attr(declaration, LINK_NAME, names::for_assembly(name).map(Attr::string));
        });
    }
    llvm::mlir_addressof(cx, name, llvm::ptr())
}

pub fn lower_address_of(op: fir::AddressOf, _: fir::AddressOf, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let Some(name) = op.symbol.as_flat_symbol() else { bail!("its symbol must be in the same module") };
    let function = cx.ty(op.result).as_function().and_then(|ty| cx.converter.function_type(ty, false));
    let address = address_of(cx, name, function);
    Ok(cx.replace(op, address))
}

/// The address of the description of the derived type `ty`, or null for a type that has none.
pub fn type_description(cx: &mut Cx<'_>, ty: Type) -> Value {
    let Some(name) = types::as_record(ty).and_then(|record| names::description_of(record.name)) else {
        return llvm::mlir_zero(cx, llvm::ptr());
    };
    let is_known = |name: &Name| cx.scope.lookup(cx, cx.root(), *name).is_some();
    match Some(name).filter(is_known).or_else(|| names::for_assembly(name).filter(is_known)) {
        Some(known) => llvm::mlir_addressof(cx, known, llvm::ptr()),
        None if names::describes_types(name) => llvm::mlir_zero(cx, llvm::ptr()),
        None => address_of(cx, name, None),
    }
}

pub fn lower_type_desc(op: fir::TypeDesc, _: fir::TypeDesc, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(op.in_type.is(&types::RECORD), "only a derived type has a description at run time");
    let address = type_description(cx, op.in_type);
    Ok(cx.replace(op, address))
}

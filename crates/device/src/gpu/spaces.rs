//! Memory spaces: from those of the `gpu` dialect and of NVVM to the numbers of SPIR.

use terrace_gpu::AddressSpace;
use terrace_ir::{Attr, Body, Field, MemRefType, Type, Values};

use crate::space;

/// The number for the memory space `given` of a memref in device code. `None` for the default, and for an unknown one.
pub(super) fn number(given: Attr) -> Option<u32> {
    match (AddressSpace::from_attr(given), given.as_i64()) {
        (Some(AddressSpace::Global), _) | (_, Some(1)) => Some(space::GLOBAL),
        (Some(AddressSpace::Workgroup), _) | (_, Some(3)) => Some(space::LOCAL),
        (Some(AddressSpace::Private), _) | (_, Some(5)) => Some(space::PRIVATE),
        (_, Some(4)) => Some(space::CONSTANT),
        _ => None,
    }
}

pub(super) fn in_space(memref: Type, space: u32) -> Type {
    let space = Some(Attr::int(Type::I64, space.into()));
    match memref.as_memref() {
        Some(ranked) => MemRefType { space, ..ranked }.to_type(),
        None => Type::unranked_memref(memref.element_or_self(), space),
    }
}

fn replaced(ty: Type, replace: &impl Fn(Type) -> Type) -> Type {
    let all = |types: &[Type]| types.iter().map(|&ty| replaced(ty, replace)).collect::<Vec<_>>();
    match ty.as_function() {
        Some(function) => Type::function(&all(function.inputs), &all(function.results)),
        None => replace(ty),
    }
}

/// Applies `replace` to the type of each value in `ir`, and to the types that the properties of its ops hold.
pub(super) fn replace_types(ir: &mut Body, replace: &impl Fn(Type) -> Type) {
    for op in ir.pre_order(ir.root()).into_iter().filter(|&op| !ir.is_stub(op)).collect::<Vec<_>>() {
        let mut values = Values::from_slice(ir.results(op));
        for &region in ir.regions(op) {
            values.extend(ir.blocks(region).flat_map(|block| ir.args(block)).copied());
        }
        for value in values {
            let new = replaced(ir.ty(value), replace);
            if new != ir.ty(value) {
                ir.set_type(value, new);
            }
        }
        for index in 0..ir.props(op).len() {
            if let Some(ty) = ir.props(op)[index].and_then(Attr::as_type).filter(|&ty| replaced(ty, replace) != ty) {
                ir.set_prop(op, Field::Prop(index as u8), Some(Attr::of_type(replaced(ty, replace))));
            }
        }
    }
}

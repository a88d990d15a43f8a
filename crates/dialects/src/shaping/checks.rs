//! Checks that ops on tensors and on memrefs share.

use terrace_ir::{Body, Result, Type, Value, ensure};

pub(crate) fn check_same_element(source: Type, result: Type) -> Result {
    ensure!(source.element() == result.element(), "has different element types in '{source}' and '{result}'");
    Ok(())
}

pub(crate) fn check_dynamic_sizes(ty: Type, sizes: &[Value]) -> Result {
    let (found, expected) = (sizes.len(), ty.dynamic_dims());
    ensure!(found == expected, "has {found} size operands, but '{ty}' has {expected} dynamic sizes");
    Ok(())
}

/// Checks that there is an index for each dimension of a ranked tensor or memref.
pub(crate) fn check_indices(ir: &Body, indexed: Value, indices: &[Value]) -> Result {
    let (found, ty) = (indices.len(), ir.ty(indexed));
    let (what, rank) = (if ty.is_tensor() { "tensor" } else { "memref" }, ty.rank().unwrap_or(0));
    ensure!(found == rank, "has {found} indices for a {what} of rank {rank}");
    Ok(())
}

//! Reading a descriptor.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_dialects::memref::descriptor::Field;
use terrace_dialects::memref::{Dim, ExtractAlignedPointerAsIndex, ExtractStridedMetadata, Rank};
use terrace_ir::{DYNAMIC, Result, Value, Values, bail};
use terrace_rewrite::Rewritten;

use super::support::{index, load_at, pointer_type, spill};
use super::unranked::Stored;
use crate::llvm::{Cx, Descriptor, Unranked};
use crate::stack::allow_reuse;

pub fn lower_dim(op: Dim, new: Dim, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let constant = cx.constant_i64(op.index).and_then(|dim| usize::try_from(dim).ok());
    let size = match (cx.ty(op.source).shape(), constant) {
        (Some(shape), Some(dim)) if shape.get(dim) == Some(&DYNAMIC) => Descriptor::new(new.source).size(cx, dim),
        (Some(shape), Some(dim)) if dim < shape.len() => index(cx, shape[dim]),
        (Some(_), _) => size_through_stack(cx, new.source, new.index),
        (None, _) => unranked_size(cx, op, new)?,
    };
    Ok(cx.replace(op, size))
}

fn size_through_stack(cx: &mut Cx<'_>, descriptor: Value, dim: Value) -> Value {
    let one = index(cx, 1);
    let sizes = llvm::extractvalue(cx, descriptor, &[Field::Sizes.position().into()]);
    let (array, ty) = (cx.ty(sizes), cx.converter.index);
    let slot = spill(cx, sizes, one);
    allow_reuse(cx, slot);
    let address = llvm::gep(cx, array, slot, &[0.into(), dim.into()]);
    llvm::load(cx, address, ty)
}

fn unranked_size(cx: &mut Cx<'_>, op: Dim, new: Dim) -> Result<Value> {
    let (pointer, ty) = (pointer_type(cx, op.source)?, cx.converter.index);
    let descriptor = Unranked(new.source).descriptor(cx);
    let head = Descriptor::struct_type(pointer, ty, 0);
    let offset = llvm::gep(cx, head, descriptor, &[0.into(), Field::Offset.position().into()]);
    let one = index(cx, 1);
    let position = llvm::add(cx, one, new.index);
    Ok(load_at(cx, ty, offset, position))
}

/// Picks the size with selects. [`lower_dim`] goes through memory.
pub fn select_dim(op: Dim, new: Dim, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let Some(rank) = cx.ty(op.source).rank() else { bail!("the memref has no rank") };
    if let Some(dim) = cx.constant_i64(op.index).filter(|dim| (0..rank as i64).contains(dim)) {
        bail!("dimension {dim} can be read directly");
    }
    let descriptor = Descriptor::new(new.source);
    let size = (1..rank).fold(descriptor.size(cx, 0), |otherwise, dim| {
        let number = index(cx, dim as i64);
        let is_wanted = llvm::icmp(cx, IntPredicate::Eq, new.index, number);
        let size = descriptor.size(cx, dim);
        llvm::select(cx, is_wanted, size, otherwise)
    });
    Ok(cx.replace(op, size))
}

pub fn lower_rank(op: Rank, new: Rank, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let rank = match cx.ty(op.memref).rank() {
        Some(rank) => index(cx, rank as i64),
        None => Unranked(new.memref).rank(cx),
    };
    Ok(cx.replace(op, rank))
}

pub fn lower_pointer(
    op: ExtractAlignedPointerAsIndex,
    new: ExtractAlignedPointerAsIndex,
    cx: &mut Cx<'_>,
) -> Result<Rewritten> {
    let (pointer, ty) = (pointer_type(cx, op.source)?, cx.converter.index);
    let aligned = match cx.ty(op.source).rank() {
        Some(_) => Descriptor::new(new.source).aligned(cx),
        None => Stored::of(cx, new.source, pointer).aligned(cx),
    };
    let address = llvm::ptrtoint(cx, aligned, ty);
    Ok(cx.replace(op, address))
}

pub fn lower_metadata(op: ExtractStridedMetadata, new: ExtractStridedMetadata, cx: &mut Cx<'_>) -> Result<Rewritten> {
    // Upstream's fold does this first, which is why its output has `arith` constants.
    if op.replace_known_numbers(cx) {
        return Ok(cx.edited());
    }
    let (source, rank, base) = (Descriptor::new(new.source), op.sizes().len(), cx.ty(op.base));
    let (allocated, aligned, types) = (source.allocated(cx), source.aligned(cx), cx.converter);
    let Some(base) = Descriptor::of_static(cx, types, base, allocated, aligned) else {
        bail!("'{base}' has no descriptor")
    };
    let mut results = Values::from_slice(&[base.value, source.offset(cx)]);
    results.extend((0..rank).map(|dim| source.size(cx, dim)));
    results.extend((0..rank).map(|dim| source.stride(cx, dim)));
    Ok(cx.replace(op, results))
}

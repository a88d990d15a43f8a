//! The casts and views that upstream lowers, each building its descriptor in upstream's order.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_dialects::memref::{
    Cast, MemorySpaceCast, ReinterpretCast, Reshape, Transpose, ViewOp, has_identity_layout, ranked_type,
};
use terrace_dialects::mixed;
use terrace_ir::builtin::unrealized_conversion_cast;
use terrace_ir::{DYNAMIC, Point, Result, Type, Value, bail, row_major_strides};
use terrace_rewrite::Rewritten;

use super::access::{address, in_bounds};
use super::support::{element_type, index, load_at, pointer_type, store_at, to_index, value_of};
use super::unranked::{POINTER_BYTES, Stored, spill_descriptor};
use crate::llvm::{Cx, Descriptor, Unranked};

pub fn lower_cast(op: Cast, new: Cast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converted_type(op.result)?;
    let result = match (cx.ty(op.source).rank(), cx.ty(op.result).rank()) {
        (Some(rank), None) => {
            let address = spill_descriptor(cx, new.source);
            let rank = index(cx, rank as i64);
            Unranked::pack(cx, rank, address).0
        }
        (None, Some(_)) => {
            let address = Unranked(new.source).descriptor(cx);
            llvm::load(cx, address, ty)
        }
        _ => new.source,
    };
    Ok(cx.replace(op, result))
}

pub fn lower_space_cast(op: MemorySpaceCast, new: MemorySpaceCast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (from, to, ty) = (pointer_type(cx, op.source)?, pointer_type(cx, op.result)?, cx.converted_type(op.result)?);
    let result = if cx.ty(op.result).rank().is_some() {
        let mut parts = Descriptor::new(new.source).unpack(cx);
        for pointer in &mut parts[..2] {
            *pointer = llvm::addrspacecast(cx, *pointer, to);
        }
        Descriptor::pack(cx, ty, &parts).value
    } else {
        cast_unranked_space(cx, Unranked(new.source), from, to)
    };
    Ok(cx.replace(op, result))
}

fn cast_unranked_space(cx: &mut Cx<'_>, source: Unranked, from: Type, to: Type) -> Value {
    let (rank, old) = (source.rank(cx), Stored::of(cx, source.0, from));
    let (result, new, bytes) = Stored::allocate(cx, rank, to);
    let [allocated, aligned] = [old.allocated(cx), old.aligned(cx)].map(|pointer| llvm::addrspacecast(cx, pointer, to));
    new.set_pointers(cx, allocated, aligned);
    let (old_numbers, new_numbers) = (old.offset_address(cx), new.offset_address(cx));
    let pointer_bytes = index(cx, 2 * POINTER_BYTES);
    let rest = llvm::sub(cx, bytes, pointer_bytes);
    llvm::intr_memcpy(cx, new_numbers, old_numbers, rest, false);
    result
}

/// A descriptor for `result` that has just the pointers of the ranked or unranked memref `old`, converted to `new`.
fn on_same_buffer(cx: &mut Cx<'_>, result: Value, [old, new]: [Value; 2]) -> Result<Descriptor> {
    let (ty, pointer) = (cx.converted_type(result)?, pointer_type(cx, old)?);
    let mut descriptor = Descriptor::poison(cx, ty);
    let [allocated, aligned] = if cx.ty(old).rank().is_some() {
        [Descriptor::new(new).allocated(cx), Descriptor::new(new).aligned(cx)]
    } else {
        let stored = Stored::of(cx, new, pointer);
        [stored.allocated(cx), stored.aligned(cx)]
    };
    descriptor.set_allocated(cx, allocated);
    descriptor.set_aligned(cx, aligned);
    Ok(descriptor)
}

pub fn lower_reinterpret_cast(op: ReinterpretCast, new: ReinterpretCast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (mut result, window) = (on_same_buffer(cx, op.result, [op.source, new.source])?, new.window());
    let offset = value_of(cx, window.offsets[0]);
    result.set_offset(cx, offset);
    for (dim, (size, stride)) in window.sizes.into_iter().zip(window.strides).enumerate() {
        let size = value_of(cx, size);
        result.set_size(cx, dim, size);
        let stride = value_of(cx, stride);
        result.set_stride(cx, dim, stride);
    }
    Ok(cx.replace(op, result.value))
}

pub fn lower_transpose(op: Transpose, new: Transpose, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let Some(dims) = op.permutation.as_permutation() else { bail!("the map is not a permutation") };
    if op.permutation.is_identity() {
        return Ok(cx.replace(op, new.source));
    }
    let (source, ty) = (Descriptor::new(new.source), cx.converted_type(op.result)?);
    let mut result = Descriptor::poison(cx, ty);
    let allocated = source.allocated(cx);
    result.set_allocated(cx, allocated);
    let aligned = source.aligned(cx);
    result.set_aligned(cx, aligned);
    let offset = source.offset(cx);
    result.set_offset(cx, offset);
    for (to, from) in dims.into_iter().enumerate() {
        let size = source.size(cx, from);
        result.set_size(cx, to, size);
        let stride = source.stride(cx, from);
        result.set_stride(cx, to, stride);
    }
    Ok(cx.replace(op, result.value))
}

pub fn lower_view(op: ViewOp, new: ViewOp, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (source, ty) = (Descriptor::new(new.source), cx.converted_type(op.result)?);
    let mut result = Descriptor::poison(cx, ty);
    let allocated = source.allocated(cx);
    result.set_allocated(cx, allocated);
    let bytes = source.aligned(cx);
    let aligned = llvm::gep(cx, Type::I8, bytes, &[new.byte_shift.into()]);
    result.set_aligned(cx, aligned);
    let zero = index(cx, 0);
    result.set_offset(cx, zero);
    let shape = ranked_type(cx, op.result).shape;
    let (sizes, strides) = (mixed::join(shape, &new.sizes), row_major_strides(shape));
    let mut inner = None;
    for dim in (0..shape.len()).rev() {
        let size = value_of(cx, sizes[dim]);
        result.set_size(cx, dim, size);
        let stride = match inner {
            Some((stride, size)) if strides[dim] == DYNAMIC => llvm::mul(cx, stride, size),
            _ => index(cx, strides[dim]),
        };
        result.set_stride(cx, dim, stride);
        inner = Some((stride, size));
    }
    Ok(cx.replace(op, result.value))
}

/// Casts each size to the shape's element type and on, as upstream does. Nothing can lower that cast between widths.
pub fn lower_reshape(op: Reshape, new: Reshape, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let types = [cx.ty(op.shape).element_or_self(), cx.converter.index];
    reshape(op, new, cx, |cx, size| {
        types.iter().fold(size, |size, &ty| {
            if cx.ty(size) == ty { size } else { unrealized_conversion_cast(cx, &[size], &[ty]).outputs[0] }
        })
    })
}

pub fn lower_reshape_fully(op: Reshape, new: Reshape, cx: &mut Cx<'_>) -> Result<Rewritten> {
    reshape(op, new, cx, to_index)
}

fn load_size(cx: &mut Cx<'_>, op: Reshape, new: Reshape, dim: Value) -> Result<Value> {
    let (ty, address) = (element_type(cx, op.shape)?, address(cx, [op.shape, new.shape], &[dim], in_bounds())?);
    Ok(llvm::load(cx, address, ty))
}

fn reshape(
    op: Reshape,
    new: Reshape,
    cx: &mut Cx<'_>,
    resize: impl Fn(&mut Cx<'_>, Value) -> Value,
) -> Result<Rewritten> {
    let Some(shape) = cx.ty(op.result).shape() else { return reshape_to_unranked(op, new, cx) };
    let mut result = on_same_buffer(cx, op.result, [op.source, new.source])?;
    let zero = index(cx, 0);
    result.set_offset(cx, zero);
    let mut span = None;
    for (dim, known) in row_major_strides(shape).into_iter().enumerate().rev() {
        let stride = span.filter(|_| known == DYNAMIC).unwrap_or_else(|| index(cx, known));
        let size = if shape[dim] == DYNAMIC {
            let position = index(cx, dim as i64);
            let size = load_size(cx, op, new, position)?;
            resize(cx, size)
        } else {
            index(cx, shape[dim])
        };
        result.set_size(cx, dim, size);
        result.set_stride(cx, dim, stride);
        span = Some(llvm::mul(cx, stride, size));
    }
    Ok(cx.replace(op, result.value))
}

fn reshape_to_unranked(op: Reshape, new: Reshape, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (from, to, ty) = (pointer_type(cx, op.source)?, pointer_type(cx, op.result)?, cx.converter.index);
    let is_plain = has_identity_layout(ranked_type(cx, op.shape)) && element_type(cx, op.shape)? == ty;
    let rank = Descriptor::new(new.shape).size(cx, 0);
    let (result, stored, _) = Stored::allocate(cx, rank, to);
    let (allocated, aligned, offset) = if cx.ty(op.source).rank().is_some() {
        let source = Descriptor::new(new.source);
        (source.allocated(cx), source.aligned(cx), source.offset(cx))
    } else {
        let source = Stored::of(cx, new.source, from);
        (source.allocated(cx), source.aligned(cx), source.offset(cx))
    };
    stored.set_pointers(cx, allocated, aligned);
    let offset_address = stored.offset_address(cx);
    llvm::store(cx, offset, offset_address);
    let (sizes, strides) = stored.sizes_and_strides(cx, rank);
    let shape = Descriptor::new(new.shape).aligned(cx);
    let one = index(cx, 1);
    let last = llvm::sub(cx, rank, one);

    let (before, after) = (cx.block(), cx.split_block(Point::Before(op.id)));
    let (head, body) = (cx.block_before(after, &[ty, ty]), cx.block_before(after, &[]));
    let (dim, stride) = (cx.args(head)[0], cx.args(head)[1]);
    cx.at(Point::End(before), |cx| llvm::br(cx, head, &[last, one]));
    cx.point = Point::End(head);
    let zero = index(cx, 0);
    let remains = llvm::icmp(cx, IntPredicate::Sge, dim, zero);
    llvm::cond_br(cx, remains, body, &[], after, &[]);
    cx.point = Point::End(body);
    // Upstream reads every shape as a plain array of indices, whatever its element type and layout.
    let size = if is_plain { load_at(cx, ty, shape, dim) } else { load_size(cx, op, new, dim)? };
    let size = to_index(cx, size);
    store_at(cx, size, sizes, dim);
    store_at(cx, stride, strides, dim);
    let span = llvm::mul(cx, stride, size);
    let outer = llvm::sub(cx, dim, one);
    llvm::br(cx, head, &[outer, span]);
    Ok(cx.replace(op, result))
}

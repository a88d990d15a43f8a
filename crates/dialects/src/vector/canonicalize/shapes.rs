//! Patterns for broadcasts, shape casts and transposes.

use terrace_ir::{Body, Op, Value};
use terrace_rewrite::{Rewriter, Rewritten};

use crate::vector::fold::{broadcast_source, keeps_order};
use crate::vector::{
    self, Broadcast, FromElements, Numbers, ShapeCast, Transpose, is_broadcastable, linearize, positions, vector_type,
};

/// The scalar that is in every element of `value`.
pub fn splat_source(ir: &Body, value: Value) -> Option<Value> {
    broadcast_source(ir, value).filter(|&source| !ir.ty(source).is_vector())
}

/// Replaces `op` with a broadcast of `source`, if there is one of its type.
pub fn replace_with_broadcast(rw: &mut Rewriter<'_>, op: Op, source: Value) -> Option<Rewritten> {
    let ty =
        Some(rw.result_types(op)[0]).filter(|&ty| is_broadcastable(rw.ty(source), ty) && source != rw.result(op))?;
    let broadcast = vector::broadcast(rw, source, ty);
    Some(rw.replace(op, broadcast))
}

pub fn replace_with_shape_cast(rw: &mut Rewriter<'_>, op: Op, source: Value) -> Rewritten {
    let ty = rw.result_types(op)[0];
    let cast = vector::shape_cast(rw, source, ty);
    rw.replace(op, cast)
}

pub fn broadcast_of_broadcast(op: Broadcast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<Broadcast>(op.source)?.source;
    replace_with_broadcast(rw, op.id, source)
}

pub fn shape_cast_of_broadcast(op: ShapeCast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<Broadcast>(op.source)?.source;
    let (from, to) = (rw.ty(source), rw.ty(op.result));
    if from.element_count().is_some_and(|count| Some(count) == to.element_count()) && !to.as_vector()?.is_scalable() {
        return Some(replace_with_shape_cast(rw, op.id, source));
    }
    // Elements repeat alike only if each dimension of the source has as many after it in both shapes.
    let varying = from.shape().unwrap_or_default().iter().skip_while(|&&size| size == 1).count();
    let tail = |value| vector_type(rw, value).shape.iter().rev().take(varying);
    tail(op.source).eq(tail(op.result)).then(|| replace_with_broadcast(rw, op.id, source))?
}

pub fn transpose_of_transpose(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.producer::<Transpose>(op.source).filter(|inner| inner.id != op.id)?;
    let permutation: Numbers = op.permutation.iter().map(|&dim| inner.permutation[dim as usize]).collect();
    let both = vector::transposed(rw, inner.source, &permutation);
    Some(rw.replace(op, both))
}

pub fn transpose_of_shape_cast(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<ShapeCast>(op.source).filter(|_| keeps_order(rw, op))?.source;
    Some(replace_with_shape_cast(rw, op.id, source))
}

/// Applies if no dimension moves past one along which the source varies.
pub fn transpose_of_broadcast(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<Broadcast>(op.source)?.source;
    let shape = rw.ty(source).shape().unwrap_or_default();
    let mut varying = (op.permutation.len() - shape.len()..).zip(shape).filter(|&(_, &size)| size != 1);
    let stays =
        |dim: usize| op.permutation[dim] == dim as i64 && op.permutation[..dim].iter().all(|&from| from < dim as i64);
    varying.all(|(dim, _)| stays(dim)).then(|| replace_with_broadcast(rw, op.id, source))?
}

pub fn transpose_of_elements(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (elements, ty) = (rw.producer::<FromElements>(op.source)?.elements, rw.ty(op.result));
    let shape = vector_type(rw, op.source).shape;
    let element = |to: Numbers| {
        let mut from = to.clone();
        op.permutation.iter().zip(to).for_each(|(&dim, index)| from[dim as usize] = index);
        elements[linearize(shape, &from) as usize]
    };
    let whole = vector::from_elements(rw, &positions(ty.shape()?).map(element).collect::<Vec<_>>(), ty);
    Some(rw.replace(op, whole))
}

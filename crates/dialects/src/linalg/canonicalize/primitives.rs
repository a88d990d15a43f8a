//! Ops that do nothing, and chains of transpositions and broadcasts.

use terrace_ir::{Builder, Op, Read, Type, Value, Values, shapes_compatible};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::empty;
use crate::linalg::{self, Broadcast, CopyOp, Generic, Structured, Transpose, operand_shape, size_of};
use crate::mixed::MixedList;
use crate::shaping::Sizes;
use crate::tensor::cast_if_needed;

pub(super) const PATTERNS: &[Pattern] = patterns![
    erase_identity => [Generic, Broadcast],
    erase_self_copy,
    transpose_of_transpose,
    transpose_of_broadcast,
    broadcast_of_broadcast,
];

pub(super) fn erase_empty_nest(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    rw.operand_types(op).iter().any(|&ty| ty.is_memref() && operand_shape(ty).contains(&0)).then(|| rw.erase(op))
}

/// An op that yields the elements of operands, each in its place, stands for those operands.
fn erase_identity(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let block = rw.entry(rw.regions(op)[0]).filter(|&block| rw.first_op(block) == rw.last_op(block))?;
    let nest = Structured::read(rw, op);
    if nest.maps.iter().any(|&map| map != nest.maps[0]) {
        return None;
    }
    let source = |element: &Value| Some(rw.operands(op)[rw.args(block).iter().position(|arg| arg == element)?]);
    let sources: Values = nest.yielded(rw).iter().map(source).collect::<Option<_>>()?;
    if !nest.is_on_tensors(rw) {
        return (nest.inputs.len() == 1 && nest.inputs == nest.outputs).then(|| rw.erase(op));
    }
    let (from, to) = (rw.types(&sources), rw.types(&nest.outputs));
    let can_cast = |(&from, &to): (&Type, &Type)| {
        from.is_tensor()
            && from.encoding() == to.encoding()
            && shapes_compatible(operand_shape(from), operand_shape(to))
    };
    // With any other map, the loops may leave some elements of the output as they were.
    if !from.iter().zip(&to).all(can_cast) || nest.maps.first()?.as_projected_permutation().is_none() {
        return None;
    }
    let results: Values = sources.into_iter().zip(to).map(|(source, ty)| cast_if_needed(rw, source, ty)).collect();
    Some(rw.replace(op, results))
}

fn erase_self_copy(op: CopyOp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    (op.inputs == op.outputs).then(|| rw.replace(op.id, &op.inputs[..op.results.len()]))
}

/// Gives the op just built a body that yields its input, and returns its results.
fn with_copying_body(b: &mut Builder<'_>, op: Op) -> Values {
    let (body, element) = (b.regions(op)[0], b.operand_types(op)[0].element_or_self());
    b.fill(body, &[element; 2], |b, elements| linalg::yield_(b, &elements[..1]));
    b.results(op).into()
}

fn transpose(b: &mut Builder<'_>, input: Value, init: Value, permutation: &[i64]) -> Values {
    let op = linalg::transpose(b, input, init, permutation, &[b.ty(init)]);
    with_copying_body(b, op.id)
}

fn broadcast(b: &mut Builder<'_>, input: Value, init: Value, dimensions: &[i64]) -> Values {
    let op = linalg::broadcast(b, input, init, dimensions, &[b.ty(init)]);
    with_copying_body(b, op.id)
}

fn transpose_of_transpose(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let first = rw.producer::<Transpose>(op.input)?;
    let both: Sizes = op.permutation.iter().map(|&dim| first.permutation[dim as usize]).collect();
    let result = transpose(rw, first.input, op.init, &both);
    Some(rw.replace(op, result))
}

/// Transposing first moves fewer elements.
fn transpose_of_broadcast(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let first = rw.producer::<Broadcast>(op.input).filter(|_| rw.has_one_use(op.input))?;
    let place = |dim: &i64| op.permutation.iter().position(|from| from == dim).map(|place| place as i64);
    let added: Sizes = first.dimensions.iter().filter_map(place).collect();
    let kept = op.permutation.iter().filter(|dim| !first.dimensions.contains(dim));
    let order: Sizes =
        kept.map(|&dim| dim - first.dimensions.iter().filter(|&&new| new < dim).count() as i64).collect();
    let sizes: MixedList = (0..order.len()).map(|dim| size_of(rw, first.input, dim)).collect();
    let sizes: MixedList = order.iter().map(|&dim| sizes[dim as usize]).collect();
    let element = rw.ty(first.input).element_or_self();
    let init = empty(rw, &sizes, element);
    let transposed = transpose(rw, first.input, init, &order)[0];
    let result = broadcast(rw, transposed, op.init, &added);
    Some(rw.replace(op, result))
}

fn broadcast_of_broadcast(op: Broadcast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let first = rw.producer::<Broadcast>(op.input)?;
    let kept: Sizes = (0..rw.ty(op.init).rank()? as i64).filter(|dim| !op.dimensions.contains(dim)).collect();
    let mut added: Sizes = first.dimensions.iter().map(|&dim| kept[dim as usize]).collect();
    added.extend_from_slice(op.dimensions);
    added.sort_unstable();
    let result = broadcast(rw, first.input, op.init, &added);
    Some(rw.replace(op, result))
}

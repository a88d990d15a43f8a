use terrace_ir::{Body, DYNAMIC, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::replace_with_cast;
use crate::shaping::absorb_constants;
use crate::tensor::{self, Cast, Concat, Empty, Generate, refines, shape_of, with_shape};

pub(super) const PATTERNS: &[Pattern] = patterns![
    cast_of_empty,
    empty_of_constant_sizes,
    generate_of_constant_sizes,
    concat_of_one,
    refine_concat_inputs,
    refine_concat_result,
];

/// The type of `tensor` with the constants among its dynamic `sizes` filled in, and the other sizes.
fn with_constant_sizes(ir: &Body, tensor: Value, sizes: &[Value]) -> Option<(Type, Values)> {
    let (shape, unknown) = absorb_constants(ir, shape_of(ir, tensor), sizes)?;
    Some((with_shape(ir.ty(tensor), &shape), unknown))
}

/// The sizes that a cast asserts move into the empty tensor.
fn cast_of_empty(op: Cast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let empty = rw.producer::<Empty>(op.source).filter(|_| refines(ty, rw.ty(op.source)))?;
    let asserted = shape_of(rw, op.source).iter().zip(ty.shape()?).filter(|&(&before, _)| before == DYNAMIC);
    let sizes: Values =
        asserted.zip(empty.sizes).filter(|&((_, &after), _)| after == DYNAMIC).map(|(_, size)| size).collect();
    let refined = tensor::empty(rw, &sizes, ty);
    Some(rw.replace(op, refined))
}

fn empty_of_constant_sizes(op: Empty, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, sizes) = with_constant_sizes(rw, op.result, &op.sizes)?;
    let refined = tensor::empty(rw, &sizes, ty);
    replace_with_cast(rw, op.id, refined)
}

fn generate_of_constant_sizes(op: Generate, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, sizes) = with_constant_sizes(rw, op.result, &op.sizes)?;
    let refined = Generate::build(rw, &sizes, ty);
    rw.move_blocks(op.body, refined.body, None);
    replace_with_cast(rw, op.id, refined.result)
}

fn concat_of_one(op: Concat, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let [only] = op.inputs[..] else { return None };
    (only != op.result).then(|| replace_with_cast(rw, op.id, only))?
}

/// Each input is cast to the sizes that the others show it to have.
fn refine_concat_inputs(op: Concat, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (mut shape, dim) = (op.inferred_shape(rw).ok()?, op.dim as usize);
    let mut rewritten = None;
    for (index, &input) in op.inputs.iter().enumerate() {
        shape[dim] = shape_of(rw, input)[dim];
        if shape[..] != *shape_of(rw, input) {
            let ty = with_shape(rw.ty(input), &shape);
            let refined = tensor::cast(rw, input, ty);
            rw.set_operand(op.id, index, refined);
            rewritten = Some(rw.edited());
        }
    }
    rewritten
}

/// The result takes the sizes that follow from the inputs.
fn refine_concat_result(op: Concat, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = with_shape(rw.ty(op.result), &op.inferred_shape(rw).ok()?);
    if refines(rw.ty(op.result), ty) {
        return None;
    }
    let refined = tensor::concat(rw, op.dim, &op.inputs, ty);
    replace_with_cast(rw, op.id, refined)
}

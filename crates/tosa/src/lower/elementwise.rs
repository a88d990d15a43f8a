//! Elementwise ops.

use terrace_dialects::mixed::MixedList;
use terrace_ir::{DYNAMIC, Op, Result, Value, Values};
use terrace_rewrite::Rewritten;

use super::arrays::{compute, empty, map, replace_as, result_type, shape, shape_of};
use super::broadcast::{Indices, broadcast_if_single, target_size};
use super::{Cx, scalars};
use crate::ops::{Mul, Negate, scalar_of};
use crate::types::element;

pub fn lower(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = result_type(cx, op)?;
    let rank = shape(ty).len();
    // The shift of a product and the zero points of a negation are inputs only if they are not constant.
    let arrays = if cx.is::<Negate>(op) {
        1
    } else if cx.is::<Mul>(op) {
        2
    } else {
        operands.len()
    };
    let is_needed = |&scalar: &Value| scalar_of(cx, scalar).is_none() && !element(cx, operands[0]).is_float();
    let scalars = if cx.operands(op)[arrays..].iter().any(is_needed) { &operands[arrays..] } else { &[] };
    let (mut arrays, mut indices) = (Values::from_slice(&operands[..arrays]), Indices::default());
    let targets: Vec<_> = (0..rank).map(|dim| target_size(cx, &mut indices, &arrays, dim)).collect();
    for array in &mut arrays {
        let original = *array;
        for (dim, &(size, owner)) in targets.iter().enumerate() {
            if shape_of(cx, original)[dim] == DYNAMIC && owner != Some(original) {
                *array = broadcast_if_single(cx, &mut indices, *array, dim, size);
            }
        }
    }
    let output = empty(cx, &targets.iter().map(|target| target.0).collect::<MixedList>(), ty.element_or_self());
    let access = |&input: &Value| {
        let is_repeated = |dim: usize| shape_of(cx, input)[dim] == 1 && shape(ty).get(dim) != Some(&1);
        (input, map(rank, (0..shape_of(cx, input).len()).map(|dim| Some(dim).filter(|_| !is_repeated(dim)))))
    };
    let (inputs, mut outcome) = (arrays.iter().chain(scalars).map(access).collect::<Vec<_>>(), Ok(()));
    let result = compute(cx, &inputs, output, |b, elements| {
        let (&old, elements) = elements.split_last().expect("the output has an element");
        scalars::compute(b, op, elements).unwrap_or_else(|error| {
            outcome = Err(error);
            old
        })
    });
    outcome?;
    replace_as(cx, op, result, ty)
}

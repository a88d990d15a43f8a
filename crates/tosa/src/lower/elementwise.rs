//! Elementwise ops, and the broadcasting of their operands. A dynamic size may turn out to be 1, and is tested.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::{scf, tensor};
use terrace_ir::{Builder, DYNAMIC, Op, Result, Value, Values};
use terrace_rewrite::Rewritten;

use super::arrays::{cast, compute, empty, map, replace_as, result_type, shape, shape_of};
use super::{Cx, scalars};
use crate::ops::{Mul, Negate, scalar_of};
use crate::types::element;

/// The constants of type `index` that were built so far.
#[derive(Default)]
struct Indices(Vec<(usize, Value)>);

impl Indices {
    fn get(&mut self, b: &mut Builder<'_>, number: usize) -> Value {
        if let Some(known) = self.0.iter().find(|known| known.0 == number) {
            return known.1;
        }
        let value = arith::index(b, number as i64);
        self.0.push((number, value));
        value
    }

    fn dim(&mut self, b: &mut Builder<'_>, array: Value, dim: usize) -> Value {
        let index = self.get(b, dim);
        tensor::dim(b, array, index)
    }
}

/// The size of a dimension of the result, and the operand that surely has it, if one does.
fn target_size(b: &mut Builder<'_>, indices: &mut Indices, operands: &[Value], dim: usize) -> (Mixed, Option<Value>) {
    if let Some(&operand) = operands.iter().find(|&&operand| shape_of(b, operand)[dim] > 1) {
        return (Mixed::Static(shape_of(b, operand)[dim]), Some(operand));
    }
    let dynamic: Values = operands.iter().copied().filter(|&operand| shape_of(b, operand)[dim] == DYNAMIC).collect();
    let Some((&first, others)) = dynamic.split_first() else { return (Mixed::Static(1), Some(operands[0])) };
    let mut size = indices.dim(b, first, dim);
    for &other in others {
        let next = indices.dim(b, other, dim);
        size = arith::maxui(b, size, next);
    }
    (Mixed::Dynamic(size), others.is_empty().then_some(first))
}

/// `operand`, with dimension `dim` repeated to `size` if it is 1 at run time.
fn broadcast_if_single(b: &mut Builder<'_>, indices: &mut Indices, operand: Value, dim: usize, size: Mixed) -> Value {
    let (ty, one) = (b.ty(operand), indices.get(b, 1));
    let own = indices.dim(b, operand, dim);
    let is_single = arith::cmpi(b, IntPredicate::Eq, own, one);
    let repeat = |b: &mut Builder<'_>| {
        let (rank, mut indices) = (shape(ty).len(), Indices::default());
        let size_of = |other: usize| match shape(ty)[other] {
            _ if other == dim => size,
            DYNAMIC => Mixed::Dynamic(indices.dim(b, operand, other)),
            size => Mixed::Static(size),
        };
        let sizes: MixedList = (0..rank).map(size_of).collect();
        let output = empty(b, &sizes, ty.element_or_self());
        let map = map(rank, (0..rank).map(|other| Some(other).filter(|_| other != dim)));
        let repeated = compute(b, &[(operand, map)], output, |_, elements| elements[0]);
        cast(b, repeated, ty)
    };
    scf::build_if_else(b, is_single, &[ty], repeat, |_| operand).results[0]
}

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

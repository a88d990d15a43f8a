//! Broadcasting along a dynamic dimension, whose size may turn out to be 1 and is tested.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::{linalg, scf, tensor};
use terrace_ir::{Builder, DYNAMIC, Value, Values};

use super::Cx;
use super::arrays::{cast, compute, empty, map, shape, shape_of};

/// The constants of type `index` that were built so far.
#[derive(Default)]
pub struct Indices(Vec<(usize, Value)>);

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
pub fn target_size(cx: &mut Cx<'_>, indices: &mut Indices, operands: &[Value], dim: usize) -> (Mixed, Option<Value>) {
    if let Some(&operand) = operands.iter().find(|&&operand| shape_of(cx, operand)[dim] > 1) {
        return (Mixed::Static(shape_of(cx, operand)[dim]), Some(operand));
    }
    let dynamic: Values = operands.iter().copied().filter(|&operand| shape_of(cx, operand)[dim] == DYNAMIC).collect();
    let Some((&first, others)) = dynamic.split_first() else { return (Mixed::Static(1), Some(operands[0])) };
    let mut size = indices.dim(cx, first, dim);
    for &other in others {
        let next = indices.dim(cx, other, dim);
        size = if cx.converter.is_upstream {
            arith::maxui(cx, size, next)
        } else {
            // TOSA has no empty tensors, but front ends do, and 1 broadcasts to 0 as well.
            let one = indices.get(cx, 1);
            let is_single = arith::cmpi(cx, IntPredicate::Eq, size, one);
            arith::select(cx, is_single, next, size)
        };
    }
    (Mixed::Dynamic(size), others.is_empty().then_some(first))
}

/// `operand`, with dimension `dim` repeated to `size` if it is 1 at run time.
pub fn broadcast_if_single(
    b: &mut Builder<'_>,
    indices: &mut Indices,
    operand: Value,
    dim: usize,
    size: Mixed,
) -> Value {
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

/// Broadcasts a dynamic first dimension of `operand` to dimension `dim` of `target`. A static 1 is left to the indexing map.
pub fn broadcast_first(b: &mut Builder<'_>, operand: Value, target: Value, dim: usize) -> Value {
    if shape_of(b, operand)[0] != DYNAMIC {
        return operand;
    }
    let size = linalg::size_of(b, target, dim);
    broadcast_if_single(b, &mut Indices::default(), operand, 0, size)
}

//! `linalg.softmax` as four structured ops.

use terrace_dialects::linalg::{Fill, Generic, IteratorType, Softmax, operand_shape, size_of};
use terrace_dialects::mixed::{self, MixedList};
use terrace_dialects::{arith, math, memref, tensor};
use terrace_ir::{AffineMap, Attr, Builder, Float, Result, Type, Value, Values, bail, ensure, smallvec};

/// Subtracts the maximum before it exponentiates, so that nothing overflows.
pub(super) fn decompose(b: &mut Builder<'_>, op: Softmax) -> Result<Values> {
    let (ty, axis) = (b.ty(op.input), op.dimension as usize);
    let (element, rank, on_tensors) = (ty.element_or_self(), operand_shape(ty).len(), ty.is_tensor());
    let Some(kind) = element.as_float() else { bail!("its elements must be floats") };
    ensure!(!ty.is_vector() && on_tensors == b.ty(op.output).is_tensor(), "it needs two tensors or two memrefs");

    let others = || (0..rank).filter(|&dim| dim != axis);
    let (shape, sizes) = mixed::split(&others().map(|dim| size_of(b, op.input, dim)).collect::<MixedList>());
    let scratch = match on_tensors {
        true => tensor::empty(b, &sizes, Type::tensor(&shape, element)),
        false => memref::alloc(b, &sizes, &[], None, Type::memref(&shape, element)),
    };
    let (whole, reduced) = (AffineMap::identity(rank), AffineMap::projection(rank, others()));
    let step = |b: &mut Builder<'_>, inputs: &[Value], output, compute: fn(&mut Builder<'_>, &[Value]) -> Value| {
        let is_whole = |b: &Builder<'_>, array| operand_shape(b.ty(array)).len() == rank;
        let maps: Vec<_> =
            inputs.iter().chain([&output]).map(|&array| if is_whole(b, array) { whole } else { reduced }).collect();
        let mut iterators = vec![IteratorType::Parallel; rank];
        if !is_whole(b, output) {
            iterators[axis] = IteratorType::Reduction;
        }
        let generic = Generic::with_maps(b, inputs, &[output], &maps, &iterators);
        generic.fill_body(b, |b, elements| smallvec![compute(b, elements)]);
        generic.results.first().copied().unwrap_or(output)
    };

    let lowest = arith::constant(b, Attr::from_float(Float::largest(kind, true)));
    let maxima = Fill::of(b, lowest, scratch);
    let maxima = step(b, &[op.input], maxima, |b, x| arith::maximumf(b, x[0], x[1]));
    let powers = step(b, &[op.input, maxima], op.output, |b, x| {
        let shifted = arith::subf(b, x[0], x[1]);
        math::exp(b, shifted)
    });
    let zero = arith::number(b, element, 0);
    let sums = Fill::of(b, zero, maxima);
    let sums = step(b, &[powers], sums, |b, x| arith::addf(b, x[0], x[1]));
    let result = step(b, &[sums], powers, |b, x| arith::divf(b, x[1], x[0]));
    if !on_tensors {
        memref::dealloc(b, scratch);
    }
    Ok(on_tensors.then_some(result).into_iter().collect())
}

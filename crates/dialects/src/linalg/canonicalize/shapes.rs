//! Carrying static sizes across ops on tensors.

use terrace_ir::{DYNAMIC, Op, Read, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{copy_with, replace_with_casts};
use crate::linalg::{
    Softmax, Structured, WinogradFilterTransform, WinogradInputTransform, WinogradOutputTransform, operand_shape,
};
use crate::shaping::{DestinationStyle, Sizes};
use crate::tensor::{self, Cast, cast_if_needed, refines, source_of_lossy_cast, with_shape};

pub(super) const PATTERNS: &[Pattern] = patterns![
    absorb_result_cast,
    absorb_operand_casts => [Softmax, WinogradFilterTransform, WinogradInputTransform, WinogradOutputTransform],
];

/// A size that one operand gives a loop holds for the others too.
pub(super) fn infer_static_sizes(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    rw.operand_types(op).iter().find(|ty| ty.is_tensor() && !ty.has_static_shape())?;
    let nest = Structured::read(rw, op);
    let loops: Vec<Vec<usize>> = nest.maps.iter().map(|map| map.as_projected_permutation()).collect::<Option<_>>()?;
    let (types, mut extents) = (rw.operand_types(op), Sizes::from_elem(DYNAMIC, nest.iterators.len()));
    for (&ty, loops) in types.iter().zip(&loops) {
        for (&size, &dim) in operand_shape(ty).iter().zip(loops) {
            extents[dim] = if extents[dim] == DYNAMIC { size } else { extents[dim] };
        }
    }
    let mut operands = Values::from_slice(rw.operands(op));
    for ((operand, &ty), loops) in operands.iter_mut().zip(&types).zip(&loops).filter(|((_, ty), _)| ty.is_tensor()) {
        let known = |(&size, &dim): (&i64, &usize)| if size == DYNAMIC { extents[dim] } else { size };
        let shape: Sizes = operand_shape(ty).iter().zip(loops).map(known).collect();
        *operand = cast_if_needed(rw, *operand, with_shape(ty, &shape));
    }
    (operands[..] != *rw.operands(op)).then(|| {
        let new = copy_with(rw, op, &operands);
        replace_with_casts(rw, op, new)
    })
}

/// The operands of `op` less the casts that only forget sizes, if there are any.
pub(super) fn operands_before_casts(op: Op, rw: &Rewriter<'_>) -> Option<Values> {
    let operands: Values =
        rw.operands(op).iter().map(|&value| source_of_lossy_cast(rw, value).unwrap_or(value)).collect();
    (operands[..] != *rw.operands(op)).then_some(operands)
}

pub(super) fn absorb_operand_casts(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let operands = operands_before_casts(op, rw)?;
    let new = copy_with(rw, op, &operands);
    Some(replace_with_casts(rw, op, new))
}

/// A cast that adds sizes to a result moves to the output that the result updates.
fn absorb_result_cast(cast: Cast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let op = rw.def_op(cast.source).filter(|&op| Structured::is(rw, op))?;
    let ty = rw.ty(cast.result);
    // A cast in another block may not always run, so what it asserts need not hold here.
    if !refines(ty, rw.ty(cast.source)) || rw.block_of(op) != rw.block_of(cast.id) {
        return None;
    }
    let index = rw.results(op).iter().position(|&result| result == cast.source)?;
    let (mut operands, position) = (Values::from_slice(rw.operands(op)), DestinationStyle::inits(rw, op)?.nth(index)?);
    rw.go_before(op);
    operands[position] = tensor::cast(rw, operands[position], ty);
    let new = copy_with(rw, op, &operands);
    let precise = rw.results(new)[index];
    replace_with_casts(rw, op, new);
    Some(rw.replace(cast, precise))
}

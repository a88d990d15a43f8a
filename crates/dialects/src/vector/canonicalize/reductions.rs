//! Patterns for reductions and contractions.

use terrace_ir::{Op, Point, Type};
use terrace_rewrite::{Rewriter, Rewritten};

use crate::arith::{self, AddF, FastMath};
use crate::vector::{
    self, CombiningKind, Contract, Dim, MultiReduction, Reduction, combine, dims, extract_at, has_arithmetic,
    root_and_mask,
};

pub fn reduce_one_element(op: Reduction, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = Some(rw.ty(op.source)).filter(|&ty| has_arithmetic(ty) && dims(ty).iter().all(|&dim| dim == Dim::UNIT))?;
    // With a mask and no accumulator, the result may be the neutral value.
    let (root, mask) = Some(root_and_mask(rw, op.id)).filter(|(_, mask)| mask.is_none() || op.acc.is_some())?;
    rw.point = Point::Before(root);
    let position = &[0][..dims(ty).len()];
    let mask = mask.map(|mask| extract_at(rw, mask, position));
    let element = extract_at(rw, op.source, position);
    let Some(acc) = op.acc else { return Some(rw.replace(root, element)) };
    let combined = combine(rw, op.combiner, element, acc, None);
    if let Some(arithmetic) = rw.def_op(combined).filter(|_| ty.element_or_self().is_float()) {
        rw.set_attr(arithmetic, "fastmath", Some(op.fastmath.to_attr()));
    }
    let result = mask.map_or(combined, |mask| arith::select(rw, mask, combined, acc));
    Some(rw.replace(root, result))
}

pub fn reduce_unit_dims(op: MultiReduction, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, ty) = (dims(rw.ty(op.source)), Some(rw.ty(op.result)).filter(|&ty| has_arithmetic(ty))?);
    let (root, mask) =
        op.reduction_dims.iter().all(|&dim| source[dim as usize] == Dim::UNIT).then(|| root_and_mask(rw, op.id))?;
    rw.point = Point::Before(root);
    let mut squeeze = |value, ty: Type| {
        if ty.is_vector() { vector::shape_cast(rw, value, ty) } else { extract_at(rw, value, &vec![0; source.len()]) }
    };
    let mask = mask.map(|mask| squeeze(mask, ty.with_element(Type::I1)));
    let value = squeeze(op.source, ty);
    let combined = combine(rw, op.combiner, op.acc, value, None);
    // Where the mask is false, upstream takes the element rather than the accumulator.
    let result = mask.map_or(combined, |mask| arith::select(rw, mask, combined, op.acc));
    Some(rw.replace(root, result))
}

/// `contract(a, b, 0) + c` becomes `contract(a, b, c)`.
///
/// That adds `c` first rather than last, and drops a +0 that would change a sum of -0. So a float addition must have
/// `reassoc` and `nsz`, though upstream asks for neither.
pub fn add_to_contraction(add: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let &[lhs, rhs] = rw.operands(add) else { return None };
    if rw.view::<AddF>(add).is_some_and(|add| !add.fastmath.contains(FastMath::REASSOC | FastMath::NSZ)) {
        return None;
    }
    let (op, acc) = [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(product, acc)| {
        let op = rw.producer::<Contract>(product).filter(|op| op.combiner == CombiningKind::Add)?;
        (rw.constant(op.acc)? == arith::number_like(rw, op.acc, 0)?).then_some((op, acc))
    })?;
    let sum = vector::contract(rw, op.lhs, op.rhs, acc, op.indexing_maps, op.iterator_types, op.combiner);
    Some(rw.replace(add, sum))
}

//! Ops on vectors of several dimensions that become the same op on each row.

use terrace_dialects::ub;
use terrace_dialects::vector::{
    self, BitCast, Deinterleave, Fma, FromElements, Gather, Interleave, ToElements, extract_at, insert_at, masking_op,
    part_type, positions,
};
use terrace_ir::{Builder, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{is_unrollable, leading_size, zeros};

pub const PATTERNS: &[Pattern] = patterns![bitcast, interleave, deinterleave, fma, gather, from_elements, to_elements];

/// The dimensions before the last and before any that is scalable, if there are some.
fn outer_shape(ty: Type) -> Option<&'static [i64]> {
    let ty = ty.as_vector()?;
    let count = ty.scalable.split_last()?.1.iter().take_while(|&&scalable| !scalable).count();
    Some(&ty.shape[..count]).filter(|shape| count > 0 && is_unrollable(shape))
}

/// The first dimension, if there are several.
fn first_of_several(ty: Type) -> Option<&'static [i64]> {
    outer_shape(ty).map(|shape| &shape[..1])
}

/// Fills `whole` at each position of `shape` with what `build` makes from the same part of each operand.
pub fn map_parts<const N: usize>(
    b: &mut Builder<'_>,
    whole: Value,
    shape: &[i64],
    operands: [Value; N],
    build: impl Fn(&mut Builder<'_>, [Value; N], Type) -> Value,
) -> Value {
    let ty = part_type(b.ty(whole), shape.len());
    positions(shape).fold(whole, |whole, position| {
        let parts = operands.map(|operand| extract_at(b, operand, &position));
        let part = build(b, parts, ty);
        insert_at(b, part, whole, &position)
    })
}

fn bitcast(op: BitCast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let (shape, empty) = (outer_shape(ty)?, ub::poison(rw, ty));
    let whole = map_parts(rw, empty, shape, [op.source], |b, [row], ty| vector::bitcast(b, row, ty));
    Some(rw.replace(op, whole))
}

fn interleave(op: Interleave, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let (shape, empty) = (outer_shape(ty)?, zeros(rw, ty));
    let whole = map_parts(rw, empty, shape, [op.lhs, op.rhs], |b, [lhs, rhs], _| vector::interleave(b, lhs, rhs));
    Some(rw.replace(op, whole))
}

fn deinterleave(op: Deinterleave, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.even);
    let (shape, empty) = (outer_shape(ty)?, zeros(rw, ty));
    let halves = positions(shape).fold([empty; 2], |[even, odd], position| {
        let row = extract_at(rw, op.source, &position);
        let row = vector::deinterleave(rw, row);
        [insert_at(rw, row.even, even, &position), insert_at(rw, row.odd, odd, &position)]
    });
    Some(rw.replace(op, halves))
}

fn fma(op: Fma, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let (shape, empty) = (first_of_several(ty)?, zeros(rw, ty));
    let whole =
        map_parts(rw, empty, shape, [op.lhs, op.rhs, op.acc], |b, [lhs, rhs, acc], _| vector::fma(b, lhs, rhs, acc));
    Some(rw.replace(op, whole))
}

fn gather(op: Gather, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let (shape, empty) = (first_of_several(ty).filter(|_| masking_op(rw, op.id).is_none())?, ub::poison(rw, ty));
    let whole = map_parts(rw, empty, shape, [op.indices, op.mask, op.pass_thru], |b, [indices, mask, pass_thru], _| {
        Gather::build(b, op.base, &op.offsets, indices, mask, pass_thru, op.alignment).result
    });
    Some(rw.replace(op, whole))
}

fn from_elements(op: FromElements, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let (count, empty) = (first_of_several(ty)?[0], ub::poison(rw, ty));
    let whole =
        (0..).zip(op.elements.chunks(op.elements.len() / count as usize)).fold(empty, |whole, (index, elements)| {
            let part = vector::from_elements(rw, elements, part_type(ty, 1));
            insert_at(rw, part, whole, &[index])
        });
    Some(rw.replace(op, whole))
}

fn to_elements(op: ToElements, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.source);
    let count = leading_size(ty).filter(|_| ty.rank() > Some(1))?;
    let parts: Values = (0..count).map(|index| extract_at(rw, op.source, &[index])).collect();
    let types = vec![ty.element_or_self(); op.elements.len() / parts.len()];
    let elements: Values = parts.into_iter().flat_map(|part| vector::to_elements(rw, part, &types).elements).collect();
    Some(rw.replace(op, elements))
}

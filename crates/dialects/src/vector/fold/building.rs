//! Folds of the ops that put vectors together.

use terrace_ir::{Attr, Body, Folded, Folder, Type, Value};

use super::{dense, fold_position, poison};
use crate::vector::{
    ConstantMask, FromElements, Insert, InsertStridedSlice, Mask, Shuffle, ToElements, linearize, uniform_mask,
    vector_type,
};

/// A constant with more elements is copied to change a part of it only if the result has one use.
pub const LARGE_CONSTANT: usize = 256;

/// A constant scalar as an element of type `ty`. The llvm dialect's may have an attribute of another type.
fn element(ir: &Body, value: Value, ty: Type) -> Option<Attr> {
    let attr = ir.constant(value)?;
    match attr.as_int() {
        Some(int) if ty.is_int_or_index() => Some(Attr::from_int(ty, &int.resize(ty.storage_width()?, true))),
        _ => attr.as_float().map(|_| attr).filter(|attr| attr.ty() == Some(ty)),
    }
}

pub fn fold_insert(op: Insert, f: &mut Folder<'_>) -> Option<Folded> {
    let (ty, position) = (f.ty(op.result), op.position());
    if f.ty(op.value) == ty {
        return Some(op.value.into());
    }
    let fields = [Insert::DYNAMIC_POSITION, Insert::STATIC_POSITION.into()];
    if let Some(folded) = fold_position(f, op.id, fields, op.dest, &position) {
        return Some(folded);
    }
    if let Some(overwritten) =
        f.producer::<Insert>(op.dest).filter(|earlier| earlier.position() == position && earlier.dest != op.dest)
    {
        f.set_field(op.id, Insert::DEST, &[overwritten.dest]);
        return Some(Folded::InPlace);
    }
    let mut elements = editable_elements(f, op.dest, op.result).filter(|_| op.dynamic_position.is_empty())?;
    let part = match dense(f, op.value) {
        Some(part) => part.iter().collect(),
        None => vec![element(f, op.value, ty.element()?)?],
    };
    elements[linearize(ty.shape()?, op.static_position) as usize..][..part.len()].copy_from_slice(&part);
    Some(Attr::dense(ty, &elements).into())
}

/// The elements of the constant `dest`, if it is worth making another constant from them for `result`.
pub fn editable_elements(ir: &Body, dest: Value, result: Value) -> Option<Vec<Attr>> {
    let constant = dense(ir, dest).filter(|_| !vector_type(ir, dest).is_scalable())?;
    let most = if ir.has_one_use(result) { terrace_ir::limits::UNROLLED_VECTOR_ROWS as usize } else { LARGE_CONSTANT };
    (constant.len() <= most).then(|| constant.iter().collect())
}

pub fn fold_insert_slice(op: InsertStridedSlice, f: &mut Folder<'_>) -> Option<Folded> {
    (f.ty(op.value) == f.ty(op.dest)).then(|| op.value.into())
}

pub fn fold_from_elements(op: FromElements, f: &mut Folder<'_>) -> Option<Folded> {
    let ty = f.ty(op.result);
    let whole = f
        .def_op(op.elements[0])
        .filter(|&from| f.results(from) == &op.elements[..])
        .and_then(|from| f.view::<ToElements>(from));
    if let Some(whole) = whole.filter(|whole| f.ty(whole.source) == ty) {
        return Some(whole.source.into());
    }
    let elements = op.elements.iter().map(|&value| element(f, value, ty.element()?)).collect::<Option<Vec<_>>>()?;
    Some(Attr::dense(ty, &elements).into())
}

pub fn fold_shuffle(op: Shuffle, f: &mut Folder<'_>) -> Option<Folded> {
    let (&length, row) = vector_type(f, op.first).shape.split_first()?;
    for (operand, start) in [(op.first, 0), (op.second, length)] {
        if op.mask.iter().map(|index| index - start).eq(0..vector_type(f, operand).shape[0]) {
            return Some(operand.into());
        }
    }
    if let Some(both) = poison(f, op.first).and(poison(f, op.second)) {
        return Some(both.into());
    }
    let (first, second) = (dense(f, op.first), dense(f, op.second));
    let (first, second) = (first.as_ref(), second.as_ref());
    let is_known =
        [op.first, op.second].iter().all(|&operand| dense(f, operand).is_some() || poison(f, operand).is_some());
    // Any element will do for poison.
    let filler = first.or(second).filter(|_| is_known && row.is_empty())?.get(0);
    let pick = |&index: &i64| {
        let (constant, index) = if index < length { (first, index) } else { (second, index - length) };
        constant.filter(|_| index >= 0).map_or(filler, |constant| constant.get(index as usize))
    };
    Some(Attr::dense(f.ty(op.result), &op.mask.iter().map(pick).collect::<Vec<_>>()).into())
}

pub fn fold_constant_mask(op: ConstantMask, f: &mut Folder<'_>) -> Option<Folded> {
    Some(Attr::splat(f.ty(op.result), Attr::bool(uniform_mask(f, op.result)?)).into())
}

pub fn fold_mask(op: Mask, f: &mut Folder<'_>) -> Option<Folded> {
    let end = f.terminator(f.entry(op.body)?).filter(|_| op.masked_op(f).is_none() && op.passthru.is_none())?;
    Some(f.operands(end).iter().copied().collect())
}

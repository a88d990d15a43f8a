//! Folds of the ops that change a vector's shape or element type.

use terrace_ir::{Attr, Body, Folded, Folder, Int, Type};

use super::{dense, poison, read_from};
use crate::vector::{BitCast, Broadcast, Dim, ShapeCast, Transpose, dims, is_broadcastable, vector_type};

pub fn fold_broadcast(op: Broadcast, f: &mut Folder<'_>) -> Option<Folded> {
    let ty = f.ty(op.result);
    if f.ty(op.source) == ty {
        return Some(op.source.into());
    }
    if let Some(cast) = f.producer::<ShapeCast>(op.source).filter(|cast| is_broadcastable(f.ty(cast.source), ty)) {
        let (before, after) = (vector_type(f, cast.source).shape, vector_type(f, cast.result).shape);
        if before.ends_with(after) || after.ends_with(before) {
            return read_from(f, op.id, cast.source);
        }
    }
    let constant = f.constant(op.source)?;
    let scalar = Some(constant.as_splat().unwrap_or(constant))
        .filter(|scalar| scalar.as_bit_pattern().is_some() && scalar.ty() == ty.element());
    scalar.map(|scalar| Attr::splat(ty, scalar)).or_else(|| poison(f, op.source)).map(Folded::from)
}

/// Whether the transpose moves only dimensions of one element, and so no element.
pub fn keeps_order(ir: &Body, op: Transpose) -> bool {
    let dims = dims(ir.ty(op.source));
    op.permutation.iter().filter(|&&dim| dims[dim as usize] != Dim::UNIT).is_sorted()
}

pub fn fold_shape_cast(op: ShapeCast, f: &mut Folder<'_>) -> Option<Folded> {
    let ty = f.ty(op.result);
    if f.ty(op.source) == ty {
        return Some(op.source.into());
    }
    let transposed =
        || f.producer::<Transpose>(op.source).filter(|&inner| keeps_order(f, inner)).map(|inner| inner.source);
    if let Some(source) = f.producer::<ShapeCast>(op.source).map(|inner| inner.source).or_else(transposed) {
        return read_from(f, op.id, source);
    }
    if let Some(broadcast) = f.producer::<Broadcast>(op.source).filter(|inner| f.ty(inner.source) == ty) {
        return Some(broadcast.source.into());
    }
    dense(f, op.source).map(|constant| constant.reshaped(ty)).or_else(|| poison(f, op.source)).map(Folded::from)
}

pub fn fold_transpose(op: Transpose, f: &mut Folder<'_>) -> Option<Folded> {
    let ty = f.ty(op.result);
    let splat = dense(f, op.source).filter(|constant| constant.is_splat()).map(|splat| splat.reshaped(ty));
    let constant = splat.or_else(|| poison(f, op.source)).map(Folded::from);
    constant.or_else(|| (f.ty(op.source) == ty && keeps_order(f, op)).then(|| op.source.into()))
}

pub fn fold_bitcast(op: BitCast, f: &mut Folder<'_>) -> Option<Folded> {
    let ty = f.ty(op.result);
    if f.ty(op.source) == ty {
        return Some(op.source.into());
    }
    if let Some(inner) = f.producer::<BitCast>(op.source) {
        return if f.ty(inner.source) == ty { Some(inner.source.into()) } else { read_from(f, op.id, inner.source) };
    }
    let (from, to) = (vector_type(f, op.source).element, ty.element()?);
    let bits = f.constant(op.source)?.as_splat()?.as_bit_pattern()?;
    let (narrow, wide) = (from.bit_width().filter(|&width| width > 0)?, to.bit_width().filter(|&width| width <= 1024)?);
    // Upstream folds only these.
    let applies = (from.is_int() && to.is_int()) || (from, to) == (Type::F16, Type::F32);
    (applies && narrow < wide && wide % narrow == 0).then(|| {
        let repeated =
            (0..wide / narrow).fold(Int::new(wide, 0), |all, _| all.shl(narrow).or(&bits.resize(wide, false)));
        Attr::dense_from_bit_patterns(ty, [repeated]).into()
    })
}

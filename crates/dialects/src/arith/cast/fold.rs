use terrace_ir::{Attr, Float, Folded, Folder, Int, Op, Rounding, Value, View};

use super::{Bitcast, ExtF, ExtSI, ExtUI, FloatToInt, IntExtension, IntToFloat, TruncF, TruncI};
use crate::arith::FastMath;
use crate::constant_fold::elementwise;
use crate::ub;

fn width(f: &Folder<'_>, value: Value) -> Option<u32> {
    f.ty(value).element_or_self().storage_width()
}

/// Makes the cast `op` start from `input` instead.
fn bypass(f: &mut Folder<'_>, op: Op, input: Value) -> Option<Folded> {
    f.set_operand(op, 0, input);
    Some(Folded::InPlace)
}

pub fn resize(f: &Folder<'_>, input: Value, result: Value, signed: bool) -> Option<Folded> {
    let width = width(f, result)?;
    elementwise(f, [input], result, |[a]: [Int; 1]| Some(a.resize(width, signed)))
}

/// Two extensions of the kind `V` are one.
pub fn extend<V: View, const SIGNED: bool>(op: IntExtension, f: &mut Folder<'_>) -> Option<Folded> {
    match f.def_op(op.input).filter(|&inner| f.is::<V>(inner)) {
        Some(inner) => bypass(f, op.id, f.operands(inner)[0]),
        None => resize(f, op.input, op.result, SIGNED),
    }
}

pub fn truncate(op: TruncI, f: &mut Folder<'_>) -> Option<Folded> {
    let earlier =
        f.def_op(op.input).filter(|&inner| f.is::<ExtSI>(inner) || f.is::<ExtUI>(inner) || f.is::<TruncI>(inner));
    match earlier.map(|inner| f.operands(inner)[0]) {
        Some(source) if width(f, source) > width(f, op.result) => {
            // A flag of `op` says nothing of the bits that an earlier truncation dropped.
            if let Some(first) = f.producer::<TruncI>(op.input) {
                f.set(op, TruncI::OVERFLOW, op.overflow & first.overflow);
            }
            bypass(f, op.id, source)
        }
        Some(source) if f.ty(source) == f.ty(op.result) => Some(source.into()),
        _ => resize(f, op.input, op.result, false),
    }
}

/// Folds only what converts exactly.
fn convert_float(f: &Folder<'_>, input: Value, result: Value, rounding: Rounding) -> Option<Folded> {
    let kind = f.ty(result).element_or_self().as_float()?;
    elementwise(f, [input], result, |[a]: [Float; 1]| {
        Some(a.convert(kind, rounding)).filter(|&(_, exact)| exact).map(|(value, _)| value)
    })
}

pub fn extend_float(op: ExtF, f: &mut Folder<'_>) -> Option<Folded> {
    let contracts = |flags: Option<FastMath>| flags.is_some_and(|flags| flags.contains(FastMath::CONTRACT));
    match f.producer::<TruncF>(op.input) {
        Some(trunc) if f.ty(trunc.input) == f.ty(op.result) && contracts(trunc.fastmath) && contracts(op.fastmath) => {
            Some(trunc.input.into())
        }
        _ => convert_float(f, op.input, op.result, Rounding::NearestEven),
    }
}

pub fn truncate_float(op: TruncF, f: &mut Folder<'_>) -> Option<Folded> {
    let is_lossless = |ext: &ExtF| {
        let [from, to] = [ext.input, ext.result].map(|value| f.ty(value).element_or_self().as_float());
        from.zip(to).is_some_and(|(from, to)| from.fits_in(to))
    };
    match f.producer::<ExtF>(op.input).filter(is_lossless).map(|ext| ext.input) {
        Some(source) if width(f, source) > width(f, op.result) => bypass(f, op.id, source),
        Some(source) if f.ty(source) == f.ty(op.result) => Some(source.into()),
        _ => convert_float(f, op.input, op.result, op.rounding.map_or(Rounding::NearestEven, Rounding::from)),
    }
}

pub fn to_float(op: IntToFloat, f: &Folder<'_>, signed: bool) -> Option<Folded> {
    let kind = f.ty(op.result).element_or_self().as_float()?;
    elementwise(f, [op.input], op.result, |[a]| Some(Float::from_int(kind, &a, signed)))
}

pub fn to_int(op: FloatToInt, f: &Folder<'_>, signed: bool) -> Option<Folded> {
    let width = width(f, op.result)?;
    elementwise(f, [op.input], op.result, |[a]: [Float; 1]| a.to_int(width, signed))
}

pub fn bitcast(op: Bitcast, f: &mut Folder<'_>) -> Option<Folded> {
    let (input, ty) = (f.constant(op.input)?, f.ty(op.result));
    Some(Folded::from(match input.as_dense() {
        Some(dense) => dense.reshaped(ty),
        None if ub::is_poison(input) => input,
        None => Attr::from_bit_pattern(ty, &input.as_bit_pattern()?),
    }))
}

//! The casts of `--arith-expand` to and from bf16, f8E8M0FNU and f4E2M1FN, as integer arithmetic.

use std::cmp::Ordering;

use terrace_dialects::arith::IntPredicate::{Eq, Uge};
use terrace_dialects::arith::{self, FastMath, FloatPredicate, addi, andi, cmpi, select, shli, shrui};
use terrace_ir::{Builder, FloatKind, Result, Type, Value, ensure};
use terrace_rewrite::Rewritten;

use super::expand::Cx;
use super::formula::evaluate;
use super::legalize::truncate_to_minifloat;
use super::rounding::truncate_to_odd;

/// The bits in the fraction of an `f32`.
const FRACTION: i64 = 23;

/// Integers of `width` bits, in the shape of `like`.
pub(super) fn ints(b: &Builder<'_>, like: Value, width: u32) -> Type {
    b.ty(like).with_element(Type::int(width))
}

pub(super) fn constants<const N: usize>(b: &mut Builder<'_>, ty: Type, numbers: [i64; N]) -> [Value; N] {
    numbers.map(|number| arith::number(b, ty, number))
}

/// `value` extended or truncated to floats of type `element`.
pub(super) fn resize_float(b: &mut Builder<'_>, value: Value, element: Type, fastmath: Option<FastMath>) -> Value {
    let ty = b.ty(value).with_element(element);
    match element.bit_width().cmp(&b.ty(value).element_or_self().bit_width()) {
        Ordering::Less => arith::TruncF::build(b, value, None, fastmath, ty).result,
        Ordering::Equal => value,
        Ordering::Greater => arith::ExtF::build(b, value, fastmath, ty).result,
    }
}

pub(super) fn expand_extf(op: arith::ExtF, new: arith::ExtF, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (narrow, wide) = (cx.ty(op.input).element_or_self(), cx.ty(op.result));
    ensure!(!wide.is_shaped() || wide.is_vector() || wide.has_static_shape(), "its shape must be static");
    let ty = ints(cx, op.input, narrow.bit_width().unwrap_or_default());
    let bits = arith::bitcast(cx, new.input, ty);
    let (bits, fastmath) = match narrow.as_float() {
        Some(FloatKind::BF16) => (from_bf16(cx, bits), None),
        Some(FloatKind::F8E8M0FNU) => (from_exponent(cx, bits), op.fastmath),
        _ => (from_f4(cx, bits), None),
    };
    let single = arith::bitcast(cx, bits, wide.with_element(Type::F32));
    let result = resize_float(cx, single, wide.element_or_self(), fastmath);
    Ok(cx.replace(op, result))
}

pub(super) fn expand_truncf(op: arith::TruncF, new: arith::TruncF, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.ty(op.result);
    let kind = ty.element_or_self().as_float();
    ensure!(!ty.is_shaped() || ty.is_vector() || ty.has_static_shape(), "its shape must be static");
    // Upstream's expansion for f4E2M1FN rounds ties away from zero, and makes small negative numbers positive.
    if kind == Some(FloatKind::F4E2M1FN) {
        return truncate_to_minifloat(op, new, cx);
    }
    ensure!(op.rounding.is_none(), "it must have no rounding mode");
    let single = if cx.ty(new.input).element_or_self().bit_width() > Some(32) {
        evaluate(cx, [new.input], |[x]| truncate_to_odd(x, Type::F32))
    } else {
        resize_float(cx, new.input, Type::F32, op.fastmath)
    };
    let bits = if kind == Some(FloatKind::BF16) { to_bf16(cx, single) } else { to_exponent(cx, single) };
    let result = arith::bitcast(cx, bits, ty);
    Ok(cx.replace(op, result))
}

fn from_bf16(b: &mut Builder<'_>, bits: Value) -> Value {
    let word = ints(b, bits, 32);
    let wide = arith::extui(b, bits, word);
    let shift = arith::number(b, word, 16);
    shli(b, wide, shift)
}

/// Adding just under half a unit, and the lowest bit that is kept, rounds to even.
fn to_bf16(b: &mut Builder<'_>, single: Value) -> Value {
    let (word, half_word) = (ints(b, single, 32), ints(b, single, 16));
    let is_nan = arith::cmpf(b, FloatPredicate::Une, single, single);
    let (almost_half, nan) = (arith::number(b, word, 0x7FFF), arith::number(b, half_word, 0x7FC0));
    let [shift, one] = constants(b, word, [16, 1]);
    let bits = arith::bitcast(b, single, word);
    let kept = shrui(b, bits, shift);
    let is_odd = andi(b, kept, one);
    let bias = addi(b, is_odd, almost_half);
    let biased = addi(b, bits, bias);
    let rounded = shrui(b, biased, shift);
    let narrow = arith::trunci(b, rounded, half_word);
    select(b, is_nan, nan, narrow)
}

fn from_exponent(b: &mut Builder<'_>, bits: Value) -> Value {
    let (byte, word) = (b.ty(bits), ints(b, bits, 32));
    let narrow_nan = arith::number(b, byte, -1);
    let [nan, shift] = constants(b, word, [-1, FRACTION]);
    let wide = arith::extui(b, bits, word);
    let placed = shli(b, wide, shift);
    let is_nan = cmpi(b, Eq, bits, narrow_nan);
    select(b, is_nan, nan, placed)
}

pub(super) fn to_exponent(b: &mut Builder<'_>, single: Value) -> Value {
    let (word, byte) = (ints(b, single, 32), ints(b, single, 8));
    let bits = arith::bitcast(b, single, word);
    let shift = arith::number(b, word, FRACTION);
    let exponent = shrui(b, bits, shift);
    arith::trunci(b, exponent, byte)
}

fn from_f4(b: &mut Builder<'_>, bits: Value) -> Value {
    let (nibble, word) = (b.ty(bits), ints(b, bits, 32));
    let [zero, one, two, four, seven] = constants(b, nibble, [0, 1, 2, 4, 7]);
    let size = andi(b, bits, seven);

    // The lowest bit of the exponent and the fraction. One half, the only subnormal, has neither.
    let shift = arith::number(b, word, 20);
    let low = shli(b, size, two);
    let is_half = cmpi(b, Eq, size, one);
    let low = select(b, is_half, zero, low);
    let low = arith::extui(b, low, word);
    let low = shli(b, low, shift);

    let [nothing, from_two, from_half] = constants(b, word, [0, 2_f32.to_bits().into(), 0.5_f32.to_bits().into()]);
    let is_large = cmpi(b, Uge, size, four);
    let high = select(b, is_large, from_two, from_half);
    let is_zero = cmpi(b, Eq, size, zero);
    let high = select(b, is_zero, nothing, high);

    let (minus, narrow_minus) = (arith::number(b, word, i32::MIN.into()), arith::number(b, nibble, -8));
    let is_negative = cmpi(b, Uge, bits, narrow_minus);
    let sign = select(b, is_negative, minus, nothing);
    let size = addi(b, low, high);
    addi(b, size, sign)
}

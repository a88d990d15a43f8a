//! Conversions between the types of elements.

use terrace_dialects::arith::{self, FloatPredicate, IntPredicate};
use terrace_dialects::math;
use terrace_ir::{Attr, Builder, Float, FloatKind, Int, Type, Value};

/// An integer or float, made wider or narrower.
pub fn resize(b: &mut Builder<'_>, value: Value, ty: Type, is_unsigned: bool) -> Value {
    let from = b.ty(value);
    let widths = (from.element_or_self().bit_width(), ty.element_or_self().bit_width());
    match (ty.element_or_self().is_float(), widths.0.cmp(&widths.1)) {
        _ if from == ty => value,
        (true, std::cmp::Ordering::Less) => arith::extf(b, value, ty),
        (true, std::cmp::Ordering::Greater) => arith::truncf(b, value, ty),
        (true, std::cmp::Ordering::Equal) => {
            let wide = arith::extf(b, value, ty.with_element(Type::F32));
            arith::truncf(b, wide, ty)
        }
        (false, std::cmp::Ordering::Less) if is_unsigned => arith::extui(b, value, ty),
        (false, std::cmp::Ordering::Less) => arith::extsi(b, value, ty),
        (false, _) => arith::trunci(b, value, ty),
    }
}

/// The least and the greatest integer of a width.
pub fn range(width: u32, is_unsigned: bool) -> [Int; 2] {
    if is_unsigned {
        [Int::new(width, 0), Int::new(width, -1)]
    } else {
        [Int::signed_min(width), Int::signed_max(width)]
    }
}

pub fn clamp_int(b: &mut Builder<'_>, value: Value, min: Value, max: Value, is_unsigned: bool) -> Value {
    if is_unsigned {
        let raised = arith::maxui(b, min, value);
        arith::minui(b, max, raised)
    } else {
        let raised = arith::maxsi(b, min, value);
        arith::minsi(b, max, raised)
    }
}

pub fn clamp_float(b: &mut Builder<'_>, value: Value, min: Value, max: Value) -> Value {
    let lowered = arith::minimumf(b, value, max);
    arith::maximumf(b, lowered, min)
}

/// A signed integer as the type `ty`, which is no wider and takes the nearest value that it has.
pub fn saturate(b: &mut Builder<'_>, value: Value, ty: Type, is_unsigned: bool) -> Value {
    let (wide, width) = (b.ty(value), ty.int_width().unwrap_or_default());
    let bound = |bound: Int| Attr::from_int(wide, &bound.resize(wide.int_width().unwrap_or_default(), !is_unsigned));
    let [min, max] = range(width, is_unsigned).map(bound).map(|bound| arith::constant(b, bound));
    let clamped = clamp_int(b, value, min, max, false);
    resize(b, clamped, ty, false)
}

fn float(b: &mut Builder<'_>, value: Float) -> Value {
    arith::constant(b, Attr::from_float(value))
}

fn float_to_int(b: &mut Builder<'_>, value: Value, kind: FloatKind, ty: Type, is_unsigned: bool) -> Value {
    // The small formats may lack an infinity, or the bounds of a byte.
    if kind.width() < 16 || (is_unsigned && kind.width() < 32) {
        let wide = arith::extf(b, value, Type::F32);
        return float_to_int(b, wide, FloatKind::F32, ty, is_unsigned);
    }
    let (width, rounded) = (ty.int_width().unwrap_or_default(), math::roundeven(b, value));
    let ([min, max], bits) = (range(width, is_unsigned), width - u32::from(!is_unsigned).min(width));
    let convert = |b: &mut Builder<'_>, value| {
        if is_unsigned { arith::fptoui(b, value, ty) } else { arith::fptosi(b, value, ty) }
    };
    let past_max = Float::from_int(kind, &Int::new(bits + 1, 1).shl(bits), false);
    if past_max.is_infinite() {
        // Only the infinities are out of range.
        let converted = convert(b, rounded);
        let [high, low] = [false, true].map(|negative| float(b, Float::infinity(kind, negative)));
        let [is_high, is_low] = [high, low].map(|bound| arith::cmpf(b, FloatPredicate::Ueq, rounded, bound));
        let [min, max] = [min, max].map(|bound| arith::constant(b, Attr::from_int(ty, &bound)));
        let capped = arith::select(b, is_high, max, converted);
        return arith::select(b, is_low, min, capped);
    }
    let low = float(b, Float::from_int(kind, &min, !is_unsigned));
    if kind.precision() >= bits {
        let high = float(b, Float::from_int(kind, &max, !is_unsigned));
        let clamped = clamp_float(b, rounded, low, high);
        return convert(b, clamped);
    }
    // The greatest integer is not a float, but the one after it is.
    let past_max = float(b, past_max);
    let max = arith::constant(b, Attr::from_int(ty, &max));
    let raised = arith::maximumf(b, rounded, low);
    let converted = convert(b, raised);
    let is_high = arith::cmpf(b, FloatPredicate::Uge, rounded, past_max);
    arith::select(b, is_high, max, converted)
}

/// `tosa.cast` on one element. `from` and `to` have their signedness.
pub fn cast(b: &mut Builder<'_>, value: Value, from: Type, to: Type) -> Value {
    let (ty, is_unsigned) = (to.int_width().map_or(to, Type::int), from.is_unsigned() || from == Type::I1);
    if to == Type::I1 && from != Type::I1 {
        let zero = arith::number(b, b.ty(value), 0);
        return match from.is_float() {
            true => arith::cmpf(b, FloatPredicate::Une, value, zero),
            false => arith::cmpi(b, IntPredicate::Ne, value, zero),
        };
    }
    match (from.as_float(), to.is_float()) {
        (Some(kind), false) => float_to_int(b, value, kind, ty, to.is_unsigned()),
        (None, true) if is_unsigned => arith::uitofp(b, value, ty),
        (None, true) => arith::sitofp(b, value, ty),
        _ => resize(b, value, ty, is_unsigned),
    }
}

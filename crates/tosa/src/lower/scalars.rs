//! What each elementwise op does to one element.

use terrace_dialects::arith::{self, FloatPredicate, IntPredicate};
use terrace_dialects::math;
use terrace_ir::{Attr, Builder, Op, Result, Type, Value, bail, ensure};

use super::arrays::ZeroPoint;
use super::casts::{self, clamp_float, clamp_int, resize};
use crate::attrs::{NanMode, RoundingMode};
use crate::ops::{Cast, Clamp, Mul, Negate, Select, apply_scale, ignores_nan, scalar_of};
use crate::types::{MXINT8, element};

/// The element of the result of `op`, from `x`, those of its operands. Constant shifts and zero points are not among them.
pub fn compute(b: &mut Builder<'_>, op: Op, x: &[Value]) -> Result<Value> {
    let (from, to) = (element(b, b.operands(op)[0]), element(b, b.result(op)));
    if b.is::<Select>(op) {
        return Ok(arith::select(b, x[0], x[1], x[2]));
    }
    ensure!(!from.is(&MXINT8) && !to.is(&MXINT8), "'!tosa.mxint8' has a value only beside its scale");
    let value = if b.is::<Cast>(op) {
        Some(casts::cast(b, x[0], from, to))
    } else if from.is_float() {
        on_floats(b, op, x)
    } else {
        on_integers(b, op, x, from.is_unsigned())
    };
    let Some(value) = value else { bail!("it is not defined on '{from}'") };
    Ok(value)
}

fn name(b: &Builder<'_>, op: Op) -> &'static str {
    b.kind(op).name().trim_start_matches("tosa.")
}

pub fn is_nan(b: &mut Builder<'_>, value: Value) -> Value {
    arith::cmpf(b, FloatPredicate::Uno, value, value)
}

fn on_floats(b: &mut Builder<'_>, op: Op, x: &[Value]) -> Option<Value> {
    let ty = b.ty(x[0]);
    Some(match name(b, op) {
        "abs" => math::absf(b, x[0]),
        "ceil" => math::ceil(b, x[0]),
        "cos" => math::cos(b, x[0]),
        "erf" => math::erf(b, x[0]),
        "exp" => math::exp(b, x[0]),
        "floor" => math::floor(b, x[0]),
        "log" => math::log(b, x[0]),
        "negate" => arith::negf(b, x[0]),
        "rsqrt" => math::rsqrt(b, x[0]),
        "sin" => math::sin(b, x[0]),
        "tanh" => math::tanh(b, x[0]),
        "add" => arith::addf(b, x[0], x[1]),
        "sub" => arith::subf(b, x[0], x[1]),
        "mul" => arith::mulf(b, x[0], x[1]),
        "pow" => math::powf(b, x[0], x[1]),
        "equal" => arith::cmpf(b, FloatPredicate::Oeq, x[0], x[1]),
        "greater" => arith::cmpf(b, FloatPredicate::Ogt, x[0], x[1]),
        "greater_equal" => arith::cmpf(b, FloatPredicate::Oge, x[0], x[1]),
        "reciprocal" => {
            let one = arith::number(b, ty, 1);
            arith::divf(b, one, x[0])
        }
        "sigmoid" => {
            let one = arith::number(b, ty, 1);
            let negated = arith::negf(b, x[0]);
            let power = math::exp(b, negated);
            let sum = arith::addf(b, power, one);
            arith::divf(b, one, sum)
        }
        which @ ("maximum" | "minimum") => {
            let extreme =
                if which == "maximum" { arith::maximumf(b, x[0], x[1]) } else { arith::minimumf(b, x[0], x[1]) };
            if !ignores_nan(b, op) {
                return Some(extreme);
            }
            let are_nan = [is_nan(b, x[0]), is_nan(b, x[1])];
            let unless_left = arith::select(b, are_nan[0], x[1], extreme);
            arith::select(b, are_nan[1], x[0], unless_left)
        }
        _ => {
            let clamp = b.view::<Clamp>(op)?;
            let [min, max] = [clamp.min_val, clamp.max_val].map(|bound| arith::constant(b, bound));
            let clamped = clamp_float(b, x[0], min, max);
            if clamp.nan_mode == NanMode::Propagate {
                return Some(clamped);
            }
            let is_nan = is_nan(b, x[0]);
            arith::select(b, is_nan, min, clamped)
        }
    })
}

fn on_integers(b: &mut Builder<'_>, op: Op, x: &[Value], is_unsigned: bool) -> Option<Value> {
    let ty = b.ty(x[0]);
    Some(match (name(b, op), is_unsigned) {
        ("abs", true) => x[0],
        ("abs", false) => {
            let zero = arith::number(b, ty, 0);
            let negated = arith::subi(b, zero, x[0]);
            arith::maxsi(b, x[0], negated)
        }
        ("bitwise_not" | "logical_not", _) => {
            let ones = arith::number(b, ty, -1);
            arith::xori(b, x[0], ones)
        }
        ("clz", _) => math::ctlz(b, x[0]),
        ("add", _) => arith::addi(b, x[0], x[1]),
        ("sub", _) => arith::subi(b, x[0], x[1]),
        ("intdiv", _) => arith::divsi(b, x[0], x[1]),
        ("bitwise_and" | "logical_and", _) => arith::andi(b, x[0], x[1]),
        ("bitwise_or" | "logical_or", _) => arith::ori(b, x[0], x[1]),
        ("bitwise_xor" | "logical_xor", _) => arith::xori(b, x[0], x[1]),
        ("logical_left_shift", _) => arith::shli(b, x[0], x[1]),
        ("logical_right_shift", _) => arith::shrui(b, x[0], x[1]),
        ("arithmetic_right_shift", _) => shift_right(b, x[0], x[1], b.attr(op, "round") == Some(Attr::bool(true))),
        ("maximum", true) => arith::maxui(b, x[0], x[1]),
        ("maximum", false) => arith::maxsi(b, x[0], x[1]),
        ("minimum", true) => arith::minui(b, x[0], x[1]),
        ("minimum", false) => arith::minsi(b, x[0], x[1]),
        ("equal", _) => arith::cmpi(b, IntPredicate::Eq, x[0], x[1]),
        ("greater", true) => arith::cmpi(b, IntPredicate::Ugt, x[0], x[1]),
        ("greater", false) => arith::cmpi(b, IntPredicate::Sgt, x[0], x[1]),
        ("greater_equal", true) => arith::cmpi(b, IntPredicate::Uge, x[0], x[1]),
        ("greater_equal", false) => arith::cmpi(b, IntPredicate::Sge, x[0], x[1]),
        ("mul", _) => multiply(b, b.view(op)?, x, is_unsigned)?,
        ("negate", _) => negate(b, b.view(op)?, x, is_unsigned),
        _ => {
            let clamp = b.view::<Clamp>(op)?;
            let bounds = [clamp.min_val.as_int()?, clamp.max_val.as_int()?];
            let [min, max] = bounds.map(|bound| arith::constant(b, Attr::from_int(ty, &bound)));
            clamp_int(b, x[0], min, max, is_unsigned || ty == Type::I1)
        }
    })
}

fn shift_right(b: &mut Builder<'_>, value: Value, amount: Value, rounds: bool) -> Value {
    let (ty, shifted) = (b.ty(value), arith::shrsi(b, value, amount));
    if !rounds {
        return shifted;
    }
    let [one, zero, no, yes] =
        [(ty, 1), (ty, 0), (Type::I1, 0), (Type::I1, 1)].map(|(ty, it)| arith::number(b, ty, it));
    let is_shifted = arith::cmpi(b, IntPredicate::Sgt, amount, zero);
    let fewer = arith::subi(b, amount, one);
    let nearly = arith::shrsi(b, value, fewer);
    let last_bit = resize(b, nearly, Type::I1, false);
    let is_odd = arith::andi(b, last_bit, yes);
    let rounds_up = arith::select(b, is_shifted, is_odd, no);
    let carry = resize(b, rounds_up, ty, true);
    arith::addi(b, shifted, carry)
}

fn multiply(b: &mut Builder<'_>, op: Mul, x: &[Value], is_unsigned: bool) -> Option<Value> {
    let ty = Type::int(element(b, op.result).int_width()?);
    let shift = scalar_of(b, op.shift);
    // Only factors of 32 bits may be shifted.
    if shift == Some(0) || (shift.is_none() && b.ty(x[0]) != Type::I32) {
        let [lhs, rhs] = [x[0], x[1]].map(|factor| resize(b, factor, ty, is_unsigned));
        return Some(arith::muli(b, lhs, rhs));
    }
    b.ty(x[0]).int_width().filter(|&width| width <= 32)?;
    let shift = shift.map_or_else(|| x[2], |shift| arith::number(b, Type::I8, shift));
    let [lhs, rhs] = [x[0], x[1]].map(|factor| resize(b, factor, Type::I32, is_unsigned));
    let product = apply_scale(b, lhs, rhs, shift, RoundingMode::Single, Type::I32);
    Some(resize(b, product, ty, false))
}

/// `input_zp + output_zp - x`, in a type that is wide enough.
fn negate(b: &mut Builder<'_>, op: Negate, x: &[Value], is_unsigned: bool) -> Value {
    let ty = b.ty(x[0]);
    let width = ty.int_width().unwrap_or_default();
    let widest = Type::int(if width < 64 { 64 } else { width + 2 });
    let sum = match [op.input_zp, op.output_zp].map(|point| ZeroPoint::of(b, point, point, false)) {
        [ZeroPoint::Known(input), ZeroPoint::Known(output)] => {
            let wide = if width <= 8 {
                Type::I16
            } else if width <= 16 {
                Type::I32
            } else {
                widest
            };
            arith::number(b, wide, input.wrapping_add(output))
        }
        _ => {
            let [input, output] = [x[1], x[2]].map(|point| resize(b, point, widest, is_unsigned));
            arith::addi(b, input, output)
        }
    };
    let value = resize(b, x[0], b.ty(sum), is_unsigned);
    let difference = arith::subi(b, sum, value);
    casts::saturate(b, difference, ty, is_unsigned)
}

//! The ops that work on each element alone. Each becomes one `linalg.generic` with no region in its body.

use std::f64::consts::LN_2;

use terrace_dialects::tensor::shape_of;
use terrace_dialects::{arith, complex, math};
use terrace_ir::{AffineExpr, Builder, Op, Result, Type, Value, Values, ensure};

use super::arrays::{self, dims, element, map, tabulate};
use super::number::{Number, Relation, compute, compute_as, unsigned};
use super::special;
use crate::stablehlo::attrs::text;
use crate::stablehlo::{BitcastConvert, Compare, ReducePrecision};

pub fn lower(b: &mut Builder<'_>, op: Op, elements: &[Type]) -> Result<Value> {
    let (operands, result) = (Values::from_slice(b.operands(op)), b.ty(b.result(op)));
    let name = b.kind(op).name.split_once('.').map_or("", |(_, name)| name);
    let (comparison, precision) = (b.view::<Compare>(op), b.view::<ReducePrecision>(op));
    ensure!(elements[0].as_complex().is_none() || !["remainder", "cbrt"].contains(&name), "has no complex form");
    let has_infinity = [Type::F16, Type::BF16, Type::F32, Type::F64].contains(&elements[0]);
    ensure!(has_infinity || precision.is_none() && name != "next_after", "cannot be lowered for '{}'", elements[0]);
    Ok(map(b, &operands, result, |b, scalars| {
        compute_as(b, scalars, elements, |numbers| match *numbers {
            [x] if name == "convert" => x.convert(elements[1]).value,
            [x] => precision.map_or_else(|| unary(name, x), |op| reduce_precision(op, x)).value,
            [x, y] => comparison.map_or_else(|| binary(name, x, y), |op| compare(op, x, y)).value,
            [x, y, z] if name == "select" => x.select(y, z).value,
            [x, y, z] if name == "clamp" => y.max(x).min(z).value,
            [x, y, z] => x.build(x.ty, |b| math::fma(b, x.value, y.value, z.value)).value,
            _ => unreachable!("an elementwise op has up to three operands"),
        })
    }))
}

fn unary<'a>(name: &str, x: Number<'a>) -> Number<'a> {
    match name {
        "abs" => x.abs(),
        "negate" => -x,
        "not" => !x,
        "square" => x * x,
        "sign" if x.is_complex() => x.apply(complex::sign),
        "sign" if x.is_int() => x.ne(0).convert(x.ty).unless(x.lt(0), -1),
        "sign" => x.unless(x.gt(0), 1).unless(x.lt(0), -1),
        "real" => x.parts()[0],
        "imag" => x.parts()[1],
        "conj" => x.conj(),
        "popcnt" => x.apply(math::ctpop),
        "count_leading_zeros" => x.apply(math::ctlz),
        "is_finite" => x.convert(if x.width() < 32 { Type::F32 } else { x.ty }).abs().lt(f64::INFINITY),
        "ceil" => x.apply(math::ceil),
        "floor" => x.apply(math::floor),
        "round_nearest_afz" => x.apply(math::round),
        "round_nearest_even" => x.apply(math::roundeven),
        "sqrt" => x.sqrt(),
        "rsqrt" => x.rsqrt(),
        "cbrt" => x.apply(math::cbrt),
        "exponential" => x.exp(),
        "exponential_minus_one" => x.expm1(),
        "exp2" if x.is_complex() => (x * LN_2).exp(),
        "exp2" => x.apply(math::exp2),
        "log" => x.log(),
        "log_plus_one" => x.log1p(),
        "log2" if x.is_complex() => x.log() / LN_2,
        "log2" => x.apply(math::log2),
        "logistic" => ((-x).exp() + 1).recip(),
        "sine" => x.sin(),
        "cosine" => x.cos(),
        "tan" => x.tan(),
        "tanh" => x.tanh(),
        "erf" => x.apply(math::erf),
        "erfc" => x.apply(math::erfc),
        "erf_inv" => special::erf_inv(x.convert(Type::F64)).convert(x.ty),
        "bessel_i1e" => special::bessel_i1e(x.convert(Type::F64)).convert(x.ty),
        "lgamma" => special::lgamma(x.convert(Type::F64)).convert(x.ty),
        "digamma" => special::digamma(x.convert(Type::F64)).convert(x.ty),
        _ if x.is_complex() => special::complex_function(name, x.convert(Type::complex(Type::F64))).convert(x.ty),
        "asin" => x.apply(math::asin),
        "acos" => x.apply(math::acos),
        "atan" => x.apply(math::atan),
        "sinh" => x.apply(math::sinh),
        "cosh" => x.apply(math::cosh),
        "asinh" => x.apply(math::asinh),
        "acosh" => x.apply(math::acosh),
        "atanh" => x.apply(math::atanh),
        _ => unreachable!("'{name}' is not an op"),
    }
}

fn binary<'a>(name: &str, x: Number<'a>, y: Number<'a>) -> Number<'a> {
    let width = i64::from(x.width());
    let amount = || y.bits_as(unsigned(y.width())).min(width - 1);
    let is_too_far = || y.bits_as(unsigned(y.width())).gt(width - 1);
    match name {
        "add" => x + y,
        "subtract" => x - y,
        "multiply" => x * y,
        "divide" => x / y,
        "remainder" => x % y,
        "maximum" => x.max(y),
        "minimum" => x.min(y),
        "power" => x.pow(y),
        "atan2" => x.with(if x.is_complex() { complex::atan2 } else { math::atan2 }, y),
        "complex" => x.plus_i(y),
        "and" => x & y,
        "or" => x | y,
        "xor" => x ^ y,
        "shift_left" => (x << amount()).unless(is_too_far(), 0),
        "shift_right_logical" => (x >> amount()).unless(is_too_far(), 0),
        "shift_right_arithmetic" => x.with(arith::shrsi, amount()),
        "mulhi" if x.is_unsigned() => x.build(x.ty, |b| arith::mului_extended(b, x.value, y.value).high),
        "mulhi" => x.build(x.ty, |b| arith::mulsi_extended(b, x.value, y.value).high),
        "next_after" => next_after(x, y),
        "zeta" => special::zeta(x.convert(Type::F64), y.convert(Type::F64)).convert(x.ty),
        "polygamma" => special::polygamma(x.convert(Type::F64), y.convert(Type::F64)).convert(x.ty),
        _ => unreachable!("'{name}' is not an op"),
    }
}

fn compare<'a>(op: Compare, x: Number<'a>, y: Number<'a>) -> Number<'a> {
    let relation = match text(op.comparison_direction) {
        "EQ" => Relation::Eq,
        "NE" => Relation::Ne,
        "LT" => Relation::Lt,
        "LE" => Relation::Le,
        "GT" => Relation::Gt,
        _ => Relation::Ge,
    };
    match op.compare_type.map(text) {
        Some("TOTALORDER") => x.total_order().compare(relation, y.total_order()),
        _ => x.compare(relation, y),
    }
}

fn next_after<'a>(x: Number<'a>, y: Number<'a>) -> Number<'a> {
    let bits = x.bits_as(unsigned(x.width()));
    let moved = x.lt(y).eq(x.gt(0)).select(bits + 1, bits - 1).bits_as(x.ty);
    let least = bits.constant(1).bits_as(x.ty).with(math::copysign, y);
    moved.unless(x.eq(0), least).unless(x.eq(y), y).unless(x.ne(x) | y.ne(y), f64::NAN)
}

/// Rounds the mantissa to even, and flushes what the shorter exponent cannot reach to zero or to infinity.
fn reduce_precision(op: ReducePrecision, x: Number<'_>) -> Number<'_> {
    let mantissa = i64::from(x.ty.as_float().expect("the op takes floats").precision()) - 1;
    let exponent = i64::from(x.width()) - 1 - mantissa;
    let mut bits = x.bits_as(unsigned(x.width()));
    if op.mantissa_bits < mantissa {
        let dropped = mantissa - op.mantissa_bits;
        bits = (bits + ((bits >> dropped) & 1) + ((1_i64 << (dropped - 1)) - 1)) & (-1_i64 << dropped);
    }
    if op.exponent_bits < exponent {
        let [bias, short_bias] = [exponent, op.exponent_bits].map(|bits| (1_i64 << (bits - 1)) - 1);
        let mask = ((1_i64 << exponent) - 1) << mantissa;
        let (field, zero) = (bits & mask, bits & (1_i64 << (exponent + mantissa)));
        bits = bits.unless(field.gt((bias + short_bias) << mantissa), zero | mask);
        bits = bits.unless(field.le((bias - short_bias) << mantissa), zero);
    }
    bits.bits_as(x.ty).unless(x.ne(x), x)
}

/// The narrow elements that share a wide one are in the order of their significance.
pub fn bitcast_convert(b: &mut Builder<'_>, op: BitcastConvert) -> Value {
    let (from, to, shape) = (element(b, op.operand), element(b, op.result), shape_of(b, op.result));
    let [from_width, to_width] = [from, to].map(|ty| ty.bit_width().unwrap_or(0));
    let [from_bits, to_bits] = [from_width, to_width].map(unsigned);
    if from_width == to_width {
        return map(b, &[op.operand], b.ty(op.result), |b, x| compute(b, [x[0]], |[x]| x.bits_as(to)));
    }
    if from_width > to_width {
        return tabulate(b, shape, to, &[(op.operand, dims(0..shape.len() - 1))], |b, x| {
            let part = arrays::index(b, shape.len() - 1);
            compute(b, [x[0], part], |[x, part]| {
                (x.bits_as(from_bits) >> (part * i64::from(to_width)).convert(from_bits)).convert(to_bits).bits_as(to)
            })
        });
    }
    let part = |part: u32| (op.operand, [dims(0..shape.len()), vec![AffineExpr::constant(part.into())]].concat());
    let parts: Vec<_> = (0..to_width / from_width).map(part).collect();
    tabulate(b, shape, to, &parts, |b, parts| {
        compute_as(b, parts, &vec![from; parts.len()], |parts| {
            let widened = parts.iter().rev().map(|part| part.bits_as(from_bits).convert(to_bits));
            let joined = widened.reduce(|high, low| (high << i64::from(from_width)) | low);
            joined.expect("there are two parts or more").bits_as(to).value
        })
    })
}

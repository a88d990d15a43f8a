//! The functions that `expand-math` has no formula for, in `f64` and in terms of those that it has.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI, SQRT_2};

use terrace_dialects::{arith, math};
use terrace_ir::{Builder, OpKind, Type, Value, Values, View};
use terrace_lower::arith::formula::{Term, evaluate};

/// What π has beyond its nearest `f64`.
const PI_LOW: f64 = 1.2246467991473532e-16;
/// From here on, `x * x + 1` is `x * x`.
const LARGE: f64 = 268_435_456.0;
/// Enough terms of the series of `atan`, for arguments up to `tan(π/8)`.
const ATAN_TERMS: i32 = 21;

/// The function that an op of `kind` computes. One of a single operand ignores `y`.
pub(super) fn function<'a>(kind: OpKind, [x, y]: [Term<'a>; 2]) -> Term<'a> {
    let cosine_of = |sine: Term<'a>| ((sine.number(1.0) - sine) * (sine + 1.0)).apply::<math::Sqrt>(&[]);
    match kind {
        _ if kind == math::Atan2::KIND => atan2(x, y),
        _ if kind == math::Atan::KIND => atan2(x, x.number(1.0)),
        _ if kind == math::Asin::KIND => atan2(x, cosine_of(x)),
        _ if kind == math::Acos::KIND => atan2(cosine_of(x), x),
        _ if kind == math::Tan::KIND => x.apply::<math::Sin>(&[]) / x.apply::<math::Cos>(&[]),
        _ if kind == math::Sinh::KIND => sinh(x),
        _ if kind == math::Cosh::KIND => cosh(x),
        _ if kind == math::Asinh::KIND => asinh(x),
        _ if kind == math::Acosh::KIND => acosh(x),
        _ if kind == math::Atanh::KIND => atanh(x),
        _ if kind == math::Cbrt::KIND => cbrt(x),
        _ => unreachable!("'{kind}' has a formula elsewhere"),
    }
}

/// `atan(ratio)`, for a ratio from 0 to 1.
fn small_atan(ratio: Term<'_>) -> Term<'_> {
    let is_large = ratio.above(SQRT_2 - 1.0);
    let reduced = is_large.select((ratio - 1.0) / (ratio + 1.0), ratio);
    let (square, mut series) = (reduced * reduced, ratio.number(0.0));
    for term in (1..=ATAN_TERMS).rev() {
        let coefficient = if term % 2 == 0 { 1.0 } else { -1.0 } / f64::from(2 * term + 1);
        series = series.fma(square, ratio.number(coefficient));
    }
    let angle = (series * square).fma(reduced, reduced);
    is_large.select(angle + PI_LOW / 4.0 + FRAC_PI_4, angle)
}

fn atan2<'a>(y: Term<'a>, x: Term<'a>) -> Term<'a> {
    let (height, width) = (y.abs(), x.abs());
    let is_steep = height.above(width);
    let (lesser, greater) = (is_steep.select(width, height), is_steep.select(height, width));
    // Two zeros, or two infinities, have no quotient.
    let of_equals = greater.equals(0.0).select(0.0, x.number(1.0));
    let angle = small_atan(lesser.equals(greater).select(of_equals, lesser / greater));
    let in_quadrant = is_steep.select(x.number(PI_LOW / 2.0) - angle + FRAC_PI_2, angle);
    x.bits().below(0).select(x.number(PI_LOW) - in_quadrant + PI, in_quadrant).with_sign_of(y)
}

/// `exp(size) / 2`, which is finite a little longer than `exp` is.
fn half_exp(size: Term<'_>) -> Term<'_> {
    let root = (size * 0.5).apply::<math::Exp>(&[]);
    root * 0.5 * root
}

fn sinh(x: Term<'_>) -> Term<'_> {
    let size = x.abs();
    let growth = size.apply::<math::ExpM1>(&[]);
    size.above(700.0).select(half_exp(size), (growth + growth / (growth + 1.0)) * 0.5).with_sign_of(x)
}

fn cosh(x: Term<'_>) -> Term<'_> {
    let size = x.abs();
    let power = size.apply::<math::Exp>(&[]);
    size.above(700.0).select(half_exp(size), (power + x.number(1.0) / power) * 0.5)
}

/// `log(1 + excess)`, or `log(2 size)` where the squares in `excess` may have overflowed.
fn area<'a>(size: Term<'a>, excess: Term<'a>) -> Term<'a> {
    let is_large = size.above(LARGE);
    let logarithm = is_large.select(size, excess).apply::<math::Log1p>(&[]);
    is_large.select(size.apply::<math::Log>(&[]) + LN_2, logarithm)
}

fn asinh(x: Term<'_>) -> Term<'_> {
    let (size, square) = (x.abs(), x * x);
    area(size, size + square / ((square + 1.0).apply::<math::Sqrt>(&[]) + 1.0)).with_sign_of(x)
}

fn acosh(x: Term<'_>) -> Term<'_> {
    let above = x - 1.0;
    x.below(1.0).select(f64::NAN, area(x, above + (above * (x + 1.0)).apply::<math::Sqrt>(&[])))
}

fn atanh(x: Term<'_>) -> Term<'_> {
    let size = x.abs();
    let logarithm = (size * 2.0 / (x.number(1.0) - size)).apply::<math::Log1p>(&[]);
    size.above(1.0).select(f64::NAN, (logarithm * 0.5).with_sign_of(x))
}

fn cbrt(x: Term<'_>) -> Term<'_> {
    let size = x.abs();
    let guess = (size.apply::<math::Log2>(&[]) / 3.0).apply::<math::Exp2>(&[]);
    let root = guess - (guess - size / (guess * guess)) / 3.0;
    (size.above(0.0) & size.is_finite()).select(root.with_sign_of(x), x)
}

/// The low and the high word of the product of two words, from products of halves. SPIR-V has no wider integer.
pub(super) fn wide_product(b: &mut Builder<'_>, factors: [Value; 2], is_signed: bool) -> Values {
    let ty = b.ty(factors[0]);
    let words = factors.map(|factor| if ty == Type::INDEX { arith::index_cast(b, factor, Type::I64) } else { factor });
    let high = evaluate(b, words, |[x, y]| {
        let [(x_low, x_high), (y_low, y_high)] = [x, y].map(|word| (word & 0xFFFF_FFFF, word >> 32));
        let middle = x_high * y_low + ((x_low * y_low) >> 32);
        let other = x_low * y_high + (middle & 0xFFFF_FFFF);
        let high = x_high * y_high + (middle >> 32) + (other >> 32);
        if is_signed { high - x.below(0).select(y, y.number(0)) - y.below(0).select(x, x.number(0)) } else { high }
    });
    let high = if ty == Type::INDEX { arith::index_cast(b, high, ty) } else { high };
    Values::from_slice(&[arith::muli(b, factors[0], factors[1]), high])
}

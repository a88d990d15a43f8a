//! Square roots and powers.

use terrace_dialects::math;

use super::exponential::{exp_times, keeping_zero, log_abs};
use super::number::{Complex, Modulus, largest_exponent, sum_of_products};
use super::quotient::divide;
use crate::arith::formula::Term;

/// A whole exponent of up to this many bits is applied by multiplying, which is exact on small Gaussian integers.
const MULTIPLIED_BITS: u32 = 6;

/// Kahan's formula: the larger part of the root comes from a sum that cannot cancel, and the smaller from a division.
fn root<'a>(z: Complex<'a>, modulus: &Modulus<'a>) -> Complex<'a> {
    let mean = (z.re.abs() * modulus.scale + modulus.scaled) * 0.5;
    let larger = mean.apply::<math::Sqrt>(&[]) / modulus.root_of_scale;
    let smaller = z.is_zero().select(0.0, z.im.abs() / (larger * 2.0));
    let root = Complex { re: larger, im: smaller }.unless(z.re.below(0.0), Complex { re: smaller, im: larger });
    let root = root.unless(z.im.is_infinite(), z.map(|part| part.number(f64::INFINITY)));
    Complex { re: root.re, im: root.im.with_sign_of(z.im) }
}

pub fn sqrt(z: Complex<'_>) -> Complex<'_> {
    root(z, &Modulus::of(z))
}

/// `conj(sqrt(z)) / |z|`.
pub fn rsqrt(z: Complex<'_>) -> Complex<'_> {
    let (modulus, zero) = (Modulus::of(z), z.re.number(0.0));
    root(z, &modulus)
        .map(|part| part / modulus.scaled * modulus.scale)
        .unless(z.is_infinite(), Complex { re: zero, im: zero.with_sign_of(z.im) })
        .conj()
        .unless(z.is_zero(), Complex { re: zero.number(f64::INFINITY), im: zero.number(f64::NAN) })
}

pub fn pow<'a>(base: Complex<'a>, exponent: Complex<'a>) -> Complex<'a> {
    let (count, is_real) = (exponent.re.abs(), exponent.im.equals(0.0));
    let product = by_squaring(base, count);
    let is_small = count.below(f64::from(1 << MULTIPLIED_BITS)) & count.equals(count.apply::<math::Floor>(&[]));
    // The reciprocal of a small product would magnify what its smaller part has lost to underflow.
    let (larger, smaller) = (product.larger_part(), product.re.abs().at_most(product.im.abs()));
    let is_whole = exponent.re.above(0.0) | is_moderate(smaller) | larger.above(larger.two_to_the(-64));
    let is_multiplied = is_real & is_small & product.is_finite() & is_moderate(larger) & is_whole;
    let product = product.unless(exponent.re.below(0.0), divide(base.real(1.0), product));
    let is_one = exponent.is_zero() | base.re.equals(1.0) & base.im.equals(0.0);
    in_polar_form(base, exponent)
        .unless(is_multiplied, product)
        .unless(base.is_zero() & exponent.re.above(0.0), base.real(0.0))
        .unless(is_one, base.real(1.0))
}

/// Whether `size` is clear of overflow, and so far from underflow that its rounding error is a normal number.
fn is_moderate(size: Term<'_>) -> Term<'_> {
    let limit = largest_exponent(size) - i64::from(size.kind().precision());
    size.above(size.two_to_the(-limit)) & size.below(size.two_to_the(limit))
}

fn is_odd(whole: Term<'_>) -> Term<'_> {
    let half = whole * 0.5;
    half.differs_from(half.apply::<math::Floor>(&[]))
}

/// `base` to the power of `count`, which is whole and has [`MULTIPLIED_BITS`].
fn by_squaring<'a>(base: Complex<'a>, mut count: Term<'a>) -> Complex<'a> {
    // Multiplying by 1 would lose the sign of a zero, so the first factor is taken as it is.
    let (mut square, mut product, mut has_factor) = (base, base, is_odd(count));
    for _ in 1..MULTIPLIED_BITS {
        (square, count) = (square.times(square), (count * 0.5).apply::<math::Floor>(&[]));
        let is_factor = is_odd(count);
        product = product.unless(is_factor, square.unless(has_factor, product.times(square)));
        has_factor = has_factor | is_factor;
    }
    product
}

/// `exp((c + di) log z)`. Whole quarter turns are kept out of the angle, so a result near an axis keeps its small part.
fn in_polar_form<'a>(z: Complex<'a>, Complex { re: c, im: d }: Complex<'a>) -> Complex<'a> {
    let (zero, side) = (c.number(0.0), c.number(1.0).with_sign_of(z.im));
    let quarter_turn = side.abs().apply::<math::Atan2>(&[zero]);
    let (is_steep, is_left) = (z.im.abs().above(z.re.abs()), side.with_sign_of(z.re).below(0.0));
    let quarters = is_steep.select(side, is_left.select(side * 2.0, zero));
    let turned = z.unless(is_left, z.map(|part| -part)).unless(is_steep, z.over_i().map(|part| part * side));
    let (rest, log) = (turned.angle(), log_abs(z));

    let turns = keeping_zero(quarters, c * quarters);
    let whole_turns = turns.apply::<math::RoundEven>(&[]);
    let angle = keeping_zero(rest, c * rest) + keeping_zero(d, d * log);
    let angle = turns.equals(whole_turns).select(angle, (turns - whole_turns).fma(quarter_turn, angle));
    let unit = Complex { re: angle.apply::<math::Cos>(&[]), im: angle.apply::<math::Sin>(&[]) };
    let unit = unit.unless(is_odd(whole_turns), unit.times_i());
    let unit = unit.unless(is_odd((whole_turns * 0.5).apply::<math::Floor>(&[])), unit.map(|part| -part));
    // On the real axis, the sign of a zero says from which side it is reached; on the imaginary axis it says nothing.
    let unit = Complex { re: unit.re + 0.0, im: unit.im };

    // `powf` of the larger part is accurate however large the result is, which `exp` of a product is not.
    let full_angle = quarters.fma(quarter_turn, rest);
    let ratio = turned.im / turned.re;
    let of_larger = turned.re.apply::<math::PowF>(&[c]);
    let log_of_rest = (ratio * ratio).apply::<math::Log1p>(&[]) * 0.5;
    let of_rest = sum_of_products([c, log_of_rest], [-d, full_angle]).apply::<math::Exp>(&[]);
    let size = of_larger * of_rest;
    // Just inside the unit circle, the two factors would cancel.
    let cancels = turned.re.below(1.0) & log_of_rest.above(log.abs());
    let is_direct = is_moderate(of_larger) & is_moderate(of_rest) & size.is_finite() & !cancels;
    exp_times(c * log - keeping_zero(d, d * full_angle), unit).unless(is_direct, unit.map(|part| part * size))
}

//! Division, and the sign.

use super::number::{Complex, Modulus, largest_exponent};
use crate::arith::formula::Term;

/// The exponent to which a factor is brought, so that a sum of products is just short of overflow. That leaves the
/// most room below for the smaller parts.
fn factor_exponent(x: Term<'_>) -> i64 {
    largest_exponent(x) / 2 - 11
}

/// The power of two that brings `size` to [`factor_exponent`], or as near to it as one factor can.
pub fn normalizing_exponent(size: Term<'_>) -> Term<'_> {
    let (bias, target) = (largest_exponent(size), factor_exponent(size));
    -size.biased_exponent().at_least(bias - target) + (bias + target)
}

/// The plain formula, on operands that are scaled by powers of two so that no step overflows.
pub fn divide<'a>(dividend: Complex<'a>, divisor: Complex<'a>) -> Complex<'a> {
    // An infinity takes part as its direction, and the size of the quotient is settled afterwards.
    let overflows = dividend.is_infinite() & divisor.is_finite();
    let vanishes = dividend.is_finite() & divisor.is_infinite();
    let operands = [dividend.unless(overflows, dividend.direction()), divisor.unless(vanishes, divisor.direction())];
    let [(top, top_exponent), (bottom, bottom_exponent)] = operands.map(|z| {
        let exponent = normalizing_exponent(z.larger_part());
        let scale = z.re.power_of_two(exponent);
        (z.map(|part| part * scale), exponent)
    });
    let (product, norm) = (top.times(bottom.conj()), bottom.norm());
    let (bias, limit) = (largest_exponent(norm), 2 * factor_exponent(norm) + 4);
    let norm_exponent = (-norm.biased_exponent() + bias).at_least(-limit);
    let norm = norm * norm.power_of_two(norm_exponent);

    // The whole correction may be beyond the range of the format, but a third of it is not.
    let exponent = norm_exponent + bottom_exponent - top_exponent;
    let third = exponent / 3;
    let (step, last_step) = (norm.power_of_two(third), norm.power_of_two(exponent - third - third));
    let quotient = product.map(|part| part / norm * step * step * last_step);

    let infinity = norm.number(f64::INFINITY);
    let signed_infinity = infinity.with_sign_of(divisor.re);
    quotient
        .unless(vanishes, product.map(|part| part * 0.0))
        .unless(overflows, product.map(|part| part * infinity))
        .unless(divisor.is_zero(), dividend.map(|part| part * signed_infinity))
}

/// `z / |z|`, and `z` itself if that is zero.
pub fn sign(z: Complex<'_>) -> Complex<'_> {
    let has_direction = z.is_infinite() & z.re.equals(z.re) & z.im.equals(z.im);
    let finite = z.unless(has_direction, z.direction());
    let Modulus { scaled, scale, .. } = Modulus::of(finite);
    // Scaling a small part down before the division would lose it.
    let (before, after) = (scale.at_least(1.0), scale.at_most(1.0));
    finite.map(|part| part * before / scaled * after).unless(z.is_zero(), z)
}

//! Exponentials and logarithms.

use terrace_dialects::math;

use super::number::{Complex, Modulus, largest_exponent};
use crate::arith::formula::Term;

/// Whether `exp(x)` is near overflow or beyond it. Its product with a sine may still be finite.
pub fn is_large_exponent(x: Term<'_>) -> Term<'_> {
    x.above(0.69 * largest_exponent(x) as f64)
}

/// `product`, except that a `factor` of zero stays zero even if the other factor is not finite.
pub fn keeping_zero<'a>(factor: Term<'a>, product: Term<'a>) -> Term<'a> {
    factor.equals(0.0).select(factor, product)
}

/// `exp(x) * z`. An exponential that would overflow is applied in four steps.
pub fn exp_times<'a>(x: Term<'a>, z: Complex<'a>) -> Complex<'a> {
    let is_large = is_large_exponent(x);
    let first = is_large.select(x * 0.25, x).apply::<math::Exp>(&[]);
    let rest = is_large.select(first, x.number(1.0));
    z.map(|part| keeping_zero(part, part * first * rest * rest * rest))
}

/// The cosine and the sine of the imaginary part. If the real part is infinite, a cosine that is NaN counts as 1.
pub fn rotation(z: Complex<'_>) -> Complex<'_> {
    let is_lost = z.re.is_infinite() & !z.im.is_finite();
    Complex { re: is_lost.select(1.0, z.im.apply::<math::Cos>(&[])), im: z.im.apply::<math::Sin>(&[]) }
}

pub fn exp(z: Complex<'_>) -> Complex<'_> {
    let vanishes = z.re.equals(f64::NEG_INFINITY) & !z.im.is_finite();
    exp_times(z.re, rotation(z)).unless(vanishes, z.real(0.0))
}

/// Near zero the real part is `expm1(x) cos(y) - 2 sin²(y / 2)`, in which no 1 is added and taken away.
pub fn expm1(z: Complex<'_>) -> Complex<'_> {
    let (whole, half_sine) = (exp(z), (z.im * 0.5).apply::<math::Sin>(&[]));
    let near_zero = z.re.apply::<math::ExpM1>(&[]) * z.im.apply::<math::Cos>(&[]) - half_sine * half_sine * 2.0;
    Complex { re: z.re.abs().below(1.0).select(near_zero, whole.re - 1.0), im: whole.im }
}

/// `x² + y² + addend`, as if computed with three times the precision: the `SumK` of Ogita, Rump and Oishi.
fn norm_plus<'a>(z: Complex<'a>, addend: Term<'a>) -> Term<'a> {
    let square = z.map(|part| part * part);
    let mut terms = [z.re.fma(z.re, -square.re), z.im.fma(z.im, -square.im), square.re, square.im, addend];
    for _ in 0..2 {
        for index in 1..terms.len() {
            (terms[index], terms[index - 1]) = terms[index].two_sum(terms[index - 1]);
        }
    }
    terms[0] + terms[1] + terms[2] + terms[3] + terms[4]
}

/// `log |z|`, given `|z|² - 1`, which is used only near the unit circle.
fn log_of_modulus<'a>(z: Complex<'a>, excess: Term<'a>) -> Term<'a> {
    let (Modulus { scaled, scale, .. }, larger) = (Modulus::of(z), z.larger_part());
    let far = scaled.apply::<math::Log>(&[]) - scale.apply::<math::Log>(&[]);
    (larger.above(0.5) & larger.below(2.0)).select(excess.apply::<math::Log1p>(&[]) * 0.5, far)
}

pub fn log_abs(z: Complex<'_>) -> Term<'_> {
    log_of_modulus(z, norm_plus(z, z.re.number(-1.0)))
}

pub fn log(z: Complex<'_>) -> Complex<'_> {
    Complex { re: log_abs(z), im: z.angle() }
}

pub fn log1p(z: Complex<'_>) -> Complex<'_> {
    let shifted = Complex { re: z.re + 1.0, im: z.im };
    Complex { re: log_of_modulus(shifted, norm_plus(z, z.re * 2.0)), im: shifted.angle() }
}

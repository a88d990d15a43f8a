//! The circular and hyperbolic functions.

use terrace_dialects::math;

use super::exponential::{exp_times, is_large_exponent, keeping_zero, log_abs, rotation};
use super::number::{Complex, sum_of_products};
use super::power::sqrt;
use super::quotient::normalizing_exponent;
use crate::arith::formula::Term;

/// `cosh(x) * even` and `sinh(x) * odd`.
fn hyperbolic<'a>(x: Term<'a>, even: Term<'a>, odd: Term<'a>) -> (Term<'a>, Term<'a>) {
    let odd = odd * x.number(1.0).with_sign_of(x);
    let size = x.abs();
    let near = Complex {
        re: keeping_zero(even, even * size.apply::<math::Cosh>(&[])),
        im: keeping_zero(odd, odd * size.apply::<math::Sinh>(&[])),
    };
    // Halving last would overflow early, and halving first would lose a bit of a subnormal factor.
    let factors = exp_times(size * 0.5, Complex { re: even, im: odd });
    let far = exp_times(size * 0.5, factors.map(|part| part * 0.5));
    let both = near.unless(is_large_exponent(size), far);
    (both.re, size.equals(0.0).select(size.with_sign_of(odd), both.im))
}

/// `-i sinh(iz)`.
pub fn sin(z: Complex<'_>) -> Complex<'_> {
    let (turned, unit) = (z.times_i(), rotation(z.times_i()));
    let (im, re) = hyperbolic(turned.re, unit.im, unit.re);
    Complex { re, im }.over_i()
}

/// `cosh(iz)`.
pub fn cos(z: Complex<'_>) -> Complex<'_> {
    let (turned, unit) = (z.times_i(), rotation(z.times_i()));
    let (re, im) = hyperbolic(turned.re, unit.re, unit.im);
    Complex { re, im }
}

/// Kahan's formula, in which only positive terms are added.
pub fn tanh(z: Complex<'_>) -> Complex<'_> {
    let Complex { re: x, im: y } = z;
    let (tan, sinh) = (y.apply::<math::Tan>(&[]), x.apply::<math::Sinh>(&[]));
    let (secant_squared, one) = (tan * tan + 1.0, x.number(1.0));
    let denominator = secant_squared * sinh * sinh + 1.0;
    let near = Complex { re: secant_squared * x.apply::<math::Cosh>(&[]) * sinh / denominator, im: tan / denominator };

    // From here on, `exp(-2|x|)` is below the last bit of 1.
    let is_far = x.abs().above(0.35 * f64::from(x.kind().precision()) + 2.0);
    let decay = (-x.abs()).apply::<math::Exp>(&[]);
    let far = Complex { re: one.with_sign_of(x), im: tan / secant_squared * 4.0 * decay * decay };
    let result = near
        .unless(is_far & y.is_finite(), far)
        .unless(x.is_infinite() & !y.is_finite(), Complex { re: far.re, im: y.number(0.0).with_sign_of(y) });
    Complex { re: keeping_zero(x, result.re), im: keeping_zero(y, result.im) }
}

pub fn tan(z: Complex<'_>) -> Complex<'_> {
    tanh(z.times_i()).over_i()
}

/// `-i log(u / sqrt(uv))`, where `u = x + iy` and `v = x - iy`. Forming `u` would round a small `y` away, so each
/// part comes from products of the operands, and `u` only chooses the branch.
pub fn atan2<'a>(y: Complex<'a>, x: Complex<'a>) -> Complex<'a> {
    let (zero, are_real) = (x.re.number(0.0), x.im.equals(0.0) & y.im.equals(0.0));
    let of_reals = Complex { re: y.re.apply::<math::Atan2>(&[x.re]), im: zero };
    let scale = zero.power_of_two(normalizing_exponent(x.larger_part().at_least(y.larger_part())));
    let [x, y] = [x, y].map(|z| z.map(|part| part * scale));
    let (u, v) = (Complex { re: x.re - y.im, im: x.im + y.re }, Complex { re: x.re + y.im, im: x.im - y.re });

    // The real part is half the angle of `u conj(v)`, or half a turn from that.
    let dot = sum_of_products([x.re, y.re], [x.im, y.im]);
    let half = Complex { re: u.times(v.conj()).re, im: dot * 2.0 }.angle() * 0.5;
    let length = sqrt(Complex { re: u.times(v).re, im: sum_of_products([x.re, x.im], [y.re, y.im]) * 2.0 });
    let heading = u.times(length.conj());
    let is_opposite =
        (heading.re * half.apply::<math::Cos>(&[]) + heading.im * half.apply::<math::Sin>(&[])).below(0.0);
    let half_turn = zero.apply::<math::Atan2>(&[zero.number(-1.0)]);
    let re = is_opposite.select(half + half_turn.with_sign_of(dot.equals(0.0).select(y.re, -dot)), half);

    // The imaginary part is `log(|v| / |u|) / 2`, and `|v|² - |u|²` is four times `cross`.
    let cross = sum_of_products([x.re, y.im], [-x.im, y.re]);
    let excess = cross.abs() * 4.0 / u.norm().at_most(v.norm());
    let near = (excess.apply::<math::Log1p>(&[]) * 0.25).with_sign_of(cross);
    let im = excess.is_finite().select(near, (log_abs(v) - log_abs(u)) * 0.5);
    Complex { re, im }.unless(are_real, of_reals)
}

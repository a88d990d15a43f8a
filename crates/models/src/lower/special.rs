//! The functions of CHLO that the `math` and `complex` dialects lack, on 64-bit floats and with no branch.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, PI, TAU};

use terrace_dialects::math;

use super::number::Number;

/// The Bernoulli numbers B2, B4 and so on, for the asymptotic series.
const BERNOULLI: [f64; 7] = [1. / 6., -1. / 30., 1. / 42., -1. / 30., 5. / 66., -691. / 2730., 7. / 6.];

/// From here on, those series are as precise as an `f64`.
const FAR: i64 = 12;

/// The sum of `weight(2k) * B(2k) / z^(2k)`.
fn series(z: Number<'_>, weight: impl Fn(f64) -> f64) -> Number<'_> {
    let step = (z * z).recip();
    let terms = BERNOULLI.iter().enumerate().rev();
    terms.fold(z.constant(0), |sum, (k, bernoulli)| (sum + bernoulli * weight(2. * (k + 1) as f64)) * step)
}

fn is_integer(x: Number<'_>) -> Number<'_> {
    x.eq(x.apply(math::floor))
}

/// `pi * x`, less the nearest multiple of pi.
fn angle(x: Number<'_>) -> Number<'_> {
    (x - x.apply(math::roundeven)) * PI
}

pub fn lgamma(x: Number<'_>) -> Number<'_> {
    let is_reflected = x.lt(0);
    let z = x.unless(is_reflected, -x + 1);
    let is_near = z.lt(FAR);
    let skipped = is_near.select((1..FAR).fold(z, |product, k| product * (z + k)), 1);
    let far = z.unless(is_near, z + FAR);
    let stirling = (far - 0.5) * far.log() - far + TAU.ln() / 2. + series(far, |n| 1. / (n * (n - 1.))) * far;
    let value = (stirling - skipped.log()).unless(z.eq(1) | z.eq(2), 0);
    let reflected = -value - angle(x).sin().abs().log() + PI.ln();
    value.unless(is_reflected, reflected).unless(x.abs().eq(f64::INFINITY), f64::INFINITY)
}

pub fn digamma(x: Number<'_>) -> Number<'_> {
    let is_reflected = x.lt(0);
    let z = x.unless(is_reflected, -x + 1);
    let far = z + FAR;
    let asymptote = far.log() - far.recip() * 0.5 - series(far, |n| 1. / n);
    let value = (0..FAR).fold(asymptote, |value, k| value - (z + k).recip());
    value.unless(is_reflected, value - angle(x).tan().recip() * PI).unless(x.le(0) & is_integer(x), f64::NAN)
}

/// By Euler and Maclaurin's formula.
pub fn zeta<'a>(s: Number<'a>, q: Number<'a>) -> Number<'a> {
    let far = q + FAR;
    let (last, mut factor) = (far.pow(-s), s / far * 0.5);
    let mut tail = far / (s - 1) + 0.5;
    for (k, bernoulli) in (1_i64..).zip(BERNOULLI) {
        tail = tail + factor * bernoulli;
        factor = factor * (s + (2 * k - 1)) * (s + 2 * k) / (far * far * ((2 * k + 1) * (2 * k + 2)));
    }
    let sum = (0..FAR).rev().fold((last * tail).unless(last.eq(0), 0), |sum, k| sum + (q + k).pow(-s));
    let at_pole = is_integer(s * 0.5).select(s.constant(f64::INFINITY), f64::NAN);
    let is_undefined = s.lt(1) | q.le(0) & !is_integer(s);
    sum.unless(q.le(0) & is_integer(q), at_pole).unless(is_undefined, f64::NAN).unless(s.eq(1), f64::INFINITY)
}

pub fn polygamma<'a>(order: Number<'a>, x: Number<'a>) -> Number<'a> {
    let magnitude = lgamma(order + 1).exp() * zeta(order + 1, x);
    let value = magnitude.unless(is_integer(order * 0.5), -magnitude).unless(order.eq(0), digamma(x));
    value.unless(order.lt(0) | !is_integer(order), f64::NAN)
}

/// By the power series, and from 20 on by the asymptotic one.
pub fn bessel_i1e(x: Number<'_>) -> Number<'_> {
    let (size, one) = (x.abs(), x.constant(1));
    let (square, inverse) = (size * size * 0.25, size.recip());
    let near = (1..40).rev().fold(one, |sum, k| sum * square * f64::from(k * (k + 1)).recip() + one);
    let ratio = |k: i32| f64::from((2 * k - 1).pow(2) - 4) / f64::from(8 * k);
    let far = (1..24).rev().fold(one, |sum, k| sum * inverse * ratio(k) + one);
    size.lt(20).select(near * size * 0.5 * (-size).exp(), far * (inverse / TAU).sqrt()).with(math::copysign, x)
}

/// Winitzki's estimate, refined by Halley's method. Near 1, `erfc` keeps the digits that `erf` would lose.
pub fn erf_inv(x: Number<'_>) -> Number<'_> {
    const A: f64 = 0.147;
    let target = x.abs();
    let log = (-target * target).log1p();
    let middle = log * 0.5 + 2. / (PI * A);
    let mut y = ((middle * middle - log / A).sqrt() - middle).max(0).sqrt();
    for _ in 0..4 {
        let excess = target.lt(0.5).select(y.apply(math::erf) - target, -target + 1 - y.apply(math::erfc));
        y = y - excess / ((-y * y).exp() * FRAC_2_SQRT_PI + y * excess);
    }
    y.unless(target.eq(1), f64::INFINITY).with(math::copysign, x)
}

/// A hyperbolic or inverse function of a complex number. The inverses use Kahan's formulas, which respect the cuts.
pub fn complex_function<'a>(name: &str, z: Number<'a>) -> Number<'a> {
    let [x, y] = z.parts();
    let roots = |first: Number<'a>| [first.sqrt().parts(), (x + 1).plus_i(y).sqrt().parts()];
    match name {
        "sinh" => (x.apply(math::sinh) * y.cos()).plus_i(x.apply(math::cosh) * y.sin()),
        "cosh" => (x.apply(math::cosh) * y.cos()).plus_i(x.apply(math::sinh) * y.sin()),
        "asin" | "acos" => {
            let [[a, b], [c, d]] = roots((-x + 1).plus_i(-y));
            let imaginary = (a * d - b * c).apply(math::asinh);
            match name {
                "asin" => x.with(math::atan2, a * c - b * d).plus_i(imaginary),
                _ => (a.with(math::atan2, c) * 2).plus_i(-imaginary),
            }
        }
        "acosh" => {
            let [[a, b], [c, d]] = roots((x - 1).plus_i(y));
            (a * c + b * d).apply(math::asinh).plus_i(b.with(math::atan2, c) * 2)
        }
        "atanh" => {
            let (size, rest) = (x.abs(), -x.abs() + 1);
            let real = (size * 4 / (rest * rest + y * y)).log1p().with(math::copysign, x) * 0.25;
            let imaginary = (y * 2).with(math::atan2, rest * (size + 1) - y * y) * 0.5;
            let is_infinite = z.abs().eq(f64::INFINITY);
            let limit = y.constant(FRAC_PI_2).with(math::copysign, y);
            real.unless(is_infinite, 0).plus_i(imaginary.unless(is_infinite, limit))
        }
        // Each of these is the other kind of function, with the two axes exchanged.
        _ => {
            let [real, imaginary] =
                complex_function(if name == "atan" { "atanh" } else { "asin" }, y.plus_i(x)).parts();
            imaginary.plus_i(real)
        }
    }
}

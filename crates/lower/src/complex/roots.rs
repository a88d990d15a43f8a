//! The absolute value and the square roots.

use terrace_dialects::arith::{self, FloatPredicate};
use terrace_dialects::complex::{Abs, Rsqrt, Sqrt};
use terrace_dialects::math;
use terrace_ir::{Result, Value};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::emitter::{Emitter, Parts};

/// `|z|` as `larger * sqrt(radicand)`, in which nothing overflows early.
struct Modulus {
    larger: Value,
    smaller: Value,
    /// `1 + (smaller / larger)²`. It is NaN if both are zero or both infinite, and `|z|` is then `smaller`.
    radicand: Value,
}

impl Modulus {
    fn new(e: &mut Emitter<'_, '_>, parts: Parts) -> Modulus {
        let one = e.number(1.0);
        let sizes = [e.abs(parts.0), e.abs(parts.1)];
        let larger = e.apply::<arith::MaximumF>(&sizes);
        let smaller = e.apply::<arith::MinimumF>(&sizes);
        let mut e = e.unbounded();
        let ratio = e.div(smaller, larger);
        let square = e.mul(ratio, ratio);
        Modulus { larger, smaller, radicand: e.add(square, one) }
    }

    fn value(self, e: &mut Emitter<'_, '_>) -> Value {
        let root = e.apply::<math::Sqrt>(&[self.radicand]);
        product_or(e, self.larger, root, self.smaller)
    }

    fn sqrt(self, e: &mut Emitter<'_, '_>) -> Value {
        let quarter = e.number(0.25);
        let of_larger = e.apply::<math::Sqrt>(&[self.larger]);
        let of_radicand = e.apply::<math::PowF>(&[self.radicand, quarter]);
        product_or(e, of_larger, of_radicand, self.smaller)
    }

    fn rsqrt(self, e: &mut Emitter<'_, '_>) -> Value {
        let [of_radicand, of_smaller, of_larger] =
            [self.radicand, self.smaller, self.larger].map(|value| e.apply::<math::Rsqrt>(&[value]));
        let root = e.apply::<math::Sqrt>(&[of_radicand]);
        product_or(e, of_larger, root, of_smaller)
    }
}

/// `lhs * rhs`, or `fallback` where that is NaN.
fn product_or(e: &mut Emitter<'_, '_>, lhs: Value, rhs: Value, fallback: Value) -> Value {
    let product = e.mul(lhs, rhs);
    let is_nan = e.test_nan(product);
    e.select(is_nan, fallback, product)
}

/// The cosine and sine of `factor` times the angle of a number.
fn rotation(e: &mut Emitter<'_, '_>, (re, im): Parts, factor: Value) -> Parts {
    let angle = e.apply::<math::Atan2>(&[im, re]);
    let angle = e.mul(angle, factor);
    (e.apply::<math::Cos>(&[angle]), e.apply::<math::Sin>(&[angle]))
}

pub fn lower_abs(op: Abs, new: Abs, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let parts = e.split(new.operand);
    let modulus = Modulus::new(&mut e, parts).value(&mut e.unbounded());
    e.finish(modulus)
}

pub fn lower_sqrt(op: Sqrt, new: Sqrt, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let [zero, half] = [0.0, 0.5].map(|value| e.number(value));
    let (x, y) = e.split(new.operand);
    let size = Modulus::new(&mut e, (x, y)).sqrt(&mut e.unbounded());
    let (cos, sin) = rotation(&mut e, (x, y), half);
    let is_real = e.equal(sin, zero);
    let (mut re, mut im) = e.scale(size, (cos, sin));
    im = e.select(is_real, zero, im);
    if !e.assumes_finite() {
        let [infinity, minus_infinity, nan] = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(|value| e.number(value));
        let abs_y = e.abs(y);
        let y_is_infinite = e.equal(abs_y, infinity);
        let y_is_finite = e.compare(FloatPredicate::One, abs_y, infinity);
        let x_is_infinity = e.equal(x, infinity);
        let x_is_minus_infinity = e.equal(x, minus_infinity);

        let re_is_zero = e.and(x_is_minus_infinity, y_is_finite);
        re = e.select(re_is_zero, zero, re);
        let re_is_infinite = e.or(y_is_infinite, x_is_infinity);
        re = e.select(re_is_infinite, infinity, re);

        let signed_infinity = e.copy_sign(infinity, y);
        let is_nan = e.strict().test_nan(size);
        im = e.select(is_nan, nan, im);
        let im_is_infinite = e.or(y_is_infinite, x_is_minus_infinity);
        im = e.select(im_is_infinite, signed_infinity, im);
    }
    let is_zero = e.equal(size, zero);
    let root = e.select_parts(is_zero, (zero, zero), (re, im));
    e.finish_parts(root)
}

pub fn lower_rsqrt(op: Rsqrt, new: Rsqrt, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let [zero, infinity, minus_half, nan] = [0.0, f64::INFINITY, -0.5, f64::NAN].map(|value| e.number(value));
    let (x, y) = e.split(new.operand);
    let size = Modulus::new(&mut e, (x, y)).rsqrt(&mut e.unbounded());
    let direction = rotation(&mut e, (x, y), minus_half);
    let mut root = e.scale(size, direction);
    if !e.assumes_finite() {
        let minus_one = e.number(-1.0);
        let (zero_like_x, zero_like_y) = (e.copy_sign(zero, x), e.copy_sign(zero, y));
        let vanished = (zero_like_x, e.mul(minus_one, zero_like_y));
        let (abs_x, abs_y) = (e.abs(x), e.abs(y));
        let y_is_infinite = e.equal(abs_y, infinity);
        let x_is_nan = e.test_nan(x);
        let x_is_infinite = e.equal(abs_x, infinity);
        let is_infinite_despite_nan = e.and(y_is_infinite, x_is_nan);
        let vanishes = e.or(is_infinite_despite_nan, x_is_infinite);
        root = e.select_parts(vanishes, vanished, root);
    }
    let (x_is_zero, y_is_zero) = (e.equal(x, zero), e.equal(y, zero));
    let is_zero = e.and(x_is_zero, y_is_zero);
    root = e.select_parts(is_zero, (infinity, nan), root);
    e.finish_parts(root)
}

//! The circular and hyperbolic functions.

use terrace_dialects::complex::{self, Atan2, Cos, Sin, Unary};
use terrace_dialects::{arith, math};
use terrace_ir::{Attr, Result, Value};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::emitter::{Emitter, Parts};

/// What the sine and the cosine of `x + iy` are made of.
struct Terms {
    /// `exp(y) / 2`.
    rising: Value,
    /// `exp(-y) / 2`.
    falling: Value,
    sin: Value,
    cos: Value,
}

impl Terms {
    fn new(e: &mut Emitter<'_, '_>, whole: Value) -> Terms {
        let (x, y) = e.split(whole);
        let half = e.number(0.5);
        let exp = e.apply::<math::Exp>(&[y]);
        Terms {
            rising: e.mul(half, exp),
            falling: e.div(half, exp),
            sin: e.apply::<math::Sin>(&[x]),
            cos: e.apply::<math::Cos>(&[x]),
        }
    }
}

/// `(p + q) * re_factor + i (p - q) * im_factor`.
fn combine(e: &mut Emitter<'_, '_>, [p, q]: [Value; 2], (re_factor, im_factor): Parts) -> Parts {
    let sum = e.add(p, q);
    let re = e.mul(sum, re_factor);
    let difference = e.sub(p, q);
    (re, e.mul(difference, im_factor))
}

pub fn lower_sin(op: Sin, new: Sin, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let Terms { rising, falling, sin, cos } = Terms::new(&mut e, new.operand);
    let sine = combine(&mut e, [rising, falling], (sin, cos));
    e.finish_parts(sine)
}

pub fn lower_cos(op: Cos, new: Cos, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let Terms { rising, falling, sin, cos } = Terms::new(&mut e, new.operand);
    let cosine = combine(&mut e, [falling, rising], (cos, sin));
    e.finish_parts(cosine)
}

/// `tanh(z)`, or `tan(z)` as `-i tanh(iz)`.
pub fn lower_tangent(op: Unary, new: Unary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let is_hyperbolic = cx.is::<complex::Tanh>(op.id);
    let mut e = Emitter::new(cx, op.id);
    let (x, y) = e.split(new.operand);
    let minus_one = e.number(-1.0);
    let tangent = if is_hyperbolic {
        tanh(&mut e, (x, y), minus_one)
    } else {
        let minus_y = e.mul(y, minus_one);
        let (re, im) = tanh(&mut e, (minus_y, x), minus_one);
        (im, e.mul(re, minus_one))
    };
    e.finish_parts(tangent)
}

/// `(2 sinh(2x) + 4i cos(y) sin(y)) / (2 cosh(2x) - 2 + 4 cos²(y))`.
fn tanh(e: &mut Emitter<'_, '_>, (x, y): Parts, minus_one: Value) -> Parts {
    let [infinity, four] = [f64::INFINITY, 4.0].map(|value| e.number(value));
    let twice = e.add(x, x);
    let minus_twice = e.mul(minus_one, twice);
    let [rising, falling] = [twice, minus_twice].map(|exponent| e.apply::<math::ExpM1>(&[exponent]));
    let re_numerator = e.sub(rising, falling);
    let cos = e.apply::<math::Cos>(&[y]);
    let cos_squared = e.mul(cos, cos);
    let circular = e.mul(cos_squared, four);
    let sin = e.apply::<math::Sin>(&[y]);
    let cos_sin = e.mul(cos, sin);
    let im_numerator = e.mul(four, cos_sin);
    let hyperbolic = e.add(rising, falling);
    let denominator = e.add(hyperbolic, circular);
    let overflows = e.equal(hyperbolic, infinity);
    let limit = e.copy_sign(minus_one, x);
    let re = e.div(re_numerator, denominator);
    let re = e.select(overflows, limit, re);
    let im = e.div(im_numerator, denominator);
    if e.assumes_finite() {
        return (re, im);
    }

    let abs_x = e.abs(x);
    let [zero, nan] = [0.0, f64::NAN].map(|value| e.number(value));
    let x_is_infinite = e.equal(abs_x, infinity);
    let y_is_zero = e.equal(y, zero);
    let always = arith::constant(e.cx, Attr::bool(true));
    let x_is_not_infinite = arith::xori(e.cx, x_is_infinite, always);
    let has_no_angle = e.test_nan(im_numerator);
    let re_is_nan = e.and(has_no_angle, x_is_not_infinite);
    let im_vanishes = e.and(x_is_infinite, has_no_angle);
    let im_is_zero = e.or(y_is_zero, im_vanishes);
    (e.select(re_is_nan, nan, re), e.select(im_is_zero, zero, im))
}

/// `atan2(y, x)` is `-i log((x + iy) / sqrt(x² + y²))`, in complex ops that are converted in their turn.
pub fn lower_atan2(op: Atan2, new: Atan2, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (y, x) = (new.lhs, new.rhs);
    let squares = [x, y].map(|side| e.apply::<complex::Mul>(&[side, side]));
    let norm = e.apply::<complex::Add>(&squares);
    let length = e.apply::<complex::Sqrt>(&[norm]);
    let [zero, one] = [0.0, 1.0].map(|value| e.number(value));
    let i = e.join((zero, one));
    let iy = e.apply::<complex::Mul>(&[i, y]);
    let point = e.apply::<complex::Add>(&[x, iy]);
    let direction = e.apply::<complex::Div>(&[point, length]);
    let log = e.apply::<complex::Log>(&[direction]);
    let minus_one = e.number(-1.0);
    let minus_i = e.join((zero, minus_one));
    let angle = e.apply::<complex::Mul>(&[minus_i, log]);
    e.finish(angle)
}

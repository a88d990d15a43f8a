//! Exponentials, logarithms and powers.

use terrace_dialects::arith::FloatPredicate::{Oge, Ogt, Ole, Olt};
use terrace_dialects::complex::{Exp, ExpM1, Log, Log1p, Pow, PowI};
use terrace_dialects::{arith, math};
use terrace_ir::{Result, Value};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::emitter::Emitter;

/// `exp(x) * (cos(y) + i sin(y))`. Where `exp(x)` overflows, it is applied in two halves.
pub fn lower_exp(op: Exp, new: Exp, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (x, y) = e.split(new.operand);
    let [zero, half, infinity] = [0.0, 0.5, f64::INFINITY].map(|value| e.number(value));
    let size = e.apply::<math::Exp>(&[x]);
    let half_x = e.mul(x, half);
    let root = e.apply::<math::Exp>(&[half_x]);
    let direction = [e.apply::<math::Cos>(&[y]), e.apply::<math::Sin>(&[y])];
    let overflows = e.equal(size, infinity);
    let is_real = e.strict().equal(y, zero);
    let [re, im] = direction.map(|part| {
        let at_once = e.mul(size, part);
        let halfway = e.mul(root, part);
        let in_halves = e.mul(halfway, root);
        e.select(overflows, in_halves, at_once)
    });
    let im = e.select(is_real, zero, im);
    e.finish_parts((re, im))
}

/// The real part is `expm1(x) * cos(y) + (cos(y) - 1)`, in which nothing cancels near zero.
pub fn lower_expm1(op: ExpM1, new: ExpM1, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (x, y) = e.split(new.operand);
    let [zero, one] = [0.0, 1.0].map(|value| e.number(value));
    let expm1 = e.apply::<math::ExpM1>(&[x]);
    let exp = e.add(expm1, one);
    let sin = e.apply::<math::Sin>(&[y]);
    let cosm1 = cos_minus_one(&mut e, y);
    let cos = e.add(cosm1, one);
    let product = e.mul(expm1, cos);
    let re = e.add(product, cosm1);
    let is_real = e.equal(y, zero);
    let im = e.mul(exp, sin);
    let im = e.select(is_real, zero, im);
    e.finish_parts((re, im))
}

/// `cos(y) - 1`, which for small `y` is `-y²/2 + y⁴ P(y²)`.
fn cos_minus_one(e: &mut Emitter<'_, '_>, y: Value) -> Value {
    /// The coefficients of `P`, from the highest power down.
    const COEFFICIENTS: [f64; 7] = [
        4.737750796424621e-14,
        -1.147028484342536e-11,
        2.087675428708152e-9,
        -2.755731921499979e-7,
        2.480158730157055e-5,
        -1.3888888888888872e-3,
        4.1666666666666664e-2,
    ];
    /// About `(π/4)²`.
    const SMALL_SQUARE: f64 = 0.61685;

    let [minus_half, minus_one] = [-0.5, -1.0].map(|value| e.number(value));
    let cos = e.apply::<math::Cos>(&[y]);
    let for_large = e.add(cos, minus_one);
    let square = e.mul(y, y);
    let fourth = e.mul(square, square);
    let leading = e.number(COEFFICIENTS[0]);
    let polynomial = COEFFICIENTS[1..].iter().fold(leading, |sum, &coefficient| {
        let coefficient = e.number(coefficient);
        e.apply::<math::Fma>(&[sum, square, coefficient])
    });
    let (tail, head) = (e.mul(fourth, polynomial), e.mul(minus_half, square));
    let for_small = e.strict().add(tail, head);
    let limit = e.number(SMALL_SQUARE);
    let is_large = e.compare(Oge, square, limit);
    e.select(is_large, for_large, for_small)
}

pub fn lower_log(op: Log, new: Log, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let modulus = e.modulus(new.operand);
    let re = e.apply::<math::Log>(&[modulus]);
    let (x, y) = e.split(new.operand);
    let im = e.apply::<math::Atan2>(&[y, x]);
    e.finish_parts((re, im))
}

/// The real part is `log1p(larger - 1) + log1p((smaller / larger)²) / 2`, over the parts of `1 + z`.
pub fn lower_log1p(op: Log1p, new: Log1p, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (x, y) = e.split(new.operand);
    let [half, one] = [0.5, 1.0].map(|value| e.number(value));
    let shifted = e.add(x, one);
    let sizes = [e.abs(shifted), e.abs(y)];
    let larger = e.apply::<arith::MaximumF>(&sizes);
    let smaller = e.apply::<arith::MinimumF>(&sizes);
    let shifted_is_larger = e.compare(Ogt, shifted, sizes[1]);
    let excess = e.sub(larger, one);
    let excess = e.select(shifted_is_larger, x, excess);
    let ratio = e.unbounded().div(smaller, larger);
    let of_larger = e.apply::<math::Log1p>(&[excess]);
    let re = {
        let mut e = e.unbounded();
        let square = e.mul(ratio, ratio);
        let of_square = e.apply::<math::Log1p>(&[square]);
        let of_ratio = e.mul(half, of_square);
        let sum = e.add(of_ratio, of_larger);
        let is_nan = e.test_nan(sum);
        e.select(is_nan, smaller, sum)
    };
    let im = e.apply::<math::Atan2>(&[y, shifted]);
    e.finish_parts((re, im))
}

pub fn lower_powi(op: PowI, new: PowI, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let exponent = (arith::sitofp(e.cx, new.rhs, e.float), e.number(0.0));
    let exponent = e.join(exponent);
    let power = e.apply::<Pow>(&[new.lhs, exponent]);
    e.finish(power)
}

/// `(a + bi)^(c + di)` in polar form, and then the cases in which that gives NaN.
pub fn lower_pow(op: Pow, new: Pow, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let ((c, d), (a, b)) = (e.split(new.rhs), e.split(new.lhs));
    let modulus = e.modulus(new.lhs);
    let raised = e.apply::<math::PowF>(&[modulus, c]);
    let minus_d = e.apply::<arith::NegF>(&[d]);
    let angle = e.apply::<math::Atan2>(&[b, a]);
    let decay = e.mul(minus_d, angle);
    let decay = e.apply::<math::Exp>(&[decay]);
    let size = e.mul(raised, decay);
    let log = e.apply::<math::Log>(&[modulus]);
    let phase = e.sum_of_products([c, angle], [d, log]);
    let direction = (e.apply::<math::Cos>(&[phase]), e.apply::<math::Sin>(&[phase]));

    let [infinity, zero, one] = [f64::INFINITY, 0.0, 1.0].map(|value| e.number(value));
    let [complex_one, complex_zero, complex_infinity] = [one, zero, infinity].map(|re| e.join((re, zero)));
    let [base_is_zero, d_is_zero, c_is_zero, b_is_zero] = [modulus, d, c, b].map(|value| e.equal(value, zero));

    // Zero to a real power that is not negative.
    let c_is_not_negative = e.compare(Ole, zero, c);
    let general = e.scale(size, direction);
    let power_of_zero = e.select(c_is_zero, complex_one, complex_zero);
    let mut power = e.join(general);
    let is_real_power_of_zero = e.and(base_is_zero, d_is_zero);
    let applies = e.and(is_real_power_of_zero, c_is_not_negative);
    power = e.select(applies, power_of_zero, power);

    // Anything to the power of zero, and one to any power.
    let exponent_is_zero = e.and(c_is_zero, d_is_zero);
    power = e.select(exponent_is_zero, complex_one, power);
    let a_is_one = e.equal(a, one);
    let base_is_one = e.and(a_is_one, b_is_zero);
    power = e.select(base_is_one, complex_one, power);

    // Infinity to a real power.
    let a_is_infinity = e.equal(a, infinity);
    let base_is_infinity = e.and(a_is_infinity, b_is_zero);
    for (sign, limit) in [(Ogt, complex_infinity), (Olt, complex_zero)] {
        let c_has_sign = e.compare(sign, c, zero);
        let exponent_has_sign = e.and(d_is_zero, c_has_sign);
        let applies = e.and(base_is_infinity, exponent_has_sign);
        power = e.select(applies, limit, power);
    }
    e.finish(power)
}

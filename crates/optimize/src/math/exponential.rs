//! `exp`, `exp2`, `expm1` and `tanh`.

use std::f64::consts::{LN_2, LOG2_E};

use terrace_lower::arith::formula::Term;

use super::arithmetic::{Arithmetic, Whole, bias, by_type, flip_sign, fraction_bits, from_bits};
use super::coefficients::{EXP_F32, EXP_F64, EXP2_F32, EXP2_F64, EXPM1_F32, EXPM1_F64, LN_2_F32, LN_2_F64};

/// A number as `significand * scale²`. Two equal factors reach both the subnormals and infinity, and cost one shift.
pub struct Scaled<'a> {
    pub significand: Term<'a>,
    scale: Term<'a>,
}

impl<'a> Scaled<'a> {
    pub fn value(self) -> Term<'a> {
        self.significand * self.scale * self.scale
    }
}

/// The float whose exponent field holds the low bits of `n`.
fn power_of_two(n: Whole<'_>) -> Term<'_> {
    from_bits(n.bits << fraction_bits(n.float), n.float)
}

/// `x` within the range in which the scale is finite. At the lower end the scale is zero, so that a very negative
/// argument meets no subnormal, which some processors are slow at.
fn clamp(x: Term<'_>, log_of_two: f64) -> Term<'_> {
    let limit = 2.0 * log_of_two * bias(x) as f64;
    x.at_least(-limit).at_most(limit)
}

/// `exp(x + low)`, with the polynomial of `coefficients`.
pub fn scaled_exp<'a>(arithmetic: Arithmetic, x: Term<'a>, low: Option<Term<'a>>, coefficients: &[f64]) -> Scaled<'a> {
    let x = clamp(x, LN_2);
    let n = arithmetic.round_product(x, LOG2_E / 2.0, bias(x));
    let [large, small] = [0, 1].map(|part| -2.0 * by_type(x, LN_2_F32, LN_2_F64)[part]);
    let r = arithmetic.mul_add(n.float, large, x);
    let r = match low {
        Some(low) => r + arithmetic.mul_add(n.float, small, low),
        None => arithmetic.mul_add(n.float, small, r),
    };
    let significand = arithmetic.mul_add(arithmetic.polynomial(r, coefficients), r, 1.0);
    Scaled { significand, scale: power_of_two(n) }
}

pub fn exp(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    scaled_exp(arithmetic, x, None, by_type(x, EXP_F32, EXP_F64)).value()
}

/// The scale is in two unequal factors here, so that a whole argument gives an exact result.
pub fn exp2(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    let x = clamp(x, 1.0);
    let n = arithmetic.round_product(x, 1.0, 2 * bias(x));
    let r = x - n.float;
    let significand = arithmetic.mul_add(arithmetic.polynomial(r, by_type(x, EXP2_F32, EXP2_F64)), r, 1.0);
    let half = n.bits >> 1;
    significand * power_of_two(Whole { bits: half, ..n }) * power_of_two(Whole { bits: n.bits - half, ..n })
}

/// `expm1(factor * r) / factor`, where `factor * r` is within half of log 2.
fn reduced_expm1(arithmetic: Arithmetic, r: Term<'_>, factor: f64) -> Term<'_> {
    let coefficients = by_type(r, EXPM1_F32, EXPM1_F64).iter().zip(1..);
    let coefficients: Vec<f64> = coefficients.map(|(coefficient, power)| coefficient * factor.powi(power)).collect();
    arithmetic.mul_add(arithmetic.polynomial(r, &coefficients), r * r, r)
}

pub fn expm1(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    let clamped = x.at_least(-40.0).at_most(by_type(x, 89.0, 710.0));
    // Half of the result is computed, since the power of two may overflow before the result does.
    let n = arithmetic.round_product(clamped, LOG2_E, bias(x) - 1);
    let r = arithmetic.reduce(clamped, n.float, by_type(x, LN_2_F32, LN_2_F64).iter().copied());
    let scale = power_of_two(n);
    let half = arithmetic.mul_add(reduced_expm1(arithmetic, r, 1.0), scale, scale - 0.5);
    x.abs().below(1e-18).select(x, half + half)
}

/// `e / (e + 2)`, where `e` is `expm1(2 |x|)`.
pub fn tanh(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    let size = x.abs().at_most(by_type(x, 10.0, 20.0));
    let n = arithmetic.round_product(size, 2.0 * LOG2_E, bias(x));
    // One part of log 2 is enough: the error grows with `n`, but its effect shrinks much faster.
    let r = arithmetic.reduce(size, n.float, [LN_2 / 2.0]);
    let scale = power_of_two(n);
    let half = arithmetic.mul_add(reduced_expm1(arithmetic, r, 2.0), scale, arithmetic.mul_add(scale, 0.5, -0.5));
    flip_sign(half / (half + 1.0), x.bits())
}

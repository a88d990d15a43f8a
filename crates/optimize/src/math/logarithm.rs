//! `log`, `log2`, `log10` and `log1p`, from the series of `2 atanh s`, where `s` is `(m - 1) / (m + 1)`.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

use terrace_ir::Float;
use terrace_lower::arith::formula::Term;

use super::arithmetic::{Arithmetic, Long, bias, by_type, fraction_bits, from_bits, least_without_fraction};
use super::coefficients::{LN_2_F32, LN_2_F64, LOG_F32, LOG_F64, LOG10_2_F32, LOG10_2_F64, LONG_LOG, TWO_THIRDS};

/// A positive number as `significand * 2^exponent`, with the significand between √½ and √2.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    significand: Term<'a>,
    exponent: Term<'a>,
}

impl<'a> Parts<'a> {
    pub fn of_normal(x: Term<'a>) -> Parts<'a> {
        let bits_of = |number| Float::from_f64(x.kind(), number).bits() as i64;
        let (least, large) = (bits_of(FRAC_1_SQRT_2), least_without_fraction(x));
        let shifted = x.bits() + (bits_of(1.0) - least);
        let significand = from_bits((shifted & ((1i64 << fraction_bits(x)) - 1)) + least, x);
        // The exponent becomes the low bits of a large float, since few processors convert vectors of `i64`.
        let exponent = from_bits((shifted >> fraction_bits(x)) | bits_of(large), x) - (large + bias(x) as f64);
        Parts { significand, exponent }
    }

    pub fn of(x: Term<'a>) -> Parts<'a> {
        let is_subnormal = x.below(by_type(x, f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE));
        let parts = Parts::of_normal(is_subnormal.select(x * least_without_fraction(x), x));
        let excess = is_subnormal.select(fraction_bits(x) as f64, x.number(0.0));
        Parts { exponent: parts.exponent - excess, ..parts }
    }

    /// `f` and a small `c`, such that the logarithm of the significand is `f - c`.
    fn series(self, arithmetic: Arithmetic, coefficients: &[f64]) -> (Term<'a>, Term<'a>) {
        // `f` is exact, and `2s` is `f - s f`, so the error of the division is only in `c`.
        let f = self.significand - 1.0;
        let s = f / (self.significand + 1.0);
        let square = s * s;
        (f, s * arithmetic.mul_add(-square, arithmetic.polynomial(square, coefficients), f))
    }

    /// The logarithm plus a small `addend`.
    pub fn log(self, arithmetic: Arithmetic, coefficients: &[f64], addend: Option<Term<'a>>) -> Term<'a> {
        let (f, c) = self.series(arithmetic, coefficients);
        let ln_2 = by_type(f, LN_2_F32, LN_2_F64);
        let small = arithmetic.mul_add(self.exponent, ln_2[1], addend.map_or_else(|| -c, |addend| addend - c));
        arithmetic.mul_add(self.exponent, ln_2[0], f + small)
    }

    /// The logarithm of an `f64`, to about 64 bits.
    pub fn long_log(self, arithmetic: Arithmetic) -> Long<'a> {
        let Parts { significand, exponent } = self;
        let (f, divisor) = (significand - 1.0, Long::sum(significand.number(1.0), significand));
        let s = f / divisor.high;
        let product = arithmetic.long_product(s, divisor.high);
        let s_low = arithmetic.mul_add(-s, divisor.low, (f - product.high) - product.low) / divisor.high;

        // The terms after `2s` are `s³ (2/3 + s² P(s²))`.
        let square = arithmetic.long_product(s, s);
        let cube = arithmetic.long_product(square.high, s);
        let factor = Long::sum(s.number(TWO_THIRDS[0]), square.high * arithmetic.polynomial(square.high, LONG_LOG));
        let tail = arithmetic.long_product(cube.high, factor.high);
        let low = arithmetic.mul_add(arithmetic.mul_add(square.low, s, cube.low), factor.high, tail.low);
        let low = arithmetic.mul_add(cube.high, factor.low + TWO_THIRDS[1], low);
        let slope = arithmetic.polynomial(square.high, &[2.0; 3]);
        let low = arithmetic.mul_add(s_low, slope, low);

        let series = Long::sum(s + s, tail.high);
        let sum = Long::sum(exponent * LN_2_F64[0], series.high);
        Long::sum(sum.high, arithmetic.mul_add(exponent, LN_2_F64[1], low + series.low + sum.low))
    }
}

/// `result` where `x` is positive and finite, and the logarithm of `x` elsewhere.
pub fn with_special_values<'a>(x: Term<'a>, result: Term<'a>) -> Term<'a> {
    let result = x.below(f64::INFINITY).select(result, x);
    x.equals(0.0).select(f64::NEG_INFINITY, x.below(0.0).select(f64::NAN, result))
}

pub fn log(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    with_special_values(x, Parts::of(x).log(arithmetic, by_type(x, LOG_F32, LOG_F64), None))
}

pub fn log2(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    let parts = Parts::of(x);
    let (f, c) = parts.series(arithmetic, by_type(x, LOG_F32, LOG_F64));
    with_special_values(x, arithmetic.mul_add(f - c, LOG2_E, parts.exponent))
}

pub fn log10(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    let (parts, log10_2) = (Parts::of(x), by_type(x, LOG10_2_F32, LOG10_2_F64));
    let (f, c) = parts.series(arithmetic, by_type(x, LOG_F32, LOG_F64));
    let small = arithmetic.mul_add(f - c, LOG10_E, parts.exponent * log10_2[1]);
    with_special_values(x, arithmetic.mul_add(parts.exponent, log10_2[0], small))
}

pub fn log1p(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    let sum = x + 1.0;
    let lost = (x - (sum - 1.0)) / sum;
    let result = Parts::of_normal(sum).log(arithmetic, by_type(x, LOG_F32, LOG_F64), Some(lost));
    x.equals(0.0).select(x, with_special_values(sum, result))
}

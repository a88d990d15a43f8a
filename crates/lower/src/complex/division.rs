//! The two ways to compute `(a + bi) / (c + di)`.

use terrace_dialects::arith::FloatPredicate::{Olt, One, Ord, Uno};
use terrace_ir::Value;

use super::emitter::{Emitter, Parts, Target};

/// The plain formula, in which `c² + d²` may overflow.
pub fn basic<T: Target>(e: &mut Emitter<'_, '_, T>, (a, b): Parts, (c, d): Parts) -> Parts {
    let norm = e.sum_of_products([c, c], [d, d]);
    let re = e.sum_of_products([a, c], [b, d]);
    let im = e.difference_of_products([b, c], [a, d]);
    (e.div(re, norm), e.div(im, norm))
}

/// Smith's method, which scales by the larger part of the divisor. Where that gives NaN in both parts, zeros and
/// infinities are recovered as in annex G of the C standard.
pub fn improved<T: Target>(e: &mut Emitter<'_, '_, T>, (a, b): Parts, (c, d): Parts) -> Parts {
    let over_imaginary = scaled_by_imaginary(e, (a, b), (c, d));
    let over_real = scaled_by_real(e, (a, b), (c, d));

    // A number over zero is infinite.
    let zero = e.number(0.0);
    let (abs_c, c_is_zero) = abs_and_equal(e, c, zero);
    let (abs_d, d_is_zero) = abs_and_equal(e, d, zero);
    let a_is_number = e.strict().compare(Ord, a, zero);
    let b_is_number = e.strict().compare(Ord, b, zero);
    let lhs_has_number = e.or(a_is_number, b_is_number);
    let rhs_is_zero = e.and(c_is_zero, d_is_zero);
    let is_over_zero = e.and(lhs_has_number, rhs_is_zero);
    let infinity = e.number(f64::INFINITY);
    let signed_infinity = e.strict().copy_sign(infinity, c);
    let over_zero = e.scale(signed_infinity, (a, b));

    // So is an infinity over a finite number.
    let rhs_is_finite = are_finite(e, (abs_c, abs_d), infinity);
    let (abs_a, a_is_infinite) = abs_and_equal(e, a, infinity);
    let (abs_b, b_is_infinite) = abs_and_equal(e, b, infinity);
    let lhs_is_infinite = e.or(a_is_infinite, b_is_infinite);
    let overflows = e.and(lhs_is_infinite, rhs_is_finite);
    let one = e.number(1.0);
    let direction = |e: &mut Emitter<'_, '_, T>, is_infinite, part| {
        let size = e.select(is_infinite, one, zero);
        e.strict().copy_sign(size, part)
    };
    let (unit_a, unit_b) = (direction(e, a_is_infinite, a), direction(e, b_is_infinite, b));
    let re = e.sum_of_products([unit_a, c], [unit_b, d]);
    let re = e.mul(infinity, re);
    let (ad, bc) = (e.mul(unit_a, d), e.mul(unit_b, c));
    let im = e.sub(bc, ad);
    let overflowed = (re, e.mul(infinity, im));

    // A finite number over an infinity is zero.
    let lhs_is_finite = are_finite(e, (abs_a, abs_b), infinity);
    let c_is_infinite = e.strict().equal(abs_c, infinity);
    let d_is_infinite = e.strict().equal(abs_d, infinity);
    let rhs_is_infinite = e.or(c_is_infinite, d_is_infinite);
    let vanishes = e.and(lhs_is_finite, rhs_is_infinite);
    let (unit_c, unit_d) = (direction(e, c_is_infinite, c), direction(e, d_is_infinite, d));
    let re = e.sum_of_products([a, unit_c], [b, unit_d]);
    let re = e.mul(zero, re);
    let im = e.difference_of_products([b, unit_c], [a, unit_d]);
    let vanished = (re, e.mul(zero, im));

    let imaginary_is_larger = e.strict().compare(Olt, abs_c, abs_d);
    let quotient = e.select_parts(imaginary_is_larger, over_imaginary, over_real);
    let recovered = e.select_parts(vanishes, vanished, quotient);
    let recovered = e.select_parts(overflows, overflowed, recovered);
    let recovered = e.select_parts(is_over_zero, over_zero, recovered);
    let re_is_nan = e.strict().compare(Uno, quotient.0, zero);
    let im_is_nan = e.strict().compare(Uno, quotient.1, zero);
    let is_nan = e.and(re_is_nan, im_is_nan);
    e.select_parts(is_nan, recovered, quotient)
}

fn scaled_by_imaginary<T: Target>(e: &mut Emitter<'_, '_, T>, (a, b): Parts, (c, d): Parts) -> Parts {
    let (ratio, divisor) = ratio_and_divisor(e, c, d);
    let scaled_a = e.mul(a, ratio);
    let re = e.add(scaled_a, b);
    let re = e.div(re, divisor);
    let scaled_b = e.mul(b, ratio);
    let im = e.sub(scaled_b, a);
    (re, e.div(im, divisor))
}

fn scaled_by_real<T: Target>(e: &mut Emitter<'_, '_, T>, (a, b): Parts, (c, d): Parts) -> Parts {
    let (ratio, divisor) = ratio_and_divisor(e, d, c);
    let scaled_b = e.mul(b, ratio);
    let re = e.add(a, scaled_b);
    let re = e.div(re, divisor);
    let scaled_a = e.mul(a, ratio);
    let im = e.sub(b, scaled_a);
    (re, e.div(im, divisor))
}

/// `small / large`, and `(small² + large²) / large`.
fn ratio_and_divisor<T: Target>(e: &mut Emitter<'_, '_, T>, small: Value, large: Value) -> (Value, Value) {
    let ratio = e.div(small, large);
    let scaled = e.mul(ratio, small);
    (ratio, e.add(large, scaled))
}

/// The absolute value of `part`, and whether that is `size`.
fn abs_and_equal<T: Target>(e: &mut Emitter<'_, '_, T>, part: Value, size: Value) -> (Value, Value) {
    let abs = e.abs(part);
    (abs, e.strict().equal(abs, size))
}

fn are_finite<T: Target>(e: &mut Emitter<'_, '_, T>, (abs_re, abs_im): Parts, infinity: Value) -> Value {
    let re_is_finite = e.strict().compare(One, abs_re, infinity);
    let im_is_finite = e.strict().compare(One, abs_im, infinity);
    e.and(re_is_finite, im_is_finite)
}

//! `erf` and `erfc`.

use terrace_ir::Type;
use terrace_lower::arith::formula::Term;

use super::arithmetic::{Arithmetic, by_type, flip_sign};
use super::coefficients::{ERF_NEAR_ZERO, ERF_ROOT, ERFC_F32, ERFC_F64, EXP_F32, EXP_F64};
use super::exponential::scaled_exp;

pub fn erf(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    let of_size = if x.ty.element_or_self() == Type::F32 { from_odds } else { in_two_ranges };
    flip_sign(of_size(arithmetic, x.abs()), x.bits())
}

/// `w / (1 + w)`, where `1 + w` is `1 / erfc a`: the fourth power of a short polynomial. The quotient damps errors as
/// it nears 1, and ends at exactly 1.
fn from_odds(arithmetic: Arithmetic, a: Term<'_>) -> Term<'_> {
    let a = a.at_most(4.5);
    let mut w = arithmetic.mul_add(arithmetic.polynomial(a, ERF_ROOT), a, a);
    // Each step squares `1 + w / power`, and never adds the 1, which would lose a small `w`.
    for power in [4.0, 2.0] {
        w = arithmetic.mul_add(w * (0.5 / power), w, w);
    }
    w / (w + 1.0)
}

fn in_two_ranges(arithmetic: Arithmetic, a: Term<'_>) -> Term<'_> {
    let a = a.at_most(6.0);
    let near_zero = arithmetic.mul_add(arithmetic.polynomial(a * a, ERF_NEAR_ZERO), a, a);
    a.below(1.0).select(near_zero, a.number(1.0) - upper_tail(arithmetic, a))
}

pub fn erfc(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    let tail = upper_tail(arithmetic, x.abs().at_most(by_type(x, 14.0, 38.0)));
    x.below(0.0).select(x.number(2.0) - tail, tail)
}

/// `erfc a`, for an `a` that is neither negative nor huge.
fn upper_tail(arithmetic: Arithmetic, a: Term<'_>) -> Term<'_> {
    let square = arithmetic.long_product(a, -a);
    let mut tail = scaled_exp(arithmetic, square.high, Some(square.low), by_type(a, EXP_F32, EXP_F64));
    let excess = arithmetic.polynomial((a - 2.0) / (a + 2.0), by_type(a, ERFC_F32, ERFC_F64));
    tail.significand = arithmetic.mul_add(tail.significand, excess, tail.significand) / arithmetic.mul_add(a, 2.0, 1.0);
    tail.value()
}

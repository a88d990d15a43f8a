//! `pow`, as `exp(y log |x|)`. The product needs more bits than the result, since `exp` magnifies its error.

use terrace_dialects::math;
use terrace_ir::Type;
use terrace_lower::arith::formula::Term;

use super::Unary;
use super::arithmetic::{Arithmetic, least_without_fraction};
use super::coefficients::{EXP_F64, POW_EXP, POW_LOG};
use super::exponential::scaled_exp;
use super::logarithm::{Parts, with_special_values};

/// A shorter formula for a constant exponent.
pub fn with_exponent(exponent: f64) -> Option<Unary> {
    Some(match exponent {
        -1.0 => |_, x| x.number(1.0) / x,
        -0.5 => |_, x| x.number(1.0) / root(x),
        0.5 => |_, x| root(x),
        1.0 => |_, x| x,
        2.0 => |_, x| x * x,
        3.0 => |_, x| x * x * x,
        4.0 => |_, x| {
            let square = x * x;
            square * square
        },
        _ => return None,
    })
}

/// `pow(x, 0.5)`, which differs from the square root at -0 and -∞.
fn root(x: Term<'_>) -> Term<'_> {
    x.equals(f64::NEG_INFINITY).select(f64::INFINITY, x.apply::<math::Sqrt>(&[]) + 0.0)
}

pub fn pow<'a>(arithmetic: Arithmetic, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    // Beyond this, only a base of 1 or -1 has a finite power that is not zero.
    let bounded = y.at_least(-1e22).at_most(1e22);
    let of_size = if x.ty.element_or_self() == Type::F32 { through_f64 } else { through_long };
    let size = of_size(arithmetic, x.abs(), bounded);

    let is_integer = is_whole(y);
    let signed = is_whole(y * 0.5).select(size, size.with_sign_of(x));
    let fractional = (x.below(0.0) & x.above(f64::NEG_INFINITY)).select(f64::NAN, size);
    (x.equals(1.0) | y.equals(0.0)).select(1.0, is_integer.select(signed, fractional))
}

/// Infinities count as whole.
fn is_whole(y: Term<'_>) -> Term<'_> {
    let large = least_without_fraction(y);
    let size = y.abs().at_most(large);
    ((size + large) - large).equals(size)
}

fn through_f64<'a>(arithmetic: Arithmetic, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (x, y) = (x.to_float(Type::F64), y.to_float(Type::F64));
    let log = with_special_values(x, Parts::of_normal(x).log(arithmetic, POW_LOG, None));
    scaled_exp(arithmetic, y * log, None, POW_EXP).value().to_float(Type::F32)
}

fn through_long<'a>(arithmetic: Arithmetic, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let log = Parts::of(x).long_log(arithmetic);
    let product = arithmetic.long_product(y, with_special_values(x, log.high));
    // The low part of a huge product is not small, or not a number.
    let low = product.high.abs().below(1000.0).select(arithmetic.mul_add(y, log.low, product.low), x.number(0.0));
    scaled_exp(arithmetic, product.high, Some(low), EXP_F64).value()
}

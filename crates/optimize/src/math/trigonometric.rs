//! `sin` and `cos`.

use std::f64::consts::FRAC_2_PI;

use terrace_dialects::vector::{self, CombiningKind};
use terrace_dialects::{math, scf};
use terrace_ir::{Builder, Type, View};
use terrace_lower::arith::formula::{Term, evaluate};

use super::arithmetic::{Arithmetic, by_type, flip_sign};
use super::coefficients::{COS_F32, COS_F64, HALF_PI_F32, HALF_PI_F64, SIN_F32, SIN_F64};

pub fn sin(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    with_huge_arguments::<math::Sin>(x, flip_sign(shifted_sine(arithmetic, x.abs(), 0), x.bits()))
}

pub fn cos(arithmetic: Arithmetic, x: Term<'_>) -> Term<'_> {
    with_huge_arguments::<math::Cos>(x, shifted_sine(arithmetic, x.abs(), 1))
}

/// `sin(a + quadrants * π/2)`.
fn shifted_sine(arithmetic: Arithmetic, a: Term<'_>, quadrants: i64) -> Term<'_> {
    let n = arithmetic.round_product(a, FRAC_2_PI, 0);
    let r = if arithmetic.has_fma {
        arithmetic.reduce(a, n.float, by_type(a, HALF_PI_F32, HALF_PI_F64).iter().copied())
    } else {
        // Only in `f64` are the products exact without fusing.
        let r = arithmetic.reduce(a.to_float(Type::F64), n.float.to_float(Type::F64), HALF_PI_F64.iter().copied());
        r.to_float(a.ty.element_or_self())
    };
    let square = r * r;
    let sine = arithmetic.mul_add(arithmetic.polynomial(square, by_type(a, SIN_F32, SIN_F64)) * square, r, r);
    let cosine = arithmetic.mul_add(arithmetic.polynomial(square, by_type(a, COS_F32, COS_F64)), square, 1.0);
    let quadrant = n.bits + quadrants;
    flip_sign((quadrant & 1).equals(0).select(sine, cosine), quadrant << i64::from(a.width() - 2))
}

/// `result`, but libm's `Function` in each lane that needs more digits of π. No lane depends on its neighbours.
fn with_huge_arguments<'a, Function: View>(x: Term<'a>, result: Term<'a>) -> Term<'a> {
    let is_huge = x.abs().above(by_type(x, 131_072.0, 1_048_576.0));
    x.build(|b| {
        let any =
            if x.ty.is_vector() { vector::reduction(b, CombiningKind::Or, is_huge.value, None) } else { is_huge.value };
        let repair = |b: &mut Builder<'_>| {
            let inputs = [x.value, is_huge.value, result.value];
            evaluate(b, inputs, |[x, is_huge, result]| is_huge.select(x.apply::<Function>(&[]), result))
        };
        let branch = scf::build_if_else(b, any, &[x.ty], repair, |_| result.value);
        b.result(branch.id)
    })
}

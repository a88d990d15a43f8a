//! Sums, products, quotients, signs and comparisons.

use terrace_dialects::arith::{self, FloatPredicate};
use terrace_dialects::complex::{self, Angle, Binary, Comparison, Conj, Div, Mul, Neg, Sign};
use terrace_dialects::math;
use terrace_ir::{Result, View};
use terrace_rewrite::Rewritten;

use super::emitter::Emitter;
use super::{Cx, division};

pub fn lower_by_part<Scalar: View>(op: Binary, new: Binary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let reals = [new.lhs, new.rhs].map(|side| complex::re(e.cx, side));
    let re = e.apply::<Scalar>(&reals);
    let imaginaries = [new.lhs, new.rhs].map(|side| complex::im(e.cx, side));
    let im = e.apply::<Scalar>(&imaginaries);
    e.finish_parts((re, im))
}

pub fn lower_mul(op: Mul, new: Mul, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let ((a, b), (c, d)) = (e.split(new.lhs), e.split(new.rhs));
    let re = e.difference_of_products([a, c], [b, d]);
    let im = e.sum_of_products([b, c], [a, d]);
    e.finish_parts((re, im))
}

pub fn lower_div(op: Div, new: Div, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (lhs, rhs) = (e.split(new.lhs), e.split(new.rhs));
    let quotient = division::improved(&mut e, lhs, rhs);
    e.finish_parts(quotient)
}

pub fn lower_div_in_basic_range(op: Div, new: Div, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (lhs, rhs) = (e.split(new.lhs), e.split(new.rhs));
    let quotient = division::basic(&mut e, lhs, rhs);
    e.finish_parts(quotient)
}

pub fn lower_neg(op: Neg, new: Neg, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (re, im) = e.split(new.operand);
    let negated = (arith::negf(e.cx, re), arith::negf(e.cx, im));
    e.finish_parts(negated)
}

pub fn lower_conj(op: Conj, new: Conj, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (re, im) = e.split(new.operand);
    let im = arith::negf(e.cx, im);
    e.finish_parts((re, im))
}

pub fn lower_angle(op: Angle, new: Angle, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (re, im) = e.split(new.operand);
    let angle = e.apply::<math::Atan2>(&[im, re]);
    e.finish(angle)
}

pub fn lower_sign(op: Sign, new: Sign, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut e = Emitter::new(cx, op.id);
    let (re, im) = e.split(new.operand);
    let zero = e.number(0.0);
    let re_is_zero = e.strict().equal(re, zero);
    let im_is_zero = e.strict().equal(im, zero);
    let is_zero = e.and(re_is_zero, im_is_zero);
    let modulus = e.modulus(new.operand);
    let unit = (e.div(re, modulus), e.div(im, modulus));
    let unit = e.join(unit);
    let sign = e.select(is_zero, new.operand, unit);
    e.finish(sign)
}

pub fn lower_comparison(op: Comparison, new: Comparison, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let wants_equal = cx.is::<complex::Equal>(op.id);
    let predicate = if wants_equal { FloatPredicate::Oeq } else { FloatPredicate::Une };
    let mut e = Emitter::new(cx, op.id);
    let ((a, b), (c, d)) = (e.split(new.lhs), e.split(new.rhs));
    let (re, im) = (e.strict().compare(predicate, a, c), e.strict().compare(predicate, b, d));
    let outcome = if wants_equal { e.and(re, im) } else { e.or(re, im) };
    e.finish(outcome)
}

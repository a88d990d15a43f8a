//! Folds of complex arithmetic.

use std::f64::consts::PI;

use terrace_ir::{Body, Float, Folded, Folder, Value};
use terrace_rewrite::{Rewriter, Rewritten};

use super::{Add, Binary, Create, Exp, Im, Log, Neg, Re, Sub, ToFloat, Unary};
use crate::arith::{self, FastMath};

fn constant_parts(ir: &Body, value: Value) -> Option<[Float; 2]> {
    let &[real, imaginary] = ir.constant(value)?.as_array()? else { return None };
    Some([real.as_float()?, imaginary.as_float()?])
}

/// Whether adding `op.rhs`, or subtracting it, changes nothing. Only -0 can be added to -0 without changing it.
fn has_neutral_zero(ir: &Body, op: Binary, is_addition: bool) -> bool {
    let is_neutral =
        |part: Float| part.is_zero() && (part.is_negative() == is_addition || op.fastmath.contains(FastMath::NSZ));
    let has_no_negative_zero =
        || constant_parts(ir, op.lhs).is_some_and(|parts| !parts.into_iter().any(is_negative_zero));
    constant_parts(ir, op.rhs)
        .is_some_and(|parts| parts.into_iter().all(|part| is_neutral(part) || part.is_zero() && has_no_negative_zero()))
}

fn is_negative_zero(part: Float) -> bool {
    part.is_zero() && part.is_negative()
}

pub(super) fn create(op: Create, f: &mut Folder<'_>) -> Option<Folded> {
    let whole = f.producer::<Re>(op.real)?.operand;
    (f.producer::<Im>(op.imaginary)?.operand == whole).then(|| whole.into())
}

/// `index` is 0 for the real part and 1 for the imaginary one.
pub(super) fn part(op: ToFloat, f: &Folder<'_>, index: usize) -> Option<Folded> {
    match f.producer::<Create>(op.operand) {
        Some(whole) => Some([whole.real, whole.imaginary][index].into()),
        None => f.constant(op.operand)?.as_array()?.get(index).map(|&part| part.into()),
    }
}

/// `re(neg(create(a, b)))` becomes `negf(a)`, and likewise for `im`.
pub(super) fn part_of_negation(op: ToFloat, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let whole = rw.producer::<Create>(rw.producer::<Neg>(op.operand)?.operand)?;
    let part = if rw.is::<Re>(op.id) { whole.real } else { whole.imaginary };
    let negated = arith::negf(rw, part);
    Some(rw.replace(op.id, negated))
}

/// The left operand of `inner`, if `outer` undoes `inner` by applying `undone` again.
///
/// Rounding can lose that operand, as in `(1 - 1e30) + 1e30`. So the flags must allow it, or `round_trip` must show
/// that the constants survive. Upstream always folds.
fn cancel(
    f: &Folder<'_>,
    outer: Binary,
    inner: Binary,
    undone: Value,
    round_trip: fn(Float, Float) -> Float,
) -> Option<Folded> {
    let is_exact = || {
        let (lhs, rhs) = (constant_parts(f, inner.lhs)?, constant_parts(f, inner.rhs)?);
        Some(lhs.into_iter().zip(rhs).all(|(a, b)| round_trip(a, b).bits() == a.bits()))
    };
    let cancels = inner.rhs == undone && (outer.fastmath.contains(FastMath::REASSOC) || is_exact()?);
    cancels.then(|| inner.lhs.into())
}

pub(super) fn add(op: Binary, f: &mut Folder<'_>) -> Option<Folded> {
    let cancel = |difference, other| cancel(f, op, f.producer::<Sub>(difference)?.0, other, |a, b| a.minus(b).plus(b));
    cancel(op.lhs, op.rhs)
        .or_else(|| cancel(op.rhs, op.lhs))
        .or_else(|| has_neutral_zero(f, op, true).then(|| op.lhs.into()))
}

pub(super) fn sub(op: Binary, f: &mut Folder<'_>) -> Option<Folded> {
    f.producer::<Add>(op.lhs)
        .and_then(|sum| cancel(f, op, sum.0, op.rhs, |a, b| a.plus(b).minus(b)))
        .or_else(|| has_neutral_zero(f, op, false).then(|| op.lhs.into()))
}

/// Multiplying or dividing by one. The other part is multiplied by zero, which makes NaN of an infinity and can flip
/// the sign of a zero.
pub(super) fn by_one(op: Binary, f: &mut Folder<'_>) -> Option<Folded> {
    let [real, imaginary] = constant_parts(f, op.rhs)?;
    let is_ordinary = op.fastmath.contains(FastMath::NNAN | FastMath::NSZ)
        || constant_parts(f, op.lhs)?.into_iter().all(|part| part.is_finite() && !is_negative_zero(part))
            && !imaginary.is_negative();
    (real.is_one() && imaginary.is_zero() && is_ordinary).then(|| op.lhs.into())
}

/// Whether the flags of `op` allow a function and its inverse to cancel, though each of them rounds.
fn may_cancel(op: Unary) -> bool {
    op.fastmath.contains(FastMath::REASSOC | FastMath::AFN)
}

pub(super) fn exp(op: Unary, f: &mut Folder<'_>) -> Option<Folded> {
    let argument = f.producer::<Log>(op.operand)?.operand;
    let is_one = || constant_parts(f, argument).is_some_and(|[real, imaginary]| real.is_one() && imaginary.is_zero());
    (may_cancel(op) || is_one()).then(|| argument.into())
}

/// `log(exp(z))` is near `z` only while its imaginary part is between -π and π. Upstream always folds.
pub(super) fn log(op: Unary, f: &mut Folder<'_>) -> Option<Folded> {
    let exponent = f.producer::<Exp>(op.operand)?.operand;
    let [_, imaginary] = constant_parts(f, exponent)?;
    (may_cancel(op) && imaginary.to_f64().abs() < PI).then(|| exponent.into())
}

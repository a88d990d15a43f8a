//! Folds and canonicalization patterns.

use terrace_ir::{Attr, Folded, Folder, Int, NewOp, Read, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{Add, And, Binary, Cast, Cmp, MaxS, MaxU, MinS, MinU, Mul, Or, Predicate, Sub, XOr};
use crate::arith::{IntPredicate, is_int};

pub(super) const PATTERNS: &[Pattern] =
    patterns![gather_constants => [Add, Mul, MaxS, MaxU, MinS, MinU, And, Or, XOr], difference_against_zero];

fn narrow(value: &Int) -> Int {
    value.resize(32, false)
}

/// Folds if the result is also right, once truncated, on a 32-bit target.
pub fn binary(op: Binary, f: &Folder<'_>, compute: fn(&Int, &Int) -> Option<Int>) -> Option<Folded> {
    let (a, b) = (f.constant_int(op.lhs)?, f.constant_int(op.rhs)?);
    let result = compute(&a, &b).filter(|result| compute(&narrow(&a), &narrow(&b)) == Some(narrow(result)))?;
    Some(Attr::from_int(Type::INDEX, &result).into())
}

pub fn add(op: Binary, f: &mut Folder<'_>) -> Option<Folded> {
    binary(op, f, |a, b| Some(a.add(b))).or_else(|| is_int(f, op.rhs, 0).then(|| op.lhs.into()))
}

pub fn subtract(op: Binary, f: &mut Folder<'_>) -> Option<Folded> {
    binary(op, f, |a, b| Some(a.sub(b))).or_else(|| is_int(f, op.rhs, 0).then(|| op.lhs.into()))
}

pub fn multiply(op: Binary, f: &mut Folder<'_>) -> Option<Folded> {
    binary(op, f, |a, b| Some(a.mul(b))).or_else(|| match f.constant_i64(op.rhs)? {
        0 => Some(op.rhs.into()),
        1 => Some(op.lhs.into()),
        _ => None,
    })
}

pub fn cast(op: Cast, f: &Folder<'_>, signed: bool) -> Option<Folded> {
    let (input, ty) = (f.constant_int(op.input)?, f.ty(op.result));
    let result = input.resize(ty.storage_width()?, signed);
    let on_32_bits = if ty == Type::INDEX { result.clone() } else { narrow(&input).resize(result.width(), signed) };
    (result == on_32_bits).then(|| Attr::from_int(ty, &result).into())
}

/// The least and the greatest that `value` can be in `width` bits, and whether as signed numbers.
fn bounds(f: &Folder<'_>, value: Value, width: u32) -> Option<([Int; 2], bool)> {
    let op = f.def_op(value)?;
    let (signed, is_max) = (f.is::<MaxS>(op) || f.is::<MinS>(op), f.is::<MaxS>(op) || f.is::<MaxU>(op));
    let limit =
        (signed || is_max || f.is::<MinU>(op)).then(|| f.constant_int(f.operands(op)[1]))??.resize(width, false);
    let (lowest, highest) = if signed {
        (Int::signed_min(width), Int::signed_max(width))
    } else {
        (Int::new(width, 0), Int::new(width, -1))
    };
    Some((if is_max { [limit, highest] } else { [lowest, limit] }, signed))
}

/// The outcome of comparing with a constant in `width` bits, where the left side decides it.
fn decided(op: Cmp, f: &Folder<'_>, width: u32) -> Option<bool> {
    use Predicate::*;
    let (predicate, rhs) = (IntPredicate::from(op.predicate), f.constant_int(op.rhs)?.resize(width, false));
    if let Some(lhs) = f.constant_int(op.lhs) {
        return Some(predicate.holds(&lhs.resize(width, false), &rhs));
    }
    let ([low, high], signed) = bounds(f, op.lhs, width)?;
    let is_settled = match op.predicate {
        Eq | Ne => rhs.compare(&low, signed).is_lt() || rhs.compare(&high, signed).is_gt(),
        // A range is one in the other order too unless it crosses the sign bit.
        ordering => matches!(ordering, Slt | Sle | Sgt | Sge) == signed || low.is_negative() == high.is_negative(),
    };
    Some(predicate.holds(&low, &rhs)).filter(|&outcome| is_settled && outcome == predicate.holds(&high, &rhs))
}

pub fn compare(op: Cmp, f: &mut Folder<'_>) -> Option<Folded> {
    let outcome = decided(op, f, 64).filter(|&outcome| decided(op, f, 32) == Some(outcome));
    outcome
        .or_else(|| (op.lhs == op.rhs).then(|| IntPredicate::from(op.predicate).holds_for_equals()))
        .map(|outcome| Attr::bool(outcome).into())
}

/// `(x + a) + b` becomes `x + (a + b)`, for each op that is associative.
fn gather_constants(op: Binary, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let kind = rw.kind(op.id);
    let inner = Binary::read(rw, rw.def_op(op.lhs).filter(|&inner| rw.kind(inner) == kind)?);
    let (a, b) = (rw.constant_int(inner.rhs)?, rw.constant_int(op.rhs)?);
    // A minimum or maximum folds only if both widths pick the same side.
    let signed = rw.is::<MaxS>(op.id) || rw.is::<MinS>(op.id);
    let is_extremum = signed || rw.is::<MaxU>(op.id) || rw.is::<MinU>(op.id);
    if is_extremum && narrow(&a).max(&narrow(&b), signed) != narrow(&a.max(&b, signed)) {
        return None;
    }
    let build = |rw: &mut Rewriter<'_>, operands: &[Value]| {
        let op = rw.create(&NewOp { operands, result_types: &[Type::INDEX], ..NewOp::of(kind) });
        rw.result(op)
    };
    let constant = build(rw, &[op.rhs, inner.rhs]);
    let constant = rw.folded(constant);
    let result = build(rw, &[inner.lhs, constant]);
    Some(rw.replace(op, result))
}

/// `a - b == 0` becomes `a == b`. Upstream does the same for orderings, which wrapping makes wrong.
fn difference_against_zero(op: Cmp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let difference = |value, zero| rw.producer::<Sub>(value).filter(|_| is_int(rw, zero, 0));
    let operands = difference(op.lhs, op.rhs)
        .map(|sub| [sub.lhs, sub.rhs])
        .or_else(|| difference(op.rhs, op.lhs).map(|sub| [sub.rhs, sub.lhs]))?;
    matches!(op.predicate, Predicate::Eq | Predicate::Ne).then(|| rw.set_operands(op.id, &operands))?;
    Some(rw.edited())
}

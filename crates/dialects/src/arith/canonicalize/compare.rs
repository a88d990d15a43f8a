//! Simplifying comparisons and selects.

use terrace_ir::{Attr, Float, Int, Type};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::cast::common_extension;
use crate::arith::{self, CmpF, CmpI, FloatPredicate, IntPredicate, SIToFP, Select, UIToFP, XOrI, is_int};

pub(super) const PATTERNS: &[Pattern] = patterns![
    negated_comparison,
    equality_of_extensions,
    comparison_of_converted_int,
    select_within_select,
    select_of_not,
    select_of_one_and_zero
];

/// `not (a < b)` becomes `a >= b`.
fn negated_comparison(op: XOrI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let cmp = rw.producer::<CmpI>(op.lhs).filter(|_| rw.constant(op.rhs) == Some(Attr::bool(true)))?;
    let inverse = arith::cmpi(rw, cmp.predicate.inverse(), cmp.lhs, cmp.rhs);
    Some(rw.replace(op, inverse))
}

/// `ext a == ext b` becomes `a == b`.
fn equality_of_extensions(op: CmpI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (_, inputs) =
        common_extension(rw, op.lhs, op.rhs).filter(|_| matches!(op.predicate, IntPredicate::Eq | IntPredicate::Ne))?;
    rw.set_operands(op.id, &inputs);
    Some(rw.edited())
}

/// The predicate on integers that orders as `predicate` does, if it orders at all.
fn on_integers(predicate: FloatPredicate, signed: bool) -> Option<IntPredicate> {
    use {FloatPredicate as F, IntPredicate as I};
    let (if_signed, if_unsigned) = match predicate {
        F::Oeq | F::Ueq => (I::Eq, I::Eq),
        F::One | F::Une => (I::Ne, I::Ne),
        F::Olt | F::Ult => (I::Slt, I::Ult),
        F::Ole | F::Ule => (I::Sle, I::Ule),
        F::Ogt | F::Ugt => (I::Sgt, I::Ugt),
        F::Oge | F::Uge => (I::Sge, I::Uge),
        F::Ord | F::Uno | F::True | F::False => return None,
    };
    Some(if signed { if_signed } else { if_unsigned })
}

/// `float(i) < 4.5` becomes `i <= 4`, where the conversion cannot round near the bound.
fn comparison_of_converted_int(op: CmpF, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let bound = rw.constant(op.rhs)?.as_float().filter(|bound| !bound.is_nan())?;
    let conversion = rw.def_op(op.lhs).filter(|&inner| rw.is::<SIToFP>(inner) || rw.is::<UIToFP>(inner))?;
    let (signed, int) = (rw.is::<SIToFP>(conversion), rw.operands(conversion)[0]);
    let (ty, kind) = (rw.ty(int), bound.kind());
    let width = ty.int_width()?;
    let (value_bits, precision) = (f64::from(width - u32::from(signed)), f64::from(kind.precision()));
    let exponent = |value: Float| value.to_f64().abs().log2().floor();
    let may_round = if bound.is_infinite() {
        exponent(Float::largest(kind, false)) < value_bits
    } else {
        (precision..=value_bits).contains(&exponent(bound))
    };
    if f64::from(width) > precision && may_round {
        return None;
    }
    let (lowest, highest) = if signed {
        (Int::signed_min(width), Int::signed_max(width))
    } else {
        (Int::new(width, 0), Int::new(width, -1))
    };
    let order = |int: &Int| Float::from_int(kind, int, signed).compare(bound);
    let truncated = bound.to_int(width, signed).filter(|_| order(&lowest).is_some_and(|order| order.is_le()));
    let comparison = on_integers(op.predicate, signed).zip(truncated).and_then(|(predicate, truncated)| {
        // Between two integers, no value equals the bound, and `<` and `<=` are the same.
        let beside = order(&truncated)?;
        if beside.is_eq() {
            return Some((predicate, truncated));
        }
        let is_below = op.predicate.holds(Some(std::cmp::Ordering::Less));
        let strict = match (is_below, beside.is_lt()) {
            _ if matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) || order(&highest)?.is_lt() => return None,
            (true, true) => FloatPredicate::Ole,
            (true, false) => FloatPredicate::Olt,
            (false, true) => FloatPredicate::Ogt,
            (false, false) => FloatPredicate::Oge,
        };
        Some((on_integers(strict, signed)?, truncated))
    });
    let result = match comparison {
        Some((predicate, truncated)) => {
            let truncated = arith::constant(rw, Attr::from_int(ty, &truncated));
            arith::cmpi(rw, predicate, int, truncated)
        }
        // Every integer gives the same answer.
        None => arith::constant(
            rw,
            Attr::bool(
                op.predicate.holds(order(&lowest).filter(|order| order.is_gt()).or(Some(std::cmp::Ordering::Less))),
            ),
        ),
    };
    Some(rw.replace(op, result))
}

/// A select inside another on the same condition has been decided.
fn select_within_select(op: Select, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = |arm| rw.producer::<Select>(arm).filter(|inner| inner.condition == op.condition);
    let (index, decided) = inner(op.on_false)
        .map(|inner| (2, inner.on_false))
        .or_else(|| inner(op.on_true).map(|inner| (1, inner.on_true)))?;
    rw.set_operand(op.id, index, decided);
    Some(rw.edited())
}

/// `select(not c, a, b)` becomes `select(c, b, a)`.
fn select_of_not(op: Select, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let not = rw.producer::<XOrI>(op.condition)?;
    rw.constant_int(not.rhs).filter(Int::is_all_ones)?;
    let swapped = arith::select(rw, not.lhs, op.on_false, op.on_true);
    Some(rw.replace(op, swapped))
}

/// `select(c, 1, 0)` is `c` widened, and `select(c, 0, 1)` is `not c` widened.
fn select_of_one_and_zero(op: Select, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = Some(rw.ty(op.result)).filter(|ty| ty.is_signless_int())?;
    let arms_are = |on_true, on_false| is_int(rw, op.on_true, on_true) && is_int(rw, op.on_false, on_false);
    let bit = if arms_are(0, 1) {
        let one = arith::number(rw, Type::I1, 1);
        arith::xori(rw, op.condition, one)
    } else {
        arms_are(1, 0).then_some(op.condition)?
    };
    let result = if ty == Type::I1 { bit } else { arith::extui(rw, bit, ty) };
    Some(rw.replace(op, result))
}

//! Computing affine expressions with `arith` ops.

use terrace_dialects::affine::{Application, Apply, Extremum, Max, Min};
use terrace_dialects::arith::{self, AddI, IntPredicate, MulI, Overflow};
use terrace_ir::{AffineExpr, AffineKind, AffineOp, Builder, Result, Value, Values, bail, ensure};
use terrace_rewrite::Rewritten;

use super::Cx;

/// The value of each result. It fails on a constant divisor that is not positive.
pub fn expand(b: &mut Builder<'_>, application: &Application) -> Result<Values> {
    application.map.results().iter().map(|&result| expand_expr(b, result, application)).collect()
}

pub(super) fn expand_extremum(b: &mut Builder<'_>, application: &Application, extremum: Extremum) -> Result<Value> {
    let pick = if extremum == Extremum::Min { arith::minsi } else { arith::maxsi };
    let Some(value) = expand(b, application)?.into_iter().reduce(|x, y| pick(b, x, y)) else {
        bail!("the map has no result")
    };
    Ok(value)
}

pub(super) fn expand_expr(b: &mut Builder<'_>, expr: AffineExpr, application: &Application) -> Result<Value> {
    let (op, lhs, rhs) = match expr.kind() {
        AffineKind::Dim(position) => return Ok(application.dims()[position]),
        AffineKind::Symbol(position) => return Ok(application.symbols()[position]),
        AffineKind::Constant(number) => return Ok(arith::index(b, number)),
        AffineKind::Binary(op, lhs, rhs) => (op, lhs, rhs),
    };
    let is_defined = matches!(op, AffineOp::Add | AffineOp::Mul) || rhs.as_constant().is_none_or(|divisor| divisor > 0);
    ensure!(is_defined, "'{expr:?}' has a divisor that is not positive");
    let (x, y) = (expand_expr(b, lhs, application)?, expand_expr(b, rhs, application)?);
    Ok(match op {
        AffineOp::Add => arith::addi(b, x, y),
        AffineOp::Mul => MulI::build(b, x, y, Overflow::NSW).0.result,
        AffineOp::Mod => {
            let remainder = arith::remsi(b, x, y);
            let zero = arith::index(b, 0);
            not_negative(b, remainder, y, zero, Overflow::NONE)
        }
        AffineOp::FloorDiv => floor_div(b, x, y),
        AffineOp::CeilDiv => ceil_div(b, x, y),
    })
}

/// Brings the remainder of a division that rounds toward zero within `0..divisor`.
pub(super) fn not_negative(
    b: &mut Builder<'_>,
    remainder: Value,
    divisor: Value,
    zero: Value,
    flags: Overflow,
) -> Value {
    let is_negative = arith::cmpi(b, IntPredicate::Slt, remainder, zero);
    let raised = AddI::build(b, remainder, divisor, flags).0.result;
    arith::select(b, is_negative, raised, remainder)
}

/// `x < 0 ? -1 - (-1 - x) / y : x / y`, with one division.
fn floor_div(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let zero = arith::index(b, 0);
    let minus_one = arith::index(b, -1);
    let is_negative = arith::cmpi(b, IntPredicate::Slt, x, zero);
    let mirrored = arith::subi(b, minus_one, x);
    let dividend = arith::select(b, is_negative, mirrored, x);
    let quotient = arith::divsi(b, dividend, y);
    let mirrored_back = arith::subi(b, minus_one, quotient);
    arith::select(b, is_negative, mirrored_back, quotient)
}

/// `x <= 0 ? x / y : (x - 1) / y + 1`, with one division. Upstream negates `x`, which the least index cannot bear.
fn ceil_div(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let zero = arith::index(b, 0);
    let one = arith::index(b, 1);
    let is_not_positive = arith::cmpi(b, IntPredicate::Sle, x, zero);
    let lowered = arith::subi(b, x, one);
    let dividend = arith::select(b, is_not_positive, x, lowered);
    let quotient = arith::divsi(b, dividend, y);
    let raised = arith::addi(b, quotient, one);
    arith::select(b, is_not_positive, quotient, raised)
}

pub(super) fn lower_apply(op: Apply, Apply(new): Apply, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let results = expand(cx, &Application::new(new.map, &new.inputs))?;
    Ok(cx.replace(op, results))
}

pub(super) fn lower_min(op: Min, Min(new): Min, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let least = expand_extremum(cx, &Application::new(new.map, &new.inputs), Extremum::Min)?;
    Ok(cx.replace(op, least))
}

pub(super) fn lower_max(op: Max, Max(new): Max, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let greatest = expand_extremum(cx, &Application::new(new.map, &new.inputs), Extremum::Max)?;
    Ok(cx.replace(op, greatest))
}

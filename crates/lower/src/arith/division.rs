//! Divisions that round up or down, as `arith` ops that LLVM has.

use terrace_dialects::arith::{self, IntBinary, IntPredicate};
use terrace_ir::{Builder, Result, Value};
use terrace_rewrite::{Lowering, Rewritten, TypeConverter};

/// The quotient rounded toward zero, and whether that changed it.
fn divide(b: &mut Builder<'_>, op: IntBinary) -> (Value, Value) {
    let quotient = arith::divsi(b, op.lhs, op.rhs);
    let product = arith::muli(b, quotient, op.rhs);
    (quotient, arith::cmpi(b, IntPredicate::Ne, op.lhs, product))
}

/// Compares the signs of the operands.
fn signs(b: &mut Builder<'_>, op: IntBinary, predicate: IntPredicate, zero: Value) -> Value {
    let [lhs, rhs] = [op.lhs, op.rhs].map(|operand| arith::cmpi(b, IntPredicate::Slt, operand, zero));
    arith::cmpi(b, predicate, lhs, rhs)
}

pub(super) fn expand_signed_ceil_div<C: TypeConverter>(
    op: IntBinary,
    _: IntBinary,
    cx: &mut Lowering<'_, C>,
) -> Result<Rewritten> {
    let ty = cx.ty(op.result);
    let [zero, one] = [0, 1].map(|number| arith::number(cx, ty, number));
    let (quotient, inexact) = divide(cx, op);
    let positive = signs(cx, op, IntPredicate::Eq, zero);
    let round_up = arith::andi(cx, inexact, positive);
    let next = arith::addi(cx, quotient, one);
    let result = arith::select(cx, round_up, next, quotient);
    Ok(cx.replace(op, result))
}

pub(super) fn expand_floor_div<C: TypeConverter>(
    op: IntBinary,
    _: IntBinary,
    cx: &mut Lowering<'_, C>,
) -> Result<Rewritten> {
    let ty = cx.ty(op.result);
    let (quotient, inexact) = divide(cx, op);
    let zero = arith::number(cx, ty, 0);
    let negative = signs(cx, op, IntPredicate::Ne, zero);
    let round_down = arith::andi(cx, inexact, negative);
    let minus_one = arith::number(cx, ty, -1);
    let previous = arith::addi(cx, quotient, minus_one);
    let result = arith::select(cx, round_down, previous, quotient);
    Ok(cx.replace(op, result))
}

pub(super) fn expand_unsigned_ceil_div<C: TypeConverter>(
    op: IntBinary,
    _: IntBinary,
    cx: &mut Lowering<'_, C>,
) -> Result<Rewritten> {
    let ty = cx.ty(op.result);
    let zero = arith::number(cx, ty, 0);
    let is_zero = arith::cmpi(cx, IntPredicate::Eq, op.lhs, zero);
    let one = arith::number(cx, ty, 1);
    let less = arith::subi(cx, op.lhs, one);
    let quotient = arith::divui(cx, less, op.rhs);
    let rounded = arith::addi(cx, quotient, one);
    let result = arith::select(cx, is_zero, zero, rounded);
    Ok(cx.replace(op, result))
}

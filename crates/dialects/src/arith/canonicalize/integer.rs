//! Gathering the constants in chains of integer ops.

use terrace_ir::{Attr, Int, Op, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use crate::arith::{
    self, AddI, AddUIExtended, MulI, MulSIExtended, MulUIExtended, Overflow, SubI, WideProduct, WrappingBinary, is_int,
};

pub(super) const PATTERNS: &[Pattern] = patterns![
    gather_constants => [AddI, SubI],
    add_of_negation,
    subtract_own_minuend,
    multiply_twice,
    sum_without_carry,
    product_without_high => [MulSIExtended, MulUIExtended],
    wide_product_by_one,
];

/// A scalar constant. Upstream's patterns here do not look into splats.
fn scalar(rw: &Rewriter<'_>, value: Value) -> Option<Int> {
    rw.constant(value)?.as_int()
}

/// An add or subtract with one constant operand, as `±variable + offset`.
struct Affine {
    variable: Value,
    negated: bool,
    offset: Int,
    is_subtraction: bool,
    overflow: Overflow,
}

fn as_affine(rw: &Rewriter<'_>, op: Op) -> Option<Affine> {
    let is_subtraction = rw.is::<SubI>(op);
    let op: WrappingBinary = (is_subtraction || rw.is::<AddI>(op)).then(|| terrace_ir::Read::read(rw, op))?;
    let (variable, negated, offset) = match scalar(rw, op.rhs) {
        Some(constant) => (op.lhs, false, if is_subtraction { constant.neg() } else { constant }),
        None => (op.rhs, true, scalar(rw, op.lhs).filter(|_| is_subtraction)?),
    };
    Some(Affine { variable, negated, offset, is_subtraction, overflow: op.overflow })
}

/// `(x + a) + b` becomes `x + (a + b)`, and so on for each mix of adding and subtracting.
fn gather_constants(op: WrappingBinary, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let outer = as_affine(rw, op.id)?;
    let inner = as_affine(rw, rw.def_op(outer.variable)?)?;
    let offset = if outer.negated { outer.offset.sub(&inner.offset) } else { outer.offset.add(&inner.offset) };
    let (ty, overflow) = (rw.ty(op.result), outer.overflow & inner.overflow);
    let stays_subtraction = outer.is_subtraction && inner.is_subtraction && !outer.negated && !inner.negated;
    let constant = arith::constant(rw, Attr::from_int(ty, &if stays_subtraction { offset.neg() } else { offset }));
    let result = if outer.negated != inner.negated {
        SubI::build(rw, constant, inner.variable, overflow).result
    } else if stays_subtraction {
        SubI::build(rw, inner.variable, constant, overflow).result
    } else {
        AddI::build(rw, inner.variable, constant, overflow).result
    };
    Some(rw.replace(op, result))
}

/// `a + b * -1` becomes `a - b`.
fn add_of_negation(op: AddI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let negation =
        |(a, product)| rw.producer::<MulI>(product).filter(|mul| is_int(rw, mul.rhs, -1)).map(|mul| (a, mul.lhs));
    let (a, b) = negation((op.lhs, op.rhs)).or_else(|| negation((op.rhs, op.lhs)))?;
    let difference = arith::subi(rw, a, b);
    Some(rw.replace(op, difference))
}

/// `(a - b) - a` becomes `0 - b`.
fn subtract_own_minuend(op: SubI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.producer::<SubI>(op.lhs).filter(|inner| inner.lhs == op.rhs)?;
    let zero = arith::number_like(rw, op.result, 0)?;
    let zero = arith::constant(rw, zero);
    let negation = SubI::build(rw, zero, inner.rhs, op.overflow & inner.overflow);
    Some(rw.replace(op, negation.result))
}

/// `(x * a) * b` becomes `x * (a * b)`.
fn multiply_twice(op: MulI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.producer::<MulI>(op.lhs)?;
    let factor = Attr::from_int(rw.ty(op.result), &scalar(rw, inner.rhs)?.mul(&scalar(rw, op.rhs)?));
    let factor = arith::constant(rw, factor);
    let product = MulI::build(rw, inner.lhs, factor, op.overflow & inner.overflow);
    Some(rw.replace(op, product.result))
}

fn sum_without_carry(op: AddUIExtended, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let sum = (!rw.is_used(op.overflow)).then(|| arith::addi(rw, op.lhs, op.rhs))?;
    Some(rw.replace(op, [sum, sum]))
}

fn product_without_high(op: WideProduct, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let low = (!rw.is_used(op.high)).then(|| arith::muli(rw, op.lhs, op.rhs))?;
    Some(rw.replace(op, [low, low]))
}

/// The high half of `x * 1` is the sign of `x`. In `i1`, the constant 1 means -1.
fn wide_product_by_one(op: MulSIExtended, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.lhs);
    rw.constant_int(op.rhs).filter(|one| one.is_one() && one.width() > 1 && ty.element_or_self() != Type::INDEX)?;
    let zero = arith::number(rw, ty, 0);
    let is_negative = arith::cmpi(rw, arith::IntPredicate::Slt, op.lhs, zero);
    let high = arith::extsi(rw, is_negative, ty);
    Some(rw.replace(op, [op.lhs, high]))
}

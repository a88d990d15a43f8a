//! Gathering the constants in chains of integer ops.

use terrace_ir::{Attr, Int, Op, Read, Type, Value};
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

/// An add or subtract with one constant operand: `variable + constant`, `variable - constant` or
/// `constant - variable`.
struct Affine {
    variable: Value,
    constant: Int,
    is_subtraction: bool,
    /// The variable is what is subtracted.
    negated: bool,
    overflow: Overflow,
}

impl Affine {
    fn of(rw: &Rewriter<'_>, op: Op) -> Option<Affine> {
        let is_subtraction = rw.is::<SubI>(op);
        if !is_subtraction && !rw.is::<AddI>(op) {
            return None;
        }
        let op = WrappingBinary::read(rw, op);
        let (variable, negated, constant) = match scalar(rw, op.rhs) {
            Some(constant) => (op.lhs, false, constant),
            None if is_subtraction => (op.rhs, true, scalar(rw, op.lhs)?),
            None => return None,
        };
        Some(Affine { variable, constant, is_subtraction, negated, overflow: op.overflow })
    }

    /// The `offset` of `±variable + offset`, in enough bits that the sum of two is exact.
    fn offset(&self, signed: bool) -> Int {
        let wide = self.constant.resize(self.constant.width() + 2, signed);
        if self.is_subtraction && !self.negated { wide.neg() } else { wide }
    }
}

/// Whether `wide` keeps its value in `width` bits.
fn fits(wide: &Int, width: u32, signed: bool) -> bool {
    wide.resize(width, signed).resize(wide.width(), signed) == *wide
}

/// `(x + a) + b` becomes `x + (a + b)`, and so on for each mix of adding and subtracting.
fn gather_constants(op: WrappingBinary, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let outer = Affine::of(rw, op.id)?;
    let inner = Affine::of(rw, rw.def_op(outer.variable)?)?;
    let stays_subtraction = outer.is_subtraction && inner.is_subtraction && !outer.negated && !inner.negated;
    let gathered = |signed| {
        let (a, b) = (outer.offset(signed), inner.offset(signed));
        let offset = if outer.negated { a.sub(&b) } else { a.add(&b) };
        if stays_subtraction { offset.neg() } else { offset }
    };
    // The new op has the same exact result as the old ones only if the new constant has not wrapped.
    let (width, mut overflow) = (outer.constant.width(), Overflow::NONE);
    for (flag, signed) in [(Overflow::NSW, true), (Overflow::NUW, false)] {
        if (outer.overflow & inner.overflow).contains(flag) && fits(&gathered(signed), width, signed) {
            overflow = overflow | flag;
        }
    }
    let constant = Attr::from_int(rw.ty(op.result), &gathered(true).resize(width, true));
    let constant = arith::constant(rw, constant);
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
    let (a, b) = (scalar(rw, inner.rhs)?, scalar(rw, op.rhs)?);
    let mut overflow = op.overflow & inner.overflow;
    // If `a * b` wraps, `nuw` leaves `x` no value but 0, while `nsw` also allows -1.
    let wide = |factor: &Int| factor.resize(2 * factor.width(), true);
    if !fits(&wide(&a).mul(&wide(&b)), a.width(), true) {
        overflow = overflow & Overflow::NUW;
    }
    let factor = Attr::from_int(rw.ty(op.result), &a.mul(&b));
    let factor = arith::constant(rw, factor);
    let product = MulI::build(rw, inner.lhs, factor, overflow);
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

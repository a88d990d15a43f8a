use terrace_ir::{Attr, Folded, Folder, Int, Operand, Value};

use super::{AddI, AddUIExtended, AndI, ExactBinary, IntBinary, MulI, OrI, SubI, WideProduct, WrappingBinary, XOrI};
use crate::arith::{Overflow, is_int, number_like};
use crate::constant_fold::{elementwise, on_attrs};

/// If `value` is one of `pair`, the other one.
fn other_of(pair: (Value, Value), value: Value) -> Option<Value> {
    if pair.1 == value { Some(pair.0) } else { (pair.0 == value).then_some(pair.1) }
}

pub fn add(op: WrappingBinary, f: &mut Folder<'_>) -> Option<Folded> {
    if is_int(f, op.rhs, 0) {
        return Some(op.lhs.into());
    }
    // (a - b) + b
    let restored =
        |(difference, b)| f.producer::<SubI>(difference).filter(|sub| sub.rhs == b).map(|sub| sub.lhs.into());
    let found = [(op.lhs, op.rhs), (op.rhs, op.lhs)].into_iter().find_map(restored);
    found.or_else(|| elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| Some(a.add(&b))))
}

pub fn subtract(op: WrappingBinary, f: &mut Folder<'_>) -> Option<Folded> {
    if let Some(zero) = (op.lhs == op.rhs).then(|| number_like(f, op.result, 0)).flatten() {
        return Some(zero.into());
    }
    if is_int(f, op.rhs, 0) {
        return Some(op.lhs.into());
    }
    // (a + b) - b
    let restored = f.producer::<AddI>(op.lhs).and_then(|add| other_of((add.lhs, add.rhs), op.rhs));
    restored
        .map(Folded::from)
        .or_else(|| elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| Some(a.sub(&b))))
}

pub fn multiply(op: WrappingBinary, f: &mut Folder<'_>) -> Option<Folded> {
    match f.constant_int(op.rhs) {
        Some(factor) if factor.is_zero() => Some(op.rhs.into()),
        Some(factor) if factor.is_one() => Some(op.lhs.into()),
        _ => elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| Some(a.mul(&b))),
    }
}

pub fn shift_left(op: WrappingBinary, f: &mut Folder<'_>) -> Option<Folded> {
    if is_int(f, op.rhs, 0) {
        return Some(op.lhs.into());
    }
    elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| Some(a.shl(b.shift_amount()?)))
}

pub fn shift_right(op: ExactBinary, f: &mut Folder<'_>, signed: bool) -> Option<Folded> {
    if is_int(f, op.rhs, 0) {
        return Some(op.lhs.into());
    }
    elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| Some(a.shr(b.shift_amount()?, signed)))
}

pub fn divide(op: ExactBinary, f: &mut Folder<'_>, signed: bool) -> Option<Folded> {
    if is_int(f, op.rhs, 1) {
        return Some(op.lhs.into());
    }
    // (a * b) / b, where the product cannot wrap
    let exact = f
        .producer::<MulI>(op.lhs)
        .filter(|mul| mul.overflow.contains(if signed { Overflow::NSW } else { Overflow::NUW }));
    let restored = exact.and_then(|mul| other_of((mul.lhs, mul.rhs), op.rhs));
    restored
        .map(Folded::from)
        .or_else(|| elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| a.div(&b, signed)))
}

pub fn rounded_division(op: IntBinary, f: &mut Folder<'_>, divide: fn(&Int, &Int) -> Option<Int>) -> Option<Folded> {
    if is_int(f, op.rhs, 1) {
        return Some(op.lhs.into());
    }
    elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]| divide(&a, &b))
}

pub fn remainder(op: IntBinary, f: &mut Folder<'_>, signed: bool) -> Option<Folded> {
    if is_int(f, op.rhs, 1) {
        return number_like(f, op.result, 0).map(Folded::from);
    }
    elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| a.rem(&b, signed))
}

/// Whether one operand is the bitwise negation of the other.
fn are_complements(op: IntBinary, f: &Folder<'_>) -> bool {
    let negates = |(not, value)| f.producer::<XOrI>(not).is_some_and(|not| not.lhs == value && is_int(f, not.rhs, -1));
    [(op.lhs, op.rhs), (op.rhs, op.lhs)].into_iter().any(negates)
}

pub fn and(op: IntBinary, f: &mut Folder<'_>) -> Option<Folded> {
    // a & (a & b)
    let absorbs = |&(inner, value): &(Value, Value)| {
        f.producer::<AndI>(inner).is_some_and(|inner| inner.lhs == value || inner.rhs == value)
    };
    match f.constant_int(op.rhs) {
        Some(mask) if mask.is_zero() => Some(op.rhs.into()),
        Some(mask) if mask.is_all_ones() => Some(op.lhs.into()),
        _ if are_complements(op, f) => number_like(f, op.result, 0).map(Folded::from),
        _ => match [(op.lhs, op.rhs), (op.rhs, op.lhs)].into_iter().find(absorbs) {
            Some((inner, _)) => Some(inner.into()),
            None => elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| Some(a.and(&b))),
        },
    }
}

pub fn or(op: OrI, f: &mut Folder<'_>) -> Option<Folded> {
    // a | ~a is the constant in the negation
    let ones = |(not, value)| {
        f.producer::<XOrI>(not).filter(|not| not.lhs == value && is_int(f, not.rhs, -1)).map(|not| not.rhs.into())
    };
    match f.constant_int(op.rhs) {
        Some(mask) if mask.is_zero() => Some(op.lhs.into()),
        Some(mask) if mask.is_all_ones() => f.constant(op.rhs).map(Folded::from),
        _ => ones((op.rhs, op.lhs))
            .or_else(|| ones((op.lhs, op.rhs)))
            .or_else(|| elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| Some(a.or(&b)))),
    }
}

pub fn xor(op: IntBinary, f: &mut Folder<'_>) -> Option<Folded> {
    if is_int(f, op.rhs, 0) {
        return Some(op.lhs.into());
    }
    if op.lhs == op.rhs {
        return number_like(f, op.result, 0).map(Folded::from);
    }
    // (a ^ b) ^ b
    let restored = |(inner, b)| f.producer::<XOrI>(inner).and_then(|inner| other_of((inner.lhs, inner.rhs), b));
    let found = [(op.lhs, op.rhs), (op.rhs, op.lhs)].into_iter().find_map(restored);
    found.map(Folded::from).or_else(|| elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| Some(a.xor(&b))))
}

pub fn extremum(op: IntBinary, f: &mut Folder<'_>, is_max: bool, signed: bool) -> Option<Folded> {
    let bounds = f.constant_int(op.rhs).map(|rhs| {
        if signed { (rhs.is_signed_min(), rhs.is_signed_max()) } else { (rhs.is_zero(), rhs.is_all_ones()) }
    });
    let (loses, wins) =
        bounds.map_or((false, false), |(lowest, highest)| if is_max { (lowest, highest) } else { (highest, lowest) });
    if wins || loses || op.lhs == op.rhs {
        return Some(if wins { op.rhs } else { op.lhs }.into());
    }
    elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Int; 2]| {
        Some(if is_max { a.max(&b, signed) } else { a.min(&b, signed) })
    })
}

/// Both results of an op on two constants.
fn both(
    f: &Folder<'_>,
    operands: [Value; 2],
    results: [Value; 2],
    compute: impl Fn(&Int, &Int) -> [Int; 2],
) -> Option<Folded> {
    let inputs = [f.constant(operands[0])?, f.constant(operands[1])?];
    let part = |index: usize| on_attrs(inputs, f.ty(results[index]), |[a, b]| compute(&a, &b).into_iter().nth(index));
    [part(0), part(1)].into_iter().collect::<Option<Folded>>()
}

pub fn wide_product(op: WideProduct, f: &mut Folder<'_>, signed: bool) -> Option<Folded> {
    let zero = || number_like(f, op.low, 0);
    match f.constant_int(op.rhs) {
        Some(factor) if factor.is_zero() => [zero(), zero()].into_iter().collect::<Option<Folded>>(),
        Some(factor) if factor.is_one() && !signed => Some(with_zero(op.lhs, zero()?)),
        _ => both(f, [op.lhs, op.rhs], [op.low, op.high], |a, b| [a.mul(b), a.mul_high(b, signed)]),
    }
}

pub fn add_with_carry(op: AddUIExtended, f: &mut Folder<'_>) -> Option<Folded> {
    if is_int(f, op.rhs, 0) {
        return Some(with_zero(op.lhs, number_like(f, op.overflow, 0)?));
    }
    both(f, [op.lhs, op.rhs], [op.sum, op.overflow], |a, b| {
        [a.add(b), Int::from_bool(a.add(b).compare(a, false).is_lt())]
    })
}

fn with_zero(value: Value, zero: Attr) -> Folded {
    Folded::from_iter([Operand::Value(value), Operand::Constant(zero)])
}

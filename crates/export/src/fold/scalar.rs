//! Arithmetic, comparisons and casts on scalar constants, with LLVM's rules for undef and poison.

use std::cmp::Ordering;

use terrace_ir::{Float, FloatKind, Int, Rounding, limits};
use terrace_ll::{
    self as ll, BinaryOp, CastOp, Constant, ConstantKind, Flags, FloatPredicate, IntPredicate, Operation, TypeKind,
};

use super::{address, bits, expression, is_poison, is_undef, is_zero, lanes};
use crate::Shared;
use crate::constants::number;

fn poison(ty: ll::Type) -> Constant {
    Constant::new(ty, ConstantKind::Poison)
}

fn undef(ty: ll::Type) -> Constant {
    Constant::new(ty, ConstantKind::Undef)
}

fn zero(ty: ll::Type) -> Constant {
    Constant::new(ty, ConstantKind::Zero)
}

fn truth(holds: bool) -> Constant {
    Constant::int(ll::Type::i1(), holds.into())
}

fn float_kind(ty: ll::Type) -> Option<FloatKind> {
    Some(match ty.kind() {
        TypeKind::Float(ll::FloatKind::Half) => FloatKind::F16,
        TypeKind::Float(ll::FloatKind::BFloat) => FloatKind::BF16,
        TypeKind::Float(ll::FloatKind::Float) => FloatKind::F32,
        TypeKind::Float(ll::FloatKind::Double) => FloatKind::F64,
        TypeKind::Float(ll::FloatKind::X86Fp80) => FloatKind::F80,
        TypeKind::Float(ll::FloatKind::Fp128) => FloatKind::F128,
        _ => return None,
    })
}

fn float(constant: &Constant) -> Option<Float> {
    Some(Float::from_bits(float_kind(constant.ty())?, bits(constant)?.to_u128()?))
}

fn from_float(ty: ll::Type, value: Float) -> Constant {
    number(ty, &value.to_bit_pattern())
}

pub fn negate(operand: &Constant) -> Option<Constant> {
    if is_poison(operand) || is_undef(operand) {
        return Some(operand.clone());
    }
    Some(from_float(operand.ty(), float(operand)?.negated()))
}

pub fn binary(op: BinaryOp, lhs: &Constant, rhs: &Constant) -> Option<Constant> {
    let ty = lhs.ty();
    if is_poison(lhs) || is_poison(rhs) {
        return Some(poison(ty));
    }
    let Some(kind) = float_kind(ty) else { return int_binary(op, lhs, rhs) };
    if is_undef(lhs) || is_undef(rhs) {
        return Some(if lhs == rhs { undef(ty) } else { from_float(ty, Float::nan(kind)) });
    }
    let (a, b) = (float(lhs)?, float(rhs)?);
    let result = match op {
        BinaryOp::FAdd => a.plus(b),
        BinaryOp::FSub => a.minus(b),
        BinaryOp::FMul => a.times(b),
        BinaryOp::FDiv => a.divided_by(b),
        _ => a.modulo(b),
    };
    Some(from_float(ty, result))
}

fn int_binary(op: BinaryOp, lhs: &Constant, rhs: &Constant) -> Option<Constant> {
    use BinaryOp::*;
    let ty = lhs.ty();
    let TypeKind::Int(..=limits::FOLDED_INTEGER_WIDTH) = ty.kind() else { return None };
    let (a, b) = (bits(lhs), bits(rhs));
    if let (Some(a), Some(b)) = (&a, &b) {
        return Some(int_arithmetic(op, a, b).map_or_else(|| poison(ty), |result| number(ty, &result)));
    }
    if a.is_some() && matches!(op, Add | Mul | And | Or | Xor) {
        return int_binary(op, rhs, lhs);
    }
    let is = |test: fn(&Int) -> bool| b.as_ref().is_some_and(test);
    let (any_undef, both_undef) = (is_undef(lhs) || is_undef(rhs), is_undef(lhs) && is_undef(rhs));
    Some(match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr if is(Int::is_zero) => lhs.clone(),
        Mul | UDiv | SDiv if is(Int::is_one) => lhs.clone(),
        And if is(Int::is_all_ones) => lhs.clone(),
        Mul | And if is(Int::is_zero) => zero(ty),
        Or if is(Int::is_all_ones) => rhs.clone(),
        UDiv | SDiv | URem | SRem if is(Int::is_zero) => poison(ty),
        URem | SRem if is(Int::is_one) => zero(ty),
        UDiv | SDiv | URem | SRem | Shl | LShr | AShr if is_undef(rhs) => poison(ty),
        Xor if both_undef => zero(ty),
        Add | Sub | Xor if any_undef => undef(ty),
        Mul if any_undef && is(|odd| odd.bit(0)) => undef(ty),
        _ if both_undef => undef(ty),
        Or if any_undef => Constant::int(ty, -1),
        _ if any_undef => zero(ty),
        Add | Sub | Xor => return expression(ty, Operation::Binary(op), Flags::NONE, &[lhs, rhs]),
        _ => return None,
    })
}

/// The result of `op` on two integers, or `None` for poison.
fn int_arithmetic(op: BinaryOp, a: &Int, b: &Int) -> Option<Int> {
    use BinaryOp::*;
    match op {
        SDiv | SRem if a.is_signed_min() && b.is_all_ones() => None,
        UDiv | SDiv => a.div(b, op == SDiv),
        URem | SRem => a.rem(b, op == SRem),
        Shl => Some(a.shl(b.shift_amount()?)),
        LShr | AShr => Some(a.shr(b.shift_amount()?, op == AShr)),
        Add => Some(a.add(b)),
        Sub => Some(a.sub(b)),
        Mul => Some(a.mul(b)),
        And => Some(a.and(b)),
        Or => Some(a.or(b)),
        _ => Some(a.xor(b)),
    }
}

pub fn compare_ints(predicate: IntPredicate, lhs: &Constant, rhs: &Constant, shared: &Shared<'_>) -> Option<Constant> {
    use IntPredicate::*;
    let (is_equality, is_signed) = (matches!(predicate, Eq | Ne), matches!(predicate, Slt | Sle | Sgt | Sge));
    let is_symbol = |constant| !is_signed && shared.symbols.at(constant).is_some_and(|symbol| !symbol.may_be_null);
    let order = match (bits(lhs), bits(rhs)) {
        (Some(a), Some(b)) => a.compare(&b, is_signed),
        _ if is_poison(lhs) || is_poison(rhs) => return Some(poison(ll::Type::i1())),
        _ if (is_undef(lhs) || is_undef(rhs)) && (is_equality || lhs == rhs) => return Some(undef(ll::Type::i1())),
        _ if is_undef(lhs) || is_undef(rhs) || lhs == rhs => Ordering::Equal,
        _ if is_symbol(lhs) && is_zero(rhs) => Ordering::Greater,
        _ if is_zero(lhs) && is_symbol(rhs) => Ordering::Less,
        _ => return None,
    };
    Some(truth(match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Slt | Ult => order.is_lt(),
        Sle | Ule => order.is_le(),
        Sgt | Ugt => order.is_gt(),
        Sge | Uge => order.is_ge(),
    }))
}

pub fn compare_floats(predicate: FloatPredicate, lhs: &Constant, rhs: &Constant) -> Option<Constant> {
    let order = match predicate {
        FloatPredicate::False | FloatPredicate::True => None,
        _ if is_poison(lhs) || is_poison(rhs) => return Some(poison(ll::Type::i1())),
        _ if is_undef(lhs) || is_undef(rhs) => None,
        _ => float(lhs)?.compare(float(rhs)?),
    };
    let bit = match order {
        Some(Ordering::Equal) => 1,
        Some(Ordering::Greater) => 2,
        Some(Ordering::Less) => 4,
        None => 8,
    };
    Some(truth(predicate as u8 & bit != 0))
}

pub fn select(operands: &[Constant]) -> Option<Constant> {
    let [condition, on_true, on_false] = operands else { return None };
    let chosen = match bits(condition) {
        Some(bit) => !bit.is_zero(),
        None if is_poison(condition) => return Some(poison(on_true.ty())),
        None if is_undef(condition) => is_undef(on_true),
        None if on_true == on_false || is_poison(on_false) => true,
        None if is_poison(on_true) => false,
        None => return None,
    };
    Some(if chosen { on_true } else { on_false }.clone())
}

pub fn cast(op: CastOp, operand: &Constant, ty: ll::Type, shared: &Shared<'_>) -> Option<Constant> {
    use CastOp::*;
    match operand.kind() {
        ConstantKind::Poison => return Some(poison(ty)),
        ConstantKind::Undef => {
            return Some(if matches!(op, ZExt | SExt | UIToFP | SIToFP) { zero(ty) } else { undef(ty) });
        }
        _ if is_zero(operand) && op != AddrSpaceCast => return Some(zero(ty)),
        ConstantKind::Expression(Operation::Cast(first), _, inner) => {
            if let Some(combined) = cast_of_cast(*first, &inner[0], operand.ty(), op, ty, shared) {
                return Some(combined);
            }
        }
        _ => {}
    }
    match op {
        Trunc | ZExt | SExt if let Some(bits) = bits(operand) => {
            Some(number(ty, &bits.resize(ty.bit_width()?, op == SExt)))
        }
        FPTrunc | FPExt => Some(from_float(ty, float(operand)?.convert(float_kind(ty)?, Rounding::NearestEven).0)),
        FPToSI | FPToUI => Some(
            float(operand)?.to_int(ty.bit_width()?, op == FPToSI).map_or_else(|| poison(ty), |int| number(ty, &int)),
        ),
        SIToFP | UIToFP => Some(from_float(ty, Float::from_int(float_kind(ty)?, &bits(operand)?, op == SIToFP))),
        ZExt | SExt => None,
        _ => expression(ty, Operation::Cast(op), Flags::NONE, &[operand]),
    }
}

/// `second(first(source))` in one step, where `first` gives a `middle`.
fn cast_of_cast(
    first: CastOp,
    source: &Constant,
    middle: ll::Type,
    second: CastOp,
    ty: ll::Type,
    shared: &Shared<'_>,
) -> Option<Constant> {
    use CastOp::*;
    match (first, second) {
        (IntToPtr, PtrToInt) => Some(number(
            ty,
            &bits(source)?.resize(address::width(middle, shared)?, false).resize(ty.bit_width()?, false),
        )),
        (PtrToInt, IntToPtr) => {
            (source.ty() == ty && middle.bit_width() >= address::width(ty, shared)).then(|| source.clone())
        }
        (PtrToInt | Trunc, Trunc) => cast(first, source, ty, shared),
        (AddrSpaceCast, AddrSpaceCast) if source.ty() == ty => Some(source.clone()),
        (AddrSpaceCast, AddrSpaceCast) => cast(first, source, ty, shared),
        _ => None,
    }
}

pub fn bitcast(operand: &Constant, ty: ll::Type, shared: &Shared<'_>) -> Option<Constant> {
    if matches!(operand.kind(), ConstantKind::Poison | ConstantKind::Undef | ConstantKind::Zero) {
        return Some(Constant::new(ty, operand.kind().clone()));
    }
    regrouped(operand, ty, shared.target.layout.big_endian)
        .or_else(|| expression(ty, Operation::Cast(CastOp::Bitcast), Flags::NONE, &[operand]))
}

/// The bits of numbers, divided among those of `ty`.
fn regrouped(operand: &Constant, ty: ll::Type, big_endian: bool) -> Option<Constant> {
    let (len, element) = ty.sequence().unwrap_or((1, ty));
    let width = element.bit_width()?;
    let total = u32::try_from(len).ok()?.checked_mul(width).filter(|&total| total <= limits::FOLDED_INTEGER_WIDTH)?;
    let mut parts =
        lanes(operand).unwrap_or_else(|| vec![operand.clone()]).iter().map(bits).collect::<Option<Vec<_>>>()?;
    if parts.iter().map(|part| u64::from(part.width())).sum::<u64>() != total.into() {
        return None;
    }
    if !big_endian {
        parts.reverse();
    }
    let whole = parts
        .into_iter()
        .map(|part| (part.width(), part.resize(total, false)))
        .reduce(|high, low| (0, high.1.shl(low.0).or(&low.1)))?
        .1;
    let mut parts: Vec<_> =
        (0..len as u32).map(|index| number(element, &whole.shr(index * width, false).resize(width, false))).collect();
    if big_endian {
        parts.reverse();
    }
    if element == ty { parts.pop() } else { Some(Constant::new(ty, ConstantKind::Aggregate(parts))) }
}

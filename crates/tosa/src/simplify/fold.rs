//! Folds of arithmetic. As upstream, only splats are computed with.

use std::cmp::Ordering;

use terrace_ir::{Attr, Body, DYNAMIC, Float, Folded, Folder, Int, Op, Rounding, Type, Value};

use crate::ops::*;
use crate::types::element;

/// `value` in place of `result`, if it has the same type.
pub(super) fn forward(ir: &Body, value: Value, result: Value) -> Option<Folded> {
    (ir.ty(value) == ir.ty(result)).then(|| value.into())
}

pub(super) fn filled(ir: &Body, result: Value, scalar: Attr) -> Option<Folded> {
    let ty = ir.ty(result);
    (ty.has_static_shape() && scalar.ty() == ty.element()).then(|| Attr::splat(ty, scalar).into())
}

pub(super) fn splat(ir: &Body, value: Value) -> Option<Attr> {
    ir.constant(value)?.as_splat()
}

/// Whether `other` is broadcast to the shape of `value`, and never the reverse.
fn keeps_shape(ir: &Body, value: Value, other: Value) -> bool {
    let shapes = ir.ty(value).shape().zip(ir.ty(other).shape());
    shapes.is_some_and(|(own, other)| own.iter().zip(other).all(|(&own, &other)| own != DYNAMIC || other == 1))
}

/// `value`, if `other` is an identity element.
fn unchanged(
    ir: &Body,
    value: Value,
    other: Value,
    result: Value,
    is_identity: impl Fn(Attr) -> bool,
) -> Option<Folded> {
    splat(ir, other).filter(|&scalar| is_identity(scalar) && keeps_shape(ir, value, other))?;
    forward(ir, value, result)
}

/// Whether `scalar` is zero. A float must have the sign that leaves both zeros as they are.
fn is_zero(scalar: Attr, negative: bool) -> bool {
    let is_right = |value: Float| value.is_zero() && value.is_negative() == negative;
    scalar.as_float().map_or(scalar.as_i64() == Some(0), is_right)
}

fn computed(
    ir: &Body,
    op: Op,
    ints: impl Fn(&Int, &Int) -> Option<Int>,
    floats: fn(Float, Float) -> Float,
) -> Option<Folded> {
    let (a, b, result) = (splat(ir, ir.operands(op)[0])?, splat(ir, ir.operands(op)[1])?, ir.result(op));
    let scalar = match a.as_float().zip(b.as_float()) {
        Some((a, b)) => Attr::from_float(floats(a, b)),
        None => Attr::from_int(element(ir, result), &ints(&a.as_int()?, &b.as_int()?)?),
    };
    filled(ir, result, scalar)
}

pub fn add(op: Binary, f: &mut Folder<'_>) -> Option<Folded> {
    let identity = |value, other| unchanged(f, value, other, op.result, |it| is_zero(it, true));
    identity(op.lhs, op.rhs)
        .or_else(|| identity(op.rhs, op.lhs))
        .or_else(|| computed(f, op.id, |a, b| Some(a.add(b)), Float::plus))
}

pub fn sub(op: Binary, f: &mut Folder<'_>) -> Option<Folded> {
    unchanged(f, op.lhs, op.rhs, op.result, |it| is_zero(it, false))
        .or_else(|| computed(f, op.id, |a, b| Some(a.sub(b)), Float::minus))
}

pub fn intdiv(op: IntDiv, f: &mut Folder<'_>) -> Option<Folded> {
    if let Some(zero) = splat(f, op.lhs).filter(|&it| is_zero(it, false)) {
        return filled(f, op.result, zero);
    }
    unchanged(f, op.lhs, op.rhs, op.result, |it| it.as_i64() == Some(1))
        .or_else(|| computed(f, op.id, |a, b| a.div(b, true), Float::divided_by))
}

pub fn mul(op: Mul, f: &mut Folder<'_>) -> Option<Folded> {
    let ty = element(f, op.result);
    let shift = if ty.is_float() { 0 } else { u32::try_from(scalar_of(f, op.shift)?).ok().filter(|&it| it < 63)? };
    let is_one = |it: Attr| it.as_float().map_or(it.as_i64() == Some(1 << shift), Float::is_one);
    for (value, other) in [(op.rhs, op.lhs), (op.lhs, op.rhs)] {
        // A product of floats with zero may be a NaN, or have the other sign.
        if splat(f, other).and_then(Attr::as_i64) == Some(0) && ty.is_int() {
            return filled(f, op.result, Attr::int(ty, 0));
        }
        if let Some(folded) = unchanged(f, value, other, op.result, is_one) {
            return Some(folded);
        }
    }
    let is_signed = !element(f, op.lhs).is_unsigned();
    let product = |a: &Int, b: &Int| {
        let width = ty.int_width().filter(|&width| width <= 64)?;
        let wide = a.resize(128, is_signed).mul(&b.resize(128, is_signed));
        let rounded = wide.add(&Int::from_u128(128, (1 << shift) >> 1)).shr(shift, true);
        let narrow = rounded.resize(width, true);
        // With no shift the product wraps, and with one it must fit.
        (shift == 0 || narrow.resize(128, true) == rounded).then_some(narrow)
    };
    computed(f, op.id, product, Float::times)
}

pub fn comparison(op: Comparison, f: &mut Folder<'_>) -> Option<Folded> {
    let ty = element(f, op.lhs);
    if f.is::<Equal>(op.id) && op.lhs == op.rhs && ty.is_int() {
        return filled(f, op.result, Attr::bool(true));
    }
    let (a, b) = (splat(f, op.lhs)?, splat(f, op.rhs)?);
    let order = match a.as_float().zip(b.as_float()) {
        Some((a, b)) => a.compare(b),
        None => Some(a.as_int()?.compare(&b.as_int()?, !ty.is_unsigned())),
    };
    let holds = match order {
        Some(Ordering::Equal) => !f.is::<Greater>(op.id),
        Some(Ordering::Greater) => !f.is::<Equal>(op.id),
        _ => false,
    };
    filled(f, op.result, Attr::bool(holds))
}

pub fn abs(op: Unary, f: &mut Folder<'_>) -> Option<Folded> {
    f.producer::<Abs>(op.input).and_then(|_| forward(f, op.input, op.result))
}

/// Only for floats, since the least integer saturates.
pub fn negate(op: Negate, f: &mut Folder<'_>) -> Option<Folded> {
    let inner = f.producer::<Negate>(op.input).filter(|_| element(f, op.input).is_float())?;
    let points = [op.input_zp, op.output_zp, inner.input_zp, inner.output_zp];
    forward(f, inner.input, op.result).filter(|_| points.iter().all(|&point| scalar_of(f, point) == Some(0)))
}

pub fn reciprocal(op: Unary, f: &mut Folder<'_>) -> Option<Folded> {
    let value = splat(f, op.input)?.as_float()?;
    filled(f, op.result, Attr::from_float(Float::from_f64(value.kind(), 1.0).divided_by(value)))
}

pub fn select(op: Select, f: &mut Folder<'_>) -> Option<Folded> {
    let (chosen, other) = match splat(f, op.condition).and_then(Attr::as_bool) {
        Some(false) => (op.on_false, op.on_true),
        Some(true) => (op.on_true, op.on_false),
        None => (Some(op.on_true).filter(|&it| it == op.on_false)?, op.on_false),
    };
    let keeps = keeps_shape(f, chosen, op.condition) && (chosen == other || keeps_shape(f, chosen, other));
    forward(f, chosen, op.result).filter(|_| keeps)
}

pub fn cast(op: Cast, f: &mut Folder<'_>) -> Option<Folded> {
    if f.ty(op.input) == f.ty(op.result) {
        return Some(op.input.into());
    }
    let (scalar, from, to) = (splat(f, op.input)?, element(f, op.input), element(f, op.result));
    let is_signed = !from.is_unsigned() && from != Type::I1;
    let converted = match (scalar.as_float(), to.as_float()) {
        (Some(value), Some(kind)) => Attr::from_float(value.convert(kind, Rounding::NearestEven).0),
        (None, Some(kind)) => Attr::from_float(Float::from_int(kind, &scalar.as_int()?, is_signed)),
        (Some(value), None) if to == Type::I1 => Attr::bool(!value.is_zero()),
        (None, None) if to == Type::I1 => Attr::bool(!scalar.as_int()?.is_zero()),
        (Some(value), None) => Attr::from_int(
            to,
            &value.round_to_integral(Rounding::NearestEven).to_int(to.int_width()?, !to.is_unsigned())?,
        ),
        (None, None) => Attr::from_int(to, &scalar.as_int()?.resize(to.int_width()?, is_signed)),
    };
    filled(f, op.result, converted)
}

pub fn argmax(op: ArgMax, f: &mut Folder<'_>) -> Option<Folded> {
    let has_one = f.ty(op.input).shape()?[op.axis as usize] == 1;
    filled(f, op.result, Attr::int(element(f, op.result), 0)).filter(|_| has_one)
}

pub fn reduction(op: Op, f: &mut Folder<'_>) -> Option<Folded> {
    let input = f.operands(op)[0];
    let has_one = f.ty(input).shape()?[axis_of(f, op) as usize] == 1;
    forward(f, input, f.result(op)).filter(|_| has_one)
}

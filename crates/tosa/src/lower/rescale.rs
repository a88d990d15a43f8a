//! Requantisation, and the fixed-point product at its heart.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_ir::{AffineMap, Attr, Builder, Result, Type, Value, ensure};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::*;
use super::casts::{resize, saturate};
use super::movement::collapse;
use crate::attrs::RoundingMode;
use crate::ops::{self, ApplyScale, Rescale};
use crate::types::element;

/// Where the body of a `linalg.generic` gets a number from.
#[derive(Clone, Copy)]
enum Source {
    Value(Value),
    Input(usize),
    Constant(i64),
}

/// The multipliers and shifts, if both are constant. A shift past 63 gives zero.
fn constant_factors(cx: &Cx<'_>, op: &Rescale) -> Option<[Vec<i64>; 2]> {
    let [mut multipliers, mut shifts] = [op.multiplier, op.shift].map(|it| cx.constant(it).and_then(ops::sizes_in));
    for (multiplier, shift) in multipliers.as_mut()?.iter_mut().zip(shifts.as_mut()?).filter(|pair| *pair.1 > 63) {
        (*multiplier, *shift) = (0, 0);
    }
    Some([multipliers?, shifts?])
}

pub fn rescale(op: Rescale, new: Rescale, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = result_type(cx, op.id)?;
    ensure!(op.scale32 || op.rounding_mode != RoundingMode::Double, "rounding twice needs 'scale32'");
    let (rank, mut inputs) = (shape(ty).len(), vec![whole(cx, new.input)]);
    let [from, to] = [op.input, op.result].map(|value| element(cx, value));
    let are_unsigned = [op.input_unsigned || from.is_unsigned(), op.output_unsigned || to.is_unsigned()];
    ensure!(to.int_width() < Some(32) || (to == Type::I32 && !are_unsigned[1]), "its result is wider than 'i32'");
    let dynamic = dynamic_sizes(cx, ty, |b, position| dim(b, new.input, position));
    let mut input = |b: &mut Builder<'_>, array: Value, is_list: bool| {
        let array = if is_list { array } else { single(b, array) };
        inputs.push((array, AffineMap::projection(rank, rank.checked_sub(1).filter(|_| is_list))));
        Source::Input(inputs.len() - 1)
    };
    let known = constant_factors(cx, &op);
    let mut factor =
        |b: &mut Builder<'_>, index: usize, array: Value, ty: Type| match known.as_ref().map(|it| &it[index][..]) {
            Some(&[only]) => Source::Value(arith::number(b, ty, only)),
            Some(numbers) => {
                let numbers: Vec<Attr> = numbers.iter().map(|&number| Attr::int(ty, number)).collect();
                let list = arith::constant(b, Attr::dense(Type::tensor(&[numbers.len() as i64], ty), &numbers));
                input(b, list, true)
            }
            None => input(b, array, op.per_channel),
        };
    let (multiplier, shift) = (factor(cx, 0, new.multiplier, Type::I32), factor(cx, 1, new.shift, Type::I8));
    let points = [(op.input_zp, new.input_zp, are_unsigned[0]), (op.output_zp, new.output_zp, are_unsigned[1])];
    let points = points.map(|(old, new, is_unsigned)| match ZeroPoint::of(cx, old, new, is_unsigned) {
        ZeroPoint::Known(point) => Source::Constant(point),
        ZeroPoint::Held { tensor, .. } => input(cx, tensor, false),
    });
    let may_round_twice = known.is_none_or(|[_, shifts]| shifts.iter().any(|&shift| shift > 31));
    let rounds_twice = op.rounding_mode == RoundingMode::Double && may_round_twice;
    let mode = if rounds_twice { RoundingMode::Double } else { RoundingMode::Single };
    let output = terrace_dialects::tensor::empty(cx, &dynamic, ty);
    let result = compute(cx, &inputs, output, |b, x| {
        let get = |b: &mut Builder<'_>, source, ty, is_unsigned| match source {
            Source::Value(value) => value,
            Source::Input(position) => resize(b, x[position], ty, is_unsigned),
            Source::Constant(number) => arith::number(b, ty, number),
        };
        let wide = Type::int(from.int_width().unwrap_or_default().max(32));
        let (input_zp, output_zp) =
            (get(b, points[0], wide, are_unsigned[0]), get(b, points[1], Type::I32, are_unsigned[1]));
        let (multiplier, shift) = (get(b, multiplier, Type::I32, false), get(b, shift, Type::I8, false));
        let value = resize(b, x[0], wide, are_unsigned[0]);
        let value = arith::subi(b, value, input_zp);
        let value = ops::apply_scale(b, value, multiplier, shift, mode, Type::I32);
        let value = arith::addi(b, value, output_zp);
        saturate(b, value, ty.element_or_self(), are_unsigned[1])
    });
    Ok(cx.replace(op, result))
}

/// A list of one element as a tensor of rank 0.
fn single(b: &mut Builder<'_>, list: Value) -> Value {
    let ty = Type::tensor(&[1], element(b, list));
    let list = terrace_dialects::tensor::cast_if_needed(b, list, ty);
    collapse(b, list, &[])
}

pub fn apply_scale(op: ApplyScale, new: ApplyScale, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converted_type(op.result)?;
    let is_uniform = [new.value, new.multiplier, new.shift]
        .iter()
        .all(|&it| cx.ty(it).with_element(Type::I1) == ty.with_element(Type::I1));
    ensure!(is_uniform && (!ty.is_shaped() || ty.has_static_shape()), "its operands need one static shape");
    let rounds_twice = op.rounding_mode == RoundingMode::Double;
    let is_narrow = [new.value, new.multiplier].iter().all(|&it| element(cx, it).int_width() <= Some(32));
    let scaled = if cx.converter.uses_32_bits && is_narrow {
        scale_in_halves(cx, &new, rounds_twice)
    } else {
        scale(cx, &new, rounds_twice)
    };
    let result = resize(cx, scaled, ty, false);
    Ok(cx.replace(op, result))
}

fn scale(b: &mut Builder<'_>, op: &ApplyScale, rounds_twice: bool) -> Value {
    let ty = b.ty(op.value);
    let (narrow, wide) = (ty.with_element(Type::I32), ty.with_element(Type::I64));
    let (zero, one, limit) = (arith::number(b, ty, 0), arith::number(b, wide, 1), arith::number(b, narrow, 31));
    let narrow_shift = arith::extui(b, op.shift, narrow);
    let (value, multiplier) = (resize(b, op.value, wide, false), resize(b, op.multiplier, wide, false));
    let product = arith::muli(b, value, multiplier);
    let shift = arith::extui(b, narrow_shift, wide);
    let unit = arith::shli(b, one, shift);
    let half = arith::shrui(b, unit, one);
    let mut sum = arith::addi(b, product, half);
    if rounds_twice {
        let (up, down) = (arith::number(b, wide, 1 << 30), arith::number(b, wide, -(1 << 30)));
        let is_positive = arith::cmpi(b, IntPredicate::Sge, op.value, zero);
        let nudge = arith::select(b, is_positive, up, down);
        let nudged = arith::addi(b, nudge, sum);
        let is_long = arith::cmpi(b, IntPredicate::Sgt, narrow_shift, limit);
        sum = arith::select(b, is_long, nudged, sum);
    }
    arith::shrsi(b, sum, shift)
}

/// As [`scale`], on the two halves of the product.
fn scale_in_halves(b: &mut Builder<'_>, op: &ApplyScale, rounds_twice: bool) -> Value {
    let ty = b.ty(op.value).with_element(Type::I32);
    let (value, multiplier) = (resize(b, op.value, ty, false), resize(b, op.multiplier, ty, false));
    let shift = arith::extui(b, op.shift, ty);
    let [zero, one, two, thirty, width] = [0, 1, 2, 30, 32].map(|number| arith::number(b, ty, number));
    let product = arith::mulsi_extended(b, value, multiplier);
    let (mut low, mut high) = (product.low, product.high);
    let (drops_low, rounds_high) =
        (arith::cmpi(b, IntPredicate::Sge, shift, width), arith::cmpi(b, IntPredicate::Sgt, shift, width));
    let (left, right) = (arith::subi(b, width, shift), arith::subi(b, shift, width));
    let (left, right) = (arith::select(b, drops_low, zero, left), arith::select(b, drops_low, right, zero));
    if rounds_twice {
        let minus_one = arith::number(b, ty, -1);
        let is_positive = arith::cmpi(b, IntPredicate::Sge, value, zero);
        let direction = arith::select(b, is_positive, one, minus_one);
        let direction = arith::select(b, drops_low, direction, zero);
        let top_bits = arith::shrui(b, low, thirty);
        let moved = arith::addi(b, top_bits, direction);
        let (carry, nudge) = (arith::shrsi(b, moved, two), arith::shli(b, direction, thirty));
        (low, high) = (arith::addi(b, low, nudge), arith::addi(b, high, carry));
    }
    let position = arith::subi(b, shift, one);
    let half = arith::shli(b, one, position);
    let half = arith::select(b, rounds_high, zero, half);
    let rounded = arith::addi(b, low, half);
    let has_carry = arith::cmpi(b, IntPredicate::Ugt, low, rounded);
    let carry = arith::extui(b, has_carry, ty);
    high = arith::addi(b, high, carry);
    let position = arith::subi(b, right, one);
    let half = arith::shli(b, one, position);
    let half = arith::select(b, rounds_high, half, zero);
    high = arith::addi(b, high, half);
    high = arith::shli(b, high, left);
    high = arith::shrsi(b, high, right);
    low = arith::shrui(b, rounded, shift);
    low = arith::select(b, drops_low, zero, low);
    arith::addi(b, low, high)
}

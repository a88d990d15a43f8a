//! Folds. Like upstream's, those that call the host's libm handle only `f32` and `f64`.

use terrace_ir::{Float, FloatKind, Folded, Folder, Int, Rounding};

use super::{Classification, FloatBinary, FloatUnary, IPowI, IntUnary};
use crate::constant_fold::elementwise;

pub fn exact(op: FloatUnary, f: &Folder<'_>, compute: impl Fn(Float) -> Float) -> Option<Folded> {
    elementwise(f, [op.operand], op.result, |[a]| Some(compute(a)))
}

pub fn round(op: FloatUnary, f: &Folder<'_>, rounding: Rounding) -> Option<Folded> {
    exact(op, f, |a| a.round_to_integral(rounding))
}

fn on_host<const N: usize>(
    inputs: [Float; N],
    single: impl Fn([f32; N]) -> f32,
    double: impl Fn([f64; N]) -> f64,
) -> Option<Float> {
    let bits = match inputs[0].kind() {
        FloatKind::F32 => single(inputs.map(|a| f32::from_bits(a.bits() as u32))).to_bits().into(),
        FloatKind::F64 => double(inputs.map(Float::to_f64)).to_bits().into(),
        _ => return None,
    };
    Some(Float::from_bits(inputs[0].kind(), bits))
}

pub fn libm(op: FloatUnary, f: &Folder<'_>, single: fn(f32) -> f32, double: fn(f64) -> f64) -> Option<Folded> {
    elementwise(f, [op.operand], op.result, |inputs| on_host(inputs, |[a]| single(a), |[a]| double(a)))
}

/// As [`libm`], where the operand plus `offset` is not negative.
pub fn non_negative(
    op: FloatUnary,
    f: &Folder<'_>,
    offset: f64,
    single: fn(f32) -> f32,
    double: fn(f64) -> f64,
) -> Option<Folded> {
    let is_negative = |a: Float| if offset == 0.0 { a.is_negative() } else { a.to_f64() + offset < 0.0 };
    elementwise(f, [op.operand], op.result, |[a]| {
        on_host([a], |[a]| single(a), |[a]| double(a)).filter(|_| !is_negative(a))
    })
}

pub fn integer(op: IntUnary, f: &Folder<'_>, compute: fn(&Int) -> Int) -> Option<Folded> {
    elementwise(f, [op.operand], op.result, |[a]| Some(compute(&a)))
}

pub fn classify(op: Classification, f: &Folder<'_>, test: fn(Float) -> bool) -> Option<Folded> {
    f.constant(op.operand)?.ty()?;
    elementwise(f, [op.operand], op.result, |[a]| Some(test(a)))
}

pub fn atan2(op: FloatBinary, f: &mut Folder<'_>) -> Option<Folded> {
    // Upstream folds two zeros to NaN, where the running program gives 0 or pi.
    elementwise(f, [op.lhs, op.rhs], op.result, |inputs| on_host(inputs, |[y, x]| y.atan2(x), |[y, x]| y.atan2(x)))
}

pub fn copy_sign(op: FloatBinary, f: &mut Folder<'_>) -> Option<Folded> {
    elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]: [Float; 2]| Some(a.with_sign(b.is_negative())))
}

pub fn power(op: FloatBinary, f: &mut Folder<'_>) -> Option<Folded> {
    elementwise(f, [op.lhs, op.rhs], op.result, |inputs| on_host(inputs, |[a, b]| a.powf(b), |[a, b]| a.powf(b)))
}

pub fn integer_power(op: IPowI, f: &mut Folder<'_>) -> Option<Folded> {
    elementwise(f, [op.lhs, op.rhs], op.result, |[base, exponent]: [Int; 2]| {
        let number = |value| Int::new(base.width(), value);
        if exponent.is_negative() {
            // One over a power, rounded toward zero.
            let power = if exponent.bit(0) { base.clone() } else { base.abs() };
            return number(1).div(&power, true);
        }
        let square_and_multiply =
            |result: Int, bit| result.mul(&result).mul(&if exponent.bit(bit) { base.clone() } else { number(1) });
        (base.width() <= 1024).then(|| (0..exponent.active_bits()).rev().fold(number(1), square_and_multiply))
    })
}

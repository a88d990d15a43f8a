//! Patterns for the ops that slide a window.

use terrace_ir::{Attr, Body, Value};
use terrace_rewrite::{Rewriter, Rewritten};

use super::fold::splat;
use crate::attrs::NanMode;
use crate::ops::{Convolution, MaxPool2d, Pad, sizes_of};

/// The most padding that TOSA's level 8K allows.
const MOST_PADDING: i64 = 8192;

pub fn pool_of_one(op: MaxPool2d, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.input);
    let is_single = ty.has_static_shape() && ty == rw.ty(op.result) && ty.shape()?[1..3] == [1, 1];
    is_single.then(|| rw.replace(op, op.input))
}

/// If `input` is an image with margins of a constant: the image, that constant, and those margins added to `own`.
fn padded_image(ir: &Body, input: Value, own: &[i64]) -> Option<(Value, Attr, Vec<i64>)> {
    let pad = ir.producer::<Pad>(input)?;
    let padding = sizes_of(ir, pad.padding)
        .filter(|it| matches!(it[..], [0, 0, _, _, _, _, 0, 0]) && it.iter().all(|&it| it >= 0))?;
    let both: Vec<i64> = own.iter().zip(&padding[2..6]).map(|(a, b)| a.saturating_add(*b)).collect();
    both.iter().all(|&it| it <= MOST_PADDING).then_some((pad.input, splat(ir, pad.filler)?, both))
}

pub fn convolution_of_pad(op: Convolution, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (image, _, pad) = padded_image(rw, op.input, op.pad).filter(|it| Some(it.1) == splat(rw, op.input_zp))?;
    rw.set_operand(op.id, 0, image);
    rw.set(op.id, Convolution::PAD, &pad);
    Some(rw.edited())
}

pub fn max_pool_of_pad(op: MaxPool2d, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (image, filler, pad) = padded_image(rw, op.input, op.pad)?;
    // Upstream takes the least finite float, which is wrong beside an infinity.
    let is_least = match filler.as_float() {
        Some(value) => value.is_infinite() && value.is_negative() && op.nan_mode == NanMode::Propagate,
        None if filler.ty()?.is_unsigned() => filler.as_int()?.is_zero(),
        None => filler.as_int()?.is_signed_min(),
    };
    if !is_least || (0..4).any(|side| pad[side] >= op.kernel[side / 2]) {
        return None;
    }
    rw.set_operand(op.id, 0, image);
    rw.set(op.id, MaxPool2d::PAD, &pad);
    Some(rw.edited())
}

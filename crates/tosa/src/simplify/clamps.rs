//! Patterns for `tosa.clamp`.

use std::cmp::Ordering;

use terrace_ir::Attr;
use terrace_rewrite::{Rewriter, Rewritten};

use crate::attrs::NanMode;
use crate::ops::Clamp;
use crate::types::element;

pub fn needless_clamp(op: Clamp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = element(rw, op.input);
    let is_whole =
        match (op.min_val.as_int().zip(op.max_val.as_int()), op.min_val.as_float().zip(op.max_val.as_float())) {
            (Some((min, max)), _) if ty.is_unsigned() || min.width() == 1 => min.is_zero() && max.is_all_ones(),
            (Some((min, max)), _) => min.is_signed_min() && max.is_signed_max(),
            // A clamp that ignores NaNs turns them into its lower bound.
            (_, Some((min, max))) if op.nan_mode == NanMode::Propagate => {
                min.is_infinite() && min.is_negative() && max.is_infinite() && !max.is_negative()
            }
            _ => false,
        };
    (is_whole && rw.ty(op.input) == rw.ty(op.result)).then(|| rw.replace(op, op.input))
}

pub fn clamp_of_clamp(op: Clamp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.producer::<Clamp>(op.input)?;
    // A NaN would become the outer lower bound, which need not be the lower bound of both.
    if op.nan_mode == NanMode::Ignore && inner.nan_mode == NanMode::Propagate {
        return None;
    }
    let ty = element(rw, op.input);
    let is_less = |a: Attr, b: Attr| match a.as_int().zip(b.as_int()) {
        Some((a, b)) => a.compare(&b, !ty.is_unsigned() && a.width() > 1).is_lt(),
        None => a.as_float().zip(b.as_float()).and_then(|(a, b)| a.compare(b)) == Some(Ordering::Less),
    };
    if !is_less(op.min_val, inner.max_val) || !is_less(inner.min_val, op.max_val) {
        return None;
    }
    let min = if is_less(op.min_val, inner.min_val) { inner.min_val } else { op.min_val };
    let max = if is_less(inner.max_val, op.max_val) { inner.max_val } else { op.max_val };
    let result = rw.ty(op.result);
    let both = Clamp::build(rw, inner.input, min, max, inner.nan_mode, result);
    Some(rw.replace(op, both.result))
}

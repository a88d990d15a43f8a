//! The canonicalization patterns of the `memref` dialect.

mod allocation;
mod reshaping;
mod views;

use terrace_ir::{Body, MemRefType, Op, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{CopyOp, cast, ranked_type};
use crate::shaping::absorb_constants;

pub(super) const PATTERNS: &[&[Pattern]] =
    &[allocation::PATTERNS, views::PATTERNS, reshaping::PATTERNS, patterns![erase_idle_copy]];

/// Replaces `op` with `new`, cast back to the type that its users expect.
fn replace_with_cast(rw: &mut Rewriter<'_>, op: Op, new: Value) -> Option<Rewritten> {
    let ty = rw.ty(rw.result(op));
    let restored = cast(rw, new, ty);
    Some(rw.replace(op, restored))
}

/// The type of `memref` with the constants among its dynamic `sizes` filled in, and the other sizes.
fn with_constant_sizes(ir: &Body, memref: Value, sizes: &[Value]) -> Option<(Type, Values)> {
    let ty = ranked_type(ir, memref);
    let (shape, unknown) = absorb_constants(ir, ty.shape, sizes)?;
    Some((MemRefType { shape: &shape, ..ty }.to_type(), unknown))
}

/// A copy of no elements, or of a memref to itself, goes.
fn erase_idle_copy(op: CopyOp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_empty = |memref| rw.ty(memref).shape().is_some_and(|shape| shape.contains(&0));
    (op.source == op.target || is_empty(op.source) || is_empty(op.target)).then(|| rw.erase(op))
}

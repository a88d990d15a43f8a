//! The canonicalization patterns of the `tensor` dialect.

mod access;
mod casts;
mod creation;
mod padding;
mod reshaping;
mod slices;

use terrace_ir::{Op, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten};

use super::cast_if_needed;

pub(super) const PATTERNS: &[&[Pattern]] =
    &[casts::PATTERNS, access::PATTERNS, creation::PATTERNS, slices::PATTERNS, reshaping::PATTERNS, padding::PATTERNS];

/// Replaces `op` with `new`, cast back to the type that its users expect.
fn replace_with_cast(rw: &mut Rewriter<'_>, op: Op, new: Value) -> Option<Rewritten> {
    let ty = rw.ty(rw.result(op));
    let restored = cast_if_needed(rw, new, ty);
    Some(rw.replace(op, restored))
}

//! The dialect's canonicalization patterns.

mod masks;

use terrace_rewrite::{Pattern, patterns};

/// Those that the lowering to the llvm dialect applies too.
pub const BEFORE_LOWERING: &[Pattern] = patterns![
    masks::constant_bounds,
    masks::drop_true_mask,
    masks::slice_of_constant_mask,
    masks::uniform_compress,
    masks::uniform_expand,
    masks::uniform_load,
    masks::uniform_store,
    masks::unused_gather,
    masks::unused_scatter,
    masks::transpose_of_transpose,
];

pub(super) const PATTERNS: &[&[Pattern]] = &[BEFORE_LOWERING];

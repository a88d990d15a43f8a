//! Folds and canonicalization.

mod clamps;
pub mod fold;
pub mod fold_movement;
mod movement;
mod padding;

use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use crate::ops::{Conv2d, DepthwiseConv2d, LogicalNot, Select};

pub const PATTERNS: &[Pattern] = patterns![
    clamps::needless_clamp,
    clamps::clamp_of_clamp,
    movement::concat_of_one,
    movement::transpose_of_transpose,
    movement::transpose_as_reshape,
    movement::slice_of_concat,
    movement::slice_of_pad,
    movement::slice_to_static_end,
    padding::pool_of_one,
    padding::max_pool_of_pad,
    padding::convolution_of_pad => [Conv2d, DepthwiseConv2d],
    select_of_not,
];

fn select_of_not(op: Select, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let not = rw.producer::<LogicalNot>(op.condition)?;
    rw.set_operands(op.id, &[not.input, op.on_false, op.on_true]);
    Some(rw.edited())
}

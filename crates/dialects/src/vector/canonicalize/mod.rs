//! The dialect's canonicalization patterns.

mod elements;
mod masks;
mod memory;
mod reductions;
mod shapes;

use terrace_rewrite::{Pattern, patterns};

use crate::arith::{AddF, AddI};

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
    shapes::transpose_of_transpose,
];

/// A `vector.mask` around no op becomes a choice between its value and its passthru.
pub const EMPTY_MASKS: &[Pattern] = patterns![masks::empty_mask];

const OF_MASKS: &[Pattern] = patterns![
    masks::extract_of_mask,
    masks::shape_cast_of_mask,
    masks::slice_of_mask,
    masks::transpose_of_mask,
    masks::decided_step_comparison
];

const OF_MEMORY: &[Pattern] = patterns![
    memory::contiguous_gather,
    memory::contiguous_scatter,
    memory::overwritten_write,
    memory::rearranged_read,
    memory::write_into_slice,
];

const OF_SHAPES: &[Pattern] = patterns![
    shapes::broadcast_of_broadcast,
    shapes::shape_cast_of_broadcast,
    shapes::transpose_of_shape_cast,
    shapes::transpose_of_elements,
    shapes::transpose_of_broadcast,
];

const OF_ELEMENTS: &[Pattern] = patterns![
    elements::extract_of_broadcast,
    elements::extract_of_whole_shape_cast,
    elements::extract_of_elements,
    elements::insert_to_broadcast,
    elements::complete_inserts,
    elements::equal_elements,
    elements::extracted_elements,
    elements::elements_of_broadcast,
    elements::shuffle_to_broadcast,
    elements::shuffle_to_interleave,
    elements::redundant_slice,
    elements::constant_slice,
    elements::slice_of_broadcast,
    elements::contiguous_slice,
];

const OF_REDUCTIONS: &[Pattern] = patterns![reductions::reduce_one_element, reductions::reduce_unit_dims, reductions::add_to_contraction => [AddF, AddI]];

pub(super) const PATTERNS: &[&[Pattern]] =
    &[BEFORE_LOWERING, EMPTY_MASKS, OF_MASKS, OF_MEMORY, OF_SHAPES, OF_ELEMENTS, OF_REDUCTIONS];

//! Bounds on input, set above what real programs bring. Past them, input is refused.
#![allow(unexpected_cfgs)]

/// Under `cargo fuzz` the bounds on growth are lower, so that what stays within them is not taken for a hang.
const GROWTH_SHIFT: u32 = if cfg!(fuzzing) { 8 } else { 0 };

/// How deep regions, types, attributes, locations and affine expressions may nest.
pub const NESTING: u32 = 4096;

/// How many nodes a type or attribute may have once its aliases are expanded.
pub const EXPANDED_SIZE: u32 = 1 << 24;

/// The widest integer type, in bits. This is MLIR's own bound.
pub const INTEGER_WIDTH: u32 = (1 << 24) - 1;

/// The widest integer, in bits, that is folded. Printing a wider one takes seconds.
pub const FOLDED_INTEGER_WIDTH: u32 = 1 << 16;

/// How many rows a vector of several dimensions may have when an op on it is unrolled.
pub const UNROLLED_VECTOR_ROWS: i64 = 1 << (16 - GROWTH_SHIFT);

/// How many ops one op may be converted to. A run of the greedy driver may make as many, and 64 for each op it finds.
pub const MADE_OPS: usize = 1 << (21 - GROWTH_SHIFT);

/// How many ops inlining may leave in one function.
pub const INLINED_OPS: usize = 1 << (20 - GROWTH_SHIFT);

/// How many bytes of source one context may hold, since a location is a 31-bit offset.
pub const SOURCE_BYTES: usize = (1 << 31) - 1;

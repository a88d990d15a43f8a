//! Converting the vector ops that LLVM has a counterpart for.

mod elements;
mod memory;
mod print;
mod reductions;

use terrace_ir::{Body, Result, Value, ensure};
use terrace_rewrite::{Conversion, conversions};

use crate::llvm::LlvmTypes;

type Conversions = &'static [Conversion<LlvmTypes>];

/// Some of these make arith ops.
pub const TO_LLVM: Conversions = conversions![
    elements::lower_bitcast,
    elements::lower_broadcast,
    elements::lower_create_mask::<64>,
    elements::lower_deinterleave,
    elements::lower_extract,
    elements::lower_fma,
    elements::lower_from_elements,
    elements::lower_insert,
    elements::lower_interleave,
    elements::lower_scalable_extract,
    elements::lower_scalable_insert,
    elements::lower_shuffle,
    elements::lower_step,
    elements::lower_to_elements,
    elements::lower_vscale,
    memory::lower_load::<false>,
    memory::lower_masked_load::<false>,
    memory::lower_masked_store::<false>,
    memory::lower_store::<false>,
    memory::lower_compress,
    memory::lower_expand,
    memory::lower_gather::<false>,
    memory::lower_scatter::<false>,
    memory::lower_type_cast,
    print::lower_print,
    reductions::lower_masked_reduction,
    reductions::lower_reduction::<false>,
];

/// Put before [`TO_LLVM`], it lets float reductions take their elements in any order.
pub(super) const REASSOCIATING: Conversions = conversions![reductions::lower_reduction::<true>];

/// Put before [`TO_LLVM`], it has masks compare 32-bit indices.
pub(super) const NARROW_INDICES: Conversions = conversions![elements::lower_create_mask::<32>];

/// Put before [`TO_LLVM`], it takes each access to be aligned as a whole vector.
pub(super) const VECTOR_ALIGNED: Conversions = conversions![
    memory::lower_load::<true>,
    memory::lower_masked_load::<true>,
    memory::lower_masked_store::<true>,
    memory::lower_store::<true>,
    memory::lower_gather::<true>,
    memory::lower_scatter::<true>,
];

/// Declines a vector that LLVM holds as an array.
fn check_flat(ir: &Body, vector: Value) -> Result {
    ensure!(ir.ty(vector).rank() <= Some(1), "'{}' has more than one dimension", ir.ty(vector));
    Ok(())
}

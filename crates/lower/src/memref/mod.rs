//! Lowering the `memref` dialect.

mod access;
mod allocation;
mod casts;
mod copy;
mod expand;
mod metadata;
mod parts;
mod strided_metadata;
mod support;
mod unranked;
mod views;

use terrace_dialects::memref::{Alloc, Alloca};
use terrace_ir::{Context, Result};
use terrace_rewrite::{Conversion, Pass, PassInfo, PassOption, PassOptions, conversions};

pub(crate) use access::lane_alignment;

use crate::llvm::LlvmTypes;
use crate::to_llvm::{INDEX_BITWIDTH, partial_pass};

pub const PASSES: &[&PassInfo] = &[&FINALIZE_PASS, &expand::PASS, &strided_metadata::PASS];

/// What upstream lowers, as it does.
pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    // `create_finalize` replaces this first one.
    access::lower_generic_atomic,
    access::lower_assume_alignment,
    access::lower_atomic_rmw,
    access::lower_distinct_objects,
    access::lower_load,
    access::lower_prefetch,
    access::lower_store,
    allocation::lower_alloc,
    allocation::lower_alloca,
    allocation::lower_alloca_scope,
    allocation::lower_dealloc,
    allocation::lower_get_global,
    allocation::lower_global,
    casts::lower_cast,
    casts::lower_reinterpret_cast,
    casts::lower_reshape,
    casts::lower_space_cast,
    casts::lower_transpose,
    casts::lower_view,
    copy::lower_copy,
    metadata::lower_dim,
    metadata::lower_metadata,
    metadata::lower_pointer,
    metadata::lower_rank,
];

/// What [`TO_LLVM`] leaves, lowered with no need of another dialect.
pub const VIEWS_TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    access::lower_atomic_product,
    copy::lower_dma_start,
    copy::lower_dma_wait,
    views::lower_collapse_shape,
    views::lower_expand_shape,
    views::lower_realloc,
    views::lower_strided_allocation => [Alloc, Alloca],
    views::lower_subview,
];

/// Conversions to try before [`TO_LLVM`], where that would need upstream's run-time library, leave a cast, or use up the stack.
pub const SELF_CONTAINED: &[Conversion<LlvmTypes>] =
    conversions![casts::lower_reshape_fully, copy::copy_in_loops, metadata::select_dim];

static FINALIZE_PASS: PassInfo = PassInfo {
    anchor: Some("builtin.module"),
    options: &[
        INDEX_BITWIDTH,
        PassOption::new("use-aligned-alloc", "false", "Allocate with aligned_alloc rather than malloc"),
        PassOption::new(
            "use-generic-functions",
            "false",
            "Call _mlir_memref_to_llvm_alloc and the like, not the C library",
        ),
    ],
    ..PassInfo::new("finalize-memref-to-llvm", "Convert memref ops to the llvm dialect", create_finalize)
};

fn create_finalize(options: &PassOptions, _: &Context) -> Result<Pass> {
    const ALONE: &[Conversion<LlvmTypes>] = conversions![access::lower_generic_atomic_if_body_is_lowered];
    let types = LlvmTypes {
        aligned_alloc: options.flag("use-aligned-alloc")?,
        generic_functions: options.flag("use-generic-functions")?,
        ..LlvmTypes::default()
    };
    partial_pass(&[ALONE, &TO_LLVM[1..]], types, Some(options))
}

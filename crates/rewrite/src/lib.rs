//! Changing IR: patterns, the greedy and conversion drivers, passes and pipelines.
//!
//! This crate is internal; depend on `terrace`. It names no dialect but `builtin`.

pub mod analysis;
mod conversion;
mod cycles;
mod equivalence;
mod extension;
mod greedy;
mod instruments;
mod interfaces;
mod merging;
mod pass;
mod passes;
mod pattern;
mod pipeline;
mod regions;
mod speculation;
mod stages;
mod to_standard;

pub use conversion::{
    Conversion, ConversionSet, KeepTypes, Legality, Lowering, TypeConverter, convert, reconcile_casts,
};
pub use extension::Extension;
pub use greedy::{Greedy, RegionSimplification};
pub use instruments::Instruments;
pub use interfaces::{Bound, Comparison, GlobalAddress, LoopBounds, LoopLike, RegionBranch, Structure, ViewLike};
pub use pass::{Pass, PassInfo, PassOption, PassOptions, on_each_body, on_each_body_with};
pub use passes::{Calls, EXTENSION, Inlined, Inlining, PASSES, eliminate_common_subexpressions, inline_selected};
pub use pattern::{Canonicalize, IntoValues, Pattern, PatternSet, Rewriter, Rewritten};
pub use pipeline::Pipeline;
pub use regions::erase_unreachable_blocks;
pub use speculation::{MayTrap, Speculation, is_pure, may_trap};
pub use stages::{Stage, Step, run_stages};
pub use to_standard::ToStandard;

#[doc(hidden)]
pub use terrace_ir as ir;

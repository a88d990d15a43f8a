//! Changing IR: patterns, the greedy and conversion drivers, passes and pipelines.
//!
//! This crate is internal; depend on `terrace`. It names no dialect but `builtin`.

mod conversion;
mod cycles;
mod equivalence;
mod greedy;
mod merging;
mod pass;
mod passes;
mod pattern;
mod pipeline;
mod regions;
mod speculation;
mod to_standard;

pub use conversion::{
    Conversion, ConversionSet, KeepTypes, Legality, Lowering, TypeConverter, convert, reconcile_casts,
};
pub use greedy::{Greedy, RegionSimplification};
pub use pass::{Options, Pass, PassInfo, PassOption, on_each_body, on_each_body_with};
pub use passes::{Calls, Inlined, Inlining, Loop, PASSES, eliminate_common_subexpressions};
pub use pattern::{Canonicalize, IntoValues, Pattern, PatternSet, Rewriter, Rewritten};
pub use pipeline::{Instruments, Pipeline};
pub use regions::erase_unreachable_blocks;
pub use speculation::{MayTrap, Speculation, is_pure, may_trap};
pub use to_standard::{ToStandard, lower_to_standard};

#[doc(hidden)]
pub use terrace_ir as ir;

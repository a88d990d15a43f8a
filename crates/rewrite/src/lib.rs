//! Changing IR: patterns, the greedy and conversion drivers, passes and pipelines.
//!
//! This crate is internal; depend on `terrace`. It names no dialect but `builtin`.

mod conversion;
mod equivalence;
mod greedy;
mod pass;
mod passes;
mod pattern;
mod pipeline;
mod regions;

pub use conversion::{Conversion, ConversionSet, KeepTypes, Legality, Lowering, TypeConverter, convert};
pub use greedy::{Greedy, RegionSimplification};
pub use pass::{Options, Pass, PassInfo, PassOption, on_each_body};
pub use passes::PASSES;
pub use pattern::{Canonicalize, IntoValues, Pattern, PatternSet, Rewriter, Rewritten};
pub use pipeline::{Instruments, Pipeline};

#[doc(hidden)]
pub use terrace_ir as ir;

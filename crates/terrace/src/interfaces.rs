//! What Terrace's passes ask an op. A dialect that answers takes part in them, with no change to Terrace.
//!
//! An op offers an interface with `implements(...)` in its declaration, and a dialect in its list of `interfaces`.
//!
//! | Interface | Offered by | Lets Terrace |
//! | --- | --- | --- |
//! | [`LoopLike`] | An op | Hoist invariant ops out of it |
//! | [`RegionBranch`] | An op | Follow values through its regions, and bufferize the tensors that it carries |
//! | [`ViewLike`] | An op | Find the allocation behind its result |
//! | [`DestinationStyle`] | An op | Tie each result to the operand that it updates |
//! | [`Bufferize`] | An op | Give it buffers for its tensors, in place where that is safe |
//! | [`Inlining`] | A dialect | Inline the functions that hold its ops, and the calls inside its ops |
//! | [`Speculation`], [`MayTrap`] | A dialect | Run an op where the program would not have |
//!
//! Effects on memory are declared on an op's fields, and read with [`Body::effects_on`](crate::ir::Body::effects_on).
//!
//! ```
//! mod buffer {
//!     use terrace::declare::{Dialect, class::AnyMemRef, ops};
//!     use terrace::interfaces::{Inlining, ViewLike};
//!
//!     pub static DIALECT: Dialect = Dialect { ops: &[OPS], interfaces: &[&Inlining::OPS], ..Dialect::named("buffer") };
//!
//!     ops! {
//!         #[op("buffer.pin", traits(Pure), implements(ViewLike::FIRST))]
//!         #[format("$source attr-dict `:` type($source)")]
//!         struct Pin<T: AnyMemRef> {
//!             source: Operand<T>,
//!             result: Def<T>,
//!         }
//!     }
//! }
//!
//! let mut module = terrace::Compiler::new().with_dialect(&buffer::DIALECT).parse(
//!     "pin.mlir",
//!     "func.func private @pin(%m: memref<4xf32>) -> memref<4xf32> {
//!        %pinned = buffer.pin %m : memref<4xf32>
//!        return %pinned : memref<4xf32>
//!      }
//!      func.func @f(%m: memref<4xf32>) -> memref<4xf32> {
//!        %pinned = call @pin(%m) : (memref<4xf32>) -> memref<4xf32>
//!        return %pinned : memref<4xf32>
//!      }",
//! )?;
//! module.run_passes("inline")?;
//! assert!(!module.to_string().contains("call"));
//! # Ok::<(), terrace::Error>(())
//! ```

pub use terrace_dialects::bufferization::{BufferRewrite, Bufferize, Relation, TensorAccess};
pub use terrace_dialects::shaping::DestinationStyle;
pub use terrace_rewrite::analysis::views::may_alias;
pub use terrace_rewrite::{
    Bound, Comparison, Inlining, LoopBounds, LoopLike, MayTrap, RegionBranch, Speculation, Structure, ViewLike,
};

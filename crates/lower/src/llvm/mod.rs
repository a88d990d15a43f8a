//! What all lowerings to the llvm dialect share.

mod descriptor;
mod elementwise;
mod pass;
mod runtime;
mod types;

use terrace_rewrite::Lowering;

pub use descriptor::{Descriptor, Unranked};
pub use elementwise::{elementwise, fast_math, one_to_one, try_elementwise};
pub use pass::{INDEX_BITWIDTH, ToLlvm, TypeToLlvm, legality, partial_pass};
pub(crate) use pass::{TO_LLVM_PASS, dialect_conversions};
pub use runtime::{abort_unless, call_extern, choose, fail_unless, in_entry_block, repeat};
pub use types::LlvmTypes;

pub type Cx<'a> = Lowering<'a, LlvmTypes>;

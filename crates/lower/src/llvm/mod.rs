//! What all lowerings to the llvm dialect share.

mod descriptor;
mod elementwise;
mod pass;
mod runtime;
mod types;

use terrace_rewrite::Lowering;

pub use descriptor::{Descriptor, Unranked};
pub use elementwise::{elementwise, fast_math, one_to_one, try_elementwise};
pub(crate) use pass::TO_LLVM_PASS;
pub use pass::{INDEX_BITWIDTH, ToLlvm, TypeToLlvm, dialect_conversions, legality, must_be_llvm, partial_pass};
pub use runtime::{abort_unless, call_extern, choose, fail_unless, in_entry_block, repeat};
pub use types::{LlvmTypes, MemberToLlvm};

pub type Cx<'a> = Lowering<'a, LlvmTypes>;

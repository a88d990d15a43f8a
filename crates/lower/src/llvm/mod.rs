//! What all lowerings to the llvm dialect share.

mod control;
mod descriptor;
mod elementwise;
mod enums;
mod integers;
mod interfaces;
mod types;

use terrace_rewrite::Lowering;

pub use control::{abort_unless, call_extern, choose, declare_extern, fail_unless, in_entry_block, repeat};
pub use descriptor::{Descriptor, Unranked};
pub use elementwise::{elementwise, one_to_one, try_elementwise};
pub use enums::{fast_math, float_predicate, int_predicate, overflow_flags};
pub use integers::{LlvmOps, resize};
pub(crate) use interfaces::Conversions;
pub use interfaces::{LoweredLater, ToLlvm, TypeToLlvm, dialect_conversions, legality, must_be_llvm};
pub use types::{LlvmTypes, MemberToLlvm};

pub type Cx<'a> = Lowering<'a, LlvmTypes>;

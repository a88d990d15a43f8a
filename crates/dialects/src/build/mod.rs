//! Index arithmetic, conditions and loops that fold as they are built, so one generator serves static and dynamic sizes.
//!
//! An index is a [`Mixed`](crate::mixed::Mixed). Rust's operators make a [`Formula`] of indices, which becomes `arith`
//! ops. A conversion to another dialect gets the same folds by implementing [`IndexOps`].

mod flag;
mod index;
mod loops;

pub use flag::Flag;
pub use index::{ArithOps, Arithmetic, Formula, IndexOps, Operator};
pub use loops::{Span, for_carrying, for_each, for_each_block, strip_mine};

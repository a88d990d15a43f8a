//! The ops of the `hlfir` dialect, one file for each subject.

mod expressions;
mod ordered;
mod reductions;
mod strings;
mod transformations;
mod variables;

use terrace_dialects::arith;
use terrace_ir::{DYNAMIC, Dialect};

pub use expressions::*;
pub use ordered::*;
pub use reductions::*;
pub use strings::*;
pub use transformations::*;
pub use variables::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[expressions::OPS, ordered::OPS, reductions::OPS, strings::OPS, transformations::OPS, variables::OPS],
    types: &[&crate::types::EXPR],
    materialize: arith::materialize,
    ..Dialect::named("hlfir")
};

/// Whether two extents of types may be the same at run time.
fn may_agree(x: i64, y: i64) -> bool {
    x == y || x == DYNAMIC || y == DYNAMIC
}

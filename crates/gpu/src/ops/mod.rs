//! The ops, by topic.

mod collective;
mod function;
mod host;
mod ids;
mod launch;
mod matrix;
mod sparse;

use terrace_ir::OpKind;

pub use collective::*;
pub use function::*;
pub use host::*;
pub use ids::*;
pub use launch::*;

pub(crate) const ALL: &[&[OpKind]] =
    &[ids::OPS, function::OPS, launch::OPS, collective::OPS, host::OPS, matrix::OPS, sparse::OPS];

/// Whether `kind` is an op on fragments of matrices, or one of the sparse library.
pub fn needs_library(kind: OpKind) -> bool {
    matrix::OPS.contains(&kind) || sparse::OPS.contains(&kind)
}

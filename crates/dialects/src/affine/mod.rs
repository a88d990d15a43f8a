//! The `affine` dialect: loops, conditions and accesses whose indices are affine expressions.

mod access;
mod application;
mod arithmetic;
mod canonicalize;
mod compose;
mod control;
mod dma;
mod indexing;
mod parallel;
mod ranges;
mod roles;
mod syntax;

use terrace_ir::Dialect;
use terrace_rewrite::Canonicalize;

pub use access::*;
pub use application::Application;
pub use arithmetic::*;
pub use control::*;
pub use dma::*;
pub use indexing::*;
pub use parallel::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[arithmetic::OPS, control::OPS, parallel::OPS, access::OPS, dma::OPS, indexing::OPS],
    materialize: crate::arith::materialize,
    interfaces: &[&Canonicalize(canonicalize::PATTERNS)],
    ..Dialect::named("affine")
};

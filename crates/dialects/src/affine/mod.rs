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

use terrace_ir::{Body, Dialect, Op, PrintsLocally, Traits};
use terrace_rewrite::{Canonicalize, Inlining, Speculation};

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
    interfaces: &[&PrintsLocally, &Canonicalize(canonicalize::PATTERNS), &INLINING, &Speculation(is_speculatable)],
    ..Dialect::named("affine")
};

const INLINING: Inlining = Inlining {
    can_copy: |_, host| host.has(Traits::AffineScope) || *host.dialect() == DIALECT,
    can_host: roles::survive_inlining,
    calls: None,
};

/// With another step, a loop's counter may wrap around for ever.
fn is_speculatable(ir: &Body, op: Op) -> bool {
    ir.is::<If>(op) || ir.is::<Parallel>(op) || ir.view::<For>(op).is_some_and(|it| it.step == 1)
}

/// Whether `op` comes after the ops of its block that it uses. In a graph region it need not, and
/// a rewrite that looked through such ops could go round a cycle for ever.
fn follows_operands(ir: &Body, op: Op) -> bool {
    let sources = ir.operands(op).iter().filter_map(|&operand| ir.def_op(operand));
    sources.filter(|&source| ir.block_of(source) == ir.block_of(op)).all(|source| ir.comes_before(source, op))
}

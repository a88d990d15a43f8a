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

use terrace_ir::{AffineExpr, AffineKind, AffineOp, Body, Dialect, Op, PrintsLocally, Traits};
use terrace_rewrite::{Canonicalize, Inlining, MayTrap, Speculation};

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
    interfaces: &[
        &PrintsLocally,
        &Canonicalize(canonicalize::PATTERNS),
        &INLINING,
        &Speculation(is_speculatable),
        &MayTrap(may_trap),
    ],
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

fn may_trap(ir: &Body, op: Op) -> bool {
    if let Some(op) = ir.view::<DelinearizeIndex>(op) {
        return op.dynamic_basis.iter().any(|&size| ir.constant_i64(size).is_none_or(|size| size <= 0));
    }
    let mut maps = ir
        .props(op)
        .iter()
        .flatten()
        .filter_map(|prop| prop.as_affine_map().or_else(|| Some(prop.as_integer_set()?.constraints())));
    let branches = !ir.regions(op).is_empty();
    let carried = ir.view::<For>(op).map_or(0, |op| op.inits.len());
    let inputs = &ir.operands(op)[..ir.operands(op).len() - carried];
    maps.any(|map| map.results().iter().any(|&result| has_unsafe_divisor(result)))
        || branches && inputs.iter().any(|&input| crate::poison::may_be_poison(ir, input, op))
}

fn has_unsafe_divisor(expr: AffineExpr) -> bool {
    expr.any(&mut |part| match part.kind() {
        AffineKind::Binary(AffineOp::Mod | AffineOp::FloorDiv | AffineOp::CeilDiv, _, divisor) => {
            divisor.as_constant().is_none_or(|divisor| divisor <= 0)
        }
        _ => false,
    })
}

/// Whether `op` comes after the ops of its block that it uses. In a graph region it need not, and
/// a rewrite that looked through such ops could go round a cycle for ever.
fn follows_operands(ir: &Body, op: Op) -> bool {
    let sources = ir.operands(op).iter().filter_map(|&operand| ir.def_op(operand));
    sources.filter(|&source| ir.block_of(source) == ir.block_of(op)).all(|source| ir.comes_before(source, op))
}

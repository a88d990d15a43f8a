//! The `scf` dialect: loops and conditionals whose bodies are regions.

mod branches;
mod build;
mod canonicalize;
mod forall;
mod loops;
mod parallel;
mod syntax;
mod trip_count;

use terrace_ir::class::AnyType;
use terrace_ir::{Block, Body, Dialect, Op, Region, Result, Value, Values, Verifier, View, bail, ensure, ops};
use terrace_rewrite::{Canonicalize, Inlining, MayTrap, Speculation};

pub use branches::*;
pub use build::*;
pub use forall::*;
pub use loops::*;
pub use parallel::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[OPS, branches::OPS, loops::OPS, parallel::OPS, forall::OPS],
    materialize: crate::arith::materialize,
    interfaces: &[
        &Canonicalize(canonicalize::PATTERNS),
        &Inlining::OPS_AND_REGIONS,
        &Speculation(is_speculatable),
        &MayTrap(may_trap),
    ],
    ..Dialect::named("scf")
};

/// With another step, a loop's counter may wrap around for ever.
fn is_speculatable(ir: &Body, op: Op) -> bool {
    ir.is::<If>(op) || ir.view::<For>(op).is_some_and(|it| ir.constant_i64(it.step) == Some(1))
}

/// A branch on poison is undefined.
fn may_trap(ir: &Body, op: Op) -> bool {
    let tested = if ir.is::<For>(op) { 2 } else { usize::from(ir.is::<If>(op)) };
    ir.operands(op)[..tested].iter().any(|&value| crate::poison::may_be_poison(ir, value, op))
}

ops! {
    /// Ends a region, and hands values to the next iteration or to the results of the op around it.
    ///
    ///     %r = scf.execute_region -> i32 {
    ///       %one = arith.constant 1 : i32
    ///       scf.yield %one : i32
    ///     }
    #[op("scf.yield", traits(Pure, Terminator, ReturnLike), parent(ExecuteRegion, For, If, IndexSwitch, While))]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Yield {
        values: Vec<Operand<AnyType>>,
    }
}

/// The first block of a region that must have one.
pub fn block(ir: &Body, region: Region) -> Block {
    ir.entry(region).expect("a verified region has a block")
}

/// The op that ends a region that must have one.
pub fn terminator(ir: &Body, region: Region) -> Op {
    ir.last_block(region).and_then(|block| ir.last_op(block)).expect("a verified region has a terminator")
}

/// The operands of the op that ends `region`; none if it is empty.
pub fn yielded(ir: &Body, region: Region) -> Values {
    ir.entry(region).map_or_else(Values::new, |_| ir.operands(terminator(ir, region)).into())
}

/// Erases the op that ends `region`, and returns its operands.
pub fn take_yielded(ir: &mut Body, region: Region) -> Values {
    let values = yielded(ir, region);
    ir.erase_op(terminator(ir, region));
    values
}

/// The op that ends `region`, which must be a `V`.
fn ending<V: View>(what: &str, region: Region, v: &Verifier<'_>) -> Result<V> {
    let last = v.entry(region).and_then(|block| v.last_op(block));
    let Some(found) = last.and_then(|last| v.view(last)) else { bail!("expects {what} to end with '{}'", V::KIND) };
    Ok(found)
}

/// Checks that the values `sent` can stand for those `received`. Each list comes with its name.
fn check_flow((source, sent): (&str, &[Value]), (target, received): (&str, &[Value]), v: &Verifier<'_>) -> Result {
    ensure!(sent.len() == received.len(), "has {} {source}s for {} {target}s", sent.len(), received.len());
    for (index, (&sent, &received)) in sent.iter().zip(received).enumerate() {
        let (sent, received) = (v.ty(sent), v.ty(received));
        ensure!(sent == received, "{source} #{index} has type '{sent}', but {target} #{index} has type '{received}'");
    }
    Ok(())
}

//! The `arith` dialect: integer and float arithmetic on scalars, vectors and tensors.

mod attrs;
mod canonicalize;
mod cast;
mod compare;
mod constant;
mod float;
mod integer;

use terrace_ir::{Body, Dialect, Int, Op, PrintsLocally, Value};
use terrace_rewrite::{Canonicalize, Inlining, MayTrap, Speculation};

pub use attrs::*;
pub use cast::*;
pub use compare::*;
pub use constant::*;
pub use float::*;
pub use integer::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[constant::OPS, integer::OPS, float::OPS, cast::OPS, compare::OPS],
    attrs: &[FastMath::DEF, Overflow::DEF],
    materialize,
    interfaces: &[
        &PrintsLocally,
        &Canonicalize(canonicalize::PATTERNS),
        &Inlining::OPS,
        &Speculation(is_speculatable),
        &MayTrap(may_trap),
    ],
    ..Dialect::named("arith")
};

fn is_speculatable(ir: &Body, op: Op) -> bool {
    let is_signed = ir.is::<DivSI>(op) || ir.is::<CeilDivSI>(op);
    (is_signed || ir.is::<DivUI>(op) || ir.is::<CeilDivUI>(op)) && is_safe_divisor(ir, ir.operands(op)[1], is_signed)
}

fn may_trap(ir: &Body, op: Op) -> bool {
    let is_signed = ir.is::<FloorDivSI>(op) || ir.is::<RemSI>(op);
    (is_signed || ir.is::<RemUI>(op)) && !is_safe_divisor(ir, ir.operands(op)[1], is_signed)
}

/// Whether any number can be divided by `divisor`.
pub(crate) fn is_safe_divisor(ir: &Body, divisor: Value, is_signed: bool) -> bool {
    let is_safe = |int: Int| !(int.is_zero() || is_signed && int.is_all_ones());
    ir.constant(divisor).is_some_and(|attr| match attr.as_uniform_int() {
        Some(int) => is_safe(int),
        None => attr.as_dense().is_some_and(|dense| dense.bit_patterns().all(is_safe)),
    })
}

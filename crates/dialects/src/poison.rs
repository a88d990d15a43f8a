//! Which values cannot be poison, so that a branch on them may move to where the program had none.

use terrace_ir::{Body, Op, Read, Value};
use terrace_rewrite::{LoopLike, RegionBranch};

use crate::arith::{self, Overflow};
use crate::{memref, tensor, ub};

/// How many ops deep a value's operands are followed.
const DEPTH: u32 = 6;

/// Whether `value` may be poison just before `at`. An argument of a function may be: inlining joins it to its caller.
pub(crate) fn may_be_poison(ir: &Body, value: Value, at: Op) -> bool {
    !is_defined(ir, value, at, DEPTH)
}

fn is_defined(ir: &Body, value: Value, at: Op, depth: u32) -> bool {
    if let Some(constant) = ir.constant(value) {
        return !ub::is_poison(constant);
    }
    if ir.ancestors(at).skip(1).any(|around| branches_on(ir, around, value)) {
        return true;
    }
    let Some(op) = ir.def_op(value) else { return LoopLike::of_induction_variable(ir, value).is_some() };
    if ir.is::<memref::Dim>(op) || ir.is::<tensor::Dim>(op) {
        return true;
    }
    depth > 0
        && only_passes_poison_on(ir, op)
        && ir.operands(op).iter().all(|&operand| is_defined(ir, operand, at, depth - 1))
}

/// Whether `op` has branched on `value` by the time that one of its regions runs.
fn branches_on(ir: &Body, op: Op, value: Value) -> bool {
    RegionBranch::of(ir, op).is_some_and(|branch| ir.operands(op)[..branch.tested_operands].contains(&value))
}

/// Whether `op` gives poison only if an operand is poison.
fn only_passes_poison_on(ir: &Body, op: Op) -> bool {
    if ir.is::<arith::AddI>(op) || ir.is::<arith::SubI>(op) || ir.is::<arith::MulI>(op) {
        return arith::WrappingBinary::read(ir, op).overflow == Overflow::NONE;
    }
    ir.is::<arith::CmpI>(op)
        || ir.is::<arith::AndI>(op)
        || ir.is::<arith::OrI>(op)
        || ir.is::<arith::XOrI>(op)
        || ir.is::<arith::Select>(op)
        || ir.is::<arith::ExtSI>(op)
        || ir.is::<arith::ExtUI>(op)
        || ir.is::<arith::IndexCast>(op)
        || ir.is::<arith::IndexCastUI>(op)
}

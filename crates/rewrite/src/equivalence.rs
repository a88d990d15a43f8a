//! Whether two ops compute the same thing.

use std::hash::BuildHasher;

use terrace_ir::{Block, Body, Mapping, Op, Region, Traits, Value, Values};

/// Equal for ops that are [`equivalent`].
pub(crate) fn hash(ir: &Body, op: Op) -> u64 {
    let state = foldhash::fast::FixedState::default();
    let operands = if ir.kind(op).has(Traits::Commutative) {
        ir.operands(op).iter().fold(0, |sum: u64, operand| sum.wrapping_add(state.hash_one(operand)))
    } else {
        state.hash_one(ir.operands(op))
    };
    state.hash_one((ir.kind(op), ir.props(op), ir.attrs(op), ir.result_types(op), operands))
}

/// Whether the ops differ only in locations, and in the order of commutative operands.
pub(crate) fn equivalent(ir: &Body, a: Op, b: Op) -> bool {
    same_op(ir, a, b, &mut Mapping::default())
}

/// `mapping` takes what `a` has defined so far to its counterpart in `b`.
fn same_op(ir: &Body, a: Op, b: Op, mapping: &mut Mapping) -> bool {
    let outline = |op| (ir.kind(op), ir.props(op), ir.attrs(op), ir.result_types(op), ir.regions(op).len());
    if outline(a) != outline(b) || ir.is_stub(a) || !ir.successors(a).is_empty() {
        return false;
    }
    let operands: Values = ir.operands(a).iter().map(|&operand| mapping.value(operand)).collect();
    let count = |values: &[Value], value: &Value| values.iter().filter(|&other| other == value).count();
    let is_reordered = || {
        operands.len() == ir.operands(b).len()
            && operands.iter().all(|value| count(&operands, value) == count(ir.operands(b), value))
    };
    (operands[..] == *ir.operands(b) || (ir.kind(a).has(Traits::Commutative) && is_reordered()))
        && ir.regions(a).iter().zip(ir.regions(b)).all(|(&a, &b)| same_region(ir, a, b, mapping))
}

fn same_region(ir: &Body, a: Region, b: Region, mapping: &mut Mapping) -> bool {
    ir.blocks(a).count() == ir.blocks(b).count()
        && ir.blocks(a).zip(ir.blocks(b)).all(|(a, b)| same_block(ir, a, b, mapping))
}

fn same_block(ir: &Body, a: Block, b: Block, mapping: &mut Mapping) -> bool {
    mapping.map_all(ir.args(a), ir.args(b));
    ir.types(ir.args(a)) == ir.types(ir.args(b))
        && ir.ops(a).count() == ir.ops(b).count()
        && ir.ops(a).zip(ir.ops(b)).all(|(a, b)| {
            mapping.map_all(ir.results(a), ir.results(b));
            same_op(ir, a, b, mapping)
        })
}

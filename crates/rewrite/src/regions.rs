//! Cleaning up control flow: unreachable blocks, dead ops and dead block arguments.

use terrace_ir::{Block, Body, Definition, IdMap, Op, SmallVec, Use, Value, Values};

/// Returns whether anything inside `root` changed.
pub(crate) fn simplify(ir: &mut Body, root: Op) -> bool {
    erase_unreachable_blocks(ir, root) | erase_dead_code(ir, root)
}

/// Returns whether there were any inside `root`.
pub fn erase_unreachable_blocks(ir: &mut Body, root: Op) -> bool {
    let changes = ir.changes();
    let (mut reachable, mut pending) = (IdMap::<Block, bool>::default(), Vec::new());
    for region in ir.branching_regions(root) {
        if ir.region_owner(region).is_some_and(|owner| ir.is_erased(owner)) {
            continue;
        }
        pending.extend(ir.entry(region));
        while let Some(block) = pending.pop() {
            if !reachable.set(block, true) {
                pending.extend_from_slice(ir.block_successors(block));
            }
        }
        let unreachable: Vec<Block> = ir.blocks(region).filter(|&block| !reachable.get(block)).collect();
        unreachable.into_iter().for_each(|block| ir.erase_block(block));
    }
    ir.changes() != changes
}

/// What must stay. A value passed along an edge is live only if the argument that takes it is.
#[derive(Default)]
struct Liveness {
    ops: IdMap<Op, bool>,
    values: IdMap<Value, bool>,
    pending: Vec<Value>,
}

impl Liveness {
    #[inline]
    fn keep_value(&mut self, value: Value) {
        if !self.values.set(value, true) {
            self.pending.push(value);
        }
    }

    #[inline]
    fn keep_op(&mut self, ir: &Body, op: Op) {
        if self.ops.set(op, true) {
            return;
        }
        if ir.successors(op).is_empty() {
            ir.operands(op).iter().for_each(|&operand| self.keep_value(operand));
        } else {
            self.keep_branch(ir, op);
        }
    }

    #[inline(never)]
    fn keep_branch(&mut self, ir: &Body, op: Op) {
        let mut is_passed = SmallVec::<[bool; 16]>::from_elem(false, ir.operands(op).len());
        for (index, &block) in ir.successors(op).iter().enumerate() {
            match ir.edge_range(Use { op, index }) {
                Some(range) => is_passed[range].fill(true),
                None => ir.args(block).iter().for_each(|&argument| self.keep_value(argument)),
            }
        }
        for (index, &operand) in ir.operands(op).iter().enumerate() {
            if !is_passed[index] {
                self.keep_value(operand);
            }
        }
    }

    fn propagate(&mut self, ir: &Body) {
        while let Some(value) = self.pending.pop() {
            if ir.def_op(value).is_some_and(|op| self.ops.get(op)) {
                continue;
            }
            match ir.definition(value) {
                Definition::Result(op, _) => self.keep_op(ir, op),
                Definition::Argument(block, index) => {
                    ir.edges_into(block)
                        .filter_map(|edge| ir.edge_operands(edge))
                        .for_each(|passed| self.keep_value(passed[index]));
                }
            }
        }
    }
}

/// Unlike erasing unused ops, this also finds dead cycles through block arguments.
fn erase_dead_code(ir: &mut Body, root: Op) -> bool {
    let changes = ir.changes();
    let ops = ir.pre_order(root);
    let mut live = Liveness { pending: Vec::with_capacity(ops.len()), ..Liveness::default() };
    live.ops.make_room(ir.ops_made());
    live.values.make_room(ir.values_made());
    // Last to first, nearly every op is found live before what it uses, and memory is read in order.
    for &op in ops.iter().rev() {
        if op == root || ir.results(op).iter().any(|&result| live.values.get(result)) || !ir.is_removable(op) {
            live.keep_op(ir, op);
        }
    }
    live.propagate(ir);
    let blocks: Vec<Block> =
        ir.branching_regions(root).into_iter().flat_map(|region| ir.blocks(region).skip(1)).collect();
    for block in blocks {
        retain_arguments(ir, block, |argument| live.values.get(argument));
    }
    ops.into_iter().rev().filter(|&op| !live.ops.get(op)).for_each(|op| ir.erase_op(op));
    ir.changes() != changes
}

/// Drops the arguments of `block` that fail `keep`, and what its predecessors pass for them.
pub(crate) fn retain_arguments(ir: &mut Body, block: Block, keep: impl Fn(Value) -> bool) {
    if ir.args(block).iter().all(|&argument| keep(argument)) {
        return;
    }
    let is_kept: Vec<bool> = ir.args(block).iter().map(|&argument| keep(argument)).collect();
    let survivors = |values: &[Value]| -> Values {
        values.iter().zip(&is_kept).filter(|pair| *pair.1).map(|pair| *pair.0).collect()
    };
    for edge in ir.edges_into(block).collect::<Vec<_>>() {
        ir.edge_operands(edge).map(survivors).into_iter().for_each(|passed| ir.set_edge_operands(edge, &passed));
    }
    ir.set_args(block, &survivors(ir.args(block)));
}

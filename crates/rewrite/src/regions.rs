//! Cleaning up control flow: unreachable blocks, dead ops and dead block arguments.

use terrace_ir::{Block, Body, Definition, IdMap, Op, Region, Use, Value, Values};

/// Returns whether anything inside `root` changed.
pub(crate) fn simplify(ir: &mut Body, root: Op) -> bool {
    erase_unreachable_blocks(ir, root) | erase_dead_code(ir, root)
}

fn regions_with_branches(ir: &Body, root: Op) -> Vec<Region> {
    ir.walk(root)
        .flat_map(|op| ir.regions(op))
        .copied()
        .filter(|&region| ir.entry(region) != ir.last_block(region))
        .collect()
}

/// Returns whether there were any inside `root`.
pub fn erase_unreachable_blocks(ir: &mut Body, root: Op) -> bool {
    let changes = ir.changes();
    let mut reachable = IdMap::<Block, bool>::default();
    // Innermost first, so that no region is visited after its op is gone.
    for region in regions_with_branches(ir, root).into_iter().rev() {
        ir.reverse_post_order(region).into_iter().for_each(|block| _ = reachable.set(block, true));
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
    fn keep_value(&mut self, value: Value) {
        if !self.values.set(value, true) {
            self.pending.push(value);
        }
    }

    fn keep_op(&mut self, ir: &Body, op: Op) {
        if self.ops.set(op, true) {
            return;
        }
        let mut is_passed = vec![false; if ir.successors(op).is_empty() { 0 } else { ir.operands(op).len() }];
        for (index, &block) in ir.successors(op).iter().enumerate() {
            match ir.edge_range(Use { op, index }) {
                Some(range) => is_passed[range].fill(true),
                None => ir.args(block).iter().for_each(|&argument| self.keep_value(argument)),
            }
        }
        for (index, &operand) in ir.operands(op).iter().enumerate() {
            if is_passed.get(index) != Some(&true) {
                self.keep_value(operand);
            }
        }
    }

    fn propagate(&mut self, ir: &Body) {
        while let Some(value) = self.pending.pop() {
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
    let mut live = Liveness::default();
    ops.iter().filter(|&&op| op == root || !ir.is_removable(op)).for_each(|&op| live.keep_op(ir, op));
    live.propagate(ir);
    let blocks: Vec<Block> =
        regions_with_branches(ir, root).into_iter().flat_map(|region| ir.blocks(region).skip(1)).collect();
    for block in blocks {
        let is_live: Vec<bool> = ir.args(block).iter().map(|&argument| live.values.get(argument)).collect();
        if !is_live.contains(&false) {
            continue;
        }
        let survivors = |values: &[Value]| -> Values {
            values.iter().zip(&is_live).filter(|pair| *pair.1).map(|pair| *pair.0).collect()
        };
        for edge in ir.edges_into(block).collect::<Vec<_>>() {
            ir.edge_operands(edge).map(survivors).into_iter().for_each(|passed| ir.set_edge_operands(edge, &passed));
        }
        ir.set_args(block, &survivors(ir.args(block)));
    }
    ops.into_iter().rev().filter(|&op| !live.ops.get(op)).for_each(|op| ir.erase_op(op));
    ir.changes() != changes
}

//! Which ops of a function run again and again on one thread.

use terrace_ir::{Block, Body, IdMap, Op};
use terrace_rewrite::{LoopLike, RegionBranch};

use super::has_own_stack;

pub(super) struct Loops {
    /// Whether a path leads from a block back to it.
    is_in_cycle: IdMap<Block, bool>,
}

impl Loops {
    pub fn of(ir: &Body) -> Loops {
        // In reverse post-order, what reaches a block and is not yet taken is its strongly connected component.
        let (mut is_taken, mut is_in_cycle) = (IdMap::<Block, bool>::default(), IdMap::default());
        let frames = ir.walk(ir.root()).filter(|&op| has_own_stack(ir, op)).flat_map(|op| ir.regions(op));
        for header in frames.flat_map(|&region| ir.reverse_post_order(region)) {
            if is_taken.get(header) {
                continue;
            }
            let mut pending: Vec<Block> = ir.predecessors(header).collect();
            while let Some(block) = pending.pop() {
                if !is_taken.set(block, true) {
                    is_in_cycle.set(block, true);
                    pending.extend(ir.predecessors(block));
                }
            }
            is_taken.set(header, true);
        }
        Loops { is_in_cycle }
    }

    /// Whether `op` is in a loop, and in nothing that might run it on several threads or free its stack.
    pub fn repeat(&self, ir: &Body, op: Op) -> bool {
        let mut repeats = false;
        for outer in ir.ancestors(op).take_while(|&outer| !has_own_stack(ir, outer)) {
            let is_loop = LoopLike::of(ir, outer).is_some_and(|looping| !(looping.is_parallel)(ir, outer));
            if outer != op && !is_loop && !RegionBranch::is_conditional(ir, outer) {
                return false;
            }
            repeats |= is_loop || ir.block_of(outer).is_some_and(|block| self.is_in_cycle.get(block));
        }
        repeats
    }
}

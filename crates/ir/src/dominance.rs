//! Which blocks, ops and values dominate which.

use foldhash::HashMap;

use crate::{Block, Body, Definition, IdMap, Op, Region, Traits, Value};

/// The dominator tree of one region's reachable blocks.
pub struct DominatorTree {
    /// In reverse post-order; the tables below are by position in it.
    blocks: Vec<Block>,
    positions: HashMap<Block, usize>,
    parents: Vec<usize>,
}

#[doc(hidden)]
impl Body {
    /// The blocks reachable from the region's entry, each before its successors but for back edges.
    pub fn reverse_post_order(&self, region: Region) -> Vec<Block> {
        let count = self.blocks(region).count();
        let mut order = Vec::with_capacity(count);
        let mut seen = foldhash::HashSet::with_capacity_and_hasher(count, Default::default());
        seen.extend(self.entry(region));
        let mut stack: Vec<_> =
            self.entry(region).map(|entry| (entry, self.block_successors(entry).iter())).into_iter().collect();
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|&&next| seen.insert(next)) {
                Some(&next) => stack.push((next, self.block_successors(next).iter())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Whether values in the region must be defined before they are used.
    pub fn has_ssa_dominance(&self, region: Region) -> bool {
        !self.has_one_block(region)
            || !self.region_owner(region).is_some_and(|op| self.kind(op).might_have(Traits::GraphRegions))
    }
}

impl DominatorTree {
    /// By the iteration of Cooper, Harvey and Kennedy.
    pub fn new(ir: &Body, region: Region) -> DominatorTree {
        const UNSET: usize = usize::MAX;
        let blocks = ir.reverse_post_order(region);
        let positions: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let mut parents: Vec<usize> = (0..blocks.len()).map(|position| if position == 0 { 0 } else { UNSET }).collect();
        let mut predecessors = Vec::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (position, &block) in blocks.iter().enumerate().skip(1) {
                predecessors.extend(
                    ir.predecessors(block)
                        .filter_map(|from| positions.get(&from).copied())
                        .filter(|&from| parents[from] != UNSET),
                );
                // Latest first, so that a join of many blocks climbs the tree once.
                predecessors.sort_unstable();
                let common = predecessors.drain(..).rev().reduce(|mut a, mut b| {
                    while a != b {
                        if a > b { a = parents[a] } else { b = parents[b] }
                    }
                    a
                });
                let common = common.expect("a reachable block follows a predecessor");
                changed |= std::mem::replace(&mut parents[position], common) != common;
            }
        }
        DominatorTree { blocks, positions, parents }
    }

    /// The nearest block that dominates `block`; none for the entry or an unreachable block.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.positions
            .get(&block)
            .filter(|&&position| position > 0)
            .map(|&position| self.blocks[self.parents[position]])
    }

    /// Each block with the size of its subtree, which follows it directly.
    pub fn pre_order(&self) -> Vec<(Block, usize)> {
        let mut sizes = vec![1; self.blocks.len()];
        for position in (1..sizes.len()).rev() {
            sizes[self.parents[position]] += sizes[position];
        }
        let mut order: Vec<_> = self.blocks.iter().copied().zip(sizes.iter().copied()).collect();
        let mut next_child = vec![1; sizes.len()];
        for position in 1..sizes.len() {
            let place = next_child[self.parents[position]];
            next_child[self.parents[position]] += sizes[position];
            next_child[position] = place + 1;
            order[place] = (self.blocks[position], sizes[position]);
        }
        order
    }
}

/// Answers dominance queries about one body, until its control flow changes.
#[derive(Default)]
pub struct Dominance {
    analysed: IdMap<Region, bool>,
    /// The positions that each block's subtree spans; empty for an unreachable block.
    subtrees: IdMap<Block, (u32, u32)>,
}

impl Dominance {
    fn subtree(&mut self, ir: &Body, block: Block) -> (u32, u32) {
        if let Some(region) = ir.block_region(block).filter(|&region| !self.analysed.set(region, true)) {
            for (start, (block, size)) in (0..).zip(DominatorTree::new(ir, region).pre_order()) {
                self.subtrees.set(block, (start, start + size as u32));
            }
        }
        self.subtrees.get(block)
    }

    pub fn is_reachable(&mut self, ir: &Body, block: Block) -> bool {
        ir.is_entry(block) || self.subtree(ir, block).1 != 0
    }

    /// For two blocks of one region. Every block dominates itself, and those that are unreachable.
    pub fn block_dominates(&mut self, ir: &Body, a: Block, b: Block) -> bool {
        if a == b || ir.is_entry(a) {
            return true;
        }
        let ((start, end), (position, b_end)) = (self.subtree(ir, a), self.subtree(ir, b));
        b_end == 0 || (start..end).contains(&position)
    }

    /// Whether `value` may be used by `user`.
    #[inline]
    pub fn value_dominates(&mut self, ir: &Body, value: Value, user: Op) -> bool {
        if let Some(op) = ir.def_op(value).filter(|&op| ir.is_erased(op) || ir.precedes_in_block(op, user)) {
            return !ir.is_erased(op);
        }
        match ir.definition(value) {
            Definition::Result(op, _) => self.op_dominates(ir, op, user),
            Definition::Argument(block, _) => self.reaches(ir, block, user).is_some(),
        }
    }

    /// Whether `a` is finished on every path to `b`.
    #[inline]
    pub fn op_dominates(&mut self, ir: &Body, a: Op, b: Op) -> bool {
        let Some(block) = ir.block_of(a) else { return false };
        self.reaches(ir, block, b).is_some_and(|b| {
            ir.block_of(b) != Some(block)
                || ir.comes_before(a, b)
                || ir.block_region(block).is_some_and(|region| !ir.has_ssa_dominance(region))
        })
    }

    /// The ancestor of `op` in the region of `block`, if `block` dominates the block of that.
    #[inline]
    fn reaches(&mut self, ir: &Body, block: Block, op: Op) -> Option<Op> {
        let region = ir.block_region(block);
        let op = ir.ancestors(op).find(|&op| ir.region_of(op) == region)?;
        self.block_dominates(ir, block, ir.block_of(op)?).then_some(op)
    }
}

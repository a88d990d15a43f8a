//! Visiting nested ops. A walk stops at stubs: their insides are another body.

use std::iter::successors;

use crate::{Block, Body, Op, Region};

impl Body {
    /// The first op in `block`, in a later block of its region, or in a later region of its op.
    fn first_op_from(&self, block: Option<Block>, later_regions: &[Region]) -> Option<Op> {
        let blocks = successors(block, |&block| self.next_block(block));
        blocks
            .chain(later_regions.iter().flat_map(|&region| self.blocks(region)))
            .find_map(|block| self.first_op(block))
    }

    #[inline]
    fn first_child(&self, op: Op) -> Option<Op> {
        let regions = self.regions(op);
        if regions.is_empty() { None } else { self.first_op_from(None, regions) }
    }

    /// The next op with the same parent.
    #[inline]
    fn next_sibling(&self, op: Op) -> Option<Op> {
        self.next_op(op).or_else(|| {
            let block = self.block_of(op)?;
            let region = self.block_region(block)?;
            let regions = self.regions(self.region_owner(region)?);
            let position = regions.iter().position(|&other| other == region)?;
            self.first_op_from(self.next_block(block), &regions[position + 1..])
        })
    }

    /// `root` and every op inside it, in the order of the text. It does not enter [nested bodies](Body::inner).
    pub fn walk(&self, root: Op) -> impl Iterator<Item = Op> {
        let mut cursor = Some(root);
        std::iter::from_fn(move || {
            let op = cursor?;
            let beside = self.next_op(op).filter(|_| op != root && self.rare(op).is_none());
            cursor = beside.or_else(|| self.next_in_walk(op, root));
            Some(op)
        })
    }

    fn next_in_walk(&self, op: Op, root: Op) -> Option<Op> {
        self.first_child(op)
            .or_else(|| self.ancestors(op).take_while(|&op| op != root).find_map(|op| self.next_sibling(op)))
    }

    /// [`Body::walk`] as a list, for callers that edit as they go.
    pub fn pre_order(&self, root: Op) -> Vec<Op> {
        self.list::<true>(root)
    }

    /// Every op inside `root`, each after the ops it holds, and then `root`.
    pub fn post_order(&self, root: Op) -> Vec<Op> {
        self.list::<false>(root)
    }

    fn list<const OUTER_FIRST: bool>(&self, root: Op) -> Vec<Op> {
        let mut ops = Vec::with_capacity(if self.block_of(root) == Some(self.top) { self.live_ops } else { 8 });
        self.add_to_list::<OUTER_FIRST>(root, &mut ops);
        ops
    }

    fn add_to_list<const OUTER_FIRST: bool>(&self, holder: Op, ops: &mut Vec<Op>) {
        ops.extend(OUTER_FIRST.then_some(holder));
        for &region in self.regions(holder) {
            for block in self.blocks(region) {
                for op in self.ops(block) {
                    if self.rare(op).is_none() { ops.push(op) } else { self.add_to_list::<OUTER_FIRST>(op, ops) }
                }
            }
        }
        ops.extend((!OUTER_FIRST).then_some(holder));
    }

    /// Every op that is not erased, in the order of making, with any that is in no block.
    ///
    /// It reads memory in order, unlike a walk, and so suits the question of whether a pass has work to do.
    #[doc(hidden)]
    #[inline]
    pub fn unordered_ops(&self) -> impl Iterator<Item = Op> {
        self.ops.items().iter().enumerate().filter(|(_, data)| !data.erased).map(|(index, _)| self.ops.id_at(index))
    }

    /// The regions inside `root` that have several blocks, in the order of making.
    #[doc(hidden)]
    pub fn branching_regions(&self, root: Op) -> Vec<Region> {
        let is_inside = |owner| !self.is_erased(owner) && self.contains(root, owner);
        let regions = self.regions.items().iter().enumerate();
        regions
            .filter(|(_, data)| data.first != data.last && data.op.is_some_and(is_inside))
            .map(|(index, _)| self.regions.id_at(index))
            .collect()
    }

    /// The regions inside `root`, its own included, whose ops may use values before they are defined.
    #[doc(hidden)]
    pub fn graph_regions(&self, root: Op) -> impl Iterator<Item = Region> {
        let is_live = |region| self.region_owner(region).is_some_and(|owner| !self.is_erased(owner));
        let is_inside = move |region| self.region_owner(region).is_some_and(|owner| self.contains(root, owner));
        let regions = (0..self.regions.items().len()).map(|index| self.regions.id_at(index));
        regions.filter(move |&region| is_live(region) && !self.has_ssa_dominance(region) && is_inside(region))
    }

    /// Every op in the region, as [`Body::walk`] orders them.
    #[doc(hidden)]
    pub fn walk_region(&self, region: Region) -> impl Iterator<Item = Op> {
        self.blocks(region).flat_map(|block| self.ops(block)).flat_map(|op| self.walk(op))
    }
}

impl Body {
    /// The ops directly in the root: for a module, its functions and globals.
    #[doc(hidden)]
    pub fn items(&self) -> impl Iterator<Item = Op> {
        self.regions(self.root()).iter().flat_map(|&region| self.blocks(region)).flat_map(|block| self.ops(block))
    }
}

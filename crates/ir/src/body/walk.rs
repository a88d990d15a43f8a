//! Visiting nested ops, without recursion. A walk stops at stubs: their insides are another body.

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

    /// `root`, then every op inside it, each before the ops it holds.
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
        self.walk(root).collect()
    }

    /// Every op inside `root`, each after the ops it holds, and then `root`.
    pub fn post_order(&self, root: Op) -> Vec<Op> {
        let deepest = |op| successors(Some(op), |&op| self.first_child(op)).last();
        let next =
            |&op: &Op| if op == root { None } else { self.next_sibling(op).map_or_else(|| self.parent(op), deepest) };
        successors(deepest(root), next).collect()
    }

    /// Every op in the region, as [`Body::walk`] orders them.
    pub fn walk_region(&self, region: Region) -> impl Iterator<Item = Op> {
        self.blocks(region).flat_map(|block| self.ops(block)).flat_map(|op| self.walk(op))
    }
}

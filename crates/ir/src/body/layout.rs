//! Where ops and blocks are: inserting, moving, splitting and merging.

use super::ids::Label;
use super::uses::NO_SLOT;
use super::{BlockData, RegionData};
use crate::{Block, Body, Op, Region, Value, Values};

/// A place between ops.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Point {
    /// Just before the op.
    Before(Op),
    /// After the last op of the block.
    End(Block),
}

/// The fields of an op that say where it is.
pub(super) struct Place {
    pub label: Option<Label>,
    pub prev: Option<Op>,
    pub next: Option<Op>,
    pub order: u64,
}

impl Place {
    pub const NOWHERE: Place = Place { label: None, prev: None, next: None, order: 0 };
}

/// The gap in order numbers after an op that is appended.
const APPEND_GAP: u64 = 1 << 32;

/// The gap after one that is inserted. It is small, because more tend to follow at that spot.
const INSERT_GAP: u64 = 1 << 16;

impl Body {
    /// The place just after `op`.
    #[inline]
    pub fn after(&self, op: Op) -> Point {
        self.next_op(op).map_or_else(|| Point::End(self.block_of(op).expect("the op is in a block")), Point::Before)
    }

    /// The place before the block's first op.
    pub fn start_of(&self, block: Block) -> Point {
        self.first_op(block).map_or(Point::End(block), Point::Before)
    }

    /// The first place where `value` exists.
    #[doc(hidden)]
    pub fn after_definition(&self, value: Value) -> Point {
        match self.definition(value) {
            crate::Definition::Result(op, _) => self.after(op),
            crate::Definition::Argument(block, _) => self.start_of(block),
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn block_at(&self, point: Point) -> Block {
        match point {
            Point::Before(op) => self.block_of(op).expect("the op is in a block"),
            Point::End(block) => block,
        }
    }

    /// Puts `op` at `point`, taking it from where it was.
    #[inline]
    pub fn insert(&mut self, op: Op, point: Point) {
        if point != Point::Before(op) {
            self.detach(op);
            self.attach(op, point);
            self.touch(op);
        }
    }

    fn attach(&mut self, op: Op, point: Point) {
        let (Place { label, prev, next, order }, is_crowded) = self.make_place(op, point);
        let data = &mut self.ops[op];
        (data.label, data.prev, data.next, data.order) = (label, prev, next, order);
        if is_crowded {
            self.spread_orders(op);
        }
        self.forget_symbols_if(self.kind(op));
    }

    /// Links what is around `point` to `op`. Also returns whether no order number was free, so that it has the one before.
    #[inline(always)]
    pub(super) fn make_place(&mut self, op: Op, point: Point) -> (Place, bool) {
        let (label, prev, next, ceiling) = match point {
            Point::Before(next) => {
                let data = &mut self.ops[next];
                (data.label.expect("the op is in a block"), data.prev.replace(op), Some(next), Some(data.order))
            }
            Point::End(block) => {
                let data = &mut self.blocks[block];
                (data.label, data.last.replace(op), None, None)
            }
        };
        let mut floor = 0;
        match prev.map(|prev| &mut self.ops[prev]) {
            Some(prev) => (prev.next, floor) = (Some(op), prev.order),
            None => self.blocks[self.labels[label]].first = Some(op),
        }
        let gap = ceiling.map_or(APPEND_GAP, |ceiling| ((ceiling - floor) / 2).min(INSERT_GAP));
        (Place { label: Some(label), prev, next, order: floor + gap }, gap == 0)
    }

    /// Renumbers from `first` on, just far enough to find room: amortised O(log n) an insertion.
    #[cold]
    pub(super) fn spread_orders(&mut self, first: Op) {
        let floor = self.ops[first].order;
        let (mut count, mut end) = (1, self.next_op(first));
        while let Some(op) = end.filter(|&op| self.ops[op].order - floor <= 4 * count * count) {
            (count, end) = (count + 1, self.next_op(op));
        }
        let gap = end.map_or(APPEND_GAP, |end| (self.ops[end].order - floor) / (count + 1));
        let (mut cursor, mut order) = (Some(first), floor);
        while let Some(op) = cursor.filter(|_| cursor != end) {
            order += gap;
            self.ops[op].order = order;
            cursor = self.next_op(op);
        }
    }

    #[inline]
    pub(super) fn detach(&mut self, op: Op) {
        let Some(block) = self.block_of(op) else { return };
        let data = &mut self.ops[op];
        let (prev, next) = (data.prev.take(), data.next.take());
        data.label = None;
        *prev.map_or(&mut self.blocks[block].first, |prev| &mut self.ops[prev].next) = next;
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.ops[next].prev) = prev;
        self.forget_symbols_if(self.kind(op));
    }

    /// Makes a region that no op owns yet.
    #[doc(hidden)]
    pub fn create_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// Makes a block that is in no region yet.
    #[doc(hidden)]
    pub fn create_block(&mut self) -> Block {
        let label = self.labels.push(self.blocks.next_id());
        let arguments = Values::new();
        self.blocks.push(BlockData {
            label,
            first: None,
            last: None,
            region: None,
            prev: None,
            next: None,
            arguments,
            uses: NO_SLOT,
        })
    }

    /// Puts `block` in `region`, before `next` or else at the end, taking it from where it was.
    #[doc(hidden)]
    pub fn insert_block(&mut self, block: Block, region: Region, next: Option<Block>) {
        self.detach_block(block);
        let prev = next.map_or(self.regions[region].last, |next| self.blocks[next].prev);
        *prev.map_or(&mut self.regions[region].first, |prev| &mut self.blocks[prev].next) = Some(block);
        match next {
            Some(next) => self.blocks[next].prev = Some(block),
            None => self.regions[region].last = Some(block),
        }
        let data = &mut self.blocks[block];
        (data.region, data.prev, data.next) = (Some(region), prev, next);
        self.changes += 1;
    }

    fn detach_block(&mut self, block: Block) {
        let data = &mut self.blocks[block];
        let Some(region) = data.region.take() else { return };
        let (prev, next) = (data.prev.take(), data.next.take());
        *prev.map_or(&mut self.regions[region].first, |prev| &mut self.blocks[prev].next) = next;
        *next.map_or(&mut self.regions[region].last, |next| &mut self.blocks[next].prev) = prev;
        self.changes += 1;
    }

    /// Erases a block and its ops. Nothing else may still refer to them.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(op) = self.last_op(block) {
            self.erase_op(op);
        }
        self.detach_block(block);
    }

    /// Moves every block of `from` into `to`, before `next` or else at the end.
    pub fn move_blocks(&mut self, from: Region, to: Region, next: Option<Block>) {
        while let Some(block) = self.entry(from) {
            self.insert_block(block, to, next);
        }
    }

    /// Moves the ops of `block` to `point`, with `arguments` for its arguments, and erases it.
    pub fn inline_block(&mut self, block: Block, point: Point, arguments: &[Value]) {
        assert_eq!(arguments.len(), self.args(block).len(), "one value for each block argument");
        for (index, &value) in arguments.iter().enumerate() {
            self.replace_all_uses(self.args(block)[index], value);
        }
        while let Some(op) = self.first_op(block) {
            self.insert(op, point);
        }
        self.detach_block(block);
    }

    /// Moves the ops from `point` on into a new block, placed right after theirs.
    ///
    /// It takes time in proportion to the shorter part, so splitting a long block often is cheap.
    pub fn split_block(&mut self, point: Point) -> Block {
        let head = self.block_at(point);
        let tail = self.create_block();
        self.insert_block(tail, self.block_region(head).expect("the block is in a region"), self.next_block(head));
        let Point::Before(first) = point else { return tail };
        let (mut backward, mut forward) = (self.prev_op(first), Some(first));
        while let (Some(earlier), Some(later)) = (backward, forward) {
            (backward, forward) = (self.prev_op(earlier), self.next_op(later));
        }
        if forward.is_none() || self.journal.is_some() {
            let mut cursor = Some(first);
            while let Some(op) = cursor {
                cursor = self.next_op(op);
                self.insert(op, Point::End(tail));
            }
        } else {
            self.swap_ops(head, tail);
            while let Some(op) = self.first_op(tail).filter(|&op| op != first) {
                self.insert(op, Point::End(head));
            }
        }
        tail
    }

    fn swap_ops(&mut self, a: Block, b: Block) {
        let contents = |data: &BlockData| (data.label, data.first, data.last);
        for (block, (label, first, last)) in [(a, contents(&self.blocks[b])), (b, contents(&self.blocks[a]))] {
            let data = &mut self.blocks[block];
            (data.label, data.first, data.last) = (label, first, last);
            self.labels[label] = block;
        }
    }
}

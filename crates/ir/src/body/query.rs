//! Reading a body.

use std::iter::successors;

use super::ids::{FIRST_VALUES, Id};
use super::{OpData, RareData, ValueData};
use crate::{
    Attr, Block, Body, Definition, Dictionary, Loc, Op, OpKind, Region, Traits, Type, Types, Use, Value, View,
};

/// Ops.
impl Body {
    #[inline]
    pub(super) fn op(&self, op: Op) -> &OpData {
        let data = &self.ops[op];
        debug_assert!(!data.erased, "this {} was erased", data.kind);
        data
    }

    #[inline]
    pub(super) fn rare(&self, op: Op) -> Option<&RareData> {
        self.rare.get(self.op(op).rare as usize)
    }

    /// Whether the op is no stub, and has no regions or successors.
    #[inline]
    pub(crate) fn is_simple(&self, op: Op) -> bool {
        self.op(op).rare == u32::MAX
    }

    /// Whether the op was erased. Nothing else may be asked about such an op.
    #[inline]
    pub fn is_erased(&self, op: Op) -> bool {
        self.ops[op].erased
    }

    /// Which op it is.
    #[inline]
    pub fn kind(&self, op: Op) -> OpKind {
        self.op(op).kind
    }

    /// Whether `op` is a `V`.
    #[inline]
    pub fn is<V: View>(&self, op: Op) -> bool {
        self.kind(op) == V::KIND
    }

    /// `op` as a `V`, if it is one.
    #[inline]
    pub fn view<V: View>(&self, op: Op) -> Option<V> {
        self.is::<V>(op).then(|| V::read(self, op))
    }

    /// Where the op came from.
    #[inline]
    pub fn loc(&self, op: Op) -> Loc {
        self.op(op).loc
    }

    /// The values that the op uses.
    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        &self.operands.targets[self.op(op).operands.range()]
    }

    #[doc(hidden)]
    pub fn operand_types(&self, op: Op) -> Types {
        self.types(self.operands(op))
    }

    /// The values that the op defines.
    #[inline]
    pub fn results(&self, op: Op) -> &[Value] {
        let range = self.op(op).results.range();
        FIRST_VALUES.get(range.clone()).unwrap_or_else(|| &self.value_ids[range])
    }

    /// The first result.
    #[inline]
    pub fn result(&self, op: Op) -> Value {
        self.results(op)[0]
    }

    #[doc(hidden)]
    #[inline]
    pub fn result_types(&self, op: Op) -> &[Type] {
        &self.value_types[self.op(op).results.range()]
    }

    /// The regions that the op holds.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        self.rare(op).map_or(&[], |rare| &self.region_lists[rare.regions.range()])
    }

    /// The blocks that the op may branch to.
    #[inline]
    pub fn successors(&self, op: Op) -> &[Block] {
        self.rare(op).map_or(&[], |rare| &self.successors.targets[rare.successors.range()])
    }

    /// A slot for each declared property, in the order of `kind.props`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn props(&self, op: Op) -> &[Option<Attr>] {
        let data = self.op(op);
        &self.props[data.props as usize..][..data.kind.props.len()]
    }

    /// The attributes that are not properties.
    #[inline]
    pub fn attrs(&self, op: Op) -> Dictionary {
        self.op(op).attrs
    }

    /// The property or other attribute with this name.
    pub fn attr(&self, op: Op, name: &str) -> Option<Attr> {
        match self.kind(op).prop_named(name) {
            Some(field) => self.prop(op, field),
            None => self.attrs(op).get(name),
        }
    }

    /// Whether no result is used.
    #[inline]
    pub fn is_unused(&self, op: Op) -> bool {
        !self.results(op).iter().any(|&result| self.is_used(result))
    }
}

/// Values.
impl Body {
    /// The type of the value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        debug_assert!(self.def_op(value).is_none_or(|op| !self.is_erased(op)), "this value's op was erased");
        self.value_types[value.index()]
    }

    /// How many values were ever made here.
    #[doc(hidden)]
    pub fn values_made(&self) -> usize {
        self.value_types.len()
    }

    /// Whether a value that was ever made here has a type that `is_wanted`: a quick look at whether a pass has work.
    #[doc(hidden)]
    #[inline]
    pub fn may_have_type(&self, is_wanted: impl Fn(Type) -> bool) -> bool {
        // Most values share a few types, and looking into one costs more than remembering it.
        const SLOTS: usize = 32;
        let mut unwanted = [None; SLOTS];
        self.value_types.iter().any(|&ty| unwanted[ty.slot(SLOTS)].replace(ty) != Some(ty) && is_wanted(ty))
    }

    /// The type of each value.
    pub fn types(&self, values: &[Value]) -> Types {
        let ty = |index: usize| self.ty(values[index.min(values.len() - 1)]);
        match values.len() {
            0 => Types::new(),
            1..=4 => Types::from_buf_and_len(std::array::from_fn(ty), values.len()),
            _ => Types::from_vec(values.iter().map(|&value| self.ty(value)).collect()),
        }
    }

    /// Where the value comes from.
    #[inline]
    pub fn definition(&self, value: Value) -> Definition {
        match self.def_op(value) {
            Some(op) => Definition::Result(op, value.index() - self.op(op).results.start as usize),
            None => {
                let argument = &self.arguments[self.values[value].argument as usize];
                Definition::Argument(argument.block, argument.index as usize)
            }
        }
    }

    /// The op whose result this is.
    #[inline]
    pub fn def_op(&self, value: Value) -> Option<Op> {
        self.values[value].op
    }

    /// The op whose result this is, if that is a `V`.
    #[inline]
    pub fn producer<V: View>(&self, value: Value) -> Option<V> {
        self.view(self.def_op(value)?)
    }

    /// The block in which the value is defined.
    #[doc(hidden)]
    #[inline]
    pub fn def_block(&self, value: Value) -> Option<Block> {
        match self.definition(value) {
            Definition::Result(op, _) => self.block_of(op),
            Definition::Argument(block, _) => Some(block),
        }
    }

    #[doc(hidden)]
    pub fn value_loc(&self, value: Value) -> Loc {
        self.def_op(value).map_or_else(|| self.arguments[self.values[value].argument as usize].loc, |op| self.loc(op))
    }

    /// Each use of the value, newest first.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        let position = |(op, slot): (Op, usize)| Use { op, index: slot - self.op(op).operands.start as usize };
        self.operands.uses(self.values[value].uses).map(position)
    }

    /// The op of each use. One that uses the value twice comes twice.
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Op> {
        self.operands.uses(self.values[value].uses).map(|(op, _)| op)
    }

    /// Whether any op uses the value.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.users(value).next().is_some()
    }

    /// Whether the value has exactly one use.
    pub fn has_one_use(&self, value: Value) -> bool {
        self.users(value).take(2).count() == 1
    }

    /// Whether the value is defined outside `op` and its regions.
    pub fn is_defined_outside(&self, value: Value, op: Op) -> bool {
        let holder = self.def_block(value).and_then(|block| self.block_owner(block));
        !holder.is_some_and(|holder| self.contains(op, holder))
    }
}

/// Blocks and regions.
impl Body {
    /// The block that holds the op.
    #[inline]
    pub fn block_of(&self, op: Op) -> Option<Block> {
        self.op(op).label.map(|label| self.labels[label])
    }

    #[doc(hidden)]
    #[inline]
    pub fn region_of(&self, op: Op) -> Option<Region> {
        self.block_region(self.block_of(op)?)
    }

    /// The op around this one, within this body.
    #[inline]
    pub fn parent(&self, op: Op) -> Option<Op> {
        self.block_owner(self.block_of(op)?)
    }

    /// `op`, its parent and so on, up to the root.
    #[inline]
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> {
        successors(Some(op), |&op| self.parent(op))
    }

    /// Whether `inner` is `outer` or lies inside it.
    #[doc(hidden)]
    pub fn contains(&self, outer: Op, inner: Op) -> bool {
        self.ancestors(inner).any(|op| op == outer)
    }

    /// The op after this one in its block.
    #[inline]
    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.op(op).next
    }

    /// The op before this one in its block.
    #[inline]
    pub fn prev_op(&self, op: Op) -> Option<Op> {
        self.op(op).prev
    }

    /// Whether `a` comes before `b`, which is in the same block. It takes constant time.
    #[inline]
    pub fn comes_before(&self, a: Op, b: Op) -> bool {
        debug_assert_eq!(self.block_of(a), self.block_of(b));
        self.op(a).order < self.op(b).order
    }

    /// Whether each operand of `op` is defined before it in its own block.
    #[inline(always)]
    pub(crate) fn follows_its_operands(&self, op: Op) -> bool {
        let user = self.op(op);
        for &operand in self.operands(op) {
            let is_before = match self.values[operand] {
                ValueData { op: Some(def), .. } => {
                    self.ops[def].label == user.label && self.ops[def].order < user.order
                }
                ValueData { argument, .. } => {
                    Some(self.blocks[self.arguments[argument as usize].block].label) == user.label
                }
            };
            if !is_before {
                return false;
            }
        }
        true
    }

    #[inline]
    pub(crate) fn precedes_in_block(&self, a: Op, b: Op) -> bool {
        let (a, b) = (&self.ops[a], self.op(b));
        a.label == b.label && a.order < b.order
    }

    #[doc(hidden)]
    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first
    }

    #[doc(hidden)]
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last
    }

    /// The last op, if it is or might be a terminator.
    pub fn terminator(&self, block: Block) -> Option<Op> {
        self.last_op(block).filter(|&op| self.kind(op).might_have(Traits::Terminator))
    }

    /// The ops of the block, in order.
    #[inline]
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> {
        let mut cursor = self.first_op(block);
        std::iter::from_fn(move || cursor.inspect(|&op| cursor = self.next_op(op)))
    }

    /// The arguments of the block.
    #[inline]
    pub fn args(&self, block: Block) -> &[Value] {
        &self.blocks[block].arguments
    }

    #[doc(hidden)]
    #[inline]
    pub fn block_region(&self, block: Block) -> Option<Region> {
        self.blocks[block].region
    }

    /// The op whose region holds the block.
    #[inline]
    pub fn block_owner(&self, block: Block) -> Option<Op> {
        self.region_owner(self.block_region(block)?)
    }

    #[doc(hidden)]
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_entry(&self, block: Block) -> bool {
        self.blocks[block].prev.is_none()
    }

    /// The successors of the block's last op.
    #[doc(hidden)]
    #[inline]
    pub fn block_successors(&self, block: Block) -> &[Block] {
        self.last_op(block).map_or(&[], |op| self.successors(op))
    }

    /// The edges into the block, newest first.
    #[doc(hidden)]
    pub fn edges_into(&self, block: Block) -> impl Iterator<Item = Use> {
        let first_slot = |op| self.rare(op).map_or(0, |rare| rare.successors.start as usize);
        self.successors.uses(self.blocks[block].uses).map(move |(op, slot)| Use { op, index: slot - first_slot(op) })
    }

    /// The blocks that branch to this one, once for each edge.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.edges_into(block).filter_map(|edge| self.block_of(edge.op))
    }

    #[doc(hidden)]
    #[inline]
    pub fn region_owner(&self, region: Region) -> Option<Op> {
        self.regions[region].op
    }

    /// The first block.
    #[inline]
    pub fn entry(&self, region: Region) -> Option<Block> {
        self.regions[region].first
    }

    #[doc(hidden)]
    pub fn last_block(&self, region: Region) -> Option<Block> {
        self.regions[region].last
    }

    /// The arguments of the first block, if there is one.
    pub fn entry_args(&self, region: Region) -> &[Value] {
        self.entry(region).map_or(&[], |block| self.args(block))
    }

    /// The blocks of the region, in order.
    #[inline]
    pub fn blocks(&self, region: Region) -> impl Iterator<Item = Block> {
        successors(self.entry(region), |&block| self.next_block(block))
    }

    #[doc(hidden)]
    #[inline]
    pub fn has_one_block(&self, region: Region) -> bool {
        self.entry(region).is_some() && self.entry(region) == self.last_block(region)
    }
}

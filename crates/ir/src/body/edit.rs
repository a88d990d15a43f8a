//! Making, changing and erasing ops and values.

use smallvec::SmallVec;

use super::ids::{FIRST_VALUES, Id};
use super::layout::Place;
use super::uses::{NO_SLOT, Span};
use super::{ArgumentData, OpData, RareData, ValueData};
use crate::decl::{Presence, bits};
use crate::{Attr, Block, Body, Dictionary, Field, Loc, Op, OpKind, Point, Region, Traits, Type, Use, Value, Values};

/// An op described by its raw parts. Declared ops have typed builders instead.
#[derive(Clone, Copy)]
pub struct NewOp<'a> {
    pub kind: OpKind,
    pub operands: &'a [Value],
    pub result_types: &'a [Type],
    /// Empty, or a slot for each declared property. Defaults are filled in.
    pub props: &'a [Option<Attr>],
    pub attrs: Dictionary,
    pub successors: &'a [Block],
    /// Regions that no op owns yet.
    pub regions: &'a [Region],
}

impl NewOp<'_> {
    /// An op with no parts.
    #[inline]
    pub fn of(kind: OpKind) -> NewOp<'static> {
        NewOp {
            kind,
            operands: &[],
            result_types: &[],
            props: &[],
            attrs: Dictionary::EMPTY,
            successors: &[],
            regions: &[],
        }
    }
}

impl Body {
    /// Makes an op that is in no block yet.
    #[doc(hidden)]
    pub fn create_op(&mut self, new: &NewOp<'_>, loc: Loc) -> Op {
        self.push_op(new, loc, Place::NOWHERE)
    }

    /// Makes an op at `point`.
    #[doc(hidden)]
    pub fn create_op_at(&mut self, new: &NewOp<'_>, loc: Loc, point: Point) -> Op {
        let (place, is_crowded) = self.make_place(self.ops.next_id(), point);
        let op = self.push_op(new, loc, place);
        if is_crowded {
            self.spread_orders(op);
        }
        self.forget_symbols_if(new.kind);
        self.touch(op);
        op
    }

    #[inline(always)]
    fn push_op(&mut self, new: &NewOp<'_>, loc: Loc, Place { label, prev, next, order }: Place) -> Op {
        debug_assert!(new.props.is_empty() || new.props.len() == new.kind.props.len());
        let op = self.ops.push(OpData {
            kind: new.kind,
            order,
            label,
            prev,
            next,
            loc,
            operands: Span::new(self.operands.targets.len(), new.operands.len()),
            results: Span::new(self.value_types.len(), new.result_types.len()),
            props: self.props.len() as u32,
            attrs: new.attrs,
            rare: u32::MAX,
            erased: false,
        });
        self.live_ops += 1;
        self.dialects |= new.kind.dialect_bit;
        self.has_attrs |= !new.attrs.is_empty();
        for &operand in new.operands {
            self.operands.push(op, operand, &mut self.values[operand].uses);
        }
        for &ty in new.result_types {
            self.push_value(ty, Some(op), 0);
        }
        match (new.props, new.kind.props.len()) {
            (_, 0) => {}
            (&[Some(only)], _) => self.props.push(Some(only)),
            _ => self.push_props(new),
        }
        if !new.regions.is_empty() || !new.successors.is_empty() {
            self.push_rare_parts(op, new);
        }
        op
    }

    #[inline(never)]
    fn push_props(&mut self, new: &NewOp<'_>) {
        let start = self.props.len();
        match *new.props {
            [] | [None] => self.props.resize(start + new.kind.props.len(), None),
            _ => self.props.extend_from_slice(new.props),
        }
        for index in bits(new.kind.filled_props) {
            if let (slot @ None, Presence::Filled(default)) =
                (&mut self.props[start + index], new.kind.props[index].presence)
            {
                *slot = Some(default());
            }
        }
    }

    #[inline(never)]
    fn push_rare_parts(&mut self, op: Op, new: &NewOp<'_>) {
        self.ops[op].rare = self.rare.len() as u32;
        self.rare.push(RareData {
            regions: Span::new(self.region_lists.len(), new.regions.len()),
            successors: Span::new(self.successors.targets.len(), new.successors.len()),
            stub: None,
        });
        for &region in new.regions {
            let owner = self.regions[region].op.replace(op);
            debug_assert!(owner.is_none(), "the region has an owner");
            self.region_lists.push(region);
        }
        for &block in new.successors {
            self.successors.push(op, block, &mut self.blocks[block].uses);
        }
    }

    #[inline(always)]
    fn push_value(&mut self, ty: Type, op: Option<Op>, argument: u32) -> Value {
        let value = self.values.push(ValueData { op, argument, uses: NO_SLOT });
        self.value_types.push(ty);
        if value.index() >= FIRST_VALUES.len().max(self.value_ids.len()) {
            self.extend_value_ids();
        }
        value
    }

    #[cold]
    fn extend_value_ids(&mut self) {
        const AHEAD: usize = 256;
        self.value_ids
            .extend((self.value_ids.len()..self.value_types.len() + AHEAD).map(|index| self.values.id_at(index)));
    }

    /// Erases an op and all inside it. Nothing else may still use its results.
    pub fn erase_op(&mut self, op: Op) {
        if self.regions(op).is_empty() {
            self.erase_one(op);
        } else {
            // Last to first, so that users go before what they use.
            self.pre_order(op).into_iter().rev().for_each(|inner| self.erase_one(inner));
        }
    }

    fn erase_one(&mut self, op: Op) {
        for slot in self.op(op).operands.range() {
            self.unlink_operand(slot);
        }
        if self.journal.is_some() {
            // An operand left with one user or none may now simplify or die. One op can have very many of its uses.
            for slot in self.op(op).operands.range() {
                let operand = self.operands.targets[slot];
                let mut users = self.users(operand).take(64);
                let few = users.next().is_none_or(|first| users.all(|user| user == first));
                drop(users);
                self.def_op(operand).filter(|_| few).into_iter().for_each(|def| self.touch(def));
            }
        }
        for slot in self.rare(op).map_or(0..0, |rare| rare.successors.range()) {
            self.successors.unlink(slot, &mut self.blocks[self.successors.targets[slot]].uses);
        }
        if let Some(rare) = self.rare.get_mut(self.ops[op].rare as usize) {
            rare.stub = None;
        }
        self.detach(op);
        self.ops[op].erased = true;
        self.live_ops -= 1;
        self.changes += 1;
    }

    #[inline]
    fn unlink_operand(&mut self, slot: usize) {
        self.operands.unlink(slot, &mut self.values[self.operands.targets[slot]].uses);
    }

    #[inline]
    fn relink_operand(&mut self, slot: usize, value: Value) {
        self.unlink_operand(slot);
        self.operands.link(slot, value, &mut self.values[value].uses);
    }

    /// Replaces the operand at `index`.
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        let slot = self.op(op).operands.range().nth(index).expect("the op has that operand");
        self.relink_operand(slot, value);
        self.touch(op);
    }

    /// Replaces all operands, leaving segment sizes as they are; [`Body::set_field`] keeps those right.
    #[doc(hidden)]
    pub fn set_operands(&mut self, op: Op, values: &[Value]) {
        let mut slots = self.op(op).operands.range();
        if values.len() <= slots.len() {
            values.iter().zip(&mut slots).for_each(|(&value, slot)| self.relink_operand(slot, value));
            self.ops[op].operands.len = values.len() as u32;
        } else {
            self.ops[op].operands = Span::new(self.operands.targets.len(), values.len());
            values.iter().for_each(|&value| self.operands.push(op, value, &mut self.values[value].uses));
        }
        slots.for_each(|slot| self.unlink_operand(slot));
        self.touch(op);
    }

    #[doc(hidden)]
    pub fn set_successor(&mut self, op: Op, index: usize, block: Block) {
        let slot =
            self.rare(op).and_then(|rare| rare.successors.range().nth(index)).expect("the op has that successor");
        self.successors.unlink(slot, &mut self.blocks[self.successors.targets[slot]].uses);
        self.successors.link(slot, block, &mut self.blocks[block].uses);
        self.touch(op);
    }

    /// Gives every use of `old` to `new`.
    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        loop {
            let Some((user, slot)) = self.operands.uses(self.values[old].uses).next() else { return };
            self.relink_operand(slot, new);
            self.touch(user);
        }
    }

    #[doc(hidden)]
    pub fn replace_uses_if(&mut self, old: Value, new: Value, mut test: impl FnMut(&Body, Use) -> bool) {
        let chosen: SmallVec<[Use; 8]> = self.uses(old).filter(|&site| test(self, site)).collect();
        chosen.into_iter().for_each(|site| self.set_operand(site.op, site.index, new));
    }

    /// Gives the uses of each result to the matching value, and erases the op.
    pub fn replace_op(&mut self, op: Op, values: &[Value]) {
        assert_eq!(values.len(), self.results(op).len(), "one value for each result of {}", self.kind(op));
        for (index, &value) in values.iter().enumerate() {
            self.replace_all_uses(self.results(op)[index], value);
        }
        self.erase_op(op);
    }

    /// Makes `op`, which is no symbol, one of `kind` with the same parts. `prop` is its only property, if it has one.
    #[doc(hidden)]
    pub fn set_kind(&mut self, op: Op, kind: OpKind, prop: Option<Attr>) {
        let prop = prop.or_else(|| match kind.props.first()?.presence {
            Presence::Filled(default) => Some(default()),
            _ => None,
        });
        assert!(kind.props.len() <= 1, "{kind} has several properties");
        let data = &mut self.ops[op];
        if !data.kind.props.is_empty() {
            self.props[data.props as usize] = prop;
        } else if !kind.props.is_empty() {
            data.props = self.props.len() as u32;
            self.props.push(prop);
        }
        data.kind = kind;
        self.dialects |= kind.dialect_bit;
        self.touch(op);
    }

    /// Changes the type of a result or block argument.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.value_types[value.index()] = ty;
        self.changes += 1;
    }

    /// Changes the op's location.
    pub fn set_loc(&mut self, op: Op, loc: Loc) {
        self.ops[op].loc = loc;
        self.mirror(op, |inner, root| inner.set_loc(root, loc));
    }

    #[doc(hidden)]
    pub fn set_argument_loc(&mut self, argument: Value, loc: Loc) {
        assert!(self.def_op(argument).is_none(), "the value is a block argument");
        self.arguments[self.values[argument].argument as usize].loc = loc;
    }

    #[doc(hidden)]
    pub fn set_prop(&mut self, op: Op, field: impl Into<Field>, value: Option<Attr>) {
        let field @ Field::Prop(index) = field.into() else { panic!("the field is not a property") };
        assert!(usize::from(index) < self.kind(op).props.len(), "the property is not of {}", self.kind(op));
        let slot = self.op(op).props as usize + usize::from(index);
        self.props[slot] = value;
        self.forget_symbols_if(self.kind(op));
        self.touch(op);
        self.mirror(op, |inner, root| inner.set_prop(root, field, value));
    }

    /// Replaces the attributes that are not properties.
    #[doc(hidden)]
    pub fn set_attrs(&mut self, op: Op, attrs: Dictionary) {
        self.ops[op].attrs = attrs;
        self.has_attrs |= !attrs.is_empty();
        self.touch(op);
        self.mirror(op, |inner, root| inner.set_attrs(root, attrs));
    }

    /// Sets or removes the property or other attribute with this name.
    pub fn set_attr(&mut self, op: Op, name: &str, value: Option<Attr>) {
        match self.kind(op).prop_named(name) {
            Some(field) => self.set_prop(op, field, value),
            None => self.set_attrs(op, self.attrs(op).with(name, value)),
        }
    }

    #[inline]
    pub(super) fn forget_symbols_if(&mut self, kind: OpKind) {
        if kind.traits.intersects(Traits::Symbol | Traits::Unregistered) {
            self.symbols.take();
        }
    }

    /// Appends an argument to the block.
    pub fn add_arg(&mut self, block: Block, ty: Type, loc: Loc) -> Value {
        let value = self.push_value(ty, None, self.arguments.len() as u32);
        self.arguments.push(ArgumentData { block, index: self.args(block).len() as u32, loc });
        self.blocks[block].arguments.push(value);
        self.changes += 1;
        value
    }

    /// Drops or reorders a block's arguments. Those dropped must lose their uses before verification.
    #[doc(hidden)]
    pub fn set_args(&mut self, block: Block, arguments: &[Value]) {
        for (index, &argument) in arguments.iter().enumerate() {
            let data = &mut self.arguments[self.values[argument].argument as usize];
            assert_eq!(data.block, block, "the value is an argument of this block");
            data.index = index as u32;
        }
        self.blocks[block].arguments = Values::from_slice(arguments);
        self.changes += 1;
    }
}

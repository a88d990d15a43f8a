//! Closing the gaps that erased ops leave in a body's arenas.

use super::ids::{FIRST_VALUES, Id};
use super::uses::{NO_SLOT, Span, UsePool};
use crate::{Body, Op, Value};

/// Fewer erased ops than this are not worth the time. Debug builds do not mind, so that small tests come this way.
const LEAST_ERASED: usize = if cfg!(debug_assertions) { 1 } else { 64 };

impl Body {
    /// If a good part of its ops are erased, gives the others and their values new ids. Every order is kept.
    pub(super) fn compact(&mut self) {
        let erased = self.ops_made() - self.live_ops;
        if erased < LEAST_ERASED.max(self.live_ops / 8) || self.uses_erased_value() {
            return;
        }
        let mut count = 0;
        let new_ops: Vec<Option<Op>> =
            (self.ops.items().iter()).map(|data| (!data.erased).then(|| self.ops.id_at(next(&mut count)))).collect();
        let new_op = |op: Op| new_ops[op.index()];
        let mut count = 0;
        let new_values: Vec<Option<Value>> = (self.values.items().iter())
            .map(|data| data.op.is_none_or(|op| new_op(op).is_some()).then(|| self.values.id_at(next(&mut count))))
            .collect();
        let new_value = |value: Value| new_values[value.index()].expect("a live op uses only live values");

        let (mut operands, mut new_slots) = (UsePool::new(), vec![NO_SLOT; self.operands.targets.len()]);
        operands
            .reserve(self.ops.items().iter().filter(|data| !data.erased).map(|data| data.operands.len as usize).sum());
        let (mut props, mut index) = (Vec::with_capacity(self.props.len()), 0);
        self.ops.retain(|data| {
            let Some(op) = new_ops[next(&mut index)] else { return false };
            (data.prev, data.next) = (data.prev.and_then(new_op), data.next.and_then(new_op));
            let slots = data.operands.range();
            data.operands = Span::new(operands.targets.len(), slots.len());
            for slot in slots {
                new_slots[slot] = operands.push_copy(&self.operands, slot, op, new_value(self.operands.targets[slot]));
            }
            let first_result = new_values[data.results.range()].first().copied().flatten();
            data.results.start = first_result.map_or(0, |first| first.index() as u32);
            let start = std::mem::replace(&mut data.props, props.len() as u32) as usize;
            match self.props[start..][..data.kind.props.len()] {
                [] => {}
                [only] => props.push(only),
                ref all => props.extend_from_slice(all),
            }
            true
        });
        let new_slot = |slot: u32| new_slots.get(slot as usize).copied().unwrap_or(NO_SLOT);
        operands.map_slots(new_slot);
        self.operands = operands;
        self.props = props;

        let mut index = 0;
        self.values.retain(|data| {
            let old = next(&mut index);
            let Some(new) = new_values[old] else { return false };
            (data.op, data.uses) = (data.op.and_then(new_op), new_slot(data.uses));
            self.value_types[new.index()] = self.value_types[old];
            true
        });
        self.value_types.truncate(count);
        self.value_ids.truncate(if count > FIRST_VALUES.len() { count } else { 0 });

        for block in self.blocks.items_mut() {
            (block.first, block.last) = (block.first.and_then(new_op), block.last.and_then(new_op));
            block.arguments.iter_mut().for_each(|argument| *argument = new_value(*argument));
        }
        self.regions.items_mut().iter_mut().for_each(|region| region.op = region.op.and_then(new_op));
        // The slot of an erased branch keeps its user, whose id may be from before an earlier compaction.
        self.successors.map_users(|user| new_ops.get(user.index()).copied().flatten().unwrap_or(user));
        self.symbols.take();
    }

    /// Only a faulty pass leaves such a use, and the verifier must find it as it is.
    fn uses_erased_value(&self) -> bool {
        self.values.items().iter().any(|data| data.uses != NO_SLOT && data.op.is_some_and(|op| self.is_erased(op)))
    }
}

#[inline]
fn next(counter: &mut usize) -> usize {
    std::mem::replace(counter, *counter + 1)
}

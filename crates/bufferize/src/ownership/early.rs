//! Handing ownership on in the middle of a block.
//!
//! In a chain of `scf.if`s, each result may be a view of every earlier buffer. Were they all freed after the last use
//! of any, the program would hold them all at once, and register allocation would take quadratic time.

use foldhash::HashMap;
use terrace_dialects::build::Flag;
use terrace_ir::{Block, Body, Op, Value};

use super::{Freeing, Owner};

/// Ownership moves once this many owners of a group are dead. A single one is cheaper to keep than to test.
const DEAD_OWNERS: usize = 2;

/// Each dead owner is compared with each live view at run time, so with more views than this ownership stays put.
const MOST_LIVE_VIEWS: usize = 8;

/// The state of one group of views at a point in the block.
#[derive(Default)]
struct Group {
    /// The views that are defined so far, each with the position of its last use.
    views: Vec<(Value, usize)>,
    /// The positions of the group's owners in the block's list.
    owners: Vec<usize>,
}

/// The position of the last op of a block that uses `value`, itself or in its regions.
fn last_use(ir: &Body, value: Value, positions: &HashMap<Op, usize>) -> usize {
    let position = |user| ir.ancestors(user).find_map(|outer| positions.get(&outer).copied());
    ir.users(value).map(|user| position(user).unwrap_or(usize::MAX)).max().unwrap_or(0)
}

impl Freeing<'_, '_> {
    /// Frees or hands on those `owners` of `block` that die before their group does. Returns the owners that remain.
    pub(super) fn hand_over_early(
        &mut self,
        block: Block,
        owners: Vec<Owner>,
        last_uses: &HashMap<(Block, Value), Op>,
    ) -> Vec<Owner> {
        if owners.len() <= DEAD_OWNERS {
            return owners;
        }
        let ops: Vec<Op> = self.b.ops(block).collect();
        let positions: HashMap<Op, usize> = ops.iter().copied().zip(1..).collect();
        let numbers: HashMap<Value, usize> = owners.iter().map(|owner| owner.buffer).zip(0..).collect();
        let mut owners: Vec<Option<Owner>> = owners.into_iter().map(Some).collect();
        let mut groups: HashMap<Value, Group> = HashMap::default();
        // The block's arguments are at position 0.
        for (position, op) in [None].into_iter().chain(ops.into_iter().map(Some)).enumerate() {
            let mut changed = Vec::new();
            for &value in op.map_or_else(|| self.b.args(block), |op| self.b.results(op)) {
                let Some(key) = self.views.group(value) else { continue };
                let group = groups.entry(key).or_default();
                group.views.push((value, last_use(self.b, value, &positions)));
                group.owners.extend(numbers.get(&value));
                changed.push(key);
            }
            let Some(op) = op else { continue };
            for key in changed.into_iter().filter(|&key| last_uses.get(&(block, key)) != Some(&op)) {
                let group = groups.entry(key).or_default();
                group.views.retain(|&(_, last)| last > position);
                self.b.point = self.b.after(op);
                self.b.loc = self.b.loc(op);
                self.hand_over_to_live_views(block, group, &mut owners);
            }
        }
        owners.into_iter().flatten().collect()
    }

    fn hand_over_to_live_views(&mut self, block: Block, group: &mut Group, owners: &mut Vec<Option<Owner>>) {
        if group.views.len() > MOST_LIVE_VIEWS {
            return;
        }
        let live: Vec<Value> = group.views.iter().map(|&(view, _)| view).collect();
        let held: Vec<Owner> = group.owners.iter().filter_map(|&number| owners[number]).collect();
        if held.iter().filter(|owner| !live.contains(&owner.buffer)).count() < DEAD_OWNERS {
            return;
        }
        for number in group.owners.drain(..) {
            owners[number] = None;
        }
        for (owns, buffer) in self.hand_over(block, &held, &live).into_iter().zip(live) {
            if !matches!(owns, Flag::FALSE) {
                group.owners.push(owners.len());
                owners.push(Some(Owner { buffer, owns }));
            }
        }
    }
}

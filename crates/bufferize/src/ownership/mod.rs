//! Frees each buffer that bufferization allocated, once, as soon as no tensor can be in it.
//!
//! At any time, one value of one block owns an allocation. A block frees what it owns after the last use of anything
//! that may be a view of it, unless its terminator passes such a view on. Ownership then goes along, as an `i1` beside
//! the memref. A loop only borrows its initial values, and a function its arguments.

mod addresses;
mod early;
mod live_in;

use foldhash::{HashMap, HashSet};
use terrace_dialects::build::Flag;
use terrace_dialects::{arith, cf, scf};
use terrace_ir::{Block, Body, Builder, Op, Point, Traits, Type, Use, Value, Values};
use terrace_rewrite::LoopLike;
use terrace_rewrite::analysis::flow;
use terrace_rewrite::analysis::views::{Bases, viewed};

use super::memory::{clone_as, free_if, share_allocation};
use super::partition::Partition;
use super::rewrite::Allocations;

/// The values that may be views of our allocations, in groups of those that may share one.
struct Views {
    all: Vec<Value>,
    members: HashSet<Value>,
    groups: Partition,
    /// The block arguments and results through which ownership may arrive.
    receivers: HashSet<Value>,
    /// The views that are no memrefs, and so no members, each with the member that it views.
    addresses: Vec<(Value, Value)>,
}

impl Views {
    fn of(ir: &Body, owned: &[Value]) -> Views {
        let members = owned.iter().copied().collect();
        let mut views = Views {
            all: owned.to_vec(),
            members,
            groups: Partition::default(),
            receivers: HashSet::default(),
            addresses: Vec::new(),
        };
        let (mut next, mut bases) = (0, Bases::default());
        while let Some(&value) = views.all.get(next) {
            next += 1;
            for site in ir.uses(value) {
                let mut derived = flow::destinations(ir, site);
                if ir.kind(site.op).has(Traits::Terminator) && ir.def_block(bases.of(ir, value)) == ir.block_of(site.op)
                {
                    views.receivers.extend(derived.iter().copied());
                }
                let is_view = |&result: &Value| ir.is::<arith::Select>(site.op) || viewed(ir, result) == Some(value);
                derived.extend(ir.results(site.op).first().copied().filter(is_view));
                for view in derived {
                    if !ir.ty(view).is_memref() {
                        views.addresses.push((view, value));
                        continue;
                    }
                    views.groups.unite(value, view);
                    if views.members.insert(view) {
                        views.all.push(view);
                    }
                }
            }
        }
        views
    }

    fn group(&self, value: Value) -> Option<Value> {
        self.members.contains(&value).then(|| self.groups.find(value))
    }
}

/// A value that owns its allocation if the condition holds.
#[derive(Clone, Copy)]
struct Owner {
    buffer: Value,
    owns: Flag,
}

pub fn free(b: &mut Builder<'_>, allocations: &Allocations) {
    if allocations.owned.is_empty() && allocations.returned.is_empty() {
        return;
    }
    let mut views = Views::of(b, &allocations.owned);
    let markers = addresses::mark_uses(b, &views.addresses);
    if live_in::pass_explicitly(b, &views.all) {
        views = Views::of(b, &allocations.owned);
    }
    let fresh = allocations.owned.iter().copied().collect();
    let mut freeing = Freeing {
        b,
        views,
        bases: Bases::default(),
        fresh,
        allocations,
        owners: HashMap::default(),
        flagged: HashSet::default(),
    };
    let blocks = freeing.add_flags();
    let last_uses = freeing.last_uses();
    for block in blocks {
        freeing.finish(block, &last_uses);
    }
    for marker in markers {
        b.erase_op(marker);
    }
}

struct Freeing<'a, 'b> {
    b: &'a mut Builder<'b>,
    views: Views,
    bases: Bases,
    fresh: HashSet<Value>,
    allocations: &'a Allocations,
    owners: HashMap<Block, Vec<Owner>>,
    /// The operands of terminators that a flag must go with.
    flagged: HashSet<Use>,
}

impl Freeing<'_, '_> {
    fn add_owner(&mut self, buffer: Value, owns: Flag) {
        let block = self.b.def_block(buffer).expect("the value is in a block");
        self.owners.entry(block).or_default().push(Owner { buffer, owns });
    }

    /// Gives each receiver an `i1` that tells whether it owns its buffer. Returns all blocks.
    fn add_flags(&mut self) -> Vec<Block> {
        let ops = self.b.pre_order(self.b.root());
        let blocks_of = |ir: &Body, op| Vec::from_iter(ir.regions(op).iter().flat_map(|&region| ir.blocks(region)));
        let blocks: Vec<Block> = ops.iter().flat_map(|&op| blocks_of(self.b, op)).collect();
        let goes_to_receiver = |&site: &Use| {
            self.b.ty(self.b.operands(site.op)[site.index]).is_memref()
                && flow::destinations(self.b, site).first().is_some_and(|first| self.views.receivers.contains(first))
        };
        let sites = |op| (0..self.b.operands(op).len()).map(move |index| Use { op, index });
        self.flagged = ops.iter().flat_map(|&op| sites(op)).filter(goes_to_receiver).collect();
        for &buffer in &self.allocations.owned {
            self.add_owner(buffer, Flag::TRUE);
        }
        for &block in &blocks {
            for receiver in self.receivers_among(self.b.args(block)) {
                let loc = self.b.value_loc(receiver);
                let flag = self.b.add_arg(block, Type::I1, loc);
                self.add_owner(receiver, Flag::Dynamic(flag));
            }
        }
        for op in ops {
            self.add_flags_to_results(op);
        }
        blocks
    }

    fn receivers_among(&self, values: &[Value]) -> Values {
        values.iter().copied().filter(|value| self.views.receivers.contains(value)).collect()
    }

    fn add_flags_to_results(&mut self, op: Op) {
        if flow::structure(self.b, op).is_none() {
            return;
        }
        let borrowed =
            (0..self.b.operands(op).len()).filter(|&index| self.flagged.contains(&Use { op, index })).count();
        if borrowed > 0
            && let Some(inits) = LoopLike::of(self.b, op).and_then(|looping| looping.inits)
        {
            self.b.go_before(op);
            let no = Flag::FALSE.to_value(self.b);
            let values = [self.b.field_values(op, inits), &vec![no; borrowed]].concat();
            self.b.set_field(op, inits, &values);
        }
        let (old, receivers) = (Values::from_slice(self.b.results(op)), self.receivers_among(self.b.results(op)));
        if receivers.is_empty() {
            return;
        }
        let types = [self.b.result_types(op), &vec![Type::I1; receivers.len()]].concat();
        let new = flow::rebuild(self.b, op, &types);
        let results = Values::from_slice(self.b.results(new));
        let mut flags = results[old.len()..].iter();
        for (&old, &new) in old.iter().zip(&results) {
            if !self.views.members.contains(&old) {
                continue;
            }
            self.views.members.insert(new);
            self.views.groups.unite(old, new);
            if self.views.receivers.contains(&old) {
                self.add_owner(new, Flag::Dynamic(*flags.next().expect("each receiver has a flag")));
            }
        }
        self.b.replace_op(op, &results[..old.len()]);
    }

    /// For each block and group: the last op there that makes or uses a member, itself or in its regions.
    fn last_uses(&self) -> HashMap<(Block, Value), Op> {
        let (ir, mut last) = (&*self.b, HashMap::default());
        for op in ir.walk(ir.root()) {
            for group in ir.operands(op).iter().chain(ir.results(op)).filter_map(|&value| self.views.group(value)) {
                last.extend(ir.ancestors(op).filter_map(|outer| Some(((ir.block_of(outer)?, group), outer))));
            }
        }
        last
    }

    /// Frees or hands on all that `block` owns.
    fn finish(&mut self, block: Block, last_uses: &HashMap<(Block, Value), Op>) {
        let (end, mut remaining) = (self.b.terminator(block), Vec::new());
        let owners = self.owners.remove(&block).unwrap_or_default();
        for owner in self.hand_over_early(block, owners, last_uses) {
            let last = last_uses.get(&(block, self.views.groups.find(owner.buffer))).copied();
            if last.is_some() && last == end {
                remaining.push(owner);
                continue;
            }
            self.b.point = last.map_or_else(|| self.b.start_of(block), |last| self.b.after(last));
            self.b.loc = self.b.value_loc(owner.buffer);
            free_if(self.b, owner.buffer, owner.owns);
        }
        let Some(end) = end else { return };
        self.b.go_before(end);
        if self.b.successors(end).is_empty() {
            return self.leave_region(block, end, &remaining);
        }
        // Positions shift as operands are added, so all edges are read first.
        let edges = (0..self.b.successors(end).len()).map(|index| Use { op: end, index });
        let read = |edge| Some((edge, self.handed_on(end, self.b.edge_range(edge)?)));
        for (edge, live_out) in edges.filter_map(read).collect::<Vec<_>>() {
            if !live_out.is_empty() || !remaining.is_empty() {
                self.take_edge(block, edge, &live_out, &remaining);
            }
        }
    }

    fn handed_on(&self, op: Op, operands: std::ops::Range<usize>) -> Values {
        let is_handed_on = |site: &Use| self.flagged.contains(site) || self.allocations.returned.contains(site);
        operands
            .map(|index| Use { op, index })
            .filter(is_handed_on)
            .map(|site| self.b.operands(op)[site.index])
            .collect()
    }

    /// Splits `edge` with a block that frees or hands on `owners`, as that depends on the edge taken.
    fn take_edge(&mut self, block: Block, edge: Use, live_out: &[Value], owners: &[Owner]) {
        let (target, mut passed) = (
            self.b.successors(edge.op)[edge.index],
            Values::from_slice(self.b.edge_operands(edge).unwrap_or_default()),
        );
        let between = self.b.block_before(target, &[]);
        self.b.set_edge_operands(edge, &[]);
        self.b.set_successor(edge.op, edge.index, between);
        self.b.point = Point::End(between);
        passed.extend(self.hand_over(block, owners, live_out).into_iter().map(|flag| flag.to_value(self.b)));
        cf::br(self.b, target, &passed);
    }

    fn leave_region(&mut self, block: Block, end: Op, owners: &[Owner]) {
        let mut operands = Values::from_slice(self.b.operands(end));
        let live_out = self.handed_on(end, 0..operands.len());
        let flags = self.hand_over(block, owners, &live_out);
        let returned: Vec<usize> =
            (0..operands.len()).filter(|&index| self.allocations.returned.contains(&Use { op: end, index })).collect();
        if returned.is_empty() {
            operands.extend(flags.into_iter().map(|flag| flag.to_value(self.b)));
        } else {
            for (index, owns) in returned.into_iter().zip(flags) {
                operands[index] = own(self.b, operands[index], owns);
            }
        }
        if !live_out.is_empty() {
            self.b.set_operands(end, &operands);
        }
    }

    /// Makes the first of `live_out` that is a view of each owned allocation its owner, and frees those that have none.
    fn hand_over(&mut self, block: Block, owners: &[Owner], live_out: &[Value]) -> Vec<Flag> {
        let mut flags = vec![Flag::FALSE; live_out.len()];
        let mut direct = HashMap::default();
        // A new allocation, or a buffer from outside the block, is no other value's to hand over.
        let mut uncertain: HashMap<Value, Vec<usize>> = HashMap::default();
        for (position, &value) in live_out.iter().enumerate() {
            let base = self.bases.of(self.b, value);
            let is_first = *direct.entry(base).or_insert(position) == position;
            if is_first
                && !self.fresh.contains(&base)
                && self.b.def_block(base) == Some(block)
                && let Some(group) = self.views.group(value)
            {
                uncertain.entry(group).or_default().push(position);
            }
        }
        for &Owner { buffer, mut owns } in owners {
            if let Some(&position) = direct.get(&self.bases.of(self.b, buffer)) {
                flags[position] = flags[position].or(self.b, owns);
                continue;
            }
            for &position in uncertain.get(&self.views.groups.find(buffer)).into_iter().flatten() {
                let takes_over = share_allocation(self.b, [buffer, live_out[position]]).and(self.b, owns);
                (flags[position], owns) = (flags[position].or(self.b, takes_over), owns.and_not(self.b, takes_over));
            }
            free_if(self.b, buffer, owns);
        }
        flags
    }
}

/// `buffer` if it is owned, and otherwise a copy.
fn own(b: &mut Builder<'_>, buffer: Value, owns: Flag) -> Value {
    let ty = b.ty(buffer);
    match owns {
        Flag::TRUE => buffer,
        Flag::FALSE => clone_as(b, buffer, ty),
        Flag::Dynamic(owns) => scf::build_if_else(b, owns, &[ty], |_| buffer, |b| clone_as(b, buffer, ty)).results[0],
    }
}

//! Decides, operand by operand, whether an op may reuse the operand's buffer.
//!
//! Reuse unites the alias sets of the operand and the results. It is refused if a write to the united set would then
//! fall within a *claim*: the time between the making of some elements and a read of them. Each set indexes its
//! writes and claims by time, and only the smaller of two sets is searched.

mod lineage;
mod sets;
mod timeline;

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use terrace_dialects::bufferization::{MaterializeInDestination, ToBuffer, ToTensor};
use terrace_dialects::func::Call;
use terrace_dialects::tensor::ParallelInsertSlice;
use terrace_ir::{Body, Builder, Diagnostic, IdMap, Result, SmallVec, Traits, Use, Value, Values};
use terrace_rewrite::analysis::flow;
use terrace_rewrite::{LoopLike, Structure};

use super::access::{Access, accesses, is_writable, runs_at_least_once};
use super::copies::Copy;
use super::partition::Partition;
use super::settings::{Order, Settings};
use lineage::{Insertion, Lineages};
use sets::{AliasSet, ClaimId, Facts, WriteId};
use timeline::{Time, Timeline};

/// The reason why a buffer must not be written for some time.
#[derive(Clone, Copy)]
enum Claim {
    /// An access reads what was written earlier.
    Read { access: usize, repeats_from: Time },
    /// An access keeps using the buffer for some time, whatever is in it.
    Hold { access: usize },
}

/// Which tensor operands of a function may use their buffers in place.
pub struct Analysis<'a> {
    ir: &'a Body,
    settings: &'a Settings<'a>,
    timeline: Timeline,
    lineages: Lineages<'a>,
    /// The accesses of all ops, in program order.
    accesses: Vec<Access>,
    in_place: Vec<bool>,
    is_read: IdMap<Value, bool>,
    claims: Vec<Claim>,
    partition: Partition,
    /// The alias sets, by their representatives in `partition`.
    sets: HashMap<Value, AliasSet>,
}

impl<'a> Analysis<'a> {
    pub fn of(b: &'a Builder<'_>, settings: &'a Settings<'a>) -> Result<Analysis<'a>> {
        let timeline = Timeline::of(b);
        let accesses: Vec<Access> = timeline.ops.iter().flat_map(|&op| accesses(b, op, settings)).collect();
        let mut analysis = Analysis {
            ir: b,
            settings,
            lineages: Lineages::trace(b, &timeline, &accesses),
            timeline,
            in_place: vec![false; accesses.len()],
            accesses,
            is_read: IdMap::default(),
            claims: Vec::new(),
            partition: Partition::default(),
            sets: HashMap::default(),
        };
        analysis.find_reads();
        if settings.copy_before_write {
            let stays = |access: &Access| {
                !access.writes
                    || access.is_pinned
                    || b.view::<ToBuffer>(access.site.op).is_some_and(|lent| !lent.may_be_written(b))
            };
            analysis.in_place =
                analysis.accesses.iter().map(|access| stays(access) || is_destination(b, access)).collect();
        } else {
            for index in 0..analysis.accesses.len() {
                analysis.add_claims(index);
            }
            analysis.unite_call_results();
            analysis.decide()?;
        }
        Ok(analysis)
    }

    /// Finds the tensors that are read. Making a view counts as a read if the view is read, and a loop need not read
    /// what its body only overwrites.
    fn find_reads(&mut self) {
        let ir = self.ir;
        for access in self.accesses.iter_mut().rev() {
            if flow::structure(ir, access.site.op) == Some(Structure::For) && runs_at_least_once(ir, access.site.op) {
                access.reads =
                    flow::destinations(ir, access.site).first().is_none_or(|&carried| self.is_read.get(carried));
            }
            access.reads |= !access.writes && access.aliases.iter().any(|&alias| self.is_read.get(alias));
            if access.reads {
                self.is_read.set(access.value, true);
            }
        }
    }

    /// The facts about a value that is still alone in its set.
    fn own_facts(&self, value: Value) -> Facts {
        let is_external = self.ir.producer::<ToTensor>(value).is_some();
        let since = if is_external { 0 } else { self.timeline.definition(self.ir, value).start };
        let is_read_only = !is_writable(self.ir, value, self.settings);
        let is_constant = is_read_only && self.ir.def_op(value).is_some();
        Facts { is_read_only, is_constant, since, ..Facts::default() }
    }

    fn facts(&self, value: Value) -> Facts {
        self.sets.get(&self.partition.find(value)).map_or_else(|| self.own_facts(value), |set| set.facts)
    }

    fn take_set(&mut self, root: Value) -> AliasSet {
        self.sets.remove(&root).unwrap_or_else(|| AliasSet::new(self.own_facts(root)))
    }

    fn new_claim(&mut self, claim: Claim) -> ClaimId {
        self.claims.push(claim);
        self.claims.len() as ClaimId - 1
    }

    fn add_claims(&mut self, index: usize) {
        let Access { site, value, reads, .. } = self.accesses[index];
        let (mut set, lineage) = (self.take_set(value), self.lineages.get(&self.timeline, value));
        set.facts.is_read |= reads;
        if reads && lineage.is_defined {
            let live_range = self.timeline.live_range(lineage.definition, site.op);
            let claim = self.new_claim(Claim::Read { access: index, repeats_from: live_range.repeats_from });
            for interval in live_range.intervals {
                set.add_claim(interval, claim);
            }
        }
        self.sets.insert(value, set);
    }

    /// Unites the results that a call makes of one argument: they share a buffer even if the operand is copied.
    fn unite_call_results(&mut self) {
        for index in 0..self.accesses.len() {
            let Access { site, ref aliases, .. } = self.accesses[index];
            if aliases.len() < 2 || !self.ir.is::<Call>(site.op) {
                continue;
            }
            for pair in aliases.clone().windows(2) {
                let (first, second) = (self.partition.find(pair[0]), self.partition.find(pair[1]));
                if first != second {
                    let mut set = self.take_set(first);
                    set.absorb(self.take_set(second));
                    self.sets.insert(self.partition.unite(first, second), set);
                }
            }
        }
    }

    /// What an access adds to a set by working in place.
    fn effects(&mut self, index: usize) -> AliasSet {
        let Access { site: Use { op, .. }, value, writes, .. } = self.accesses[index];
        let (ir, span) = (self.ir, self.timeline.span(op));
        let mut effects = AliasSet::new(Facts { since: Time::MAX, ..Facts::default() });
        if writes {
            effects.add_write(span.start, index as WriteId);
            let definition = self.lineages.get(&self.timeline, value).definition;
            effects.facts.is_raced = self.settings.privatize && self.timeline.is_shared(op, definition.start);
        }
        // A memref may be used for as long as it is in scope.
        let held_until = if ir.is::<ToBuffer>(op)
            && let Some(parent) = ir.parent(op)
        {
            Some(self.timeline.span(parent).end)
        } else if writes && self.settings.handles(ir, op) {
            Some(span.end)
        } else {
            None
        };
        if let Some(end) = held_until {
            effects.add_claim(span.start..=end, self.new_claim(Claim::Hold { access: index }));
        }
        effects
    }

    /// The order in which accesses are decided: pinned operands, then explicit destinations, then the others. An op's
    /// operands stay in order.
    fn order(&self) -> Vec<usize> {
        let mut is_yielded: IdMap<Value, bool> = IdMap::default();
        let mut keys = Vec::with_capacity(self.accesses.len());
        for (index, access) in self.accesses.iter().enumerate().rev() {
            let feeds_yield = self.settings.order == Order::FromTerminators
                && (self.ir.kind(access.site.op).has(Traits::Terminator)
                    || access.aliases.iter().any(|&alias| is_yielded.get(alias)));
            if feeds_yield {
                is_yielded.set(access.value, true);
            }
            let span = self.timeline.span(access.site.op);
            let post_order = (span.end, Reverse(span.start));
            let time = ((self.settings.order == Order::TopDown).then_some(post_order), Reverse(post_order));
            keys.push((!access.is_pinned, !is_destination(self.ir, access), !feeds_yield, time, index));
        }
        keys.sort_unstable();
        keys.into_iter().map(|(.., index)| index).collect()
    }

    fn decide(&mut self) -> Result {
        let ir = self.ir;
        for index in self.order() {
            self.in_place[index] = self.try_in_place(index);
            let access = &self.accesses[index];
            if !self.in_place[index] && is_destination(ir, access) && !self.settings.is_self_contained() {
                let message = "the destination is read afterwards or is not writable, so its buffer cannot be reused";
                return Err(Diagnostic::error(ir.loc(access.site.op), message));
            }
        }
        Ok(())
    }

    fn try_in_place(&mut self, index: usize) -> bool {
        let mut effects = self.effects(index);
        let access = &self.accesses[index];
        let (is_pinned, mut roots) = (access.is_pinned, Values::new());
        for root in access.aliases.iter().chain([&access.value]).map(|&value| self.partition.find(value)) {
            if !roots.contains(&root) {
                roots.push(root);
            }
        }
        let sets: SmallVec<[AliasSet; 2]> = roots.iter().map(|&root| self.take_set(root)).collect();
        let facts = sets.iter().fold(effects.facts, |facts, set| facts.join(set.facts));
        let clashes = |(position, set): (usize, &AliasSet)| {
            let mut others = sets[..position].iter().chain([&effects]);
            others.any(|other| set.clashes_with(other, |claim, write| self.conflicts(claim, write)))
        };
        let is_refused = !is_pinned
            && ((facts.is_written && facts.is_read_only)
                || (facts.is_raced && facts.is_read)
                || sets.iter().enumerate().any(clashes));
        if is_refused {
            self.sets.extend(roots.into_iter().zip(sets));
            return false;
        }
        for set in sets {
            effects.absorb(set);
        }
        let root = roots.iter().fold(roots[0], |root, &other| self.partition.unite(root, other));
        self.sets.insert(root, effects);
        true
    }

    /// Whether a write that falls within a claim harms it.
    fn conflicts(&self, claim: ClaimId, write: WriteId) -> bool {
        let (ir, writer) = (self.ir, &self.accesses[write as usize]);
        let (reader, repeats_from) = match self.claims[claim as usize] {
            Claim::Hold { access } => return access != write as usize,
            Claim::Read { access, repeats_from } => (&self.accesses[access], repeats_from),
        };
        let [read, written] = [reader, writer].map(|access| self.lineages.get(&self.timeline, access.value));
        let time = self.timeline.span(writer.site.op).start;
        if time == read.definition.start && writer.aliases[..] == [read.origin] {
            return false;
        }
        if time < repeats_from {
            let in_step = reader.is_elementwise && writer.is_elementwise && read.ancestor == written.ancestor;
            if reader.site == writer.site || (reader.site.op == writer.site.op && in_step) {
                return false;
            }
            // An insertion does not read the window that it fills.
            if Insertion::of(ir, reader).is_some_and(|insertion| self.lineages.lies_in(writer.value, &insertion)) {
                return false;
            }
        }
        let are_updates =
            [reader, writer].iter().all(|access| access.is_pinned && ir.is::<ParallelInsertSlice>(access.site.op));
        // Putting a slice back where it lies changes nothing.
        let puts_back =
            |insertion: Insertion| reader.value == insertion.source && self.lineages.lies_in(reader.value, &insertion);
        !are_updates && !Insertion::of(ir, writer).is_some_and(puts_back)
    }

    /// The operands of a loop's terminator that the next iteration cannot take to be buffers of its own.
    fn shared_yields(&self, yields: &[Access]) -> Vec<Use> {
        let (ir, op) = (self.ir, yields[0].site.op);
        let (Some((owner, structure)), Some(block)) = (flow::yields_to(ir, op), ir.block_of(op)) else {
            return Vec::new();
        };
        // How many operands of the terminator, and how many arguments of its block, precede the carried values.
        let (skipped_operands, skipped_arguments) = match structure {
            _ if !self.settings.handles(ir, op) => return Vec::new(),
            Structure::For => {
                let carried = LoopLike::inits_of(ir, owner).len();
                (ir.operands(op).len() - carried, ir.args(block).len() - carried)
            }
            Structure::While => (usize::from(flow::ends_first_region(ir, op, owner)), 0),
            Structure::Forall | Structure::Choice => return Vec::new(),
        };
        let mut owners: HashMap<Value, Option<usize>> = HashMap::default();
        for (position, &argument) in ir.args(block)[skipped_arguments..].iter().enumerate() {
            owners.entry(self.partition.find(argument)).and_modify(|owner| *owner = None).or_insert(Some(position));
        }
        let mut shared = Vec::new();
        for access in yields {
            let (facts, position) = (self.facts(access.value), access.site.index.checked_sub(skipped_operands));
            let is_private = !facts.is_read_only
                && facts.since >= self.timeline.start_of(block)
                && *owners.entry(self.partition.find(access.value)).or_insert(position) == position;
            if !is_private {
                shared.push(access.site);
            }
        }
        shared
    }

    /// The operands that need a buffer of their own, in program order.
    pub fn copies(&self) -> Vec<Copy> {
        let mut shared: HashSet<Use> = HashSet::default();
        if !self.settings.copy_before_write {
            for accesses in self.accesses.chunk_by(|a, b| a.site.op == b.site.op) {
                shared.extend(self.shared_yields(accesses));
            }
        }
        let mut copies = Vec::new();
        for (access, &in_place) in self.accesses.iter().zip(&self.in_place) {
            if (!in_place || shared.contains(&access.site)) && self.settings.handles(self.ir, access.site.op) {
                let is_defined =
                    self.settings.copy_before_write || self.lineages.get(&self.timeline, access.value).is_defined;
                copies.push(Copy::for_access(self.ir, access, access.reads && is_defined));
            }
        }
        copies
    }

    /// Each tensor operand, and whether it is in place.
    pub fn decisions(&self) -> impl Iterator<Item = (Use, bool)> {
        self.accesses.iter().map(|access| access.site).zip(self.in_place.iter().copied())
    }

    pub fn is_read(&self, value: Value) -> bool {
        self.is_read.get(value)
    }

    pub fn is_written(&self, value: Value) -> bool {
        self.facts(value).is_written
    }

    /// Whether `value` may be in a buffer that no caller may write either.
    pub fn may_be_constant(&self, value: Value) -> bool {
        self.facts(value).is_constant
    }

    /// A value that stands for all the tensors that may share a buffer with `value`.
    pub fn alias_set(&self, value: Value) -> Value {
        self.partition.find(value)
    }
}

/// Whether the user asked for the operand's buffer to be written.
fn is_destination(ir: &Body, access: &Access) -> bool {
    access.writes && ir.is::<MaterializeInDestination>(access.site.op)
}

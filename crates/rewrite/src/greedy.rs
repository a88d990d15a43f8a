//! Folding and applying patterns until nothing changes, in upstream's order.

use foldhash::HashMap;
use terrace_ir::{Attr, Body, Builder, Dialect, Folded, IdMap, Loc, Op, Point, Region, Scope, Traits, Type, limits};

use crate::{PatternSet, Rewriter, cycles, merging, regions};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RegionSimplification {
    Disabled,
    /// Removes unreachable blocks, and dead ops and block arguments.
    Normal,
    /// Also merges blocks that are alike, and drops arguments that always get the same value.
    Aggressive,
}

/// The settings of the greedy driver.
#[derive(Clone, Copy, Debug)]
pub struct Greedy {
    /// Visit ops first to last, rather than last to first.
    pub top_down: bool,
    pub regions: RegionSimplification,
    /// How many sweeps may be made.
    pub max_iterations: usize,
    /// How many patterns may apply in one sweep.
    pub max_rewrites: usize,
}

impl Default for Greedy {
    fn default() -> Greedy {
        Greedy { regions: RegionSimplification::Normal, ..Greedy::AS_UPSTREAM }
    }
}

impl Greedy {
    /// The settings of upstream's passes, other than `canonicalize`.
    pub const AS_UPSTREAM: Greedy = Greedy {
        top_down: false,
        regions: RegionSimplification::Aggressive,
        max_iterations: 10,
        max_rewrites: usize::MAX,
    };

    /// Rewrites all that is inside the root of `ir`, but not nested bodies. Returns whether it converged.
    pub fn apply(self, ir: &mut Body, scope: Scope<'_>, patterns: &PatternSet) -> bool {
        let (root, level) = (ir.root(), self.regions as u8);
        if ir.is_settled(level) && !ir.unordered_ops().any(|op| patterns.handles(ir.kind(op))) {
            return true;
        }
        let most_made = ir.ops_made() * 65 + limits::MADE_OPS;
        ir.keep_journal(true);
        let rw = Rewriter(Builder::new(ir, scope, Point::Before(root), Loc::UNKNOWN));
        let mut driver = Driver {
            rw,
            patterns,
            root,
            worklist: Vec::new(),
            queued: IdMap::default(),
            is_cyclic: IdMap::default(),
            touched: Vec::new(),
            constants: Constants::default(),
            simplified_at: None,
            most_made,
        };
        let converged = (0..self.max_iterations).any(|_| !driver.sweep(self)) && ir.ops_made() <= most_made;
        ir.keep_journal(false);
        if converged && self.max_rewrites == usize::MAX {
            ir.mark_settled(level);
        }
        converged
    }
}

struct Driver<'a> {
    rw: Rewriter<'a>,
    patterns: &'a PatternSet,
    root: Op,
    worklist: Vec<Op>,
    queued: IdMap<Op, bool>,
    /// The ops that depend on a cycle in a graph region, and are left as they are.
    is_cyclic: IdMap<Op, bool>,
    touched: Vec<Op>,
    constants: Constants,
    /// The count of changes when control flow was last known to be as simple as it gets.
    simplified_at: Option<u64>,
    /// The count of ops past which no more are visited.
    most_made: usize,
}

/// The one op kept for each constant, by the region that it is hoisted to and its dialect.
#[derive(Default)]
struct Constants {
    known: HashMap<(Region, *const Dialect, Attr, Type), Op>,
    is_kept: IdMap<Op, bool>,
}

impl Constants {
    /// Hoists a constant op to its function's entry, or replaces it with an earlier one.
    fn absorb(&mut self, ir: &mut Body, op: Op) {
        let Some(value) = ir.results(op).first().and_then(|&result| ir.constant(result)) else { return };
        let is_boundary =
            |&inner: &Op| ir.parent(inner).is_some_and(|parent| ir.kind(parent).might_have(Traits::IsolatedFromAbove));
        let Some(region) = ir.ancestors(op).find(is_boundary).and_then(|outermost| ir.region_of(outermost)) else {
            return;
        };
        let kept = *self.known.entry((region, ir.kind(op).dialect(), value, ir.result_types(op)[0])).or_insert(op);
        let entry = ir.entry(region).expect("the region holds the op");
        if kept != op {
            ir.replace_op(op, &[ir.result(kept)]);
            ir.set_loc(kept, Loc::UNKNOWN);
        } else if ir.block_of(op) != Some(entry) || ir.prev_op(op).is_some_and(|previous| !self.is_kept.get(previous)) {
            ir.insert(op, ir.start_of(entry));
            ir.set_loc(op, Loc::UNKNOWN);
        }
        self.is_kept.set(kept, true);
    }
}

impl Driver<'_> {
    /// Returns whether anything changed.
    fn sweep(&mut self, settings: Greedy) -> bool {
        let mut changed = !self.is_simplified() && regions::erase_unreachable_blocks(&mut self.rw, self.root);
        self.rw.keep_journal(true);
        self.fill_worklist(settings.top_down);
        let mut rewrites = 0;
        while let Some(op) = self.worklist.pop() {
            self.queued.set(op, false);
            let may_go_on = rewrites < settings.max_rewrites && self.rw.ops_made() <= self.most_made;
            if !self.rw.is_erased(op) && may_go_on && self.visit(op, &mut rewrites) {
                changed = true;
                self.queue_touched();
            }
        }
        changed
            | (settings.regions != RegionSimplification::Disabled && !self.is_simplified() && self.simplify(settings))
    }

    fn is_simplified(&self) -> bool {
        self.simplified_at == Some(self.rw.changes())
    }

    /// Returns whether anything changed.
    fn simplify(&mut self, settings: Greedy) -> bool {
        // The next sweep looks at every op.
        self.rw.keep_journal(false);
        let changed = regions::simplify(&mut self.rw, self.root);
        let merged =
            settings.regions == RegionSimplification::Aggressive && merging::merge_blocks(&mut self.rw, self.root);
        self.simplified_at = (!merged).then(|| self.rw.changes());
        changed | merged
    }

    fn fill_worklist(&mut self, top_down: bool) {
        self.constants.known.clear();
        self.constants.is_kept = IdMap::default();
        let ops = if top_down { self.rw.pre_order(self.root) } else { self.rw.post_order(self.root) };
        self.worklist.reserve(ops.len());
        self.queued.make_room(self.rw.ops_made());
        self.constants.known.reserve((ops.len() / 4).min(256));
        for region in self.rw.graph_regions(self.root) {
            cycles::mark_cyclic(&self.rw, region, &mut self.is_cyclic);
        }
        let mut last_block = None;
        for op in ops {
            if self.rw.kind(op).constant.is_some() {
                self.constants.absorb(&mut self.rw, op);
                self.queue_touched();
                self.queue(op);
            } else if last_block.replace(self.rw.block_of(op)) != Some(self.rw.block_of(op)) {
                self.queue(op);
            } else if !self.queued.set(op, true) {
                // The ops around it were queued with the one before.
                self.worklist.push(op);
            }
        }
        if top_down {
            self.worklist.reverse();
        }
    }

    /// Queues `op`, and the ops around it, whose patterns may look inside them.
    fn queue(&mut self, op: Op) {
        if self.rw.is_erased(op) {
            return;
        }
        let mut op = op;
        while let Some(region) = self.rw.region_of(op) {
            if !self.queued.set(op, true) {
                self.worklist.push(op);
            }
            let Some(owner) = self.rw.region_owner(region).filter(|&owner| owner != self.root) else { return };
            op = owner;
        }
    }

    fn queue_touched(&mut self) {
        let mut touched = std::mem::take(&mut self.touched);
        self.rw.drain_journal(&mut touched);
        touched.drain(..).for_each(|op| self.queue(op));
        self.touched = touched;
    }

    fn visit(&mut self, op: Op, rewrites: &mut usize) -> bool {
        if self.rw.is_dead(op) {
            self.rw.erase_op(op);
            return true;
        }
        if self.is_cyclic.get(op) {
            return false;
        }
        let kind = self.rw.kind(op);
        match kind.constant.is_none().then(|| self.rw.fold(op)).flatten() {
            Some(Folded::InPlace) => {
                self.queue_touched();
                self.queue(op);
                return true;
            }
            Some(Folded::To(results)) => {
                self.rw.go_before(op);
                if let Some(values) = self.rw.materialize(op, &results) {
                    self.rw.replace_op(op, &values);
                    return true;
                }
            }
            None => {}
        }
        let applied = self.patterns.apply(op, &mut self.rw);
        *rewrites += usize::from(applied);
        applied
    }
}

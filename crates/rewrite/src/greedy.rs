//! Folding and applying patterns until nothing changes, in upstream's order.

use foldhash::HashMap;
use terrace_ir::{Attr, Body, Builder, Folded, IdMap, Loc, Op, Point, Region, Scope, Traits, Type};

use crate::{PatternSet, Rewriter, regions};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RegionSimplification {
    Disabled,
    /// Removes unreachable blocks, and dead ops and block arguments.
    Normal,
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
        Greedy { top_down: false, regions: RegionSimplification::Normal, max_iterations: 10, max_rewrites: usize::MAX }
    }
}

impl Greedy {
    /// Rewrites all that is inside the root of `ir`, but not nested bodies. Returns whether it converged.
    pub fn apply(self, ir: &mut Body, scope: Scope<'_>, patterns: &PatternSet) -> bool {
        let root = ir.root();
        ir.keep_journal(true);
        let rw = Rewriter(Builder::new(ir, scope, Point::Before(root), Loc::UNKNOWN));
        let mut driver =
            Driver { rw, patterns, root, worklist: Vec::new(), queued: IdMap::default(), touched: Vec::new() };
        let converged = (0..self.max_iterations).any(|_| !driver.sweep(self));
        ir.keep_journal(false);
        converged
    }
}

struct Driver<'a> {
    rw: Rewriter<'a>,
    patterns: &'a PatternSet,
    root: Op,
    worklist: Vec<Op>,
    queued: IdMap<Op, bool>,
    touched: Vec<Op>,
}

/// The one op kept for each constant, by the region that it is hoisted to and its dialect.
#[derive(Default)]
struct Constants {
    known: HashMap<(Region, &'static str, Attr, Type), Op>,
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
        let kept = *self.known.entry((region, ir.kind(op).dialect().name, value, ir.result_types(op)[0])).or_insert(op);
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
        let mut changed = regions::erase_unreachable_blocks(&mut self.rw, self.root);
        self.rw.keep_journal(true);
        self.fill_worklist(settings.top_down);
        let mut rewrites = 0;
        while let Some(op) = self.worklist.pop() {
            self.queued.set(op, false);
            if !self.rw.is_erased(op) && rewrites < settings.max_rewrites && self.visit(op, &mut rewrites) {
                changed = true;
                self.queue_touched();
            }
        }
        changed | (settings.regions != RegionSimplification::Disabled && regions::simplify(&mut self.rw, self.root))
    }

    fn fill_worklist(&mut self, top_down: bool) {
        let mut constants = Constants::default();
        let ops = if top_down { self.rw.pre_order(self.root) } else { self.rw.post_order(self.root) };
        for op in ops {
            if self.rw.kind(op).constant.is_some() {
                constants.absorb(&mut self.rw, op);
                self.queue_touched();
            }
            self.queue(op);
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
        for op in self.rw.ancestors(op).take_while(|&op| op != self.root && self.rw.region_of(op).is_some()) {
            if !self.queued.set(op, true) {
                self.worklist.push(op);
            }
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
        let kind = self.rw.kind(op);
        self.rw.go_before(op);
        match kind.constant.is_none().then(|| self.rw.fold(op)).flatten() {
            Some(Folded::InPlace) => {
                self.queue_touched();
                self.queue(op);
                return true;
            }
            Some(Folded::To(results)) => {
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

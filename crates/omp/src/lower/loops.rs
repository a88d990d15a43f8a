//! Loop nests. Each wrapper narrows a range of iteration numbers, and what is left becomes plain loops.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Op, Result, Type, Value, Values, bail, ensure};
use terrace_lower::llvm::resize;

use super::cancel::cancellations;
use super::emit::{Emitter, Site, Stack};
use super::schedule::Range;
use crate::Cancelled;
use crate::fields::{list, values};
use crate::ops::{self, CanonicalLoop, Distribute, LoopNest, Simd, Taskloop, Wsloop, is_wrapper};

/// One loop of a nest.
#[derive(Clone, Copy)]
struct Dimension {
    first: Value,
    step: Value,
    /// An `i64`.
    trips: Value,
}

/// A variable that grows by a fixed step in each iteration.
struct Linear {
    original: Value,
    own: Value,
    start: Value,
    step: Value,
}

struct Nest {
    op: LoopNest,
    /// The loops whose iterations are shared, outermost first.
    collapsed: Vec<Dimension>,
    /// The loops inside those, which each iteration runs whole.
    inner: Vec<Dimension>,
    total: Value,
    linear: Vec<Linear>,
    /// Who must tell libomp that an iteration of an `ordered` loop has ended.
    ordered: Option<[Value; 2]>,
    is_simd: bool,
}

impl Emitter<'_> {
    fn dimension(&mut self, [first, bound, step]: [Value; 3], is_inclusive: bool) -> Result<Dimension> {
        ensure!(self.ty(first).int_width() <= Some(64), "a loop's variable can have at most 64 bits");
        let [from, to, by] = [first, bound, step].map(|value| resize(self, value, Type::I64, true));
        let (zero, one) = (self.i64(0), self.i64(1));
        let (is_downward, negated) = (llvm::icmp(self, IntPredicate::Slt, by, zero), llvm::sub(self, zero, by));
        let [low, high, stride] =
            [(to, from), (from, to), (negated, by)].map(|(down, up)| llvm::select(self, is_downward, down, up));
        let is_empty = llvm::icmp(self, if is_inclusive { IntPredicate::Slt } else { IntPredicate::Sle }, high, low);
        let mut span = llvm::sub(self, high, low);
        if !is_inclusive {
            span = llvm::sub(self, span, one);
        }
        let steps = llvm::udiv(self, span, stride);
        let trips = llvm::add(self, steps, one);
        Ok(Dimension { first, step, trips: llvm::select(self, is_empty, zero, trips) })
    }

    /// For the outermost wrapper of a nest.
    pub fn shared_loop(&mut self, op: Op) -> Result {
        let wrappers: Vec<Op> = self.walk(op).filter(|&inner| is_wrapper(self, inner)).collect();
        let Some(nest) = self.walk(op).find_map(|inner| self.view::<LoopNest>(inner)) else {
            bail!("it holds no loop")
        };
        let [firsts, bounds, steps] = nest.parts();
        let mut collapsed = Vec::new();
        for index in 0..firsts.len() {
            collapsed.push(self.dimension([firsts[index], bounds[index], steps[index]], nest.loop_inclusive)?);
        }
        let inner = collapsed.split_off(nest.collapse_num_loops as usize);
        let total = collapsed[1..].iter().fold(collapsed[0].trips, |total, next| llvm::mul(self, total, next.trips));
        let mut nest = Nest { op: nest, collapsed, inner, total, linear: Vec::new(), ordered: None, is_simd: false };
        let whole = Range { first: self.i64(0), end: total };
        self.share(&wrappers, &mut nest, whole)
    }

    /// Runs the iterations of `range` as the `wrappers` say.
    fn share(&mut self, wrappers: &[Op], nest: &mut Nest, range: Range) -> Result {
        let Some((&op, rest)) = wrappers.split_first() else { return self.iterate(nest, range) };
        if let Some(op) = self.view::<Taskloop>(op) {
            let mut spawn_all =
                |e: &mut Self| e.share_among_tasks(&op, range, |e, part| e.spawn(op.id, |e| e.share(rest, nest, part)));
            return if op.nogroup { spawn_all(self) } else { self.in_taskgroup(spawn_all) };
        }
        let copies = self.make_copies(op)?;
        if let Some(op) = self.view::<Wsloop>(op) {
            let exits = cancellations(self, op.id, Cancelled::Loop);
            self.start_linear(wrappers, nest)?;
            if !nest.linear.is_empty() {
                // The thread that ends the loop changes the originals.
                ops::barrier(self);
            }
            nest.ordered = op.ordered.map(|_| self.caller(Site::Loop));
            self.share_among_threads(&op, range, (&exits, Cancelled::Loop), |e, chunk| e.share(rest, nest, chunk))?;
            self.finish_copies(op.id, &copies)?;
            return self.end_worksharing(op.nowait, !exits.is_empty());
        }
        if let Some(op) = self.view::<Distribute>(op) {
            self.share_among_teams(&op, range, |e, chunk| e.share(rest, nest, chunk))?;
        } else {
            nest.is_simd = self.view::<Simd>(op).is_some_and(|op| op.if_expr.is_none());
            if nest.linear.is_empty() {
                self.start_linear(wrappers, nest)?;
            }
            self.share(rest, nest, range)?;
        }
        self.finish_copies(op, &copies)
    }

    /// Gives the nest its own copy of each linear variable of the `wrappers`.
    fn start_linear(&mut self, wrappers: &[Op], nest: &mut Nest) -> Result {
        for &op in wrappers {
            for (index, ty) in
                list(self, op, "linear_var_types").iter().enumerate().take(values(self, op, "linear_vars").len())
            {
                let (original, step) =
                    (values(self, op, "linear_vars")[index], values(self, op, "linear_step_vars")[index]);
                if nest.linear.iter().any(|known| known.original == original) {
                    continue;
                }
                let Some(ty) = ty.as_type().filter(|ty| ty.is_signless_int() && self.ty(original) == llvm::ptr())
                else {
                    bail!("a 'linear' variable must be a pointer to an integer")
                };
                let (own, start, step) = (self.slot(ty), llvm::load(self, original, ty), resize(self, step, ty, true));
                self.replace_uses_if(original, own, |ir, site| ir.contains(nest.op.id, site.op));
                nest.linear.push(Linear { original, own, start, step });
            }
        }
        Ok(())
    }

    /// `first + index * step`.
    fn advanced(&mut self, first: Value, index: Value, step: Value) -> Value {
        let ty = self.ty(first);
        let index = resize(self, index, ty, true);
        let offset = llvm::mul(self, index, step);
        llvm::add(self, first, offset)
    }

    /// Runs each iteration of `range` on this thread.
    fn iterate(&mut self, nest: &Nest, range: Range) -> Result {
        if nest.collapsed.len() == 1 {
            self.iterate_row(nest, &[], range.first, range)?;
        } else {
            // Only the start of each row takes divisions, so the row is a loop that LLVM can vectorise.
            let is_short = |e: &mut Self, at: &[Value]| llvm::icmp(e, IntPredicate::Slt, at[0], range.end);
            self.repeat_while(&[range.first], is_short, |e, at| {
                let (row, outer) = nest.collapsed.split_last().expect("a nest has a loop");
                let (column, mut rest) = (llvm::urem(e, at[0], row.trips), llvm::udiv(e, at[0], row.trips));
                let mut variables = Values::new();
                for dimension in outer.iter().rev() {
                    let index = llvm::urem(e, rest, dimension.trips);
                    variables.insert(0, e.advanced(dimension.first, index, dimension.step));
                    rest = llvm::udiv(e, rest, dimension.trips);
                }
                let left = llvm::sub(e, row.trips, column);
                let end = llvm::add(e, at[0], left);
                let end = llvm::intr_smin(e, end, range.end);
                e.iterate_row(nest, &variables, column, Range { first: at[0], end })?;
                Ok(Values::from_slice(&[end]))
            })?;
        }
        if nest.linear.is_empty() {
            return Ok(());
        }
        let has_run = llvm::icmp(self, IntPredicate::Slt, range.first, range.end);
        let is_at_end = llvm::icmp(self, IntPredicate::Eq, range.end, nest.total);
        let is_last = llvm::and(self, has_run, is_at_end);
        self.when(is_last, |e| {
            for variable in &nest.linear {
                let ty = e.ty(variable.start);
                let last = llvm::load(e, variable.own, ty);
                llvm::store(e, last, variable.original);
            }
            Ok(())
        })
    }

    /// Runs the iterations of `range`, in which only the last collapsed loop moves, from its trip number `column` on.
    fn iterate_row(&mut self, nest: &Nest, outer: &[Value], column: Value, range: Range) -> Result {
        let row = nest.collapsed[outer.len()];
        let first = self.advanced(row.first, column, row.step);
        let back = self.step_through(range, first, row.step, |e, number, variable| {
            for linear in &nest.linear {
                let value = e.advanced(linear.start, number, linear.step);
                llvm::store(e, value, linear.own);
            }
            e.run_inner_loops(nest, &[outer, &[variable]].concat())?;
            if let Some(caller) = nest.ordered {
                e.tell("__kmpc_dispatch_fini_8", caller, &[]);
            }
            Ok(())
        })?;
        if nest.is_simd {
            self.set_prop(back, llvm::Br::LOOP_ANNOTATION, Some(llvm::vectorized_loop()));
        }
        Ok(())
    }

    fn run_inner_loops(&mut self, nest: &Nest, variables: &[Value]) -> Result {
        let Some(next) = nest.inner.get(variables.len() - nest.collapsed.len()) else {
            return self.inline(nest.op.body, variables, Stack::Release).map(drop);
        };
        let whole = Range { first: self.i64(0), end: next.trips };
        self.step_through(whole, next.first, next.step, |e, _, variable| {
            e.run_inner_loops(nest, &[variables, &[variable]].concat())
        })
        .map(drop)
    }

    /// Runs `body` with each number of `range` and a variable that starts at `first`. Returns the loop's last branch.
    fn step_through(
        &mut self,
        range: Range,
        first: Value,
        step: Value,
        body: impl FnOnce(&mut Self, Value, Value) -> Result,
    ) -> Result<Op> {
        let is_short = |e: &mut Self, at: &[Value]| llvm::icmp(e, IntPredicate::Slt, at[0], range.end);
        self.repeat_while(&[range.first, first], is_short, |e, at| {
            body(e, at[0], at[1])?;
            // The variable can overflow only after the last iteration, when nothing reads it.
            let one = e.i64(1);
            Ok(Values::from_slice(&[e.add_without_overflow(at[0], one), e.add_without_overflow(at[1], step)]))
        })
    }

    pub fn canonical_loop(&mut self, op: CanonicalLoop) -> Result {
        let ty = self.ty(op.trip_count);
        let (zero, one) = (llvm::int(self, ty, 0), llvm::int(self, ty, 1));
        let is_short = |e: &mut Self, at: &[Value]| llvm::icmp(e, IntPredicate::Ult, at[0], op.trip_count);
        self.repeat_while(&[zero], is_short, |e, at| {
            e.inline(op.body, at, Stack::Release)?;
            Ok(Values::from_slice(&[llvm::add(e, at[0], one)]))
        })
        .map(drop)
    }
}

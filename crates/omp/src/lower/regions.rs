//! The constructs that run a region on some threads.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Attr, Op, Result, Type, Value, Values};

use super::cancel::cancellations;
use super::emit::{Emitter, Site, Stack};
use super::schedule::Range;
use crate::fields::{ARGUMENT_CLAUSES, arguments, prop, values};
use crate::ops::{self, Critical, OrderedRegion, Parallel, Section, Sections, Single, Teams};
use crate::{Cancelled, ProcBind};

impl Emitter<'_> {
    /// Runs the region of `op` with its private copies.
    fn run_with_copies(&mut self, op: Op, stack: Stack) -> Result {
        let (copies, region) = (self.make_copies(op)?, self.regions(op)[0]);
        self.inline(region, &[], stack)?;
        self.finish_copies(op, &copies)
    }

    /// Has libomp's function `fork` run the region of `op` on new threads.
    fn fork(&mut self, op: Op, role: &str, fork: &str) -> Result {
        let (exits, region) = (cancellations(self, op, Cancelled::Parallel), self.regions(op)[0]);
        let outlined = self.outline(role, llvm::func_type(llvm::void(), &[llvm::ptr(); 3], false), |e| {
            let copies = e.make_copies(op)?;
            e.inline(region, &[], Stack::Keep)?;
            if exits.is_empty() {
                return e.finish_copies(op, &copies).map(|()| None);
            }
            // A thread that leaves meets the others here, or at the barrier that they are waiting at.
            let (meet, end) = (e.new_block(&[]), e.new_block(&[]));
            e.lower_cancellations(&exits, Cancelled::Parallel, meet)?;
            e.go_on_at(meet);
            ops::barrier(e);
            e.go_on_at(end);
            // This ends the cancellation, which no thread can ask for any more.
            let caller = e.caller(Site::Plain);
            e.ask("__kmpc_cancel_barrier", caller, &[]);
            e.finish_copies(op, &copies).map(|()| Some(end))
        })?;
        let (captured, ty) = self.capture(&outlined, &[], None);
        let record = self.slot(ty);
        self.store_members(ty, record, 0, &captured);
        let (place, count) = (self.place(Site::Plain), self.i32(1));
        let function = llvm::mlir_addressof(self, outlined.name, llvm::ptr());
        let ty = llvm::func_type(llvm::void(), &[llvm::ptr(), Type::I32, llvm::ptr()], true);
        self.call_typed(fork, ty, &[place, count, function, record]);
        Ok(())
    }

    /// `count`, or 1 if there is a `condition` and it fails. To libomp, 0 is its own choice.
    fn count_unless_serial(&mut self, count: Option<Value>, condition: Option<Value>) -> Result<Value> {
        let count = self.int_or(count, Type::I32, 0)?;
        let Some(condition) = condition else { return Ok(count) };
        let one = self.i32(1);
        Ok(llvm::select(self, condition, count, one))
    }

    pub fn parallel(&mut self, op: Parallel) -> Result {
        if op.num_threads.or(op.if_expr).is_some() {
            let (caller, threads) = (self.caller(Site::Plain), self.count_unless_serial(op.num_threads, op.if_expr)?);
            self.tell("__kmpc_push_num_threads", caller, &[threads]);
        }
        if let Some(binding) = op.proc_bind_kind {
            let policy = match binding {
                ProcBind::Primary | ProcBind::Master => 2,
                ProcBind::Close => 3,
                ProcBind::Spread => 4,
            };
            let (caller, policy) = (self.caller(Site::Plain), self.i32(policy));
            self.tell("__kmpc_push_proc_bind", caller, &[policy]);
        }
        self.fork(op.id, "parallel", "__kmpc_fork_call")
    }

    pub fn teams(&mut self, op: Teams) -> Result {
        if op.num_teams_upper.or(op.thread_limit).or(op.if_expr).is_some() {
            let fewest = self.count_unless_serial(op.num_teams_lower.or(op.num_teams_upper), op.if_expr)?;
            let most = self.count_unless_serial(op.num_teams_upper, op.if_expr)?;
            let (caller, limit) = (self.caller(Site::Plain), self.int_or(op.thread_limit, Type::I32, 0)?);
            self.tell("__kmpc_push_num_teams_51", caller, &[fewest, most, limit]);
        }
        self.fork(op.id, "teams", "__kmpc_fork_teams")
    }

    pub fn sections(&mut self, op: Sections) -> Result {
        let sections: Vec<Section> =
            self.blocks(op.body).flat_map(|block| self.ops(block)).filter_map(|it| self.view(it)).collect();
        let (exits, copies) = (cancellations(self, op.id, Cancelled::Sections), self.make_copies(op.id)?);
        let range = Range { first: self.i64(0), end: self.i64(sections.len() as i64) };
        self.share_statically(Site::Sections, range, None, (&exits, Cancelled::Sections), |e, range| {
            let one = e.i64(1);
            e.count(range.first, range.end, one, |e, index| {
                for (number, section) in (0..).zip(&sections) {
                    let number = e.i64(number);
                    let is_chosen = llvm::icmp(e, IntPredicate::Eq, index, number);
                    e.when(is_chosen, |e| e.inline(section.body, &copies.values(), Stack::Release).map(drop))?;
                }
                Ok(())
            })
        })?;
        self.finish_copies(op.id, &copies)?;
        self.end_worksharing(op.nowait, !exits.is_empty())
    }

    pub fn end_worksharing(&mut self, nowait: bool, may_be_cancelled: bool) -> Result {
        if may_be_cancelled {
            self.forget_cancellation()?;
        }
        if !nowait {
            ops::barrier(self);
        }
        Ok(())
    }

    pub fn single(&mut self, op: Single) -> Result {
        let caller = self.caller(Site::Plain);
        let is_chosen = self.ask("__kmpc_single", caller, &[]);
        self.when(is_chosen, |e| {
            e.run_with_copies(op.id, if op.copyprivate_vars.is_empty() { Stack::Release } else { Stack::Keep })?;
            e.tell("__kmpc_end_single", caller, &[]);
            Ok(())
        })?;
        self.copy_private(&op, caller, is_chosen)?;
        self.end_worksharing(op.nowait || !op.copyprivate_vars.is_empty(), false)
    }

    pub fn masked(&mut self, op: Op) -> Result {
        let (filter, region) = (values(self, op, "filtered_thread_id").first().copied(), self.regions(op)[0]);
        let (caller, thread) = (self.caller(Site::Plain), self.int_or(filter, Type::I32, 0)?);
        let is_chosen = self.ask("__kmpc_masked", caller, &[thread]);
        self.when(is_chosen, |e| {
            e.inline(region, &[], Stack::Release)?;
            e.tell("__kmpc_end_masked", caller, &[]);
            Ok(())
        })
    }

    pub fn critical(&mut self, op: Critical) -> Result {
        let declaration = op.name.and_then(|name| self.scope.beside(name));
        let hint = declaration.and_then(|it| prop(it.ir, it.op, "hint")).and_then(Attr::as_i64).unwrap_or(0);
        let name = op.name.map_or("", |name| name.as_str());
        self.exclusively(name, hint, |e| e.inline(op.body, &[], Stack::Release).map(drop))
    }

    pub fn ordered_region(&mut self, op: OrderedRegion) -> Result {
        // The lanes of a vector need nothing: LLVM vectorises only where that keeps every dependence.
        let wrapper = self.ancestors(op.id).find(|&outer| self.is::<ops::Wsloop>(outer));
        let orders_threads = !op.par_level_simd || wrapper.is_some_and(|it| prop(self, it, "ordered").is_some());
        let caller = orders_threads.then(|| self.caller(Site::Plain));
        if let Some(caller) = caller {
            self.tell("__kmpc_ordered", caller, &[]);
        }
        self.inline(op.body, &[], Stack::Release)?;
        if let Some(caller) = caller {
            self.tell("__kmpc_end_ordered", caller, &[]);
        }
        Ok(())
    }

    pub fn flush(&mut self, _: Op) -> Result {
        let place = self.place(Site::Plain);
        self.call("__kmpc_flush", &[place], llvm::void());
        Ok(())
    }

    /// With no device, data stays where it is, and a region runs at once on the thread that meets it.
    pub fn target(&mut self, op: Op) -> Result {
        if !values(self, op, "depend_vars").is_empty() {
            self.wait_for_dependences(op)?;
        }
        if self.regions(op).is_empty() {
            return Ok(());
        }
        for (_, name) in ARGUMENT_CLAUSES.into_iter().filter(|clause| clause.0 != "private") {
            for (argument, value) in
                arguments(self, op, name).into_iter().zip(Values::from_slice(values(self, op, name)))
            {
                self.replace_all_uses(argument, value);
            }
        }
        self.run_with_copies(op, Stack::Release)
    }
}

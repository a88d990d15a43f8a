//! Tasks. What one needs from its parent lies in libomp's record of it, after the header.

use terrace_dialects::llvm;
use terrace_ir::{AttrClass, Op, Point, Result, Type, Value, Values, ensure};

use super::cancel::cancellations;
use super::emit::{Emitter, Site, Stack};
use crate::fields::{list, values};
use crate::ops::{Private, Task, Taskgroup, Taskwait};
use crate::{Cancelled, Dependence, DependenceAttr};

// libomp's `kmp_tasking_flags_t`. A task that may be untied or merged may as well not be.
const TIED: i64 = 1;
const FINAL: i64 = 2;
const HAS_PRIORITY: i64 = 0x20;
const DETACHABLE: i64 = 0x40;

/// The member of `kmp_task_t` that holds the priority.
const PRIORITY: usize = 4;

/// The members of `kmp_task_t`.
fn header() -> [Type; 5] {
    [llvm::ptr(), llvm::ptr(), Type::I32, llvm::ptr(), llvm::ptr()]
}

impl Emitter<'_> {
    fn operand(&self, op: Op, name: &str) -> Option<Value> {
        values(self, op, name).first().copied()
    }

    /// The last four arguments of the functions that take dependences: two lists, of which the second is empty.
    fn dependences(&mut self, op: Op) -> Result<[Value; 4]> {
        let variables = Values::from_slice(values(self, op, "depend_vars"));
        let entry = llvm::struct_type(&[Type::I64, Type::I64, Type::I8]);
        let table = self.slot(llvm::array_type(variables.len() as u64, entry));
        for (index, (&variable, &kind)) in (0..).zip(variables.iter().zip(list(self, op, "depend_kinds"))) {
            let flags = match DependenceAttr::read(kind) {
                Some(Dependence::In) => 1,
                Some(Dependence::MutexInOutSet) => 4,
                Some(Dependence::InOutSet) => 8,
                _ => 3,
            };
            let address = self.address_in(variable, Type::I8)?;
            let members = [llvm::ptrtoint(self, address, Type::I64), self.i64(1), llvm::int(self, Type::I8, flags)];
            let row = llvm::gep(self, entry, table, &[index.into()]);
            self.store_members(entry, row, 0, &members);
        }
        Ok([self.i32(variables.len() as i64), table, self.i32(0), llvm::mlir_zero(self, llvm::ptr())])
    }

    pub fn wait_for_dependences(&mut self, op: Op) -> Result {
        let (caller, dependences) = (self.caller(Site::Plain), self.dependences(op)?);
        self.tell("__kmpc_omp_wait_deps", caller, &dependences);
        Ok(())
    }

    fn task_flags(&mut self, op: Op) -> Value {
        let flag = |name, flag| if self.operand(op, name).is_some() { flag } else { 0 };
        let known = TIED | flag("priority", HAS_PRIORITY) | flag("event_handle", DETACHABLE);
        let plain = self.i32(known);
        let Some(is_final) = self.operand(op, "final_expr") else { return plain };
        let with_final = self.i32(known | FINAL);
        llvm::select(self, is_final, with_final, plain)
    }

    /// Makes a task with the clauses of `op`, which runs what `body` emits.
    pub fn spawn(&mut self, op: Op, body: impl FnOnce(&mut Self) -> Result) -> Result {
        let exits = cancellations(self, op, Cancelled::Taskgroup);
        // The original may be gone by the time that the task starts.
        let (early, late): (Vec<_>, Vec<_>) =
            self.variables::<Private>(op, "private")?.into_iter().partition(|it| it.needs_original());
        let known: Vec<Type> = header().into_iter().chain(early.iter().map(|it| it.recipe.ty)).collect();

        // The size and the function are known only once the body is outlined.
        let (caller, flags, unknown) = (self.caller(Site::Plain), self.task_flags(op), self.i64(0));
        let null = llvm::mlir_zero(self, llvm::ptr());
        let task =
            self.call("__kmpc_omp_task_alloc", &[caller[0], caller[1], flags, unknown, unknown, null], llvm::ptr());
        let task = task.expect("it has a result");
        if let Some(handle) = self.operand(op, "event_handle") {
            ensure!(self.ty(handle) == llvm::ptr(), "the event of 'detach' must be a pointer, not a memref");
            let event = self.call("__kmpc_task_allow_completion_event", &[caller[0], caller[1], task], llvm::ptr());
            llvm::store(self, event.expect("it has a result"), handle);
        }
        let mut copies = Vec::new();
        for (index, variable) in early.iter().enumerate() {
            let memory = self.member(llvm::struct_type(&known), task, header().len() + index);
            copies.push((variable, self.make_private(variable, memory)?));
        }
        let entry_type = llvm::func_type(Type::I32, &[Type::I32, llvm::ptr()], false);
        let outlined = self.outline("task", entry_type, |e| {
            for variable in &late {
                let memory = e.slot(variable.recipe.ty);
                copies.push((variable, e.make_private(variable, memory)?));
            }
            body(e)?;
            let end = e.new_block(&[]);
            e.lower_cancellations(&exits, Cancelled::Taskgroup, end)?;
            e.go_on_at(end);
            copies.into_iter().try_for_each(|(variable, own)| e.dispose(variable, own)).map(|()| None)
        })?;
        let (captured, ty) = self.capture(&outlined, &known, Some(task));
        self.store_members(ty, task, known.len(), &captured);
        if let Some(priority) = self.operand(op, "priority") {
            let priority = self.int_or(Some(priority), Type::I32, 0)?;
            self.store_members(ty, task, PRIORITY, &[priority]);
        }
        let (allocation, here) = (self.def_op(task).expect("it is a call's result"), self.point);
        self.point = Point::Before(allocation);
        let (size, entry) = (self.size_of(ty), llvm::mlir_addressof(self, outlined.name, llvm::ptr()));
        self.set_operands(allocation, &[caller[0], caller[1], flags, size, unknown, entry]);
        self.point = here;

        let has_dependences = self.operand(op, "depend_vars").is_some();
        let defer = |e: &mut Self| {
            if has_dependences {
                let dependences = e.dependences(op)?;
                e.ask("__kmpc_omp_task_with_deps", caller, &[&[task][..], &dependences].concat());
            } else {
                e.ask("__kmpc_omp_task", caller, &[task]);
            }
            Ok(())
        };
        let Some(may_defer) = self.operand(op, "if_expr") else { return defer(self) };
        self.when(may_defer, defer)?;
        let is_immediate = self.not(may_defer);
        self.when(is_immediate, |e| {
            if has_dependences {
                e.wait_for_dependences(op)?;
            }
            e.tell("__kmpc_omp_task_begin_if0", caller, &[task]);
            llvm::call_direct(e, outlined.name, entry_type, &[caller[1], task]);
            e.tell("__kmpc_omp_task_complete_if0", caller, &[task]);
            Ok(())
        })
    }

    pub fn task(&mut self, op: Task) -> Result {
        self.spawn(op.id, |e| e.inline(op.body, &[], Stack::Keep).map(drop))
    }

    pub fn in_taskgroup(&mut self, body: impl FnOnce(&mut Self) -> Result) -> Result {
        let caller = self.caller(Site::Plain);
        self.tell("__kmpc_taskgroup", caller, &[]);
        body(self)?;
        self.tell("__kmpc_end_taskgroup", caller, &[]);
        Ok(())
    }

    pub fn taskgroup(&mut self, op: Taskgroup) -> Result {
        // Its tasks may use its slots until it ends.
        let top = llvm::intr_stacksave(self, llvm::ptr());
        self.in_taskgroup(|e| e.inline(op.body, &[], Stack::Keep).map(drop))?;
        llvm::intr_stackrestore(self, top);
        Ok(())
    }

    pub fn taskwait(&mut self, op: Taskwait) -> Result {
        if !op.depend_vars.is_empty() {
            return self.wait_for_dependences(op.id);
        }
        let caller = self.caller(Site::Plain);
        self.ask("__kmpc_omp_taskwait", caller, &[]);
        Ok(())
    }

    pub fn taskyield(&mut self, _: Op) -> Result {
        let (caller, end_part) = (self.caller(Site::Plain), self.i32(0));
        self.ask("__kmpc_omp_taskyield", caller, &[end_part]);
        Ok(())
    }
}

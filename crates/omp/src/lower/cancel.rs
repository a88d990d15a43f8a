//! Barriers and cancellation.

use terrace_dialects::llvm;
use terrace_ir::{Block, Body, Builder, Op, Point, Result, Scope, Type, Value};

use super::emit::{Emitter, Site};
use crate::Cancelled;
use crate::fields::{prop, values};
use crate::ops::{Barrier, Cancel, CancellationPoint};

pub fn is_cancellation(ir: &Body, op: Op) -> bool {
    ir.is::<Cancel>(op) || ir.is::<CancellationPoint>(op)
}

/// The ops in `construct` that may leave it, if it is of the `kind`.
pub fn cancellations(ir: &Body, construct: Op, kind: Cancelled) -> Vec<Op> {
    ir.walk(construct)
        .filter(|&op| is_cancellation(ir, op) && prop(ir, op, "cancel_directive") == Some(kind.to_attr()))
        .collect()
}

/// Lowers the barriers in `function`. In a region that may be cancelled, each is a way to its end, `cancelled`.
pub fn lower_barriers(ir: &mut Body, scope: Scope<'_>, function: Op, cancelled: Option<Block>) {
    let barriers: Vec<Op> = ir.walk(function).filter(|&op| ir.is::<Barrier>(op)).collect();
    for op in barriers {
        let loc = ir.loc(op);
        let mut e = Emitter::before(Builder::new(ir, scope, Point::Before(op), loc), op);
        let caller = e.caller(Site::Plain);
        e.tell("__kmpc_barrier", caller, &[]);
        if let Some(exit) = cancelled {
            // Between two barriers, all threads get one answer. With `__kmpc_cancel_barrier`, a slow thread may see a
            // cancellation that a fast one makes after leaving it, and the team then hangs.
            let kind = e.kind_number(Cancelled::Parallel);
            let is_cancelled = e.ask("__kmpc_cancellationpoint", caller, &[kind]);
            e.tell("__kmpc_barrier", caller, &[]);
            e.leave_if(is_cancelled, exit);
        }
        e.replace(op);
    }
}

impl Emitter<'_> {
    /// libomp counts the kinds from 1.
    fn kind_number(&mut self, kind: Cancelled) -> Value {
        self.i32(kind.value() + 1)
    }

    /// Has each of the `cancellations` branch to `exit` once its construct is cancelled.
    pub fn lower_cancellations(&mut self, cancellations: &[Op], kind: Cancelled, exit: Block) -> Result {
        for &op in cancellations {
            let (scope, loc) = (self.scope, self.loc(op));
            let mut e = Emitter::before(Builder::new(self, scope, Point::Before(op), loc), op);
            let (caller, number) = (e.caller(Site::Plain), e.kind_number(kind));
            if e.is::<Cancel>(op) {
                let condition = values(&e, op, "if_expr").first().copied();
                let condition = e.int_or(condition, Type::I1, 1)?;
                e.when(condition, |e| {
                    let is_cancelled = e.ask("__kmpc_cancel", caller, &[number]);
                    e.leave_if(is_cancelled, exit);
                    Ok(())
                })?;
            }
            let is_cancelled = e.ask("__kmpc_cancellationpoint", caller, &[number]);
            e.leave_if(is_cancelled, exit);
            e.replace(op);
        }
        Ok(())
    }

    /// Ends the cancellation of a loop or of sections in a team of one thread, where no plain barrier does.
    pub fn forget_cancellation(&mut self) -> Result {
        let (threads, one) = (self.query("omp_get_num_threads"), self.i32(1));
        let is_alone = llvm::icmp(self, llvm::IntPredicate::Eq, threads, one);
        self.when(is_alone, |e| {
            let caller = e.caller(Site::Plain);
            e.ask("__kmpc_cancel_barrier", caller, &[]);
            Ok(())
        })
    }
}

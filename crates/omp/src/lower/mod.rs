//! From omp ops with llvm types to calls of libomp's `__kmpc_` functions.
//!
//! Inner constructs go first, so a region holds only the llvm dialect by the time that it is inlined or outlined.
//! Barriers and cancellations are the exception: each waits for the construct that it may have to leave.

mod atomic;
mod cancel;
mod emit;
mod loops;
mod outline;
mod pool;
mod regions;
mod schedule;
mod sharing;
mod tasks;
mod thread_number;

use terrace_ir::{Attr, AttrClass, Body, Builder, Diagnostic, Op, Point, Read, Result, Scope, Traits, bail};

use crate::fields::{prop, values};
use crate::ops::*;
use crate::{ReductionModifier, ReductionModifierAttr, is_omp};
use emit::Emitter;
pub use pool::yield_pool_to_regions;

/// Lowers the module `ir`. Recipes can be read until all its functions are done.
pub fn lower(ir: &mut Body, scope: Scope<'_>) -> Result {
    if ir.attr(ir.root(), "omp.is_target_device").and_then(Attr::as_bool) == Some(true) {
        return Err(refusal(ir, ir.root(), "code for a device"));
    }
    let (symbols, code): (Vec<Op>, Vec<Op>) = ir.stubs().into_iter().partition(|&stub| is_omp(ir, stub));
    ir.edit_bodies(scope, &code, |ir, scope| {
        if ir.kind(ir.root()).has(Traits::SymbolTable) { lower(ir, scope) } else { lower_function(ir, scope) }
    })?;
    let critical_names: Vec<Op> = ir.items().filter(|&op| ir.is::<CriticalDeclare>(op)).collect();
    for op in symbols.into_iter().chain(critical_names) {
        ir.erase_op(op);
    }
    refuse_leftovers(ir, ir.root())
}

fn refusal(ir: &Body, op: Op, what: &str) -> terrace_ir::Error {
    Diagnostic::error(ir.loc(op), format!("OpenMP's {what} is not supported"))
}

fn refuse_leftovers(ir: &Body, root: Op) -> Result {
    match ir.walk(root).find(|&op| is_omp(ir, op)) {
        Some(op) => Err(Diagnostic::error(ir.loc(op), format!("'{}' cannot be lowered here", ir.kind(op)))),
        None => Ok(()),
    }
}

/// The construct or clause of `op` that has no lowering.
fn unsupported_part(ir: &Body, op: Op) -> Option<&'static str> {
    let clauses = [
        ("allocate_vars", "clause 'allocate'"),
        ("in_reduction_vars", "clause 'in_reduction'"),
        ("task_reduction_vars", "clause 'task_reduction'"),
    ];
    if let Some((_, name)) = clauses.into_iter().find(|clause| !values(ir, op, clause.0).is_empty()) {
        return Some(name);
    }
    match prop(ir, op, "reduction_mod").and_then(ReductionModifierAttr::read) {
        Some(ReductionModifier::InScan) => return Some("reduction modifier 'inscan'"),
        Some(ReductionModifier::Task) => return Some("reduction modifier 'task'"),
        _ => {}
    }
    Some(match ir.kind(op).name() {
        "omp.allocate_dir" => "directive 'allocate'",
        "omp.loop" => "construct 'loop'",
        "omp.loop_nest" if prop(ir, op, "tile_sizes").is_some() => "construct 'tile'",
        "omp.ordered" => "directive 'ordered' with 'depend' or 'doacross'",
        "omp.target_allocmem" | "omp.target_freemem" => "memory on a device",
        "omp.taskloop" if !values(ir, op, "reduction_vars").is_empty() => "clause 'reduction' on 'taskloop'",
        "omp.tile" => "construct 'tile'",
        "omp.workdistribute" => "construct 'workdistribute'",
        "omp.workshare" => "construct 'workshare', as an op that Flang has not rewritten,",
        _ => return None,
    })
}

fn lower_function(ir: &mut Body, scope: Scope<'_>) -> Result {
    if !ir.may_use(crate::DIALECT.name) {
        return Ok(());
    }
    let root = ir.root();
    for op in ir.walk(root).filter(|&op| is_omp(ir, op)) {
        if let Some(what) = unsupported_part(ir, op) {
            return Err(refusal(ir, op, what));
        }
    }
    erase_descriptions(ir);
    for op in ir.post_order(root) {
        if ir.is_erased(op) || !is_omp(ir, op) || goes_with_another(ir, op) {
            continue;
        }
        let loc = ir.loc(op);
        let mut emitter = Emitter::before(Builder::new(ir, scope, Point::Before(op), loc), op);
        emitter.lower_op(op).map_err(|error| error.or_at(loc))?;
        emitter.replace(op);
    }
    cancel::lower_barriers(ir, scope, root, None);
    thread_number::share_answers(ir, root, None);
    refuse_leftovers(ir, root)
}

/// Erases what only matters to a device, or only suggests a transformation. On the host, a map is its variable.
fn erase_descriptions(ir: &mut Body) {
    let ops = ir.pre_order(ir.root());
    for &op in &ops {
        if let Some(map) = ir.view::<MapInfo>(op) {
            ir.replace_op(op, &[map.var_ptr]);
        } else if ir.is::<UnrollHeuristic>(op) {
            ir.erase_op(op);
        } else if ir.is::<CanonicalLoop>(op) {
            ir.set_field(op, CanonicalLoop::HANDLE, &[]);
        }
    }
    for op in ops {
        if !ir.is_erased(op) && (ir.is::<MapBounds>(op) || ir.is::<NewCli>(op)) && ir.is_unused(op) {
            ir.erase_op(op);
        }
    }
}

/// Whether `op` is lowered as a part of a construct around it.
fn goes_with_another(ir: &Body, op: Op) -> bool {
    let is_whole = |parent| is_wrapper(ir, parent) || ir.is::<Sections>(parent) || ir.is::<AtomicCapture>(parent);
    ir.kind(op).has(Traits::Terminator)
        || ir.is::<Barrier>(op)
        || cancel::is_cancellation(ir, op)
        || ir.parent(op).is_some_and(is_whole)
}

impl Emitter<'_> {
    fn lower_op(&mut self, op: Op) -> Result {
        macro_rules! by_kind {
            ($($($kind:ty)|+ => $lower:ident,)*) => {
                $(if $(self.is::<$kind>(op))||+ {
                    let op = Read::read(self, op);
                    return self.$lower(op);
                })*
            };
        }
        by_kind! {
            Parallel => parallel,
            Teams => teams,
            Wsloop | Simd | Distribute | Taskloop => shared_loop,
            CanonicalLoop => canonical_loop,
            Sections => sections,
            Single => single,
            Master | Masked => masked,
            Critical => critical,
            OrderedRegion => ordered_region,
            Threadprivate => threadprivate,
            Flush => flush,
            Task => task,
            Taskgroup => taskgroup,
            Taskwait => taskwait,
            Taskyield => taskyield,
            AtomicRead | AtomicWrite | AtomicUpdate | AtomicCapture => atomic,
            Target | TargetData | TargetEnterData | TargetExitData | TargetUpdate => target,
        }
        bail!("'{}' cannot be lowered here", self.kind(op))
    }
}

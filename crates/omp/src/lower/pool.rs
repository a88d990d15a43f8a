//! Keeping Terrace's own pool of threads out of parallel regions, whose threads have taken the cores already.

use terrace_dialects::llvm::{self, link_name};
use terrace_ir::{Body, Builder, Context, Name, Op, Point, Result, Scope, Type};

use super::emit::Emitter;

/// The run-time library's function that runs a loop on threads, and the position of their number.
const PARALLEL_LOOP: &str = "terrace_parallel";
const LOOP_THREADS: usize = 3;

/// Has each loop of the lowered module `ir` run on one thread when a parallel region reaches it.
pub fn yield_pool_to_regions(context: &Context, ir: &mut Body) -> Result {
    let is_loop = |&item: &Op| link_name(ir, item).is_some_and(|name| name == PARALLEL_LOOP);
    let symbols: Vec<Name> = ir.items().filter(is_loop).filter_map(|item| ir.symbol_name(item)).collect();
    if symbols.is_empty() {
        return Ok(());
    }
    ir.edit_each_body(Scope::new(context), &|ir, scope| {
        for op in ir.pre_order(ir.root()) {
            if !ir.view::<llvm::Call>(op).and_then(|call| call.callee).is_some_and(|callee| symbols.contains(&callee)) {
                continue;
            }
            let (loc, threads) = (ir.loc(op), ir.operands(op)[LOOP_THREADS]);
            let mut e = Emitter::before(Builder::new(ir, scope, Point::Before(op), loc), op);
            let (answer, one) = (e.query("omp_in_parallel"), llvm::int(&mut e, Type::I64, 1));
            let is_inside = e.is_nonzero(answer);
            let allowed = llvm::select(&mut e, is_inside, one, threads);
            e.set_operand(op, LOOP_THREADS, allowed);
            e.go_on_at(e.rest);
        }
        Ok(())
    })
}

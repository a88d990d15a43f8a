//! Inlining functions on tensors, which front ends write for layers and library routines, so that fusion sees through them.

use terrace_dialects::func::{Call, Func};
use terrace_dialects::linalg::Structured;
use terrace_ir::{Body, Result, Scope, Type};
use terrace_rewrite::{LoopLike, inline_selected};

/// Whether `function` takes or gives a tensor, and is straight-line code that has a linalg op or a call.
fn is_graph(function: &Body) -> bool {
    let Some(op) = function.view::<Func>(function.root()) else { return false };
    let has_tensor = |types: &[Type]| types.iter().any(|ty| ty.is_tensor());
    let ops = || function.walk_region(op.body);
    (has_tensor(op.function_type.inputs) || has_tensor(op.function_type.results))
        && function.has_one_block(op.body)
        && ops().all(|op| function.kind(op).interface::<LoopLike>().is_none())
        && ops().any(|op| Structured::is(function, op) || function.is::<Call>(op))
}

pub fn inline_graphs(ir: &mut Body, scope: Scope<'_>) -> Result {
    let functions: Vec<&Body> = ir.stubs().into_iter().filter_map(|stub| ir.inner(stub)).collect();
    if functions.len() > 1 && functions.into_iter().any(is_graph) {
        inline_selected(ir, scope, is_graph)?;
    }
    Ok(())
}

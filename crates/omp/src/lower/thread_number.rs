//! Asking libomp for the thread's global number as seldom as possible. It never changes during a call.

use terrace_dialects::llvm;
use terrace_ir::{Body, Dominance, Op, Value};

pub const QUERY: &str = "__kmpc_global_thread_num";

/// How many earlier answers are tried for each query, which keeps the work linear.
const MOST_TRIED: usize = 8;

/// Replaces each query in `function` with the number that it is `given`, or with the answer to an earlier one.
pub fn share_answers(ir: &mut Body, function: Op, given: Option<Value>) {
    let is_query = |&op: &Op| ir.view::<llvm::Call>(op).and_then(|call| call.callee).is_some_and(|name| name == QUERY);
    let blocks = ir.regions(function).iter().flat_map(|&region| ir.reverse_post_order(region));
    let queries: Vec<Op> = blocks.flat_map(|block| ir.ops(block)).filter(is_query).collect();
    let (mut dominance, mut answers, mut redundant) = (Dominance::default(), Vec::from_iter(given), Vec::new());
    for query in queries {
        match answers.iter().rev().take(MOST_TRIED).find(|&&answer| dominance.value_dominates(ir, answer, query)) {
            Some(&answer) => redundant.push((query, answer)),
            None => answers.extend(ir.results(query)),
        }
    }
    for (query, answer) in redundant {
        ir.replace_op(query, &[answer]);
    }
}

//! Cycles of values, which graph regions allow. Folds and patterns would follow one for ever.

use terrace_ir::{Body, IdMap, Op, Region};

/// Marks the ops in `region` that are part of a cycle, or depend on one. An op depends on those inside it.
pub(crate) fn mark_cyclic(ir: &Body, region: Region, is_cyclic: &mut IdMap<Op, bool>) {
    let ops: Vec<Op> = ir.walk_region(region).collect();
    if ops.iter().all(|&op| ir.operands(op).is_empty()) {
        return;
    }
    let dependents = |op: Op| {
        let users = ir.results(op).iter().flat_map(|&result| ir.uses(result)).map(|site| site.op);
        users.chain(ir.parent(op).filter(|_| ir.region_of(op) != Some(region)))
    };
    // A topological sort leaves over just those ops.
    let mut waiting = IdMap::<Op, u32>::default();
    for dependent in ops.iter().flat_map(|&op| dependents(op)) {
        waiting.set(dependent, waiting.get(dependent) + 1);
    }
    let mut ready: Vec<Op> = ops.iter().copied().filter(|&op| waiting.get(op) == 0).collect();
    while let Some(op) = ready.pop() {
        for dependent in dependents(op) {
            if waiting.set(dependent, waiting.get(dependent) - 1) == 1 {
                ready.push(dependent);
            }
        }
    }
    for op in ops.into_iter().filter(|&op| waiting.get(op) > 0) {
        is_cyclic.set(op, true);
    }
}

//! Lowering the parallel loops: `scf.forall` to `scf.parallel`, and that to a nest of `scf.for`.

use terrace_dialects::scf::{self, Forall, Parallel};
use terrace_ir::{Result, Values, ensure};
use terrace_rewrite::Rewritten;

use super::{Cx, reopen};

pub(super) fn lower_parallel(op: Parallel, new: Parallel, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let results = new.build_in_sequence(cx);
    Ok(cx.replace(op, results))
}

pub(super) fn lower_forall(op: Forall, new: Forall, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(op.outputs.is_empty(), "its shared tensors must be bufferized first");
    if op.rank() == 0 {
        let (block, point) = (scf::block(cx, op.body), cx.point);
        scf::take_yielded(cx, op.body);
        cx.inline_block(block, point, &[]);
        return Ok(cx.erase(op));
    }
    let [lower, upper, steps]: [Values; 3] =
        new.grid().map(|list| list.iter().map(|entry| entry.to_value(cx)).collect());
    let parallel = scf::parallel(cx, &lower, &upper, &steps, &[], &[]);
    let mapping = cx.prop(op.id, Forall::MAPPING);
    cx.set_attr(parallel.id, "mapping", mapping);
    cx.move_blocks(op.body, parallel.body, None);
    reopen(parallel.body, cx);
    scf::reduce(cx, &[], 0);
    Ok(cx.erase(op))
}

//! Removing casts that cancel out.

use terrace_ir::builtin::UnrealizedCast;
use terrace_ir::{Body, IdMap, Op, Read};

/// Removes the casts in `ir` that cancel out or are unused, and returns the first of the rest.
pub fn reconcile_casts(ir: &mut Body) -> Option<Op> {
    ir.unordered_ops().find(|&op| ir.is::<UnrealizedCast>(op))?;
    let mut casts = ir.pre_order(ir.root());
    casts.retain(|&op| ir.is::<UnrealizedCast>(op));
    reconcile(ir, &casts);
    casts.into_iter().find(|&cast| !ir.is_erased(cast))
}

/// Bypasses each of `casts` that ends a round trip, and erases those that nothing else needs.
pub(super) fn reconcile(ir: &mut Body, casts: &[Op]) {
    let mut is_listed = IdMap::<Op, bool>::default();
    for &op in casts {
        is_listed.set(op, true);
        let cast = UnrealizedCast::read(ir, op);
        let wanted = ir.types(&cast.outputs);
        // In a graph region the chain may be a cycle.
        let mut chain = std::iter::successors(Some(cast.clone()), |cast| cast.feeder(ir)).take(casts.len() + 64);
        let origin = chain.find(|earlier| ir.types(&earlier.inputs) == wanted).map(|earlier| earlier.inputs);
        if let Some(inputs) = origin.filter(|inputs| inputs.iter().all(|&input| ir.def_op(input) != Some(op))) {
            cast.outputs.into_iter().zip(inputs).for_each(|(output, input)| ir.replace_all_uses(output, input));
        }
    }
    let has_real_user =
        |&op: &Op| ir.results(op).iter().any(|&result| ir.users(result).any(|user| !is_listed.get(user)));
    let mut needed: Vec<Op> = casts.iter().copied().filter(has_real_user).collect();
    while let Some(op) = needed.pop() {
        if is_listed.set(op, false) {
            needed.extend(ir.operands(op).iter().filter_map(|&operand| ir.def_op(operand)));
        }
    }
    casts.iter().filter(|&&op| is_listed.get(op)).for_each(|&op| ir.erase_op(op));
}

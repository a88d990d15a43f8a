//! What it takes to inline an `llvm.call`.

mod scopes;
mod stack;

use terrace_ir::function::attrs_at;
use terrace_ir::{Attr, Body, Builder, Loc, LocKind, Op, OpRef, Result};
use terrace_rewrite::{Calls, Inlined, Inlining};

use super::{BlockTag, Call, DI_SUBPROGRAM, Func, Record, VaStart, as_func};

pub(super) const INLINING: Inlining = Inlining {
    can_copy: |op, _| !op.ir.is::<VaStart>(op.op) && !op.ir.is::<BlockTag>(op.op),
    calls: Some(Calls {
        callee: |ir, op| ir.view::<Call>(op)?.callee,
        allows,
        branch: |b, dest, values| _ = super::br(b, dest, values),
        adapt,
    }),
    ..Inlining::OPS_AND_REGIONS
};

/// Attributes that make a call more than a jump.
const OBSTACLES: [&str; 4] = ["noduplicate", "presplitcoroutine", "returns_twice", "strictfp"];

fn allows(call: OpRef<'_>, callee: OpRef<'_>) -> bool {
    let Some(function) = callee.view::<Func>() else { return false };
    let passed_through = callee.attr("passthrough").and_then(Attr::as_array).unwrap_or_default();
    let is_inalloca = |index| parameter_attr(callee, index, "llvm.inalloca").is_some();
    call.attr("no_inline").is_none()
        && !function.no_inline
        && function.personality.is_none()
        && as_func(function.function_type).is_some_and(|ty| !ty.variadic)
        && !(0..call.ir.operands(call.op).len()).any(is_inalloca)
        && !passed_through.iter().filter_map(|item| item.as_string()).any(|name| OBSTACLES.contains(&name.as_str()))
}

fn parameter_attr(function: OpRef<'_>, index: usize, name: &str) -> Option<Attr> {
    attrs_at(function.attr("arg_attrs"), index).get(name)
}

fn adapt(b: &mut Builder<'_>, inlined: &mut Inlined<'_>) -> Result {
    stack::copy_byval_arguments(b, inlined)?;
    stack::hoist_slots(b, inlined);
    let ops: Vec<Op> = inlined.blocks.iter().flat_map(|&block| b.ops(block)).flat_map(|op| b.walk(op)).collect();
    scopes::renew(b, &ops);
    scopes::add_for_noalias(b, inlined, &ops);
    for list in ["alias_scopes", "noalias_scopes", "access_groups"] {
        let inherited = b.attr(inlined.call, list).and_then(Attr::as_array).unwrap_or_default();
        ops.iter().for_each(|&op| append(b, op, list, inherited));
    }
    let call = b.loc;
    place_loops(b, &ops, call);
    Ok(())
}

/// Adds `items` to the array in the property `list`, if `op` can have that.
fn append(ir: &mut Body, op: Op, list: &str, items: &[Attr]) {
    if !items.is_empty() && ir.kind(op).prop_named(list).is_some() {
        let old = ir.attr(op, list).and_then(Attr::as_array).unwrap_or_default();
        ir.set_attr(op, list, Some(Attr::array(&[old, items].concat())));
    }
}

/// The locations in a loop's annotation must lie in the subprogram of the function that has the loop.
fn place_loops(ir: &mut Body, ops: &[Op], call: Loc) {
    let LocKind::Fused { metadata: Some(scope), .. } = ir.loc(ir.root()).kind() else { return };
    for (&op, field) in ops.iter().flat_map(|op| [(op, "startLoc"), (op, "endLoc")]) {
        let annotation = ir.attr(op, "loop_annotation").and_then(Record::of).filter(|_| scope.is(&DI_SUBPROGRAM));
        if let Some((annotation, callee)) = annotation.and_then(|it| Some((it, it.get(field)?.as_loc()?))) {
            let placed = Loc::fused(&[Loc::new(LocKind::CallSite { callee, caller: call })], Some(scope));
            ir.set_attr(op, "loop_annotation", Some(annotation.with(field, Some(placed.to_attr()))));
        }
    }
}

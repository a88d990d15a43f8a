//! What is done to the memory behind a value.

use terrace_dialects::{memref, scf};
use terrace_ir::{Body, Effects, Op, Value};
use terrace_rewrite::ViewLike;
use terrace_rewrite::analysis::views;

use crate::host::ops::{access, is_strided};

/// The declared effects of `op` on the memory of its operand `value`. They are empty if it also stores `value`.
pub(super) fn effects_on(ir: &Body, op: Op, value: Value) -> Effects {
    let declared = || ir.effects_on(op).filter(|it| it.0 == value);
    let uses = ir.operands(op).iter().filter(|&&operand| operand == value).count();
    if declared().count() < uses { Effects::empty() } else { declared().fold(Effects::empty(), |all, it| all | it.1) }
}

/// Whether `op` only asks about the shape of its operands.
pub(super) fn is_inquiry(ir: &Body, op: Op) -> bool {
    ir.is::<memref::Dim>(op) || ir.is::<memref::Rank>(op)
}

/// Each use of `value` or of a view of it, other than to make a view.
fn uses_of_memory(ir: &Body, value: Value) -> Vec<(Op, Value)> {
    let (mut pending, mut found) = (vec![value], Vec::new());
    while let Some(view) = pending.pop() {
        for user in ir.users(view) {
            if ViewLike::source_of(ir, user) == Some(view) {
                pending.push(ir.results(user)[0]);
            } else if !is_inquiry(ir, user) {
                found.push((user, view));
            }
        }
    }
    found
}

/// Whether the memory of `value` is only loaded, stored and freed, and by no op that `is_excluded`.
pub(super) fn is_only_accessed(ir: &Body, value: Value, is_excluded: impl Fn(Op) -> bool) -> bool {
    uses_of_memory(ir, value)
        .into_iter()
        .all(|(user, view)| !effects_on(ir, user, view).is_empty() && !is_excluded(user))
}

/// How the kernel `launch` uses the memref `value`, in the bits of [`access`].
pub(super) fn of_kernel(ir: &Body, launch: Op, value: Value) -> i64 {
    let (mut used, mut pending) = (0, vec![value]);
    while let Some(view) = pending.pop() {
        for user in ir.users(view).filter(|&user| ir.contains(launch, user) && !is_inquiry(ir, user)) {
            if ViewLike::source_of(ir, user) == Some(view) {
                pending.push(ir.results(user)[0]);
                continue;
            }
            used |= match effects_on(ir, user, view) {
                Effects::READ => access::READS,
                Effects::WRITE => access::WRITES,
                _ => access::READS | access::WRITES,
            };
        }
    }
    used
}

/// The largest memref that `value` is known to lie in.
pub(super) fn extent(ir: &Body, value: Value) -> Value {
    let mut whole = value;
    for view in views::chain(ir, value) {
        if is_strided(ir.ty(view)) {
            whole = view;
        }
        // These may reach beyond their source.
        let leaves_source = |op| ir.is::<memref::ReinterpretCast>(op) || ir.is::<memref::Reshape>(op);
        if !ir.ty(view).is_memref() || ir.def_op(view).is_some_and(leaves_source) {
            break;
        }
    }
    whole
}

/// Whether the integer `address` goes only into comparisons, so that nothing can reach memory through it.
pub(super) fn is_only_compared(ir: &Body, address: Value) -> bool {
    let (mut pending, mut seen) = (vec![address], foldhash::HashSet::default());
    while let Some(value) = pending.pop() {
        for user in ir.users(value).filter(|&user| seen.insert(user)) {
            let is_arithmetic =
                ["arith", "index", "affine"].contains(&ir.kind(user).dialect().name) && ir.is_effect_free(user);
            if !is_arithmetic || ir.results(user).is_empty() || ir.is::<scf::Yield>(user) {
                return false;
            }
            pending.extend(ir.results(user).iter().filter(|&&result| ir.ty(result) != terrace_ir::Type::I1));
        }
    }
    true
}

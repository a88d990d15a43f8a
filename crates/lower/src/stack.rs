//! Keeping stack slots out of loops, where each turn would take more of the stack.

use foldhash::HashSet;
use terrace_dialects::memref::{self, Alloc, Alloca};
use terrace_dialects::{func, scf};
use terrace_ir::{Body, Builder, Op, Point, Scope, Traits, Value};

/// Whether `op` may run more than once in a call of its function.
fn may_repeat(ir: &Body, op: Op) -> bool {
    let is_loop =
        |op| ir.is::<scf::For>(op) || ir.is::<scf::While>(op) || ir.is::<scf::Parallel>(op) || ir.is::<scf::Forall>(op);
    let is_branched_to = |op| ir.block_of(op).is_some_and(|block| ir.edges_into(block).next().is_some());
    ir.ancestors(op).any(|op| is_loop(op) || is_branched_to(op))
}

/// The ops that use `memref` or a view of it; `None` if one of those is stored, or passed to another block.
///
/// Otherwise nothing can reach it once the op that made it runs again, and one slot serves every time.
pub(crate) fn confined_users(ir: &Body, memref: Value) -> Option<HashSet<Op>> {
    let (mut users, mut pending) = (HashSet::default(), vec![memref]);
    while let Some(value) = pending.pop() {
        for user in ir.users(value) {
            let is_stored = !ir.is::<func::Call>(user)
                && ir.operands(user).iter().any(|&other| ir.ty(other).element() == Some(ir.ty(value)));
            let is_carried = ir.is::<scf::For>(user) || ir.is::<scf::While>(user);
            if is_stored || is_carried || ir.kind(user).has(Traits::Terminator) {
                return None;
            }
            if users.insert(user) {
                pending.extend(ir.results(user).iter().filter(|&&result| ir.ty(result).is_memref()));
            }
        }
    }
    Some(users)
}

/// Moves each `memref.alloca` that may repeat to the start of the function or, if its size varies, to the heap.
pub fn hoist_slots(ir: &mut Body, scope: Scope<'_>) {
    let root = ir.root();
    let entry = ir.regions(root).first().and_then(|&body| ir.entry(body));
    let Some(entry) = entry.filter(|_| ir.kind(root).has(Traits::Function)) else { return };
    if !ir.may_use(memref::DIALECT.name) || !ir.unordered_ops().any(|op| ir.is::<Alloca>(op)) {
        return;
    }
    let slots: Vec<Alloca> = ir.walk(root).filter_map(|op| ir.view(op)).collect();
    for slot in slots {
        let Some(users) = may_repeat(ir, slot.id).then(|| confined_users(ir, slot.result)).flatten() else { continue };
        if ir.operands(slot.id).is_empty() {
            ir.insert(slot.id, ir.start_of(entry));
            continue;
        }
        let block = ir.block_of(slot.id);
        let stays_in_block = users.iter().all(|&user| ir.ancestors(user).any(|op| ir.block_of(op) == block));
        if let Some(end) = block.and_then(|block| ir.terminator(block)).filter(|_| stays_in_block) {
            let (ty, loc) = (ir.ty(slot.result), ir.loc(slot.id));
            let b = &mut Builder::new(ir, scope, Point::Before(slot.id), loc);
            let buffer = Alloc::build(b, &slot.sizes, &slot.symbols, slot.alignment, ty).result;
            b.replace_op(slot.id, &[buffer]);
            b.at(Point::Before(end), |b| memref::dealloc(b, buffer));
        }
    }
}

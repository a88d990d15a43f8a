//! Finding what may still use the stack that an op took, when that op runs again.

use foldhash::HashSet;
use terrace_dialects::memref::{self, Alloc, Alloca, Cast, MemorySpaceCast, Reshape};
use terrace_dialects::{arith, func, llvm, ub};
use terrace_ir::builtin::UnrealizedCast;
use terrace_ir::{Body, Builder, Dominance, Op, OpKind, Point, Scope, Traits, Value, Values};
use terrace_rewrite::LoopLike;
use terrace_rewrite::analysis::flow;

use super::loops::Loops;
use super::{Reusable, frame_of, has_own_stack};

/// Choosing a slot takes a comparison for each pair of a slot and a holder.
const MOST_HOLDERS: usize = 32;

/// Whether `op` may run more than once in a call of its function.
fn may_repeat(ir: &Body, op: Op) -> bool {
    let is_branched_to = |op| ir.block_of(op).is_some_and(|block| ir.edges_into(block).next().is_some());
    ir.ancestors(op).any(|op| LoopLike::of(ir, op).is_some() || is_branched_to(op))
}

fn is_unranked(ir: &Body, value: Value) -> bool {
    ir.ty(value).is_memref() && ir.ty(value).rank().is_none()
}

/// Whether the conversion of `op` puts the descriptor of each unranked result on the stack.
fn makes_descriptors(ir: &Body, op: Op) -> bool {
    ir.is::<Cast>(op)
        || ir.is::<Reshape>(op)
        || ir.is::<MemorySpaceCast>(op)
        || ir.is::<func::Call>(op)
        || ir.is::<func::CallIndirect>(op)
}

/// Whether the cast `op` of a memref to its descriptor only serves accesses and calls that are converted already.
fn is_only_passed(ir: &Body, op: Op) -> bool {
    let (mut pending, mut seen) = (vec![op], HashSet::from_iter([op]));
    while let Some(op) = pending.pop() {
        let is_address = |&&result: &&Value| !ir.ty(result).element_or_self().is_scalar();
        for site in ir.results(op).iter().filter(is_address).flat_map(|&result| ir.uses(result)) {
            let is_stored = ir.is::<llvm::Store>(site.op) && site.index == 0;
            let is_carried = !flow::destinations(ir, site).is_empty();
            if is_stored || is_carried || *ir.kind(site.op).dialect() != llvm::DIALECT {
                return false;
            }
            if seen.insert(site.op) {
                pending.push(site.op);
            }
        }
    }
    true
}

/// The values that may point to the stack that `memory` takes: its elements if it is ranked, and otherwise its
/// descriptor. `None` if one of them is stored, or goes where it cannot be followed.
fn aliases(ir: &Body, memory: Value) -> Option<Vec<Value>> {
    let (mut all, mut seen, mut next) = (vec![memory], HashSet::from_iter([memory]), 0);
    while let Some(&value) = all.get(next) {
        next += 1;
        for site in ir.uses(value) {
            let user = site.op;
            let is_call = ir.is::<func::Call>(user) || ir.is::<func::CallIndirect>(user);
            if !is_call && ir.operands(user).iter().any(|&other| ir.ty(other).element() == Some(ir.ty(value))) {
                return None;
            }
            let mut derived = Values::from_slice(&flow::destinations(ir, site));
            if derived.is_empty() {
                if ir.kind(user).has(Traits::Terminator) && ir.parent(user) != Some(ir.root()) {
                    return None;
                }
                // Every other op gives its results descriptors of their own.
                if !is_unranked(ir, memory) || ir.is::<arith::Select>(user) || !makes_descriptors(ir, user) {
                    derived.extend(ir.results(user).iter().copied().filter(|&result| ir.ty(result).is_memref()));
                }
            }
            for alias in derived {
                if seen.insert(alias) {
                    all.push(alias);
                }
            }
        }
    }
    Some(all)
}

/// Has a `memref.alloca` take heap memory until the end of its block, if none of its `aliases` is used after that.
fn move_to_heap(b: &mut Builder<'_>, slot: &Alloca, aliases: &[Value]) -> bool {
    let block = b.block_of(slot.id);
    let Some(end) = block.and_then(|block| b.terminator(block)) else { return false };
    let is_before_end = |user| user != end && b.ancestors(user).any(|op| b.block_of(op) == block);
    if !aliases.iter().all(|&alias| b.users(alias).all(is_before_end)) {
        return false;
    }
    let ty = b.ty(slot.result);
    let buffer = Alloc::build(b, &slot.sizes, &slot.symbols, slot.alignment, ty).result;
    b.replace_op(slot.id, &[buffer]);
    b.at(Point::Before(end), |b| memref::dealloc(b, buffer));
    true
}

/// The `memref.alloca`s of the function `ir` that may repeat, and the unranked memrefs that get a new descriptor.
fn stack_memory(ir: &Body) -> Vec<Value> {
    if !has_own_stack(ir, ir.root()) {
        return Vec::new();
    }
    let has_unranked = ir.may_have_type(|ty| ty.is_memref() && ty.rank().is_none());
    let has_allocas = || ir.may_use(memref::DIALECT.name) && ir.unordered_ops().any(|op| ir.is::<Alloca>(op));
    if !has_unranked && !has_allocas() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for op in ir.walk(ir.root()) {
        if ir.is::<Alloca>(op) && may_repeat(ir, op) {
            found.push(ir.result(op));
        } else if has_unranked && makes_descriptors(ir, op) {
            found.extend(ir.results(op).iter().copied().filter(|&result| is_unranked(ir, result)));
        }
    }
    found
}

/// Those of the `aliases` of `memory` that may be live at the op that gives it. `None` if they cannot be compared.
fn holders(ir: &Body, dominance: &mut Dominance, memory: Value, aliases: &[Value]) -> Option<Values> {
    let (op, is_descriptor) = (ir.def_op(memory)?, is_unranked(ir, memory));
    let mut holders = Values::new();
    for &alias in aliases.iter().filter(|&&alias| !is_descriptor || is_unranked(ir, alias)) {
        // A value is live at an op only if its definition dominates that op.
        if dominance.value_dominates(ir, alias, op) {
            holders.push(alias);
        }
    }
    // The pointer in an unranked holder of elements takes a load, which a poisoned one does not allow.
    let needs_load = !is_descriptor && holders.iter().any(|&holder| is_unranked(ir, holder));
    let may_be_poison = needs_load && ir.may_use(ub::DIALECT.name);
    (holders.len() <= MOST_HOLDERS && !may_be_poison).then_some(holders)
}

fn add_marks(ir: &mut Body, scope: Scope<'_>, marks: Vec<(Value, Values)>) {
    for (memory, holders) in marks {
        let (point, loc) = (ir.after_definition(memory), ir.value_loc(memory));
        Reusable::build(&mut Builder::new(ir, scope, point, loc), memory, &holders);
    }
}

/// Moves each `memref.alloca` that may repeat to the start of its frame or, if its size varies, to the heap. Those
/// for which that is too simple, and the descriptors of unranked memrefs, are marked as [`Reusable`].
pub fn hoist_or_mark_slots(ir: &mut Body, scope: Scope<'_>) {
    let (mut dominance, mut marks) = (Dominance::default(), Vec::new());
    for memory in stack_memory(ir) {
        let Some((_, entry)) = ir.def_block(memory).and_then(|block| frame_of(ir, block)) else { continue };
        let Some(aliases) = aliases(ir, memory) else { continue };
        let Some(holders) = holders(ir, &mut dominance, memory, &aliases) else { continue };
        if let Some(slot) = ir.producer::<Alloca>(memory).filter(|_| holders.is_empty()) {
            if ir.operands(slot.id).is_empty() {
                ir.insert(slot.id, ir.start_of(entry));
                continue;
            }
            let loc = ir.loc(slot.id);
            if move_to_heap(&mut Builder::new(ir, scope, Point::Before(slot.id), loc), &slot, &aliases) {
                continue;
            }
        }
        marks.push((memory, holders));
    }
    add_marks(ir, scope, marks);
}

/// Marks as [`Reusable`] the stack that is taken in a loop by an op of a kind that `is_converted`. Other ops keep
/// upstream's text.
pub fn mark_slots_in_loops(ir: &mut Body, scope: Scope<'_>, is_converted: impl Fn(OpKind) -> bool) {
    let mut candidates = stack_memory(ir);
    candidates.retain(|&memory| ir.def_op(memory).is_some_and(|op| is_converted(ir.kind(op))));
    if candidates.is_empty() {
        return;
    }
    let (loops, mut dominance, mut marks) = (Loops::of(ir), Dominance::default(), Vec::new());
    for memory in candidates {
        let repeats = ir.def_op(memory).is_some_and(|op| loops.repeat(ir, op));
        if repeats
            && let Some(aliases) = aliases(ir, memory)
            && aliases
                .iter()
                .flat_map(|&alias| ir.users(alias))
                .all(|user| !ir.is::<UnrealizedCast>(user) || is_only_passed(ir, user))
            && let Some(holders) = holders(ir, &mut dominance, memory, &aliases)
        {
            marks.push((memory, holders));
        }
    }
    add_marks(ir, scope, marks);
}

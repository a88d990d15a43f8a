use terrace_ir::{Body, Effects, Op, Point, Traits, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{replace_with_cast, with_constant_sizes};
use crate::memref::{self, Alloc, Alloca, AllocaScope, Allocation, Dealloc, Realloc, Store};

pub(super) const PATTERNS: &[Pattern] = patterns![
    allocate_constant_sizes => [Alloc, Alloca],
    erase_unread_buffer => [Alloc, Alloca, Realloc],
    inline_scope,
    hoist_allocas,
];

/// Constant sizes move into the type.
fn allocate_constant_sizes(op: Allocation, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, sizes) = with_constant_sizes(rw, op.result, &op.sizes)?;
    let allocate = if rw.is::<Alloc>(op.id) { memref::alloc } else { memref::alloca };
    let buffer = allocate(rw, &sizes, &op.symbols, op.alignment, ty);
    replace_with_cast(rw, op.id, buffer)
}

/// A buffer that is only stored to and freed goes, with the ops that do so.
fn erase_unread_buffer(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let buffer = rw.result(op);
    let is_blind = |user| rw.is::<Dealloc>(user) || rw.view::<Store>(user).is_some_and(|store| store.value != buffer);
    if !rw.users(buffer).all(is_blind) {
        return None;
    }
    rw.users(buffer).collect::<Vec<_>>().into_iter().for_each(|user| rw.erase_op(user));
    Some(rw.erase(op))
}

fn is_scope(ir: &Body, op: Op) -> bool {
    ir.kind(op).has(Traits::AllocationScope)
}

/// Whether only a terminator runs after `op` in its region.
fn ends_region(ir: &Body, op: Op) -> bool {
    let terminator = ir.block_of(op).and_then(|block| ir.terminator(block));
    terminator.is_some() && terminator == ir.next_op(op) && ir.region_of(op).is_some_and(|own| ir.has_one_block(own))
}

/// Whether something inside `op` may leave an allocation on the stack.
fn may_grow_stack(ir: &Body, op: Op) -> bool {
    let mut inside = ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).flat_map(|block| ir.ops(block));
    inside.any(|inner| {
        let effects = ir.own_effects(inner);
        effects.contains(Effects::UNKNOWN)
            || (effects.contains(Effects::ALLOCATE) && !ir.is::<Alloc>(inner) && !ir.is::<Realloc>(inner))
            || (!is_scope(ir, inner) && may_grow_stack(ir, inner))
    })
}

/// A scope goes if it has nothing to free, or if the scope around it ends at the same time.
fn inline_scope(op: AllocaScope, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ends_with_parent = is_scope(rw, rw.parent(op.id)?) && ends_region(rw, op.id);
    if !ends_with_parent && may_grow_stack(rw, op.id) {
        return None;
    }
    let block = rw.entry(op.body)?;
    let terminator = rw.last_op(block)?;
    let results = Values::from_slice(rw.operands(terminator));
    rw.inline_block(block, Point::Before(op.id), &[]);
    let rewritten = rw.replace(&op, results);
    rw.erase_op(terminator);
    Some(rewritten)
}

/// Stack allocations move out to the next scope, past ops such as loops, if nothing else runs before that ends.
fn hoist_allocas(op: AllocaScope, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let depth = rw.ancestors(op.id).skip(1).position(|outer| is_scope(rw, outer))?;
    let path: Vec<Op> = rw.ancestors(op.id).take(depth + 1).collect();
    let [_, .., outermost] = path[..] else { return None };
    if !path.iter().all(|&step| ends_region(rw, step)) {
        return None;
    }
    let is_movable = |&inner: &Op| {
        rw.is::<Alloca>(inner) && rw.operands(inner).iter().all(|&size| rw.is_defined_outside(size, outermost))
    };
    let allocas: Vec<Op> = rw.walk(op.id).filter(is_movable).collect();
    allocas.iter().for_each(|&alloca| rw.insert(alloca, Point::Before(outermost)));
    (!allocas.is_empty()).then(|| rw.edited())
}

//! Computing the elements of an elemental where they are used, so that it needs no memory.

use terrace_dialects::mixed::Mixed;
use terrace_fir::ops as fir;
use terrace_ir::{Body, Builder, Mapping, Op, Point, Region, Traits, Value};

use super::analysis::{Analysis, Rules, has_impure_call};
use super::build::entity;
use crate::ops::{self as hlfir, Apply, Destroy, Elemental, GetLength, ShapeOf};
use crate::types;

/// Marks an `hlfir.apply` that seldom runs, so that computing its element again costs nothing.
pub const RARE: &str = "hlfir.rare";

/// Copies the one block of `region`, but for its terminator, with `indices` for its arguments.
pub fn inline_body(b: &mut Builder<'_>, region: Region, indices: &[Value], mapping: &mut Mapping) {
    let Some(block) = b.entry(region) else { return };
    mapping.map_all(b.args(block), indices);
    for op in b.ops(block).collect::<Vec<_>>() {
        if !b.kind(op).has(Traits::Terminator) {
            b.copy(op, mapping);
        }
    }
}

/// Builds the element of `op` at `indices`.
pub fn inline_element(b: &mut Builder<'_>, op: &Elemental, indices: &[Mixed], mapping: &mut Mapping) -> Value {
    let indices = entity::values(b, indices);
    inline_body(b, op.body, &indices, mapping);
    mapping.value(op.end(b).value)
}

/// Whether each element of `op` is an expression of its own, which must be destroyed after its use.
pub fn owns_elements(ir: &Body, op: &Elemental) -> bool {
    let element = op.end(ir).value;
    ir.ty(element).is(&types::EXPR) && !ir.is_defined_outside(element, op.id)
}

/// Whether the elements of `op` may be computed in any order, or not at all.
pub fn is_pure(ir: &Body, op: &Elemental) -> bool {
    let is_call = |inner| ir.is::<fir::Call>(inner) || ir.is::<fir::Dispatch>(inner);
    if op.unordered { !has_impure_call(ir, op.id) } else { !ir.walk(op.id).any(is_call) }
}

/// Answers the questions about the shape and the length of `op` from its operands.
pub fn resolve_inquiries(b: &mut Builder<'_>, op: &Elemental) {
    for user in b.users(op.result).collect::<Vec<_>>() {
        b.go_before(user);
        if b.is::<ShapeOf>(user) {
            let extents = entity::extents(b, op.result);
            let shape = entity::shape(b, &extents);
            b.replace_op(user, shape.as_slice());
        } else if b.is::<GetLength>(user) && !op.typeparams.is_empty() {
            let length = entity::length(b, op.result).map(|length| length.to_value(b));
            b.replace_op(user, length.as_slice());
        }
    }
}

/// The users of `expr` other than those that destroy it.
pub fn readers(ir: &Body, expr: Value) -> Vec<Op> {
    ir.users(expr).filter(|&user| !ir.is::<Destroy>(user)).collect()
}

/// Erases an op whose one result, an expression, is only destroyed.
pub fn erase_expression(b: &mut Builder<'_>, op: Op) {
    for user in b.users(b.result(op)).collect::<Vec<_>>() {
        b.erase_op(user);
    }
    b.erase_op(op);
}

/// `op`, or the op around it, that is in the block of `sibling`.
pub fn beside(ir: &Body, sibling: Op, op: Op) -> Option<Op> {
    ir.ancestors(op).find(|&outer| ir.block_of(outer) == ir.block_of(sibling))
}

/// Replaces each of `applies` with the body of `op`, and erases that.
pub fn inline_everywhere(b: &mut Builder<'_>, op: &Elemental, applies: &[Apply]) {
    let is_owned = owns_elements(b, op);
    for apply in applies {
        b.go_before(apply.id);
        let mut mapping = Mapping::default();
        inline_body(b, op.body, &apply.indices, &mut mapping);
        let (mut element, ty) = (mapping.value(op.end(b).value), b.ty(apply.result));
        if types::is_trivial(ty) {
            element = entity::load(b, element);
            element = fir::cast(b, element, ty);
        } else {
            let is_variable = !b.ty(element).is(&types::EXPR);
            if is_variable {
                element = entity::as_expr(b, element);
            }
            let end = b.last_op(b.block()).expect("a block has a terminator");
            if (is_owned || is_variable) && !b.operands(end).contains(&apply.result) {
                b.at(Point::Before(end), |b| hlfir::destroy(b, element));
            }
        }
        b.replace_op(apply.id, &[element]);
    }
    erase_expression(b, op.id);
}

/// The readers of `op`, if they only take its elements.
pub fn applies_of(ir: &Body, op: &Elemental) -> Option<Vec<Apply>> {
    readers(ir, op.result).into_iter().map(|user| ir.view::<Apply>(user)).collect()
}

/// Whether an element of `op` costs no more than reading it from a temporary would.
fn is_cheap(ir: &Body, op: &Elemental) -> bool {
    let is_address = |inner: Op| {
        let is_integer = |&result: &Value| ir.ty(result) == terrace_ir::Type::INDEX;
        ir.is::<hlfir::Designate>(inner) || ir.is_effect_free(inner) && ir.results(inner).iter().all(is_integer)
    };
    ir.walk_region(op.body).filter(|&inner| !is_address(inner)).count() <= 1
}

/// How many loops are around `apply`, but not around `producer`. `None` if something other than a loop or a branch is.
fn depth_below(ir: &Body, producer: Op, apply: Op) -> Option<usize> {
    let mut depth = 0;
    for outer in ir.ancestors(apply).skip(1).take_while(|&outer| Some(outer) != ir.parent(producer)) {
        if let Some(elemental) = ir.view::<Elemental>(outer) {
            depth += ir.entry_args(elemental.body).len();
        } else if ir.is::<fir::DoLoop>(outer) {
            depth += 1;
        } else if !ir.is::<fir::If>(outer) && !ir.is::<fir::IterateWhile>(outer) {
            return None;
        }
    }
    Some(depth)
}

/// Whether `op` may be done just before `end`, a later op of its block. The ends of the expressions that it reads are
/// then put off until after `last`.
pub fn make_way(b: &mut Builder<'_>, rules: Rules, op: Op, end: Option<Op>, last: Op) -> bool {
    let Some(obstacles) = Analysis::new(b, rules).obstacles(op, end) else { return false };
    let can_wait = |obstacle: Op| {
        b.view::<Destroy>(obstacle).is_some_and(|it| {
            types::has_trivial_elements(b.ty(it.expr)) && b.producer::<hlfir::AsExpr>(it.expr).is_none()
        }) && b.block_of(obstacle) == b.block_of(op)
    };
    if !obstacles.iter().all(|obstacle| can_wait(obstacle.op)) || b.kind(last).has(Traits::Terminator) {
        return false;
    }
    for obstacle in obstacles {
        let after = b.after(last);
        if after != Point::Before(obstacle.op) {
            b.insert(obstacle.op, after);
        }
    }
    true
}

fn fuse(b: &mut Builder<'_>, rules: Rules, op: &Elemental) -> Option<()> {
    if !types::has_trivial_elements(b.ty(op.result)) || !is_pure(b, op) {
        return None;
    }
    let applies = applies_of(b, op)?;
    let (rank, mut usual, mut last) = (entity::rank(b, op.result), 0, op.id);
    for apply in &applies {
        let user = beside(b, op.id, apply.id)?;
        let is_repeated = depth_below(b, op.id, apply.id)? > rank;
        if b.attr(apply.id, RARE).is_none() {
            usual += if is_repeated { 2 } else { 1 };
        }
        last = if b.comes_before(last, user) { user } else { last };
    }
    let end = b.next_op(last);
    if usual > 1 && !is_cheap(b, op) || !applies.is_empty() && !make_way(b, rules, op.id, end, last) {
        return None;
    }
    inline_everywhere(b, op, &applies);
    Some(())
}

/// Fuses each elemental of the function into its users, where that repeats no work and changes no value.
pub fn fuse_all(b: &mut Builder<'_>, rules: Rules) {
    let ops: Vec<Op> = b.post_order(b.root()).into_iter().filter(|&op| b.is::<Elemental>(op)).collect();
    for op in ops {
        if let Some(op) = Some(op).filter(|&op| !b.is_erased(op)).and_then(|op| b.view::<Elemental>(op)) {
            resolve_inquiries(b, &op);
            fuse(b, rules, &op);
        }
    }
}

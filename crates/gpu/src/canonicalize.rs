//! The patterns of `--canonicalize`.

use terrace_dialects::{arith, memref};
use terrace_ir::{Body, DYNAMIC, Effects, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use crate::ops::{Alloc, Barrier, Launch, Memcpy, Wait};

pub(crate) const PATTERNS: &[Pattern] =
    patterns![only_position, repeated_barrier, drop_fresh_tokens, needless_wait, unread_copy, size_of_allocation];

/// In a dimension of size 1, the position is 0.
fn only_position(op: Launch, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let sizes = op.grid().into_iter().chain(op.block());
    let is_only = |&(position, size): &(Value, Value)| rw.constant_i64(size) == Some(1) && rw.is_used(position);
    let positions: Values = rw.entry_args(op.body).iter().copied().zip(sizes).filter(is_only).map(|it| it.0).collect();
    if positions.is_empty() {
        return None;
    }
    let start = rw.start_of(rw.entry(op.body)?);
    let zero = rw.at(start, |b| arith::index(b, 0));
    for position in positions {
        rw.replace_all_uses(position, zero);
    }
    Some(rw.edited())
}

fn repeated_barrier(op: Barrier, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    rw.view::<Barrier>(rw.next_op(op.id)?)?;
    Some(rw.erase(op))
}

/// A token that depends on nothing is not waited for.
fn drop_fresh_tokens(op: Wait, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_fresh = |token| rw.producer::<Wait>(token).is_some_and(|wait| wait.dependencies.is_empty());
    let kept: Values = op.dependencies.iter().copied().filter(|&token| !is_fresh(token)).collect();
    if kept.len() == op.dependencies.len() {
        return None;
    }
    rw.set_operands(op.id, &kept);
    Some(rw.edited())
}

fn needless_wait(op: Wait, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    match (&op.dependencies[..], op.token) {
        ([], None) => Some(rw.erase(op)),
        (&[only], Some(_)) => Some(rw.replace(op, only)),
        (_, Some(token)) if !rw.is_used(token) => Some(rw.erase(op)),
        _ => None,
    }
}

/// A copy into new memory that is only freed afterwards.
fn unread_copy(op: Memcpy, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let does_only = |ir: &Body, user, effects| ir.effects_on(user).eq([(op.dest, effects)]);
    let is_new = does_only(rw, rw.def_op(op.dest)?, Effects::ALLOCATE);
    let is_unread = rw.users(op.dest).all(|user| user == op.id || does_only(rw, user, Effects::FREE));
    if !is_new || !is_unread || op.dependencies.len() != usize::from(op.token.is_some()) {
        return None;
    }
    Some(rw.replace(op.id, op.dependencies))
}

fn size_of_allocation(op: memref::Dim, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (alloc, shape) = (rw.producer::<Alloc>(op.source)?, rw.ty(op.source).shape()?);
    let dimension = usize::try_from(rw.constant_i64(op.index)?).ok().filter(|&it| shape.get(it) == Some(&DYNAMIC))?;
    let size = alloc.sizes[shape[..dimension].iter().filter(|&&size| size == DYNAMIC).count()];
    Some(rw.replace(op, size))
}

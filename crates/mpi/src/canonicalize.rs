use terrace_dialects::{arith, dlti, memref};
use terrace_ir::{Attr, Op, Type};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use crate::{CommRank, CommWorld, IRecv, ISend, Recv, Send};

pub(crate) const PATTERNS: &[Pattern] = patterns![buffer_before_cast => [Send, Recv, ISend, IRecv], known_rank];

/// A buffer that was cast to a dynamic shape is passed with its static one.
fn buffer_before_cast(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let buffer = Some(rw.operands(op)[0]).filter(|&buffer| !rw.ty(buffer).has_static_shape())?;
    let source =
        Some(rw.producer::<memref::Cast>(buffer)?.source).filter(|&source| rw.ty(source).has_static_shape())?;
    rw.set_operand(op, 0, source);
    Some(rw.edited())
}

/// A module that is compiled for one process may say which.
fn known_rank(op: CommRank, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    rw.producer::<CommWorld>(op.comm).filter(|_| op.retval.is_none_or(|retval| !rw.is_used(retval)))?;
    let rank = dlti::query(rw.scope, rw, op.id, Attr::string("MPI:comm_world_rank"))?.as_i64()?;
    let rank = arith::number(rw, Type::I32, rank);
    rw.replace_all_uses(op.answer, rank);
    Some(rw.erase(op))
}

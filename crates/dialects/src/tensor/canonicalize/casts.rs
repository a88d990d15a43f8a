use terrace_ir::{DYNAMIC, Mapping, Op, Type};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::replace_with_cast;
use crate::shaping::DestinationStyle;
use crate::tensor::{self, Bitcast, Cast, Insert, may_share_shape, source_of_lossy_cast};
use crate::vector::TransferWrite;

pub(super) const PATTERNS: &[Pattern] =
    patterns![cast_of_cast, bitcast_of_bitcast, update_of_cast => [Insert, TransferWrite]];

/// Whether every tensor that has the types `source` and `result` has the shape of `middle` too.
fn is_implied(middle: Type, source: Type, result: Type) -> bool {
    let Some(shape) = middle.shape() else { return true };
    let ends = || [source, result].into_iter().filter_map(Type::shape);
    ends().next().is_some()
        && shape.iter().enumerate().all(|(dim, &size)| size == DYNAMIC || ends().any(|end| end[dim] == size))
}

/// Two casts become one, unless the type between them asserts something more.
fn cast_of_cast(op: Cast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier = rw.producer::<Cast>(op.source).filter(|earlier| earlier.source != op.source)?;
    let (source, result) = (rw.ty(earlier.source), rw.ty(op.result));
    if !may_share_shape(source, result) || !is_implied(rw.ty(op.source), source, result) {
        return None;
    }
    let cast = tensor::cast(rw, earlier.source, result);
    Some(rw.replace(op, cast))
}

fn bitcast_of_bitcast(op: Bitcast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let source = rw.producer::<Bitcast>(op.source)?.source;
    if source == op.source || !may_share_shape(rw.ty(source), ty) {
        return None;
    }
    let cast = tensor::bitcast(rw, source, ty);
    Some(rw.replace(op, cast))
}

/// A cast that only forgets moves after an op that gives an updated copy of one tensor.
fn update_of_cast(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let init = DestinationStyle::inits(rw, op)?.start;
    let dest = source_of_lossy_cast(rw, rw.operands(op)[init])?;
    let update = rw.copy(op, &mut Mapping::default());
    let (updated, ty) = (rw.result(update), rw.ty(dest));
    rw.set_operand(update, init, dest);
    rw.set_type(updated, ty);
    replace_with_cast(rw, op, updated)
}

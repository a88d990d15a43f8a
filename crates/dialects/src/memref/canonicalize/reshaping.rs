use terrace_ir::{Body, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::replace_with_cast;
use crate::arith;
use crate::memref::{
    self, CollapseShape, Dim, ExpandShape, Reshape, has_identity_layout, ranked_type, source_of_lossy_cast,
};
use crate::mixed::{self, Mixed, MixedList};
use crate::shaping::{Reassociation, Regrouping, product};

pub(super) const PATTERNS: &[Pattern] = patterns![
    expand_of_expand,
    expand_of_collapse,
    expand_of_cast,
    collapse_of_collapse,
    collapse_of_expand,
    collapse_of_cast,
    dim_of_reshape,
];

/// Reshapes of such a memref have the identity layout too, and so compose freely.
fn is_dense(ir: &Body, memref: Value) -> bool {
    has_identity_layout(ranked_type(ir, memref))
}

/// Replaces `op` with an expansion of `source` to the same shape.
fn expand_instead(rw: &mut Rewriter<'_>, op: &ExpandShape, source: Value, groups: Reassociation) -> Rewritten {
    let ty = rw.ty(op.result);
    let expanded = memref::expand_shape(rw, source, groups, &op.sizes, op.static_sizes, ty);
    rw.replace(op, expanded)
}

/// Replaces the op that gives `result` with a collapse of `source` to the same shape.
fn collapse_instead(rw: &mut Rewriter<'_>, result: Value, source: Value, groups: Reassociation) -> Option<Rewritten> {
    let (op, ty) = (rw.def_op(result)?, rw.ty(result));
    let collapsed = memref::collapse_shape(rw, source, groups, ty);
    Some(rw.replace(op, collapsed))
}

fn expand_of_expand(op: ExpandShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier = rw.producer::<ExpandShape>(op.source).filter(|earlier| is_dense(rw, earlier.source))?;
    let groups = op.reassociation.then_collapse(earlier.reassociation)?;
    Some(expand_instead(rw, &op, earlier.source, groups))
}

fn collapse_of_collapse(op: CollapseShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier = rw.producer::<CollapseShape>(op.source).filter(|earlier| is_dense(rw, earlier.source))?;
    collapse_instead(rw, op.result, earlier.source, earlier.reassociation.then_collapse(op.reassociation)?)
}

fn expand_of_collapse(op: ExpandShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier = rw.producer::<CollapseShape>(op.source).filter(|earlier| is_dense(rw, earlier.source))?;
    let (source, result) = (rw.ty(earlier.source).shape()?, rw.ty(op.result).shape()?);
    match earlier.reassociation.then_expand(op.reassociation, source, result)? {
        Regrouping::Collapse(groups) => collapse_instead(rw, op.result, earlier.source, groups),
        Regrouping::Expand(groups) => Some(expand_instead(rw, &op, earlier.source, groups)),
    }
}

fn collapse_of_expand(op: CollapseShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier = rw.producer::<ExpandShape>(op.source).filter(|earlier| is_dense(rw, earlier.source))?;
    let ty = rw.ty(op.result);
    let (from, to) = (rw.ty(earlier.source).rank()?, ty.rank()?);
    if from > to {
        return collapse_instead(rw, op.result, earlier.source, earlier.reassociation.merging_into(op.reassociation)?);
    }
    let groups = op.reassociation.merging_into(earlier.reassociation)?;
    if from == to {
        return replace_with_cast(rw, op.id, earlier.source);
    }
    let parts = earlier.output_shape();
    let sizes: MixedList = op.reassociation.groups().into_iter().map(|group| product(rw, &parts[group])).collect();
    let expanded = ExpandShape::with_sizes(rw, earlier.source, groups, &sizes, ty);
    Some(rw.replace(op, expanded))
}

/// A cast that only forgets moves after the expansion, and constant sizes become static.
fn expand_of_cast(op: ExpandShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = source_of_lossy_cast(rw, op.source)?;
    let folded = |size: Mixed| size.constant(rw).map_or(Some(size), |n| (n >= 0).then_some(Mixed::Static(n)));
    let sizes: MixedList = op.output_shape().into_iter().map(folded).collect::<Option<_>>()?;
    let (shape, source_type) = (mixed::split(&sizes).0, ranked_type(rw, source));
    op.reassociation.verify(&shape, source_type.shape).ok()?;
    let ty = ExpandShape::result_type(source_type, op.reassociation, &shape);
    if ty == rw.ty(op.result) {
        rw.set_operand(op.id, 0, source);
        return Some(rw.edited());
    }
    let expanded = ExpandShape::with_sizes(rw, source, op.reassociation, &sizes, ty);
    replace_with_cast(rw, op.id, expanded)
}

/// A cast that only forgets moves after the collapse.
fn collapse_of_cast(op: CollapseShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = source_of_lossy_cast(rw, op.source)?;
    let ty = CollapseShape::result_type(ranked_type(rw, source), op.reassociation)?;
    if ty == rw.ty(op.result) {
        rw.set_operand(op.id, 0, source);
        return Some(rw.edited());
    }
    let collapsed = memref::collapse_shape(rw, source, op.reassociation, ty);
    replace_with_cast(rw, op.id, collapsed)
}

/// Whether `index`, which `user` takes, is plainly defined before `op` too.
fn is_defined_before(ir: &Body, index: Value, op: Reshape, user: Dim) -> bool {
    let (home, block) = (ir.def_block(index), ir.block_of(op.id));
    if home == block {
        return ir.def_op(index).is_none_or(|definition| ir.comes_before(definition, op.id));
    }
    let region = home.and_then(|home| ir.block_region(home));
    ir.block_of(user.id) == block || ir.ancestors(op.id).skip(1).any(|outer| ir.region_of(outer) == region)
}

/// A size of a reshaped memref is read from the shape, right after the reshape, before anything can change that.
fn dim_of_reshape(op: Dim, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let reshape = rw.producer::<Reshape>(op.source).filter(|&reshape| is_defined_before(rw, op.index, reshape, op))?;
    rw.point = rw.after(reshape.id);
    let size = memref::load(rw, reshape.shape, &[op.index]);
    let size = if rw.ty(size) == Type::INDEX { size } else { arith::index_cast(rw, size, Type::INDEX) };
    Some(rw.replace(op, size))
}

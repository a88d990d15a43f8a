use terrace_ir::{DYNAMIC, Op, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::replace_with_cast;
use crate::mixed::{Mixed, MixedList};
use crate::shaping::{Reassociation, Regrouping, Sizes, product};
use crate::tensor::{
    self, CollapseShape, ExpandShape, FromElements, Splat, may_share_shape, shape_of, source_of_lossy_cast, with_shape,
};

pub(super) const PATTERNS: &[Pattern] = patterns![
    expand_of_expand,
    expand_of_collapse,
    expand_of_cast,
    collapse_of_collapse,
    collapse_of_expand,
    reshape_of_splat => [ExpandShape, CollapseShape],
    reshape_of_elements => [ExpandShape, CollapseShape],
    collapse_of_cast,
];

/// Replaces `op` with an expansion of `source` to the same shape.
fn expand_instead(rw: &mut Rewriter<'_>, op: &ExpandShape, source: Value, groups: Reassociation) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    groups.verify(ty.shape()?, shape_of(rw, source)).ok()?;
    let expanded = tensor::expand_shape(rw, source, groups, &op.sizes, op.static_sizes, ty);
    Some(rw.replace(op, expanded))
}

/// Replaces `op` with a collapse of `source` to the same shape.
fn collapse_instead(rw: &mut Rewriter<'_>, op: Op, source: Value, groups: Reassociation) -> Option<Rewritten> {
    let ty = rw.ty(rw.result(op));
    groups.verify(shape_of(rw, source), ty.shape()?).ok()?;
    let collapsed = tensor::collapse_shape(rw, source, groups, ty);
    Some(rw.replace(op, collapsed))
}

fn expand_of_expand(op: ExpandShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier = rw.producer::<ExpandShape>(op.source)?;
    expand_instead(rw, &op, earlier.source, op.reassociation.then_collapse(earlier.reassociation)?)
}

fn collapse_of_collapse(op: CollapseShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier = rw.producer::<CollapseShape>(op.source)?;
    collapse_instead(rw, op.id, earlier.source, earlier.reassociation.then_collapse(op.reassociation)?)
}

fn expand_of_collapse(op: ExpandShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier = rw.producer::<CollapseShape>(op.source)?;
    match earlier.reassociation.then_expand(op.reassociation, shape_of(rw, earlier.source), shape_of(rw, op.result))? {
        Regrouping::Collapse(groups) => collapse_instead(rw, op.id, earlier.source, groups),
        Regrouping::Expand(groups) => expand_instead(rw, &op, earlier.source, groups),
    }
}

fn collapse_of_expand(op: CollapseShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier = rw.producer::<ExpandShape>(op.source).filter(|earlier| earlier.source != op.result)?;
    let (from, to, ty) = (shape_of(rw, earlier.source), shape_of(rw, op.result), rw.ty(op.result));
    if from.len() > to.len() {
        return collapse_instead(rw, op.id, earlier.source, earlier.reassociation.merging_into(op.reassociation)?);
    }
    let groups = op.reassociation.merging_into(earlier.reassociation)?;
    if from.len() == to.len() {
        return may_share_shape(rw.ty(earlier.source), ty).then(|| replace_with_cast(rw, op.id, earlier.source))?;
    }
    groups.verify(to, from).ok()?;
    let parts = earlier.output_shape();
    let sizes: MixedList = op.reassociation.groups().into_iter().map(|group| product(rw, &parts[group])).collect();
    let expanded = ExpandShape::with_sizes(rw, earlier.source, groups, &sizes, ty);
    Some(rw.replace(op, expanded))
}

/// Where a cast forgets a size, the constants that it is expanded to become static.
fn expand_of_cast(op: ExpandShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let known = shape_of(rw, source_of_lossy_cast(rw, op.source)?);
    let (mut sizes, mut shape) = (op.output_shape(), Sizes::from_slice(shape_of(rw, op.result)));
    let static_groups = op.reassociation.groups().into_iter().zip(known).filter(|&(_, &size)| size != DYNAMIC);
    for dim in static_groups.flat_map(|(group, _)| group) {
        if let (DYNAMIC, Some(size @ 0..)) = (shape[dim], sizes[dim].constant(rw)) {
            (shape[dim], sizes[dim]) = (size, Mixed::Static(size));
        }
    }
    let collapsed = op.reassociation.collapse(&shape);
    let [source_type, ty] =
        [(op.source, &collapsed), (op.result, &shape)].map(|(like, to)| with_shape(rw.ty(like), to));
    if ty == rw.ty(op.result) || op.reassociation.verify(&shape, &collapsed).is_err() {
        return None;
    }
    let source = tensor::cast(rw, op.source, source_type);
    let expanded = ExpandShape::with_sizes(rw, source, op.reassociation, &sizes, ty);
    replace_with_cast(rw, op.id, expanded)
}

/// A cast that only forgets moves after the collapse.
fn collapse_of_cast(op: CollapseShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = source_of_lossy_cast(rw, op.source)?;
    let ty = with_shape(rw.ty(op.result), &op.reassociation.collapse(shape_of(rw, source)));
    op.reassociation.verify(shape_of(rw, source), ty.shape()?).ok()?;
    if ty == rw.ty(op.result) {
        rw.set_operand(op.id, 0, source);
        return Some(rw.edited());
    }
    let collapsed = tensor::collapse_shape(rw, source, op.reassociation, ty);
    replace_with_cast(rw, op.id, collapsed)
}

fn reshape_of_splat(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(rw.result(op));
    let splat = rw.producer::<Splat>(rw.operands(op)[0]).filter(|_| ty.has_static_shape())?;
    let reshaped = tensor::splat(rw, splat.element, &[], ty);
    Some(rw.replace(op, reshaped))
}

fn reshape_of_elements(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(rw.result(op));
    let listed = rw.producer::<FromElements>(rw.operands(op)[0]).filter(|_| ty.has_static_shape())?;
    let reshaped = tensor::from_elements(rw, &listed.elements, ty);
    Some(rw.replace(op, reshaped))
}

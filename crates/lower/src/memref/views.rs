//! Descriptor arithmetic for the ops that upstream leaves to other passes.

use std::ops::Range;

use terrace_dialects::build::IndexOps;
use terrace_dialects::llvm::{self, IntPredicate};
use terrace_dialects::memref::{
    Alloc, Allocation, CollapseShape, ExpandShape, Realloc, SubView, has_identity_layout, ranked_type,
};
use terrace_dialects::mixed::{self, Mixed, MixedList};
use terrace_ir::{AffineExpr, AffineKind, AffineOp, Result, Value, bail, ensure, smallvec};
use terrace_rewrite::Rewritten;

use super::allocation::{RowMajor, allocate, allocate_on_stack, free};
use super::parts::{Parts, known_or, strided};
use super::support::{byte_size, element_type, index, index_ops, value_of};
use crate::llvm::{Cx, Descriptor};

pub fn lower_subview(op: SubView, new: SubView, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, window, kept) = (ranked_type(cx, op.source), new.window(), op.kept_dims(cx));
    let source = Parts::read(cx, ty, new.source)?;
    let result = Parts {
        offset: source.position(cx, window.offsets),
        sizes: kept.iter().map(|&dim| window.sizes[dim]).collect(),
        strides: kept.iter().map(|&dim| index_ops(cx).mul(cx, source.strides[dim], window.strides[dim])).collect(),
        ..source
    };
    let descriptor = result.pack(cx, op.result)?;
    Ok(cx.replace(op, descriptor))
}

pub fn lower_expand_shape(op: ExpandShape, new: ExpandShape, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, sizes) = (ranked_type(cx, op.source), new.output_shape());
    let source = Parts::read(cx, ty, new.source)?;
    let mut strides: MixedList = smallvec![Mixed::Static(1); sizes.len()];
    for (group, &stride) in op.reassociation.groups().into_iter().zip(&source.strides) {
        strides[group.end - 1] = stride;
        for dim in group.skip(1).rev() {
            strides[dim - 1] = index_ops(cx).mul(cx, strides[dim], sizes[dim]);
        }
    }
    let descriptor = Parts { sizes, strides, ..source }.pack(cx, op.result)?;
    Ok(cx.replace(op, descriptor))
}

/// The stride of the innermost dimension in `group` whose size is not 1: that of the others means nothing.
fn merged_stride(cx: &mut Cx<'_>, source: &Parts, group: Range<usize>) -> Mixed {
    let outermost = source.strides[group.start];
    group.skip(1).fold(outermost, |outer, dim| match source.sizes[dim] {
        Mixed::Static(1) => outer,
        Mixed::Static(_) => source.strides[dim],
        Mixed::Dynamic(size) => {
            let [one, outer, own] = [1.into(), outer, source.strides[dim]].map(|number| value_of(cx, number));
            let is_one = llvm::icmp(cx, IntPredicate::Eq, size, one);
            llvm::select(cx, is_one, outer, own).into()
        }
    })
}

pub fn lower_collapse_shape(op: CollapseShape, new: CollapseShape, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, known) = (ranked_type(cx, op.source), strided(cx, ranked_type(cx, op.result))?.strides);
    let source = Parts::read(cx, ty, new.source)?;
    let (mut sizes, mut strides) = (MixedList::new(), MixedList::new());
    for (group, known) in op.reassociation.groups().into_iter().zip(known) {
        sizes.push(index_ops(cx).product(cx, &source.sizes[group.clone()]));
        strides.push(known_or(known, || {
            if has_identity_layout(ty) { source.strides[group.end - 1] } else { merged_stride(cx, &source, group) }
        }));
    }
    let descriptor = Parts { sizes, strides, ..source }.pack(cx, op.result)?;
    Ok(cx.replace(op, descriptor))
}

pub fn lower_realloc(op: Realloc, new: Realloc, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (source, element) = (Descriptor::new(new.source), element_type(cx, op.source)?);
    let layout = RowMajor::build(cx, op.result, new.size.as_slice())?;
    let pointers @ [_, to] = allocate(cx, op.result, layout.count, op.alignment)?;
    let (from, old_count) = (source.aligned(cx), source.size(cx, 0));
    let kept = llvm::intr_smin(cx, old_count, layout.count);
    let bytes = byte_size(cx, element, kept);
    llvm::intr_memcpy(cx, to, from, bytes, false);
    let allocated = source.allocated(cx);
    free(cx, allocated)?;
    let descriptor = layout.describe(cx, op.result, pointers)?;
    Ok(cx.replace(op, descriptor))
}

/// A linear address as its value at the origin and, if `along` is given, its growth along that dimension.
fn evaluate(cx: &mut Cx<'_>, expr: AffineExpr, along: Option<usize>, symbols: &[Value]) -> Result<Mixed> {
    Ok(match expr.kind() {
        _ if along.is_some() && expr.is_symbolic() => 0.into(),
        AffineKind::Constant(number) => number.into(),
        AffineKind::Symbol(position) => symbols[position].into(),
        AffineKind::Dim(dim) => i64::from(along == Some(dim)).into(),
        AffineKind::Binary(AffineOp::Add, lhs, rhs) => {
            let (lhs, rhs) = (evaluate(cx, lhs, along, symbols)?, evaluate(cx, rhs, along, symbols)?);
            index_ops(cx).add(cx, lhs, rhs)
        }
        AffineKind::Binary(AffineOp::Mul, lhs, factor) => {
            let (lhs, factor) = (evaluate(cx, lhs, along, symbols)?, evaluate(cx, factor, None, symbols)?);
            index_ops(cx).mul(cx, lhs, factor)
        }
        AffineKind::Binary(..) => bail!("the layout divides"),
    })
}

/// Allocates a memref that has a layout: room for all up to its furthest element.
pub fn lower_strided_allocation(op: Allocation, new: Allocation, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = ranked_type(cx, op.result);
    ensure!(!has_identity_layout(ty), "the memref has the identity layout");
    cx.converted_type(op.result)?;
    let &[address] = ty.layout_map().results() else { bail!("the layout does not give an address") };
    let (offset, sizes) = (evaluate(cx, address, None, &new.symbols)?, mixed::join(ty.shape, &new.sizes));
    let stride = |dim| evaluate(cx, address, Some(dim), &new.symbols);
    let strides = (0..ty.rank()).map(stride).collect::<Result<MixedList>>()?;
    let count = sizes.iter().zip(&strides).fold(index_ops(cx).add(cx, offset, 1.into()), |count, (&size, &stride)| {
        let last = index_ops(cx).add(cx, size, (-1).into());
        let reach = match index_ops(cx).mul(cx, last, stride) {
            Mixed::Static(reach) => reach.max(0).into(),
            Mixed::Dynamic(reach) => {
                let zero = index(cx, 0);
                llvm::intr_smax(cx, reach, zero).into()
            }
        };
        index_ops(cx).add(cx, count, reach)
    });
    let count = value_of(cx, count);
    let allocate = if cx.is::<Alloc>(op.id) { allocate } else { allocate_on_stack };
    let pointers = allocate(cx, op.result, count, op.alignment)?;
    let descriptor = Parts { pointers, offset, sizes, strides }.pack(cx, op.result)?;
    Ok(cx.replace(op, descriptor))
}

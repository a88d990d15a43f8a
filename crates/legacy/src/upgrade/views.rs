//! Ops that give another view of a memref. Today its type follows from the operands, where it used to be stated.

use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::{Reassociation, Window};
use terrace_dialects::{affine, arith, memref, vector};
use terrace_ir::{Builder, DYNAMIC, MemRefType, Op, Result, Strided, Type, Use, Value, bail, ensure};

use crate::ops::linalg::{Reshape, Slice, Transpose};
use crate::ops::standard::{SubView, ViewOp, strided};
use crate::{nest, ops};

pub fn rewrite(b: &mut Builder<'_>, op: Op) -> Result<Value> {
    if let Some(op) = b.view::<Transpose>(op) {
        // The old map says where each dimension goes, and today's where each comes from.
        let inverse = op.permutation.inverse().expect("it is a permutation");
        let ty = memref::select_dims(strided(b, op.source).0, &inverse.as_permutation().unwrap_or_default());
        Ok(memref::transpose(b, op.source, inverse, ty))
    } else if let Some(op) = b.view(op) {
        Ok(slice(b, &op))
    } else if let Some(op) = b.view(op) {
        reshape(b, &op)
    } else if let Some(op) = b.view(op) {
        Ok(view(b, &op))
    } else if let Some(op) = b.view(op) {
        Ok(subview(b, &op))
    } else {
        bail!("'{}' is gone", b.kind(op))
    }
}

/// Replaces `op` by `value`. A user that needs the very type that a memref was said to have gets a cast to it.
pub fn replace(b: &mut Builder<'_>, op: Op, value: Value) {
    let (old, stated) = (b.result(op), b.result_types(op)[0]);
    let takes_any_layout = |b: &terrace_ir::Body, Use { op, index }: Use| {
        let is_access = b.is::<memref::Load>(op) || b.is::<affine::Load>(op) || b.is::<memref::Prefetch>(op);
        let is_store = (b.is::<memref::Store>(op) || b.is::<affine::Store>(op)) && index == 1;
        let is_old = nest::is_structured(b, op) || (*b.kind(op).dialect() == ops::DIALECT && !b.is::<ViewOp>(op));
        is_access || is_store || is_old
    };
    b.replace_uses_if(old, value, takes_any_layout);
    let needs_cast = stated.is_memref() && b.ty(value) != stated && b.is_used(old);
    let value = if needs_cast { memref::cast(b, value, stated) } else { value };
    b.replace_op(op, &[value]);
}

fn multiply(b: &mut Builder<'_>, lhs: Mixed, rhs: Mixed) -> Mixed {
    match (lhs, rhs) {
        (Mixed::Static(1), other) | (other, Mixed::Static(1)) => other,
        (Mixed::Static(lhs), Mixed::Static(rhs)) if lhs.checked_mul(rhs).is_some() => Mixed::Static(lhs * rhs),
        _ => {
            let (lhs, rhs) = (lhs.to_value(b), rhs.to_value(b));
            Mixed::Dynamic(arith::muli(b, lhs, rhs))
        }
    }
}

/// The memory of `source` with another offset, sizes and strides.
fn reinterpret(b: &mut Builder<'_>, source: Value, offset: Mixed, sizes: MixedList, strides: MixedList) -> Value {
    let statics = |list: &[Mixed]| list.iter().map(|number| number.to_static()).collect::<Vec<_>>();
    let layout = Strided { offset: offset.to_static(), strides: statics(&strides).into() };
    let ty = MemRefType { shape: &statics(&sizes), layout: Some(layout.to_attr()), ..strided(b, source).0 }.to_type();
    memref::ReinterpretCast::with_window(b, source, &Window { offsets: [offset][..].into(), sizes, strides }, ty)
}

/// The offset of the element of `source` at `indices`, and the strides of `source`.
fn locate(b: &mut Builder<'_>, source: Value, indices: &[Mixed]) -> (Mixed, MixedList) {
    let metadata = memref::ExtractStridedMetadata::of(b, source);
    let strides: MixedList = metadata.strides().iter().map(|&stride| Mixed::Dynamic(stride)).collect();
    let offset = indices.iter().zip(&strides).fold(metadata.offset, |offset, (&index, &stride)| {
        let distance = multiply(b, index, stride).to_value(b);
        arith::addi(b, offset, distance)
    });
    (Mixed::Dynamic(offset), strides)
}

fn slice(b: &mut Builder<'_>, op: &Slice) -> Value {
    let (mut window, mut kept) =
        (Window { offsets: MixedList::new(), sizes: MixedList::new(), strides: MixedList::new() }, Vec::new());
    for (dim, &indexing) in op.indexings.iter().enumerate() {
        let (offset, size, step) = if b.ty(indexing) == Type::INDEX {
            (indexing, Mixed::Static(1), Mixed::Static(1))
        } else {
            let packed = b.producer::<vector::FromElements>(indexing);
            let field = |field: usize| match &packed {
                Some(packed) => packed.elements[field],
                None => vector::extract(b, indexing, &[], &[field as i64], Type::INDEX),
            };
            let [min, max, step] = [0, 1, 2].map(field);
            let limit = memref::size_of(b, op.source, dim).to_value(b);
            let end = arith::minsi(b, max, limit);
            let size = arith::subi(b, end, min);
            let zero = arith::index(b, 0);
            kept.push(dim);
            (min, Mixed::Dynamic(arith::maxsi(b, size, zero)), Mixed::Dynamic(step).folded(b))
        };
        window.offsets.push(Mixed::Dynamic(offset));
        window.sizes.push(size);
        window.strides.push(step);
    }
    if window.strides.iter().all(|step| matches!(step, Mixed::Static(1))) {
        let ty = memref::select_dims(memref::SubView::full_type(strided(b, op.source).0, &window), &kept);
        return memref::SubView::with_window(b, op.source, &window, ty);
    }
    // The sizes ignore the steps, so the view may reach past its source, which a subview must not.
    let (offset, strides) = locate(b, op.source, &window.offsets);
    let strides = kept.iter().map(|&dim| multiply(b, strides[dim], window.strides[dim])).collect();
    reinterpret(b, op.source, offset, kept.iter().map(|&dim| window.sizes[dim]).collect(), strides)
}

fn reshape(b: &mut Builder<'_>, op: &Reshape) -> Result<Value> {
    let (source, shape) = (strided(b, op.source).0, strided(b, op.result).0.shape);
    let groups = op.groups().expect("the op is verified");
    let reassociation = Reassociation::new(groups.iter().cloned());
    if !op.expands(b) {
        let Some(ty) = memref::CollapseShape::result_type(source, reassociation) else {
            bail!("it merges dimensions with gaps between them")
        };
        return Ok(memref::collapse_shape(b, op.source, reassociation, ty));
    }
    let mut sizes: MixedList = shape.iter().map(|&size| Mixed::Static(size)).collect();
    for (dim, group) in groups.into_iter().enumerate() {
        let (unknown, known): (Vec<usize>, Vec<usize>) = group.partition(|&part| shape[part] == DYNAMIC);
        ensure!(unknown.len() < 2, "it splits a dimension into several of unknown size");
        if let [part] = unknown[..] {
            let whole = memref::size_of(b, op.source, dim).to_value(b);
            let others = arith::index(b, known.iter().map(|&part| shape[part]).fold(1, terrace_ir::dynamic_mul));
            sizes[part] = Mixed::Dynamic(arith::divsi(b, whole, others));
        }
    }
    let ty = memref::ExpandShape::result_type(source, reassociation, shape);
    Ok(memref::ExpandShape::with_sizes(b, op.source, reassociation, &sizes, ty))
}

fn view(b: &mut Builder<'_>, op: &ViewOp) -> Value {
    let ((ty, layout), (offset, dynamic)) = (strided(b, op.result), op.offset_and_sizes(b));
    let start = arith::index(b, 0);
    let dense = memref::view(b, op.source, start, dynamic, MemRefType { layout: None, ..ty }.to_type());
    if ty.layout.is_none() {
        return dense;
    }
    let sizes = terrace_dialects::mixed::join(ty.shape, dynamic);
    let mut strides: MixedList = layout.strides.iter().map(|&stride| Mixed::Static(stride)).collect();
    for dim in (0..ty.rank()).rev().filter(|&dim| layout.strides[dim] == DYNAMIC) {
        strides[dim] =
            if dim + 1 == ty.rank() { Mixed::Static(1) } else { multiply(b, strides[dim + 1], sizes[dim + 1]) };
    }
    reinterpret(b, dense, offset.map_or(Mixed::Static(layout.offset), Mixed::Dynamic), sizes, strides)
}

fn subview(b: &mut Builder<'_>, op: &SubView) -> Value {
    let (ty, layout) = strided(b, op.result);
    let given_or = |given: &[Value], known: &[i64]| -> MixedList {
        if given.is_empty() {
            known.iter().map(|&number| Mixed::Static(number)).collect()
        } else {
            given.iter().map(|&value| Mixed::Dynamic(value)).collect()
        }
    };
    let window = Window {
        offsets: given_or(&op.offsets, &[]),
        sizes: given_or(&op.sizes, ty.shape),
        strides: given_or(&op.steps, &layout.strides),
    };
    if !op.offsets.is_empty() && !op.steps.is_empty() {
        return memref::SubView::of(b, op.source, &window);
    }
    let (offset, parent) = locate(b, op.source, &window.offsets);
    let offset = if op.offsets.is_empty() { Mixed::Static(layout.offset) } else { offset };
    let strides = match op.steps.is_empty() {
        true => window.strides,
        false => window.strides.iter().zip(parent).map(|(&step, stride)| multiply(b, step, stride)).collect(),
    };
    reinterpret(b, op.source, offset, window.sizes, strides)
}

use terrace_ir::{Body, DYNAMIC, Op, Point, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::replace_with_cast;
use crate::mixed::Mixed;
use crate::shaping::{Sizes, Window};
use crate::tensor::{
    Cast, ExtractSlice, InsertSlice, ParallelInsertSlice, cast_if_needed, check_slice, dims_of_slice, refines,
    shape_of, source_of_lossy_cast, with_shape,
};

pub(super) const PATTERNS: &[Pattern] = patterns![
    cast_of_slice,
    slice_of_constants,
    slice_of_cast,
    insert_of_constants,
    insert_of_casts,
    parallel_insert_of_constants,
    parallel_insert_of_cast,
];

/// `window` with its constant operands made static, and the type that `slice` then has.
fn with_constants(ir: &Body, whole: Value, mut window: Window, slice: Value) -> Option<(Window, Type)> {
    // Upstream picks anew which sizes of 1 to drop, and so can turn a row into a column.
    let kept = dims_of_slice(&window.statics()[1], shape_of(ir, slice))?;
    if !window.absorb_constants(ir) || window.verify_bounds(shape_of(ir, whole)).is_err() {
        return None;
    }
    let shape: Sizes = kept.into_iter().map(|dim| window.sizes[dim].to_static()).collect();
    Some((window, with_shape(ir.ty(whole), &shape)))
}

/// `window` with the static sizes of `refined`, which says more about the same elements than `slice`.
fn with_sizes_of(ir: &Body, mut window: Window, slice: Value, refined: Value) -> Option<Window> {
    let kept = dims_of_slice(&window.statics()[1], shape_of(ir, slice))?;
    for (dim, &size) in kept.into_iter().zip(shape_of(ir, refined)).filter(|&(_, &size)| size != DYNAMIC) {
        window.sizes[dim] = Mixed::Static(size);
    }
    Some(window)
}

/// Casts are left alone while an op has constant operands, which come first.
fn has_constant_indices(ir: &Body, op: Op) -> bool {
    ir.operands(op).iter().any(|&operand| ir.constant_i64(operand).is_some())
}

/// The sizes that a cast asserts move into the slice.
fn cast_of_slice(op: Cast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let slice = rw.producer::<ExtractSlice>(op.source).filter(|_| refines(ty, rw.ty(op.source)))?;
    let window = with_sizes_of(rw, slice.window(), op.source, op.result)?;
    check_slice(rw, slice.source, &window, op.result).ok()?;
    let refined = ExtractSlice::with_window(rw, slice.source, &window, ty);
    Some(rw.replace(op, refined.result))
}

fn slice_of_constants(op: ExtractSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (window, ty) = with_constants(rw, op.source, op.window(), op.result)?;
    let refined = ExtractSlice::with_window(rw, op.source, &window, ty);
    replace_with_cast(rw, op.id, refined.result)
}

/// A slice looks through a cast that only forgets.
fn slice_of_cast(op: ExtractSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = source_of_lossy_cast(rw, op.source).filter(|_| !has_constant_indices(rw, op.id))?;
    let (window, ty) = (op.window(), rw.ty(op.result));
    window.verify_bounds(shape_of(rw, source)).ok()?;
    let slice = ExtractSlice::with_window(rw, source, &window, ty);
    Some(rw.replace(op, slice.result))
}

fn insert_of_constants(op: InsertSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (window, ty) = with_constants(rw, op.dest, op.window(), op.source)?;
    let source = cast_if_needed(rw, op.source, ty);
    let refined = InsertSlice::with_window(rw, source, op.dest, &window);
    Some(rw.replace(op, refined.result))
}

fn parallel_insert_of_constants(op: ParallelInsertSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (window, ty) = with_constants(rw, op.dest, op.window(), op.source)?;
    // Only updates may stand in the op around this one.
    let outside = Point::Before(rw.parent(op.id)?);
    let source = rw.at(outside, |b| cast_if_needed(b, op.source, ty));
    ParallelInsertSlice::with_window(rw, source, op.dest, &window);
    Some(rw.erase(op))
}

/// The source, destination and window of an insertion once it looks through casts that only forget.
fn without_casts(ir: &Body, op: Op, operands: [Value; 2], window: Window) -> Option<([Value; 2], Window)> {
    let [source, dest] = operands.map(|tensor| source_of_lossy_cast(ir, tensor).unwrap_or(tensor));
    if [source, dest] == operands || has_constant_indices(ir, op) {
        return None;
    }
    let window = with_sizes_of(ir, window, operands[0], source)?;
    check_slice(ir, dest, &window, source).ok()?;
    Some(([source, dest], window))
}

fn insert_of_casts(op: InsertSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ([source, dest], window) = without_casts(rw, op.id, [op.source, op.dest], op.window())?;
    let refined = InsertSlice::with_window(rw, source, dest, &window);
    replace_with_cast(rw, op.id, refined.result)
}

fn parallel_insert_of_cast(op: ParallelInsertSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ([source, dest], window) = without_casts(rw, op.id, [op.source, op.dest], op.window())?;
    ParallelInsertSlice::with_window(rw, source, dest, &window);
    Some(rw.erase(op))
}

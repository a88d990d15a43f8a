//! Ops on a tensor that `linalg.fill` made.

use terrace_ir::{AffineExpr, AffineMap, Body, DYNAMIC, Mapping, Op, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::empty;
use crate::affine::{composed_apply, composed_expr};
use crate::linalg::{CopyOp, Fill, Pack, Transpose, size_of};
use crate::mixed::{Mixed, MixedList};
use crate::shaping::Window;
use crate::tensor::{self, CollapseShape, Concat, ExpandShape, Extract, InsertSlice, Pad, cast_if_needed, shape_of};

pub(super) const PATTERNS: &[Pattern] = patterns![
    concat_of_fills,
    copy_of_fill,
    element_of_fill,
    pack_of_fill,
    pad_of_fill,
    reshape_of_fill => [CollapseShape, ExpandShape],
    insert_padded_into_fill,
    transpose_of_fill,
];

/// The scalar that `tensor` is filled with, and the tensor that it overwrote.
fn filling(ir: &Body, tensor: Value) -> Option<(Value, Value)> {
    ir.producer::<Fill>(tensor).map(|fill| (fill.inputs[0], fill.outputs[0]))
}

fn are_equal(ir: &Body, a: Value, b: Value) -> bool {
    a == b || ir.constant(a).is_some_and(|constant| ir.constant(b) == Some(constant))
}

fn replace_with_fill(rw: &mut Rewriter<'_>, op: Op, value: Value, output: Value) -> Option<Rewritten> {
    let filled = Fill::of(rw, value, output);
    Some(rw.replace(op, filled))
}

/// Applies `op` to the tensors that its first operands overwrote, and fills the result instead.
fn fill_afterwards(rw: &mut Rewriter<'_>, op: Op, value: Value, outputs: &[Value]) -> Option<Rewritten> {
    let copy = rw.copy(op, &mut Mapping::default());
    outputs.iter().enumerate().for_each(|(index, &output)| rw.set_operand(copy, index, output));
    let output = rw.result(copy);
    replace_with_fill(rw, op, value, output)
}

fn concat_of_fills(op: Concat, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let value = filling(rw, op.inputs[0])?.0;
    let output = |&input: &Value| Some(filling(rw, input).filter(|fill| are_equal(rw, fill.0, value))?.1);
    let outputs: Values = op.inputs.iter().map(output).collect::<Option<_>>()?;
    fill_afterwards(rw, op.id, value, &outputs)
}

fn reshape_of_fill(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (value, output) = filling(rw, rw.operands(op)[0])?;
    fill_afterwards(rw, op, value, &[output])
}

fn copy_of_fill(op: CopyOp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let element = rw.ty(op.outputs[0]).element();
    if let Some((value, _)) = filling(rw, op.inputs[0]).filter(|fill| Some(rw.ty(fill.0)) == element) {
        return replace_with_fill(rw, op.id, value, op.outputs[0]);
    }
    let (_, output) = filling(rw, op.outputs[0])?;
    rw.set_operand(op.id, 1, output);
    Some(rw.edited())
}

fn element_of_fill(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (value, _) = filling(rw, rw.operands(op.id)[0])?;
    Some(rw.replace(op, value))
}

fn pack_of_fill(op: Pack, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (value, _) = filling(rw, op.source)?;
    let is_uniform = op.padding_value.is_none_or(|padding| are_equal(rw, padding, value));
    (is_uniform && rw.has_one_use(op.dest) && rw.ty(op.dest).element() == Some(rw.ty(value))).then_some(())?;
    replace_with_fill(rw, op.id, value, op.dest)
}

fn transpose_of_fill(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (value, _) = filling(rw, op.input)?;
    replace_with_fill(rw, op.id, value, op.init)
}

fn pads_with(ir: &Body, pad: &Pad, value: Value) -> bool {
    ir.entry(pad.body).and_then(|block| ir.last_op(block)).is_some_and(|end| ir.operands(end) == [value])
}

fn pad_of_fill(op: Pad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (value, _) = filling(rw, op.source).filter(|fill| pads_with(rw, &op, fill.0))?;
    let ([low, high], ty) = (op.margins(), rw.ty(op.result));
    let sum = AffineMap::new(3, 0, &[AffineExpr::dim(0) + AffineExpr::dim(1) + AffineExpr::dim(2)]);
    let padded_size = |(dim, &size): (usize, &i64)| match size {
        DYNAMIC => {
            let size = size_of(rw, op.source, dim);
            composed_apply(rw, sum, &[size, low[dim], high[dim]])
        }
        _ => size.into(),
    };
    let sizes: MixedList = ty.shape()?.iter().enumerate().map(padded_size).collect();
    let output = empty(rw, &sizes, ty.element_or_self());
    let filled = Fill::of(rw, value, output);
    let result = cast_if_needed(rw, filled, ty);
    Some(rw.replace(op, result))
}

fn are_disjoint(a: &Window, b: &Window) -> bool {
    let span = |window: &Window, dim: usize| match [window.offsets[dim], window.sizes[dim], window.strides[dim]] {
        [Mixed::Static(start), Mixed::Static(size), Mixed::Static(stride @ 0..)] => {
            Some((start, (size - 1).checked_mul(stride)?.checked_add(start)?))
        }
        _ => None,
    };
    (0..a.sizes.len()).any(|dim| span(a, dim).zip(span(b, dim)).is_some_and(|(a, b)| a.1 < b.0 || b.1 < a.0))
}

/// Padding need not be inserted where the destination has that value already.
fn insert_padded_into_fill(op: InsertSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    /// Bounds the work for each op in a long chain of insertions.
    const MOST_SKIPPED: usize = 64;
    let (pad, mut window) = (rw.producer::<Pad>(op.source)?, op.window());
    let mut base = op.dest;
    for _ in 0..MOST_SKIPPED {
        let Some(earlier) = rw.producer::<InsertSlice>(base) else { break };
        base = are_disjoint(&earlier.window(), &window).then_some(earlier.dest)?;
    }
    filling(rw, base).filter(|fill| pads_with(rw, &pad, fill.0))?;
    // Upstream forgets to scale the margin by the stride.
    let is_dense = window.strides.iter().all(|stride| stride.constant(rw) == Some(1));
    if !is_dense || shape_of(rw, op.source).len() != window.sizes.len() {
        return None;
    }
    for (offset, &margin) in window.offsets.iter_mut().zip(&pad.margins()[0]) {
        *offset = composed_expr(rw, AffineExpr::symbol(0) + AffineExpr::symbol(1), &[margin, *offset]);
    }
    window.sizes = (0..window.sizes.len()).map(|dim| size_of(rw, pad.source, dim)).collect();
    let result = tensor::InsertSlice::with_window(rw, pad.source, op.dest, &window).result;
    Some(rw.replace(op, result))
}

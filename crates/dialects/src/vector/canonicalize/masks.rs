//! Patterns for masks that are known.

use terrace_ir::{Body, Op, Point, Value, Values};
use terrace_rewrite::{Rewriter, Rewritten};

use crate::arith::MulI;
use crate::vector::{
    self, CompressStore, ConstantMask, CreateMask, Dim, ExpandLoad, ExtractStridedSlice, Gather, Mask, MaskedLoad,
    MaskedStore, Numbers, Scatter, Transpose, VScale, dims, has_unit_last_stride, masking_op, numbers, uniform_mask,
};

/// `n`, if `value` is `n * vscale`.
fn vscale_multiple(ir: &Body, value: Value) -> Option<i64> {
    let is_vscale = |value| ir.producer::<VScale>(value).is_some();
    match ir.producer::<MulI>(value) {
        Some(product) if is_vscale(product.lhs) => ir.constant_i64(product.rhs),
        Some(product) if is_vscale(product.rhs) => ir.constant_i64(product.lhs),
        _ => is_vscale(value).then_some(1),
    }
}

fn replace_with_constant_mask(rw: &mut Rewriter<'_>, op: Op, mut sizes: Numbers) -> Rewritten {
    if sizes.contains(&0) {
        sizes.fill(0);
    }
    let ty = rw.result_types(op)[0];
    let mask = vector::constant_mask(rw, &sizes, ty);
    rw.replace(op, mask)
}

pub fn constant_bounds(op: CreateMask, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let bound = |(&size, dim): (&Value, Dim)| {
        let known = match rw.constant_i64(size) {
            Some(size) => Some(size).filter(|&size| !dim.scalable || size < 0),
            None => vscale_multiple(rw, size).filter(|&multiple| multiple >= dim.size),
        };
        Some(known?.clamp(0, dim.size))
    };
    let sizes =
        op.sizes.iter().zip(dims(rw.ty(op.result)).into_iter().chain([Dim::UNIT])).map(bound).collect::<Option<_>>()?;
    Some(replace_with_constant_mask(rw, op.id, sizes))
}

pub fn slice_of_constant_mask(op: ExtractStridedSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let mut sizes = Numbers::from_slice(rw.producer::<ConstantMask>(op.source)?.sizes);
    for ((size, offset), length) in sizes.iter_mut().zip(numbers(op.offsets)).zip(numbers(op.sizes)) {
        *size = (*size - offset).clamp(0, length);
    }
    Some(replace_with_constant_mask(rw, op.id, sizes))
}

pub fn drop_true_mask(op: Mask, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let masked = op.masked_op(rw).filter(|_| uniform_mask(rw, op.mask) == Some(true))?;
    rw.insert(masked, Point::Before(op.id));
    let results = Values::from_slice(rw.results(masked));
    Some(rw.replace(op, results))
}

/// Whether `vector.load` and `vector.store` accept these operands.
fn is_plain_access(ir: &Body, base: Value, vector: Value) -> bool {
    let (memref, vector) = (ir.ty(base), ir.ty(vector));
    has_unit_last_stride(memref) && vector.rank() <= memref.rank()
}

fn load_if_uniform(
    rw: &mut Rewriter<'_>,
    op: Op,
    [base, mask, pass_thru]: [Value; 3],
    indices: &[Value],
) -> Option<Rewritten> {
    if !uniform_mask(rw, mask)? {
        return Some(rw.replace(op, pass_thru));
    }
    let ty = is_plain_access(rw, base, pass_thru).then(|| rw.ty(pass_thru))?;
    let loaded = vector::load(rw, base, indices, ty);
    Some(rw.replace(op, loaded))
}

fn store_if_uniform(
    rw: &mut Rewriter<'_>,
    op: Op,
    [base, mask, value]: [Value; 3],
    indices: &[Value],
) -> Option<Rewritten> {
    if uniform_mask(rw, mask)? {
        is_plain_access(rw, base, value).then(|| vector::store(rw, value, base, indices))?;
    }
    Some(rw.erase(op))
}

pub fn uniform_load(op: MaskedLoad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    load_if_uniform(rw, op.id, [op.base, op.mask, op.pass_thru], &op.indices)
}

pub fn uniform_expand(op: ExpandLoad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    load_if_uniform(rw, op.id, [op.base, op.mask, op.pass_thru], &op.indices)
}

pub fn uniform_store(op: MaskedStore, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    store_if_uniform(rw, op.id, [op.base, op.mask, op.value], &op.indices)
}

pub fn uniform_compress(op: CompressStore, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    store_if_uniform(rw, op.id, [op.base, op.mask, op.value], &op.indices)
}

pub fn unused_gather(op: Gather, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    (!uniform_mask(rw, op.mask)? && masking_op(rw, op.id).is_none()).then(|| rw.replace(op.id, op.pass_thru))
}

pub fn unused_scatter(op: Scatter, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    (!uniform_mask(rw, op.mask)?).then(|| rw.replace(op.id, op.result.map(|_| op.base)))
}

pub fn transpose_of_transpose(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.producer::<Transpose>(op.source).filter(|inner| inner.id != op.id)?;
    let permutation: Numbers = op.permutation.iter().map(|&dim| inner.permutation[dim as usize]).collect();
    let both = vector::transposed(rw, inner.source, &permutation);
    Some(rw.replace(op, both))
}

//! Patterns for masks.

use terrace_ir::{Attr, Body, Op, Point, Type, Value, Values};
use terrace_rewrite::{Rewriter, Rewritten};

use crate::arith::{self, CmpI, IntPredicate, MulI};
use crate::vector::{
    self, CompressStore, ConstantMask, CreateMask, Dim, ExpandLoad, Extract, ExtractStridedSlice, Gather, Mask,
    MaskedLoad, MaskedStore, Numbers, Scatter, ShapeCast, Step, Transpose, VScale, dims, has_unit_last_stride,
    masking_op, numbers, uniform_mask,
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

/// Replaces `op` with a mask like `source`, with the sizes that `order` picks from that one's.
fn rearranged_mask(rw: &mut Rewriter<'_>, op: Op, source: Value, order: &[i64]) -> Option<Rewritten> {
    if let Some(mask) = rw.producer::<ConstantMask>(source) {
        return Some(replace_with_constant_mask(rw, op, order.iter().map(|&dim| mask.sizes[dim as usize]).collect()));
    }
    let (sizes, ty) = (rw.producer::<CreateMask>(source)?.sizes, rw.result_types(op)[0]);
    let mask = vector::create_mask(rw, &order.iter().map(|&dim| sizes[dim as usize]).collect::<Values>(), ty);
    Some(rw.replace(op, mask))
}

pub fn transpose_of_mask(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    (!op.permutation.is_empty()).then(|| rearranged_mask(rw, op.id, op.source, op.permutation))?
}

/// A shape cast that drops last dimensions of one element, which the mask has true.
pub fn shape_cast_of_mask(op: ShapeCast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (from, to) = (dims(rw.ty(op.source)), dims(rw.ty(op.result)));
    let size = |dim: usize| match rw.producer::<CreateMask>(op.source) {
        Some(mask) => rw.constant_i64(mask.sizes[dim]),
        None => Some(rw.producer::<ConstantMask>(op.source)?.sizes[dim]),
    };
    (!to.is_empty() && from.starts_with(&to) && (to.len()..from.len()).all(|dim| size(dim) == Some(1)))
        .then(|| rearranged_mask(rw, op.id, op.source, &(0..to.len() as i64).collect::<Numbers>()))?
}

pub fn extract_of_mask(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (mask, ty) = (rw.producer::<CreateMask>(op.source)?, Some(rw.ty(op.result)).filter(|ty| ty.is_vector())?);
    let (source, depth) = (dims(rw.ty(op.source)), op.static_position.len());
    let is_inside = |((&index, &size), dim): ((&i64, &Value), &Dim)| {
        let size = rw.constant_i64(size)?;
        if index >= 0 { Some(index < size) } else { (size >= dim.size && !dim.scalable).then_some(true) }
    };
    let inside: Vec<_> = op.static_position.iter().zip(&mask.sizes).zip(&source).map(is_inside).collect();
    if inside.contains(&Some(false)) || uniform_mask(rw, op.source) == Some(false) {
        let none = arith::number(rw, ty, 0);
        return Some(rw.replace(op, none));
    }
    (!inside.contains(&None) && depth < source.len())
        .then(|| rearranged_mask(rw, op.id, op.source, &(depth as i64..source.len() as i64).collect::<Numbers>()))?
}

pub fn slice_of_mask(op: ExtractStridedSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (mut sizes, ty) = (rw.producer::<CreateMask>(op.source)?.sizes, rw.ty(op.result));
    for (size, offset) in sizes.iter_mut().zip(numbers(op.offsets)) {
        let offset = arith::index(rw, offset);
        *size = arith::subi(rw, *size, offset);
    }
    let mask = vector::create_mask(rw, &sizes, ty);
    Some(rw.replace(op, mask))
}

/// A `vector.mask` that only yields, with a passthru, is a select.
pub fn empty_mask(op: Mask, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let passthru = op.passthru.filter(|_| op.masked_op(rw).is_none())?;
    let &[value] = rw.operands(rw.terminator(rw.entry(op.body)?)?) else { return None };
    let fits = rw.ty(value) == rw.ty(passthru) && rw.ty(value).with_element(Type::I1) == rw.ty(op.mask);
    let selected = fits.then(|| arith::select(rw, op.mask, value, passthru))?;
    Some(rw.replace(op, selected))
}

/// A comparison of `vector.step` with a number past its last element is the same in every lane.
pub(super) fn decided_step_comparison(op: CmpI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let steps = rw.ty(rw.producer::<Step>(op.lhs)?.result).as_vector().filter(|ty| !ty.is_scalable())?;
    let (last, bound) = (steps.shape[0] - 1, rw.constant(op.rhs)?.as_splat()?.as_i64()?);
    let holds = match op.predicate {
        IntPredicate::Ult | IntPredicate::Ne if last < bound => true,
        IntPredicate::Uge | IntPredicate::Eq if last < bound => false,
        IntPredicate::Ule if last <= bound => true,
        IntPredicate::Ugt if last <= bound => false,
        _ => return None,
    };
    let all = Attr::splat(rw.ty(op.result), Attr::bool(holds));
    let constant = arith::constant(rw, all);
    Some(rw.replace(op, constant))
}

//! Patterns for gathers, scatters and transfers.

use terrace_ir::{Attr, Body, Value};
use terrace_rewrite::{Rewriter, Rewritten};

use crate::mixed::Mixed;
use crate::tensor::{ExtractSlice, InsertSlice};
use crate::vector::fold::{LONGEST_CHAIN, are_disjoint, dense, is_plain, is_same_box};
use crate::vector::{
    self, Dims, Gather, Numbers, Scatter, Step, TransferRead, TransferWrite, dims, masking_op, vector_of, vector_type,
};

/// Whether `indices` count up from 0 in the memref `base`.
fn is_contiguous(ir: &Body, base: Value, indices: Value) -> bool {
    let counts =
        || dense(ir, indices).is_some_and(|all| all.iter().zip(0..).all(|(index, lane)| index.as_i64() == Some(lane)));
    let ty = vector_type(ir, indices);
    ir.ty(base).is_memref() && ty.scalable == [false] && (ir.producer::<Step>(indices).is_some() || counts())
}

pub fn contiguous_gather(op: Gather, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let loaded = (is_contiguous(rw, op.base, op.indices) && masking_op(rw, op.id).is_none())
        .then(|| vector::maskedload(rw, op.base, &op.offsets, op.mask, op.pass_thru))?;
    Some(rw.replace(op, loaded))
}

pub fn contiguous_scatter(op: Scatter, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    (is_contiguous(rw, op.base, op.indices) && op.result.is_none())
        .then(|| vector::maskedstore(rw, op.base, &op.offsets, op.mask, op.value))?;
    Some(rw.erase(op))
}

/// Skips an earlier write to the same box of a tensor.
pub fn overwritten_write(op: TransferWrite, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let last = Some(op.transfer()).filter(|last| masking_op(rw, last.id).is_none())?;
    let mut later = last.clone();
    for _ in 0..LONGEST_CHAIN {
        let earlier = rw.producer::<TransferWrite>(later.base).filter(|earlier| earlier.base != later.base)?.transfer();
        if is_same_box(rw, &earlier, &last) && earlier.mask == last.mask {
            rw.set_field(later.id, TransferWrite::BASE, &[earlier.base]);
            return Some(rw.edited());
        }
        later = Some(earlier).filter(|earlier| are_disjoint(rw, earlier, &last) && rw.has_one_use(later.base))?;
    }
    None
}

/// A read of the box of a tensor that was just written, in another order or repeated.
pub fn rearranged_read(op: TransferRead, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (read, write) = (op.transfer(), rw.producer::<TransferWrite>(op.base)?.transfer());
    let (from, to) = (dims(rw.ty(write.vector)), dims(rw.ty(read.vector)));
    let (written, wanted) = (write.map.results(), read.map.results());
    let repeated = wanted.iter().filter(|result| result.as_dim().is_none()).count();
    let applies = is_plain(rw, &read) && is_plain(rw, &write) && read.indices == write.indices;
    if !applies || wanted.len() != to.len() || written.len() != from.len() || repeated + from.len() != to.len() {
        return None;
    }
    // The broadcast puts the new dimensions first.
    let (mut added, mut permutation) = (Dims::new(), Numbers::new());
    for (result, &dim) in wanted.iter().zip(&to) {
        if result.as_dim().is_some() {
            let along = written.iter().position(|other| other == result).filter(|&along| from[along] == dim)?;
            permutation.push((repeated + along) as i64);
        } else {
            permutation.push(added.len() as i64);
            added.push(dim);
        }
    }
    let element = rw.ty(write.vector).element().filter(|&element| rw.ty(op.result).element() == Some(element))?;
    let broadcast = vector::broadcast(rw, write.vector, vector_of(&[added, from].concat(), element));
    let whole = vector::transposed(rw, broadcast, &permutation);
    Some(rw.replace(op, whole))
}

/// A write that covers a tensor, of which a corner is inserted elsewhere, goes to the destination's own slice.
/// Bufferization can then do it in place.
pub fn write_into_slice(op: InsertSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let corner = rw.producer::<ExtractSlice>(op.source).filter(|_| rw.has_one_use(op.source))?;
    let write = rw.producer::<TransferWrite>(corner.source).filter(|_| rw.has_one_use(corner.source))?;
    let (from, to, ty, vector) = (corner.window(), op.window(), rw.ty(op.source), vector_type(rw, write.value));
    let all = |list: &[Mixed], number| list.iter().all(|item| item.constant(rw) == Some(number));
    let same_sizes = from.sizes.iter().map(|size| size.folded(rw)).eq(to.sizes.iter().map(|size| size.folded(rw)));
    let (order, shape) = (write.permutation_map.as_permutation()?, rw.ty(write.base).shape()?);
    let covers = order.iter().map(|&dim| &shape[dim]).eq(vector.shape)
        && write.mask.is_none()
        && write.indices.iter().all(|&index| rw.constant_i64(index) == Some(0));
    let is_dense = all(&from.offsets, 0) && all(&from.strides, 1) && all(&to.strides, 1);
    if !covers || !is_dense || !same_sizes || ty.rank() != Some(shape.len()) {
        return None;
    }
    let (slice, in_bounds) =
        (ExtractSlice::with_window(rw, op.dest, &to, ty).result, vec![Attr::bool(false); shape.len()]);
    let written = vector::transfer_write(
        rw,
        write.value,
        slice,
        &write.indices,
        write.permutation_map,
        None,
        &in_bounds,
        Some(ty),
    );
    rw.set_field(op.id, InsertSlice::SOURCE, written.result.as_slice());
    Some(rw.edited())
}

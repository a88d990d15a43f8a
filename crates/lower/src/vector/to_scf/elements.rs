//! Loops over the lanes of a vector.

use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector::{
    self, ConstantMask, CreateMask, TransferWrite, Transpose, extract_at, extract_mixed, has_unit_last_stride,
    vector_type,
};
use terrace_dialects::{arith, memref, scf};
use terrace_ir::{Builder, DYNAMIC, Op, Type, Value, Values};
use terrace_rewrite::{Rewriter, Rewritten};

use super::Selection;
use super::rows::Rows;
use crate::vector::is_unrollable;

/// A transfer of rank 1 whose elements do not lie side by side.
pub(super) fn by_elements(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let rows = Rows::of(rw, op)?;
    let (ty, base) = (vector_type(rw, rows.op.vector), rows.op.base);
    if ty.rank() != 1 || !rw.ty(base).is_memref() || rows.op.is_minor_identity() && has_unit_last_stride(rw.ty(base)) {
        return None;
    }
    let (zero, mut count) = (arith::index(rw, 0), arith::index(rw, ty.shape[0]));
    if ty.is_scalable() {
        let scale = vector::vscale(rw);
        count = arith::muli(rw, count, scale);
    }
    let (one, padded) = (arith::index(rw, 1), rows.padding.map(|padding| vector::broadcast(rw, padding, ty.to_type())));
    let lanes = scf::build_for(rw, [zero, count, one], padded.as_slice(), |b, lane, carried| {
        let (indices, read) = (rows.indices(b, lane), carried.first().copied());
        let inside = |b: &mut Builder<'_>| {
            let Some(read) = read else {
                let element = extract_mixed(b, rows.op.vector, &[lane.into()]);
                memref::store(b, element, base, &indices);
                return None;
            };
            let element = memref::load(b, base, &indices);
            Some(vector::insert(b, element, read, &[lane], &[DYNAMIC]))
        };
        rows.guarded(b, lane, read.map(|_| ty.to_type()), inside, |_| read)
    });
    Some(rw.replace(op, &lanes.results))
}

fn scaled(b: &mut Builder<'_>, count: i64) -> Value {
    let (scale, count) = (vector::vscale(b), arith::index(b, count));
    arith::muli(b, scale, count)
}

/// LLVM has no type for a `vector<[n]xm>`, so the columns that were transposed into one are written lane by lane.
pub(super) fn write_transposed(op: TransferWrite, rw: &mut Rewriter<'_>, selection: Selection) -> Option<Rewritten> {
    let (rows, ty) = (Rows::of(rw, op.id)?, vector_type(rw, op.value));
    let transpose = rw.producer::<Transpose>(op.value).filter(|transpose| transpose.permutation == [1, 0])?;
    let applies = ty.scalable == [true, false] && op.permutation_map.is_identity() && rows.op.in_bounds[0];
    if !applies || !is_unrollable(&ty.shape[1..]) || !(selection.tensors || rw.ty(op.base).is_memref()) {
        return None;
    }
    let limits: Option<[Mixed; 2]> = match op.mask.map(|mask| (mask, rw.producer::<CreateMask>(mask))) {
        None => None,
        Some((_, Some(mask))) => Some([mask.sizes[0].into(), mask.sizes[1].into()]),
        Some((mask, None)) => {
            let sizes = rw.producer::<ConstantMask>(mask)?.sizes;
            Some([scaled(rw, sizes[0]).into(), sizes[1].into()])
        }
    };
    let columns: Values = (0..ty.shape[1]).map(|column| extract_at(rw, transpose.source, &[column])).collect();
    let zero = arith::index(rw, 0);
    let count = limits.map_or_else(|| Mixed::from(scaled(rw, ty.shape[0])), |limits| limits[0]).to_value(rw);
    let (one, row_type, tensor) = (arith::index(rw, 1), rows.row_type(rw), rows.tensor(rw));
    let mask = limits.map(|limits| {
        let width = limits[1].to_value(rw);
        vector::create_mask(rw, &[width], row_type.with_element(Type::I1))
    });
    let lanes = scf::build_for(rw, [zero, count, one], tensor.as_slice(), |b, lane, carried| {
        let indices = rows.indices(b, lane);
        let elements: Values = columns.iter().map(|&column| extract_mixed(b, column, &[lane.into()])).collect();
        let row = vector::from_elements(b, &elements, row_type);
        let write = rows.write(b, row, carried.first().copied(), &indices, mask);
        b.results(write).first().copied()
    });
    Some(rw.replace(op, &lanes.results))
}

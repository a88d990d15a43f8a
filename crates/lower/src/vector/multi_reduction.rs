//! `vector.multi_reduction`, as steps along one dimension of a matrix.

use terrace_dialects::vector::{
    self, Dim, MultiReduction, Numbers, combine, dims, extract_at, has_arithmetic, insert_at, masked, root_and_mask,
    transposed, vector_of,
};
use terrace_ir::{Builder, Point, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{is_unrollable, zeros};

/// Makes one `vector.reduction` for each element of the result.
pub const INNER_REDUCTION: &[Pattern] = patterns![unroll::<true>];

/// Combines whole vectors in the result's shape.
pub const INNER_PARALLEL: &[Pattern] = patterns![unroll::<false>];

/// One dimension with the elements of several, of which at most one is scalable.
fn merged(mut dims: impl Iterator<Item = Dim>) -> Option<Dim> {
    dims.try_fold(Dim::UNIT, |all, dim| {
        let size = all.size.checked_mul(dim.size).filter(|_| !(all.scalable && dim.scalable))?;
        Some(Dim { size, scalable: all.scalable || dim.scalable })
    })
}

/// `value` in another shape. A scalar becomes a vector of one.
fn reshaped(b: &mut Builder<'_>, value: Value, dims: &[Dim]) -> Value {
    let ty = vector_of(dims, b.ty(value).element_or_self());
    if b.ty(value).is_vector() { vector::shape_cast(b, value, ty) } else { vector::broadcast(b, value, ty) }
}

fn unroll<const REDUCES_ROWS: bool>(op: MultiReduction, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, ty) = (dims(rw.ty(op.source)), Some(rw.ty(op.result)).filter(|&ty| has_arithmetic(ty))?);
    let (outer, inner): (Numbers, Numbers) =
        (0..source.len() as i64).partition(|dim| op.reduction_dims.contains(dim) != REDUCES_ROWS);
    let merge = |group: &[i64]| merged(group.iter().map(|&dim| source[dim as usize]));
    let (rows, columns) = (merge(&outer).filter(|rows| !rows.scalable && is_unrollable(&[rows.size]))?, merge(&inner)?);
    let (root, mask) = root_and_mask(rw, op.id);
    rw.point = Point::Before(root);
    let [mask, source] =
        [mask, Some(op.source)].map(|value| Some(transposed(rw, value?, &[&outer[..], &inner].concat())));
    let [mask, source] = [mask, source].map(|value| Some(reshaped(rw, value?, &[rows, columns])));
    let (source, acc) = (source?, reshaped(rw, op.acc, &[if REDUCES_ROWS { rows } else { columns }]));
    let flat = rw.ty(acc);
    let start = if REDUCES_ROWS { zeros(rw, flat) } else { acc };
    let total = (0..rows.size).fold(start, |total, index| {
        let row = extract_at(rw, source, &[index]);
        let acc = if REDUCES_ROWS { Some(extract_at(rw, acc, &[index])) } else { None };
        let mask = mask.map(|mask| extract_at(rw, mask, &[index]));
        if !REDUCES_ROWS {
            return combine(rw, op.combiner, row, total, mask);
        }
        let element = masked(rw, mask, |b| vector::reduction(b, op.combiner, row, acc));
        insert_at(rw, element, total, &[index])
    });
    let result = if ty.is_vector() { vector::shape_cast(rw, total, ty) } else { extract_at(rw, total, &[0]) };
    Some(rw.replace(root, result))
}

//! Moving the permutations and broadcasts of transfers into ops of their own.

use terrace_dialects::vector::{
    self, Dim, Dims, Numbers, Transfer, TransferRead, TransferWrite, dims, masking_op, transposed_type, vector_of,
};
use terrace_ir::{AffineExpr, AffineMap, Attr, Body, Builder, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

pub(super) const PATTERNS: &[Pattern] = patterns![read_in_order, drop_leading_broadcasts, write_in_order, fill_gaps];

/// For each dimension of the vector, its place among the last dimensions of the base, if it runs along no others.
/// Broadcasts take the places that are left.
fn minor_places(map: AffineMap) -> Option<Numbers> {
    let rank = map.results().len() as i64;
    let moving = || map.results().iter().map(|result| Some(result.as_dim()? as i64 + rank - map.dims() as i64));
    let mut free = (0..rank).filter(|&place| !moving().any(|taken| taken == Some(place)));
    moving().map(|place| place.or_else(|| free.next()).filter(|&place| place >= 0)).collect()
}

fn inverse(permutation: &[i64]) -> Numbers {
    let mut order: Numbers = (0..permutation.len() as i64).collect();
    order.sort_by_key(|&dim| permutation[dim as usize]);
    order
}

/// The map and flags of `op` for the vector's dimensions in `order`.
fn reordered(op: &Transfer, order: impl Iterator<Item = usize>) -> (AffineMap, Vec<Attr>) {
    let (results, flags): (Vec<_>, _) = order.map(|dim| (op.map.results()[dim], Attr::bool(op.in_bounds[dim]))).unzip();
    (op.map.with_results(&results), flags)
}

fn on_scalars(ir: &Body, op: Transfer) -> Option<Transfer> {
    (masking_op(ir, op.id).is_none() && ir.ty(op.base).element() == ir.ty(op.vector).element()).then_some(op)
}

fn read_in_order(op: TransferRead, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let read = on_scalars(rw, op.transfer())?;
    // The rows of a mask come in the order of the base, so those of the vector must too. Upstream mixes them up.
    let sorting = || {
        let mut order: Numbers = (0..read.map.results().len() as i64).collect();
        order.sort_by_key(|&dim| read.map.results()[dim as usize].as_dim());
        let is_sorted = read.map.results().iter().filter_map(|result| result.as_dim()).is_sorted();
        (op.mask.is_some() && !is_sorted).then(|| inverse(&order))
    };
    let places = minor_places(read.map).or_else(sorting).filter(|places| !places.is_sorted())?;
    let order = inverse(&places);
    let ((map, in_bounds), ty) =
        (reordered(&read, order.iter().map(|&dim| dim as usize)), transposed_type(rw.ty(op.result), &order));
    let ordered = vector::transfer_read(rw, op.base, &op.indices, map, op.padding, op.mask, &in_bounds, ty);
    let result = vector::transposed(rw, ordered, &places);
    Some(rw.replace(op, result))
}

fn drop_leading_broadcasts(op: TransferRead, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (read, ty) = (on_scalars(rw, op.transfer())?, rw.ty(op.result));
    let count = read.map.results().iter().take_while(|result| result.as_dim().is_none()).count();
    let (map, in_bounds) = reordered(&read, count..read.in_bounds.len());
    if count == 0 || !minor_places(map)?.is_sorted() || map.results().len() > map.dims() {
        return None;
    }
    let part = vector_of(&dims(ty)[count..], ty.element_or_self());
    let part = vector::transfer_read(rw, op.base, &op.indices, map, op.padding, op.mask, &in_bounds, part);
    let result = vector::broadcast(rw, part, ty);
    Some(rw.replace(op, result))
}

fn replace_write(
    op: &TransferWrite,
    rw: &mut Rewriter<'_>,
    value: Value,
    mask: Option<Value>,
    (map, in_bounds): (AffineMap, Vec<Attr>),
) -> Rewritten {
    let ty = op.result.map(|result| rw.ty(result));
    let result = vector::transfer_write(rw, value, op.base, &op.indices, map, mask, &in_bounds, ty).result;
    rw.replace(op, result)
}

fn write_in_order(op: TransferWrite, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let write = on_scalars(rw, op.transfer())?;
    let order = inverse(&minor_places(write.map).filter(|places| !places.is_sorted())?);
    let value = vector::transposed(rw, op.value, &order);
    Some(replace_write(&op, rw, value, op.mask, reordered(&write, order.iter().map(|&dim| dim as usize))))
}

fn with_leading_units(b: &mut Builder<'_>, value: Value, count: usize) -> Value {
    let ty = b.ty(value);
    let dims: Dims = std::iter::repeat_n(Dim::UNIT, count).chain(dims(ty)).collect();
    vector::broadcast(b, value, vector_of(&dims, ty.element_or_self()))
}

/// Gives the vector a dimension of 1 for each inner dimension of the base that it skips.
fn fill_gaps(op: TransferWrite, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let write = on_scalars(rw, op.transfer()).filter(|write| minor_places(write.map).is_none())?;
    let used = write.map.used_inputs();
    let first = used.iter().position(|&used| used)?;
    let (kept, skipped): (Vec<usize>, Vec<usize>) = (first..used.len()).partition(|&dim| used[dim]);
    let value = with_leading_units(rw, op.value, skipped.len());
    let mask = op.mask.map(|mask| {
        let places: Numbers = skipped.iter().chain(&kept).map(|&dim| (dim - first) as i64).collect();
        let mask = with_leading_units(rw, mask, skipped.len());
        vector::transposed(rw, mask, &inverse(&places))
    });
    let results: Vec<_> =
        skipped.iter().map(|&dim| AffineExpr::dim(dim)).chain(write.map.results().iter().copied()).collect();
    let in_bounds = skipped.iter().map(|_| Attr::bool(true)).chain(op.in_bounds.iter().copied()).collect();
    Some(replace_write(&op, rw, value, mask, (write.map.with_results(&results), in_bounds)))
}

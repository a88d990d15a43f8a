//! Checks on the ops that read and write vectors.

use terrace_dialects::affine::{self, Application};
use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::build::IndexOps;
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector::{
    self, CombiningKind, CompressStore, ExpandLoad, Gather, Load, MaskedLoad, MaskedStore, Scatter, Store, Transfer,
};
use terrace_ir::{Builder, Op, Result, Type, Value};

use super::{Claim, Indices, require_index, require_range, require_unless, sizes_of};
use crate::affine::expand;
use crate::support;

pub(super) fn check(b: &mut Builder<'_>, op: Op) -> Result {
    if let Some(op) = b.view::<Load>(op) {
        block(b, op.base, &op.indices, op.result);
    } else if let Some(op) = b.view::<Store>(op) {
        block(b, op.base, &op.indices, op.value);
    } else if let Some(op) = b.view::<affine::VectorLoad>(op) {
        expand(b, &Application::new(op.map, &op.inputs)).map(|indices| block(b, op.memref, &indices, op.result))?;
    } else if let Some(op) = b.view::<affine::VectorStore>(op) {
        expand(b, &Application::new(op.map, &op.inputs)).map(|indices| block(b, op.memref, &indices, op.value))?;
    } else if let Some(op) = b.view::<MaskedLoad>(op) {
        lanes(b, op.base, &op.indices, None, op.mask);
    } else if let Some(op) = b.view::<MaskedStore>(op) {
        lanes(b, op.base, &op.indices, None, op.mask);
    } else if let Some(op) = b.view::<Gather>(op) {
        lanes(b, op.base, &op.offsets, Some(op.indices), op.mask);
    } else if let Some(op) = b.view::<Scatter>(op) {
        lanes(b, op.base, &op.offsets, Some(op.indices), op.mask);
    } else if let Some(op) = b.view::<ExpandLoad>(op) {
        packed_lanes(b, op.base, &op.indices, op.mask);
    } else if let Some(op) = b.view::<CompressStore>(op) {
        packed_lanes(b, op.base, &op.indices, op.mask);
    } else if let Some(transfer) = Transfer::of(b, op) {
        promised_bounds(b, &transfer);
    }
    Ok(())
}

/// The position of `indices` among all elements of a memref with no gaps, and the number of those elements. In such a
/// memref, a vector may run on from one row into the next.
fn flat_position(b: &mut Builder<'_>, memref: Value, indices: &[Value]) -> Option<[Mixed; 2]> {
    b.ty(memref).as_memref().filter(|ty| ty.is_contiguous() && !ty.element.is_vector())?;
    let sizes = sizes_of(b, memref);
    let position = indices.iter().zip(&sizes).fold(0.into(), |outer, (&index, &size)| {
        let start = Indices.mul(b, outer, size);
        Indices.add(b, start, index.into())
    });
    Some([position, Indices.product(b, &sizes)])
}

fn require_run(b: &mut Builder<'_>, [first, count]: [Mixed; 2], length: Mixed) {
    let end = Indices.add(b, first, length);
    let claims = [Claim::Below(first, count), Claim::AtMost(end, count)];
    let message = "{} elements from position {} are out of bounds for a memref of {}";
    require_unless(b, &[Claim::Equal(length, 0.into())], &claims, message, &[length, first, count]);
}

/// The elements of `vector` lie along the last dimensions of `memref`.
fn block(b: &mut Builder<'_>, memref: Value, indices: &[Value], vector: Value) {
    let of_scalars = !b.ty(memref).element_or_self().is_vector();
    let shape = b.ty(vector).shape().filter(|_| of_scalars).unwrap_or_default();
    if let [length] = *shape
        && let Some(flat) = flat_position(b, memref, indices)
    {
        return require_run(b, flat, length.into());
    }
    for (back, (dim, &index)) in indices.iter().enumerate().rev().enumerate() {
        match shape.iter().nth_back(back) {
            Some(&length) => require_range(b, memref, dim, [index.into(), length.into(), 1.into()]),
            None => require_index(b, memref, dim, index),
        }
    }
}

/// The type of one index for each lane of `mask`, if that has one dimension.
fn lane_indices(b: &Builder<'_>, mask: Value) -> Option<Type> {
    Some(b.ty(mask)).filter(|ty| ty.rank() == Some(1)).map(|ty| ty.with_element(Type::INDEX))
}

/// Checks each lane that `mask` selects. A lane's offset from `indices` is its element of `distances`, or its number.
fn lanes(b: &mut Builder<'_>, memref: Value, indices: &[Value], distances: Option<Value>, mask: Value) {
    let Some((ty, [first, count])) = lane_indices(b, mask).zip(flat_position(b, memref, indices)) else { return };
    let distances = match distances {
        Some(distances) if b.ty(distances) == ty => distances,
        Some(distances) if b.ty(distances).element_or_self().is_signless_int() => arith::index_cast(b, distances, ty),
        Some(_) => return,
        None => vector::step(b, ty),
    };
    let (first, count) = (first.to_value(b), count.to_value(b));
    let [starts, limits] = [first, count].map(|number| vector::broadcast(b, number, ty));
    let positions = arith::addi(b, starts, distances);
    let outside = arith::cmpi(b, IntPredicate::Uge, positions, limits);
    let wrong = arith::andi(b, outside, mask);
    let any = vector::reduction(b, CombiningKind::Or, wrong, None);
    let zeros = arith::number(b, ty, 0);
    let shown = arith::select(b, wrong, positions, zeros);
    let shown = vector::reduction(b, CombiningKind::MaxUI, shown, None);
    let no = arith::number(b, Type::I1, 0);
    let holds = arith::cmpi(b, IntPredicate::Eq, any, no);
    support::require(b, holds, "position {} is out of bounds for a memref of {} elements".into(), &[shown, count]);
}

/// The lanes that `mask` selects lie side by side.
fn packed_lanes(b: &mut Builder<'_>, memref: Value, indices: &[Value], mask: Value) {
    let Some((ty, flat)) = lane_indices(b, mask).zip(flat_position(b, memref, indices)) else { return };
    let ones = arith::index_castui(b, mask, ty);
    let length = vector::reduction(b, CombiningKind::Add, ones, None);
    require_run(b, flat, length.into());
}

/// A transfer must be within bounds where `in_bounds` says so, and in the dimensions that its vector lacks.
fn promised_bounds(b: &mut Builder<'_>, transfer: &Transfer) {
    if transfer.mask.is_some() || !b.ty(transfer.base).is_memref() {
        return;
    }
    let (results, shape) = (transfer.map.results(), b.ty(transfer.vector).shape().unwrap_or_default());
    for (dim, &index) in transfer.indices.iter().enumerate() {
        match results.iter().position(|result| result.as_dim() == Some(dim)) {
            Some(lane) if transfer.in_bounds[lane] => {
                require_range(b, transfer.base, dim, [index.into(), shape[lane].into(), 1.into()]);
            }
            Some(_) => {}
            None => require_index(b, transfer.base, dim, index),
        }
    }
}

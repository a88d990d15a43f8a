//! Transfers of any rank, order and stride, as transfers of rows and then of single elements.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::memref;
use terrace_dialects::vector::{
    self, Gather, Load, Mask, Numbers, Store, Transfer, TransferRead, TransferWrite, extract_at, extract_slice,
    insert_at, insert_slice, masking_op, minor_identity, part_type, positions, transposed, vector_type,
};
use terrace_ir::{AffineMap, Attr, Body, Builder, Op, Point, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{is_unrollable, zeros};

pub const UNWRAP_MASKS: &[Pattern] = patterns![unwrap_mask];

pub const PATTERNS: &[Pattern] = patterns![
    load,
    store,
    by_rows => [TransferRead, TransferWrite],
    by_elements => [TransferRead, TransferWrite],
];

fn both(b: &mut Builder<'_>, mask: Option<Value>, other: Value) -> Value {
    mask.map_or(other, |mask| arith::andi(b, mask, other))
}

/// Gives the mask of a `vector.mask` to the transfer or the gather inside.
fn unwrap_mask(op: Mask, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = op.masked_op(rw)?;
    let field = [
        (rw.is::<TransferRead>(inner), TransferRead::MASK),
        (rw.is::<TransferWrite>(inner), TransferWrite::MASK),
        (rw.is::<Gather>(inner), Gather::MASK),
    ];
    let field = field.into_iter().find(|choice| choice.0)?.1;
    let selects = |passthru: Value| rw.ty(passthru).with_element(Type::I1) == rw.ty(op.mask);
    let is_in_order = Transfer::of(rw, inner).is_none_or(|transfer| transfer.is_minor_identity());
    if op.passthru.is_some_and(|passthru| !selects(passthru) || !is_in_order) {
        return None;
    }
    let own = rw.field_values(inner, field).first().copied();
    let mask = both(rw, own, op.mask);
    rw.set_field(inner, field, &[mask]);
    rw.insert(inner, Point::Before(op.id));
    let result = rw.results(inner).first().copied();
    let selected =
        result.map(|result| op.passthru.map_or(result, |passthru| arith::select(rw, op.mask, result, passthru)));
    Some(rw.replace(op, selected))
}

/// The map and flags of the transfer that does what a load or a store of several dimensions does.
fn plain_settings(ir: &Body, base: Value, vector: Value) -> Option<(AffineMap, Vec<Attr>)> {
    let rank = ir.ty(vector).rank().filter(|&rank| rank > 1)?;
    let rank = if ir.ty(base).element()?.is_vector() { 0 } else { rank };
    Some((minor_identity(ir.ty(base).rank()?, rank)?, vec![Attr::bool(true); rank]))
}

fn load(op: Load, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ((map, in_bounds), ty, element) =
        (plain_settings(rw, op.base, op.result)?, rw.ty(op.result), rw.ty(op.base).element()?);
    let padding = zeros(rw, element);
    let read = vector::transfer_read(rw, op.base, &op.indices, map, padding, None, &in_bounds, ty);
    Some(rw.replace(op, read))
}

fn store(op: Store, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (map, in_bounds) = plain_settings(rw, op.base, op.value)?;
    vector::transfer_write(rw, op.value, op.base, &op.indices, map, None, &in_bounds, None);
    Some(rw.erase(op))
}

/// A transfer that no op masks, on a memref of the vector's elements, and the padding if it reads.
fn on_scalars(ir: &Body, op: Op) -> Option<(Transfer, Option<Value>)> {
    let transfer = Transfer::of(ir, op).filter(|_| masking_op(ir, op).is_none())?;
    (ir.ty(transfer.base).as_memref()?.element == vector_type(ir, transfer.vector).element)
        .then(|| (transfer, ir.view::<TransferRead>(op).map(|read| read.padding)))
}

/// The indices in the base of the element at `position` in the vector.
pub(super) fn indices_at(b: &mut Builder<'_>, op: &Transfer, position: &[i64]) -> Values {
    let mut indices = op.indices.clone();
    for (dim, &offset) in
        op.map.results().iter().zip(position).filter_map(|(result, offset)| Some((result.as_dim()?, offset)))
    {
        let offset = arith::index(b, offset);
        indices[dim] = arith::addi(b, indices[dim], offset);
    }
    indices
}

fn by_rows(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (transfer, padding) = on_scalars(rw, op)?;
    let (ty, along) = (rw.ty(transfer.vector), transfer.map.results());
    let outer = ty.shape()?.split_last()?.1;
    if outer.is_empty() || !is_unrollable(outer) || ty.as_vector()?.scalable[..outer.len()].contains(&true) {
        return None;
    }
    let (row_type, map) = (part_type(ty, outer.len()), AffineMap::new(transfer.map.dims(), 0, &along[outer.len()..]));
    let (mask_type, in_bounds) =
        (vector::transfer_mask_type(row_type, map)?, [Attr::bool(transfer.in_bounds[outer.len()])]);
    // A mask's dimensions come in the base's order; this puts them in the vector's.
    let moving: Vec<usize> = along.iter().filter_map(|result| result.as_dim()).collect();
    let order: Numbers = moving.iter().map(|dim| moving.iter().filter(|&other| other < dim).count() as i64).collect();
    let mask = transfer.mask.map(|mask| if order.is_empty() { mask } else { transposed(rw, mask, &order) });
    let mut whole = if padding.is_some() { zeros(rw, ty) } else { transfer.vector };
    for position in positions(outer) {
        let indices = indices_at(rw, &transfer, &position);
        let steps = along.iter().zip(&position).zip(&transfer.in_bounds);
        let steps = steps.filter_map(|((result, &index), &in_bounds)| Some((result.as_dim()?, index, in_bounds)));
        let mut mask = mask.map(|mask| {
            let part = extract_at(rw, mask, &steps.clone().map(|step| step.1).collect::<Numbers>());
            vector::broadcast(rw, part, mask_type)
        });
        for (dim, ..) in steps.filter(|step| !step.2) {
            let size = memref::size_of(rw, transfer.base, dim).to_value(rw);
            let is_inside = arith::cmpi(rw, IntPredicate::Ult, indices[dim], size);
            let is_inside = vector::broadcast(rw, is_inside, mask_type);
            mask = Some(both(rw, mask, is_inside));
        }
        if let Some(padding) = padding {
            let row = vector::transfer_read(rw, transfer.base, &indices, map, padding, mask, &in_bounds, row_type);
            whole = insert_at(rw, row, whole, &position);
        } else {
            let row = extract_at(rw, whole, &position);
            vector::transfer_write(rw, row, transfer.base, &indices, map, mask, &in_bounds, None);
        }
    }
    Some(rw.replace(op, padding.map(|_| whole)))
}

/// Transfers a row by elements, where it is in bounds but its elements do not lie side by side.
fn by_elements(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (transfer, padding) = on_scalars(rw, op).filter(|(transfer, _)| !transfer.may_overrun())?;
    let (ty, base) = (rw.ty(transfer.vector), transfer.base);
    let row = ty.as_vector().filter(|row| row.rank() <= 1 && !row.is_scalable() && is_unrollable(row.shape))?;
    let count = if transfer.map.results().iter().any(|result| result.as_dim().is_some()) { row.shape[0] } else { 1 };
    let (one, flat) = (Type::vector(&[1], row.element), Type::vector(&[count], row.element));
    let mut whole = match padding {
        Some(padding) => vector::broadcast(rw, padding, flat),
        None => vector::shape_cast(rw, transfer.vector, flat),
    };
    for lane in 0..count {
        let indices = indices_at(rw, &transfer, &[lane]);
        let mask = transfer.mask.map(|mask| extract_slice(rw, mask, &[lane], &[1]));
        let part = extract_slice(rw, whole, &[lane], &[1]);
        if padding.is_some() {
            let loaded = if let Some(mask) = mask {
                vector::maskedload(rw, base, &indices, mask, part)
            } else {
                let element = memref::load(rw, base, &indices);
                vector::broadcast(rw, element, one)
            };
            whole = insert_slice(rw, loaded, whole, &[lane]);
        } else if let Some(mask) = mask {
            vector::maskedstore(rw, base, &indices, mask, part);
        } else {
            let element = extract_at(rw, part, &[0]);
            memref::store(rw, element, base, &indices);
        }
    }
    let read = padding
        .map(|_| if row.rank() == 0 { vector::shape_cast(rw, whole, ty) } else { vector::broadcast(rw, whole, ty) });
    Some(rw.replace(op, read))
}

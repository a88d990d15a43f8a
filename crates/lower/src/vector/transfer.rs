//! Transfers of rank 0 or 1 along the last dimension, as loads and stores.

use terrace_dialects::vector::{
    self, Transfer, TransferRead, TransferWrite, has_unit_last_stride, masking_op, vector_type,
};
use terrace_dialects::{arith, memref};
use terrace_ir::{Attr, Body, Builder, Field, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::signs::may_be_negative;

pub const PATTERNS: &[Pattern] = patterns![read_to_load, write_to_store, mask_read, mask_write];

/// Whether the transfer is in bounds and reads or writes a `ty` that lies in one piece in a memref.
fn is_direct(ir: &Body, op: &Transfer, ty: Type) -> bool {
    let (base, element) = (ir.ty(op.base), ir.ty(op.base).element_or_self());
    let fits =
        if element.is_vector() { element == ty } else { ty.element() == Some(element) && ty.rank() <= base.rank() };
    let is_flat = ty.rank() <= Some(1) && (op.mask.is_none() || ty.rank() == Some(1));
    fits && is_flat && has_unit_last_stride(base) && !op.may_overrun() && masking_op(ir, op.id).is_none()
}

fn read_to_load(op: TransferRead, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (transfer, ty) = (op.transfer(), rw.ty(op.result));
    let is_broadcast = matches!(op.permutation_map.results(), [only] if only.as_constant().is_some());
    let loaded_type = if is_broadcast { Type::vector(&[1], ty.element()?) } else { ty };
    if !(is_broadcast || transfer.is_minor_identity()) || ty.rank()? > 1 || !is_direct(rw, &transfer, loaded_type) {
        return None;
    }
    let loaded = match op.mask {
        Some(mask) => {
            let padding = vector::broadcast(rw, op.padding, loaded_type);
            vector::maskedload(rw, op.base, &op.indices, mask, padding)
        }
        None => vector::load(rw, op.base, &op.indices, loaded_type),
    };
    let whole = if is_broadcast { vector::broadcast(rw, loaded, ty) } else { loaded };
    Some(rw.replace(op, whole))
}

fn write_to_store(op: TransferWrite, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let transfer = op.transfer();
    if !transfer.is_minor_identity() || !is_direct(rw, &transfer, rw.ty(op.value)) {
        return None;
    }

    match op.mask {
        Some(mask) => _ = vector::maskedstore(rw, op.base, &op.indices, mask, op.value),
        None => _ = vector::store(rw, op.value, op.base, &op.indices),
    }
    Some(rw.erase(op))
}

/// The mask of the lanes of `vector` that lie from 0 to under `size`, if the first is at `start`.
fn lanes_in_bounds(b: &mut Builder<'_>, start: Value, size: Value, vector: Value) -> Value {
    let [mask_type, index_type] = [Type::I1, Type::INDEX].map(|element| b.ty(vector).with_element(element));
    // Upstream always makes this mask, which takes the lanes before the edge to be in bounds.
    if !may_be_negative(b, start) {
        let room = arith::subi(b, size, start);
        return vector::create_mask(b, &[room], mask_type);
    }
    let lanes = vector::step(b, index_type);
    let starts = vector::broadcast(b, start, index_type);
    let indices = arith::addi(b, starts, lanes);
    let sizes = vector::broadcast(b, size, index_type);
    arith::cmpi(b, arith::IntPredicate::Ult, indices, sizes)
}

/// Has a mask keep a transfer of rank 1 in bounds.
fn mask_overrun(rw: &mut Rewriter<'_>, op: &Transfer, mask_field: Field, in_bounds: Field) -> Option<Rewritten> {
    let [along] = op.map.results() else { return None };
    let applies = op.may_overrun() && rw.ty(op.base).is_memref() && vector_type(rw, op.vector).rank() == 1;
    // Upstream measures the last dimension, whichever the vector runs along.
    let dim = along.as_dim().filter(|_| applies && masking_op(rw, op.id).is_none())?;
    let position = arith::index(rw, dim as i64);
    let size = memref::dim(rw, op.base, position);
    let size = rw.folded(size);
    let inside = lanes_in_bounds(rw, op.indices[dim], size, op.vector);
    let mask = op.mask.map_or(inside, |given| arith::andi(rw, inside, given));
    rw.set_field(op.id, mask_field, &[mask]);
    rw.set_prop(op.id, in_bounds, Some(Attr::array(&[Attr::bool(true)])));
    Some(rw.edited())
}

fn mask_read(op: TransferRead, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    mask_overrun(rw, &op.transfer(), TransferRead::MASK, TransferRead::IN_BOUNDS.into())
}

fn mask_write(op: TransferWrite, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    mask_overrun(rw, &op.transfer(), TransferWrite::MASK, TransferWrite::IN_BOUNDS.into())
}

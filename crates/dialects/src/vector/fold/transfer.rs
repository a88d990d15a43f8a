//! Folds of transfers.

use terrace_ir::{Attr, Body, Field, Folded, Folder, Value};

use super::LONGEST_CHAIN;
use crate::memref::fold_operand_casts;
use crate::tensor;
use crate::vector::{Transfer, TransferRead, TransferWrite, masking_op, uniform_mask, vector_type};

/// Whether the transfer touches every element of its box, and no other op masks it.
pub fn is_plain(ir: &Body, op: &Transfer) -> bool {
    !op.may_overrun() && op.mask.is_none() && masking_op(ir, op.id).is_none()
}

pub fn is_same_box(ir: &Body, a: &Transfer, b: &Transfer) -> bool {
    a.indices == b.indices && a.map == b.map && ir.ty(a.vector) == ir.ty(b.vector)
}

/// Whether constant indices show that two transfers on one base have no element in common.
pub fn are_disjoint(ir: &Body, a: &Transfer, b: &Transfer) -> bool {
    let extent = |op: &Transfer, dim| {
        let ty = vector_type(ir, op.vector);
        let along = op.map.results().iter().position(|result| result.as_dim() == Some(dim));
        along.map_or(1, |along| if ty.scalable[along] { i64::MAX } else { ty.shape[along] })
    };
    a.indices.iter().zip(&b.indices).enumerate().any(|(dim, (&x, &y))| {
        let starts = ir.constant_i64(x).zip(ir.constant_i64(y));
        starts.is_some_and(|(x, y)| x.saturating_add(extent(a, dim)) <= y || y.saturating_add(extent(b, dim)) <= x)
    })
}

/// Notes the dimensions that are known to be in bounds, and drops a mask that is all true.
fn fold_settings(f: &mut Folder<'_>, op: &Transfer, in_bounds: Field, mask: Field) -> Option<Folded> {
    let (sizes, vector) = (f.ty(op.base).shape()?, vector_type(f, op.vector));
    let fits = |along: usize, dim: usize| {
        // Upstream marks a transfer that starts before the edge as in bounds.
        let start = f.constant_i64(op.indices[dim]).filter(|&start| start >= 0);
        let end = start.and_then(|start| start.checked_add(vector.shape[along]));
        !vector.scalable[along] && end.is_some_and(|end| end <= sizes[dim])
    };
    let moving = op
        .map
        .results()
        .iter()
        .enumerate()
        .map(|(along, result)| Some(op.in_bounds[along] || fits(along, result.as_dim()?)));
    let all_fit = moving.clone().flatten().all(|fits| fits);
    let known: Vec<bool> = moving.zip(&op.in_bounds).map(|(fits, &before)| fits.unwrap_or(before || all_fit)).collect();
    if known[..] != op.in_bounds[..] {
        f.set_prop(op.id, in_bounds, Some(Attr::array(&known.into_iter().map(Attr::bool).collect::<Vec<_>>())));
    } else if op.mask.and_then(|mask| uniform_mask(f, mask)) == Some(true) {
        f.set_field(op.id, mask, &[]);
    } else {
        return fold_operand_casts(op.id, f);
    }
    Some(Folded::InPlace)
}

/// What an earlier write put in the box of a tensor that `read` reads.
fn written_value(ir: &Body, read: &Transfer) -> Option<Value> {
    let mut tensor = read.base;
    for _ in 0..LONGEST_CHAIN {
        let write = ir.producer::<TransferWrite>(tensor)?.transfer();
        if is_plain(ir, &write)
            && read.mask.is_none()
            && masking_op(ir, read.id).is_none()
            && is_same_box(ir, &write, read)
        {
            return Some(write.vector);
        }
        tensor = are_disjoint(ir, &write, read).then_some(write.base)?;
    }
    None
}

pub fn fold_read(op: TransferRead, f: &mut Folder<'_>) -> Option<Folded> {
    let read = op.transfer();
    written_value(f, &read)
        .map(Folded::from)
        .or_else(|| fold_settings(f, &read, TransferRead::IN_BOUNDS.into(), TransferRead::MASK))
        .or_else(|| {
            let precise = tensor::source_of_lossy_cast(f, op.base)?;
            f.set_field(op.id, TransferRead::BASE, &[precise]);
            Some(Folded::InPlace)
        })
}

/// The tensor that `write` gives, if it writes back what was read from that tensor.
fn copied_tensor(ir: &Body, write: &Transfer) -> Option<Value> {
    let (read, ty) = (ir.producer::<TransferRead>(write.vector)?.transfer(), ir.ty(write.base));
    let is_unmasked = read.mask.is_none() && write.mask.is_none() && masking_op(ir, write.id).is_none();
    let is_whole = |op: &Transfer| {
        is_plain(ir, op) && op.map.is_identity() && op.indices.iter().all(|&index| ir.constant_i64(index) == Some(0))
    };
    let covers =
        ty == ir.ty(read.base) && ty.shape() == ir.ty(write.vector).shape() && is_whole(&read) && is_whole(write);
    let restores = read.base == write.base && is_same_box(ir, &read, write);
    (ty.is_tensor() && is_unmasked && (covers || restores)).then_some(read.base)
}

pub fn fold_write(op: TransferWrite, f: &mut Folder<'_>) -> Option<Folded> {
    let write = op.transfer();
    copied_tensor(f, &write)
        .map(Folded::from)
        .or_else(|| fold_settings(f, &write, TransferWrite::IN_BOUNDS.into(), TransferWrite::MASK))
}

//! A transfer for each row of a transfer.

use terrace_dialects::arith;
use terrace_dialects::mixed::{self, Mixed, MixedList};
use terrace_dialects::vector::{self, Extract, Insert, extract_at, extract_mixed, vector_type};
use terrace_ir::{Attr, Builder, Op, Value};
use terrace_rewrite::{Rewriter, Rewritten};

use super::Selection;
use super::rows::{IN_PROGRESS, Rows};
use crate::vector::is_unrollable;

pub(super) fn unroll(op: Op, rw: &mut Rewriter<'_>, selection: Selection) -> Option<Rewritten> {
    let rows = Rows::above(rw, op, selection)?;
    let shape = vector_type(rw, rows.op.vector).shape;
    if !is_unrollable(&shape[..shape.len() - selection.rank]) {
        return None;
    }

    match rows.padding {
        Some(padding) => unroll_read(&rows, padding, rw, selection),
        None => unroll_write(&rows, rw),
    }
}

fn row_mask(rows: &Rows, b: &mut Builder<'_>, row: i64) -> Option<Value> {
    let mask = rows.op.mask.filter(|_| !rows.masks_whole_rows(b))?;
    Some(if rows.along.is_some() { extract_at(b, mask, &[row]) } else { mask })
}

fn extended(position: &[Mixed], row: i64) -> MixedList {
    position.iter().copied().chain([row.into()]).collect()
}

fn unroll_read(rows: &Rows, padding: Value, rw: &mut Rewriter<'_>, selection: Selection) -> Option<Rewritten> {
    let (op, vector) = (rows.op.id, rows.op.vector);
    // The rows can go straight to where the whole is inserted, if those that are skipped hold padding there.
    let skips_safely = rw.attrs(op).get(IN_PROGRESS).is_some() || !rows.op.may_overrun() && rows.op.mask.is_none();
    let insert = rw.next_op(op).and_then(|next| rw.view::<Insert>(next));
    let insert = insert.filter(|insert| insert.value == vector && rw.has_one_use(vector) && skips_safely);
    let (ty, position) = (vector_type(rw, vector), insert.as_ref().map(Insert::position).unwrap_or_default());
    let mut whole = insert.as_ref().map_or_else(|| vector::broadcast(rw, padding, ty.to_type()), |insert| insert.dest);
    for index in 0..ty.shape[0] {
        let (row, whole_type) = (arith::index(rw, index), rw.ty(whole));
        let inside = |b: &mut Builder<'_>| {
            let (indices, mask) = (rows.indices(b, row), row_mask(rows, b, index));
            let mut part = rows.read(b, &indices, padding, mask);
            if ty.rank() == 1 {
                part = extract_at(b, part, &[]);
            } else if ty.rank() - 1 > selection.rank && !ty.scalable[1] {
                let read = b.def_op(part)?;
                b.set_attr(read, IN_PROGRESS, Some(Attr::unit()));
            }
            let (numbers, values) = mixed::split(&extended(&position, index));
            Some(vector::insert(b, part, whole, &values, &numbers))
        };
        whole = rows.guarded(rw, row, Some(whole_type), inside, |_| Some(whole))?;
    }
    let Some(insert) = insert else { return Some(rw.replace(op, whole)) };
    rw.replace(insert, whole);
    Some(rw.erase(op))
}

fn unroll_write(rows: &Rows, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, extract) = (vector_type(rw, rows.op.vector), rw.producer::<Extract>(rows.op.vector));
    let extract = extract.filter(|extract| extract.static_position.len() < vector_type(rw, extract.source).rank());
    let (whole, position) = extract.map_or((rows.op.vector, MixedList::new()), |op| (op.source, op.position()));
    let mut tensor = rows.tensor(rw);
    for index in 0..ty.shape[0] {
        let (row, tensor_type) = (arith::index(rw, index), tensor.map(|tensor| rw.ty(tensor)));
        let inside = |b: &mut Builder<'_>| {
            let (indices, mut part) = (rows.indices(b, row), extract_mixed(b, whole, &extended(&position, index)));
            if ty.rank() == 1 {
                part = vector::broadcast(b, part, rows.row_type(b));
            }
            let mask = row_mask(rows, b, index);
            let write = rows.write(b, part, tensor, &indices, mask);
            tensor.map(|_| b.result(write))
        };
        tensor = rows.guarded(rw, row, tensor_type, inside, |_| tensor);
    }
    Some(rw.replace(rows.op.id, tensor))
}

//! A loop over the rows of a transfer, which pass through a buffer on the stack.

use terrace_dialects::vector::{self, TransferRead, TransferWrite, part_type, vector_type};
use terrace_dialects::{affine, arith, memref, scf};
use terrace_ir::{Attr, Builder, Mapping, Op, Traits, Type, Value, Values};
use terrace_rewrite::{Rewriter, Rewritten};

use super::Selection;
use super::rows::{IN_PROGRESS, Rows};

pub(super) fn rewrite(op: Op, rw: &mut Rewriter<'_>, selection: Selection) -> Option<Rewritten> {
    let rows = Rows::above(rw, op, selection)?;
    if rw.attrs(op).get(IN_PROGRESS).is_some() { loop_over_rows(&rows, rw, selection) } else { add_buffers(&rows, rw) }
}

/// Has the vector and the mask of the transfer go through memory.
fn add_buffers(rows: &Rows, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (op, vector) = (rows.op.id, rows.op.vector);
    // Upstream takes a sequential loop for a scope too, but lowered to branches it frees nothing, and the stack grows.
    let is_scope = |op| rw.kind(op).has(Traits::AllocationScope) && !rw.is::<scf::For>(op) && !rw.is::<affine::For>(op);
    let is_outermost = |&inner: &Op| rw.parent(inner).is_some_and(is_scope);
    let start = rw.start_of(rw.entry(rw.region_of(rw.ancestors(op).find(is_outermost)?)?)?);
    let (buffer, mask_buffer) = rw.at(start, |b| {
        let mut buffer_for = |value| {
            let ty = Type::memref(&[], b.ty(value));
            memref::alloca(b, &[], &[], None, ty)
        };
        (buffer_for(vector), rows.op.mask.map(buffer_for))
    });
    let through = |b: &mut Builder<'_>, value, buffer| {
        memref::store(b, value, buffer, &[]);
        memref::load(b, buffer, &[])
    };
    let mask = rows.op.mask.zip(mask_buffer).map(|(mask, buffer)| through(rw, mask, buffer));
    if rows.padding.is_none() {
        let loaded = through(rw, vector, buffer);
        rw.set_field(op, TransferWrite::VALUE, &[loaded]);
        rw.set_field(op, TransferWrite::MASK, mask.as_slice());
        rw.set_attr(op, IN_PROGRESS, Some(Attr::unit()));
        return Some(rw.edited());
    }
    let read = rw.copy(op, &mut Mapping::default());
    rw.set_attr(read, IN_PROGRESS, Some(Attr::unit()));
    rw.set_field(read, TransferRead::MASK, mask.as_slice());
    let vector = rw.result(read);
    let loaded = through(rw, vector, buffer);
    Some(rw.replace(op, loaded))
}

/// An element of a buffer of vectors.
#[derive(Clone)]
struct Slot {
    buffer: Value,
    indices: Values,
}

impl Slot {
    fn loaded_by(load: memref::Load) -> Slot {
        Slot { buffer: load.memref, indices: Values::from_slice(&load.indices) }
    }

    /// This slot, in a buffer that has the leading dimension of the vectors as its last.
    fn split(self, b: &mut Builder<'_>) -> Slot {
        let ty = memref::ranked_type(b, self.buffer);
        let (rows, element) = (ty.element.shape().unwrap_or_default(), ty.element.element_or_self());
        let row = if rows.len() == 1 { Type::vector(&[], element) } else { part_type(ty.element, 1) };
        Slot { buffer: vector::type_cast(b, self.buffer, Type::memref(&[ty.shape, &rows[..1]].concat(), row)), ..self }
    }

    fn with(&self, row: Option<Value>) -> Values {
        self.indices.iter().copied().chain(row).collect()
    }
}

fn loop_over_rows(rows: &Rows, rw: &mut Rewriter<'_>, selection: Selection) -> Option<Rewritten> {
    let (op, vector) = (rows.op.id, rows.op.vector);
    let (store, slot) = match rows.padding {
        Some(_) => {
            let store = rw.view::<memref::Store>(rw.users(vector).next().filter(|_| rw.has_one_use(vector))?)?;
            (Some(store.id), Slot { buffer: store.memref, indices: Values::from_slice(&store.indices) })
        }
        None => (None, Slot::loaded_by(rw.producer(vector)?)),
    };
    let mask = match rows.op.mask.filter(|_| !rows.masks_whole_rows(rw)) {
        Some(mask) => Some(Slot::loaded_by(rw.producer(mask)?)),
        None => None,
    };
    let (slot, mask) = (slot.split(rw), mask.map(|mask| if rows.along.is_some() { mask.split(rw) } else { mask }));
    let (ty, tensor) = (vector_type(rw, vector), rows.tensor(rw));
    let bounds = [0, ty.shape[0], 1].map(|number| arith::index(rw, number));
    let results = scf::build_for(rw, bounds, tensor.as_slice(), |b, row, carried| {
        let (place, tensor) = (slot.with(Some(row)), carried.first().copied());
        let inside = |b: &mut Builder<'_>| {
            let indices = rows.indices(b, row);
            let load_mask = |b: &mut Builder<'_>| {
                mask.as_ref().map(|mask| memref::load(b, mask.buffer, &mask.with(rows.along.map(|_| row))))
            };
            let part = if let Some(padding) = rows.padding {
                let mask = load_mask(b);
                let part = rows.read(b, &indices, padding, mask);
                memref::store(b, part, slot.buffer, &place);
                b.def_op(part)?
            } else {
                let (part, mask) = (memref::load(b, slot.buffer, &place), load_mask(b));
                rows.write(b, part, tensor, &indices, mask)
            };
            if ty.rank() - 1 > selection.rank {
                b.set_attr(part, IN_PROGRESS, Some(Attr::unit()));
            }
            tensor.map(|_| b.result(part))
        };
        let outside = |b: &mut Builder<'_>| {
            if let Some(padding) = rows.padding {
                let part = vector::broadcast(b, padding, rows.row_type(b));
                memref::store(b, part, slot.buffer, &place);
            }
            tensor
        };
        rows.guarded(b, row, tensor.map(|tensor| b.ty(tensor)), inside, outside)
    })
    .results;
    let Some(store) = store else { return Some(rw.replace(op, &results)) };
    rw.erase(store);
    Some(rw.erase(op))
}

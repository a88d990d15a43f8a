//! The loads and stores that LLVM has no instruction for: those of several dimensions, and those whose
//! elements do not lie in memory as they do in a vector.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::vector::{
    self, CompressStore, ExpandLoad, Gather, Load, MaskedLoad, MaskedStore, Scatter, Store, Transfer, TransferRead,
    TransferWrite, extract_at, has_unit_last_stride, insert_at, masking_op, minor_identity, part_type, positions,
    vector_type,
};
use terrace_dialects::{memref, scf};
use terrace_ir::{Attr, Body, Builder, Mapping, Op, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::general_transfer::indices_at;
use super::{is_unrollable, zeros};

pub const PATTERNS: &[Pattern] = patterns![
    masked_load,
    masked_store,
    flatten => [Scatter, ExpandLoad, CompressStore],
    by_lanes => [Load, Store, MaskedLoad, MaskedStore, Gather, Scatter, ExpandLoad, CompressStore],
    of_vectors => [TransferRead, TransferWrite],
];

fn masked_load(op: MaskedLoad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, rank) = (rw.ty(op.result), rw.ty(op.result).rank().filter(|&rank| rank > 1)?);
    let (map, padding) = (minor_identity(op.indices.len(), rank)?, zeros(rw, ty.element_or_self()));
    let read =
        vector::transfer_read(rw, op.base, &op.indices, map, padding, Some(op.mask), &vec![Attr::bool(true); rank], ty);
    let result = arith::select(rw, op.mask, read, op.pass_thru);
    Some(rw.replace(op, result))
}

fn masked_store(op: MaskedStore, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let rank = rw.ty(op.value).rank().filter(|&rank| rank > 1)?;
    let (map, in_bounds) = (minor_identity(op.indices.len(), rank)?, vec![Attr::bool(true); rank]);
    vector::transfer_write(rw, op.value, op.base, &op.indices, map, Some(op.mask), &in_bounds, None);
    Some(rw.erase(op))
}

/// Flattens the vectors of an access that takes its lanes in order, whatever their shape.
fn flatten(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let mut operands = Values::from_slice(rw.operands(op));
    let ty = rw.ty(*operands.last()?);
    let count = ty.element_count().filter(|_| ty.rank() > Some(1) && rw.ty(operands[0]).is_memref())?;
    ty.as_vector().filter(|ty| !ty.is_scalable())?;
    for operand in &mut operands {
        if let Some(vector) = rw.ty(*operand).as_vector() {
            *operand = vector::shape_cast(rw, *operand, Type::vector(&[count], vector.element));
        }
    }
    let flat = rw.copy(op, &mut Mapping::default());
    rw.set_operands(flat, &operands);
    let result = rw.results(flat).first().copied().map(|result| {
        rw.set_type(result, Type::vector(&[count], ty.element_or_self()));
        vector::shape_cast(rw, result, ty)
    });
    Some(rw.replace(op, result))
}

/// How far along the last dimension of the memref each lane is.
#[derive(Clone, Copy)]
enum Spread {
    Adjacent,
    /// A lane's distance is its element of this vector.
    Indexed(Value),
    /// A lane's distance is the number of lanes before it that are not masked off.
    Packed,
}

struct Access {
    base: Value,
    indices: Values,
    spread: Spread,
    mask: Option<Value>,
    /// What is stored, or what a load gives in lanes that are masked off.
    vector: Option<Value>,
}

impl Access {
    fn of(ir: &Body, op: Op) -> Option<Access> {
        let new = |base, indices: &[Value], spread, mask, vector| Access {
            base,
            indices: indices.into(),
            spread,
            mask,
            vector,
        };
        if let Some(op) = ir.view::<Load>(op) {
            return Some(new(op.base, &op.indices, Spread::Adjacent, None, None));
        }
        if let Some(op) = ir.view::<Store>(op) {
            return Some(new(op.base, &op.indices, Spread::Adjacent, None, Some(op.value)));
        }
        let &[base, ref rest @ .., mask, vector] = ir.operands(op) else { return None };
        let (indices, spread) = match rest {
            [offsets @ .., indices] if ir.is::<Gather>(op) || ir.is::<Scatter>(op) => {
                (offsets, Spread::Indexed(*indices))
            }
            _ if ir.is::<ExpandLoad>(op) || ir.is::<CompressStore>(op) => (rest, Spread::Packed),
            _ => (rest, Spread::Adjacent),
        };
        Some(new(base, indices, spread, Some(mask), Some(vector)))
    }
}

/// Whether LLVM's own access would do. It packs the bits of a vector, but pads each element of an array.
fn is_direct(access: &Access, base: Type, lanes: i64) -> bool {
    let is_padded = base.element_or_self().bit_width().is_some_and(|width| width < 8 || !width.is_power_of_two());
    match access.spread {
        Spread::Indexed(_) => has_unit_last_stride(base),
        _ if lanes == 1 => base.as_memref().is_some_and(|base| base.strided().is_some()),
        _ => has_unit_last_stride(base) && !is_padded,
    }
}

fn by_lanes(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (access, result) =
        (Access::of(rw, op).filter(|_| masking_op(rw, op).is_none())?, rw.results(op).first().copied());
    let (ty, base) = (vector_type(rw, access.vector.or(result)?), rw.ty(access.base));
    let lanes =
        Some(ty).filter(|ty| ty.rank() <= 1 && !ty.is_scalable() && is_unrollable(ty.shape))?.shape.iter().product();
    if base.as_memref()?.element != ty.element
        || is_direct(&access, base, lanes)
        || access.indices.is_empty() && lanes > 1
    {
        return None;
    }
    let (mut whole, mut taken) = (access.vector.unwrap_or_else(|| zeros(rw, ty.to_type())), arith::index(rw, 0));
    for lane in positions(ty.shape) {
        let offset = match access.spread {
            Spread::Adjacent => arith::index(rw, lane.first().copied().unwrap_or(0)),
            Spread::Packed => taken,
            Spread::Indexed(offsets) => match extract_at(rw, offsets, &lane) {
                offset if rw.ty(offset) == Type::INDEX => offset,
                offset => arith::index_cast(rw, offset, Type::INDEX),
            },
        };
        let mut indices = access.indices.clone();
        if let Some(last) = indices.last_mut() {
            *last = arith::addi(rw, *last, offset);
        }
        let (bit, element) = (access.mask.map(|mask| extract_at(rw, mask, &lane)), extract_at(rw, whole, &lane));
        if let Some(loaded) = move_element(rw, access.base, &indices, bit, element, result.is_some()) {
            whole = insert_at(rw, loaded, whole, &lane);
        }
        if let (Spread::Packed, Some(bit)) = (access.spread, bit) {
            let step = arith::index_castui(rw, bit, Type::INDEX);
            taken = arith::addi(rw, taken, step);
        }
    }
    Some(rw.replace(op, result.map(|_| whole)))
}

/// Where `condition` holds, loads a value to replace `element`, or else stores it.
fn move_element(
    b: &mut Builder<'_>,
    base: Value,
    indices: &[Value],
    condition: Option<Value>,
    element: Value,
    loads: bool,
) -> Option<Value> {
    let load = |b: &mut Builder<'_>| memref::load(b, base, indices);
    let store = |b: &mut Builder<'_>| _ = memref::store(b, element, base, indices);
    match (condition, loads) {
        (None, true) => return Some(load(b)),
        (Some(condition), true) => {
            return Some(scf::build_if_else(b, condition, &[b.ty(element)], load, |_| element).results[0]);
        }
        (None, false) => store(b),
        (Some(condition), false) => _ = scf::build_if(b, condition, store),
    }
    None
}

/// A transfer of whole elements of a memref of vectors.
fn of_vectors(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let transfer = Transfer::of(rw, op).filter(|transfer| transfer.mask.is_none() && masking_op(rw, op).is_none())?;
    let (ty, along) = (vector_type(rw, transfer.vector), transfer.map.results());
    let (outer, element) = (&ty.shape[..along.len()], rw.ty(transfer.base).as_memref()?.element);
    let is_fixed = !ty.scalable[..outer.len()].contains(&true) && is_unrollable(outer);
    if !element.is_vector() || !is_fixed || !outer.is_empty() && part_type(ty.to_type(), outer.len()) != element {
        return None;
    }
    let padding = rw.view::<TransferRead>(op).map(|read| read.padding);
    if outer.is_empty() && ty.to_type() != element {
        return None;
    }

    let mut whole = if padding.is_some() { zeros(rw, ty.to_type()) } else { transfer.vector };
    for position in positions(outer) {
        let (indices, mut is_inside) = (indices_at(rw, &transfer, &position), None);
        let unsure = along.iter().zip(&transfer.in_bounds).filter(|&(_, &in_bounds)| !in_bounds);
        for dim in unsure.filter_map(|(result, _)| result.as_dim()) {
            let size = memref::size_of(rw, transfer.base, dim).to_value(rw);
            let fits = arith::cmpi(rw, IntPredicate::Ult, indices[dim], size);
            is_inside = Some(is_inside.map_or(fits, |others| arith::andi(rw, others, fits)));
        }
        let part = padding.unwrap_or_else(|| if outer.is_empty() { whole } else { extract_at(rw, whole, &position) });
        if let Some(loaded) = move_element(rw, transfer.base, &indices, is_inside, part, padding.is_some()) {
            whole = if outer.is_empty() { loaded } else { insert_at(rw, loaded, whole, &position) };
        }
    }
    Some(rw.replace(op, padding.map(|_| whole)))
}

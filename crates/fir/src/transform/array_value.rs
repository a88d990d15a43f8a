//! From arrays as values to memory. An array that is stored back is updated in a copy, so that reads see the old one.

use foldhash::HashMap;
use terrace_dialects::arith;
use terrace_ir::{Body, Builder, DYNAMIC, Definition, Op, Read, Result, Scope, Type, Value, Values, bail, ensure};

use super::repack::{allocate_like, copy_elements, free_elements};
use super::rewrite_each;
use crate::ops::{
    self as fir, ArrayAccess, ArrayAmend, ArrayFetch, ArrayLoad, ArrayMergeStore, ArrayModify, ArrayUpdate, Bounds,
};
use crate::types;

/// On an op, says that its indices count from the array's lower bounds rather than from zero.
const FORTRAN_INDICES: &str = "Fortran.offsets";

/// Where the elements of a loaded array are.
#[derive(Clone)]
struct Storage {
    original: Value,
    /// The copy that takes updates, or else the original.
    current: Value,
    origins: Values,
}

fn is_array_op(ir: &Body, op: Op) -> bool {
    ir.is::<ArrayLoad>(op)
        || ir.is::<ArrayFetch>(op)
        || ir.is::<ArrayUpdate>(op)
        || ir.is::<ArrayModify>(op)
        || ir.is::<ArrayAccess>(op)
        || ir.is::<ArrayAmend>(op)
        || ir.is::<ArrayMergeStore>(op)
}

/// The value that `value` is carried from by a loop or a conditional.
fn carried_from(ir: &Body, value: Value) -> Option<Value> {
    let (op, from_end) = match ir.definition(value) {
        Definition::Result(op, index) => (op, ir.results(op).len() - index),
        Definition::Argument(block, index) => (ir.block_owner(block)?, ir.args(block).len() - index),
    };
    let giver = match ir.view::<fir::If>(op) {
        Some(branch) => ir.last_op(ir.entry(branch.then_region)?)?,
        None => Some(op).filter(|&op| ir.is::<fir::DoLoop>(op) || ir.is::<fir::IterateWhile>(op))?,
    };
    ir.operands(giver).iter().rev().nth(from_end - 1).copied()
}

fn load(b: &mut Builder<'_>, op: ArrayLoad) -> Result<Storage> {
    let bounds = Bounds::of(b, op.shape, op.slice)?;
    let ranges = bounds.triples.chunks(3).filter(|triple| !fir::is_single_index(b, triple[1])).count();
    let rank = if op.slice.is_some() { Some(ranges) } else { types::rank(b.ty(op.memref)) };
    let Some(rank @ 1..) = rank else { bail!("an array of unknown rank is not supported") };
    let def = if b.ty(op.memref).is(&types::CLASS) { &types::CLASS } else { &types::BOX };
    let ty = types::wrap(def, types::array(&vec![DYNAMIC; rank], types::scalar(b.ty(op.result))));
    let original = match types::is_box(b.ty(op.memref)) {
        true => fir::rebox(b, op.memref, op.shape.filter(|_| op.slice.is_some()), op.slice, ty),
        false => fir::embox(b, op.memref, op.shape, op.slice, &op.typeparams, None, ty),
    };
    let mut current = original;
    if b.users(op.result).any(|user| b.view::<ArrayMergeStore>(user).is_some_and(|it| it.original == op.result)) {
        current = allocate_like(b, original);
        copy_elements(b, current, original);
    }
    Ok(Storage { original, current, origins: bounds.origins })
}

/// The address of a part of type `ty` in the array `elements`, for `op` with its `indices`.
fn address(
    b: &mut Builder<'_>,
    op: Op,
    storage: &Storage,
    elements: Value,
    indices: &[Value],
    ty: Type,
) -> Result<Value> {
    let rank = types::rank(b.ty(elements)).unwrap_or(0);
    ensure!(indices.len() >= rank, "it has fewer indices than its array has dimensions");
    let mut indices = Values::from_slice(indices);
    if b.attr(op, FORTRAN_INDICES).is_some() {
        for (dimension, index) in indices[..rank].iter_mut().enumerate() {
            let origin = storage.origins.get(dimension).copied().unwrap_or_else(|| arith::index(b, 1));
            let [absolute, origin] = [*index, origin].map(|value| fir::cast(b, value, Type::INDEX));
            *index = arith::subi(b, absolute, origin);
        }
    }
    Ok(fir::address_of_part(b, elements, &indices, types::pointee(ty).unwrap_or(ty)))
}

pub fn expand(ir: &mut Body, scope: Scope<'_>) -> Result {
    // By the stand-in for the value of each `fir.array_load`, which replaces every update of it too.
    let mut known = HashMap::<Value, Storage>::default();
    rewrite_each(ir, scope, is_array_op, |b, op| {
        if let Some(loaded) = b.view::<ArrayLoad>(op) {
            let ty = b.ty(loaded.result);
            let stand_in = fir::undefined(b, ty);
            known.insert(stand_in, load(b, loaded)?);
            b.replace_op(op, &[stand_in]);
            return Ok(());
        }
        let array = b.operands(op)[0];
        let mut sources = std::iter::successors(Some(array), |&value| carried_from(b, value)).take(b.ops_made());
        let Some(storage) = sources.find_map(|value| known.get(&value)) else {
            bail!("its array must come from a 'fir.array_load'")
        };
        let results: Values = if let Some(fetch) = b.view::<ArrayFetch>(op) {
            let ty = b.ty(fetch.result);
            let element = address(b, op, storage, storage.original, &fetch.indices, ty)?;
            [if b.ty(element) == ty { element } else { fir::load(b, element) }].into_iter().collect()
        } else if let Some(update) = b.view::<ArrayUpdate>(op) {
            let element = address(b, op, storage, storage.current, &update.indices, b.ty(update.value))?;
            fir::store(b, update.value, element);
            Values::from_slice(&[array])
        } else if b.is::<ArrayModify>(op) || b.is::<ArrayAccess>(op) {
            let indices = if b.is::<ArrayModify>(op) {
                ArrayModify::read(b, op).indices
            } else {
                ArrayAccess::read(b, op).indices
            };
            let element = address(b, op, storage, storage.current, &indices, b.result_types(op)[0])?;
            Values::from_slice(&[element, array][..b.results(op).len()])
        } else if b.is::<ArrayMergeStore>(op) {
            copy_elements(b, storage.original, storage.current);
            free_elements(b, storage.current);
            Values::new()
        } else {
            Values::from_slice(&[array])
        };
        b.replace_op(op, &results);
        Ok(())
    })
}

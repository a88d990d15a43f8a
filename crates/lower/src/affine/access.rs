//! Affine accesses become those of `memref` and `vector`, with their indices computed first.

use terrace_dialects::affine::{
    Application, DmaStart, DmaWait, Load, Prefetch, Store, Transfer, VectorLoad, VectorStore,
};
use terrace_dialects::{arith, memref, vector};
use terrace_ir::{Result, Value, Values, ensure};
use terrace_rewrite::Rewritten;

use super::{Cx, expand};

pub(super) fn lower_load(op: Load, new: Load, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.ty(op.result);
    if let Some(constant) = op.constant_element(cx, cx.scope).and_then(|element| arith::materialize(cx, element, ty)) {
        return Ok(cx.replace(op, constant));
    }
    let indices = expand(cx, &Application::new(new.map, &new.inputs))?;
    let element = memref::load(cx, new.memref, &indices);
    Ok(cx.replace(op, element))
}

pub(super) fn lower_store(op: Store, new: Store, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let indices = expand(cx, &Application::new(new.map, &new.inputs))?;
    memref::store(cx, new.value, new.memref, &indices);
    Ok(cx.erase(op))
}

pub(super) fn lower_vector_load(op: VectorLoad, new: VectorLoad, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (indices, ty) = (expand(cx, &Application::new(new.map, &new.inputs))?, cx.ty(op.result));
    let elements = vector::load(cx, new.memref, &indices, ty);
    Ok(cx.replace(op, elements))
}

pub(super) fn lower_vector_store(op: VectorStore, new: VectorStore, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let indices = expand(cx, &Application::new(new.map, &new.inputs))?;
    vector::store(cx, new.value, new.memref, &indices);
    Ok(cx.erase(op))
}

pub(super) fn lower_prefetch(op: Prefetch, new: Prefetch, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let indices = expand(cx, &Application::new(new.map, &new.inputs))?;
    memref::prefetch(cx, new.memref, &indices, op.is_write, op.locality, op.is_data);
    Ok(cx.erase(op))
}

/// The memref of a transfer, followed by its indices.
fn expand_place((memref, indices): &(Value, Application), cx: &mut Cx<'_>) -> Result<Values> {
    let (found, rank) = (indices.map.results().len(), memref::ranked_type(cx, *memref).rank());
    ensure!(found == rank, "it has {found} indices for a memref of rank {rank}");
    Ok([*memref].into_iter().chain(expand(cx, indices)?).collect())
}

pub(super) fn lower_dma_start(op: DmaStart, _: DmaStart, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let Transfer { places, counts } = op.transfer(cx);
    let places = places.iter().map(|place| expand_place(place, cx)).collect::<Result<Vec<_>>>()?;
    memref::dma_start(cx, &[&places[0], &places[1], &counts[..1], &places[2], &counts[1..]].concat());
    Ok(cx.erase(op))
}

pub(super) fn lower_dma_wait(op: DmaWait, _: DmaWait, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let Transfer { places, counts } = op.transfer(cx);
    let tag = expand_place(&places[0], cx)?;
    memref::dma_wait(cx, tag[0], &tag[1..], counts[0]);
    Ok(cx.erase(op))
}

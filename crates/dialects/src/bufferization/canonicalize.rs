//! The canonicalization patterns of the `bufferization` dialect.

use std::iter::successors;

use foldhash::HashMap;
use terrace_ir::{Body, DYNAMIC, Effects, MemRefType, Op, Type, Value, Values};
use terrace_rewrite::analysis::views;
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{AllocTensor, CloneOp, Dealloc, ToBuffer, ToTensor, can_cast_or_copy, cast_or_copy};
use crate::memref::{self, Alloc, Alloca, ExtractStridedMetadata};
use crate::shaping::absorb_constants;
use crate::{arith, tensor};

pub(super) const PATTERNS: &[&[Pattern]] = &[
    patterns![dim_of_alloc_tensor, alloc_tensor_of_constant_sizes, drop_clone, dim_of_to_tensor],
    patterns![dim_of_to_buffer, loads_of_to_buffer, to_buffer_of_cast, to_buffer_of_to_tensor],
    patterns![
        free_once,
        retain_once,
        drop_empty_dealloc,
        skip_false_conditions,
        free_allocation_itself,
        drop_unused_allocations
    ],
];

fn dim_of_alloc_tensor(op: tensor::Dim, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (alloc, dim) = (rw.producer::<AllocTensor>(op.source)?, op.dimension(rw)?);
    let size = match alloc.copy {
        Some(original) if tensor::shape_of(rw, original)[dim] == DYNAMIC => {
            let index = arith::index(rw, dim as i64);
            tensor::dim(rw, original, index)
        }
        _ => op.pick(rw, &alloc.sizes)?,
    };
    Some(rw.replace(op, size))
}

fn alloc_tensor_of_constant_sizes(op: AllocTensor, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let (shape, sizes) = absorb_constants(rw, ty.shape()?, &op.sizes)?;
    let refined = AllocTensor::build(rw, &sizes, None, None, op.memory_space, tensor::with_shape(ty, &shape));
    let restored = tensor::cast(rw, refined.result, ty);
    Some(rw.replace(op, restored))
}

fn frees(ir: &Body, op: Op) -> bool {
    let effects = ir.own_effects(op);
    effects.contains(Effects::FREE) && !effects.contains(Effects::UNKNOWN)
}

/// The `memref.dealloc` of `buffer`, if it has one. `None` if it is freed in some other way, or in several places.
fn only_dealloc(ir: &Body, buffer: Value) -> Option<Option<Op>> {
    let mut freeing = ir.users(buffer).filter(|&user| frees(ir, user));
    let first = freeing.next();
    (first.is_none_or(|op| ir.is::<memref::Dealloc>(op)) && freeing.next().is_none()).then_some(first)
}

/// A clone goes, together with the freeing of it or of its source later in the same block.
fn drop_clone(op: CloneOp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    if !rw.is_used(op.output) {
        return Some(rw.erase(op));
    }
    let (from, to) = (rw.ty(op.input), rw.ty(op.output));
    if from != to && !memref::can_cast(from, to) {
        return None;
    }
    let deallocs = [only_dealloc(rw, op.output)?, only_dealloc(rw, views::base(rw, op.input))?];
    // If both are freed here, neither is known to outlive the other.
    let mut here = deallocs.into_iter().flatten().filter(|&dealloc| rw.block_of(dealloc) == rw.block_of(op.id));
    let redundant = here.next().filter(|_| here.next().is_none())?;
    successors(rw.next_op(op.id), |&op| rw.next_op(op)).find(|&op| frees(rw, op)).filter(|&next| next == redundant)?;
    let source = memref::cast_if_needed(rw, op.input, to);
    rw.erase_op(redundant);
    Some(rw.replace(op, source))
}

fn dim_of_to_tensor(op: tensor::Dim, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let buffer = rw.producer::<ToTensor>(op.source)?.buffer;
    let size = memref::dim(rw, buffer, op.index);
    Some(rw.replace(op, size))
}

fn dim_of_to_buffer(op: memref::Dim, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let tensor = rw.producer::<ToBuffer>(op.source)?.tensor;
    let size = tensor::dim(rw, tensor, op.index);
    Some(rw.replace(op, size))
}

/// Upstream does this even where the buffer is written, and so loses the write.
fn loads_of_to_buffer(op: ToBuffer, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let loads: Vec<Op> = rw.users(op.buffer).filter(|&user| rw.is::<memref::Load>(user)).collect();
    if loads.is_empty() || op.may_be_written(rw) {
        return None;
    }
    for id in loads {
        let indices = Values::from_slice(rw.field_values(id, memref::Load::INDICES));
        rw.go_before(id);
        let element = tensor::extract(rw, op.tensor, &indices);
        rw.replace_op(id, &[element]);
    }
    Some(rw.edited())
}

fn to_buffer_of_cast(op: ToBuffer, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, ty) = (rw.producer::<tensor::Cast>(op.tensor)?.source, rw.ty(op.buffer));
    let (shape, element) = (rw.ty(source).shape()?, ty.element()?);
    let layout = ty.as_memref().and_then(|ty| ty.layout);
    let before = MemRefType { shape, element, layout, space: ty.memory_space() }.to_type();
    let buffer = ToBuffer::build(rw, source, op.read_only, before).buffer;
    let cast = memref::cast(rw, buffer, ty);
    Some(rw.replace(op, cast))
}

fn to_buffer_of_to_tensor(op: ToBuffer, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.buffer);
    let original =
        Some(rw.producer::<ToTensor>(op.tensor)?.buffer).filter(|&buffer| can_cast_or_copy(rw.ty(buffer), ty))?;
    let buffer = cast_or_copy(rw, original, ty, None);
    Some(rw.replace(op, buffer))
}

/// Has `op` free these memrefs, each on its condition, unless they are the ones that it frees already.
fn free_only(op: &Dealloc, rw: &mut Rewriter<'_>, freed: Vec<(Value, Value)>) -> Option<Rewritten> {
    let (memrefs, conditions): (Values, Values) = freed.into_iter().unzip();
    (memrefs != op.memrefs).then(|| {
        rw.set_field(op.id, Dealloc::MEMREFS, &memrefs);
        rw.set_field(op.id, Dealloc::CONDITIONS, &conditions);
        rw.edited()
    })
}

fn freed(op: &Dealloc) -> impl Iterator<Item = (Value, Value)> {
    op.memrefs.iter().copied().zip(op.conditions.iter().copied())
}

fn free_once(op: Dealloc, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (mut distinct, mut positions) = (Vec::new(), HashMap::default());
    for (memref, condition) in freed(&op) {
        let position = *positions.entry(memref).or_insert(distinct.len());
        match distinct.get_mut(position) {
            None => distinct.push((memref, condition)),
            Some((_, earlier)) if *earlier != condition => *earlier = arith::ori(rw, *earlier, condition),
            Some(_) => {}
        }
    }
    free_only(&op, rw, distinct)
}

fn retain_once(op: Dealloc, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (mut distinct, mut positions) = (Values::new(), HashMap::default());
    for &memref in &op.retained {
        positions.entry(memref).or_insert_with(|| {
            distinct.push(memref);
            distinct.len() - 1
        });
    }
    if distinct.len() == op.retained.len() {
        return None;
    }
    let new = Dealloc::of(rw, &op.memrefs, &op.conditions, &distinct);
    let results: Values = op.retained.iter().map(|memref| new.results[positions[memref]]).collect();
    Some(rw.replace(op, results))
}

fn drop_empty_dealloc(op: Dealloc, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    op.memrefs.is_empty().then(|| {
        let results = vec![arith::number(rw, Type::I1, 0); op.results.len()];
        rw.replace(op, results)
    })
}

fn skip_false_conditions(op: Dealloc, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let possible = freed(&op).filter(|&(_, condition)| !arith::is_int(rw, condition, 0)).collect();
    free_only(&op, rw, possible)
}

fn is_allocation(ir: &Body, buffer: Value) -> bool {
    ir.def_op(buffer).is_some_and(|op| ir.is::<Alloc>(op) || ir.is::<Alloca>(op))
}

/// There is no need to ask for the base of an allocation.
fn free_allocation_itself(op: Dealloc, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let allocation =
        |base| Some(rw.producer::<ExtractStridedMetadata>(base)?.source).filter(|&of| is_allocation(rw, of));
    let direct = freed(&op).map(|(memref, condition)| (allocation(memref).unwrap_or(memref), condition)).collect();
    free_only(&op, rw, direct)
}

fn drop_unused_allocations(op: Dealloc, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (unused, used): (Vec<_>, _) =
        freed(&op).partition(|&(memref, _)| is_allocation(rw, memref) && rw.has_one_use(memref));
    let done = free_only(&op, rw, used)?;
    for (memref, _) in unused {
        let allocation = rw.def_op(memref)?;
        rw.erase_op(allocation);
    }
    Some(done)
}

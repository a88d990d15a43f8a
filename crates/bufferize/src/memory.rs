//! Copying and freeing buffers, and with that the lowering of `bufferization.clone` and `bufferization.dealloc`.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::bufferization::{CloneOp, Dealloc, dynamic_sizes};
use terrace_dialects::build::Flag;
use terrace_dialects::{memref, scf};
use terrace_ir::{Attr, Builder, DYNAMIC, MemRefType, Op, Type, Value, Values};

pub fn lower_clones_and_deallocs(b: &mut Builder<'_>) {
    if !b.may_use("bufferization") {
        return;
    }
    let is_wanted = |&op: &Op| !b.is_erased(op) && (b.is::<CloneOp>(op) || b.is::<Dealloc>(op));
    for op in b.ops_made_since(0).filter(is_wanted).collect::<Vec<_>>() {
        b.go_before(op);
        let results = match b.view::<Dealloc>(op) {
            Some(dealloc) => lower_dealloc(b, &dealloc),
            None => Values::from_slice(&[clone_as(b, b.operands(op)[0], b.result_types(op)[0])]),
        };
        b.replace_op(op, &results);
    }
}

/// A copy of `input` in a new allocation, as a memref of type `ty`.
pub fn clone_as(b: &mut Builder<'_>, input: Value, ty: Type) -> Value {
    let Some(ranked) = ty.as_memref() else {
        let copy = duplicate(b, input, ty.memory_space(), None);
        return memref::cast_if_needed(b, copy, ty);
    };
    let (sizes, dense) = (dynamic_sizes(b, input, ty), MemRefType { layout: None, ..ranked }.to_type());
    let copy = match ranked.strided() {
        // The type fixes an offset or a stride that a dense buffer lacks. The input's layout fits it.
        Some(layout) if !memref::can_cast(dense, ty) => {
            let input = memref::cast_if_needed(b, input, ty);
            let metadata = memref::ExtractStridedMetadata::of(b, input);
            let strides = metadata.strides().iter().copied().zip(layout.strides.iter().copied());
            let numbers = [(metadata.offset, layout.offset)].into_iter().chain(strides);
            let symbols: Values = numbers.filter(|&(_, number)| number == DYNAMIC).map(|(value, _)| value).collect();
            memref::alloc(b, &sizes, &symbols, None, MemRefType { layout: Some(layout.to_attr()), ..ranked }.to_type())
        }
        _ => memref::alloc(b, &sizes, &[], None, dense),
    };
    memref::copy(b, input, copy);
    memref::cast_if_needed(b, copy, ty)
}

/// A copy of `buffer` in a new allocation with the identity layout.
pub fn duplicate(b: &mut Builder<'_>, buffer: Value, space: Option<Attr>, alignment: Option<i64>) -> Value {
    let ty = b.ty(buffer);
    let dense = |shape| MemRefType { shape, element: ty.element_or_self(), layout: None, space }.to_type();
    let copy = if let Some(shape) = ty.shape() {
        let sizes = dynamic_sizes(b, buffer, ty);
        memref::alloc(b, &sizes, &[], alignment, dense(shape))
    } else {
        let (zero, one, rank) = (arith::index(b, 0), arith::index(b, 1), memref::rank(b, buffer));
        let shape = memref::alloc(b, &[rank], &[], None, Type::memref(&[DYNAMIC], Type::INDEX));
        let count = scf::build_for(b, [zero, rank, one], &[one], |b, dim, product| {
            let size = memref::dim(b, buffer, dim);
            memref::store(b, size, shape, &[dim]);
            arith::muli(b, product[0], size)
        });
        let flat = memref::alloc(b, &count.results, &[], alignment, dense(&[DYNAMIC]));
        let shaped = memref::reshape(b, flat, shape, Type::unranked_memref(ty.element_or_self(), space));
        memref::dealloc(b, shape);
        shaped
    };
    memref::copy(b, buffer, copy);
    copy
}

/// Whether two memrefs are views of one allocation.
pub fn share_allocation(b: &mut Builder<'_>, memrefs: [Value; 2]) -> Flag {
    let [x, y] = memrefs.map(|memref| memref::extract_aligned_pointer_as_index(b, memref));
    Flag::Dynamic(arith::cmpi(b, IntPredicate::Eq, x, y))
}

pub fn free_if(b: &mut Builder<'_>, buffer: Value, condition: Flag) {
    match condition {
        Flag::FALSE => {}
        Flag::TRUE => _ = memref::dealloc(b, buffer),
        Flag::Dynamic(condition) => _ = scf::build_if(b, condition, |b| _ = memref::dealloc(b, buffer)),
    }
}

fn lower_dealloc(b: &mut Builder<'_>, op: &Dealloc) -> Values {
    let mut results = vec![Flag::FALSE; op.retained.len()];
    let mut freed: Vec<(Value, Flag)> = Vec::new();
    for (&buffer, &condition) in op.memrefs.iter().zip(&op.conditions) {
        let mut frees = Flag::Dynamic(condition);
        for (&retained, result) in op.retained.iter().zip(&mut results) {
            let is_kept = share_allocation(b, [buffer, retained]).and(b, Flag::Dynamic(condition));
            (*result, frees) = (result.or(b, is_kept), frees.and_not(b, is_kept));
        }
        for &(earlier, was_freed) in &freed {
            let is_gone = share_allocation(b, [buffer, earlier]).and(b, was_freed);
            frees = frees.and_not(b, is_gone);
        }
        freed.push((buffer, frees));
    }
    for (buffer, frees) in freed {
        free_if(b, buffer, frees);
    }
    results.into_iter().map(|result| result.to_value(b)).collect()
}

//! Copies: by `memcpy`, by upstream's run-time library, or by loops.

use terrace_dialects::llvm::{self, GepFlags};
use terrace_dialects::memref::{CopyOp, DmaStart, DmaWait, has_identity_layout};
use terrace_ir::{
    Attr, DYNAMIC, MemRefType, Result, Strided, Type, Value, Values, ensure, row_major_strides, smallvec,
};
use terrace_rewrite::Rewritten;

use super::access::address;
use super::parts::Parts;
use super::support::{byte_size, element_type, index, load_at, pointer_type, spill, store_at, value_of};
use super::unranked::{Stored, spill_descriptor};
use crate::llvm::{Cx, Descriptor, Unranked, call_extern, repeat};

fn is_one_block(cx: &Cx<'_>, memref: Value) -> bool {
    let is_static = cx.ty(memref).element_count().is_some_and(|count| count > 0);
    cx.ty(memref).as_memref().is_some_and(|ty| has_identity_layout(ty) || (is_static && has_no_gaps(ty)))
}

/// Narrower than `is_contiguous`, as upstream: only leading dimensions of size 1 may have any stride.
fn has_no_gaps(ty: MemRefType<'_>) -> bool {
    let first = ty.shape.iter().take_while(|&&size| size == 1).count();
    let dense = row_major_strides(ty.shape);
    ty.strided().is_some_and(|layout| layout.strides[first..] == dense[first..])
}

pub fn lower_copy(op: CopyOp, new: CopyOp, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let element = element_type(cx, op.source)?;
    match cx.ty(op.source).rank() {
        Some(rank) if is_one_block(cx, op.source) && is_one_block(cx, op.target) => copy_block(cx, new, rank, element),
        _ => call_library(cx, op, new, element)?,
    }
    Ok(cx.erase(op))
}

fn copy_block(cx: &mut Cx<'_>, new: CopyOp, rank: usize, element: Type) {
    let count = (0..rank).fold(index(cx, 1), |count, dim| {
        let size = Descriptor::new(new.source).size(cx, dim);
        llvm::mul(cx, count, size)
    });
    let element_size = byte_size(cx, element, 1);
    let bytes = llvm::mul(cx, count, element_size);
    let [from, to] = [new.source, new.target].map(Descriptor::new).map(|descriptor| {
        let (aligned, offset) = (descriptor.aligned(cx), descriptor.offset(cx));
        llvm::gep(cx, element, aligned, &[offset.into()])
    });
    llvm::intr_memcpy(cx, to, from, bytes, false);
}

fn call_library(cx: &mut Cx<'_>, op: CopyOp, new: CopyOp, element: Type) -> Result {
    let ty = cx.converter.index;
    let stack = llvm::intr_stacksave(cx, llvm::ptr());
    let unranked = [(op.source, new.source), (op.target, new.target)].map(|(old, new)| {
        let Some(rank) = cx.ty(old).rank() else { return new };
        let rank = llvm::int(cx, ty, rank as i64);
        let address = spill_descriptor(cx, new);
        Unranked::pack(cx, rank, address).0
    });
    let one = index(cx, 1);
    let [source, target] = unranked.map(|memref| spill(cx, memref, one));
    let element_size = byte_size(cx, element, 1);
    call_extern(cx, "memrefCopy", &[element_size, source, target], llvm::void())?;
    llvm::intr_stackrestore(cx, stack);
    Ok(())
}

/// Copies element by element what `memcpy` cannot.
pub fn copy_in_loops(op: CopyOp, new: CopyOp, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(!is_one_block(cx, op.source) || !is_one_block(cx, op.target), "one memcpy will do");
    let element = element_type(cx, op.source)?;
    match cx.ty(op.source).shape().or(cx.ty(op.target).shape()) {
        Some(shape) => {
            let source = read_as_ranked(cx, [op.source, new.source], shape)?;
            let target = read_as_ranked(cx, [op.target, new.target], shape)?;
            copy_ranked(cx, [&source, &target], element, &[])?;
        }
        None => copy_unranked(cx, op, new, element)?,
    }
    Ok(cx.erase(op))
}

/// The parts of a memref that has `shape`, even if its own type has no rank.
fn read_as_ranked(cx: &mut Cx<'_>, [old, new]: [Value; 2], shape: &[i64]) -> Result<Parts> {
    let own = cx.ty(old);
    if let Some(ty) = own.as_memref() {
        return Parts::read(cx, ty, new);
    }
    let layout = Strided { strides: smallvec![DYNAMIC; shape.len()], offset: DYNAMIC }.to_attr();
    let ty = MemRefType { shape, element: own.element_or_self(), layout: Some(layout), space: own.memory_space() };
    let (address, descriptor_type) = (Unranked(new).descriptor(cx), cx.convert_type(ty.to_type())?);
    let descriptor = llvm::load(cx, address, descriptor_type);
    Parts::read(cx, ty, descriptor)
}

/// Copies the elements whose indices start with `outer`.
fn copy_ranked(cx: &mut Cx<'_>, memrefs @ [source, target]: [&Parts; 2], element: Type, outer: &[Value]) -> Result {
    if let Some(&size) = source.sizes.get(outer.len()) {
        let size = value_of(cx, size);
        return for_each(cx, size, |cx, position| copy_ranked(cx, memrefs, element, &[outer, &[position]].concat()));
    }
    let [from, to] = memrefs.map(|memref| {
        let position = memref.position(cx, outer.iter().map(|&index| index.into()));
        value_of(cx, position)
    });
    let value = load_at(cx, element, source.pointers[1], from);
    store_at(cx, value, target.pointers[1], to);
    Ok(())
}

fn for_each(cx: &mut Cx<'_>, count: Value, body: impl FnOnce(&mut Cx<'_>, Value) -> Result) -> Result {
    repeat(cx, count, &[], |cx, position, _| {
        body(cx, position)?;
        Ok(Values::new())
    })?;
    Ok(())
}

/// Counts through the elements, and divides each number by the sizes to find its indices.
fn copy_unranked(cx: &mut Cx<'_>, op: CopyOp, new: CopyOp, element: Type) -> Result {
    let (ty, rank) = (cx.converter.index, Unranked(new.source).rank(cx));
    let (from, to) = (pointer_type(cx, op.source)?, pointer_type(cx, op.target)?);
    let memrefs = [Stored::of(cx, new.source, from), Stored::of(cx, new.target, to)];
    let [(sizes, source_strides), (_, target_strides)] = memrefs.map(|memref| memref.sizes_and_strides(cx, rank));
    let [source, target] = memrefs.map(|memref| memref.aligned(cx));
    let offsets = memrefs.map(|memref| memref.offset(cx));
    let one = index(cx, 1);
    let last = llvm::sub(cx, rank, one);
    let count = repeat(cx, rank, &[one], |cx, dim, product| {
        let size = load_at(cx, ty, sizes, dim);
        Ok(smallvec![llvm::mul(cx, product[0], size)])
    })?;
    for_each(cx, count[0], |cx, number| {
        // What is left of the number, and the positions so far in the source and the target.
        let found = repeat(cx, rank, &[number, offsets[0], offsets[1]], |cx, step, carried| {
            let dim = llvm::sub(cx, last, step);
            let size = load_at(cx, ty, sizes, dim);
            let (position, rest) = (llvm::urem(cx, carried[0], size), llvm::udiv(cx, carried[0], size));
            let [from, to] = [(carried[1], source_strides), (carried[2], target_strides)].map(|(sum, strides)| {
                let stride = load_at(cx, ty, strides, dim);
                let distance = llvm::mul(cx, position, stride);
                llvm::add(cx, sum, distance)
            });
            Ok(smallvec![rest, from, to])
        })?;
        let value = load_at(cx, element, source, found[1]);
        store_at(cx, value, target, found[2]);
        Ok(())
    })
}

/// Does the whole transfer at once. The stride applies to the slower memory, whose space has the lower number.
pub fn lower_dma_start(op: DmaStart, _: DmaStart, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let transfer = op.transfer(cx)?;
    let (source, target) = (transfer.source[0], transfer.target[0]);
    let element = element_type(cx, source)?;
    ensure!(element == element_type(cx, target)?, "the source and the target have different element types");
    let converted = |cx: &mut Cx<'_>, values: &[Value]| -> Result<Vec<Value>> {
        values.iter().map(|&value| cx.converted(value)).collect()
    };
    let (from, to) = (converted(cx, transfer.source)?, converted(cx, transfer.target)?);
    let (count, stride) = (cx.converted(transfer.count)?, converted(cx, transfer.stride)?);
    let from = address(cx, [source, from[0]], &from[1..], GepFlags::NONE)?;
    let to = address(cx, [target, to[0]], &to[1..], GepFlags::NONE)?;
    let space = |memref| cx.ty(memref).memory_space().and_then(Attr::as_i64).unwrap_or(0);
    let slower = usize::from(space(source) >= space(target));
    for_each(cx, count, |cx, number| {
        let mut positions = [number; 2];
        if let [stride, run] = stride[..] {
            let (runs, within) = (llvm::udiv(cx, number, run), llvm::urem(cx, number, run));
            let start = llvm::mul(cx, runs, stride);
            positions[slower] = llvm::add(cx, start, within);
        }
        let value = load_at(cx, element, from, positions[0]);
        store_at(cx, value, to, positions[1]);
        Ok(())
    })?;
    Ok(cx.erase(op))
}

/// [`lower_dma_start`] leaves nothing to wait for.
pub fn lower_dma_wait(op: DmaWait, _: DmaWait, cx: &mut Cx<'_>) -> Result<Rewritten> {
    Ok(cx.erase(op))
}

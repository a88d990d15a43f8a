//! Loads and stores. With `WHOLE`, an access with no alignment of its own has the vector's rather than the element's.

use terrace_dialects::llvm::{self, DataLayout, GepFlags};
use terrace_dialects::vector::{
    CompressStore, ExpandLoad, Gather, Load, MaskedLoad, MaskedStore, Scatter, Store, TypeCast, has_unit_last_stride,
};
use terrace_ir::{Attr, Dictionary, Op, Result, Type, Value, bail, ensure};
use terrace_rewrite::Rewritten;

use super::check_flat;
use crate::llvm::{Cx, Descriptor};
use crate::memref::lane_alignment;

/// The address at which `vector` starts in the memref `old`, whose descriptor is `new`.
fn address(cx: &mut Cx<'_>, [old, new]: [Value; 2], indices: &[Value], vector: Value) -> Result<Value> {
    check_flat(cx, vector)?;
    let ty = cx.ty(old);
    let is_one_element = cx.ty(vector).element_count() == Some(1);
    ensure!(is_one_element || has_unit_last_stride(ty), "'{ty}' is not a memref whose last stride is 1");
    Descriptor::new(new).element_address(cx, ty, indices, GepFlags::NONE)
}

fn alignment<const WHOLE: bool>(cx: &mut Cx<'_>, given: Option<i64>, base: Value, vector: Value) -> Result<i64> {
    let ty = cx.convert_type(if WHOLE { cx.ty(vector) } else { cx.ty(base).element_or_self() })?;
    let preferred = || Some(DataLayout::parse("").ok()?.of(ty)?.preferred_align as i64);
    given
        .or_else(|| lane_alignment(cx, ty))
        .or_else(preferred)
        .ok_or_else(|| cx.unsupported(format_args!("accessing '{ty}'")))
}

pub fn lower_load<const WHOLE: bool>(op: Load, new: Load, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, alignment) = (cx.converted_type(op.result)?, alignment::<WHOLE>(cx, op.alignment, op.base, op.result)?);
    let address = address(cx, [op.base, new.base], &new.indices, op.result)?;
    let value = llvm::load(cx, address, ty);
    if let Some(load) = cx.def_op(value) {
        set_hints(cx, load, alignment, op.nontemporal);
    }
    Ok(cx.replace(op, value))
}

pub fn lower_store<const WHOLE: bool>(op: Store, new: Store, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let alignment = alignment::<WHOLE>(cx, op.alignment, op.base, op.value)?;
    let address = address(cx, [op.base, new.base], &new.indices, op.value)?;
    let store = llvm::store(cx, new.value, address);
    set_hints(cx, store.id, alignment, op.nontemporal);
    Ok(cx.erase(op))
}

fn set_hints(cx: &mut Cx<'_>, access: Op, alignment: i64, nontemporal: bool) {
    cx.set_attr(access, "alignment", Some(Attr::int(Type::I64, alignment)));
    cx.set_attr(access, "nontemporal", nontemporal.then(Attr::unit));
}

pub fn lower_masked_load<const WHOLE: bool>(op: MaskedLoad, new: MaskedLoad, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, alignment) = (cx.ty(new.pass_thru), alignment::<WHOLE>(cx, op.alignment, op.base, op.result)?);
    let address = address(cx, [op.base, new.base], &new.indices, op.result)?;
    let value = llvm::intr_masked_load(cx, address, new.mask, Some(new.pass_thru), alignment, ty);
    Ok(cx.replace(op, value))
}

pub fn lower_masked_store<const WHOLE: bool>(op: MaskedStore, new: MaskedStore, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let alignment = alignment::<WHOLE>(cx, op.alignment, op.base, op.value)?;
    let address = address(cx, [op.base, new.base], &new.indices, op.value)?;
    llvm::intr_masked_store(cx, new.value, address, new.mask, alignment);
    Ok(cx.erase(op))
}

/// The address of each element that lies `indices` past `offsets`.
fn addresses(cx: &mut Cx<'_>, base: [Value; 2], offsets: &[Value], [old, indices]: [Value; 2]) -> Result<Value> {
    ensure!(has_unit_last_stride(cx.ty(base[0])), "its indices count elements, but the last stride is not 1");
    let element = cx.convert_type(cx.ty(base[0]).element_or_self())?;
    let start = address(cx, base, offsets, old)?;
    let addresses = llvm::gep(cx, element, start, &[indices.into()]);
    let ty = cx.ty(indices).with_element(cx.ty(start));
    cx.set_type(addresses, ty);
    Ok(addresses)
}

pub fn lower_gather<const WHOLE: bool>(op: Gather, new: Gather, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, alignment) = (cx.ty(new.pass_thru), alignment::<WHOLE>(cx, op.alignment, op.base, op.result)?);
    let addresses = addresses(cx, [op.base, new.base], &new.offsets, [op.indices, new.indices])?;
    let value = llvm::intr_masked_gather(cx, addresses, new.mask, Some(new.pass_thru), alignment, ty);
    Ok(cx.replace(op, value))
}

pub fn lower_scatter<const WHOLE: bool>(op: Scatter, new: Scatter, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(op.result.is_none(), "it gives a tensor");
    let alignment = alignment::<WHOLE>(cx, op.alignment, op.base, op.value)?;
    let addresses = addresses(cx, [op.base, new.base], &new.offsets, [op.indices, new.indices])?;
    llvm::intr_masked_scatter(cx, new.value, addresses, new.mask, alignment);
    Ok(cx.erase(op))
}

/// The attributes of three arguments, of which the one at `position` is an aligned pointer.
fn aligned_argument(position: usize, alignment: Option<i64>) -> Option<[Attr; 3]> {
    let alignment = Attr::int(Type::I64, alignment.filter(|&bytes| bytes > 1)?);
    Some(
        [0, 1, 2].map(|index| Dictionary::EMPTY.with("llvm.align", (index == position).then_some(alignment)).to_attr()),
    )
}

pub fn lower_expand(op: ExpandLoad, new: ExpandLoad, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, attrs) = (cx.ty(new.pass_thru), aligned_argument(0, op.alignment));
    let address = address(cx, [op.base, new.base], &new.indices, op.result)?;
    let load =
        llvm::ExpandLoad::build(cx, address, new.mask, new.pass_thru, attrs.as_ref().map(|attrs| &attrs[..]), None, ty);
    Ok(cx.replace(op, load.result))
}

pub fn lower_compress(op: CompressStore, new: CompressStore, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let attrs = aligned_argument(1, op.alignment);
    let address = address(cx, [op.base, new.base], &new.indices, op.value)?;
    llvm::CompressStore::build(cx, new.value, address, new.mask, attrs.as_ref().map(|attrs| &attrs[..]), None);
    Ok(cx.erase(op))
}

pub fn lower_type_cast(op: TypeCast, new: TypeCast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, index, source) = (cx.converted_type(op.result)?, cx.converter.index, Descriptor::new(new.source));
    let Some(shape) = cx.ty(op.result).shape() else { bail!("its result has no shape") };
    let mut result = Descriptor::poison(cx, ty);
    let allocated = source.allocated(cx);
    result.set_allocated(cx, allocated);
    let aligned = source.aligned(cx);
    result.set_aligned(cx, aligned);
    let offset = llvm::index(cx, index, 0);
    result.set_offset(cx, offset);
    for (dim, (&size, stride)) in shape.iter().zip(terrace_ir::row_major_strides(shape)).enumerate() {
        let size = llvm::index(cx, index, size);
        result.set_size(cx, dim, size);
        let stride = llvm::index(cx, index, stride);
        result.set_stride(cx, dim, stride);
    }
    Ok(cx.replace(op, result.value))
}

//! Allocation, loads and stores.

use terrace_dialects::llvm;
use terrace_dialects::mixed::Mixed::{self, Static};
use terrace_ir::{Attr, DYNAMIC, Name, Op, Read, Result, Type, Values, ensure};
use terrace_lower::llvm::{Cx, in_entry_block, repeat, resize};
use terrace_lower::stack::allow_reuse;
use terrace_lower::support::require_allocated;
use terrace_rewrite::Rewritten;

use super::call::{call_runtime, call_symbol};
use super::descriptor::{Descriptor, stack_slot};
use super::layout::{has_open_length, size_of, stored};
use super::number::Number;
use crate::ops::{self as fir, Allocation};
use crate::types;

/// A FIR type, and how many of it the allocation needs.
fn units(cx: &mut Cx<'_>, allocation: &Allocation) -> (Type, Mixed) {
    let (mut unit, mut count) = (allocation.ty, Mixed::ONE);
    if types::has_dynamic_size(unit) {
        let shape = types::as_array(unit).map_or(&[][..], |array| array.shape);
        count = Static(shape.iter().filter(|&&extent| extent != DYNAMIC).fold(1, |all, &it| it.saturating_mul(all)));
        unit = types::scalar(unit);
    }
    let mut factors = allocation.shape.clone();
    if has_open_length(unit) {
        factors.extend(allocation.typeparams.first().copied());
    } else if let Some(record) = types::as_record(unit).filter(|_| !allocation.typeparams.is_empty()) {
        // The module has a function that gives the size of such a type.
        let name = Name::new(format!("{}P.mem.size", record.name));
        factors.extend(call_symbol(cx, name, &allocation.typeparams, Type::I64).result);
        unit = Type::I8;
    }
    (unit, Mixed::all(cx, &factors).into_iter().fold(count, |count, factor| count.wrapping_times(cx, factor)))
}

pub fn lower_alloca(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (unit, count) = units(cx, &Allocation::read_with(cx, op, &operands));
    let ty = stored(unit)?;
    let reserve = |cx: &mut Cx<'_>| {
        let count = count.value(cx);
        llvm::alloca(cx, count, ty, llvm::ptr())
    };
    if matches!(count, Static(_)) {
        let address = in_entry_block(cx, reserve);
        return Ok(cx.replace(op, address));
    }
    // Whatever its size, the memory of a `fir.alloca` lasts only until the op runs again.
    let address = reserve(cx);
    allow_reuse(cx, address);
    Ok(cx.replace(op, address))
}

pub fn lower_allocmem(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (unit, count) = units(cx, &Allocation::read_with(cx, op, &operands));
    // An empty array must still have an address, since a null one means that it is not allocated.
    let size = count.wrapping_times(cx, Static(size_of(unit)?)).at_least(cx, 1).value(cx);
    let address = call_runtime(cx, "malloc", &[size], llvm::ptr()).expect("malloc gives a pointer");
    require_allocated(cx, address, size)?;
    Ok(cx.replace(op, address))
}

pub fn lower_freemem(op: fir::FreeMem, new: fir::FreeMem, cx: &mut Cx<'_>) -> Result<Rewritten> {
    call_runtime(cx, "free", &[new.address], llvm::void());
    Ok(cx.erase(op))
}

/// Gives the llvm load or store `new` what `old` says about its access to `address`.
fn copy_hints(cx: &mut Cx<'_>, old: Op, new: Op, address: Type) {
    if types::is_volatile(address) {
        cx.set_attr(new, "volatile_", Some(Attr::unit()));
    }
    if cx.attrs(old).is_empty() && cx.props(old).iter().all(Option::is_none) {
        return;
    }
    let same = ["tbaa", "nontemporal", "alias_scopes", "noalias_scopes"].map(|name| (name, name));
    for (from, to) in same.into_iter().chain([("accessGroups", "access_groups")]) {
        cx.attr(old, from).into_iter().for_each(|hint| cx.set_attr(new, to, Some(hint)));
    }
}

pub fn lower_load(op: fir::Load, new: fir::Load, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, address) = (cx.ty(op.result), cx.ty(op.address));
    if types::is_box(ty) {
        let source = Descriptor::of(cx, op.address, new.address);
        let copy = stack_slot(cx, source.struct_type());
        source.copy_to(cx, copy, types::is_volatile(address))?;
        return Ok(cx.replace(op, copy));
    }
    let loaded = cx.convert_type(ty)?;
    let value = llvm::load(cx, new.address, loaded);
    cx.def_op(value).into_iter().for_each(|load| copy_hints(cx, op.id, load, address));
    Ok(cx.replace(op, value))
}

pub fn lower_store(op: fir::Store, new: fir::Store, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let address = cx.ty(op.address);
    if types::is_box(cx.ty(op.value)) {
        Descriptor::of(cx, op.value, new.value).copy_to(cx, new.address, types::is_volatile(address))?;
    } else {
        let store = llvm::store(cx, new.value, new.address);
        copy_hints(cx, op.id, store.id, address);
    }
    Ok(cx.erase(op))
}

pub fn lower_copy(op: fir::CopyMemory, new: fir::CopyMemory, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (from, to) = (cx.ty(op.source), cx.ty(op.destination));
    let size = llvm::int(cx, Type::I64, size_of(types::referent(from))?);
    let volatile = types::is_volatile(from) || types::is_volatile(to);
    if op.no_overlap {
        llvm::intr_memcpy(cx, new.destination, new.source, size, volatile);
    } else {
        llvm::intr_memmove(cx, new.destination, new.source, size, volatile);
    }
    Ok(cx.erase(op))
}

pub fn lower_char_convert(op: fir::CharConvert, new: fir::CharConvert, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let unit = |string| stored(types::element_behind(cx.ty(string))).map(|ty| llvm::leaves(ty).0);
    let (from, to) = (unit(op.from)?, unit(op.to)?);
    ensure!(cx.ty(new.count).is_int(), "its count must be a scalar");
    let count = Mixed::of(cx, new.count).value(cx);
    repeat(cx, count, &[], |cx, index, _| {
        let source = llvm::gep(cx, from, new.from, &[index.into()]);
        let code = llvm::load(cx, source, from);
        let (code, target) = (resize(cx, code, to, false), llvm::gep(cx, to, new.to, &[index.into()]));
        llvm::store(cx, code, target);
        Ok(Values::new())
    })?;
    Ok(cx.erase(op))
}

pub fn lower_prefetch(op: fir::Prefetch, new: fir::Prefetch, cx: &mut Cx<'_>) -> Result<Rewritten> {
    llvm::intr_prefetch(cx, new.address, op.is_write.into(), op.locality, op.is_data.into());
    Ok(cx.erase(op))
}

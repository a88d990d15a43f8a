//! Calls and returns: passing memrefs in parts, and several results in one struct.

use terrace_dialects::func::{Call, CallIndirect, Constant, Return};
use terrace_dialects::llvm;
use terrace_ir::function::{attr_list, attrs_at};
use terrace_ir::{Builder, Dictionary, FunctionType, Op, Result, Type, TypeKind, Value, Values, bail};
use terrace_rewrite::Rewritten;

use super::BARE_POINTERS;
use super::definition::with_extension;
use crate::llvm::{Cx, Descriptor, Unranked, call_extern};

/// The arguments that pass `value`, which stands for a `ty`.
pub(super) fn unpack(b: &mut Builder<'_>, ty: Type, value: Value, bare_pointers: bool) -> Values {
    match ty.kind() {
        TypeKind::MemRef(_) if bare_pointers => Values::from_slice(&[Descriptor::new(value).aligned(b)]),
        TypeKind::MemRef(_) => Descriptor::new(value).unpack(b),
        TypeKind::UnrankedMemRef { .. } => {
            Values::from_slice(&[Unranked(value).rank(b), Unranked(value).descriptor(b)])
        }
        _ => Values::from_slice(&[value]),
    }
}

/// An unranked memref's descriptor crosses a return on the heap: the callee moves it there, and
/// the caller moves it back to the stack.
fn move_descriptor(cx: &mut Cx<'_>, memref: Unranked, to_heap: bool) -> Result<Value> {
    let size = memref.descriptor_size(cx);
    let [allocate, free] = if cx.converter.generic_functions {
        ["_mlir_memref_to_llvm_alloc", "_mlir_memref_to_llvm_free"]
    } else {
        ["malloc", "free"]
    };
    let heap = if to_heap { call_extern(cx, allocate, &[size], llvm::ptr())? } else { None };
    let target = heap.unwrap_or_else(|| llvm::alloca(cx, size, Type::I8, llvm::ptr()));
    let source = memref.descriptor(cx);
    llvm::intr_memcpy(cx, target, source, size, false);
    if !to_heap {
        call_extern(cx, free, &[source], llvm::void())?;
    }
    let ty = cx.ty(memref.0);
    let empty = llvm::mlir_poison(cx, ty);
    let rank = memref.rank(cx);
    let ranked = llvm::insertvalue(cx, empty, rank, &[0]);
    Ok(llvm::insertvalue(cx, ranked, target, &[1]))
}

fn is_unranked(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::UnrankedMemRef { .. })
}

/// Replaces the call `op`, whose arguments were `old` and are now `new`. `call` gets their parts and the function's type.
fn lower_any_call(
    cx: &mut Cx<'_>,
    op: Op,
    [old, new]: [&[Value]; 2],
    bare_pointers: bool,
    call: impl FnOnce(&mut Builder<'_>, Type, &[Value]) -> llvm::Call,
) -> Result<Rewritten> {
    let (inputs, results, types) = (cx.types(old), terrace_ir::Types::from_slice(cx.result_types(op)), cx.converter);
    let Some(ty) = types.function_type(FunctionType { inputs: &inputs, results: &results }, bare_pointers) else {
        bail!("the type of an argument or a result is not supported")
    };
    let arguments: Values =
        inputs.iter().zip(new).flat_map(|(&ty, &value)| unpack(cx, ty, value, bare_pointers)).collect();
    let call = call(cx, ty, &arguments);
    for &(name, value) in cx.attrs(op).entries() {
        cx.set_attr(call.id, name.as_str(), Some(value));
    }
    if cx.attr(op, "no_inline").is_some() {
        cx.set(call.id, llvm::Call::NO_INLINE, ());
    }
    let mut values: Values = match call.result {
        Some(all) if results.len() > 1 => {
            (0..results.len() as i64).map(|field| llvm::extractvalue(cx, all, &[field])).collect()
        }
        only => only.into_iter().collect(),
    };
    for (value, &ty) in values.iter_mut().zip(&results) {
        if is_unranked(ty) {
            *value = move_descriptor(cx, Unranked(*value), false)?;
        } else if bare_pointers && let Some(descriptor) = Descriptor::of_static(cx, types, ty, *value, *value) {
            *value = descriptor.value;
        }
    }
    Ok(cx.replace(op, values))
}

pub(super) fn lower_call(op: Call, new: Call, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let callee_asks =
        || cx.scope.lookup(cx, op.id, op.callee).is_some_and(|callee| callee.attr(BARE_POINTERS).is_some());
    let bare_pointers = cx.converter.bare_pointers || callee_asks();
    lower_any_call(cx, op.id, [&op.arguments, &new.arguments], bare_pointers, |b, ty, arguments| {
        llvm::call_direct(b, op.callee, ty, arguments)
    })
}

pub(super) fn lower_call_indirect(op: CallIndirect, new: CallIndirect, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let bare_pointers = cx.converter.bare_pointers;
    // No declaration says how to extend the arguments, so the call must.
    let mut arg_attrs = Vec::new();
    if !cx.scope.options.follows_upstream {
        for (index, ty) in cx.types(&op.arguments).into_iter().enumerate() {
            let parts = cx.converter.argument_types(ty, bare_pointers).map_or(0, |parts| parts.len());
            let given = if ty.is_int() { attrs_at(cx.attr(op.id, "arg_attrs"), index) } else { Dictionary::EMPTY };
            arg_attrs.extend(std::iter::repeat_n(with_extension(cx, ty, given), parts));
        }
    }
    lower_any_call(cx, op.id, [&op.arguments, &new.arguments], bare_pointers, |b, ty, arguments| {
        let call = llvm::call_indirect(b, new.callee, ty, arguments);
        b.set_prop(call.id, llvm::Call::ARG_ATTRS, attr_list(arg_attrs));
        call
    })
}

pub(super) fn lower_return(op: Return, mut new: Return, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let function_asks = cx.parent(op.id).is_some_and(|function| cx.attrs(function).get(BARE_POINTERS).is_some());
    let bare_pointers = cx.converter.bare_pointers || function_asks;
    let types = cx.types(&op.values);
    // The function itself stays as it is in this case.
    if bare_pointers && cx.converter.result_type(&types, true).is_none() {
        bail!("the type of an argument or a result is not supported")
    }
    for (value, ty) in new.values.iter_mut().zip(types) {
        if is_unranked(ty) {
            *value = move_descriptor(cx, Unranked(*value), true)?;
        } else if bare_pointers && ty.is_memref() {
            *value = Descriptor::new(*value).allocated(cx);
        }
    }
    let mut result = new.values.first().copied();
    if new.values.len() > 1 {
        let ty = llvm::struct_type(&cx.types(&new.values));
        let empty = llvm::mlir_poison(cx, ty);
        result =
            Some((0..).zip(new.values).fold(empty, |all, (field, value)| llvm::insertvalue(cx, all, value, &[field])));
    }
    let (terminator, attrs) = (llvm::return_(cx, result), cx.attrs(op.id));
    cx.set_attrs(terminator.id, attrs);
    Ok(cx.erase(op.id))
}

pub(super) fn lower_constant(op: Constant, _: Constant, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (address, attrs) = (llvm::AddressOf::build(cx, op.value, llvm::ptr()), cx.attrs(op.id));
    cx.set_attrs(address.id, attrs);
    Ok(cx.replace(op, address.result))
}

//! Calls, and procedures as values.

use terrace_dialects::{func, llvm};
use terrace_ir::function::{self, ARG_ATTRS, RES_ATTRS};
use terrace_ir::{Attr, Dictionary, Name, OpRef, Placement, Result, Type, Value, bail, ensure};
use terrace_lower::c_names::{c_symbol, request_c_function};
use terrace_lower::llvm::{Cx, fast_math};
use terrace_rewrite::Rewritten;

use super::descriptor::stack_slot;
use super::global::in_initializer;
use super::layout::stored;
use crate::attrs::InlineFlags;
use crate::ops as fir;

/// The llvm type that a function has, or will have once it is converted.
fn type_of_function(cx: &Cx<'_>, symbol: OpRef<'_>) -> Option<Type> {
    let declared = symbol.attr("function_type")?.as_type()?;
    let Some(signature) = declared.as_function() else { return Some(declared) };
    let ty = llvm::as_func(cx.converter.function_type(signature, false)?)?;
    Some(llvm::func_type(ty.result, ty.params, symbol.attr("func.varargs") == Some(Attr::bool(true))))
}

/// Calls `name`, and declares it if need be. Fortran may call a procedure with other types than it declares.
pub fn call_symbol(cx: &mut Cx<'_>, name: Name, arguments: &[Value], result: Type) -> llvm::Call {
    let inputs = cx.types(arguments);
    let ty = llvm::func_type(result, &inputs, false);
    let Some(symbol) = cx.scope.lookup(cx, cx.root(), name) else {
        if cx.requested_function_type(name).is_none_or(|requested| requested == Some(ty)) {
            request_c_function(cx, name, ty, Placement::Back);
            return llvm::call_direct(cx, name, ty, arguments);
        }
        let address = llvm::mlir_addressof(cx, name, llvm::ptr());
        return llvm::call_indirect(cx, address, ty, arguments);
    };
    let fits = |own: &llvm::FuncType| {
        own.result == result && if own.variadic { inputs.starts_with(own.params) } else { inputs[..] == *own.params }
    };
    match type_of_function(cx, symbol).and_then(llvm::as_func).filter(fits) {
        Some(own) => llvm::call_direct(cx, name, own.to_type(), arguments),
        None => {
            let address = llvm::mlir_addressof(cx, name, llvm::ptr());
            llvm::call_indirect(cx, address, ty, arguments)
        }
    }
}

/// Calls a function of the C library or of Flang's. `result` may be `llvm::void()`.
pub fn call_runtime(cx: &mut Cx<'_>, name: &str, arguments: &[Value], result: Type) -> Option<Value> {
    let symbol = c_symbol(cx, name);
    call_symbol(cx, symbol, arguments, result).result
}

/// A list such as `arg_attrs`, with the types in it converted.
fn converted_attrs(list: &[Attr]) -> Result<Attr> {
    let entry = |&(name, value): &(Name, Attr)| {
        Ok((name, value.as_type().map_or(Ok(value), |ty| stored(ty).map(Attr::of_type))?))
    };
    let dictionary = |&attrs: &Attr| {
        let entries = Dictionary::from_attr(attrs).unwrap_or_default().entries();
        entries.iter().map(entry).collect::<Result<Dictionary>>().map(Dictionary::to_attr)
    };
    Ok(Attr::array(&list.iter().map(dictionary).collect::<Result<Vec<_>>>()?))
}

pub fn lower_call(op: fir::Call, new: fir::Call, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let name = match op.callee.map(Attr::as_flat_symbol) {
        Some(None) => bail!("its callee must be in the same module"),
        name => name.flatten(),
    };
    let (inputs, results) = (cx.types(op.arguments()), cx.types(&op.results));
    // The func dialect knows how to pass memrefs, and how to return several values.
    if results.len() > 1 || inputs.iter().chain(&results).any(|ty| ty.is_memref()) {
        let results = match name {
            Some(name) => func::call(cx, name, op.arguments(), &results).results,
            None => func::call_indirect(cx, op.callee_operands[0], op.arguments(), &results).results,
        };
        return Ok(cx.replace(op, results));
    }

    let result = results.first().map_or(Ok(llvm::void()), |&ty| cx.convert_type(ty))?;
    let is_as_declared = |name| {
        let symbol = cx.scope.lookup(cx, op.id, name).filter(|symbol| symbol.attr("func.varargs").is_none());
        symbol
            .and_then(|it| function::signature(it.ir, it.op))
            .is_some_and(|ty| *ty.inputs == *inputs && *ty.results == *results)
    };
    let ty = llvm::func_type(result, &cx.types(new.arguments()), false);
    let call = match name {
        Some(name) if is_as_declared(name) => llvm::call_direct(cx, name, ty, new.arguments()),
        Some(name) => call_symbol(cx, name, new.arguments(), result),
        None => llvm::call_indirect(cx, new.callee_operands[0], ty, new.arguments()),
    };
    cx.set(call.id, llvm::Call::FASTMATH, fast_math(op.fastmath));
    for (name, list) in [(ARG_ATTRS, op.arg_attrs), (RES_ATTRS, op.res_attrs)] {
        list.map(converted_attrs).transpose()?.into_iter().for_each(|list| cx.set_attr(call.id, name, Some(list)));
    }
    op.access_groups.into_iter().for_each(|groups| cx.set(call.id, llvm::Call::ACCESS_GROUPS, groups));
    match op.inline_attr {
        Some(InlineFlags::NEVER) => cx.set(call.id, llvm::Call::NO_INLINE, ()),
        Some(InlineFlags::ALWAYS) => cx.set(call.id, llvm::Call::ALWAYS_INLINE, ()),
        Some(InlineFlags::HINT) => cx.set(call.id, llvm::Call::INLINE_HINT, ()),
        _ => {}
    }
    Ok(cx.replace(op, call.result))
}

/// An internal procedure becomes a trampoline on its host's stack, so that any caller can take it for a function.
pub fn lower_emboxproc(op: fir::EmboxProc, new: fir::EmboxProc, cx: &mut Cx<'_>) -> Result<Rewritten> {
    const TRAMPOLINE_BYTES: u64 = 48;
    let Some(host) = new.host else { return Ok(cx.replace(op, new.function)) };
    ensure!(!in_initializer(cx), "a procedure with a host is not a constant");
    let code = stack_slot(cx, llvm::array_type(TRAMPOLINE_BYTES / 16, Type::I128));
    llvm::call_intrinsic(cx, Name::new("llvm.init.trampoline"), &[code, new.function, host], &[], &[], None);
    let entry = llvm::call_intrinsic(cx, Name::new("llvm.adjust.trampoline"), &[code], &[], &[], Some(llvm::ptr()));
    Ok(cx.replace(op, entry.result))
}

pub fn lower_unreachable(op: fir::Unreachable, _: fir::Unreachable, cx: &mut Cx<'_>) -> Result<Rewritten> {
    llvm::unreachable(cx);
    Ok(cx.erase(op))
}

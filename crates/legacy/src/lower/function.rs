//! Functions, calls and branches.

use terrace_dialects::{cf, func, llvm};
use terrace_ir::function::ARG_ATTRS;
use terrace_ir::{Attr, Name, Op, Result, Type, Value, Values};

use super::{Cx, one, types};
use crate::Edition;

pub fn lower(cx: &mut Cx<'_>, op: Op) -> Result<Option<Values>> {
    if let Some(function) = cx.view(op) {
        define(cx, function)?;
    } else if let Some(call) = cx.view::<func::Call>(op) {
        return invoke(cx, op, Ok(call.callee), &call.arguments).map(Some);
    } else if let Some(call) = cx.view::<func::CallIndirect>(op) {
        return invoke(cx, op, Err(call.callee), &call.arguments).map(Some);
    } else if let Some(constant) = cx.view::<func::Constant>(op) {
        let ty = cx.ty(constant.result);
        return Ok(Some(one(llvm::mlir_addressof(cx, constant.value, ty))));
    } else if let Some(func::Return { values, .. }) = cx.view(op) {
        let value = if values.len() > 1 { Some(pack(cx, &values)) } else { values.first().copied() };
        llvm::return_(cx, value);
    } else if let Some(branch) = cx.view::<cf::Br>(op) {
        llvm::br(cx, branch.dest, &branch.arguments);
    } else if let Some(branch) = cx.view::<cf::CondBr>(op) {
        llvm::cond_br(
            cx,
            branch.condition,
            branch.true_dest,
            &branch.true_arguments,
            branch.false_dest,
            &branch.false_arguments,
        );
    } else {
        return Ok(None);
    }
    Ok(Some(Values::new()))
}

/// A struct of `values`.
pub fn pack(cx: &mut Cx<'_>, values: &[Value]) -> Value {
    let ty = llvm::struct_type(&cx.types(values));
    let empty = llvm::mlir_undef(cx, ty);
    (0..).zip(values).fold(empty, |packed, (position, &value)| llvm::insertvalue(cx, packed, value, &[position]))
}

fn define(cx: &mut Cx<'_>, op: func::Func) -> Result {
    let (ty, attrs, arg_attrs) = (cx.signature(op.function_type)?, cx.attrs(op.id), cx.attr(op.id, ARG_ATTRS));
    let function = llvm::declare(cx, op.sym_name, ty);
    cx.set_attrs(function.id, attrs);
    cx.set_attr(function.id, ARG_ATTRS, arg_attrs);
    if cx.edition == Edition::Fourteen {
        cx.set_attr(function.id, "sym_visibility", op.sym_visibility.map(Attr::string));
    }
    cx.move_blocks(op.body, function.body, None);
    let Some(entry) = cx.entry(function.body) else { return Ok(()) };
    cx.point = cx.start_of(entry);
    for argument in Values::from_slice(cx.args(entry)) {
        let (before, descriptor) = (cx.old(argument), cx.ty(argument));
        if before.is_memref() {
            cx.set_type(argument, types::pointer(descriptor));
            let loaded = cx.load(argument);
            cx.replace_uses_if(argument, loaded, |ir, site| Some(site.op) != ir.def_op(loaded));
            cx.before.insert(loaded, before);
        }
    }
    Ok(())
}

/// `values` as a callee takes them.
pub fn pass(cx: &mut Cx<'_>, values: &[Value]) -> Values {
    values.iter().map(|&value| if cx.old(value).is_memref() { cx.spill(value) } else { value }).collect()
}

/// `callee` is a symbol, or else a pointer.
fn invoke(cx: &mut Cx<'_>, op: Op, callee: Result<Name, Value>, arguments: &[Value]) -> Result<Values> {
    let old = |values: &[Value]| values.iter().map(|&value| cx.old(value)).collect::<Vec<Type>>();
    let (count, attrs) = (cx.results(op).len(), cx.attrs(op));
    let ty = cx.signature(terrace_ir::FunctionType { inputs: &old(arguments), results: &old(cx.results(op)) })?;
    let arguments = pass(cx, arguments);
    let call = match callee {
        Ok(name) => llvm::call_direct(cx, name, ty, &arguments),
        Err(pointer) => llvm::call_indirect(cx, pointer, ty, &arguments),
    };
    cx.set_attrs(call.id, attrs);
    Ok(match call.result {
        Some(packed) if count > 1 => {
            (0..count as i64).map(|position| llvm::extractvalue(cx, packed, &[position])).collect()
        }
        result => result.into_iter().collect(),
    })
}

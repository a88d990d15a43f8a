//! `llvm.emit_c_interface`: a wrapper, `_mlir_ciface_NAME`, that passes descriptors and struct results by pointer.

use terrace_dialects::func::Func;
use terrace_dialects::llvm::{self, Linkage};
use terrace_ir::function::attr_list;
use terrace_ir::{Attr, Dictionary, Point, Result, Type, Types, Value, Values};
use terrace_rewrite::TypeConverter;

use super::call::unpack;
use super::definition::{Argument, kept_attrs};
use crate::llvm::Cx;

/// Builds the `_mlir_ciface_` wrapper of `function`. The wrapper calls a function that is defined. A function that is
/// only declared gets a body that calls the wrapper.
pub(super) fn wrap(
    cx: &mut Cx<'_>,
    op: Func,
    function: llvm::Func,
    linkage: Linkage,
    arguments: &[Argument],
) -> Result {
    let signature = llvm::as_func(function.function_type).expect("the function was built with one");
    let (inputs, result) = (op.function_type.inputs, signature.result);
    let struct_result = llvm::as_struct(result).map(|_| result);
    let mut types: Types = struct_result.map(|_| llvm::ptr()).into_iter().collect();
    types.extend(
        inputs.iter().zip(arguments).map(|(ty, argument)| if ty.is_memref() { llvm::ptr() } else { argument.parts[0] }),
    );
    let wrapper_type = llvm::func_type(if struct_result.is_some() { llvm::void() } else { result }, &types, false);
    let wrapper =
        llvm::declare(cx, terrace_ir::Name::new([b"_mlir_ciface_", op.sym_name.as_bytes()].concat()), wrapper_type);
    for (name, value) in kept_attrs(cx, op) {
        cx.set_attr(wrapper.id, name, Some(value));
    }
    let attrs =
        struct_result.map(|_| Dictionary::EMPTY).into_iter().chain(arguments.iter().map(|argument| argument.attrs));
    cx.set_prop(wrapper.id, llvm::Func::ARG_ATTRS, attr_list(attrs));
    let result_attrs = cx.prop(function.id, llvm::Func::RES_ATTRS).filter(|_| struct_result.is_none());
    cx.set_prop(wrapper.id, llvm::Func::RES_ATTRS, result_attrs);
    if cx.entry(function.body).is_some() {
        let block = cx.append_block(wrapper.body, &types);
        return cx.at(Point::End(block), |cx| call_function(cx, function, inputs, struct_result.is_some()));
    }
    cx.set_prop(wrapper.id, llvm::Func::SYM_VISIBILITY, op.sym_visibility.map(Attr::string));
    cx.set(wrapper.id, llvm::Func::LINKAGE, linkage);
    cx.set(function.id, llvm::Func::LINKAGE, Linkage::Private);
    let block = cx.append_block(function.body, signature.params);
    cx.at(Point::End(block), |cx| call_wrapper(cx, wrapper, inputs, arguments, struct_result))
}

fn call_function(cx: &mut Cx<'_>, function: llvm::Func, inputs: &[Type], stores_result: bool) -> Result {
    let given = Values::from_slice(cx.args(cx.block()));
    let mut arguments = Values::new();
    for (&ty, &value) in inputs.iter().zip(&given[usize::from(stores_result)..]) {
        let converted = cx.convert_type(ty)?;
        let value = if ty.is_memref() { llvm::load(cx, value, converted) } else { value };
        arguments.extend(unpack(cx, ty, value, false));
    }
    let result = llvm::call_direct(cx, function.sym_name, function.function_type, &arguments).result;
    if stores_result && let Some(result) = result {
        llvm::store(cx, result, given[0]);
    }
    llvm::return_(cx, result.filter(|_| !stores_result));
    Ok(())
}

fn stack_slot(cx: &mut Cx<'_>, ty: Type) -> Value {
    let index = cx.converter.index;
    let one = llvm::index(cx, index, 1);
    llvm::alloca(cx, one, ty, llvm::ptr())
}

fn call_wrapper(
    cx: &mut Cx<'_>,
    wrapper: llvm::Func,
    inputs: &[Type],
    arguments: &[Argument],
    struct_result: Option<Type>,
) -> Result {
    let given = Values::from_slice(cx.args(cx.block()));
    let result_slot = struct_result.map(|ty| stack_slot(cx, ty));
    let (mut given, mut passed, types) = (&given[..], Values::from_iter(result_slot), cx.converter);
    for (&ty, argument) in inputs.iter().zip(arguments) {
        let parts = given.split_off(..argument.parts.len()).expect("the block has every part");
        let descriptor = if ty.is_memref() { types.join(cx, parts, ty) } else { None };
        passed.push(match descriptor {
            Some(descriptor) => {
                let slot = stack_slot(cx, cx.ty(descriptor));
                llvm::store(cx, descriptor, slot);
                slot
            }
            None => parts[0],
        });
    }
    let result = llvm::call_direct(cx, wrapper.sym_name, wrapper.function_type, &passed).result;
    let result = result_slot.zip(struct_result).map(|(slot, ty)| llvm::load(cx, slot, ty)).or(result);
    llvm::return_(cx, result);
    Ok(())
}

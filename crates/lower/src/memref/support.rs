//! Small pieces that several of the conversions build.

use terrace_dialects::build::IndexOps;
use terrace_dialects::llvm::{self, GepIndex};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Result, Type, Value};

use crate::llvm::{Cx, LlvmOps, resize};

/// A constant of the integer type that stands for `index`.
pub fn index(cx: &mut Cx<'_>, value: i64) -> Value {
    let ty = cx.converter.index;
    llvm::index(cx, ty, value)
}

/// The converted element type of a memref value.
pub fn element_type(cx: &mut Cx<'_>, memref: Value) -> Result<Type> {
    let element = cx.ty(memref).element_or_self();
    cx.convert_type(element)
}

/// The type of the pointers in the descriptor of a memref value.
pub fn pointer_type(cx: &mut Cx<'_>, memref: Value) -> Result<Type> {
    cx.converter.pointer_into(cx.ty(memref)).ok_or_else(|| cx.unsupported("this memory space"))
}

/// The size in bytes of `count` elements, as the target lays them out.
pub fn byte_size(cx: &mut Cx<'_>, element: Type, count: impl Into<GepIndex>) -> Value {
    let ty = cx.converter.index;
    let null = llvm::mlir_zero(cx, llvm::ptr());
    let end = llvm::gep(cx, element, null, &[count.into()]);
    llvm::ptrtoint(cx, end, ty)
}

/// `pointer` in the address space of `ty`.
pub fn pointer_as(cx: &mut Cx<'_>, pointer: Value, ty: Type) -> Value {
    if cx.ty(pointer) == ty { pointer } else { llvm::addrspacecast(cx, pointer, ty) }
}

/// A signed integer as an index.
pub fn to_index(cx: &mut Cx<'_>, value: Value) -> Value {
    let ty = cx.converter.index;
    resize(cx, value, ty, true)
}

/// Stores `value` in a new stack slot, and gives its address. `one` is the constant 1.
pub fn spill(cx: &mut Cx<'_>, value: Value, one: Value) -> Value {
    let ty = cx.ty(value);
    let slot = llvm::alloca(cx, one, ty, llvm::ptr());
    llvm::store(cx, value, slot);
    slot
}

/// `array[position]`, for an array of `ty`.
pub fn load_at(cx: &mut Cx<'_>, ty: Type, array: Value, position: impl Into<GepIndex>) -> Value {
    let address = llvm::gep(cx, ty, array, &[position.into()]);
    llvm::load(cx, address, ty)
}

/// `array[position] = value`.
pub fn store_at(cx: &mut Cx<'_>, value: Value, array: Value, position: impl Into<GepIndex>) {
    let ty = cx.ty(value);
    let address = llvm::gep(cx, ty, array, &[position.into()]);
    llvm::store(cx, value, address);
}

/// Arithmetic on converted indices.
pub fn index_ops(cx: &Cx<'_>) -> LlvmOps {
    LlvmOps::Index(cx.converter.index)
}

/// A converted index, or a new constant.
pub fn value_of(cx: &mut Cx<'_>, item: Mixed) -> Value {
    index_ops(cx).value(cx, item)
}

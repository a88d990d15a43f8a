//! Linalg's views as descriptors, and its computations as calls.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{AffineMap, Attr, Body, DYNAMIC, Name, Op, Result, Type, Value, Values, bail, ensure};

use super::memref::{ALIGNED, ALLOCATED, Descriptor, OFFSET, SIZES, STRIDES, layout};
use super::{Cx, function, one};
use crate::Edition;
use crate::nest::{is_structured, permutation};
use crate::ops::linalg::{CopyOp, Generic, IndexedGeneric, RANGE, RangeOp, Reshape, Slice, Transpose};

/// Whether the sizes and strides in the type of the op's result may be wrong, so that only its descriptor counts.
pub fn has_nominal_layout(ir: &Body, op: Op) -> bool {
    ir.is::<Slice>(op) || ir.is::<Transpose>(op)
}

pub fn lower(cx: &mut Cx<'_>, op: Op) -> Result<Option<Values>> {
    let value = if let Some(op) = cx.view::<RangeOp>(op) {
        function::pack(cx, &[op.min, op.max, op.step])
    } else if let Some(op) = cx.view(op) {
        slice(cx, &op)
    } else if let Some(op) = cx.view::<Transpose>(op) {
        transpose(cx, op.source, op.permutation)
    } else if let Some(op) = cx.view(op) {
        reshape(cx, &op)?
    } else if cx.edition == Edition::Ten && is_structured(cx, op) {
        return call(cx, op).map(|()| Some(Values::new()));
    } else {
        return Ok(None);
    };
    Ok(Some(one(value)))
}

fn slice(cx: &mut Cx<'_>, op: &Slice) -> Value {
    let is_range = |cx: &Cx<'_>, indexing| cx.old(indexing).is(&RANGE);
    let mut descriptor = Descriptor::like(cx, op.result);
    let strides: Values =
        (0..op.indexings.len() as i64).map(|dim| llvm::extractvalue(cx, op.source, &[STRIDES, dim])).collect();
    let mut offset = llvm::extractvalue(cx, op.source, &[OFFSET]);
    for (&indexing, &stride) in op.indexings.iter().zip(&strides) {
        let first = if is_range(cx, indexing) { llvm::extractvalue(cx, indexing, &[0]) } else { indexing };
        let step = llvm::mul(cx, first, stride);
        offset = llvm::add(cx, offset, step);
    }
    descriptor.copy(cx, op.source, &[ALLOCATED, ALIGNED]);
    descriptor.set(cx, &[OFFSET], offset);
    let ranges: Vec<(i64, Value)> =
        (0..).zip(op.indexings.iter().copied()).filter(|&(_, indexing)| is_range(cx, indexing)).collect();
    if ranges.is_empty() {
        return descriptor.0;
    }
    let zero = cx.index(0);
    for (kept, (dim, range)) in (0..).zip(ranges) {
        let [min, max, step] = [0, 1, 2].map(|field| llvm::extractvalue(cx, range, &[field]));
        let limit = llvm::extractvalue(cx, op.source, &[SIZES, dim]);
        let fits = llvm::icmp(cx, IntPredicate::Slt, max, limit);
        let max = llvm::select(cx, fits, max, limit);
        let size = llvm::sub(cx, max, min);
        let is_empty = llvm::icmp(cx, IntPredicate::Slt, size, zero);
        let size = llvm::select(cx, is_empty, zero, size);
        let stride = llvm::mul(cx, strides[dim as usize], step);
        descriptor.set(cx, &[SIZES, kept], size);
        descriptor.set(cx, &[STRIDES, kept], stride);
    }
    descriptor.0
}

fn transpose(cx: &mut Cx<'_>, source: Value, permutation: AffineMap) -> Value {
    if permutation.is_identity() {
        return source;
    }
    let mut descriptor = Descriptor::like(cx, source);
    descriptor.copy(cx, source, &[ALLOCATED, ALIGNED, OFFSET]);
    for (from, to) in (0..).zip(permutation.as_permutation().unwrap_or_default()) {
        for list in [SIZES, STRIDES] {
            let number = llvm::extractvalue(cx, source, &[list, from]);
            descriptor.set(cx, &[list, to as i64], number);
        }
    }
    descriptor.0
}

fn reshape(cx: &mut Cx<'_>, op: &Reshape) -> Result<Value> {
    let (ty, strided) = layout(cx, op.result);
    ensure!(
        !ty.shape.iter().chain(&strided.strides).any(|&number| number == DYNAMIC),
        "its sizes or strides are dynamic"
    );
    let mut descriptor = Descriptor::like(cx, op.result);
    descriptor.copy(cx, op.source, &[ALLOCATED, ALIGNED, OFFSET]);
    for (list, numbers) in [(SIZES, ty.shape), (STRIDES, &strided.strides[..])] {
        (0..).zip(numbers).for_each(|(dim, &number)| descriptor.set_number(cx, &[list, dim], number));
    }
    Ok(descriptor.0)
}

/// As `viewsx4xf32` for a `memref<?x4xf32>`.
fn mangle(ty: Type) -> String {
    let sizes = ty
        .shape()
        .unwrap_or_default()
        .iter()
        .map(|&size| if size == DYNAMIC { "s".to_owned() } else { size.to_string() });
    match ty.element() {
        Some(element) if ty.is_memref() => {
            format!("view{}{}", sizes.map(|size| size + "x").collect::<String>(), mangle(element))
        }
        Some(element) => format!("vector{}{}", sizes.collect::<Vec<_>>().join("x"), mangle(element)),
        None => ty.to_string(),
    }
}

fn call(cx: &mut Cx<'_>, op: Op) -> Result {
    let mut operands = Values::from_slice(cx.operands(op));
    let name = if cx.is::<Generic>(op) || cx.is::<IndexedGeneric>(op) {
        let Some(name) = cx.attr(op, "library_call").and_then(Attr::as_string) else {
            bail!("it has no 'library_call', so --convert-linalg-to-loops must come first")
        };
        name
    } else {
        let types: String = operands.iter().map(|&operand| format!("_{}", mangle(cx.declared(operand)))).collect();
        Name::new(cx.kind(op).name.replace('.', "_") + &types)
    };
    if cx.is::<CopyOp>(op) {
        for (operand, name) in operands.iter_mut().zip(["inputPermutation", "outputPermutation"]) {
            let before = cx.old(*operand);
            let map = permutation(cx, op, name, before.rank().unwrap_or_default())?;
            *operand = transpose(cx, *operand, map);
            cx.before.insert(*operand, before);
        }
    }
    // The callee of an indexed op gets the first value of each counter.
    let mut arguments = Values::new();
    if let Some(IndexedGeneric(generic)) = cx.view(op) {
        arguments.resize(generic.iterator_types.len(), cx.index(0));
    }
    arguments.extend(function::pass(cx, &operands));
    cx.call_library(name, &arguments, llvm::void());
    Ok(())
}

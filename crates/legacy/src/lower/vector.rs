//! Vector ops. A vector of higher rank is nested arrays of those of rank 1.

use terrace_dialects::llvm;
use terrace_dialects::vector::{Broadcast, Extract, Insert, OuterProduct, PrintOp, Shuffle};
use terrace_ir::{Op, Result, Type, Value, Values, bail, ensure};

use super::{Cx, one};
use crate::ops::standard::{ExtractElement, InsertElement, Splat};

pub fn lower(cx: &mut Cx<'_>, op: Op) -> Result<Option<Values>> {
    if let Some(PrintOp { source: Some(source), .. }) = cx.view(op) {
        print(cx, source)?;
        cx.call_library("print_newline", &[], llvm::void());
        return Ok(Some(Values::new()));
    }
    let &[ty] = cx.result_types(op) else { return Ok(None) };
    let value = if let Some(op) = cx.view(op) {
        outer_product(cx, op, ty)?
    } else if cx.is::<Splat>(op) || cx.is::<Broadcast>(op) {
        let source = cx.operands(op)[0];
        broadcast(cx, source, ty)
    } else if let Some(op) = cx.view::<Extract>(op) {
        extract(cx, op.source, op.static_position)
    } else if let Some(op) = cx.view::<Insert>(op).filter(|op| op.dynamic_position.is_empty()) {
        insert(cx, op.dest, op.value, op.static_position)
    } else if let Some(op) = cx.view::<ExtractElement>(op) {
        llvm::extractelement(cx, op.vector, op.position)
    } else if let Some(op) = cx.view::<InsertElement>(op) {
        llvm::insertelement(cx, op.vector, op.element, op.position)
    } else if let Some(op) = cx.view(op) {
        shuffle(cx, op, ty)
    } else {
        return Ok(None);
    };
    Ok(Some(one(value)))
}

/// How many levels of arrays and vectors `ty` has.
fn rank(ty: Type) -> usize {
    std::iter::successors(llvm::as_sequence(ty), |&(_, inner)| llvm::as_sequence(inner)).count()
}

fn length(ty: Type) -> i64 {
    llvm::as_sequence(ty).map_or(0, |(len, _)| len as i64)
}

fn extract(cx: &mut Cx<'_>, whole: Value, position: &[i64]) -> Value {
    match position {
        [] => whole,
        [row @ .., lane] if position.len() == rank(cx.ty(whole)) => {
            let row = extract(cx, whole, row);
            let lane = cx.index(*lane);
            llvm::extractelement(cx, row, lane)
        }
        _ => llvm::extractvalue(cx, whole, position),
    }
}

fn insert(cx: &mut Cx<'_>, whole: Value, part: Value, position: &[i64]) -> Value {
    match position {
        [] => part,
        [outer @ .., lane] if position.len() == rank(cx.ty(whole)) => {
            let row = extract(cx, whole, outer);
            let lane = cx.index(*lane);
            let row = llvm::insertelement(cx, row, part, lane);
            insert(cx, whole, row, outer)
        }
        _ => llvm::insertvalue(cx, whole, part, position),
    }
}

fn broadcast(cx: &mut Cx<'_>, source: Value, ty: Type) -> Value {
    let from = cx.ty(source);
    let Some((len, inner)) = llvm::as_sequence(ty).filter(|_| from != ty) else { return source };
    let repeated = (rank(from) < rank(ty) || length(from) == 1).then(|| {
        let part = if rank(from) < rank(ty) { source } else { extract(cx, source, &[0]) };
        broadcast(cx, part, inner)
    });
    let empty = llvm::mlir_undef(cx, ty);
    if let Some(element) = repeated.filter(|_| ty.is_vector()) {
        let first = insert(cx, empty, element, &[0]);
        return llvm::shufflevector(cx, first, empty, &vec![0; len as usize]);
    }
    (0..len as i64).fold(empty, |whole, index| {
        let part = repeated.unwrap_or_else(|| {
            let part = extract(cx, source, &[index]);
            broadcast(cx, part, inner)
        });
        insert(cx, whole, part, &[index])
    })
}

fn shuffle(cx: &mut Cx<'_>, op: Shuffle, ty: Type) -> Value {
    if ty.is_vector() && cx.ty(op.first) == cx.ty(op.second) {
        return llvm::shufflevector(cx, op.first, op.second, op.mask);
    }
    let (split, empty) = (length(cx.ty(op.first)), llvm::mlir_undef(cx, ty));
    (0..).zip(op.mask).filter(|&(_, &from)| from >= 0).fold(empty, |whole, (index, &from)| {
        let part = if from < split { extract(cx, op.first, &[from]) } else { extract(cx, op.second, &[from - split]) };
        insert(cx, whole, part, &[index])
    })
}

/// Each row is one lane of the left operand, repeated, times the right one.
fn outer_product(cx: &mut Cx<'_>, op: OuterProduct, ty: Type) -> Result<Value> {
    let row = cx.ty(op.rhs);
    ensure!(row.is_vector(), "its right operand is not a vector");
    let (is_float, empty) = (row.element_or_self().is_float(), llvm::mlir_undef(cx, ty));
    Ok((0..length(ty)).fold(empty, |whole, index| {
        let lane = llvm::shufflevector(cx, op.lhs, op.lhs, &vec![index; length(row) as usize]);
        let value = match op.acc.map(|acc| llvm::extractvalue(cx, acc, &[index])) {
            Some(acc) if is_float => cx.make("llvm.intr.fmuladd", &[lane, op.rhs, acc], row),
            Some(acc) => {
                let product = llvm::mul(cx, lane, op.rhs);
                llvm::add(cx, product, acc)
            }
            None => cx.make(if is_float { "llvm.fmul" } else { "llvm.mul" }, &[lane, op.rhs], row),
        };
        llvm::insertvalue(cx, whole, value, &[index])
    }))
}

fn print(cx: &mut Cx<'_>, value: Value) -> Result {
    let ty = cx.ty(value);
    if rank(ty) == 0 {
        let (name, value) = match (ty, ty.int_width()) {
            (Type::F32, _) => ("print_f32", value),
            (Type::F64, _) => ("print_f64", value),
            (Type::I64, _) => ("print_i64", value),
            (_, Some(width @ ..64)) => {
                ("print_i64", cx.make(if width == 1 { "llvm.zext" } else { "llvm.sext" }, &[value], Type::I64))
            }
            _ => bail!("nothing prints a '{ty}'"),
        };
        cx.call_library(name, &[value], llvm::void());
        return Ok(());
    }
    for index in 0..length(ty) {
        cx.call_library(if index == 0 { "print_open" } else { "print_comma" }, &[], llvm::void());
        let part = extract(cx, value, &[index]);
        print(cx, part)?;
    }
    cx.call_library("print_close", &[], llvm::void());
    Ok(())
}

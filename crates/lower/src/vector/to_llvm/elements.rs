//! Ops that make, take apart and rearrange vectors.

use terrace_dialects::mixed::{self, Mixed};
use terrace_dialects::vector::{
    self, BitCast, Broadcast, CreateMask, Deinterleave, Extract, Fma, FromElements, Insert, Interleave, POISON_INDEX,
    ScalableExtract, ScalableInsert, Shuffle, Step, ToElements, VScale, positions, vector_type,
};
use terrace_dialects::{arith, llvm};
use terrace_ir::{Result, Type, Value, Values, ensure};
use terrace_rewrite::Rewritten;

use super::check_flat;
use crate::llvm::Cx;
use crate::vector::is_unrollable;

/// Replaces the op that gives `result` with what `build` makes of the converted type.
fn replace_with(cx: &mut Cx<'_>, result: Value, build: impl FnOnce(&mut Cx<'_>, Type) -> Value) -> Result<Rewritten> {
    let (op, ty) = (cx.def_op(result).expect("the value is a result"), cx.converted_type(result)?);
    let new = build(cx, ty);
    Ok(cx.replace(op, new))
}

fn check_unrollable(cx: &Cx<'_>, vector: Value) -> Result {
    ensure!(is_unrollable(vector_type(cx, vector).shape), "'{}' has too many elements", cx.ty(vector));
    Ok(())
}

pub fn lower_bitcast(op: BitCast, new: BitCast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    check_flat(cx, op.result)?;
    replace_with(cx, op.result, |cx, ty| llvm::bitcast(cx, new.source, ty))
}

pub fn lower_fma(op: Fma, new: Fma, cx: &mut Cx<'_>) -> Result<Rewritten> {
    check_flat(cx, op.result)?;
    replace_with(cx, op.result, |cx, _| llvm::intr_fmuladd(cx, new.lhs, new.rhs, new.acc))
}

pub fn lower_vscale(op: VScale, _: VScale, cx: &mut Cx<'_>) -> Result<Rewritten> {
    replace_with(cx, op.result, |cx, ty| llvm::intr_vscale(cx, ty))
}

pub fn lower_step(op: Step, _: Step, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(vector_type(cx, op.result).is_scalable(), "its length is fixed, so it must become a constant first");
    replace_with(cx, op.result, |cx, ty| llvm::intr_stepvector(cx, ty))
}

pub fn lower_scalable_extract(op: ScalableExtract, new: ScalableExtract, cx: &mut Cx<'_>) -> Result<Rewritten> {
    replace_with(cx, op.result, |cx, ty| llvm::intr_vector_extract(cx, new.source, op.pos, ty))
}

pub fn lower_scalable_insert(op: ScalableInsert, new: ScalableInsert, cx: &mut Cx<'_>) -> Result<Rewritten> {
    replace_with(cx, op.result, |cx, _| llvm::intr_vector_insert(cx, new.dest, new.value, op.pos))
}

/// A scalable mask, from indices of `WIDTH` bits.
pub fn lower_create_mask<const WIDTH: u32>(op: CreateMask, _: CreateMask, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(vector_type(cx, op.result).scalable == [true], "only a scalable mask of rank 1 converts directly");
    let ty = cx.ty(op.result).with_element(Type::int(WIDTH));
    let indices = llvm::intr_stepvector(cx, ty);
    let bound = arith::index_cast(cx, op.sizes[0], Type::int(WIDTH));
    let bounds = vector::broadcast(cx, bound, ty);
    let mask = arith::cmpi(cx, arith::IntPredicate::Slt, indices, bounds);
    Ok(cx.replace(op, mask))
}

pub fn lower_broadcast(op: Broadcast, new: Broadcast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(!cx.ty(op.source).is_vector(), "only the broadcast of a scalar converts directly");
    check_unrollable(cx, op.result)?;
    let split = vector_type(cx, op.result).shape.split_last();
    replace_with(cx, op.result, |cx, ty| {
        let (whole, leading) = (llvm::mlir_poison(cx, ty), split.map_or(&[][..], |split| split.1));
        let row_type = llvm::type_at(ty, &vec![0; leading.len()]).unwrap_or(ty);
        let empty = if leading.is_empty() { whole } else { llvm::mlir_poison(cx, row_type) };
        let zero = llvm::int(cx, Type::I32, 0);
        let first = llvm::insertelement(cx, empty, new.source, zero);
        let Some((&length, _)) = split else { return first };
        let zeros = vec![0; length as usize];
        if leading.is_empty() {
            let row = llvm::shufflevector(cx, first, empty, &zeros);
            return cx.folded(row);
        }
        let row = llvm::shufflevector(cx, first, first, &zeros);
        positions(leading).fold(whole, |whole, position| llvm::insertvalue(cx, whole, row, &position))
    })
}

/// A position in `vector` as a path through arrays, and a lane if it reaches an element.
fn split_position(cx: &Cx<'_>, vector: Value, position: &[Mixed]) -> Result<(vector::Numbers, Option<Mixed>)> {
    let (path, lane) = match position.split_last() {
        _ if position.len() < vector_type(cx, vector).rank() => (position, None),
        Some((&lane, path)) => (path, Some(lane)),
        None => (position, Some(0.into())),
    };
    let (path, values) = mixed::split(path);
    ensure!(
        values.is_empty() && !path.contains(&POISON_INDEX),
        "only the last dimension may have an index that is not a number"
    );
    Ok((path, lane))
}

fn lane_value(cx: &mut Cx<'_>, lane: Mixed) -> Value {
    match lane {
        Mixed::Static(lane) => llvm::int(cx, Type::I64, lane),
        Mixed::Dynamic(lane) => lane,
    }
}

fn row_at(cx: &mut Cx<'_>, whole: Value, path: &[i64]) -> Value {
    if path.is_empty() { whole } else { llvm::extractvalue(cx, whole, path) }
}

pub fn lower_extract(op: Extract, new: Extract, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (path, lane) = split_position(cx, op.source, &new.position())?;
    let mut part = row_at(cx, new.source, &path);
    if let Some(lane) = lane {
        let lane = lane_value(cx, lane);
        part = llvm::extractelement(cx, part, lane);
    }
    Ok(cx.replace(op, part))
}

pub fn lower_insert(op: Insert, new: Insert, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (path, lane) = split_position(cx, op.dest, &new.position())?;
    let mut part = new.value;
    if let Some(lane) = lane {
        let row = row_at(cx, new.dest, &path);
        let lane = lane_value(cx, lane);
        part = llvm::insertelement(cx, row, part, lane);
    }
    let whole = if path.is_empty() { part } else { llvm::insertvalue(cx, new.dest, part, &path) };
    Ok(cx.replace(op, whole))
}

pub fn lower_from_elements(op: FromElements, new: FromElements, cx: &mut Cx<'_>) -> Result<Rewritten> {
    check_flat(cx, op.result)?;
    replace_with(cx, op.result, |cx, ty| {
        let (empty, index) = (llvm::mlir_poison(cx, ty), cx.converter.index);
        (0..).zip(new.elements).fold(empty, |vector, (lane, element)| {
            let lane = llvm::int(cx, index, lane);
            llvm::insertelement(cx, vector, element, lane)
        })
    })
}

pub fn lower_to_elements(op: ToElements, new: ToElements, cx: &mut Cx<'_>) -> Result<Rewritten> {
    check_flat(cx, op.source)?;
    let index = cx.converter.index;
    let element = |(lane, &old): (i64, &Value)| {
        if !cx.is_used(old) {
            return old;
        }
        let lane = llvm::int(cx, index, lane);
        llvm::extractelement(cx, new.source, lane)
    };
    let elements: Values = (0..).zip(&op.elements).map(element).collect();
    Ok(cx.replace(op, elements))
}

pub fn lower_shuffle(op: Shuffle, new: Shuffle, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (shape, index) = (vector_type(cx, op.first).shape, cx.converter.index);
    replace_with(cx, op.result, |cx, ty| {
        if shape.len() <= 1 && cx.ty(op.first) == cx.ty(op.second) {
            return llvm::shufflevector(cx, new.first, new.second, op.mask);
        }
        let empty = llvm::mlir_poison(cx, ty);
        (0..).zip(op.mask).filter(|&(_, &from)| from != POISON_INDEX).fold(empty, |whole, (to, &from)| {
            let (source, from) = if from < shape[0] { (new.first, from) } else { (new.second, from - shape[0]) };
            if shape.len() > 1 {
                let row = llvm::extractvalue(cx, source, &[from]);
                return llvm::insertvalue(cx, whole, row, &[to]);
            }
            let from = llvm::index(cx, index, from);
            let element = llvm::extractelement(cx, source, from);
            let to = llvm::index(cx, index, to);
            llvm::insertelement(cx, whole, element, to)
        })
    })
}

pub fn lower_interleave(op: Interleave, new: Interleave, cx: &mut Cx<'_>) -> Result<Rewritten> {
    check_flat(cx, op.result)?;
    check_unrollable(cx, op.result)?;
    let result = vector_type(cx, op.result);
    replace_with(cx, op.result, |cx, _| {
        if result.is_scalable() {
            return llvm::intr_vector_interleave2(cx, new.lhs, new.rhs);
        }
        let half = result.shape[0] / 2;
        llvm::shufflevector(cx, new.lhs, new.rhs, &(0..half).flat_map(|lane| [lane, half + lane]).collect::<Vec<_>>())
    })
}

pub fn lower_deinterleave(op: Deinterleave, new: Deinterleave, cx: &mut Cx<'_>) -> Result<Rewritten> {
    check_flat(cx, op.source)?;
    check_unrollable(cx, op.source)?;
    let source = vector_type(cx, op.source);
    let halves = if source.is_scalable() {
        let ty = llvm::struct_type(&[cx.converted_type(op.even)?; 2]);
        let both = llvm::intr_vector_deinterleave2(cx, new.source, ty);
        [0, 1].map(|half| llvm::extractvalue(cx, both, &[half]))
    } else {
        let ty = cx.ty(new.source);
        let unused = llvm::mlir_poison(cx, ty);
        [0, 1].map(|first| {
            llvm::shufflevector(cx, new.source, unused, &(first..source.shape[0]).step_by(2).collect::<Vec<_>>())
        })
    };
    Ok(cx.replace(op, halves))
}

//! Constants, and the parts of values.

use std::ops::Range;

use terrace_dialects::llvm;
use terrace_ir::{Attr, Int, Op, Result, SmallVec, Type, Value, Values, bail, ensure};
use terrace_lower::llvm::Cx;
use terrace_rewrite::Rewritten;

use super::descriptor::{Descriptor, as_box_value};
use crate::{ops as fir, types};

/// The most insertions that one `fir.insert_on_range` may become.
const MOST_INSERTIONS: i64 = 1 << 24;

type Position = SmallVec<[i64; 4]>;

pub fn lower_undefined(op: fir::Undefined, _: fir::Undefined, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converted_type(op.result)?;
    let value = llvm::mlir_undef(cx, ty);
    Ok(cx.replace(op, value))
}

pub fn lower_zero(op: Op, _: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converted_type(cx.result(op))?;
    let value = llvm::mlir_zero(cx, ty);
    Ok(cx.replace(op, value))
}

pub fn lower_string(op: fir::StringLit, _: fir::StringLit, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, contents) = (cx.converted_type(op.result)?, op.contents(cx).unwrap_or(Attr::unit()));
    let Some(array) = llvm::as_array(ty) else { bail!("its length must be constant") };
    let text = contents.as_string().map(|text| text.read());
    let text = text.as_deref();
    let value = if text.is_some_and(|text| ty == llvm::array_type(text.len() as u64, Type::I8)) {
        llvm::mlir_constant(cx, contents, ty)
    } else {
        let codes: Vec<Int> = match (text, contents.as_dense()) {
            (Some(text), _) => text.iter().map(|&byte| Int::new(16, byte.into())).collect(),
            (_, Some(dense)) if dense.len() as i64 <= MOST_INSERTIONS => dense.bit_patterns().collect(),
            _ => contents.as_array().unwrap_or_default().iter().filter_map(|code| code.as_int()).collect(),
        };
        ensure!(codes.len() as u64 == array.len, "it has {} characters, but a length of {}", codes.len(), array.len);
        let (shape, width) = (Type::tensor(&[array.len as i64], array.element), array.element.int_width().unwrap_or(8));
        let codes = Attr::dense_from_bit_patterns(shape, codes.iter().map(|code| code.resize(width, false)));
        if array.len == 0 { llvm::mlir_zero(cx, ty) } else { llvm::mlir_constant(cx, codes, ty) }
    };
    Ok(cx.replace(op, value))
}

/// What memory holds for `old`, given that `new` stands for it.
pub fn as_stored(cx: &mut Cx<'_>, old: Value, new: Value) -> Result<Value> {
    if !types::is_box(cx.ty(old)) {
        return Ok(new);
    }
    let descriptor = Descriptor::of(cx, old, new);
    Ok(match () {
        () if cx.producer::<llvm::Undef>(new).is_some() => llvm::mlir_undef(cx, descriptor.struct_type()),
        () if cx.producer::<llvm::Zero>(new).is_some() => llvm::mlir_zero(cx, descriptor.struct_type()),
        () => descriptor.contents(cx),
    })
}

/// The llvm position for `path` in the aggregate `old`, which `new` stands for. LLVM's arrays are row-major.
fn position(cx: &Cx<'_>, old: Value, new: Value, mut path: &[Attr]) -> Result<Position> {
    let (mut ty, mut position) = (cx.ty(old), Position::new());
    while let Some(&first) = path.first() {
        let taken = match (first.as_string(), types::as_array(ty)) {
            (Some(name), _) => {
                let Some(index) = types::as_record(ty).and_then(|record| record.fields.position(name)) else {
                    bail!("'{ty}' has no field '{name}'")
                };
                position.push(index as i64);
                path.len().min(2)
            }
            (None, array) => {
                let count = array.map_or(1, |array| array.shape.len().clamp(1, path.len()));
                position.extend(path[..count].iter().rev().map(|index| index.as_i64().unwrap_or(-1)));
                count
            }
        };
        let member = types::members(ty).zip(position.last()).and_then(|(members, &index)| members.get(index as usize));
        (ty, path) = (member.copied().unwrap_or(types::scalar(ty)), &path[taken..]);
    }
    ensure!(!position.is_empty() && llvm::type_at(cx.ty(new), &position).is_some(), "its path leads outside its type");
    Ok(position)
}

pub fn lower_extract(op: fir::ExtractValue, new: fir::ExtractValue, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let position = position(cx, op.aggregate, new.aggregate, op.path)?;
    let part = llvm::extractvalue(cx, new.aggregate, &position);
    let part = if types::is_box(cx.ty(op.result)) { as_box_value(cx, part) } else { part };
    Ok(cx.replace(op, part))
}

pub fn lower_insert(op: fir::InsertValue, new: fir::InsertValue, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (position, value) = (position(cx, op.aggregate, new.aggregate, op.path)?, as_stored(cx, op.value, new.value)?);
    let whole = llvm::insertvalue(cx, new.aggregate, value, &position);
    Ok(cx.replace(op, whole))
}

/// The fewest elements, columns, planes and so on that make up `range` of an array with these row-major `extents`.
fn pieces(extents: &[i64], range: Range<i64>) -> impl Iterator<Item = Position> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let size = |depth: usize| extents[depth..].iter().product::<i64>();
        let depth = (1..=extents.len()).find(|&depth| start % size(depth) == 0 && size(depth) <= range.end - start)?;
        let position = (0..depth).map(|level| start / size(level + 1) % extents[level]).collect();
        start += size(depth);
        Some(position)
    })
}

/// An array of type `ty` with `value` throughout its first `depth` dimensions.
fn filled(cx: &mut Cx<'_>, ty: Type, depth: usize, value: Value) -> Value {
    let Some(array) = llvm::as_array(ty).filter(|_| depth > 0) else { return value };
    if let Some(number) = cx.constant(value).filter(|number| number.as_bit_pattern().is_some()) {
        let shape = Type::tensor(&[llvm::leaves(ty).1 as i64], cx.ty(value));
        return llvm::mlir_constant(cx, Attr::splat(shape, number), ty);
    }
    if cx.producer::<llvm::Zero>(value).is_some() {
        return llvm::mlir_zero(cx, ty);
    }
    let empty = llvm::mlir_undef(cx, ty);
    if cx.producer::<llvm::Undef>(value).is_some() {
        return empty;
    }
    let row = filled(cx, array.element, depth - 1, value);
    (0..array.len as i64).fold(empty, |whole, index| llvm::insertvalue(cx, whole, row, &[index]))
}

/// It builds whichever is less: the range into the array, or the rest of the array into a full one.
pub fn lower_insert_on_range(op: fir::InsertOnRange, new: fir::InsertOnRange, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, value) = (cx.ty(new.array), as_stored(cx, op.value, new.value)?);
    let shape = types::as_array(cx.ty(op.array)).map_or(&[][..], |array| array.shape);
    let (extents, [first, last]): (Position, _) = (shape.iter().rev().copied().collect(), op.ends());
    let total = shape.iter().try_fold(1_i64, |total, &extent| total.checked_mul(extent)).unwrap_or(0);
    let is_inside =
        |indices: &[i64]| indices.len() == shape.len() && indices.iter().zip(shape).all(|(index, end)| index < end);
    ensure!(total > 0 && is_inside(&first) && is_inside(&last), "its range is outside its array");
    ensure!(llvm::type_at(ty, &vec![0; shape.len()]) == Some(cx.ty(value)), "its value is not an element of its array");
    let flat = |indices: &[i64]| indices.iter().zip(shape).rfold(0, |flat, (index, extent)| flat * extent + index);
    let range = flat(&first)..flat(&last) + 1;

    let is_filler = cx.producer::<llvm::Zero>(value).is_some() || cx.producer::<llvm::Undef>(value).is_some();
    let (inside, is_uniform) =
        (range.end - range.start, is_filler || cx.constant(value).and_then(Attr::as_bit_pattern).is_some());
    let insertions = if is_uniform { inside.min(total - inside) } else { total };
    let longest = extents.iter().copied().max().unwrap_or(0);
    ensure!(insertions.min(longest) <= MOST_INSERTIONS, "it fills more than the limit of {MOST_INSERTIONS} elements");

    let mut whole = new.array;
    if inside == total || (is_uniform && inside > total / 2) {
        whole = filled(cx, ty, shape.len(), value);
        for position in pieces(&extents, 0..range.start).chain(pieces(&extents, range.end..total)) {
            let kept = llvm::extractvalue(cx, new.array, &position);
            whole = llvm::insertvalue(cx, whole, kept, &position);
        }
    } else {
        let mut rows = vec![None; shape.len() + 1];
        for position in pieces(&extents, range) {
            let (row_type, depth) = (llvm::type_at(ty, &position).unwrap_or(ty), shape.len() - position.len());
            let row = *rows[depth].get_or_insert_with(|| filled(cx, row_type, depth, value));
            whole = llvm::insertvalue(cx, whole, row, &position);
        }
    }
    Ok(cx.replace(op, whole))
}

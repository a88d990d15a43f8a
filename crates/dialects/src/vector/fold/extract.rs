//! Folds of the ops that take vectors apart.

use terrace_ir::{Attr, Body, Field, Folded, Folder, Op, Value};

use super::{LONGEST_CHAIN, dense, poison, read_from};
use crate::mixed::{self, Mixed, MixedList};
use crate::ub;
use crate::vector::{
    Broadcast, Extract, ExtractStridedSlice, FromElements, Insert, InsertStridedSlice, Numbers, POISON_INDEX,
    ShapeCast, Shuffle, ToElements, Transpose, delinearize, linearize, number_attrs, numbers, positions, vector_type,
};

fn set_position(f: &mut Folder<'_>, op: Op, [values, statics]: [Field; 2], position: &[Mixed]) -> Folded {
    let (numbers, operands) = mixed::split(position);
    f.set_field(op, values, &operands);
    f.set_prop(op, statics, Some(Attr::dense_array(terrace_ir::Type::I64, &numbers)));
    Folded::InPlace
}

/// Folds a position in `vector`: to poison if an index is, and otherwise by making constant indices static.
pub(super) fn fold_position(
    f: &mut Folder<'_>,
    op: Op,
    fields: [Field; 2],
    vector: Value,
    position: &[Mixed],
) -> Option<Folded> {
    let fold = |(&index, &size): (&Mixed, &i64)| {
        index.constant(f).filter(|index| (POISON_INDEX..size).contains(index)).map_or(index, Mixed::Static)
    };
    let folded: MixedList = position.iter().zip(vector_type(f, vector).shape).map(fold).collect();
    if folded.contains(&POISON_INDEX.into()) {
        return Some(ub::poison_attr().into());
    }
    (folded[..] != *position).then(|| set_position(f, op, fields, &folded))
}

fn position_fields() -> [Field; 2] {
    [Extract::DYNAMIC_POSITION, Extract::STATIC_POSITION.into()]
}

/// Where else an extracted value can be found.
type Origin = (Value, MixedList);

fn origin(source: Value, position: &[i64]) -> Option<Origin> {
    Some((source, position.iter().map(|&index| index.into()).collect()))
}

pub fn fold_extract(op: Extract, f: &mut Folder<'_>) -> Option<Folded> {
    let ty = f.ty(op.result);
    if f.ty(op.source) == ty && op.static_position.is_empty() {
        return Some(op.source.into());
    }
    let early = poison(f, op.source).map(Folded::from);
    if let Some(folded) = early.or_else(|| fold_position(f, op.id, position_fields(), op.source, &op.position())) {
        return Some(folded);
    }
    let is_static = op.dynamic_position.is_empty();
    if let Some(constant) = dense(f, op.source).filter(|constant| is_static || constant.is_splat()) {
        let start = linearize(vector_type(f, op.source).shape, op.static_position) as usize;
        let count = if constant.is_splat() { 1 } else { ty.element_count().unwrap_or(1) as usize };
        let elements: Vec<Attr> = (0..count).map(|index| constant.get(start.wrapping_add(index))).collect();
        return Some(if ty.is_vector() { Attr::dense(ty, &elements) } else { elements[0] }.into());
    }
    // The rest count on the result having the rank that the position leaves.
    if ty.rank().unwrap_or(0) + op.static_position.len() != vector_type(f, op.source).rank() {
        return None;
    }
    let throughs =
        [past_extract, past_inserts, past_shuffle, past_shape_cast, past_slice, past_inserted_slices, past_elements];
    let (source, position) = past_broadcast(&op, f)
        .or_else(|| throughs.iter().filter(|_| is_static).find_map(|through| through(&op, f)))
        .filter(|&(source, _)| source != op.source)?;
    if f.ty(source) == ty && position.is_empty() {
        return Some(source.into());
    }
    f.set_operand(op.id, 0, source);
    Some(set_position(f, op.id, position_fields(), &position))
}

fn past_extract(op: &Extract, ir: &Body) -> Option<Origin> {
    let outer = ir.producer::<Extract>(op.source).filter(|outer| outer.dynamic_position.is_empty())?;
    let position = [outer.static_position, op.static_position].concat();
    origin(outer.source, &position).filter(|_| position.len() <= vector_type(ir, outer.source).rank())
}

/// Looks through transposes, and through inserts elsewhere.
fn past_inserts(op: &Extract, ir: &Body) -> Option<Origin> {
    // Each dimension that is taken whole has a negative number, by which to see whether their order survives.
    let whole: Numbers = (1..=ir.ty(op.result).rank().unwrap_or(0) as i64).map(|dim| -dim).collect();
    let (mut source, mut position) = (op.source, [op.static_position, &whole].concat());
    for _ in 0..LONGEST_CHAIN {
        if let Some(transpose) = ir.producer::<Transpose>(source) {
            let outer = position.clone();
            transpose.permutation.iter().zip(outer).for_each(|(&dim, index)| position[dim as usize] = index);
            source = transpose.source;
            continue;
        }
        let Some(insert) = ir.producer::<Insert>(source) else { break };
        let mut pairs = insert.static_position.iter().zip(&position);
        if pairs.clone().all(|(&a, &b)| a == b && a >= 0) {
            position.drain(..insert.static_position.len());
            source = insert.value;
            break;
        }
        pairs.find(|&(&a, &b)| a != b && a >= 0 && b >= 0)?;
        source = insert.dest;
    }
    origin(source, position.strip_suffix(&whole[..])?).filter(|_| source != op.source)
}

/// What `value` repeats, if it is a broadcast, or a shape cast that only adds leading dimensions.
pub fn broadcast_source(ir: &Body, value: Value) -> Option<Value> {
    let prepends = |cast: &ShapeCast| vector_type(ir, value).shape.ends_with(vector_type(ir, cast.source).shape);
    ir.producer::<Broadcast>(value).map(|op| op.source).or_else(|| Some(ir.producer(value).filter(prepends)?.source))
}

fn past_broadcast(op: &Extract, ir: &Body) -> Option<Origin> {
    let source = broadcast_source(ir, op.source)?;
    let shape = |value| ir.ty(value).shape().unwrap_or_default();
    let leading = shape(source).strip_suffix(shape(op.result))?;
    let position = op.position();
    let kept = leading.iter().zip(&position[position.len() - leading.len()..]);
    Some((source, kept.map(|(&size, &index)| if size == 1 { 0.into() } else { index }).collect()))
}

fn past_shuffle(op: &Extract, ir: &Body) -> Option<Origin> {
    let shuffle = ir.producer::<Shuffle>(op.source)?;
    let (&[length], &[index]) = (vector_type(ir, shuffle.first).shape, op.static_position) else { return None };
    let picked = shuffle.mask[index as usize];
    if picked < length { origin(shuffle.first, &[picked]) } else { origin(shuffle.second, &[picked - length]) }
}

fn past_shape_cast(op: &Extract, ir: &Body) -> Option<Origin> {
    let source = ir.producer::<ShapeCast>(op.source)?.source;
    let leading = vector_type(ir, source).shape.strip_suffix(ir.ty(op.result).shape().unwrap_or_default())?;
    let place = linearize(&vector_type(ir, op.source).shape[..op.static_position.len()], op.static_position);
    origin(source, &delinearize(leading, place)).filter(|_| place >= 0)
}

fn past_slice(op: &Extract, ir: &Body) -> Option<Origin> {
    let slice = ir.producer::<ExtractStridedSlice>(op.source)?;
    let takes_whole = vector_type(ir, slice.source).shape.ends_with(ir.ty(op.result).shape().unwrap_or_default());
    let mut position = Numbers::from_slice(op.static_position);
    position.iter_mut().zip(numbers(slice.offsets)).for_each(|(index, offset)| *index += offset);
    origin(slice.source, &position).filter(|_| takes_whole)
}

fn past_inserted_slices(op: &Extract, ir: &Body) -> Option<Origin> {
    let mut source = op.source;
    for _ in 0..LONGEST_CHAIN {
        let insert = ir.producer::<InsertStridedSlice>(source)?;
        let (part, offsets) = (vector_type(ir, insert.value).shape, numbers(insert.offsets));
        let leading = offsets.len() - part.len();
        let inside: Numbers = op.static_position.iter().zip(&offsets).map(|(index, offset)| index - offset).collect();
        let sizes = std::iter::repeat_n(&1, leading).chain(part);
        if inside.iter().zip(sizes).all(|(index, &size)| (0..size).contains(index)) {
            let is_covered = part.ends_with(ir.ty(op.result).shape().unwrap_or_default());
            return origin(insert.value, inside.get(leading..).filter(|_| is_covered)?);
        }
        source = insert.dest;
    }
    None
}

fn past_elements(op: &Extract, ir: &Body) -> Option<Origin> {
    let from = ir.producer::<FromElements>(op.source).filter(|_| !ir.ty(op.result).is_vector())?;
    origin(from.elements[linearize(vector_type(ir, op.source).shape, op.static_position) as usize], &[])
}

pub fn fold_extract_slice(op: ExtractStridedSlice, f: &mut Folder<'_>) -> Option<Folded> {
    let (ty, offsets) = (f.ty(op.result), numbers(op.offsets));
    if f.ty(op.source) == ty {
        return Some(op.source.into());
    }
    if let Some((source, offsets)) = enclosing_slice(f, op.source, &offsets, vector_type(f, op.result).shape) {
        f.set(op, ExtractStridedSlice::OFFSETS, &number_attrs(&offsets));
        return read_from(f, op.id, source);
    }
    let constant = dense(f, op.source)?;
    if constant.is_splat() {
        return Some(constant.reshaped(ty).into());
    }
    let shape = vector_type(f, op.source).shape;
    let corner = linearize(shape, &offsets);
    let element = |position: Numbers| constant.get((corner + linearize(shape, &position)) as usize);
    Some(Attr::dense(ty, &positions(ty.shape()?).map(element).collect::<Vec<_>>()).into())
}

/// The inserted slice in `vector` that holds all of a box, and the box's offsets in it.
fn enclosing_slice(ir: &Body, mut vector: Value, offsets: &[i64], sizes: &[i64]) -> Option<(Value, Numbers)> {
    for _ in 0..LONGEST_CHAIN {
        let insert = ir.producer::<InsertStridedSlice>(vector)?;
        let part = Some(vector_type(ir, insert.value).shape)
            .filter(|part| part.len() == sizes.len() && part.len() == offsets.len())?;
        let inside: Numbers =
            offsets.iter().zip(numbers(insert.offsets)).map(|(offset, start)| offset - start).collect();
        let mut spans =
            inside.iter().zip(sizes).zip(part).map(|((&start, &size), &limit)| (start, start + size, limit));
        if spans.clone().all(|(start, end, limit)| start >= 0 && end <= limit) {
            return Some((insert.value, inside)).filter(|_| insert.value != vector);
        }
        spans.find(|&(start, end, limit)| end <= 0 || start >= limit)?;
        vector = insert.dest;
    }
    None
}

pub fn fold_to_elements(op: ToElements, f: &mut Folder<'_>) -> Option<Folded> {
    if let Some(from) = f.producer::<FromElements>(op.source) {
        return Some(from.elements.into_iter().collect());
    }
    if let Some(cast) = f.producer::<ShapeCast>(op.source) {
        return read_from(f, op.id, cast.source);
    }
    let scalar = f.producer::<Broadcast>(op.source).map(|op| op.source).filter(|&source| !f.ty(source).is_vector())?;
    Some(std::iter::repeat_n(scalar, op.elements.len()).collect())
}

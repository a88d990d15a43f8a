//! Patterns for the ops that take vectors apart and put them together.

use terrace_ir::{Attr, Type, Value};
use terrace_rewrite::{Rewriter, Rewritten};

use super::shapes::{replace_with_broadcast, replace_with_shape_cast, splat_source};
use crate::arith;
use crate::vector::fold::{LONGEST_CHAIN, broadcast_source, dense, editable_elements};
use crate::vector::{
    self, Broadcast, Extract, ExtractStridedSlice, FromElements, Insert, InsertStridedSlice, Numbers, ShapeCast,
    Shuffle, ToElements, linearize, numbers, part_type, positions, vector_type,
};

/// The place in row-major order at which a position starts, if all its indices are numbers.
fn static_start(shape: &[i64], position: &[i64]) -> Option<usize> {
    position.iter().all(|&index| index >= 0).then(|| linearize(shape, position) as usize)
}

fn element_count(ty: Type) -> usize {
    ty.element_count().unwrap_or(1) as usize
}

pub fn extract_of_broadcast(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = broadcast_source(rw, op.source)?;
    replace_with_broadcast(rw, op.id, source)
}

pub fn extract_of_whole_shape_cast(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<ShapeCast>(op.source).filter(|cast| !vector_type(rw, cast.source).is_scalable())?.source;
    (rw.ty(op.result).element_count()? == rw.ty(source).element_count()?)
        .then(|| replace_with_shape_cast(rw, op.id, source))
}

pub fn extract_of_elements(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (from, ty) = (rw.producer::<FromElements>(op.source)?, Some(rw.ty(op.result)).filter(|ty| ty.is_vector())?);
    let start = static_start(vector_type(rw, op.source).shape, op.static_position)?;
    let part = vector::from_elements(rw, &from.elements[start..][..element_count(ty)], ty);
    Some(rw.replace(op, part))
}

/// An insert that leaves nothing of `dest`, or that changes nothing in a splat.
pub fn insert_to_broadcast(op: Insert, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let covers = rw.ty(op.value).is_vector() && rw.ty(op.value).element_count() == rw.ty(op.dest).element_count();
    let splat = || splat_source(rw, op.value).filter(|&scalar| Some(scalar) == splat_source(rw, op.dest));
    let source = if covers { op.value } else { splat()? };
    replace_with_broadcast(rw, op.id, source)
}

/// A chain of inserts that sets every element becomes `vector.from_elements`.
pub fn complete_inserts(op: Insert, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, dest) = (rw.ty(op.result), Some(vector_type(rw, op.dest)).filter(|dest| !dest.is_scalable())?);
    if rw.users(op.result).any(|user| rw.view::<Insert>(user).is_some_and(|next| next.dest == op.result)) {
        return None;
    }
    let earlier = |insert: &Insert| rw.producer::<Insert>(insert.dest).filter(|_| rw.has_one_use(insert.dest));
    let mut is_set =
        vec![false; Some(element_count(ty)).filter(|&count| ty.element_count().is_some() && count <= LONGEST_CHAIN)?];
    let (mut parts, mut missing) = (Vec::new(), is_set.len());
    for insert in std::iter::successors(Some(op.clone()), earlier).take(LONGEST_CHAIN) {
        let start = static_start(dest.shape, insert.static_position)?;
        let span = &mut is_set[start..][..element_count(rw.ty(insert.value))];
        missing -= span.iter().filter(|&&is_set| !is_set).count();
        span.fill(true);
        parts.push((start, insert.value));
        if missing == 0 {
            break;
        }
    }
    let mut elements = (missing == 0).then(|| vec![op.value; is_set.len()])?;
    for (start, part) in parts.into_iter().rev() {
        if rw.ty(part).is_vector() {
            let types = vec![dest.element; element_count(rw.ty(part))];
            elements[start..][..types.len()].copy_from_slice(&vector::to_elements(rw, part, &types).elements);
        } else {
            elements[start] = part;
        }
    }
    let whole = vector::from_elements(rw, &elements, ty);
    Some(rw.replace(op, whole))
}

pub fn equal_elements(op: FromElements, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    op.elements
        .iter()
        .all(|&element| element == op.elements[0])
        .then(|| replace_with_broadcast(rw, op.id, op.elements[0]))?
}

/// Elements that were extracted in order from one part of a vector are that part, reshaped.
pub fn extracted_elements(op: FromElements, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let first = rw.producer::<Extract>(op.elements[0]).filter(|first| !vector_type(rw, first.source).is_scalable())?;
    let shape = vector_type(rw, first.source).shape;
    let start = static_start(shape, first.static_position)?;
    let depth =
        (0..shape.len()).rfind(|&depth| element_count(part_type(rw.ty(first.source), depth)) == op.elements.len())?;
    let is_next = |(offset, &element): (usize, &Value)| {
        let extract = rw.producer::<Extract>(element).filter(|extract| extract.source == first.source);
        extract.and_then(|extract| static_start(shape, extract.static_position)) == Some(start + offset)
    };
    let part = (start % op.elements.len() == 0 && op.elements.iter().enumerate().all(is_next))
        .then(|| vector::extract_at(rw, first.source, &first.static_position[..depth]))?;
    let part = rw.folded(part);
    Some(replace_with_shape_cast(rw, op.id, part))
}

pub fn elements_of_broadcast(op: ToElements, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<Broadcast>(op.source)?.source;
    let (from, to) = (rw.ty(source).as_vector()?, vector_type(rw, op.source).shape);
    let types = vec![from.element; element_count(rw.ty(source))];
    let elements = vector::to_elements(rw, source, &types).elements;
    let element = |position: Numbers| {
        let inside: Numbers =
            position[to.len() - from.rank()..].iter().zip(from.shape).map(|(index, size)| index % size).collect();
        elements[linearize(from.shape, &inside) as usize]
    };
    Some(rw.replace(op, positions(to).map(element).collect::<Vec<_>>()))
}

pub fn shuffle_to_broadcast(op: Shuffle, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = match op.mask {
        [picked] if vector_type(rw, op.first).rank() == 0 => Some(if *picked == 0 { op.first } else { op.second }),
        _ => splat_source(rw, op.first).filter(|&scalar| Some(scalar) == splat_source(rw, op.second)),
    };
    replace_with_broadcast(rw, op.id, source?)
}

pub fn shuffle_to_interleave(op: Shuffle, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let length = Some(rw.ty(op.first)).filter(|ty| ty.rank() <= Some(1))?.element_count()?;
    let alternates = op.mask.iter().copied().eq((0..length).flat_map(|lane| [lane, length.saturating_add(lane)]));
    let both =
        (alternates && rw.ty(op.first) == rw.ty(op.second)).then(|| vector::interleave(rw, op.first, op.second))?;
    Some(rw.replace(op, both))
}

/// A slice that is inserted where the same values already are.
pub fn redundant_slice(op: InsertStridedSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_same_splat = splat_source(rw, op.value).is_some_and(|scalar| Some(scalar) == splat_source(rw, op.dest));
    let is_restored = rw
        .producer::<ExtractStridedSlice>(op.value)
        .is_some_and(|slice| slice.source == op.dest && slice.offsets == op.offsets);
    ((is_same_splat || is_restored) && op.dest != op.result).then(|| rw.replace(op, op.dest))
}

pub fn constant_slice(op: InsertStridedSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (part, ty) = (dense(rw, op.value)?, rw.ty(op.result));
    let (mut elements, shape) = (editable_elements(rw, op.dest, op.result)?, ty.shape()?);
    let (corner, inner) = (linearize(shape, &numbers(op.offsets)), &shape[shape.len() - part.ty().rank()?..]);
    for (position, element) in positions(part.ty().shape()?).zip(part.iter()) {
        elements[(corner + linearize(inner, &position)) as usize] = element;
    }
    let constant = arith::constant(rw, Attr::dense(ty, &elements));
    Some(rw.replace(op, constant))
}

pub fn slice_of_broadcast(op: ExtractStridedSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<Broadcast>(op.source)?.source;
    let (from, to) = (rw.ty(source).shape().unwrap_or_default(), vector_type(rw, op.result).shape);
    let (leading, offsets) = (to.len() - from.len(), numbers(op.offsets));
    let span = |(dim, &size): (usize, &i64)| {
        if size == 1 { (0, 1) } else { (offsets.get(dim).copied().unwrap_or(0), to[dim]) }
    };
    let (offsets, sizes): (Numbers, Numbers) = (leading..).zip(from).map(span).unzip();
    let part = if sizes[..] == *from { source } else { vector::extract_slice(rw, source, &offsets, &sizes) };
    replace_with_broadcast(rw, op.id, part)
}

/// A slice with one position in its leading dimensions and all of the others is an extract.
pub fn contiguous_slice(op: ExtractStridedSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, sizes) = (Some(vector_type(rw, op.source)).filter(|source| !source.is_scalable())?, numbers(op.sizes));
    let cut = sizes.iter().zip(source.shape).rposition(|(size, whole)| size != whole)? + 1;
    let ones = sizes.iter().take_while(|&&size| size == 1).count();
    if cut > ones || cut == source.rank() {
        return None;
    }
    let depth = ones.min(sizes.len() - 1).max(cut);
    let part = vector::extract_at(rw, op.source, &numbers(op.offsets)[..depth]);
    Some(replace_with_shape_cast(rw, op.id, part))
}

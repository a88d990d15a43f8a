//! Broadcasts, shape casts and transposes, as extracts and inserts.

use terrace_dialects::vector::{
    self, Broadcast, Dim, Numbers, ShapeCast, Step, Transpose, delinearize, dims, extract_at, extract_slice, insert_at,
    insert_slice, part_type, positions, vector_of, vector_type,
};
use terrace_dialects::{arith, ub};
use terrace_ir::{Attr, Builder, Int, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::rows::map_parts;
use super::{is_unrollable, leading_size};

pub const PATTERNS: &[Pattern] = patterns![broadcast, fixed_shape_cast, scalable_shape_cast, transpose, step];

/// The numbers from 0 up, in the fixed-length vector `ty`.
pub fn counting(b: &mut Builder<'_>, ty: Type) -> Value {
    let width = ty.element_or_self().storage_width().unwrap_or(0);
    let numbers = (0..ty.element_count().unwrap_or(0)).map(|number| Int::new(width, number));
    arith::constant(b, Attr::dense_from_bit_patterns(ty, numbers))
}

fn step(op: Step, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let numbers = leading_size(ty).map(|_| counting(rw, ty))?;
    Some(rw.replace(op, numbers))
}

fn broadcast(op: Broadcast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, ty) = (rw.ty(op.source).as_vector()?, rw.ty(op.result));
    if ty.rank()? <= 1 {
        let scalar = extract_at(rw, op.source, &[0][..source.rank()]);
        let whole = vector::broadcast(rw, scalar, ty);
        return Some(rw.replace(op, whole));
    }
    let (count, row_type) = (leading_size(ty)?, part_type(ty, 1));
    let repeat =
        |b: &mut Builder<'_>, row, empty| (0..count).fold(empty, |whole, index| insert_at(b, row, whole, &[index]));
    let whole = if source.rank() < ty.rank()? {
        let row = vector::broadcast(rw, op.source, row_type);
        let empty = ub::poison(rw, ty);
        repeat(rw, row, empty)
    } else if source.shape[0] != count {
        let empty = ub::poison(rw, ty);
        let only = extract_at(rw, op.source, &[0]);
        let row = vector::broadcast(rw, only, row_type);
        repeat(rw, row, empty)
    } else {
        let empty = ub::poison(rw, ty);
        map_parts(rw, empty, &[count], [op.source], |b, [row], ty| vector::broadcast(b, row, ty))
    };
    Some(rw.replace(op, whole))
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Moves the largest pieces that are whole in both shapes.
fn fixed_shape_cast(op: ShapeCast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, ty) = (Some(vector_type(rw, op.source)).filter(|source| !source.is_scalable())?, rw.ty(op.result));
    let shared = source.shape.iter().rev().zip(ty.shape()?.iter().rev()).take_while(|(a, b)| a == b).count();
    let ((from, rest), to) = (source.shape.split_at(source.rank() - shared), &ty.shape()?[..ty.rank()? - shared]);
    let piece = from.last().zip(to.last()).map_or(1, |(&a, &b)| gcd(a, b));
    if !is_unrollable(from) {
        return None;
    }
    let mut whole = ub::poison(rw, ty);
    let (Some((&from_size, from_outer)), Some((&to_size, to_outer)), 2..) = (from.split_last(), to.split_last(), piece)
    else {
        for (from, to) in positions(from).zip(positions(to)) {
            let part = extract_at(rw, op.source, &from);
            whole = insert_at(rw, part, whole, &to);
        }
        return Some(rw.replace(op, whole));
    };
    let (sizes, empty) = ([&[piece], rest].concat(), ub::poison(rw, part_type(ty, to_outer.len())));
    let offsets = |first| [&[first], &vec![0; shared][..]].concat();
    let (mut read, mut written) = (op.source, empty);
    for start in (0..from.iter().product()).step_by(piece as usize) {
        if start % from_size == 0 {
            read = extract_at(rw, op.source, &delinearize(from_outer, start / from_size));
        }
        let part = extract_slice(rw, read, &offsets(start % from_size), &sizes);
        written = insert_slice(rw, part, written, &offsets(start % to_size));
        if (start + piece) % to_size == 0 {
            whole =
                insert_at(rw, std::mem::replace(&mut written, empty), whole, &delinearize(to_outer, start / to_size));
        }
    }
    Some(rw.replace(op, whole))
}

/// Lowers a cast between vectors in which only the last dimension is scalable.
fn scalable_shape_cast(op: ShapeCast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let split = |value| {
        let ty = vector_type(rw, value);
        let is_last_only = ty.scalable.iter().position(|&scalable| scalable)? + 1 == ty.rank();
        ty.shape.split_last().filter(|_| is_last_only && is_unrollable(ty.shape))
    };
    let ((&from_size, from_outer), (&to_size, to_outer), ty) = (split(op.source)?, split(op.result)?, rw.ty(op.result));
    let piece = gcd(from_size, to_size);
    let piece_type = vector_of(&[Dim { size: piece, scalable: true }], ty.element()?);
    let mut whole = ub::poison(rw, ty);
    let (mut read, mut written) = (op.source, whole);
    for start in (0..ty.element_count().unwrap_or(0)).step_by(piece as usize) {
        let row = delinearize(to_outer, start / to_size);
        if start % from_size == 0 {
            read = extract_at(rw, op.source, &delinearize(from_outer, start / from_size));
        }
        let part =
            if piece < from_size { vector::scalable_extract(rw, read, start % from_size, piece_type) } else { read };
        if piece < to_size && start % to_size == 0 {
            written = extract_at(rw, whole, &row);
        }
        written = if piece < to_size { vector::scalable_insert(rw, part, written, start % to_size) } else { part };
        if (start + piece) % to_size == 0 {
            whole = insert_at(rw, written, whole, &row);
        }
    }
    Some(rw.replace(op, whole))
}

fn transpose(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, ty) = (vector_type(rw, op.source), rw.ty(op.result));
    if op.permutation == [1, 0] && dims(ty).contains(&Dim::UNIT) {
        let reshaped = vector::shape_cast(rw, op.source, ty);
        return Some(rw.replace(op, reshaped));
    }
    let moved = op.permutation.iter().enumerate().rposition(|(to, &from)| to as i64 != from).map_or(0, |last| last + 1);
    let shape = Some(&source.shape[..moved]).filter(|shape| !source.is_scalable() && is_unrollable(shape))?;
    let empty = ub::poison(rw, ty);
    let whole = positions(shape).fold(empty, |whole, from| {
        let to: Numbers = op.permutation[..moved].iter().map(|&dim| from[dim as usize]).collect();
        let part = extract_at(rw, op.source, &from);
        let part = rw.folded(part);
        insert_at(rw, part, whole, &to)
    });
    Some(rw.replace(op, whole))
}

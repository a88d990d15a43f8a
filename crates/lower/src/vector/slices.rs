//! Strided slices, as extracts, inserts and shuffles.

use terrace_dialects::vector::{
    self, ExtractStridedSlice, InsertStridedSlice, extract_at, extract_slice, insert_at, insert_slice, numbers,
    vector_type,
};
use terrace_ir::Values;
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{leading_size, zeros};

pub const PATTERNS: &[Pattern] = patterns![insert_lower_rank, insert_same_rank, extract];

fn insert_lower_rank(op: InsertStridedSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let offsets = numbers(op.offsets);
    let (outer, inner) = offsets.split_at(offsets.len() - vector_type(rw, op.value).rank());
    if outer.is_empty() {
        return None;
    }
    let part = extract_at(rw, op.dest, outer);
    let part = insert_slice(rw, op.value, part, inner);
    let whole = insert_at(rw, part, op.dest, outer);
    Some(rw.replace(op, whole))
}

fn insert_same_rank(op: InsertStridedSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let offsets = Some(numbers(op.offsets)).filter(|offsets| offsets.len() == vector_type(rw, op.value).rank())?;
    let (count, length, start) = (leading_size(rw.ty(op.value))?, leading_size(rw.ty(op.dest))?, offsets[0]);
    let whole = if offsets.len() == 1 {
        let lanes: Vec<i64> = (0..length).map(|lane| if lane < count { lane } else { 0 }).collect();
        let widened = vector::shuffle(rw, op.value, op.value, &lanes);
        let pick = |lane| if (start..start + count).contains(&lane) { lane - start } else { length + lane };
        vector::shuffle(rw, widened, op.dest, &(0..length).map(pick).collect::<Vec<_>>())
    } else {
        (0..count).fold(op.dest, |whole, index| {
            let part = extract_at(rw, op.value, &[index]);
            let row = extract_at(rw, op.dest, &[start + index]);
            let row = insert_slice(rw, part, row, &offsets[1..]);
            insert_at(rw, row, whole, &[start + index])
        })
    };
    Some(rw.replace(op, whole))
}

fn extract(op: ExtractStridedSlice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, offsets, sizes) = (rw.ty(op.result), numbers(op.offsets), numbers(op.sizes));
    let (count, (&start, inner)) = (leading_size(ty)?, offsets.split_first()?);
    let whole = if inner.is_empty() && !vector_type(rw, op.source).is_scalable() {
        vector::shuffle(rw, op.source, op.source, &(start..start + count).collect::<Vec<_>>())
    } else if inner.is_empty() {
        let rows: Values = (start..start + count).map(|index| extract_at(rw, op.source, &[index])).collect();
        let empty = zeros(rw, ty);
        (0..).zip(rows).fold(empty, |whole, (index, row)| insert_at(rw, row, whole, &[index]))
    } else {
        let empty = zeros(rw, ty);
        (0..count).fold(empty, |whole, index| {
            let row = extract_at(rw, op.source, &[start + index]);
            let part = extract_slice(rw, row, inner, &sizes[1..]);
            insert_at(rw, part, whole, &[index])
        })
    };
    Some(rw.replace(op, whole))
}

//! The forms of transposes that the options of `--convert-vector-to-llvm` choose.

use terrace_dialects::vector::{self, Numbers, Transpose, extract_at, insert_at, vector_type};
use terrace_dialects::{llvm, ub};
use terrace_ir::{Builder, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::is_unrollable;

/// Transposes a matrix with one shuffle.
pub const TO_SHUFFLES: &[Pattern] = patterns![by_shuffles::<false>];

/// As [`TO_SHUFFLES`], but a matrix of 16 by 16 takes the four rounds of shuffles that suit AVX-512.
pub const TO_ROW_SHUFFLES: &[Pattern] = patterns![by_shuffles::<true>];

/// Transposes a matrix with LLVM's intrinsic, which must be told to take it as row-major.
pub const TO_INTRINSIC: &[Pattern] = patterns![by_intrinsic];

pub(super) fn flattened(b: &mut Builder<'_>, matrix: Value) -> Value {
    let ty = vector_type(b, matrix);
    vector::shape_cast(b, matrix, Type::vector(&[ty.shape.iter().product()], ty.element))
}

/// Lowers a transpose that swaps the only two dimensions with more than one element.
fn by_shuffles<const BY_ROWS: bool>(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, ty) = (vector_type(rw, op.source), rw.ty(op.result));
    let large: Numbers = op.permutation.iter().copied().filter(|&dim| source.shape[dim as usize] > 1).collect();
    let [second, first] = large[..] else { return None };
    let (rows, columns) = (source.shape[first as usize], source.shape[second as usize]);
    if first >= second || source.is_scalable() || !is_unrollable(source.shape) {
        return None;
    }
    let flat = flattened(rw, op.source);
    let shuffled = if BY_ROWS && (rows, columns) == (16, 16) {
        transpose_16x16(rw, flat)
    } else {
        let mask: Vec<i64> = (0..columns).flat_map(|column| (0..rows).map(move |row| row * columns + column)).collect();
        vector::shuffle(rw, flat, flat, &mask)
    };
    let whole = vector::shape_cast(rw, shuffled, ty);
    Some(rw.replace(op, whole))
}

fn transpose_16x16(b: &mut Builder<'_>, flat: Value) -> Value {
    let ty = Type::vector(&[16, 16], b.ty(flat).element_or_self());
    let square = vector::shape_cast(b, flat, ty);
    let mut rows: [Value; 16] = std::array::from_fn(|row| extract_at(b, square, &[row as i64]));
    // Each round combines rows that are `distance` apart: first within groups of four lanes, and then whole groups.
    for distance in [1, 2, 4, 8] {
        rows = std::array::from_fn(|row| {
            let (group, place) = (row - row % (2 * distance), row % (2 * distance));
            let (first, half) =
                if distance < 4 { (place / 2, place % 2) } else { (place % distance, place / distance) };
            let source = |lane: usize| match distance {
                1 => lane / 4 * 4 + 2 * half + lane % 4 / 2 + 16 * (lane % 2),
                2 => lane / 4 * 4 + 2 * half + lane % 2 + 16 * (lane % 4 / 2),
                _ => lane / 4 * 8 + 4 * half + lane % 4,
            };
            let mask: [i64; 16] = std::array::from_fn(|lane| source(lane) as i64);
            vector::shuffle(b, rows[group + first], rows[group + first + distance], &mask)
        });
    }
    let empty = ub::poison(b, ty);
    (0..).zip(rows).fold(empty, |whole, (index, row)| insert_at(b, row, whole, &[index]))
}

fn by_intrinsic(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, ty) = (vector_type(rw, op.source), rw.ty(op.result));
    if op.permutation != [1, 0] || source.is_scalable() || !is_unrollable(source.shape) {
        return None;
    }
    let flat = flattened(rw, op.source);
    let flat_type = rw.ty(flat);
    let transposed = llvm::intr_matrix_transpose(rw, flat, source.shape[1], source.shape[0], flat_type);
    let whole = vector::shape_cast(rw, transposed, ty);
    Some(rw.replace(op, whole))
}

//! Masks, as constants and comparisons.

use terrace_dialects::arith::{self, IntPredicate, Select};
use terrace_dialects::vector::{self, ConstantMask, CreateMask, insert_at, part_type, vector_type};
use terrace_ir::{Attr, Type};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::shapes::counting;
use super::{is_unrollable, leading_size, zeros};

pub const PATTERNS: &[Pattern] = patterns![unroll_mask, compare_with_bound::<64>, constant_mask, select_of_one_bit];

/// Put before [`PATTERNS`], it has masks compare 32-bit indices.
pub const NARROW_INDICES: &[Pattern] = patterns![compare_with_bound::<32>];

fn unroll_mask(op: CreateMask, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let (count, row_type) = (leading_size(ty).filter(|_| op.sizes.len() > 1)?, part_type(ty, 1));
    let inside = vector::create_mask(rw, &op.sizes[1..], row_type);
    let outside = zeros(rw, row_type);
    let empty = zeros(rw, ty);
    let whole = (0..count).fold(empty, |whole, index| {
        let position = arith::index(rw, index);
        let is_inside = arith::cmpi(rw, IntPredicate::Slt, position, op.sizes[0]);
        let row = arith::select(rw, is_inside, inside, outside);
        insert_at(rw, row, whole, &[index])
    });
    Some(rw.replace(op, whole))
}

fn compare_with_bound<const WIDTH: u32>(op: CreateMask, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let mask =
        Some(vector_type(rw, op.result)).filter(|ty| ty.rank() <= 1 && !ty.is_scalable() && is_unrollable(ty.shape))?;
    let ty = Type::vector(mask.shape, Type::int(WIDTH));
    let indices = counting(rw, ty);
    let bound = arith::index_cast(rw, op.sizes[0], Type::int(WIDTH));
    let bounds = vector::broadcast(rw, bound, ty);
    let mask = arith::cmpi(rw, IntPredicate::Slt, indices, bounds);
    Some(rw.replace(op, mask))
}

/// Lowers a constant mask. A mask that is all true or all false has folded already.
fn constant_mask(op: ConstantMask, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let (length, (&count, inner)) = (leading_size(ty)?, op.sizes.split_first()?);
    let whole = if inner.is_empty() {
        arith::constant(rw, Attr::dense(ty, &(0..length).map(|lane| Attr::bool(lane < count)).collect::<Vec<_>>()))
    } else {
        let row = vector::constant_mask(rw, inner, part_type(ty, 1));
        let empty = zeros(rw, ty);
        (0..count).fold(empty, |whole, index| insert_at(rw, row, whole, &[index]))
    };
    Some(rw.replace(op, whole))
}

/// `select(c, [true], [false])` becomes a broadcast of `c`.
fn select_of_one_bit(op: Select, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let is_bit = ty.shape() == Some(&[1]) && ty == Type::vector(&[1], Type::I1) && rw.ty(op.condition) == Type::I1;
    if !is_bit || !arith::is_int(rw, op.on_true, 1) || !arith::is_int(rw, op.on_false, 0) {
        return None;
    }
    let mask = vector::broadcast(rw, op.condition, ty);
    Some(rw.replace(op, mask))
}

//! What `--convert-vector-to-llvm` leaves to other passes upstream, apart from transfers and multi-reductions.

use terrace_dialects::arith;
use terrace_dialects::vector::{
    self, Contract, Extract, Numbers, PrintOp, Punctuation, Scan, combine, extract_at, has_arithmetic, insert_at,
    root_and_mask, transposed, vector_type,
};
use terrace_ir::{Builder, Point, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{is_unrollable, zeros};

pub const PATTERNS: &[Pattern] = patterns![scan, widen_factors, extract_as_vector, print];

fn scan(op: Scan, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = Some(vector_type(rw, op.source))
        .filter(|ty| !ty.is_scalable() && is_unrollable(ty.shape) && has_arithmetic(ty.element))?;
    let mut order: Numbers = (0..source.rank() as i64).collect();
    order[..=op.reduction_dim as usize].rotate_right(1);
    let rows = transposed(rw, op.source, &order);
    let mut total = if op.inclusive { extract_at(rw, rows, &[0]) } else { extract_at(rw, op.initial, &[]) };
    let (ty, last_type) = (rw.ty(rows), rw.ty(op.last));
    let empty = zeros(rw, ty);
    let mut totals = insert_at(rw, total, empty, &[0]);
    for index in 1..source.shape[op.reduction_dim as usize] {
        let row = extract_at(rw, rows, &[index - i64::from(!op.inclusive)]);
        total = combine(rw, op.combiner, total, row, None);
        totals = insert_at(rw, total, totals, &[index]);
    }
    let mut back: Numbers = (0..source.rank() as i64).collect();
    back.sort_by_key(|&dim| order[dim as usize]);
    let results = [transposed(rw, totals, &back), vector::broadcast(rw, total, last_type)];
    Some(rw.replace(op, results))
}

/// Extends the factors of a contraction to the type of its accumulator.
fn widen_factors(op: Contract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (narrow, wide) = (vector_type(rw, op.lhs).element, rw.ty(op.acc).element_or_self());
    let applies =
        narrow.is_float() == wide.is_float() && has_arithmetic(wide) && narrow.bit_width()? < wide.bit_width()?;
    rw.point = applies.then(|| Point::Before(root_and_mask(rw, op.id).0))?;
    for (field, factor) in [(Contract::LHS, op.lhs), (Contract::RHS, op.rhs)] {
        let ty = rw.ty(factor).with_element(wide);
        let factor = if wide.is_float() { arith::extf(rw, factor, ty) } else { arith::extsi(rw, factor, ty) };
        rw.set_field(op.id, field, &[factor]);
    }
    Some(rw.edited())
}

/// An extract that gives an element as a vector of one.
fn extract_as_vector(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    let element = (ty.is_vector() && op.static_position.len() == vector_type(rw, op.source).rank())
        .then(|| vector::extract_mixed(rw, op.source, &op.position()))?;
    let whole = vector::broadcast(rw, element, ty);
    Some(rw.replace(op, whole))
}

/// Prints `( a, b, c )` for the parts of a vector.
fn print_parts(b: &mut Builder<'_>, whole: Value, shape: &[i64]) {
    vector::print(b, None, Punctuation::Open);
    let count = shape.first().copied().unwrap_or(1);
    for index in 0..count {
        let part = extract_at(b, whole, &[index][..shape.len().min(1)]);
        vector::print(b, Some(part), if index + 1 < count { Punctuation::Comma } else { Punctuation::Close });
    }
}

fn print(op: PrintOp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = op.source?;
    let ty = Type::as_vector(rw.ty(source)).filter(|ty| !ty.is_scalable() && is_unrollable(ty.shape))?;
    print_parts(rw, source, ty.shape);
    vector::print(rw, None, op.punctuation);
    Some(rw.erase(op))
}

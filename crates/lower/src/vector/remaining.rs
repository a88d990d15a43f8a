//! What `--convert-vector-to-llvm` leaves to other passes upstream, apart from transfers.

use terrace_dialects::arith;
use terrace_dialects::vector::{
    self, Contract, Extract, MultiReduction, Numbers, PrintOp, Punctuation, Scan, combine, dims, extract_at,
    has_arithmetic, insert_at, masked, positions, root_and_mask, transposed, vector_type,
};
use terrace_ir::{Builder, Point, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{is_unrollable, zeros};

pub const PATTERNS: &[Pattern] = patterns![multi_reduction, scan, widen_factors, extract_as_vector, print];

/// The permutation of `rank` dimensions that puts `first` before the others.
fn moved_to_front(first: &[i64], rank: usize) -> Numbers {
    let mut order: Numbers = (0..rank as i64).collect();
    order.sort_by_key(|dim| !first.contains(dim));
    order
}

fn multi_reduction(op: MultiReduction, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, ty) = (vector_type(rw, op.source), Some(rw.ty(op.result)).filter(|&ty| has_arithmetic(ty))?);
    let (order, (root, mask)) = (moved_to_front(op.reduction_dims, source.rank()), root_and_mask(rw, op.id));
    // Each step takes a vector in the result's shape, or else a row to reduce.
    let outer = &order[..source.rank() - dims(ty).len().max(1)];
    let shape: Numbers = outer
        .iter()
        .map(|&dim| (!source.scalable[dim as usize]).then(|| source.shape[dim as usize]))
        .collect::<Option<_>>()?;
    rw.point = is_unrollable(&shape).then_some(Point::Before(root))?;
    let source = transposed(rw, op.source, &order);
    let mask = mask.map(|mask| transposed(rw, mask, &order));
    let total = positions(&shape).fold(op.acc, |acc, position| {
        let part = extract_at(rw, source, &position);
        let mask = mask.map(|mask| extract_at(rw, mask, &position));
        if ty.is_vector() {
            combine(rw, op.combiner, part, acc, mask)
        } else {
            masked(rw, mask, |b| vector::reduction(b, op.combiner, part, Some(acc)))
        }
    });
    Some(rw.replace(root, total))
}

fn scan(op: Scan, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = Some(vector_type(rw, op.source))
        .filter(|ty| !ty.is_scalable() && is_unrollable(ty.shape) && has_arithmetic(ty.element))?;
    let order = moved_to_front(&[op.reduction_dim], source.rank());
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

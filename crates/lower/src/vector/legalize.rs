//! What `--convert-vector-to-llvm` leaves to other passes upstream, apart from transfers and multi-reductions.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::mixed::{self, Mixed};
use terrace_dialects::vector::{
    self, Contract, Extract, Insert, Numbers, PrintOp, Punctuation, Scan, combine, extract_at, has_arithmetic,
    insert_at, root_and_mask, transposed, vector_type,
};
use terrace_ir::{Body, Builder, Point, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{is_unrollable, zeros};

pub const PATTERNS: &[Pattern] =
    patterns![scan, widen_factors, extract_as_vector, extract_any_row, insert_any_row, print];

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
    let convert = match (narrow.is_float(), wide.is_float(), narrow.bit_width()? < wide.bit_width()?) {
        (false, true, _) => arith::sitofp,
        (false, false, true) => arith::extsi,
        (true, true, true) => arith::extf,
        _ => return None,
    };
    if !has_arithmetic(narrow) || !has_arithmetic(wide) {
        return None;
    }
    rw.point = Point::Before(root_and_mask(rw, op.id).0);
    for (field, factor) in [(Contract::LHS, op.lhs), (Contract::RHS, op.rhs)] {
        let ty = rw.ty(factor).with_element(wide);
        let factor = convert(rw, factor, ty);
        rw.set_field(op.id, field, &[factor]);
    }
    Some(rw.edited())
}

/// An extract that gives an element as a vector of one.
fn extract_as_vector(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.result);
    if !ty.is_vector() || op.static_position.len() != vector_type(rw, op.source).rank() {
        return None;
    }
    let element = vector::extract_mixed(rw, op.source, &op.position());
    let whole = vector::broadcast(rw, element, ty);
    Some(rw.replace(op, whole))
}

/// The first index in `position` that is a value and picks a row rather than a lane: its place, and how many rows there are.
fn dynamic_row(ir: &Body, vector: Value, position: &[Mixed]) -> Option<(usize, Value, i64)> {
    let ty = vector_type(ir, vector);
    let (place, index) =
        position.iter().take(ty.rank().checked_sub(1)?).enumerate().find_map(|(place, index)| match *index {
            Mixed::Dynamic(index) => Some((place, index)),
            Mixed::Static(_) => None,
        })?;
    (!ty.scalable[place] && is_unrollable(&ty.shape[..ty.rank() - 1])).then_some((place, index, ty.shape[place]))
}

fn select_if_equal(b: &mut Builder<'_>, index: Value, row: i64, on_true: Value, on_false: Value) -> Value {
    let row = arith::index(b, row);
    let is_chosen = arith::cmpi(b, IntPredicate::Eq, index, row);
    arith::select(b, is_chosen, on_true, on_false)
}

/// LLVM cannot index an array by a value, so this takes every row and keeps the right one.
fn extract_any_row(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let mut position = op.position();
    let ((place, index, count), mut chosen) = (dynamic_row(rw, op.source, &position)?, None);
    for row in 0..count {
        position[place] = row.into();
        let part = vector::extract_mixed(rw, op.source, &position);
        chosen = Some(chosen.map_or(part, |earlier| select_if_equal(rw, index, row, part, earlier)));
    }
    Some(rw.replace(op, chosen))
}

fn insert_any_row(op: Insert, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let mut position = op.position();
    let (place, index, count) = dynamic_row(rw, op.dest, &position)?;
    let whole = (0..count).fold(op.dest, |whole, row| {
        position[place] = row.into();
        let old = vector::extract_mixed(rw, op.dest, &position);
        let (new, (numbers, values)) = (select_if_equal(rw, index, row, op.value, old), mixed::split(&position));
        vector::insert(rw, new, whole, &values, &numbers)
    });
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

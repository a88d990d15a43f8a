//! Reductions along an axis.

use terrace_dialects::arith::{self, FloatPredicate, IntPredicate};
use terrace_dialects::linalg::{self, Generic};
use terrace_dialects::tensor;
use terrace_ir::{AffineMap, Attr, Builder, Float, Op, Result, Type, Value, Values, bail, ensure, smallvec};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::*;
use super::casts::{range, resize};
use super::scalars::is_nan;
use crate::attrs::NanMode;
use crate::ops::{ArgMax, ReduceAll, ReduceMax, ReduceMin, ReduceProduct, ReduceSum, axis_of, ignores_nan};
use crate::types::element;

/// What a maximum of elements of `ty`, or else a minimum, starts from. Upstream stops short of the infinities.
pub fn extreme(ty: Type, is_maximum: bool) -> Result<Attr> {
    if let Some(kind) = ty.as_float() {
        let infinity = Some(Float::infinity(kind, is_maximum)).filter(|it| it.is_infinite());
        return Ok(Attr::from_float(infinity.unwrap_or(Float::largest(kind, is_maximum))));
    }
    let Some(width) = ty.int_width() else { bail!("it is not defined on '{ty}'") };
    Ok(Attr::from_int(Type::int(width), &range(width, ty.is_unsigned())[usize::from(!is_maximum)]))
}

type Combine = fn(&mut Builder<'_>, Value, Value) -> Value;

/// What `op` starts from, and how it takes in an element.
fn recipe(cx: &Cx<'_>, op: Op, old: Type, ty: Type) -> Result<(Attr, Combine)> {
    let pick = |floats: Combine, unsigned: Combine, signed: Combine| match old {
        _ if old.is_float() => floats,
        _ if old.is_unsigned() => unsigned,
        _ => signed,
    };
    Ok(if cx.is::<ReduceSum>(op) {
        (Attr::number(ty, 0), pick(arith::addf, arith::addi, arith::addi))
    } else if cx.is::<ReduceProduct>(op) {
        (Attr::number(ty, 1), pick(arith::mulf, arith::muli, arith::muli))
    } else if cx.is::<ReduceMax>(op) {
        (extreme(old, true)?, pick(arith::maximumf, arith::maxui, arith::maxsi))
    } else if cx.is::<ReduceMin>(op) {
        (extreme(old, false)?, pick(arith::minimumf, arith::minui, arith::minsi))
    } else {
        ensure!(ty == Type::I1, "it is not defined on '{old}'");
        if cx.is::<ReduceAll>(op) { (Attr::bool(true), arith::andi) } else { (Attr::bool(false), arith::ori) }
    })
}

/// The type of `input` without `axis`, with elements of `element`, and its dynamic sizes.
fn without_axis(b: &mut Builder<'_>, input: Value, axis: usize, element: Type) -> (Type, Values) {
    let mut shape = shape_of(b, input).to_vec();
    shape.remove(axis);
    let ty = Type::tensor(&shape, element);
    (ty, dynamic_sizes(b, ty, |b, position| dim(b, input, position + usize::from(position >= axis))))
}

/// The results of a `linalg.reduce` that has `input` once for each of `inits`.
fn reduce_axis(
    b: &mut Builder<'_>,
    input: Value,
    inits: &[Value],
    axis: usize,
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Values,
) -> Values {
    let (operands, types) = ([&vec![input; inits.len()], inits].concat(), b.types(inits));
    let reduce = linalg::reduce(b, &operands, &[axis as i64], &types);
    let elements: Vec<Type> = operands.iter().map(|&operand| element(b, operand)).collect();
    b.fill(reduce.body, &elements, |b, elements| {
        let values = body(b, elements);
        linalg::yield_(b, &values);
    });
    reduce.results
}

pub fn reduce(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, input, axis) = (result_type(cx, op)?, operands[0], axis_of(cx, op) as usize);
    let (old, own) = (element(cx, cx.result(op)), ty.element_or_self());
    let accumulator = if own == Type::BF16 && cx.is::<ReduceSum>(op) { Type::F32 } else { own };
    let (start, combine) = recipe(cx, op, old, accumulator)?;
    let (reduced_type, dynamic) = without_axis(cx, input, axis, accumulator);
    let init = filled(cx, &dynamic, reduced_type, start);
    let mut reduced = if let Some(kind) = own.as_float().filter(|_| ignores_nan(cx, op)) {
        let all_nan = filled_later(cx, &dynamic, reduced_type.with_element(Type::I1), Attr::bool(true));
        let results = reduce_axis(cx, input, &[init, all_nan], axis, |b, x| {
            let (combined, is_nan) = (combine(b, x[0], x[2]), is_nan(b, x[0]));
            smallvec![arith::select(b, is_nan, x[2], combined), arith::andi(b, x[3], is_nan)]
        });
        let nans = filled_later(cx, &dynamic, reduced_type, Attr::from_float(Float::nan(kind)));
        let output = tensor::empty(cx, &dynamic, reduced_type);
        linalg::build_named(cx, "linalg.select", &[results[1], nans, results[0]], output, &[])?
    } else {
        reduce_axis(cx, input, &[init], axis, |b, x| {
            let wide = resize(b, x[0], accumulator, false);
            smallvec![combine(b, wide, x[1])]
        })[0]
    };
    if accumulator != own {
        let (output, wide) = (tensor::empty(cx, &dynamic, reduced_type.with_element(own)), whole(cx, reduced));
        reduced = compute(cx, &[wide], output, |b, x| resize(b, x[0], own, false));
    }
    // The axis comes back, with one element, beside the dimension after it or else the last.
    let rank = shape(reduced_type).len();
    let split = axis.min(rank.saturating_sub(1));
    let groups: Vec<_> =
        (0..rank).map(|dim| dim + usize::from(dim > split)..dim + 1 + usize::from(dim >= split)).collect();
    let mut expanded = shape(reduced_type).to_vec();
    expanded.insert(axis, 1);
    let expanded = expand(cx, reduced, &groups, Type::tensor(&expanded, own));
    replace_as(cx, op, expanded, ty)
}

pub fn argmax(op: ArgMax, new: ArgMax, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, axis, old) = (result_type(cx, op.id)?, op.axis as usize, element(cx, op.input));
    let (index_type, rank) = (ty.element_or_self(), shape_of(cx, new.input).len());
    let ignores_nan = op.nan_mode == NanMode::Ignore;
    let (positions_type, dynamic) = without_axis(cx, new.input, axis, index_type);
    let positions = filled(cx, &dynamic, positions_type, Attr::number(index_type, 0));
    // A NaN to start from loses to the first number, even if that is an infinity.
    let starts_from_nan = old.as_float().filter(|_| ignores_nan).map(Float::nan);
    let least = starts_from_nan.map(Attr::from_float).map_or_else(|| extreme(old, true), Ok)?;
    let maxima_type = positions_type.with_element(element(cx, new.input));
    let maxima = filled(cx, &dynamic, maxima_type, least);
    let kept = AffineMap::projection(rank, (0..rank).filter(|&dim| dim != axis));
    let maps = [AffineMap::identity(rank), kept, kept];
    let generic = Generic::with_maps(cx, &[new.input], &[positions, maxima], &maps, &iterators(rank, axis..axis + 1));
    generic.fill_body(cx, |b, x| {
        let index = linalg::index(b, op.axis);
        let position = arith::index_cast(b, index, index_type);
        let wins = if !old.is_float() {
            arith::cmpi(b, if old.is_unsigned() { IntPredicate::Ugt } else { IntPredicate::Sgt }, x[0], x[2])
        } else {
            let (is_greater, number) =
                (arith::cmpf(b, FloatPredicate::Ugt, x[0], x[2]), x[if ignores_nan { 0 } else { 2 }]);
            let is_number = arith::cmpf(b, FloatPredicate::Ord, number, number);
            arith::andi(b, is_greater, is_number)
        };
        let maximum = arith::select(b, wins, x[0], x[2]);
        smallvec![arith::select(b, wins, position, x[1]), maximum]
    });
    replace_as(cx, op, generic.results[0], ty)
}

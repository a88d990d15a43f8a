//! Products of tensors and convolutions. Each is one sum of products, as is a step of a triangular solve.

use terrace_dialects::tensor::{self, shape_of};
use terrace_ir::{AffineExpr, Builder, Result, Type, Value, Values};

use super::arrays::{Access, converted, dims, element, fixed, fold, loops, reshaped, zeros};
use super::movement::{padded, reversed};
use super::number::{compute, compute_as, constant};
use super::standard;
use crate::stablehlo::attrs::{lists, text};
use crate::stablehlo::geometry::{others, pick};
use crate::stablehlo::{Convolution, DotGeneral, TriangularSolve};

/// The type in which a sum of `ty` is kept. Short floats would lose too much in each step.
pub fn accumulator(ty: Type) -> Type {
    if ty.is_float() && ty.bit_width() < Some(32) { Type::F32 } else { ty }
}

/// Adds the products of `factors`, whose elements are of `types`, to `sums`, whose elements are of `total`.
pub fn add_products(
    b: &mut Builder<'_>,
    factors: &[Access; 2],
    [lhs, rhs, total]: [Type; 3],
    sums: Value,
    reduced: usize,
) -> Value {
    fold(b, factors, sums, reduced, |b, scalars| {
        compute_as(b, scalars, &[lhs, rhs, total], |x| (x[2] + x[0].convert(total) * x[1].convert(total)).value)
    })
}

fn sum_of_products(
    b: &mut Builder<'_>,
    factors: &[Access; 2],
    elements: &[Type],
    shape: &[i64],
    reduced: usize,
) -> Value {
    let total = accumulator(elements[2]);
    let sums = zeros(b, &fixed(shape), total);
    let sums = add_products(b, factors, [elements[0], elements[1], total], sums, reduced);
    converted(b, sums, total, elements[2])
}

fn has_empty_operand(b: &Builder<'_>, operands: [Value; 2]) -> bool {
    operands.iter().any(|&operand| b.ty(operand).element_count() == Some(0))
}

pub fn dot_general(b: &mut Builder<'_>, op: DotGeneral, elements: &[Type]) -> Value {
    let [lhs_batch, rhs_batch, lhs_summed, rhs_summed] = lists(op.dot_dimension_numbers);
    let (shape, mut next) = (shape_of(b, op.result), lhs_batch.len());
    if has_empty_operand(b, [op.lhs, op.rhs]) {
        return zeros(b, &fixed(shape), elements[2]);
    }
    let factors = [(op.lhs, lhs_batch, lhs_summed), (op.rhs, rhs_batch, rhs_summed)].map(|(tensor, batch, summed)| {
        let mut rows = dims(0..shape_of(b, tensor).len());
        let free = others(rows.len(), &[batch, summed]);
        for (list, first) in [(batch, 0), (&free, next), (summed, shape.len())] {
            for (position, &dim) in list.iter().enumerate() {
                rows[dim as usize] = AffineExpr::dim(first + position);
            }
        }
        next += free.len();
        (tensor, rows)
    });
    sum_of_products(b, &factors, elements, shape, lhs_summed.len())
}

/// With groups, the output's features are two loops: the group, and the feature within it.
pub fn convolution(b: &mut Builder<'_>, op: Convolution, elements: &[Type]) -> Result<Value> {
    let ([input, kernel, output], slides) = (lists(op.dimension_numbers), op.slides(b)?);
    let (shape, groups) = (shape_of(b, op.result), op.feature_group_count.max(op.batch_group_count));
    if has_empty_operand(b, [op.lhs, op.rhs]) {
        return Ok(zeros(b, &fixed(shape), elements[2]));
    }
    let mut paddings = vec![Default::default(); shape.len()];
    for (&dim, slide) in input[2..].iter().zip(&slides) {
        paddings[dim as usize] = slide.padding;
    }
    let zero = constant(b, standard(elements[0]), 0.0);
    let lhs = padded(b, op.lhs, &paddings, zero);
    let flags = kernel[2..].iter().zip(op.window_reversal.unwrap_or(&[]));
    let flipped: Vec<i64> = flags.filter(|&(_, &flag)| flag != 0).map(|(&dim, _)| dim).collect();
    let rhs = reversed(b, op.rhs, &flipped);

    let (feature_dim, mut grouped) = (output[1] as usize, shape.to_vec());
    let (mut loops, mut group) = (dims(0..shape.len() + usize::from(groups > 1)), AffineExpr::constant(0));
    grouped[feature_dim] /= groups;
    let features = grouped[feature_dim];
    if groups > 1 {
        grouped.insert(feature_dim, groups);
        group = loops.remove(feature_dim);
    }
    let (loops, channel) = (pick(&loops, output), AffineExpr::dim(grouped.len()));
    let batch_step = if op.batch_group_count > 1 { shape[output[0] as usize] } else { 0 };
    let channel_step = if op.feature_group_count > 1 { shape_of(b, rhs)[kernel[0] as usize] } else { 0 };
    let mut input_roles = vec![group * batch_step + loops[0], group * channel_step + channel];
    let mut kernel_roles = vec![channel, group * features + loops[1]];
    for (position, slide) in slides.iter().enumerate() {
        let tap = AffineExpr::dim(grouped.len() + 1 + position);
        input_roles.push(loops[2 + position] * slide.stride + tap * slide.dilation);
        kernel_roles.push(tap);
    }
    let factors = [(lhs, input, input_roles), (rhs, kernel, kernel_roles)].map(|(tensor, layout, roles)| {
        let mut rows = roles.clone();
        for (&dim, row) in layout.iter().zip(roles) {
            rows[dim as usize] = row;
        }
        (tensor, rows)
    });
    let sums = sum_of_products(b, &factors, elements, &grouped, 1 + slides.len());
    Ok(reshaped(b, sums, shape))
}

/// By substitution. A solve from the right is one from the left with both matrices transposed.
pub fn triangular_solve(b: &mut Builder<'_>, op: TriangularSolve) -> Value {
    let (ty, mut extents) = (element(b, op.rhs), shape_of(b, op.rhs).to_vec());
    let (total, rank) = (accumulator(ty), extents.len());
    if op.left_side {
        extents.swap(rank - 2, rank - 1);
    }
    let is_transposed = (text(op.transpose_a) == "NO_TRANSPOSE") != op.left_side;
    let (is_forward, last) = (op.lower != is_transposed, extents[rank - 1] - 1);
    let unknown = |b: &mut Builder<'_>, step| if is_forward { step } else { compute(b, [step], |[step]| -step + last) };
    let start = converted(b, op.rhs, ty, total);
    let solved = loops(b, &fixed(&extents), &[start], |b, place, x| {
        let (batch, line, step) = (&place[..rank - 2], place[rank - 2], place[rank - 1]);
        let at = |i, j, is_swapped| [batch, &if is_swapped { [j, i] } else { [i, j] }].concat();
        let row = unknown(b, step);
        let coefficient = |b: &mut Builder<'_>, column| {
            let stored = tensor::extract(b, op.matrix, &at(row, column, is_transposed));
            compute(b, [stored], |[a]| if text(op.transpose_a) == "ADJOINT" { a.conj() } else { a }.convert(total))
        };
        let target = at(row, line, !op.left_side);
        let given = tensor::extract(b, x[0], &target);
        let mut rest = loops(b, &[step.into()], &[given], |b, earlier, rest| {
            let column = unknown(b, earlier[0]);
            let term = [rest[0], coefficient(b, column), tensor::extract(b, x[0], &at(column, line, !op.left_side))];
            Values::from_slice(&[compute(b, term, |[rest, a, x]| rest - a * x)])
        })[0];
        if !op.unit_diagonal {
            let pivot = coefficient(b, row);
            rest = compute(b, [rest, pivot], |[rest, pivot]| rest / pivot);
        }
        Values::from_slice(&[tensor::insert(b, rest, x[0], &target)])
    });
    converted(b, solved[0], total, ty)
}

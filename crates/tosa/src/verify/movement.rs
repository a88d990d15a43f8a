use terrace_ir::{Body, Op, Result, Value, Verifier, ensure};

use super::{axis_in, common_size, expect_rank, expect_size, same_elements, same_ranks, size};
use crate::ops::*;
use crate::types::length_of;

/// Checks that `shape` comes from ops on shapes and has `length` sizes. Returns those if they are constant.
fn shape_operand(ir: &Body, shape: Value, length: Option<usize>) -> Result<Option<Vec<i64>>> {
    let is_known = ir.def_op(shape).is_some_and(|op| computes_shape(ir.kind(op)));
    ensure!(is_known, "needs a shape that is known when the program is compiled");
    let found = length_of(ir.ty(shape));
    ensure!(length.is_none_or(|it| it == found), "needs a shape of {} sizes, but has {found}", length.unwrap_or(0));
    // In a graph region, the constant may not have been verified yet.
    Ok(sizes_of(ir, shape).filter(|sizes| sizes.len() == found))
}

pub fn concat(op: Concat, v: &Verifier<'_>) -> Result {
    ensure!(!op.inputs.is_empty(), "needs an input");
    let all = [&op.inputs[..], &[op.result]].concat();
    same_elements(v, &all)?;
    let (rank, axis) = (same_ranks(v, &all)?, axis_in(v, &all, op.axis)?);
    for dim in (0..rank.unwrap_or(0)).filter(|&dim| dim != axis) {
        common_size(v, "a dimension beside the axis", &all.iter().map(|&it| (it, dim)).collect::<Vec<_>>())?;
    }
    expect_size(v, op.result, axis, op.inputs.iter().map(|&input| size(v, input, axis).map(i128::from)).sum())
}

pub fn pad(op: Pad, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.input, op.filler, op.result])?;
    let rank = same_ranks(v, &[op.input, op.result])?;
    let padding = shape_operand(v, op.padding, rank.map(|rank| 2 * rank))?.unwrap_or_default();
    ensure!(padding.iter().all(|&margin| margin >= -1), "needs padding of 0 or more, or -1 where it is not known");
    for (dim, margins) in padding.chunks(2).enumerate().filter(|(_, margins)| !margins.contains(&-1)) {
        let added: i128 = margins.iter().copied().map(i128::from).sum();
        expect_size(v, op.result, dim, size(v, op.input, dim).map(|size| i128::from(size) + added))?;
    }
    Ok(())
}

pub fn reshape(op: Reshape, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.input, op.result])?;
    let Some(sizes) = shape_operand(v, op.shape, v.ty(op.result).rank())? else { return Ok(()) };
    let unknown = sizes.iter().filter(|&&size| size == -1).count();
    ensure!(unknown <= 1 && sizes.iter().all(|&size| size >= -1), "may have one size of -1, and no other below 0");
    for (dim, &size) in sizes.iter().enumerate().filter(|it| *it.1 != -1) {
        expect_size(v, op.result, dim, Some(size.into()))?;
    }
    let Some(count) = v.ty(op.input).element_count() else { return Ok(()) };
    let known = sizes.iter().filter(|&&size| size > 0).fold(1_i64, |product, &size| product.saturating_mul(size));
    let is_partial = sizes.iter().any(|&size| size <= 0);
    let made = v.ty(op.result).element_count().filter(|&made| made != count).unwrap_or(known);
    ensure!(made == count || (is_partial && made == known && known < count), "cannot make {made} elements of {count}");
    Ok(())
}

pub fn reverse(op: Reverse, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.input, op.result])?;
    same_ranks(v, &[op.input, op.result])?;
    axis_in(v, &[op.input, op.result], op.axis).map(drop)
}

pub fn slice(op: Slice, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.input, op.result])?;
    let rank = same_ranks(v, &[op.input, op.result])?;
    shape_operand(v, op.start, rank)?;
    shape_operand(v, op.size, rank).map(drop)
}

pub fn tile(op: Tile, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.input, op.result])?;
    let multiples = shape_operand(v, op.multiples, same_ranks(v, &[op.input, op.result])?)?.unwrap_or_default();
    ensure!(multiples.iter().all(|&it| it > 0 || it == -1), "needs positive multiples, or -1 where one is not known");
    Ok(())
}

pub fn transpose(op: Transpose, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.input, op.result])?;
    expect_rank(v, &[op.input, op.result], op.perms.len())?;
    let mut sorted = op.perms.to_vec();
    sorted.sort_unstable();
    ensure!(sorted.into_iter().eq(0..op.perms.len() as i64), "needs a permutation in 'perms'");
    let mut dims = op.perms.iter().enumerate();
    dims.try_for_each(|(dim, &from)| expect_size(v, op.result, dim, size(v, op.input, from as usize).map(i128::from)))
}

pub fn gather(op: Gather, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.values, op.result])?;
    expect_rank(v, &[op.indices], 2)?;
    common_size(v, "the batch", &[(op.values, 0), (op.indices, 0), (op.result, 0)])?;
    common_size(v, "the number of indices", &[(op.indices, 1), (op.result, 1)])?;
    common_size(v, "the channels", &[(op.values, 2), (op.result, 2)]).map(drop)
}

pub fn scatter(op: Scatter, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.values, op.updates, op.result])?;
    expect_rank(v, &[op.indices], 2)?;
    common_size(v, "the batch", &[(op.values, 0), (op.indices, 0), (op.updates, 0), (op.result, 0)])?;
    common_size(v, "the channels", &[(op.values, 2), (op.updates, 2), (op.result, 2)])?;
    let rows = common_size(v, "the rows", &[(op.values, 1), (op.result, 1)])?;
    let indices = common_size(v, "the number of indices", &[(op.indices, 1), (op.updates, 1)])?;
    ensure!(rows.zip(indices).is_none_or(|(rows, indices)| rows >= indices), "has more indices than rows");
    Ok(())
}

pub fn resize(op: Resize, v: &Verifier<'_>) -> Result {
    let scale = shape_operand(v, op.scale, Some(4))?;
    let margins = shape_operand(v, op.offset, Some(2))?.zip(shape_operand(v, op.border, Some(2))?);
    let Some((scale, (offset, border))) = scale.zip(margins) else { return Ok(()) };
    ensure!(scale.iter().all(|&it| it > 0), "needs a positive scale");
    for index in 0..2 {
        // An image with one row or column may be broadcast to any size.
        let Some(input) = size(v, op.input, index + 1).filter(|&size| size != 1) else { continue };
        let [up, down, offset, border] =
            [scale[2 * index], scale[2 * index + 1], offset[index], border[index]].map(i128::from);
        let span = i128::from(input - 1) * up - offset + border;
        ensure!(span % down == 0, "has the denominator {down}, which does not divide {span}");
        expect_size(v, op.result, index + 1, Some(span / down + 1))?;
    }
    Ok(())
}

pub fn const_shape(op: ConstShape, v: &Verifier<'_>) -> Result {
    let length = length_of(v.ty(op.result)) as i64;
    let shape = op.values.ty().and_then(|ty| ty.shape());
    ensure!(shape == Some(&[length]) || (length == 0 && shape == Some(&[1])), "needs a list of {length} sizes");
    Ok(())
}

pub fn shape_arithmetic(op: Op, v: &Verifier<'_>) -> Result {
    let length = length_of(v.ty(v.result(op)));
    v.operands(op).iter().try_for_each(|&shape| shape_operand(v, shape, Some(length)).map(drop))
}

pub fn dim(op: Dim, v: &Verifier<'_>) -> Result {
    ensure!(length_of(v.ty(op.result)) == 1, "needs a result of one size");
    axis_in(v, &[op.input], op.axis).map(drop)
}

pub fn concat_shape(op: ConcatShape, v: &Verifier<'_>) -> Result {
    op.inputs.iter().try_for_each(|&shape| shape_operand(v, shape, None).map(drop))?;
    let length: usize = op.inputs.iter().map(|&shape| length_of(v.ty(shape))).sum();
    ensure!(length == length_of(v.ty(op.result)), "needs a result of {length} sizes");
    Ok(())
}

pub fn slice_shape(op: SliceShape, v: &Verifier<'_>) -> Result {
    shape_operand(v, op.input, None)?;
    let (start, length) = (scalar_of(v, op.start).unwrap_or(0), length_of(v.ty(op.result)) as i64);
    ensure!(scalar_of(v, op.size).is_none_or(|size| size == length && size > 0), "needs the size of its result");
    ensure!(start >= 0 && start + length <= length_of(v.ty(op.input)) as i64, "reaches outside its input");
    Ok(())
}

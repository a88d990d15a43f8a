//! Patterns for the ops that move elements.

use terrace_dialects::tensor;
use terrace_ir::{DYNAMIC, Type};
use terrace_rewrite::{Rewriter, Rewritten};

use crate::ops::*;
use crate::types::element;

pub fn concat_of_one(op: Concat, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (&[input], ty) = (&op.inputs[..], rw.ty(op.result)) else { return None };
    let value = tensor::cast_if_needed(rw, input, ty);
    Some(rw.replace(op, value))
}

pub fn transpose_of_transpose(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.producer::<Transpose>(op.input).filter(|inner| inner.perms.len() == op.perms.len())?;
    let (perms, ty) = (op.perms.iter().map(|&dim| inner.perms[dim as usize]).collect::<Vec<_>>(), rw.ty(op.result));
    let both = transpose(rw, inner.input, &perms, ty);
    Some(rw.replace(op, both))
}

/// A transposition that moves only dimensions of size 1 moves no element.
pub fn transpose_as_reshape(op: Transpose, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    // Two transpositions are better joined.
    if rw.producer::<Transpose>(op.input).is_some() || rw.users(op.result).any(|user| rw.is::<Transpose>(user)) {
        return None;
    }
    let (input, ty) = (rw.ty(op.input), rw.ty(op.result));
    let shape = input.shape().filter(|_| input.dynamic_dims() < 2)?;
    if !op.perms.iter().filter(|&&dim| shape[dim as usize] != 1).is_sorted() {
        return None;
    }
    let sizes: Vec<i64> = op.perms.iter().map(|&dim| shape[dim as usize].max(-1)).collect();
    let sizes = shape_constant(rw, &sizes);
    let reshaped = reshape(rw, op.input, sizes, ty);
    Some(rw.replace(op, reshaped))
}

/// A slice that lies in one input of a concatenation is a slice of that input.
pub fn slice_of_concat(op: Slice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let concat = rw.producer::<Concat>(op.input).filter(|it| rw.ty(it.result).has_static_shape())?;
    let (mut start, sizes, axis) = (sizes_of(rw, op.start)?, sizes_of(rw, op.size)?, concat.axis as usize);
    for input in concat.inputs {
        let length = Some(rw.ty(input)).filter(|ty| ty.has_static_shape())?.shape()?[axis];
        if start[axis] >= 0 && sizes[axis] >= 0 && sizes[axis] <= length - start[axis] {
            let (ty, start, sizes) = (rw.ty(op.result), shape_constant(rw, &start), shape_constant(rw, &sizes));
            let narrower = slice(rw, input, start, sizes, ty);
            return Some(rw.replace(op, narrower));
        }
        start[axis] = start[axis].checked_sub(length)?;
    }
    None
}

/// Drops the padding that a slice leaves out.
pub fn slice_of_pad(op: Slice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.producer::<Pad>(op.input).filter(|it| rw.has_one_use(it.result))?;
    let shape = rw.ty(inner.input).shape().filter(|_| rw.ty(inner.result).rank().is_some())?;
    let (old, mut start, sizes) = (sizes_of(rw, inner.padding)?, sizes_of(rw, op.start)?, sizes_of(rw, op.size)?);
    let (mut padding, mut padded) = (old.clone(), shape.to_vec());
    for (dim, &size) in shape.iter().enumerate() {
        let (low, high) = (old[2 * dim], old[2 * dim + 1]);
        if size == DYNAMIC {
            // Only a dimension that neither op touches may have an unknown size.
            (low == 0 && high == 0 && start[dim] == 0 && sizes[dim] == -1).then_some(())?;
            continue;
        }
        let end = start[dim].checked_add(sizes[dim]).filter(|_| low.min(high).min(start[dim]).min(sizes[dim]) >= 0)?;
        let (new_low, new_high) = ((low - start[dim]).max(0), (end - low.checked_add(size)?).clamp(0, high));
        (padding[2 * dim], padding[2 * dim + 1]) = (new_low, new_high);
        padded[dim] = (size + new_low).checked_add(new_high)?;
        start[dim] = (start[dim] - low).max(0);
    }
    if padding == old {
        return None;
    }
    let (padded_type, ty) = (Type::tensor(&padded, element(rw, inner.input)), rw.ty(op.result));
    let padding = shape_constant(rw, &padding);
    let padded = pad(rw, inner.input, padding, inner.filler, padded_type);
    let start = shape_constant(rw, &start);
    let narrower = slice(rw, padded, start, op.size, ty);
    Some(rw.replace(op, narrower))
}

/// Replaces a size of -1 with the one that the result has.
pub fn slice_to_static_end(op: Slice, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (old, ty) = (sizes_of(rw, op.size)?, rw.ty(op.result));
    let sizes: Vec<i64> =
        old.iter().zip(ty.shape()?).map(|(&size, &known)| if size == -1 { known.max(-1) } else { size }).collect();
    if sizes == old {
        return None;
    }
    let sizes = shape_constant(rw, &sizes);
    let known = slice(rw, op.input, op.start, sizes, ty);
    Some(rw.replace(op, known))
}

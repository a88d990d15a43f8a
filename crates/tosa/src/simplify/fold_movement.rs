//! Folds of the ops that move elements.

use terrace_ir::{Folded, Folder, Values};

use super::fold::{filled, forward, splat};
use crate::ops::*;

pub fn concat(op: Concat, f: &mut Folder<'_>) -> Option<Folded> {
    // Each level of a tower of concatenations could double the operands.
    const MOST_INPUTS: usize = 1 << 12;
    let mut inputs = Values::new();
    for &input in &op.inputs {
        match f.producer::<Concat>(input).filter(|inner| inner.axis == op.axis && inner.id != op.id) {
            Some(inner) => inputs.extend(inner.inputs),
            None => inputs.push(input),
        }
    }
    if inputs == op.inputs || inputs.len() > MOST_INPUTS {
        return None;
    }
    f.set_operands(op.id, &inputs);
    Some(Folded::InPlace)
}

pub fn pad(op: Pad, f: &mut Folder<'_>) -> Option<Folded> {
    sizes_of(f, op.padding).filter(|padding| padding.iter().all(|&margin| margin == 0))?;
    forward(f, op.input, op.result)
}

pub fn reshape(op: Reshape, f: &mut Folder<'_>) -> Option<Folded> {
    let ty = f.ty(op.result);
    f.ty(op.input).rank().and(ty.rank())?;
    if f.ty(op.input) == ty && ty.dynamic_dims() < 2 {
        return Some(op.input.into());
    }
    if let Some(inner) = f.producer::<Reshape>(op.input).filter(|inner| inner.input != op.input) {
        f.set_operand(op.id, 0, inner.input);
        return Some(Folded::InPlace);
    }
    // A constant with other uses would be stored twice.
    let dense = f.constant(op.input)?.as_dense().filter(|dense| dense.is_splat() || f.has_one_use(op.input))?;
    (ty.element_count()? == dense.len() as i64).then(|| dense.reshaped(ty).into())
}

pub fn reverse(op: Reverse, f: &mut Folder<'_>) -> Option<Folded> {
    if let Some(scalar) = splat(f, op.input) {
        return filled(f, op.result, scalar);
    }
    forward(f, op.input, op.result).filter(|_| f.ty(op.input).shape().is_some_and(|shape| shape[op.axis as usize] == 1))
}

pub fn slice(op: Slice, f: &mut Folder<'_>) -> Option<Folded> {
    let (shape, ty) = (f.ty(op.input).shape()?, f.ty(op.result));
    if f.ty(op.input) == ty && ty.has_static_shape() {
        return Some(op.input.into());
    }
    let dense = f.constant(op.input)?.as_dense()?;
    if dense.is_splat() {
        return filled(f, op.result, dense.get(0));
    }
    let start = sizes_of(f, op.start).filter(|_| ty.element_count() == Some(1))?;
    let mut index = 0;
    for (&at, &size) in start.iter().zip(shape) {
        index = index * size + Some(at).filter(|at| (0..size).contains(at))?;
    }
    filled(f, op.result, dense.get(index as usize))
}

pub fn tile(op: Tile, f: &mut Folder<'_>) -> Option<Folded> {
    sizes_of(f, op.multiples).filter(|multiples| multiples.iter().all(|&it| it == 1))?;
    forward(f, op.input, op.result)
}

pub fn transpose(op: Transpose, f: &mut Folder<'_>) -> Option<Folded> {
    let constant = splat(f, op.input).and_then(|scalar| filled(f, op.result, scalar));
    constant.or_else(|| forward(f, op.input, op.result).filter(|_| op.perms.is_sorted()))
}

pub fn resize(op: Resize, f: &mut Folder<'_>) -> Option<Folded> {
    let (scale, margins) = (sizes_of(f, op.scale)?, [sizes_of(f, op.offset)?, sizes_of(f, op.border)?].concat());
    let is_identity = scale.chunks(2).all(|ratio| ratio[0] == ratio[1]) && margins.iter().all(|&it| it == 0);
    // Bilinear sampling multiplies integers by the numerators.
    let multiplies = op.mode == crate::attrs::ResizeMode::Bilinear && crate::types::element(f, op.result).is_int();
    forward(f, op.input, op.result).filter(|_| is_identity && (!multiplies || scale == [1; 4]))
}

//! Verifiers. Whatever is not known, a rank, a size or an operand's value, passes.

pub mod control;
pub mod elementwise;
pub mod layers;
pub mod movement;

use terrace_ir::{Body, DYNAMIC, Result, Value, ensure, shapes_compatible};

use crate::ops::scalar_of;
use crate::types::element;

/// The size of a dimension, if it is known.
fn size(ir: &Body, value: Value, dim: usize) -> Option<i64> {
    ir.ty(value).shape()?.get(dim).copied().filter(|&size| size != DYNAMIC)
}

/// The size that all of these dimensions have, if any is known.
fn common_size(ir: &Body, what: &str, dims: &[(Value, usize)]) -> Result<Option<i64>> {
    let mut sizes = dims.iter().filter_map(|&(value, dim)| size(ir, value, dim));
    let Some(first) = sizes.next() else { return Ok(None) };
    let other = sizes.find(|&size| size != first).unwrap_or(first);
    ensure!(other == first, "has both {first} and {other} for {what}");
    Ok(Some(first))
}

/// Checks one size of a result, which is worked out with room to spare.
fn expect_size(ir: &Body, result: Value, dim: usize, expected: Option<i128>) -> Result {
    if let Some((found, expected)) = size(ir, result, dim).zip(expected) {
        ensure!(i128::from(found) == expected, "must have the size {expected} in dimension {dim}, but has {found}");
    }
    Ok(())
}

fn same_elements(ir: &Body, values: &[Value]) -> Result {
    for pair in values.windows(2) {
        let (a, b) = (element(ir, pair[0]), element(ir, pair[1]));
        ensure!(a == b, "needs one element type, but has '{a}' and '{b}'");
    }
    Ok(())
}

fn same_ranks(ir: &Body, values: &[Value]) -> Result<Option<usize>> {
    let mut ranks = values.iter().filter_map(|&value| ir.ty(value).rank());
    let Some(first) = ranks.next() else { return Ok(None) };
    let other = ranks.find(|&rank| rank != first).unwrap_or(first);
    ensure!(other == first, "needs one rank, but has {first} and {other}");
    Ok(Some(first))
}

fn expect_rank(ir: &Body, values: &[Value], rank: usize) -> Result {
    let found = same_ranks(ir, values)?.unwrap_or(rank);
    ensure!(found == rank, "needs the rank {rank}, but has {found}");
    Ok(())
}

fn same_shapes(ir: &Body, a: Value, b: Value) -> Result {
    let (a, b) = (ir.ty(a), ir.ty(b));
    let agree = a.shape().zip(b.shape()).is_none_or(|(a, b)| shapes_compatible(a, b));
    ensure!(agree, "needs one shape, but has '{a}' and '{b}'");
    Ok(())
}

fn axis_in(ir: &Body, values: &[Value], axis: i64) -> Result<usize> {
    let is_inside = |&value: &Value| ir.ty(value).rank().is_none_or(|rank| axis < rank as i64);
    ensure!(axis >= 0 && values.iter().all(is_inside), "has the axis {axis}, which is not a dimension");
    Ok(axis as usize)
}

/// A zero point has the elements of its tensor, and only one of `i8` may be other than zero.
fn zero_point(ir: &Body, tensor: Value, zero_point: Value) -> Result {
    same_elements(ir, &[tensor, zero_point])?;
    let is_byte = element(ir, tensor).int_width() == Some(8);
    ensure!(is_byte || scalar_of(ir, zero_point).is_none_or(|it| it == 0), "needs a zero point of 0, except for 'i8'");
    Ok(())
}

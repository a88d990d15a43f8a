//! The ops, and what their operands tell when they are constant.

mod control;
mod elementwise;
mod layers;
mod movement;
mod shapes;

use terrace_ir::{Attr, Body, Builder, Op, OpKind, Type, Value};

pub use control::*;
pub use elementwise::*;
pub use layers::*;
pub use movement::*;
pub use shapes::*;

use crate::attrs::NanMode;
use crate::types::shape_type;

pub(crate) const GROUPS: &[&[OpKind]] = &[control::OPS, elementwise::OPS, layers::OPS, movement::OPS, shapes::OPS];

pub(crate) fn computes_shape(kind: OpKind) -> bool {
    shapes::OPS.contains(&kind)
}

/// Far above any rank. A splat could otherwise stand for more sizes than the memory holds.
pub(crate) const MOST_SIZES: usize = 1 << 16;

pub(crate) fn sizes_in(attr: Attr) -> Option<Vec<i64>> {
    attr.as_dense().filter(|dense| dense.len() <= MOST_SIZES)?.bit_patterns().map(|size| size.to_i64()).collect()
}

/// The sizes in a constant shape.
pub(crate) fn sizes_of(ir: &Body, shape: Value) -> Option<Vec<i64>> {
    sizes_in(ir.producer::<ConstShape>(shape)?.values)
}

pub(crate) fn sizes_attr(sizes: &[i64]) -> Attr {
    let sizes: Vec<Attr> = sizes.iter().map(|&size| Attr::index(size)).collect();
    Attr::dense(Type::tensor(&[sizes.len() as i64], Type::INDEX), &sizes)
}

pub(crate) fn shape_constant(b: &mut Builder<'_>, sizes: &[i64]) -> Value {
    const_shape(b, sizes_attr(sizes), shape_type(sizes.len()))
}

/// A constant zero point or shift, sign-extended. That of floats counts only if it is zero.
pub(crate) fn scalar_of(ir: &Body, scalar: Value) -> Option<i64> {
    let element = ir.constant(scalar)?.as_splat()?;
    element.as_float().map_or(element.as_i64(), |value| Some(if value.is_zero() { 0 } else { -1 }))
}

pub(crate) fn ignores_nan(ir: &Body, op: Op) -> bool {
    ir.attr(op, "nan_mode") == Some(NanMode::Ignore.to_attr())
}

/// The axis of a reduction.
pub(crate) fn axis_of(ir: &Body, op: Op) -> i64 {
    ir.attr(op, "axis").and_then(Attr::as_i64).unwrap_or_default()
}

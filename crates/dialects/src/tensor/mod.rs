//! The `tensor` dialect: making, reading, slicing and reshaping immutable arrays.

mod access;
mod bufferize;
mod canonicalize;
mod casts;
mod creation;
mod padding;
mod reshaping;
mod slices;

use terrace_ir::{
    Attr, Body, DYNAMIC, Dialect, Folded, Op, Region, Result, Type, TypeKind, Value, Verifier, bail, ensure,
};
use terrace_rewrite::{Canonicalize, Inlining, MayTrap, Speculation};

use crate::shaping::{self, check_same_element};

pub use access::*;
pub use casts::*;
pub use creation::*;
pub use padding::*;
pub use reshaping::*;
pub use slices::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[creation::OPS, access::OPS, casts::OPS, slices::OPS, reshaping::OPS, padding::OPS],
    // An element may be a complex number; that dialect leaves other constants to `arith`.
    materialize: |b, attr, ty| (crate::complex::DIALECT.materialize)(b, attr, ty),
    interfaces: &[
        &Canonicalize(canonicalize::PATTERNS),
        &Inlining::OPS_AND_REGIONS,
        &Speculation(is_speculatable),
        &MayTrap(may_trap),
    ],
    ..Dialect::named("tensor")
};

fn is_speculatable(ir: &Body, op: Op) -> bool {
    ir.is::<Dim>(op) && crate::shaping::has_dimension(ir, ir.operands(op)[0], ir.operands(op)[1])
}

fn may_trap(ir: &Body, op: Op) -> bool {
    let is_outside = |tensor, indices: &[terrace_ir::Value]| {
        let sizes = ir.ty(tensor).shape().unwrap_or_default();
        !indices.iter().zip(sizes).all(|(&index, &size)| shaping::is_within(ir, index, 1, size))
    };
    if let Some(op) = ir.view::<Extract>(op) {
        return is_outside(op.tensor, &op.indices);
    }
    if let Some(op) = ir.view::<Insert>(op) {
        return is_outside(op.dest, &op.indices);
    }
    if ir.is::<Cast>(op) {
        return !shaping::only_forgets_sizes(ir.operand_types(op)[0], ir.result_types(op)[0]);
    }
    let is_total = ir.is::<Dim>(op)
        || ir.is::<Rank>(op)
        || ir.is::<FromElements>(op)
        || ir.is::<CollapseShape>(op)
        || ir.is::<Yield>(op);
    let takes_positions = ir.is::<Gather>(op) || ir.is::<Scatter>(op) || ir.is::<Reshape>(op);
    takes_positions || !is_total && !shaping::is_static(ir, op)
}

/// The shape of a value that its op declares to be a ranked tensor.
#[inline]
pub fn shape_of(ir: &Body, value: Value) -> &'static [i64] {
    ir.ty(value).shape().expect("the value is a ranked tensor")
}

/// A tensor with the element type and encoding of `like`.
pub fn with_shape(like: Type, shape: &[i64]) -> Type {
    Type::new(TypeKind::Tensor { shape, element: like.element_or_self(), encoding: like.encoding() })
}

/// The sum of sizes, which is [`DYNAMIC`] if one of them is. `None` if it is too large, or negative.
fn total_size(mut sizes: impl Iterator<Item = i64> + Clone) -> Option<i64> {
    if sizes.clone().any(|size| size == DYNAMIC) {
        return Some(DYNAMIC);
    }
    sizes.try_fold(0, i64::checked_add).filter(|&total| total >= 0)
}

/// The constant that `result` is, if it takes all its elements from `source` and that is a splat.
fn fold_from_splat(ir: &Body, source: Value, result: Value) -> Option<Folded> {
    let (element, ty) = (ir.constant(source)?.as_splat()?, ir.ty(result));
    ty.has_static_shape().then(|| Attr::splat(ty, element).into())
}

/// Checks a region that takes a position in `tensor`, and yields the element there.
fn check_element_region(body: Region, tensor: Value, v: &Verifier<'_>) -> Result {
    let (indices, rank, element) = (v.entry_args(body), shape_of(v, tensor).len(), v.ty(tensor).element_or_self());
    ensure!(indices.len() == rank, "expects its body to take {rank} indices, not {}", indices.len());
    ensure!(indices.iter().all(|&index| v.ty(index) == Type::INDEX), "expects its body to take only indices");
    let Some(value) = yielded(v, body) else { bail!("expects its body to end with 'tensor.yield'") };
    ensure!(v.ty(value) == element, "yields '{}' for elements of type '{element}'", v.ty(value));
    Ok(())
}

/// The element that the body of a `tensor.generate` or `tensor.pad` gives.
fn yielded(ir: &Body, body: Region) -> Option<Value> {
    Some(ir.view::<Yield>(ir.last_op(ir.entry(body)?)?)?.value)
}

//! Lowering the `vector` dialect: patterns break ops down into simpler ones, which then convert to the llvm dialect.

mod contraction;
mod masks;
mod pass;
mod rows;
mod shapes;
mod slices;
mod to_llvm;
mod transfer;

use terrace_dialects::arith;
use terrace_dialects::vector::BEFORE_LOWERING;
use terrace_ir::{Builder, Type, Value, limits};
use terrace_rewrite::{PassInfo, Pattern};

pub use to_llvm::TO_LLVM;

pub const PASSES: &[&PassInfo] = &[&pass::PASS];

/// Applied greedily, these leave what [`TO_LLVM`] converts, and ops of arith, memref and ub.
pub const PROGRESSIVE: &[&[Pattern]] = &[
    BEFORE_LOWERING,
    contraction::TO_DOT_PRODUCTS,
    contraction::PATTERNS,
    masks::PATTERNS,
    rows::PATTERNS,
    shapes::PATTERNS,
    slices::PATTERNS,
    transfer::PATTERNS,
];

/// Whether an op may be made for each position in `shape`.
fn is_unrollable(shape: &[i64]) -> bool {
    shape
        .iter()
        .try_fold(1_i64, |count, &size| count.checked_mul(size))
        .is_some_and(|count| count <= limits::UNROLLED_VECTOR_ROWS)
}

/// The size of the first dimension of a vector, if an op may be made for each position in it.
fn leading_size(ty: Type) -> Option<i64> {
    let ty = ty.as_vector().filter(|ty| ty.scalable.first() == Some(&false))?;
    is_unrollable(&ty.shape[..(ty.rank() - 1).max(1)]).then_some(ty.shape[0])
}

/// An index or an integer as the integer type `ty`.
fn cast_index(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    match b.ty(value).int_width() {
        None => arith::index_cast(b, value, ty),
        width if width < ty.int_width() => arith::extsi(b, value, ty),
        width if width > ty.int_width() => arith::trunci(b, value, ty),
        _ => value,
    }
}

/// A vector to fill in: zeros, or poison if its elements are not numbers.
fn zeros(b: &mut Builder<'_>, ty: Type) -> Value {
    if ty.element_or_self().is_scalar() { arith::number(b, ty, 0) } else { terrace_dialects::ub::poison(b, ty) }
}

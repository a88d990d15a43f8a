//! Checks that new sizes are not negative, and that their products do not overflow.
//!
//! Products are estimated in `f64`, where they cannot wrap. The limits are far above any real size and far below an
//! overflow, so rounding does not matter.

use terrace_dialects::arith::{self, FloatPredicate};
use terrace_dialects::build::IndexOps;
use terrace_dialects::memref::{Alloca, ExtractStridedMetadata, has_identity_layout, ranked_type};
use terrace_dialects::mixed::{self, Mixed};
use terrace_ir::{Builder, Op, Type, TypeKind, Value};

use super::{Claim, Indices, require};
use crate::support;

/// The bound on sizes. No machine has this many bytes, and the sum of 64 such numbers still fits in an index.
const LIMIT: i64 = 1 << 56;

/// An `alloca` that is known to be smaller is not compared with the limit of the stack.
const SMALL_ALLOCA: i64 = 1 << 26;

/// The bytes of an element, but for padding.
fn element_bytes(element: Type) -> i64 {
    match *element.kind() {
        TypeKind::Vector(ty) => ty.shape.iter().copied().fold(element_bytes(ty.element), i64::saturating_mul),
        TypeKind::MemRef(ty) => 8 * (3 + 2 * ty.rank() as i64),
        _ => element.storage_width().map_or(8, |width| width.div_ceil(8).into()),
    }
}

/// The magnitude of the product of `factors`, if they are all constants.
fn known_product(b: &Builder<'_>, factors: &[Mixed]) -> Option<i64> {
    factors.iter().try_fold(1_i64, |product, factor| Some(product.saturating_mul(factor.constant(b)?.saturating_abs())))
}

fn to_float(b: &mut Builder<'_>, number: Mixed) -> Value {
    let index = number.to_value(b);
    let integer = arith::index_cast(b, index, Type::I64);
    arith::sitofp(b, integer, Type::F64)
}

/// Stops the program unless the magnitude of the product of `factors` is at most `limit`.
fn require_at_most(b: &mut Builder<'_>, factors: &[Mixed], limit: Mixed, message: &str, values: &[Value]) {
    let mut product = arith::number(b, Type::F64, 1);
    for &factor in factors {
        let factor = to_float(b, factor);
        product = arith::mulf(b, product, factor);
    }
    let limit = to_float(b, limit);
    let least = arith::negf(b, limit);
    // A NaN is an overflow times 0, and passes.
    let is_below = arith::cmpf(b, FloatPredicate::Ule, product, limit);
    let is_above = arith::cmpf(b, FloatPredicate::Uge, product, least);
    let fits = arith::andi(b, is_below, is_above);
    support::require(b, fits, message.into(), values);
}

/// Stops the program if the product of `factors`, which is `what`, overflows or comes near to that.
pub(super) fn require_product(b: &mut Builder<'_>, factors: &[Mixed], what: &str) {
    let is_small = known_product(b, factors).is_some_and(|product| product <= LIMIT);
    if !is_small {
        require_at_most(b, factors, LIMIT.into(), &format!("{what} is too large"), &[]);
    }
}

pub(super) fn require_size(b: &mut Builder<'_>, size: Mixed) {
    require(b, Claim::NotNegative(size), "the size {} is negative", &[size]);
}

/// Checks the `dynamic_sizes` of the new `memref`. Returns the factors of its size in bytes.
pub(super) fn require_shape(b: &mut Builder<'_>, memref: Value, dynamic_sizes: &[Value]) -> Vec<Mixed> {
    for &size in dynamic_sizes {
        require_size(b, size.into());
    }
    let ty = ranked_type(b, memref);
    let mut factors = mixed::join(ty.shape, dynamic_sizes).to_vec();
    factors.push(element_bytes(ty.element).into());
    require_product(b, &factors, &format!("the size of this '{}'", b.ty(memref)));
    factors
}

/// Checks the `memref.alloc`, `alloca` or `realloc` `op`. Its conversion checks that the allocator succeeds.
pub(super) fn allocation(b: &mut Builder<'_>, op: Op, dynamic_sizes: &[Value]) {
    let memref = b.result(op);
    let (factors, ty) = (require_shape(b, memref, dynamic_sizes), ranked_type(b, memref));
    if b.is::<Alloca>(op) && known_product(b, &factors).is_none_or(|bytes| bytes > SMALL_ALLOCA) {
        let limit = support::call(b, "terrace_stack_limit".into(), &[], Type::INDEX);
        let message = format!("this '{}' is too large for the stack", b.ty(memref));
        require_at_most(b, &factors, limit.into(), &message, &[]);
    }
    if has_identity_layout(ty) || ty.strided().is_none() {
        return;
    }
    b.at(b.after(op), |b| {
        let (layout, bytes) = (ExtractStridedMetadata::of(b, memref), element_bytes(ty.element).into());
        let what = format!("the span of this '{}'", b.ty(memref));
        require_product(b, &[layout.offset.into(), bytes], &what);
        for (&size, &stride) in layout.sizes().iter().zip(layout.strides()) {
            let steps = Indices.add(b, size.into(), (-1).into());
            require_product(b, &[steps, stride.into(), bytes], &what);
        }
    });
}

//! Arithmetic on sizes, some of which are values.

use crate::mixed::{self, Mixed};
use terrace_ir::{Body, Builder, DYNAMIC, Op, Type, Value, Values};

use super::Sizes;
use crate::arith;

/// Multiplies the sizes that are not constant, and then the product of the rest.
pub(crate) fn product(b: &mut Builder<'_>, sizes: &[Mixed]) -> Mixed {
    let known = sizes.iter().filter_map(|size| size.constant(b)).fold(1, i64::wrapping_mul);
    let unknown: Values = mixed::split(sizes).1.into_iter().filter(|&size| b.constant_i64(size).is_none()).collect();
    match unknown.into_iter().reduce(|product, size| arith::muli(b, product, size)) {
        None => Mixed::Static(known.max(0)),
        Some(product) if known == 1 => Mixed::Dynamic(product),
        Some(product) => {
            let known = arith::index(b, known);
            Mixed::Dynamic(arith::muli(b, product, known))
        }
    }
}

/// `shape` with the constants among its dynamic `sizes` filled in, and the sizes left. `None` if nothing changes.
pub(crate) fn absorb_constants(ir: &Body, shape: &[i64], sizes: &[Value]) -> Option<(Sizes, Values)> {
    let (mut shape, mut unknown) = (Sizes::from_slice(shape), Values::new());
    for (slot, &size) in shape.iter_mut().filter(|slot| **slot == DYNAMIC).zip(sizes) {
        match ir.constant_i64(size) {
            Some(constant @ 0..) => *slot = constant,
            _ => unknown.push(size),
        }
    }
    (unknown.len() < sizes.len()).then_some((shape, unknown))
}

/// Whether `dim` is a constant below the rank of `shaped`.
pub(crate) fn has_dimension(ir: &Body, shaped: Value, dim: Value) -> bool {
    ir.constant_i64(dim).zip(ir.ty(shaped).rank()).is_some_and(|(dim, rank)| (0..rank as i64).contains(&dim))
}

/// Whether `index` is a constant, and `extent` elements from there on lie below the static `size`.
pub(crate) fn is_within(ir: &Body, index: Value, extent: i64, size: i64) -> bool {
    size != DYNAMIC && ir.constant_i64(index).is_some_and(|index| (0..=size - extent).contains(&index))
}

/// Whether `op` takes no index, and only takes and gives static shapes, so that its verifier has seen every size.
pub(crate) fn is_static(ir: &Body, op: Op) -> bool {
    let has_static_sizes = |ty: &Type| !ty.is_shaped() || ty.has_static_shape();
    ir.operand_types(op).iter().all(|ty| *ty != Type::INDEX && has_static_sizes(ty))
        && ir.result_types(op).iter().all(has_static_sizes)
}

/// Whether `to` says nothing of the rank and the sizes that `from` does not.
pub(crate) fn only_forgets_sizes(from: Type, to: Type) -> bool {
    match (from.shape(), to.shape()) {
        (_, None) => true,
        (None, Some(_)) => false,
        (Some(from), Some(to)) => from.iter().zip(to).all(|(from, to)| from == to || *to == DYNAMIC),
    }
}

//! The ops that have two results.

use terrace_dialects::arith::{AddUIExtended, MulSIExtended, WideProduct};
use terrace_dialects::llvm;
use terrace_ir::{Result, Type, Value, ensure, limits};
use terrace_rewrite::Rewritten;

use crate::llvm::{Cx, resize};

/// The type of a scalar or a vector of one dimension.
fn flat_type(cx: &Cx<'_>, value: Value) -> Result<Type> {
    ensure!(llvm::as_array(cx.ty(value)).is_none(), "a vector of several dimensions is not supported");
    Ok(cx.ty(value))
}

pub(super) fn lower_add_with_carry(op: AddUIExtended, new: AddUIExtended, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = flat_type(cx, new.lhs)?;
    let pair = llvm::intr_uadd_with_overflow(cx, new.lhs, new.rhs, llvm::struct_type(&[ty, ty.with_element(Type::I1)]));
    let results = [0, 1].map(|field| llvm::extractvalue(cx, pair, &[field]));
    Ok(cx.replace(op, results))
}

pub(super) fn lower_wide_product(op: WideProduct, new: WideProduct, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, signed) = (flat_type(cx, new.lhs)?, cx.is::<MulSIExtended>(op.id));
    let width = ty.element_or_self().int_width().unwrap_or_default();
    ensure!(2 * width <= limits::INTEGER_WIDTH, "the product is wider than any integer type");
    let wide = ty.with_element(Type::int(2 * width));
    let [lhs, rhs] = [new.lhs, new.rhs].map(|operand| resize(cx, operand, wide, signed));
    let product = llvm::mul(cx, lhs, rhs);
    let low = llvm::trunc(cx, product, ty);
    let amount = llvm::constant(cx, terrace_ir::Attr::number(wide, width.into()));
    let shifted = llvm::lshr(cx, product, amount);
    let high = llvm::trunc(cx, shifted, ty);
    Ok(cx.replace(op, [low, high]))
}

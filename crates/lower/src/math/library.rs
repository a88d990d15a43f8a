//! The ops that upstream's pass leaves, or lowers inexactly: calls to libm, and short expansions.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_dialects::{arith, math};
use terrace_ir::{Op, Result, Type, Value, Values, ensure};
use terrace_rewrite::{Conversion, Rewritten, conversions};

use super::{INFINITE, NORMAL, is_in_class};
use crate::arith::require_llvm_floats;
use crate::llvm::{Cx, LlvmTypes, call_extern, repeat, resize, try_elementwise};

/// Tried before [`super::TO_LLVM`] where every op must go.
pub const REMAINING_TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    call_libm => [math::Acosh, math::Asinh, math::Atanh, math::Cbrt, math::Erf, math::Erfc, math::ExpM1, math::Log1p],
    is_in_class::<INFINITE> => [math::IsInf],
    is_in_class::<NORMAL> => [math::IsNormal],
    expand_clamp,
    lower_integer_power => [math::IPowI],
    lower_float_power => [math::FPowI],
];

/// Replaces `op` with what `build` makes of each set of scalars in `operands`.
fn per_scalar(
    cx: &mut Cx<'_>,
    op: Op,
    operands: &[Value],
    build: impl Fn(&mut Cx<'_>, &[Value]) -> Result<Value>,
) -> Result<Rewritten> {
    require_llvm_floats(cx, op)?;
    ensure!(
        !cx.result_types(op)[0].as_vector().is_some_and(|vector| vector.is_scalable()),
        "a scalable vector is not supported"
    );
    try_elementwise(cx, op, operands, |cx, operands, ty| {
        let Some(lanes) = ty.element_count() else { return build(cx, operands) };
        let (lanes, empty) = (llvm::int(cx, Type::I64, lanes), llvm::mlir_poison(cx, ty));
        let filled = repeat(cx, lanes, &[empty], |cx, lane, vector| {
            let scalars: Values = operands.iter().map(|&operand| llvm::extractelement(cx, operand, lane)).collect();
            let result = build(cx, &scalars)?;
            Ok(Values::from_slice(&[llvm::insertelement(cx, vector[0], result, lane)]))
        });
        Ok(filled?[0])
    })
}

fn call_libm(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (name, ty) = (&cx.kind(op).name["math.".len()..], cx.result_types(op)[0].element_or_self());
    let (suffix, computed) = match ty {
        Type::F16 | Type::BF16 | Type::F32 => ("f", Type::F32),
        Type::F64 => ("", ty),
        Type::F80 => ("l", ty),
        _ => ("f128", ty),
    };
    per_scalar(cx, op, &operands, |cx, scalars| {
        let argument = if computed == ty { scalars[0] } else { llvm::fpext(cx, scalars[0], computed) };
        let result =
            call_extern(cx, &format!("{name}{suffix}"), &[argument], computed)?.expect("the function returns a float");
        Ok(if computed == ty { result } else { llvm::fptrunc(cx, result, ty) })
    })
}

fn expand_clamp(op: math::ClampF, _: math::ClampF, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let capped = arith::MinimumF::build(cx, op.value, op.max, op.fastmath).result;
    let result = arith::MaximumF::build(cx, capped, op.min, op.fastmath).result;
    Ok(cx.replace(op, result))
}

/// `base` to the power of the size of `exponent`, by squaring, and whether `exponent` is negative.
fn power(
    cx: &mut Cx<'_>,
    base: Value,
    exponent: Value,
    multiply: fn(&mut terrace_ir::Builder<'_>, Value, Value) -> Value,
) -> Result<(Value, Value)> {
    let (ty, int) = (cx.ty(base), cx.ty(exponent));
    let (one, zero) = (llvm::constant(cx, terrace_ir::Attr::number(ty, 1)), llvm::int(cx, int, 0));
    let is_negative = llvm::icmp(cx, IntPredicate::Slt, exponent, zero);
    let size = llvm::intr_abs(cx, exponent, false);
    let unused = llvm::intr_ctlz(cx, size, false);
    let (unused, width) =
        (resize(cx, unused, Type::I32, false), llvm::int(cx, Type::I32, int.int_width().unwrap_or_default().into()));
    let bits = llvm::sub(cx, width, unused);
    let state = repeat(cx, bits, &[one, base], |cx, bit, state| {
        let amount = resize(cx, bit, int, false);
        let shifted = llvm::lshr(cx, size, amount);
        let is_set = resize(cx, shifted, Type::I1, false);
        let product = multiply(cx, state[0], state[1]);
        Ok(Values::from_slice(&[llvm::select(cx, is_set, product, state[0]), multiply(cx, state[1], state[1])]))
    })?;
    Ok((state[0], is_negative))
}

/// A negative power rounds toward zero, so only those of 1 and -1 are not zero.
fn lower_integer_power(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    per_scalar(cx, op, &operands, |cx, scalars| {
        let ((result, is_negative), ty) = (power(cx, scalars[0], scalars[1], llvm::mul)?, cx.ty(scalars[0]));
        let [zero, one] = [0, 1].map(|number| llvm::int(cx, ty, number));
        let size = llvm::intr_abs(cx, scalars[0], false);
        let is_large = llvm::icmp(cx, IntPredicate::Ne, size, one);
        let vanishes = llvm::and(cx, is_negative, is_large);
        Ok(llvm::select(cx, vanishes, zero, result))
    })
}

/// LLVM's intrinsic takes only one exponent, of 32 bits.
fn lower_float_power(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(cx.ty(operands[1]) != Type::I32, "the intrinsic does this");
    per_scalar(cx, op, &operands, |cx, scalars| {
        let ((result, is_negative), ty) = (power(cx, scalars[0], scalars[1], llvm::fmul)?, cx.ty(scalars[0]));
        let one = llvm::constant(cx, terrace_ir::Attr::number(ty, 1));
        let inverse = llvm::fdiv(cx, one, result);
        Ok(llvm::select(cx, is_negative, inverse, result))
    })
}

//! `device-expand-math`: the functions that the host takes from libm.
//!
//! OpenCL has most. PTX has none, so there they all become arithmetic, and the code needs no libdevice.

mod formulas;
mod reduction;

use terrace_dialects::{arith, math, vector};
use terrace_ir::{Attr, Body, Builder, NewOp, Op, OpKind, Point, Result, Scope, Type, Value, Values, View};
use terrace_lower::arith::formula::evaluate;
use terrace_lower::support;

use super::refusal;
use crate::DeviceKind;

/// The functions that llc gives to OpenCL by itself, in `f32` and `f64`.
const INTRINSICS: [OpKind; 16] = [
    math::Exp::KIND,
    math::Exp2::KIND,
    math::Log::KIND,
    math::Log2::KIND,
    math::Log10::KIND,
    math::PowF::KIND,
    math::Sin::KIND,
    math::Cos::KIND,
    math::Tan::KIND,
    math::Asin::KIND,
    math::Acos::KIND,
    math::Atan::KIND,
    math::Atan2::KIND,
    math::Sinh::KIND,
    math::Cosh::KIND,
    math::Tanh::KIND,
];

/// Those that are called by their names in OpenCL.
const BUILTINS: [(OpKind, &str); 5] = [
    (math::Asinh::KIND, "asinh"),
    (math::Acosh::KIND, "acosh"),
    (math::Atanh::KIND, "atanh"),
    (math::Cbrt::KIND, "cbrt"),
    (arith::RemF::KIND, "fmod"),
];

/// Those that are formulas on any device.
const FORMULAS: [OpKind; 5] =
    [math::Erf::KIND, math::Erfc::KIND, math::ExpM1::KIND, math::Log1p::KIND, math::SinCos::KIND];

fn is_function(kind: OpKind) -> bool {
    INTRINSICS.contains(&kind) || FORMULAS.contains(&kind) || BUILTINS.iter().any(|builtin| builtin.0 == kind)
}

fn must_be_expanded(ir: &Body, op: Op, device: DeviceKind) -> bool {
    let (kind, Some(ty)) = (ir.kind(op), ir.result_types(op).first()) else { return false };
    let element = ty.element_or_self();
    if kind == math::FPowI::KIND {
        return ir.ty(ir.operands(op)[1]).element_or_self() == Type::I32;
    }
    if kind == arith::MulSIExtended::KIND || kind == arith::MulUIExtended::KIND {
        return device == DeviceKind::Spir && [Type::I64, Type::INDEX].contains(&element);
    }
    let is_builtin = device == DeviceKind::Spir && INTRINSICS.contains(&kind) && element.bit_width() >= Some(32);
    is_function(kind) && !is_builtin
}

pub(super) fn expand(ir: &mut Body, scope: Scope<'_>, device: DeviceKind) -> Result {
    let mut pending: Vec<Op> = ir.walk(ir.root()).filter(|&op| must_be_expanded(ir, op, device)).collect();
    while let Some(op) = pending.pop() {
        let (loc, mark, ty) = (ir.loc(op), ir.ops_made(), ir.result_types(op)[0]);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        let is_wide = ty.element_or_self().bit_width() > Some(64);
        if is_wide || ty.is_shaped() && ty.as_vector().is_none_or(|vector| vector.is_scalable()) {
            return Err(refusal(b, op, format_args!("it has no type '{ty}'")));
        }
        let results = if ty.is_vector() { unroll(b, op) } else { expand_scalar(b, op, device) };
        b.replace_op(op, &results);
        pending.extend(ir.ops_made_since(mark).filter(|&new| !ir.is_erased(new) && must_be_expanded(ir, new, device)));
    }
    Ok(())
}

/// An op like `op`, on `operands`, whose results are of `ty`.
fn rebuild(b: &mut Builder<'_>, op: Op, operands: &[Value], ty: Type) -> Values {
    let (props, result_types) = (&b.props(op).to_vec(), &vec![ty; b.results(op).len()]);
    let new = b.create(&NewOp { operands, result_types, props, ..NewOp::of(b.kind(op)) });
    b.results(new).into()
}

/// `op` on each row of its vectors.
fn unroll(b: &mut Builder<'_>, op: Op) -> Values {
    let (ty, operands) = (b.result_types(op)[0], Values::from_slice(b.operands(op)));
    let positions = match ty.shape().and_then(|shape| shape.first()) {
        Some(&rows) => (0..rows).map(|row| vec![row]).collect(),
        None => vec![vec![]],
    };
    let mut results = Values::from_elem(arith::constant(b, Attr::number(ty, 0)), b.results(op).len());
    for position in positions {
        let rows: Values = operands.iter().map(|&operand| vector::extract_at(b, operand, &position)).collect();
        let row_type = b.ty(rows[0]);
        for (result, row) in results.iter_mut().zip(rebuild(b, op, &rows, row_type)) {
            *result = vector::insert_at(b, row, *result, &position);
        }
    }
    results
}

/// Builds the results of `op`, perhaps with ops that must be expanded in their turn.
fn expand_scalar(b: &mut Builder<'_>, op: Op, device: DeviceKind) -> Values {
    let (kind, ty, operands) = (b.kind(op), b.result_types(op)[0], Values::from_slice(b.operands(op)));
    if kind == math::FPowI::KIND {
        // Only this width of exponent would become a call.
        let exponent = arith::extsi(b, operands[1], Type::I64);
        return rebuild(b, op, &[operands[0], exponent], ty);
    }
    if !ty.is_float() {
        return formulas::wide_product(b, [operands[0], operands[1]], kind == arith::MulSIExtended::KIND);
    }
    if ty.bit_width() < Some(32) {
        let wide: Values = operands.iter().map(|&operand| arith::extf(b, operand, Type::F32)).collect();
        return rebuild(b, op, &wide, Type::F32).into_iter().map(|result| arith::truncf(b, result, ty)).collect();
    }
    if kind == math::SinCos::KIND {
        return Values::from_slice(&[math::sin(b, operands[0]), math::cos(b, operands[0])]);
    }
    let result = match device {
        DeviceKind::Spir if BUILTINS.iter().any(|builtin| builtin.0 == kind) => call_builtin(b, kind, &operands),
        _ => as_arithmetic(b, op),
    };
    Values::from_slice(&[result])
}

fn call_builtin(b: &mut Builder<'_>, kind: OpKind, operands: &[Value]) -> Value {
    let (_, name) = BUILTINS.into_iter().find(|builtin| builtin.0 == kind).expect("the other functions are intrinsics");
    let (name, ty) = (format!("__spirv_ocl_{name}"), b.ty(operands[0]));
    let parameters = if ty == Type::F32 { "f" } else { "d" }.repeat(operands.len());
    support::call(b, format!("_Z{}{name}{parameters}", name.len()).as_str().into(), operands, ty)
}

fn as_arithmetic(b: &mut Builder<'_>, op: Op) -> Value {
    let (kind, operands) = (b.kind(op), Values::from_slice(b.operands(op)));
    if kind == arith::RemF::KIND {
        return reduction::remainder(b, operands[0], operands[1]);
    }
    if kind == math::Sin::KIND || kind == math::Cos::KIND {
        return reduction::sine(b, op);
    }
    if let Some(results) = terrace_optimize::expand_math_op(b, op) {
        return results[0];
    }
    // These are rare, so they are written once, for `f64`.
    let ty = b.ty(operands[0]);
    evaluate(b, [operands[0], operands[operands.len() - 1]], |operands| {
        formulas::function(kind, operands.map(|operand| operand.to_float(Type::F64))).to_float(ty)
    })
}

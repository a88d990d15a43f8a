//! A complex number as a struct of its two parts.

use terrace_dialects::complex::{self, Abs, Binary, Bitcast, Constant, Create, Div, Mul, ToFloat};
use terrace_dialects::llvm;
use terrace_ir::{Attr, Body, Context, Op, Result, Type, Value, View};
use terrace_rewrite::{
    Conversion, ConversionSet, Legality, Pass, PassInfo, PassOptions, Rewritten, conversions, convert,
    on_each_body_with,
};

use super::emitter::{Emitter, Parts};
use super::{division, range_option, wants_improved_range};
use crate::llvm::{Cx, LlvmTypes, one_to_one};

/// The ops that upstream converts directly. Its `abs` and `div` overflow sooner than those of [`super::TO_STANDARD`].
pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    lower_by_part::<llvm::FAdd> => [complex::Add],
    lower_by_part::<llvm::FSub> => [complex::Sub],
    lower_part => [complex::Re, complex::Im],
    lower_abs,
    lower_constant,
    lower_create,
    lower_div,
    lower_mul,
];

/// What upstream has no conversion for.
pub const REMAINING_TO_LLVM: &[Conversion<LlvmTypes>] = conversions![lower_bitcast];

pub static PASS: PassInfo = PassInfo {
    options: &[range_option("basic")],
    ..PassInfo::new("convert-complex-to-llvm", "Convert the complex dialect to llvm", create_pass)
};

fn create_pass(options: &PassOptions, _: &Context) -> Result<Pass> {
    const IMPROVED_RANGE: &[Conversion<LlvmTypes>] = conversions![lower_div_in_improved_range];
    let conversions = ConversionSet::new([if wants_improved_range(options)? { IMPROVED_RANGE } else { &[] }, TO_LLVM]);
    Ok(on_each_body_with(
        |ir, scope| LlvmTypes::default().with_layout(scope, ir),
        move |ir, scope, types| convert(ir, scope, types, &conversions, &legality),
    ))
}

fn legality(ir: &Body, op: Op) -> Legality {
    if *ir.kind(op).dialect() == complex::DIALECT { Legality::Illegal } else { crate::llvm::legality(ir, op) }
}

/// Declines a complex number of floats that LLVM only has the bits of.
fn require_llvm_parts(cx: &Cx<'_>, whole: Value) -> Result {
    match cx.ty(whole).as_complex() {
        Some(part) if part.is_float() && !llvm::is_float(part) => {
            Err(cx.unsupported(format_args!("'{}'", cx.ty(whole))))
        }
        _ => Ok(()),
    }
}

fn fill(cx: &mut Cx<'_>, empty: Value, (re, im): Parts) -> Value {
    let half = llvm::insertvalue(cx, empty, re, &[0]);
    llvm::insertvalue(cx, half, im, &[1])
}

fn lower_constant(op: Constant, _: Constant, cx: &mut Cx<'_>) -> Result<Rewritten> {
    require_llvm_parts(cx, op.result)?;
    one_to_one(cx, op.id, &[], llvm::Constant::KIND, Some(Attr::array(op.value)))
}

fn lower_create(op: Create, new: Create, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converted_type(op.result)?;
    let empty = llvm::mlir_poison(cx, ty);
    let whole = fill(cx, empty, (new.real, new.imaginary));
    Ok(cx.replace(op, whole))
}

fn lower_part(op: ToFloat, new: ToFloat, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let position = i64::from(cx.is::<complex::Im>(op.id));
    let part = llvm::extractvalue(cx, new.operand, &[position]);
    Ok(cx.replace(op.id, part))
}

fn lower_abs(op: Abs, new: Abs, cx: &mut Cx<'_>) -> Result<Rewritten> {
    require_llvm_parts(cx, op.operand)?;
    let mut e = Emitter::new(cx, op.id);
    let (re, im) = e.split(new.operand);
    let norm = e.sum_of_products([re, re], [im, im]);
    let modulus = e.strict().apply::<llvm::Sqrt>(&[norm]);
    e.finish(modulus)
}

fn lower_binary(
    op: Binary,
    new: Binary,
    cx: &mut Cx<'_>,
    formula: fn(&mut Emitter<'_, '_, LlvmTypes>, Parts, Parts) -> Parts,
) -> Result<Rewritten> {
    require_llvm_parts(cx, op.result)?;
    let ty = cx.ty(new.lhs);
    let mut e = Emitter::new(cx, op.id);
    let (lhs, rhs) = (e.split(new.lhs), e.split(new.rhs));
    let empty = llvm::mlir_poison(e.cx, ty);
    let parts = formula(&mut e, lhs, rhs);
    let whole = fill(e.cx, empty, parts);
    e.finish(whole)
}

fn lower_by_part<Scalar: View>(op: Binary, new: Binary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    lower_binary(op, new, cx, |e, (a, b), (c, d)| (e.apply::<Scalar>(&[a, c]), e.apply::<Scalar>(&[b, d])))
}

fn lower_mul(op: Mul, new: Mul, cx: &mut Cx<'_>) -> Result<Rewritten> {
    lower_binary(op.0, new.0, cx, |e, (a, b), (c, d)| {
        (e.difference_of_products([c, a], [d, b]), e.sum_of_products([b, c], [a, d]))
    })
}

fn lower_div(op: Div, new: Div, cx: &mut Cx<'_>) -> Result<Rewritten> {
    lower_binary(op.0, new.0, cx, division::basic)
}

fn lower_div_in_improved_range(op: Div, new: Div, cx: &mut Cx<'_>) -> Result<Rewritten> {
    lower_binary(op.0, new.0, cx, division::improved)
}

/// Goes through a vector of the two parts, which LLVM casts as if it were in memory.
fn lower_bitcast(op: Bitcast, new: Bitcast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (from, to) = (cx.ty(op.input), cx.ty(op.result));
    let part = from.as_complex().or(to.as_complex()).expect("a cast that changes nothing has been folded");
    let (pair, ty) = (Type::vector(&[2], cx.convert_type(part)?), cx.convert_type(to)?);
    let lanes = [0, 1].map(|lane| (lane, llvm::int(cx, Type::I32, lane)));
    let result = if from.as_complex().is_some() {
        let empty = llvm::mlir_poison(cx, pair);
        let vector = lanes.into_iter().fold(empty, |vector, (position, lane)| {
            let part = llvm::extractvalue(cx, new.input, &[position]);
            llvm::insertelement(cx, vector, part, lane)
        });
        llvm::bitcast(cx, vector, ty)
    } else {
        let vector = llvm::bitcast(cx, new.input, pair);
        let parts = lanes.map(|(_, lane)| llvm::extractelement(cx, vector, lane));
        let empty = llvm::mlir_poison(cx, ty);
        fill(cx, empty, parts.into())
    };
    Ok(cx.replace(op, result))
}

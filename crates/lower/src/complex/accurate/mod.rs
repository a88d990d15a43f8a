//! The complex functions of `terrace lower`, which are accurate where upstream's formulas cancel or overflow.
//!
//! Zeros, infinities and the sides of a cut follow annex G of the C standard. No formula has a branch, so a loop over
//! one can be vectorised. Each holds for any format of 32 bits or more.

mod exponential;
mod number;
mod power;
mod quotient;
mod trigonometry;

use std::cell::RefCell;

use terrace_dialects::arith::{self, FastMath};
use terrace_dialects::complex;
use terrace_ir::{Builder, Op, OpKind, Result, Type, Value, Values, View, ensure};
use terrace_rewrite::{Conversion, KeepTypes, Rewritten, conversions};

use super::Cx;
use crate::arith::formula::{Emit, Term};
use number::Complex;

enum Formula {
    Real(for<'a> fn(Complex<'a>) -> Term<'a>),
    Unary(for<'a> fn(Complex<'a>) -> Complex<'a>),
    Binary(for<'a> fn(Complex<'a>, Complex<'a>) -> Complex<'a>),
}

macro_rules! formulas {
    ($($op:ident: $formula:expr,)*) => {
        static FORMULAS: &[(OpKind, Formula)] = &[$((complex::$op::KIND, $formula)),*];

        /// Tried before [`super::TO_STANDARD`]. They compute on `f32` as `f64`, which all but rounds the result correctly.
        pub const ACCURATE: &[Conversion<KeepTypes>] = conversions![lower::<64> => [$(complex::$op),*]];

        /// As [`ACCURATE`], for a device that may lack `f64`.
        pub const ACCURATE_IN_F32: &[Conversion<KeepTypes>] = conversions![lower::<32> => [$(complex::$op),*]];
    };
}

formulas! {
    Abs: Formula::Real(number::abs),
    Atan2: Formula::Binary(trigonometry::atan2),
    Cos: Formula::Unary(trigonometry::cos),
    Div: Formula::Binary(quotient::divide),
    Exp: Formula::Unary(exponential::exp),
    ExpM1: Formula::Unary(exponential::expm1),
    Log: Formula::Unary(exponential::log),
    Log1p: Formula::Unary(exponential::log1p),
    Pow: Formula::Binary(power::pow),
    PowI: Formula::Binary(power::pow),
    Rsqrt: Formula::Unary(power::rsqrt),
    Sign: Formula::Unary(quotient::sign),
    Sin: Formula::Unary(trigonometry::sin),
    Sqrt: Formula::Unary(power::sqrt),
    Tan: Formula::Unary(trigonometry::tan),
    Tanh: Formula::Unary(trigonometry::tanh),
}

/// Computes in floats of `WIDTH` bits, or in those of the operands if they are wider.
fn lower<const WIDTH: u32>(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let flags = cx.attr(op, "fastmath").and_then(FastMath::from_attr).unwrap_or_default();
    ensure!(!flags.contains(FastMath::AFN), "its flags allow a shorter formula");
    let (kind, ty) = (cx.kind(op), cx.ty(operands[0]));
    let own = ty.as_complex().expect("the op is verified");
    let narrowest = if WIDTH == 32 { Type::F32 } else { Type::F64 };
    let computed = if own.bit_width() < Some(WIDTH) { narrowest } else { own };
    let builder: RefCell<&mut Builder<'_>> = RefCell::new(cx);
    let z = operand(&builder, operands[0], computed);
    let join = |Complex { re, im }: Complex<'_>| {
        let (re, im) = (re.to_float(own), im.to_float(own));
        re.build(|b| complex::create(b, re.value, im.value, ty)).value
    };
    let result = match FORMULAS.iter().find(|entry| entry.0 == kind).expect("the two lists have the same ops").1 {
        Formula::Real(formula) => formula(z).to_float(own).value,
        Formula::Unary(formula) => join(formula(z)),
        Formula::Binary(formula) => join(formula(z, operand(&builder, operands[1], computed))),
    };
    Ok(cx.replace(op, result))
}

/// A complex number, or the integer exponent of `complex.powi`, with parts of type `float`.
fn operand(builder: &dyn Emit, value: Value, float: Type) -> Complex<'_> {
    let whole = Term::new(builder, value);
    if whole.ty.as_complex().is_none() {
        let re = whole.build(|b| arith::sitofp(b, value, float));
        return Complex { re, im: re.number(0.0) };
    }
    let [re, im] = [complex::re, complex::im].map(|part| whole.build(|b| part(b, value)).to_float(float));
    Complex { re, im }
}

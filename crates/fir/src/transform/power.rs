//! Complex powers, through the library functions that Flang uses, so that results agree to the last bit.

use terrace_dialects::complex;
use terrace_ir::{Builder, Op, Result, Type};

use super::call_library;
use crate::ops as fir;

pub fn expand_power(b: &mut Builder<'_>, op: Op) -> Result {
    let (base, mut exponent, ty) = (b.operands(op)[0], b.operands(op)[1], b.result_types(op)[0]);
    let (by_complex, by_integer) = match ty.as_complex() {
        Some(Type::F32) => ("cpowf", "_FortranAcpow"),
        Some(Type::F64) => ("cpow", "_FortranAzpow"),
        Some(Type::F80) => ("cpowl", "_FortranAcxpow"),
        Some(Type::F128) => ("_FortranACPowF128", "_FortranAcqpow"),
        _ => return Ok(()),
    };
    let name = if b.is::<complex::Pow>(op) {
        by_complex.to_owned()
    } else {
        let (width, suffix) = if b.ty(exponent).int_width() <= Some(32) { (Type::I32, 'i') } else { (Type::I64, 'k') };
        exponent = fir::cast(b, exponent, width);
        format!("{by_integer}{suffix}")
    };
    let power = call_library(b, &name, &[base, exponent], Some(ty));
    b.replace_op(op, power.as_slice());
    Ok(())
}

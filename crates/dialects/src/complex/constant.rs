//! Complex constants, as an op and as an attribute.

use terrace_ir::class::{AnyComplex, ArrayAttr};
use terrace_ir::{Attr, AttrDef, Builder, Params, Parser, Printer, Result, Type, Value, bail, emit, ensure, ops};

use super::DIALECT;
use crate::arith;

ops! {
    /// A real and an imaginary part, both floats or both integers.
    ///
    ///     %i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
    #[op("complex.constant", traits(Pure), constant = |op, _| Attr::array(op.value))]
    #[op(verify = |op, v| check_parts(op.value, v.ty(op.result)))]
    #[format("$value attr-dict `:` type($result)")]
    struct Constant {
        value: Prop<ArrayAttr>,
        #[ssa("cst")]
        result: Def<AnyComplex>,
    }
}

fn check_parts(parts: &[Attr], ty: Type) -> Result {
    ensure!(parts.len() == 2, "the value must have two parts, but has {}", parts.len());
    for part in parts {
        ensure!(part.as_bit_pattern().is_some(), "each part must be a float or an integer");
        ensure!(part.ty() == ty.as_complex(), "each part must have the element type of '{ty}'");
    }
    Ok(())
}

pub(super) fn materialize(b: &mut Builder<'_>, attr: Attr, ty: Type) -> Option<Value> {
    match attr.as_array() {
        Some(parts) => check_parts(parts, ty).is_ok().then(|| constant(b, parts, ty)),
        None => arith::materialize(b, attr, ty),
    }
}

/// `#complex.number<:f64 1.0, 2.0> : complex<f64>`. It holds the type of its parts, and the two parts.
pub static NUMBER: AttrDef = AttrDef { print: print_number, ..AttrDef::new("complex", "number", parse_number) };

fn parse_number(p: &mut Parser<'_>) -> Result<Attr> {
    let number = p.angled(|p| {
        let ty = p.colon_type()?;
        ensure!(ty.is_float(), "the parts of a complex number must be floats, not '{ty}'");
        let real = parse_part(p, ty)?;
        p.expect(",")?;
        let imaginary = parse_part(p, ty)?;
        Ok(Attr::dialect(&NUMBER, Params { types: &[ty], attrs: &[Some(real), Some(imaginary)], ints: &[] }))
    })?;
    // The parts decide the type, whatever is written here.
    if p.eat(":") {
        p.ty()?;
    }
    Ok(number)
}

fn parse_part(p: &mut Parser<'_>, ty: Type) -> Result<Attr> {
    match p.attr_of_type(ty)? {
        part if part.as_float().is_some() && part.ty() == Some(ty) => Ok(part),
        _ => bail!("expected a number of type '{ty}'"),
    }
}

fn print_number(number: Attr, p: &mut Printer<'_>) {
    let Some(Params { types: &[ty], attrs: parts, .. }) = number.params(&NUMBER) else { return };
    emit!(p, "<:", ty, " ");
    p.separated(parts.iter().flatten(), |p, &part| p.attr_without_type(part));
    emit!(p, "> : ", Type::complex(ty));
}

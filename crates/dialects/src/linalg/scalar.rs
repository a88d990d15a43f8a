//! The bodies that named ops imply.

use std::cmp::Ordering::{Greater, Less};

use terrace_ir::{Attr, Builder, Result, Type, Value, bail, ensure};

use super::ElementwiseKind::{self, *};
use crate::{arith, complex, linalg, math};

/// What a structured op computes from its inputs `a`, `b`, ... and its output `out`.
#[derive(Clone, Copy)]
pub(super) enum Recipe {
    /// The body is in the text.
    Written,
    /// `a`.
    Convert,
    /// The function of all inputs. It is the only recipe that does not convert them to the output's type.
    Apply(ElementwiseKind),
    /// `out + a * b`.
    MultiplyAdd,
    /// `out + (a - c) * (b - d)`.
    Quantized,
    /// The function of `out` and `a`.
    Pool(ElementwiseKind),
    /// A number between `a` and `b`, from the position and the seed `c`.
    Random,
}

impl Recipe {
    pub fn input_count(self) -> Option<usize> {
        match self {
            Self::Written => None,
            Self::Convert => Some(1),
            Self::Apply(function) => Some(function.arity()),
            Self::MultiplyAdd | Self::Pool(_) => Some(2),
            Self::Random => Some(3),
            Self::Quantized => Some(4),
        }
    }

    /// Builds the new element of the output. `elements` has one for each operand.
    pub fn build(self, b: &mut Builder<'_>, elements: &[Value], unsigned: bool) -> Result<Value> {
        let (&out, inputs) = elements.split_last().expect("the op has an output");
        let ty = b.ty(out);
        let product = match self {
            Self::Written | Self::Convert => return convert(b, inputs[0], ty, unsigned),
            Self::Apply(function) => return apply(b, function, inputs),
            Self::Random => return random(b, inputs, ty),
            Self::Pool(function) => {
                let is_unsigned = matches!(function, MaxUnsigned | MinUnsigned);
                ensure!(!is_unsigned || !ty.is_float(), "cannot compare floats as unsigned");
                let element = convert(b, inputs[0], ty, is_unsigned)?;
                return apply(b, function, &[out, element]);
            }
            Self::MultiplyAdd => [convert(b, inputs[0], ty, unsigned)?, convert(b, inputs[1], ty, unsigned)?],
            Self::Quantized => {
                let mut centred = |side: usize| {
                    let pair = [convert(b, inputs[side], ty, false)?, convert(b, inputs[side + 2], ty, false)?];
                    apply(b, Sub, &pair)
                };
                [centred(0)?, centred(1)?]
            }
        };
        let product = apply(b, Mul, &product)?;
        apply(b, Add, &[out, product])
    }
}

fn convert(b: &mut Builder<'_>, value: Value, to: Type, unsigned: bool) -> Result<Value> {
    let from = b.ty(value);
    if from == to {
        return Ok(value);
    }
    if let Some(part) = to.as_complex().filter(|part| part.is_float()) {
        let (real, imaginary) = if from.as_complex().is_some_and(Type::is_float) {
            let (real, imaginary) = (complex::re(b, value), complex::im(b, value));
            (convert(b, real, part, unsigned)?, convert(b, imaginary, part, unsigned)?)
        } else {
            (convert(b, value, part, unsigned)?, arith::number(b, part, 0))
        };
        return Ok(complex::create(b, real, imaginary, to));
    }
    let kinds = (from.is_int(), from.is_float(), to.is_int(), to.is_float());
    let build = match (kinds, to.bit_width().cmp(&from.bit_width()), unsigned) {
        _ if from == Type::INDEX && to.is_int() => arith::index_cast,
        ((true, _, true, _), Greater, false) => arith::extsi,
        ((true, _, true, _), Greater, true) => arith::extui,
        ((true, _, true, _), Less, _) => arith::trunci,
        ((true, _, _, true), _, false) => arith::sitofp,
        ((true, _, _, true), _, true) => arith::uitofp,
        ((_, true, true, _), _, false) => arith::fptosi,
        ((_, true, true, _), _, true) => arith::fptoui,
        ((_, true, _, true), Greater, _) => arith::extf,
        ((_, true, _, true), Less, _) => arith::truncf,
        _ => bail!("cannot convert '{from}' to '{to}'"),
    };
    Ok(build(b, value, to))
}

fn apply(b: &mut Builder<'_>, function: ElementwiseKind, inputs: &[Value]) -> Result<Value> {
    let ty = b.ty(inputs[inputs.len() - 1]);
    let result = match *inputs {
        [x] if ty.is_float() => unary(b, function, x),
        [x, y] if b.ty(x) == ty => binary(function, ty).map(|build| build(b, x, y)),
        [condition, x, y] if b.ty(x) == ty => Some(arith::select(b, condition, x, y)),
        _ => None,
    };
    let Some(result) = result else {
        let types: Vec<_> = inputs.iter().map(|&input| format!("'{}'", b.ty(input))).collect();
        bail!("cannot apply '{}' to {}", function.keyword(), types.join(" and "))
    };
    Ok(result)
}

fn unary(b: &mut Builder<'_>, function: ElementwiseKind, x: Value) -> Option<Value> {
    Some(match function {
        Exp => math::exp(b, x),
        Log => math::log(b, x),
        Abs => math::absf(b, x),
        Ceil => math::ceil(b, x),
        Floor => math::floor(b, x),
        NegF => arith::negf(b, x),
        Round => math::round(b, x),
        Sqrt => math::sqrt(b, x),
        Rsqrt => math::rsqrt(b, x),
        Square => arith::mulf(b, x, x),
        Tanh => math::tanh(b, x),
        Erf => math::erf(b, x),
        Reciprocal => {
            let one = arith::number(b, b.ty(x), 1);
            arith::divf(b, one, x)
        }
        _ => return None,
    })
}

fn binary(function: ElementwiseKind, ty: Type) -> Option<fn(&mut Builder<'_>, Value, Value) -> Value> {
    Some(match function {
        Add if ty.is_float() => arith::addf,
        Sub if ty.is_float() => arith::subf,
        Mul if ty.is_float() => arith::mulf,
        Div if ty.is_float() => arith::divf,
        MaxSigned if ty.is_float() => arith::maximumf,
        MinSigned if ty.is_float() => arith::minimumf,
        PowF if ty.is_float() => math::powf,
        Add if ty.as_complex().is_some() => complex::add,
        Sub if ty.as_complex().is_some() => complex::sub,
        Mul if ty.as_complex().is_some() => complex::mul,
        Div if ty.as_complex().is_some() => complex::div,
        _ if !ty.is_int() => return None,
        Add if ty == Type::I1 => arith::ori,
        Mul if ty == Type::I1 => arith::andi,
        Sub | Div | DivUnsigned if ty == Type::I1 => return None,
        Add => arith::addi,
        Sub => arith::subi,
        Mul => arith::muli,
        Div => arith::divsi,
        DivUnsigned => arith::divui,
        MaxSigned => arith::maxsi,
        MinSigned => arith::minsi,
        MaxUnsigned => arith::maxui,
        MinUnsigned => arith::minui,
        _ => return None,
    })
}

/// Two rounds of a linear congruential generator, one for each loop.
fn random(b: &mut Builder<'_>, inputs: &[Value], ty: Type) -> Result<Value> {
    let [min, max, seed] = [inputs[0], inputs[1], inputs[2]];
    let constant = |b: &mut Builder<'_>, number, ty| {
        let wide = arith::number(b, Type::I64, number);
        convert(b, wide, ty, false)
    };
    let offset = constant(b, i32::MAX.into(), Type::F64)?;
    let [column, row] = [1, 0].map(|dim| {
        let counter = linalg::index(b, dim);
        arith::index_cast(b, counter, Type::I32)
    });
    let mut state = seed;
    for counter in [row, column] {
        state = apply(b, Add, &[counter, state])?;
        for (function, number) in [(Mul, 1_103_515_245), (Add, 12_345)] {
            let number = constant(b, number, Type::I32)?;
            state = apply(b, function, &[state, number])?;
        }
    }
    let signed = convert(b, state, Type::F64, false)?;
    let positive = arith::addf(b, offset, signed);
    let range = apply(b, Sub, &[max, min])?;
    let inverse_of_span = arith::constant(b, Attr::float(Type::F64, 2.328_306_4e-10));
    let scale = apply(b, Mul, &[range, inverse_of_span])?;
    let scaled = arith::mulf(b, positive, scale);
    let number = arith::addf(b, scaled, min);
    convert(b, number, ty, false)
}

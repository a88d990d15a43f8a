//! `--legalize-arith`: what `--convert-arith-to-llvm` leaves, as `arith` ops that it converts. LLVM holds a minifloat,
//! one of 8 bits or fewer, as an integer, so those are decoded, computed on as `f32`, and encoded.

use terrace_dialects::arith::{self, FloatPredicate, IntPredicate};
use terrace_dialects::math;
use terrace_ir::{
    Attr, Body, Builder, Float, FloatKind, Mapping, Op, Result, Scope, Traits, Type, Value, Values, View, bail, ensure,
    limits,
};
use terrace_rewrite::{Conversion, ConversionSet, KeepTypes, Legality, Rewritten, conversions, convert};

use super::expand::{Cx, expand_scaling_extf, expand_scaling_truncf};
use super::formula::{Exponent, evaluate};
use super::narrow_floats::{constants, ints, resize_float, to_exponent};
use super::rounding::{self, truncate_to_odd};

const CONVERSIONS: &[Conversion<KeepTypes>] = conversions![
    add_with_carry,
    wide_product => [arith::MulSIExtended, arith::MulUIExtended],
    expand_scaling_extf => [arith::ScalingExtF],
    expand_scaling_truncf => [arith::ScalingTruncF],
    extend_minifloat,
    truncate_to_minifloat,
    fuse_minifloat,
    compute_as_f32 => [
        arith::AddF, arith::SubF, arith::MulF, arith::DivF, arith::RemF, arith::NegF, arith::CmpF, arith::MaximumF,
        arith::MinimumF, arith::MaxNumF, arith::MinNumF, arith::SIToFP, arith::UIToFP, arith::FPToSI, arith::FPToUI,
        math::AbsF, math::Acos, math::Acosh, math::Asin, math::Asinh, math::Atan, math::Atan2, math::Atanh, math::Cbrt,
        math::Ceil, math::ClampF, math::CopySign, math::Cos, math::Cosh, math::Erf, math::Erfc, math::Exp, math::Exp2,
        math::ExpM1, math::Floor, math::FPowI, math::IsFinite, math::IsInf, math::IsNaN, math::Log,
        math::Log10, math::Log1p, math::Log2, math::PowF, math::Round, math::RoundEven, math::Rsqrt, math::Sin,
        math::Sinh, math::Sqrt, math::Tan, math::Tanh, math::Trunc,
    ],
];

/// Whether `ty` is a float of 8 bits or fewer, or has such elements.
#[inline]
fn is_minifloat(ty: Type) -> bool {
    ty.element_or_self().is_float() && ty.element_or_self().bit_width() <= Some(8)
}

#[inline]
fn is_unusual_type(ty: Type) -> bool {
    let is_common = matches!(ty, Type::I1 | Type::I32 | Type::I64 | Type::INDEX | Type::F32 | Type::F64);
    !is_common && (is_minifloat(ty) || rounding::concerns(ty) || (ty.is_vector() && ty.rank() > Some(1)))
}

fn must_be_expanded(ir: &Body, op: Op) -> bool {
    let is_unusual = || match (ir.operands(op), ir.result_types(op)) {
        (_, [first, _]) => first.rank() > Some(1),
        (&[first, ..], &[result]) => is_minifloat(ir.ty(first)) || is_minifloat(result),
        _ => false,
    };
    let kind = ir.kind(op);
    [arith::ScalingExtF::KIND, arith::ScalingTruncF::KIND].contains(&kind)
        || rounding::must_be_expanded(ir, op)
        || kind.has(Traits::Elementwise) && is_unusual() && CONVERSIONS.iter().any(|conversion| conversion.kind == kind)
}

/// Rewrites the ops that [`super::TO_LLVM`] declines, or that LLVM would round wrongly, as ones that it converts.
pub fn legalize(ir: &mut Body, scope: Scope<'_>) -> Result {
    let is_scaling = |op| [arith::ScalingExtF::KIND, arith::ScalingTruncF::KIND].contains(&ir.kind(op));
    let has_unusual_types = ir.may_have_type(is_unusual_type);
    if !ir.unordered_ops().any(|op| {
        if has_unusual_types { must_be_expanded(ir, op) } else { is_scaling(op) || rounding::is_directed(ir, op) }
    }) {
        return Ok(());
    }
    let legality = |ir: &Body, op| if must_be_expanded(ir, op) { Legality::Illegal } else { Legality::Legal };
    convert(ir, scope, &KeepTypes, &ConversionSet::new([rounding::CONVERSIONS, CONVERSIONS]), &legality)
}

fn add_with_carry(op: arith::AddUIExtended, _: arith::AddUIExtended, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let sum = arith::addi(cx, op.lhs, op.rhs);
    let carry = arith::cmpi(cx, IntPredicate::Ult, sum, op.lhs);
    Ok(cx.replace(op, [sum, carry]))
}

fn wide_product(op: arith::WideProduct, _: arith::WideProduct, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.ty(op.lhs);
    let width = ty.element_or_self().int_width().filter(|width| 2 * width <= limits::INTEGER_WIDTH);
    let Some(width) = width else { bail!("the product has no integer type") };
    let (wide, extend) =
        (ints(cx, op.lhs, 2 * width), if cx.is::<arith::MulSIExtended>(op.id) { arith::extsi } else { arith::extui });
    let [lhs, rhs] = [op.lhs, op.rhs].map(|operand| extend(cx, operand, wide));
    let (product, shift) = (arith::muli(cx, lhs, rhs), arith::number(cx, wide, width.into()));
    let high = arith::shrui(cx, product, shift);
    let halves = [product, high].map(|half| arith::trunci(cx, half, ty));
    Ok(cx.replace(op.id, halves))
}

/// A float format of 8 bits or fewer.
#[derive(Clone, Copy)]
struct Minifloat {
    kind: FloatKind,
    width: u32,
    /// The number of bits in the fraction.
    fraction: u32,
    bias: i64,
}

impl Minifloat {
    fn of(ty: Type) -> Option<Minifloat> {
        let (kind, width) =
            (ty.element_or_self().as_float()?, ty.element_or_self().bit_width().filter(|&width| width <= 8)?);
        let Exponent { shift: fraction, bias } = Exponent::of(kind);
        Some(Minifloat { kind, width, fraction, bias })
    }

    fn sign_bit(self) -> i64 {
        if self.kind == FloatKind::F8E8M0FNU { 0 } else { 1 << (self.width - 1) }
    }

    /// The `f32` for the encoded `bits`. The exponent and fraction are moved into place, and a multiplication
    /// corrects the bias. The few patterns for which that is wrong are picked out one by one.
    fn decode(self, b: &mut Builder<'_>, bits: Value) -> Value {
        let (word, single) = (ints(b, bits, 32), b.ty(bits).with_element(Type::F32));
        let (shift, sign_shift, scale) = (23 - self.fraction, 32 - self.width, 2_f32.powi(127 - self.bias as i32));
        let bits = arith::extui(b, bits, word);
        let [size, sign] = [(!self.sign_bit(), shift), (self.sign_bit(), sign_shift)].map(|(mask, shift)| {
            let [mask, shift] = constants(b, word, [mask, shift.into()]);
            let part = arith::andi(b, bits, mask);
            arith::shli(b, part, shift)
        });
        let placed = arith::ori(b, size, sign);
        let (placed, factor) = (arith::bitcast(b, placed, single), float(b, single, scale.into()));
        (0..1_i64 << self.width).fold(arith::mulf(b, placed, factor), |usual, pattern| {
            let placed = (pattern & !self.sign_bit()) << shift | (pattern & self.sign_bit()) << sign_shift;
            let exact = Float::from_bits(self.kind, pattern as u128).to_f64();
            if exact == f64::from(f32::from_bits(placed as u32) * scale) {
                return usual;
            }
            let (pattern, exact) = (arith::number(b, word, pattern), float(b, single, exact));
            let is_special = arith::cmpi(b, IntPredicate::Eq, bits, pattern);
            arith::select(b, is_special, exact, usual)
        })
    }

    /// The bits of the value nearest to the `f64`, with ties to even.
    fn encode(self, b: &mut Builder<'_>, double: Value) -> Value {
        let (ty, word, dropped) = (b.ty(double), ints(b, double, 64), i64::from(52 - self.fraction));
        let pattern = |number: f64| Float::from_f64(self.kind, number).bits() as i64;
        let size = math::absf(b, double);

        // The last place of `rounder` is worth as much as that of the result, so adding it rounds the size.
        let [least_normal, to_unit, shift] = constants(b, word, [1024 - self.bias, dropped, 52]);
        let bits = arith::bitcast(b, size, word);
        let exponent = arith::shrui(b, bits, shift);
        let exponent = arith::maxsi(b, exponent, least_normal);
        let rounder_bits = arith::addi(b, exponent, to_unit);
        let rounder_bits = arith::shli(b, rounder_bits, shift);
        let rounder = arith::bitcast(b, rounder_bits, ty);
        let sum = arith::addf(b, size, rounder);
        let sum = arith::bitcast(b, sum, word);
        let units = arith::subi(b, sum, rounder_bits);
        let (steps, fraction) = (arith::subi(b, exponent, least_normal), arith::number(b, word, self.fraction.into()));
        let base = arith::shli(b, steps, fraction);
        let rounded = arith::addi(b, base, units);

        let largest = Float::largest(self.kind, false);
        let [top, overflow, nan, zero] =
            constants(b, word, [largest.bits() as i64, pattern(f64::INFINITY), pattern(f64::NAN), 0]);
        let far_beyond = float(b, ty, 2.0 * largest.to_f64());
        let is_huge = arith::cmpf(b, FloatPredicate::Oge, size, far_beyond);
        let is_beyond = arith::cmpi(b, IntPredicate::Ugt, rounded, top);
        let overflows = arith::ori(b, is_huge, is_beyond);
        let bounded = arith::select(b, overflows, overflow, rounded);

        let bits = arith::bitcast(b, double, word);
        let mut is_negative = arith::cmpi(b, IntPredicate::Slt, bits, zero);
        if Float::from_bits(self.kind, self.sign_bit() as u128).is_nan() {
            let is_nonzero = arith::cmpi(b, IntPredicate::Ne, bounded, zero);
            is_negative = arith::andi(b, is_negative, is_nonzero);
        }
        let sign = arith::number(b, word, self.sign_bit());
        let negated = arith::ori(b, bounded, sign);
        let signed = arith::select(b, is_negative, negated, bounded);
        let is_nan = arith::cmpf(b, FloatPredicate::Uno, double, double);
        let (encoded, narrow) = (arith::select(b, is_nan, nan, signed), ints(b, double, self.width));
        arith::trunci(b, encoded, narrow)
    }
}

fn float(b: &mut Builder<'_>, ty: Type, number: f64) -> Value {
    let scalar = Attr::float(ty.element_or_self(), number);
    arith::constant(b, if ty.is_shaped() { Attr::splat(ty, scalar) } else { scalar })
}

fn extend_minifloat(op: arith::ExtF, _: arith::ExtF, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let Some(format) = Minifloat::of(cx.ty(op.input)) else { bail!("LLVM has its type") };
    let (ty, element) = (ints(cx, op.input, format.width), cx.ty(op.result).element_or_self());
    let bits = arith::bitcast(cx, op.input, ty);
    let single = format.decode(cx, bits);
    let result = resize_float(cx, single, element, None);
    Ok(cx.replace(op, result))
}

pub(super) fn truncate_to_minifloat(op: arith::TruncF, _: arith::TruncF, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.ty(op.result);
    let Some(format) = Minifloat::of(ty) else { bail!("LLVM has its type") };
    ensure!(op.rounding.is_none_or(|mode| mode == arith::RoundingMode::ToNearestEven), "it must round to nearest");
    // A scale is the exponent as it stands, as `arith.scaling_truncf` defines it.
    let bits = if format.kind == FloatKind::F8E8M0FNU {
        let single = evaluate(cx, [op.input], |[x]| truncate_to_odd(x, Type::F32));
        to_exponent(cx, single)
    } else {
        let double = evaluate(cx, [op.input], |[x]| truncate_to_odd(x, Type::F64));
        format.encode(cx, double)
    };
    let result = arith::bitcast(cx, bits, ty);
    Ok(cx.replace(op, result))
}

fn fuse_minifloat(op: math::Fma, _: math::Fma, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let result = evaluate(cx, [op.a, op.b, op.c], rounding::fma);
    Ok(cx.replace(op, result))
}

fn compute_as_f32(op: Op, _: Op, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (mut operands, ty) = (Values::from_slice(cx.operands(op)), cx.result_types(op)[0]);
    for operand in &mut operands {
        if is_minifloat(cx.ty(*operand)) {
            *operand = resize_float(cx, *operand, Type::F32, None);
        }
    }
    let wide = cx.copy(op, &mut Mapping::default());
    cx.set_operands(wide, &operands);
    let mut result = cx.result(wide);
    if is_minifloat(ty) {
        cx.set_type(result, ty.with_element(Type::F32));
        result = arith::truncf(cx, result, ty);
    }
    Ok(cx.replace(op, result))
}

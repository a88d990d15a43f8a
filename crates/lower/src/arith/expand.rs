//! Rewriting `arith` ops as simpler ones of the same dialect.

use terrace_dialects::arith::{self, FastMath, FloatBinary, FloatPredicate, IntBinary, IntPredicate};
use terrace_dialects::vector;
use terrace_ir::{Body, Context, FloatKind, Op, Result, Type, Value, ensure};
use terrace_rewrite::{
    Conversion, ConversionSet, KeepTypes, Legality, Lowering, Pass, PassInfo, PassOption, PassOptions, Rewritten,
    conversions, convert, on_each_body,
};

use super::{division, narrow_floats};

pub(super) type Cx<'a> = Lowering<'a, KeepTypes>;

const BF16: PassOption = PassOption::new("include-bf16", "false", "Also expand casts between bf16 and f32");
const F8E8M0: PassOption = PassOption::new("include-f8e8m0", "false", "Also expand casts to and from f8E8M0FNU");
const F4E2M1: PassOption = PassOption::new("include-f4e2m1", "false", "Also expand casts to and from f4E2M1FN");

pub(super) static PASS: PassInfo = PassInfo {
    options: &[BF16, F8E8M0, F4E2M1],
    ..PassInfo::new("arith-expand", "Rewrite arith ops as simpler ones", create)
};

const CONVERSIONS: &[Conversion<KeepTypes>] = conversions![
    division::expand_signed_ceil_div => [arith::CeilDivSI],
    division::expand_unsigned_ceil_div => [arith::CeilDivUI],
    division::expand_floor_div => [arith::FloorDivSI],
    expand_int_extremum => [arith::MaxSI, arith::MaxUI, arith::MinSI, arith::MinUI],
    expand_float_extremum => [arith::MaximumF, arith::MinimumF, arith::MaxNumF, arith::MinNumF],
    expand_scaling_extf => [arith::ScalingExtF],
    expand_scaling_truncf => [arith::ScalingTruncF],
    narrow_floats::expand_extf,
    narrow_floats::expand_truncf,
];

fn create(options: &PassOptions, _: &Context) -> Result<Pass> {
    let [bf16, f8e8m0, f4e2m1] = [options.flag(BF16.name)?, options.flag(F8E8M0.name)?, options.flag(F4E2M1.name)?];
    let is_expanded = move |narrow: Type, wide: Type| match narrow.element_or_self().as_float() {
        Some(FloatKind::BF16) => bf16 && wide.element_or_self() == Type::F32,
        Some(FloatKind::F8E8M0FNU) => f8e8m0,
        Some(FloatKind::F4E2M1FN) => f4e2m1,
        _ => false,
    };
    let conversions = ConversionSet::new([CONVERSIONS]);
    Ok(on_each_body(move |ir, scope| {
        let legality = |ir: &Body, op: Op| {
            let must_go = match *ir.operands(op) {
                [input] if ir.is::<arith::ExtF>(op) => is_expanded(ir.ty(input), ir.result_types(op)[0]),
                [input] if ir.is::<arith::TruncF>(op) => is_expanded(ir.result_types(op)[0], ir.ty(input)),
                _ => conversions.handles(ir.kind(op)),
            };
            match [&arith::DIALECT, &vector::DIALECT].contains(&ir.kind(op).dialect()) {
                _ if must_go => Legality::Illegal,
                true => Legality::Legal,
                false => Legality::Unknown,
            }
        };
        convert(ir, scope, &KeepTypes, &conversions, &legality)
    }))
}

fn expand_int_extremum(op: IntBinary, new: IntBinary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let predicate = match cx.kind(op.id).name {
        "arith.maxsi" => IntPredicate::Sgt,
        "arith.maxui" => IntPredicate::Ugt,
        "arith.minsi" => IntPredicate::Slt,
        _ => IntPredicate::Ult,
    };
    let is_first = arith::cmpi(cx, predicate, new.lhs, new.rhs);
    let result = arith::select(cx, is_first, new.lhs, new.rhs);
    Ok(cx.replace(op, result))
}

fn expand_float_extremum(op: FloatBinary, new: FloatBinary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let is_maximum = cx.is::<arith::MaximumF>(op.id) || cx.is::<arith::MaxNumF>(op.id);
    let keeps_nan = cx.is::<arith::MaximumF>(op.id) || cx.is::<arith::MinimumF>(op.id);
    let is_first =
        arith::cmpf(cx, if is_maximum { FloatPredicate::Ugt } else { FloatPredicate::Ult }, new.lhs, new.rhs);
    let mut first_unless_beaten = arith::select(cx, is_first, new.lhs, new.rhs);
    if keeps_nan && !op.fastmath.contains(FastMath::NSZ) {
        // The two zeros compare as equal, and only their sign bits tell them apart.
        let (ty, width) = (cx.ty(op.result), cx.ty(op.result).element_or_self().bit_width().unwrap_or_default());
        let [lhs, rhs] = [new.lhs, new.rhs].map(|side| arith::bitcast(cx, side, ty.with_element(Type::int(width))));
        let bits = if is_maximum { arith::andi(cx, lhs, rhs) } else { arith::ori(cx, lhs, rhs) };
        let of_equals = arith::bitcast(cx, bits, ty);
        let are_equal = arith::cmpf(cx, FloatPredicate::Oeq, new.lhs, new.rhs);
        first_unless_beaten = arith::select(cx, are_equal, of_equals, first_unless_beaten);
    }
    let suspect = if keeps_nan { new.rhs } else { new.lhs };
    let is_nan = arith::cmpf(cx, FloatPredicate::Uno, suspect, suspect);
    let result = arith::select(cx, is_nan, new.rhs, first_unless_beaten);
    Ok(cx.replace(op, result))
}

/// The power of two in `scale`, as a `ty`.
fn power_of_two(cx: &mut Cx<'_>, mut scale: Value, ty: Type, fastmath: Option<FastMath>) -> Result<Value> {
    let exponent = cx.ty(scale).with_element(Type::float(FloatKind::F8E8M0FNU));
    if cx.ty(scale).element_or_self().bit_width() >= Some(16) {
        scale = arith::TruncF::build(cx, scale, None, fastmath, exponent).result;
    }
    ensure!(cx.ty(scale) == exponent, "its scale must be f8E8M0FNU, or a float of 16 bits or more");
    ensure!(ty.element_or_self().bit_width() > Some(8), "it must compute in more than 8 bits");
    Ok(arith::ExtF::build(cx, scale, fastmath, ty).result)
}

pub(super) fn expand_scaling_extf(op: arith::ScalingExtF, _: arith::ScalingExtF, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.ty(op.result);
    let scale = power_of_two(cx, op.scale, ty, op.fastmath)?;
    let wide = arith::ExtF::build(cx, op.input, op.fastmath, ty).result;
    let result = arith::MulF::build(cx, wide, scale, op.fastmath.unwrap_or_default()).result;
    Ok(cx.replace(op, result))
}

pub(super) fn expand_scaling_truncf(
    op: arith::ScalingTruncF,
    _: arith::ScalingTruncF,
    cx: &mut Cx<'_>,
) -> Result<Rewritten> {
    let (wide, narrow) = (cx.ty(op.input), cx.ty(op.result));
    let scale = power_of_two(cx, op.scale, wide, op.fastmath)?;
    let scaled = arith::DivF::build(cx, op.input, scale, op.fastmath.unwrap_or_default()).result;
    let result = arith::TruncF::build(cx, scaled, op.rounding, op.fastmath, narrow).result;
    Ok(cx.replace(op, result))
}

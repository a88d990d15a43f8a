//! The `math` dialect: the functions of libm, and bit counts.

mod fold;

use terrace_ir::class::{BoolLike, FloatLike, IntLike, bool_like};
use terrace_ir::{Body, Dialect, Float, Int, Op, Rounding, ops};
use terrace_rewrite::{Inlining, MayTrap};

use crate::arith::{self, FastMath};

pub static DIALECT: Dialect = Dialect {
    ops: &[OPS],
    materialize: arith::materialize,
    interfaces: &[&Inlining::OPS, &MayTrap(may_trap)],
    ..Dialect::named("math")
};

/// Zero to a negative power divides by zero.
fn may_trap(ir: &Body, op: Op) -> bool {
    ir.view::<IPowI>(op).is_some_and(|op| ir.constant_int(op.rhs).is_none_or(|exponent| exponent.is_negative()))
}

ops! {
    #[op(traits(Pure, Elementwise))]
    #[format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")]
    struct FloatUnary<T: FloatLike> {
        operand: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    #[op(traits(Pure, Elementwise))]
    #[format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")]
    struct FloatBinary<T: FloatLike> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    #[op(traits(Pure, Elementwise))]
    #[format("$operand attr-dict `:` type($result)")]
    struct IntUnary<T: IntLike> {
        operand: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure, Elementwise))]
    #[format("$operand attr-dict `:` type($operand)")]
    struct Classification {
        operand: Operand<FloatLike>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        #[ty(bool_like(operand))]
        result: Def<BoolLike>,
    }

    /// The absolute value.
    ///
    ///     %r = math.absf %a : f32
    #[op("math.absf", fold = |op, f| fold::exact(op.0, f, Float::abs))]
    struct AbsF(FloatUnary);

    /// Rounds up.
    ///
    ///     %r = math.ceil %a : f32
    #[op("math.ceil", fold = |op, f| fold::round(op.0, f, Rounding::Upward))]
    struct Ceil(FloatUnary);

    /// Rounds down.
    ///
    ///     %r = math.floor %a : f32
    #[op("math.floor", fold = |op, f| fold::round(op.0, f, Rounding::Downward))]
    struct Floor(FloatUnary);

    /// Rounds to the nearest integer, and halves away from zero.
    ///
    ///     %r = math.round %a : f32
    #[op("math.round", fold = |op, f| fold::libm(op.0, f, f32::round, f64::round))]
    struct Round(FloatUnary);

    /// Rounds to the nearest integer, and halves to the even one.
    ///
    ///     %r = math.roundeven %a : f32
    #[op("math.roundeven", fold = |op, f| fold::libm(op.0, f, f32::round_ties_even, f64::round_ties_even))]
    struct RoundEven(FloatUnary);

    /// Rounds toward zero.
    ///
    ///     %r = math.trunc %a : f32
    #[op("math.trunc", fold = |op, f| fold::libm(op.0, f, f32::trunc, f64::trunc))]
    struct Trunc(FloatUnary);

    /// The square root.
    ///
    ///     %r = math.sqrt %a : f32
    #[op("math.sqrt", fold = |op, f| fold::non_negative(op.0, f, 0.0, f32::sqrt, f64::sqrt))]
    struct Sqrt(FloatUnary);

    /// One over the square root.
    ///
    ///     %r = math.rsqrt %a : f32
    #[op("math.rsqrt")]
    struct Rsqrt(FloatUnary);

    /// The cube root.
    ///
    ///     %r = math.cbrt %a : f32
    #[op("math.cbrt")]
    struct Cbrt(FloatUnary);

    /// e to the power of the operand.
    ///
    ///     %r = math.exp %a : f32
    #[op("math.exp", fold = |op, f| fold::libm(op.0, f, f32::exp, f64::exp))]
    struct Exp(FloatUnary);

    /// Two to the power of the operand.
    ///
    ///     %r = math.exp2 %a : f32
    #[op("math.exp2", fold = |op, f| fold::libm(op.0, f, f32::exp2, f64::exp2))]
    struct Exp2(FloatUnary);

    /// `exp(x) - 1`, accurate near zero.
    ///
    ///     %r = math.expm1 %a : f32
    #[op("math.expm1", fold = |op, f| fold::libm(op.0, f, f32::exp_m1, f64::exp_m1))]
    struct ExpM1(FloatUnary);

    /// The natural logarithm.
    ///
    ///     %r = math.log %a : f32
    #[op("math.log", fold = |op, f| fold::non_negative(op.0, f, 0.0, f32::ln, f64::ln))]
    struct Log(FloatUnary);

    /// The logarithm to base 2.
    ///
    ///     %r = math.log2 %a : f32
    #[op("math.log2", fold = |op, f| fold::non_negative(op.0, f, 0.0, f32::log2, f64::log2))]
    struct Log2(FloatUnary);

    /// The logarithm to base 10.
    ///
    ///     %r = math.log10 %a : f32
    #[op("math.log10", fold = |op, f| fold::non_negative(op.0, f, 0.0, f32::log10, f64::log10))]
    struct Log10(FloatUnary);

    /// `log(1 + x)`, accurate near zero.
    ///
    ///     %r = math.log1p %a : f32
    #[op("math.log1p", fold = |op, f| fold::non_negative(op.0, f, 1.0, f32::ln_1p, f64::ln_1p))]
    struct Log1p(FloatUnary);

    /// The sine.
    ///
    ///     %r = math.sin %a : f32
    #[op("math.sin", fold = |op, f| fold::libm(op.0, f, f32::sin, f64::sin))]
    struct Sin(FloatUnary);

    /// The cosine.
    ///
    ///     %r = math.cos %a : f32
    #[op("math.cos", fold = |op, f| fold::libm(op.0, f, f32::cos, f64::cos))]
    struct Cos(FloatUnary);

    /// The tangent.
    ///
    ///     %r = math.tan %a : f32
    #[op("math.tan", fold = |op, f| fold::libm(op.0, f, f32::tan, f64::tan))]
    struct Tan(FloatUnary);

    /// The inverse sine.
    ///
    ///     %r = math.asin %a : f32
    #[op("math.asin", fold = |op, f| fold::libm(op.0, f, f32::asin, f64::asin))]
    struct Asin(FloatUnary);

    /// The inverse cosine.
    ///
    ///     %r = math.acos %a : f32
    #[op("math.acos", fold = |op, f| fold::libm(op.0, f, f32::acos, f64::acos))]
    struct Acos(FloatUnary);

    /// The inverse tangent.
    ///
    ///     %r = math.atan %a : f32
    #[op("math.atan", fold = |op, f| fold::libm(op.0, f, f32::atan, f64::atan))]
    struct Atan(FloatUnary);

    /// The hyperbolic sine.
    ///
    ///     %r = math.sinh %a : f32
    #[op("math.sinh", fold = |op, f| fold::libm(op.0, f, f32::sinh, f64::sinh))]
    struct Sinh(FloatUnary);

    /// The hyperbolic cosine.
    ///
    ///     %r = math.cosh %a : f32
    #[op("math.cosh", fold = |op, f| fold::libm(op.0, f, f32::cosh, f64::cosh))]
    struct Cosh(FloatUnary);

    /// The hyperbolic tangent.
    ///
    ///     %r = math.tanh %a : f32
    #[op("math.tanh", fold = |op, f| fold::libm(op.0, f, f32::tanh, f64::tanh))]
    struct Tanh(FloatUnary);

    /// The inverse hyperbolic sine.
    ///
    ///     %r = math.asinh %a : f32
    #[op("math.asinh", fold = |op, f| fold::libm(op.0, f, libm::asinhf, libm::asinh))]
    struct Asinh(FloatUnary);

    /// The inverse hyperbolic cosine.
    ///
    ///     %r = math.acosh %a : f32
    #[op("math.acosh", fold = |op, f| fold::libm(op.0, f, libm::acoshf, libm::acosh))]
    struct Acosh(FloatUnary);

    /// The inverse hyperbolic tangent.
    ///
    ///     %r = math.atanh %a : f32
    #[op("math.atanh", fold = |op, f| fold::libm(op.0, f, libm::atanhf, libm::atanh))]
    struct Atanh(FloatUnary);

    /// The error function.
    ///
    ///     %r = math.erf %a : f32
    #[op("math.erf", fold = |op, f| fold::libm(op.0, f, libm::erff, libm::erf))]
    struct Erf(FloatUnary);

    /// One minus the error function.
    ///
    ///     %r = math.erfc %a : f32
    #[op("math.erfc", fold = |op, f| fold::libm(op.0, f, libm::erfcf, libm::erfc))]
    struct Erfc(FloatUnary);

    /// The absolute value of a signed integer.
    ///
    ///     %r = math.absi %a : i32
    #[op("math.absi", fold = |op, f| fold::integer(op.0, f, Int::abs))]
    struct AbsI(IntUnary);

    /// How many zeros lead.
    ///
    ///     %r = math.ctlz %a : i32
    #[op("math.ctlz", fold = |op, f| fold::integer(op.0, f, |a| Int::new(a.width(), a.leading_zeros().into())))]
    struct Ctlz(IntUnary);

    /// How many zeros trail.
    ///
    ///     %r = math.cttz %a : i32
    #[op("math.cttz", fold = |op, f| fold::integer(op.0, f, |a| Int::new(a.width(), a.trailing_zeros().into())))]
    struct Cttz(IntUnary);

    /// How many bits are set.
    ///
    ///     %r = math.ctpop %a : i32
    #[op("math.ctpop", fold = |op, f| fold::integer(op.0, f, |a| Int::new(a.width(), a.count_ones().into())))]
    struct CtPop(IntUnary);

    /// Whether the operand is neither infinite nor NaN.
    ///
    ///     %r = math.isfinite %a : f32
    #[op("math.isfinite", fold = |op, f| fold::classify(op.0, f, Float::is_finite))]
    struct IsFinite(Classification);

    /// Whether the operand is infinite.
    ///
    ///     %r = math.isinf %a : f32
    #[op("math.isinf", fold = |op, f| fold::classify(op.0, f, Float::is_infinite))]
    struct IsInf(Classification);

    /// Whether the operand is NaN.
    ///
    ///     %r = math.isnan %a : f32
    #[op("math.isnan", fold = |op, f| fold::classify(op.0, f, Float::is_nan))]
    struct IsNaN(Classification);

    /// Whether the operand is finite, and neither zero nor subnormal.
    ///
    ///     %r = math.isnormal %a : f32
    #[op("math.isnormal", fold = |op, f| fold::classify(op.0, f, Float::is_normal))]
    struct IsNormal(Classification);

    /// The angle of the point (`rhs`, `lhs`).
    ///
    ///     %r = math.atan2 %y, %x : f32
    #[op("math.atan2", fold = fold::atan2)]
    struct Atan2(FloatBinary);

    /// The size of `lhs` with the sign of `rhs`.
    ///
    ///     %r = math.copysign %a, %b : f32
    #[op("math.copysign", fold = fold::copy_sign)]
    struct CopySign(FloatBinary);

    /// `lhs` to the power of `rhs`.
    ///
    ///     %r = math.powf %a, %b fastmath<afn> : f64
    #[op("math.powf", fold = fold::power)]
    struct PowF(FloatBinary);

    /// A float to the power of a signed integer.
    ///
    ///     %r = math.fpowi %a, %n : f64, i32
    #[op("math.fpowi", traits(Pure, Elementwise, SameOperandsAndResultShape))]
    #[format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)")]
    struct FPowI<T: FloatLike> {
        lhs: Operand<T>,
        rhs: Operand<IntLike>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    /// A signed integer to the power of another, wrapping around.
    ///
    ///     %r = math.ipowi %a, %n : i32
    #[op("math.ipowi", traits(Pure, Elementwise), fold = fold::integer_power)]
    #[format("$lhs `,` $rhs attr-dict `:` type($result)")]
    struct IPowI<T: IntLike> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    /// `a * b + c`, rounded once.
    ///
    ///     %r = math.fma %a, %b, %c : vector<4xf32>
    #[op("math.fma", traits(Pure, Elementwise))]
    #[format("$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")]
    struct Fma<T: FloatLike> {
        a: Operand<T>,
        b: Operand<T>,
        c: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    /// The value, brought within bounds.
    ///
    ///     %r = math.clampf %a to [%low, %high] : f32
    #[op("math.clampf", traits(Pure, Elementwise))]
    #[format("$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")]
    struct ClampF<T: FloatLike> {
        value: Operand<T>,
        min: Operand<T>,
        max: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    /// The sine and the cosine together.
    ///
    ///     %sin, %cos = math.sincos %a : f32
    #[op("math.sincos", traits(Pure, Elementwise))]
    #[format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)")]
    struct SinCos<T: FloatLike> {
        operand: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        #[ssa("sin")]
        sin: Def<T>,
        #[ssa("cos")]
        cos: Def<T>,
    }
}

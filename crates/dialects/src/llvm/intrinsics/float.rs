//! Intrinsics on floats.

use terrace_ir::class::{I32Attr, SignlessInt};
use terrace_ir::{Result, Verifier, ensure, ops};

use crate::llvm::{AnyLlvm, DIALECT, FastMath, Floats, FpExceptions, RoundingMode, as_struct};

ops! {
    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct FloatUnary<T: Floats> {
        operand: Operand<T>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct FloatPair<T: Floats> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct FloatTriple<T: Floats> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        addend: Operand<T>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct FloatByInt {
        operand: Operand<Floats>,
        power: Operand<SignlessInt>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct FloatToInt {
        operand: Operand<Floats>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct FloatToPair {
        operand: Operand<Floats>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    #[format("$operand $rounding $exceptions attr-dict `:` type($operand) `to` type($result)")]
    struct RoundedCast {
        operand: Operand<AnyLlvm>,
        #[name("roundingmode")]
        rounding: Prop<RoundingMode>,
        #[name("fpExceptionBehavior")]
        exceptions: Prop<FpExceptions>,
        result: Def<AnyLlvm>,
    }

    /// The absolute value.
    ///
    ///     %r = llvm.intr.fabs(%a) : (f32) -> f32
    #[op("llvm.intr.fabs")]
    struct FAbs(FloatUnary);

    /// The square root.
    ///
    ///     %r = llvm.intr.sqrt(%a) : (f32) -> f32
    #[op("llvm.intr.sqrt")]
    struct Sqrt(FloatUnary);

    /// e to a power.
    ///
    ///     %r = llvm.intr.exp(%a) : (f32) -> f32
    #[op("llvm.intr.exp")]
    struct Exp(FloatUnary);

    /// Two to a power.
    ///
    ///     %r = llvm.intr.exp2(%a) : (f32) -> f32
    #[op("llvm.intr.exp2")]
    struct Exp2(FloatUnary);

    /// Ten to a power.
    ///
    ///     %r = llvm.intr.exp10(%a) : (f32) -> f32
    #[op("llvm.intr.exp10")]
    struct Exp10(FloatUnary);

    /// The natural logarithm.
    ///
    ///     %r = llvm.intr.log(%a) : (f32) -> f32
    #[op("llvm.intr.log")]
    struct Log(FloatUnary);

    /// The logarithm to base two.
    ///
    ///     %r = llvm.intr.log2(%a) : (f32) -> f32
    #[op("llvm.intr.log2")]
    struct Log2(FloatUnary);

    /// The logarithm to base ten.
    ///
    ///     %r = llvm.intr.log10(%a) : (f32) -> f32
    #[op("llvm.intr.log10")]
    struct Log10(FloatUnary);

    /// The sine.
    ///
    ///     %r = llvm.intr.sin(%a) : (f32) -> f32
    #[op("llvm.intr.sin")]
    struct Sin(FloatUnary);

    /// The cosine.
    ///
    ///     %r = llvm.intr.cos(%a) : (f32) -> f32
    #[op("llvm.intr.cos")]
    struct Cos(FloatUnary);

    /// The tangent.
    ///
    ///     %r = llvm.intr.tan(%a) : (f32) -> f32
    #[op("llvm.intr.tan")]
    struct Tan(FloatUnary);

    /// The inverse sine.
    ///
    ///     %r = llvm.intr.asin(%a) : (f32) -> f32
    #[op("llvm.intr.asin")]
    struct ASin(FloatUnary);

    /// The inverse cosine.
    ///
    ///     %r = llvm.intr.acos(%a) : (f32) -> f32
    #[op("llvm.intr.acos")]
    struct ACos(FloatUnary);

    /// The inverse tangent.
    ///
    ///     %r = llvm.intr.atan(%a) : (f32) -> f32
    #[op("llvm.intr.atan")]
    struct ATan(FloatUnary);

    /// The hyperbolic sine.
    ///
    ///     %r = llvm.intr.sinh(%a) : (f32) -> f32
    #[op("llvm.intr.sinh")]
    struct Sinh(FloatUnary);

    /// The hyperbolic cosine.
    ///
    ///     %r = llvm.intr.cosh(%a) : (f32) -> f32
    #[op("llvm.intr.cosh")]
    struct Cosh(FloatUnary);

    /// The hyperbolic tangent.
    ///
    ///     %r = llvm.intr.tanh(%a) : (f32) -> f32
    #[op("llvm.intr.tanh")]
    struct Tanh(FloatUnary);

    /// Rounds up.
    ///
    ///     %r = llvm.intr.ceil(%a) : (f32) -> f32
    #[op("llvm.intr.ceil")]
    struct Ceil(FloatUnary);

    /// Rounds down.
    ///
    ///     %r = llvm.intr.floor(%a) : (f32) -> f32
    #[op("llvm.intr.floor")]
    struct Floor(FloatUnary);

    /// Rounds toward zero.
    ///
    ///     %r = llvm.intr.trunc(%a) : (f32) -> f32
    #[op("llvm.intr.trunc")]
    struct FTrunc(FloatUnary);

    /// Rounds to nearest, with ties away from zero.
    ///
    ///     %r = llvm.intr.round(%a) : (f32) -> f32
    #[op("llvm.intr.round")]
    struct Round(FloatUnary);

    /// Rounds to nearest, with ties to even.
    ///
    ///     %r = llvm.intr.roundeven(%a) : (f32) -> f32
    #[op("llvm.intr.roundeven")]
    struct RoundEven(FloatUnary);

    /// Rounds in the current mode.
    ///
    ///     %r = llvm.intr.rint(%a) : (f32) -> f32
    #[op("llvm.intr.rint")]
    struct Rint(FloatUnary);

    /// Rounds in the current mode, and never signals that it was inexact.
    ///
    ///     %r = llvm.intr.nearbyint(%a) : (f32) -> f32
    #[op("llvm.intr.nearbyint")]
    struct NearbyInt(FloatUnary);

    /// `lhs` to the power `rhs`.
    ///
    ///     %r = llvm.intr.pow(%a, %b) : (f32, f32) -> f32
    #[op("llvm.intr.pow")]
    struct Pow(FloatPair);

    /// The angle of the point (`rhs`, `lhs`).
    ///
    ///     %r = llvm.intr.atan2(%a, %b) : (f32, f32) -> f32
    #[op("llvm.intr.atan2")]
    struct ATan2(FloatPair);

    /// `lhs` with the sign of `rhs`.
    ///
    ///     %r = llvm.intr.copysign(%a, %b) : (f32, f32) -> f32
    #[op("llvm.intr.copysign")]
    struct CopySign(FloatPair);

    /// The larger, ignoring a NaN.
    ///
    ///     %r = llvm.intr.maxnum(%a, %b) : (f32, f32) -> f32
    #[op("llvm.intr.maxnum")]
    struct MaxNum(FloatPair);

    /// The smaller, ignoring a NaN.
    ///
    ///     %r = llvm.intr.minnum(%a, %b) : (f32, f32) -> f32
    #[op("llvm.intr.minnum")]
    struct MinNum(FloatPair);

    /// The larger, or NaN if either is.
    ///
    ///     %r = llvm.intr.maximum(%a, %b) : (f32, f32) -> f32
    #[op("llvm.intr.maximum")]
    struct Maximum(FloatPair);

    /// The smaller, or NaN if either is.
    ///
    ///     %r = llvm.intr.minimum(%a, %b) : (f32, f32) -> f32
    #[op("llvm.intr.minimum")]
    struct Minimum(FloatPair);

    /// Multiplies and adds, rounding once.
    ///
    ///     %r = llvm.intr.fma(%a, %b, %c) : (f32, f32, f32) -> f32
    #[op("llvm.intr.fma")]
    struct Fma(FloatTriple);

    /// Multiplies and adds, rounding once or twice as suits the target.
    ///
    ///     %r = llvm.intr.fmuladd(%a, %b, %c) : (f32, f32, f32) -> f32
    #[op("llvm.intr.fmuladd")]
    struct FMulAdd(FloatTriple);

    /// A float to an integer power.
    ///
    ///     %r = llvm.intr.powi(%a, %b) : (f32, i32) -> f32
    #[op("llvm.intr.powi")]
    struct PowI(FloatByInt);

    /// A float times two to an integer power.
    ///
    ///     %r = llvm.intr.ldexp(%a, %b) : (f32, i32) -> f32
    #[op("llvm.intr.ldexp")]
    struct LdExp(FloatByInt);

    /// Rounds to a C `long`, with ties away from zero.
    ///
    ///     %r = llvm.intr.lround(%a) : (f32) -> i64
    #[op("llvm.intr.lround")]
    struct LRound(FloatToInt);

    /// Rounds to a C `long long`, with ties away from zero.
    ///
    ///     %r = llvm.intr.llround(%a) : (f32) -> i64
    #[op("llvm.intr.llround")]
    struct LLRound(FloatToInt);

    /// Rounds to a C `long` in the current mode.
    ///
    ///     %r = llvm.intr.lrint(%a) : (f32) -> i64
    #[op("llvm.intr.lrint")]
    struct LRint(FloatToInt);

    /// Rounds to a C `long long` in the current mode.
    ///
    ///     %r = llvm.intr.llrint(%a) : (f32) -> i64
    #[op("llvm.intr.llrint")]
    struct LLRint(FloatToInt);

    /// The fraction and the exponent.
    ///
    ///     %r = llvm.intr.frexp(%a) : (f32) -> !llvm.struct<(f32, i32)>
    #[op("llvm.intr.frexp")]
    struct FrExp(FloatToPair);

    /// The sine and the cosine.
    ///
    ///     %r = llvm.intr.sincos(%a) : (f32) -> !llvm.struct<(f32, f32)>
    #[op("llvm.intr.sincos", verify = verify_sincos)]
    struct SinCos(FloatToPair);

    /// Whether a float is in one of the classes whose bits are set, such as 3 for NaN.
    ///
    ///     %r = "llvm.intr.is.fpclass"(%a) <{bit = 3 : i32}> : (f32) -> i1
    #[op("llvm.intr.is.fpclass", traits(Pure))]
    struct IsFpClass {
        operand: Operand<Floats>,
        bit: Prop<I32Attr>,
        result: Def<AnyLlvm>,
    }

    /// Narrows a float in a given rounding mode.
    ///
    ///     %r = llvm.intr.experimental.constrained.fptrunc %a tonearest ignore : f64 to f32
    #[op("llvm.intr.experimental.constrained.fptrunc")]
    struct ConstrainedFPTrunc(RoundedCast);

    /// Converts a signed integer in a given rounding mode.
    ///
    ///     %r = llvm.intr.experimental.constrained.sitofp %a tonearest ignore : i32 to f32
    #[op("llvm.intr.experimental.constrained.sitofp")]
    struct ConstrainedSIToFP(RoundedCast);

    /// Converts an unsigned integer in a given rounding mode.
    ///
    ///     %r = llvm.intr.experimental.constrained.uitofp %a tonearest ignore : i32 to f32
    #[op("llvm.intr.experimental.constrained.uitofp")]
    struct ConstrainedUIToFP(RoundedCast);

    /// Widens a float, keeping exceptions as asked.
    ///
    ///     %r = llvm.intr.experimental.constrained.fpext %a strict : f32 to f64
    #[op("llvm.intr.experimental.constrained.fpext", traits(Pure))]
    #[format("$operand $exceptions attr-dict `:` type($operand) `to` type($result)")]
    struct ConstrainedFPExt {
        operand: Operand<AnyLlvm>,
        #[name("fpExceptionBehavior")]
        exceptions: Prop<FpExceptions>,
        result: Def<AnyLlvm>,
    }
}

fn verify_sincos(op: SinCos, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.operand);
    ensure!(as_struct(v.ty(op.result)).is_some_and(|pair| pair.fields == [ty, ty]), "must give a struct of two '{ty}'");
    Ok(())
}

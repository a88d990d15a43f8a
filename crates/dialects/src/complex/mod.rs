//! The `complex` dialect: arithmetic and elementary functions on complex numbers.

mod bitcast;
mod constant;
mod fold;

use terrace_ir::class::{AnyFloat, SignlessInt};
use terrace_ir::{Dialect, Type, ops, type_classes};
use terrace_rewrite::{Canonicalize, Inlining, Pattern, patterns};

pub use bitcast::{Bitcast, bitcast};
pub use constant::{Constant, NUMBER, constant};

use crate::arith::{self, FastMath};

pub static DIALECT: Dialect = Dialect {
    ops: &[OPS, bitcast::OPS, constant::OPS],
    attrs: &[&NUMBER],
    materialize: constant::materialize,
    interfaces: &[&Canonicalize(&[PATTERNS]), &Inlining::OPS],
    ..Dialect::named("complex")
};

const PATTERNS: &[Pattern] = patterns![
    bitcast::merge_bitcasts => [Bitcast, arith::Bitcast],
    fold::part_of_negation => [Re, Im],
];

type_classes! {
    pub FloatComplex("a complex number of floats") = |ty| ty.as_complex().is_some_and(Type::is_float);
}

ops! {
    #[op(traits(Pure, Elementwise))]
    #[format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)")]
    struct Unary<T: FloatComplex> {
        operand: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    #[op(traits(Pure, Elementwise))]
    #[format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)")]
    struct ToFloat {
        operand: Operand<FloatComplex>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        #[ty(Type::as_complex(operand))]
        result: Def<AnyFloat>,
    }

    #[op(traits(Pure, Elementwise))]
    #[format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")]
    struct Binary<T: FloatComplex> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    #[op(traits(Pure, Elementwise))]
    #[format("$lhs `,` $rhs attr-dict `:` type($lhs)")]
    struct Comparison<T: FloatComplex> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<{ Type::I1 }>,
    }

    /// Joins a real and an imaginary part.
    ///
    ///     %r = complex.create %a, %b : complex<f32>
    #[op("complex.create", traits(Pure), fold = fold::create)]
    #[format("$real `,` $imaginary attr-dict `:` type($result)")]
    struct Create {
        #[ty(Type::as_complex(result))]
        real: Operand<AnyFloat>,
        #[ty(Type::as_complex(result))]
        imaginary: Operand<AnyFloat>,
        result: Def<FloatComplex>,
    }

    /// The real part.
    ///
    ///     %r = complex.re %a : complex<f32>
    #[op("complex.re", fold = |op, f| fold::part(op.0, f, 0))]
    struct Re(ToFloat);

    /// The imaginary part.
    ///
    ///     %r = complex.im %a : complex<f32>
    #[op("complex.im", fold = |op, f| fold::part(op.0, f, 1))]
    struct Im(ToFloat);

    /// The distance from zero.
    ///
    ///     %r = complex.abs %a : complex<f32>
    #[op("complex.abs")]
    struct Abs(ToFloat);

    /// The angle from the positive real axis, between -π and π.
    ///
    ///     %r = complex.angle %a : complex<f32>
    #[op("complex.angle")]
    struct Angle(ToFloat);

    /// Whether both parts are equal.
    ///
    ///     %r = complex.eq %a, %b : complex<f32>
    #[op("complex.eq")]
    struct Equal(Comparison);

    /// Whether either part differs, or is NaN.
    ///
    ///     %r = complex.neq %a, %b : complex<f32>
    #[op("complex.neq")]
    struct NotEqual(Comparison);

    /// Adds.
    ///
    ///     %r = complex.add %a, %b fastmath<contract> : complex<f32>
    #[op("complex.add", fold = fold::add)]
    struct Add(Binary);

    /// Subtracts.
    ///
    ///     %r = complex.sub %a, %b : complex<f32>
    #[op("complex.sub", fold = fold::sub)]
    struct Sub(Binary);

    /// Multiplies.
    ///
    ///     %r = complex.mul %a, %b : complex<f32>
    #[op("complex.mul", fold = fold::by_one)]
    struct Mul(Binary);

    /// Divides.
    ///
    ///     %r = complex.div %a, %b : complex<f32>
    #[op("complex.div", fold = fold::by_one)]
    struct Div(Binary);

    /// Flips the signs of both parts.
    ///
    ///     %r = complex.neg %a : complex<f32>
    #[op("complex.neg", traits(Involution))]
    struct Neg(Unary);

    /// Flips the sign of the imaginary part.
    ///
    ///     %r = complex.conj %a : complex<f32>
    #[op("complex.conj", traits(Involution))]
    struct Conj(Unary);

    /// The operand over its absolute value; zero for zero.
    ///
    ///     %r = complex.sign %a : complex<f32>
    #[op("complex.sign")]
    struct Sign(Unary);

    /// The square root whose real part is not negative.
    ///
    ///     %r = complex.sqrt %a : complex<f32>
    #[op("complex.sqrt")]
    struct Sqrt(Unary);

    /// One over the square root.
    ///
    ///     %r = complex.rsqrt %a : complex<f32>
    #[op("complex.rsqrt")]
    struct Rsqrt(Unary);

    /// e to the power of the operand.
    ///
    ///     %r = complex.exp %a : complex<f32>
    #[op("complex.exp", fold = fold::exp)]
    struct Exp(Unary);

    /// `exp(z) - 1`, accurate near zero.
    ///
    ///     %r = complex.expm1 %a : complex<f32>
    #[op("complex.expm1")]
    struct ExpM1(Unary);

    /// The natural logarithm whose imaginary part is between -π and π.
    ///
    ///     %r = complex.log %a : complex<f32>
    #[op("complex.log", fold = fold::log)]
    struct Log(Unary);

    /// `log(1 + z)`, accurate near zero.
    ///
    ///     %r = complex.log1p %a : complex<f32>
    #[op("complex.log1p")]
    struct Log1p(Unary);

    /// The sine.
    ///
    ///     %r = complex.sin %a : complex<f32>
    #[op("complex.sin")]
    struct Sin(Unary);

    /// The cosine.
    ///
    ///     %r = complex.cos %a : complex<f32>
    #[op("complex.cos")]
    struct Cos(Unary);

    /// The tangent.
    ///
    ///     %r = complex.tan %a : complex<f32>
    #[op("complex.tan")]
    struct Tan(Unary);

    /// The hyperbolic tangent.
    ///
    ///     %r = complex.tanh %a : complex<f32>
    #[op("complex.tanh")]
    struct Tanh(Unary);

    /// The arc tangent of `lhs / rhs`, in the quadrant that they give.
    ///
    ///     %r = complex.atan2 %a, %b : complex<f32>
    #[op("complex.atan2")]
    struct Atan2(Binary);

    /// `lhs` to the power of `rhs`.
    ///
    ///     %r = complex.pow %a, %b : complex<f32>
    #[op("complex.pow")]
    struct Pow(Binary);

    /// `lhs` to the power of a signed integer.
    ///
    ///     %r = complex.powi %a, %n : complex<f32>, i32
    #[op("complex.powi", traits(Pure, Elementwise))]
    #[format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result) `,` type($rhs)")]
    struct PowI<T: FloatComplex> {
        lhs: Operand<T>,
        rhs: Operand<SignlessInt>,
        fastmath: Option<Prop<FastMath>>,
        result: Def<T>,
    }
}

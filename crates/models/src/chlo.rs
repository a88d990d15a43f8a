//! The `chlo` ops that JAX writes: functions that StableHLO lacks.

use terrace_ir::class::{BoolAttr, I64Attr};
use terrace_ir::{Dialect, ops};

use crate::stablehlo::types::*;
use crate::stablehlo::{syntax, verify};

pub static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::named("chlo") };

ops! {
    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_arrow)]
    struct FloatUnary<T: FloatArray> {
        operand: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_arrow)]
    struct InexactUnary<T: InexactArray> {
        operand: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_arrow)]
    struct Unary<T: Array> {
        operand: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_arrow)]
    struct FloatBinary<T: FloatArray> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_arrow)]
    struct IntBinary<T: IntArray> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    /// The inverse cosine.
    ///
    ///     %r = chlo.acos %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.acos")]
    struct Acos(InexactUnary);

    /// The inverse hyperbolic cosine.
    ///
    ///     %r = chlo.acosh %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.acosh")]
    struct Acosh(InexactUnary);

    /// The inverse sine.
    ///
    ///     %r = chlo.asin %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.asin")]
    struct Asin(InexactUnary);

    /// The inverse hyperbolic sine.
    ///
    ///     %r = chlo.asinh %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.asinh")]
    struct Asinh(InexactUnary);

    /// The inverse tangent.
    ///
    ///     %r = chlo.atan %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.atan")]
    struct Atan(InexactUnary);

    /// The inverse hyperbolic tangent.
    ///
    ///     %r = chlo.atanh %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.atanh")]
    struct Atanh(InexactUnary);

    /// The complex conjugate.
    ///
    ///     %r = chlo.conj %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.conj")]
    struct Conj(InexactUnary);

    /// The hyperbolic cosine.
    ///
    ///     %r = chlo.cosh %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.cosh")]
    struct Cosh(InexactUnary);

    /// The hyperbolic sine.
    ///
    ///     %r = chlo.sinh %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.sinh")]
    struct Sinh(InexactUnary);

    /// The tangent.
    ///
    ///     %r = chlo.tan %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.tan")]
    struct Tan(InexactUnary);

    /// The product of an element with itself.
    ///
    ///     %r = chlo.square %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.square")]
    struct Square(Unary);

    /// The modified Bessel function of order 1, times `e^-|x|`.
    ///
    ///     %r = chlo.bessel_i1e %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.bessel_i1e")]
    struct BesselI1e(FloatUnary);

    /// The error function.
    ///
    ///     %r = chlo.erf %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.erf")]
    struct Erf(FloatUnary);

    /// `1 - erf(x)`.
    ///
    ///     %r = chlo.erfc %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.erfc")]
    struct Erfc(FloatUnary);

    /// The inverse of the error function.
    ///
    ///     %r = chlo.erf_inv %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.erf_inv")]
    struct ErfInv(FloatUnary);

    /// The logarithm of the magnitude of the gamma function.
    ///
    ///     %r = chlo.lgamma %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.lgamma")]
    struct Lgamma(FloatUnary);

    /// The derivative of `lgamma`.
    ///
    ///     %r = chlo.digamma %a : tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.digamma")]
    struct Digamma(FloatUnary);

    /// The derivative of `digamma` whose order is the first operand.
    ///
    ///     %r = chlo.polygamma %a, %b : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.polygamma")]
    struct Polygamma(FloatBinary);

    /// Hurwitz's zeta function.
    ///
    ///     %r = chlo.zeta %a, %b : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.zeta")]
    struct Zeta(FloatBinary);

    /// The neighbour of the first operand on the side of the second.
    ///
    ///     %r = chlo.next_after %a, %b : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
    #[op("chlo.next_after")]
    struct NextAfter(FloatBinary);

    /// The upper half of the full product.
    ///
    ///     %r = chlo.mulhi %a, %b : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
    #[op("chlo.mulhi")]
    struct Mulhi(IntBinary);

    /// The greatest elements of the last dimension, in order, and their indices.
    ///
    ///     %r, %i = chlo.top_k(%a, k = 2) : tensor<6xf32> -> (tensor<2xf32>, tensor<2xi32>)
    #[op("chlo.top_k", traits(Pure), verify = verify::top_k)]
    #[format("`(` $operand `,` `k` `=` $k `)` attr-dict `:` type($operand) `->` `(` type($values) `,` type($indices) `)`")]
    struct TopK {
        operand: Operand<Array>,
        k: Prop<I64Attr>,
        is_stable: Option<Prop<BoolAttr>>,
        values: Def<Array>,
        indices: Def<Array>,
    }
}

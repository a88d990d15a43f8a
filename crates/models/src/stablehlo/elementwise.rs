//! The ops that work on each element alone.

use terrace_ir::class::{AnyAttr, I32Attr};
use terrace_ir::ops;

use super::attrs::{Direction, Ordering};
use super::types::*;
use super::{DIALECT, syntax, verify};

ops! {
    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct IntUnary<T: IntArray> {
        operand: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct IntBinary<T: IntArray> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct FloatUnary<T: FloatArray> {
        operand: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct InexactUnary<T: InexactArray> {
        operand: Operand<T>,
        result_accuracy: Option<Prop<AnyAttr>>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct InexactBinary<T: InexactArray> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct Unary<T: Array> {
        operand: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct Binary<T: Array> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    /// The sum, or `or` on `i1`.
    ///
    ///     %r = stablehlo.add %a, %b : tensor<4xf32>
    #[op("stablehlo.add")]
    struct Add(Binary);

    /// The difference.
    ///
    ///     %r = stablehlo.subtract %a, %b : tensor<4xf32>
    #[op("stablehlo.subtract")]
    struct Subtract(Binary);

    /// The product, or `and` on `i1`.
    ///
    ///     %r = stablehlo.multiply %a, %b : tensor<4xf32>
    #[op("stablehlo.multiply")]
    struct Multiply(Binary);

    /// The quotient. An integer divided by zero has all its bits set.
    ///
    ///     %r = stablehlo.divide %a, %b : tensor<4xf32>
    #[op("stablehlo.divide")]
    struct Divide(Binary);

    /// The remainder, with the dividend's sign. An integer modulo zero is itself.
    ///
    ///     %r = stablehlo.remainder %a, %b : tensor<4xf32>
    #[op("stablehlo.remainder")]
    struct Remainder(Binary);

    /// The greater operand, or NaN if either is.
    ///
    ///     %r = stablehlo.maximum %a, %b : tensor<4xf32>
    #[op("stablehlo.maximum")]
    struct Maximum(Binary);

    /// The lesser operand, or NaN if either is.
    ///
    ///     %r = stablehlo.minimum %a, %b : tensor<4xf32>
    #[op("stablehlo.minimum")]
    struct Minimum(Binary);

    /// The first operand to the power of the second.
    ///
    ///     %r = stablehlo.power %a, %b : tensor<4xf32>
    #[op("stablehlo.power")]
    struct Power(Binary);

    /// The angle of the point whose y and x are the operands.
    ///
    ///     %r = stablehlo.atan2 %a, %b : tensor<4xf32>
    #[op("stablehlo.atan2")]
    struct Atan2(InexactBinary);

    /// Bitwise and.
    ///
    ///     %r = stablehlo.and %a, %b : tensor<4xi32>
    #[op("stablehlo.and")]
    struct And(IntBinary);

    /// Bitwise or.
    ///
    ///     %r = stablehlo.or %a, %b : tensor<4xi32>
    #[op("stablehlo.or")]
    struct Or(IntBinary);

    /// Bitwise exclusive or.
    ///
    ///     %r = stablehlo.xor %a, %b : tensor<4xi32>
    #[op("stablehlo.xor")]
    struct Xor(IntBinary);

    /// Shifts left. A shift by the width or more gives 0.
    ///
    ///     %r = stablehlo.shift_left %a, %b : tensor<4xi32>
    #[op("stablehlo.shift_left")]
    struct ShiftLeft(IntBinary);

    /// Shifts zeros in from the left. A shift by the width or more gives 0.
    ///
    ///     %r = stablehlo.shift_right_logical %a, %b : tensor<4xi32>
    #[op("stablehlo.shift_right_logical")]
    struct ShiftRightLogical(IntBinary);

    /// Shifts copies of the top bit in from the left, by any amount.
    ///
    ///     %r = stablehlo.shift_right_arithmetic %a, %b : tensor<4xi32>
    #[op("stablehlo.shift_right_arithmetic")]
    struct ShiftRightArithmetic(IntBinary);

    /// Flips each bit.
    ///
    ///     %r = stablehlo.not %a : tensor<4xi32>
    #[op("stablehlo.not")]
    struct Not(IntUnary);

    /// The number of bits that are set.
    ///
    ///     %r = stablehlo.popcnt %a : tensor<4xi32>
    #[op("stablehlo.popcnt")]
    struct Popcnt(IntUnary);

    /// The number of zeros above the highest bit that is set.
    ///
    ///     %r = stablehlo.count_leading_zeros %a : tensor<4xi32>
    #[op("stablehlo.count_leading_zeros")]
    struct CountLeadingZeros(IntUnary);

    /// The negative.
    ///
    ///     %r = stablehlo.negate %a : tensor<4xf32>
    #[op("stablehlo.negate")]
    struct Negate(Unary);

    /// The operand divided by its magnitude. Zeros and NaN stay as they are.
    ///
    ///     %r = stablehlo.sign %a : tensor<4xf32>
    #[op("stablehlo.sign")]
    struct Sign(Unary);

    /// Rounds up.
    ///
    ///     %r = stablehlo.ceil %a : tensor<4xf32>
    #[op("stablehlo.ceil")]
    struct Ceil(FloatUnary);

    /// Rounds down.
    ///
    ///     %r = stablehlo.floor %a : tensor<4xf32>
    #[op("stablehlo.floor")]
    struct Floor(FloatUnary);

    /// Rounds to the nearest integer, and ties away from zero.
    ///
    ///     %r = stablehlo.round_nearest_afz %a : tensor<4xf32>
    #[op("stablehlo.round_nearest_afz")]
    struct RoundNearestAfz(FloatUnary);

    /// Rounds to the nearest integer, and ties to even.
    ///
    ///     %r = stablehlo.round_nearest_even %a : tensor<4xf32>
    #[op("stablehlo.round_nearest_even")]
    struct RoundNearestEven(FloatUnary);

    /// The square root.
    ///
    ///     %r = stablehlo.sqrt %a : tensor<4xf32>
    #[op("stablehlo.sqrt")]
    struct Sqrt(InexactUnary);

    /// The reciprocal of the square root.
    ///
    ///     %r = stablehlo.rsqrt %a : tensor<4xf32>
    #[op("stablehlo.rsqrt")]
    struct Rsqrt(InexactUnary);

    /// The cube root.
    ///
    ///     %r = stablehlo.cbrt %a : tensor<4xf32>
    #[op("stablehlo.cbrt")]
    struct Cbrt(InexactUnary);

    /// `e^x`.
    ///
    ///     %r = stablehlo.exponential %a : tensor<4xf32>
    #[op("stablehlo.exponential")]
    struct Exponential(InexactUnary);

    /// `2^x`.
    ///
    ///     %r = stablehlo.exp2 %a : tensor<4xf32>
    #[op("stablehlo.exp2")]
    struct Exp2(InexactUnary);

    /// `e^x - 1`.
    ///
    ///     %r = stablehlo.exponential_minus_one %a : tensor<4xf32>
    #[op("stablehlo.exponential_minus_one")]
    struct ExponentialMinusOne(InexactUnary);

    /// The natural logarithm.
    ///
    ///     %r = stablehlo.log %a : tensor<4xf32>
    #[op("stablehlo.log")]
    struct Log(InexactUnary);

    /// The logarithm to base 2.
    ///
    ///     %r = stablehlo.log2 %a : tensor<4xf32>
    #[op("stablehlo.log2")]
    struct Log2(InexactUnary);

    /// `log(1 + x)`.
    ///
    ///     %r = stablehlo.log_plus_one %a : tensor<4xf32>
    #[op("stablehlo.log_plus_one")]
    struct LogPlusOne(InexactUnary);

    /// `1 / (1 + e^-x)`.
    ///
    ///     %r = stablehlo.logistic %a : tensor<4xf32>
    #[op("stablehlo.logistic")]
    struct Logistic(InexactUnary);

    /// The sine.
    ///
    ///     %r = stablehlo.sine %a : tensor<4xf32>
    #[op("stablehlo.sine")]
    struct Sine(InexactUnary);

    /// The cosine.
    ///
    ///     %r = stablehlo.cosine %a : tensor<4xf32>
    #[op("stablehlo.cosine")]
    struct Cosine(InexactUnary);

    /// The tangent.
    ///
    ///     %r = stablehlo.tan %a : tensor<4xf32>
    #[op("stablehlo.tan")]
    struct Tan(InexactUnary);

    /// The hyperbolic tangent.
    ///
    ///     %r = stablehlo.tanh %a : tensor<4xf32>
    #[op("stablehlo.tanh")]
    struct Tanh(InexactUnary);

    /// The magnitude.
    ///
    ///     %r = stablehlo.abs %a : tensor<4xf32>
    #[op("stablehlo.abs", traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct Abs {
        operand: Operand<Array>,
        #[ty(part_like(operand))]
        result: Def<Array>,
    }

    /// The real part.
    ///
    ///     %r = stablehlo.real %a : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    #[op("stablehlo.real", traits(Pure), parse = syntax::parse, print = syntax::print_functional)]
    struct Real {
        operand: Operand<InexactArray>,
        #[ty(part_like(operand))]
        result: Def<Array>,
    }

    /// The imaginary part.
    ///
    ///     %r = stablehlo.imag %a : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    #[op("stablehlo.imag", traits(Pure), parse = syntax::parse, print = syntax::print_functional)]
    struct Imag {
        operand: Operand<InexactArray>,
        #[ty(part_like(operand))]
        result: Def<Array>,
    }

    /// Joins real and imaginary parts.
    ///
    ///     %r = stablehlo.complex %a, %b : tensor<4xcomplex<f32>>
    #[op("stablehlo.complex", traits(Pure), parse = syntax::parse, print = syntax::print_functional)]
    struct Complex {
        #[ty(part_like(result))]
        lhs: Operand<FloatArray>,
        #[ty(part_like(result))]
        rhs: Operand<FloatArray>,
        result: Def<ComplexArray>,
    }

    /// `a * b + c`, rounded once.
    ///
    ///     %r = stablehlo.fma %a, %b, %c : tensor<4xf32>
    #[op("stablehlo.fma", traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct Fma<T: FloatArray> {
        a: Operand<T>,
        multiplier: Operand<T>,
        c: Operand<T>,
        result: Def<T>,
    }

    /// Whether an element is neither infinite nor NaN.
    ///
    ///     %r = stablehlo.is_finite %a : (tensor<4xf32>) -> tensor<4xi1>
    #[op("stablehlo.is_finite", traits(Pure), parse = syntax::parse, print = syntax::print_functional)]
    struct IsFinite {
        operand: Operand<FloatArray>,
        #[ty(bool_like(operand))]
        result: Def<Array>,
    }

    /// Converts each element. Floats saturate as integers, and NaN becomes 0.
    ///
    ///     %r = stablehlo.convert %a : (tensor<4xf32>) -> tensor<4xui8>
    #[op("stablehlo.convert", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_short, verify = verify::elementwise)]
    struct Convert {
        operand: Operand<Array>,
        result: Def<Array>,
    }

    /// Reads the bits as another type. The narrower type has one more dimension.
    ///
    ///     %r = stablehlo.bitcast_convert %a : (tensor<2xf32>) -> tensor<2x4xui8>
    #[op("stablehlo.bitcast_convert", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_functional, verify = verify::bitcast_convert)]
    struct BitcastConvert {
        operand: Operand<Array>,
        result: Def<Array>,
    }

    /// Compares elements.
    ///
    ///     %r = stablehlo.compare LT, %a, %b, FLOAT : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    #[op("stablehlo.compare", traits(Pure), parse = syntax::parse_compare, print = syntax::print_compare)]
    struct Compare<T: Array> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        comparison_direction: Prop<Direction>,
        compare_type: Option<Prop<Ordering>>,
        #[ty(bool_like(lhs))]
        result: Def<Array>,
    }

    /// Chooses by a condition, which may have rank 0.
    ///
    ///     %r = stablehlo.select %c, %a, %b : tensor<4xi1>, tensor<4xf32>
    #[op("stablehlo.select", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_short, verify = verify::elementwise)]
    struct Select<T: Array> {
        pred: Operand<BoolArray>,
        on_true: Operand<T>,
        on_false: Operand<T>,
        result: Def<T>,
    }

    /// Limits each element to bounds, which may have rank 0.
    ///
    ///     %r = stablehlo.clamp %low, %a, %high : tensor<4xf32>
    #[op("stablehlo.clamp", traits(Pure), parse = syntax::parse, print = syntax::print_short, verify = verify::clamp)]
    struct Clamp<T: Array> {
        min: Operand<Array>,
        operand: Operand<T>,
        max: Operand<Array>,
        result: Def<T>,
    }

    /// Rounds as a float with fewer bits would.
    ///
    ///     %r = stablehlo.reduce_precision %a, format = e5m10 : tensor<4xf32>
    #[op("stablehlo.reduce_precision", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_short, verify = verify::reduce_precision)]
    struct ReducePrecision<T: FloatArray> {
        operand: Operand<T>,
        exponent_bits: Prop<I32Attr>,
        mantissa_bits: Prop<I32Attr>,
        result: Def<T>,
    }
}

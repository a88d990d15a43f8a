//! The ops that work on each element. Operands of one rank are broadcast where their size is 1.

use terrace_ir::class::BoolAttr;
use terrace_ir::ops;

use crate::DIALECT;
use crate::attrs::*;
use crate::simplify::fold;
use crate::syntax::{parse_with_keywords, print_with_keywords};
use crate::types::*;
use crate::verify::elementwise as verify;

ops! {
    #[op(traits(Pure), verify = verify::unary)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Unary {
        input: Operand<Tensor>,
        result: Def<Tensor>,
    }

    #[op(traits(Pure), verify = verify::unary)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct FloatUnary {
        input: Operand<FloatTensor>,
        result: Def<FloatTensor>,
    }

    #[op(traits(Pure), verify = verify::binary)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Binary {
        lhs: Operand<Tensor>,
        rhs: Operand<Tensor>,
        result: Def<Tensor>,
    }

    #[op(traits(Pure, Commutative), verify = verify::binary)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Logical {
        lhs: Operand<BoolTensor>,
        rhs: Operand<BoolTensor>,
        result: Def<BoolTensor>,
    }

    #[op(traits(Pure), verify = verify::comparison, fold = fold::comparison)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Comparison {
        lhs: Operand<Tensor>,
        rhs: Operand<Tensor>,
        result: Def<BoolTensor>,
    }

    #[op(traits(Pure, Commutative), verify = verify::binary)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct Extremum {
        lhs: Operand<Tensor>,
        rhs: Operand<Tensor>,
        #[default(NanMode::Propagate)]
        nan_mode: Prop<NanMode>,
        result: Def<Tensor>,
    }

    /// The magnitude.
    ///
    ///     %r = tosa.abs %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.abs", fold = fold::abs)]
    struct Abs(Unary);

    /// Flips every bit.
    ///
    ///     %r = tosa.bitwise_not %a : (tensor<4xi32>) -> tensor<4xi32>
    #[op("tosa.bitwise_not")]
    struct BitwiseNot(Unary);

    /// Rounds up.
    ///
    ///     %r = tosa.ceil %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.ceil")]
    struct Ceil(Unary);

    /// Counts leading zeros.
    ///
    ///     %r = tosa.clz %a : (tensor<4xi32>) -> tensor<4xi32>
    #[op("tosa.clz")]
    struct Clz(Unary);

    /// The cosine.
    ///
    ///     %r = tosa.cos %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.cos")]
    struct Cos(FloatUnary);

    /// The error function.
    ///
    ///     %r = tosa.erf %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.erf")]
    struct Erf(Unary);

    /// The power of e.
    ///
    ///     %r = tosa.exp %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.exp")]
    struct Exp(Unary);

    /// Rounds down.
    ///
    ///     %r = tosa.floor %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.floor")]
    struct Floor(Unary);

    /// The natural logarithm.
    ///
    ///     %r = tosa.log %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.log")]
    struct Log(Unary);

    /// `1 / x`.
    ///
    ///     %r = tosa.reciprocal %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.reciprocal", fold = fold::reciprocal)]
    struct Reciprocal(Unary);

    /// `1 / sqrt(x)`.
    ///
    ///     %r = tosa.rsqrt %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.rsqrt")]
    struct Rsqrt(Unary);

    /// `1 / (1 + exp(-x))`.
    ///
    ///     %r = tosa.sigmoid %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.sigmoid")]
    struct Sigmoid(Unary);

    /// The sine.
    ///
    ///     %r = tosa.sin %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.sin")]
    struct Sin(FloatUnary);

    /// The hyperbolic tangent.
    ///
    ///     %r = tosa.tanh %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.tanh")]
    struct Tanh(Unary);

    /// Negates truth values.
    ///
    ///     %r = tosa.logical_not %a : (tensor<4xi1>) -> tensor<4xi1>
    #[op("tosa.logical_not", traits(Pure), verify = verify::unary)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct LogicalNot {
        input: Operand<BoolTensor>,
        result: Def<BoolTensor>,
    }

    /// Negates about the zero points. An integer result saturates.
    ///
    ///     %r = tosa.negate %a, %b, %c : (tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<4xf32>
    #[op("tosa.negate", traits(Pure), verify = verify::negate, fold = fold::negate)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Negate {
        input: Operand<Tensor>,
        input_zp: Operand<Scalar>,
        output_zp: Operand<Scalar>,
        result: Def<Tensor>,
    }

    /// Limits each element to a range.
    ///
    ///     %r = tosa.clamp %a {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.clamp", traits(Pure), verify = verify::clamp)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct Clamp {
        input: Operand<Tensor>,
        min_val: Prop<Number>,
        max_val: Prop<Number>,
        #[default(NanMode::Propagate)]
        nan_mode: Prop<NanMode>,
        result: Def<Tensor>,
    }

    /// The sum.
    ///
    ///     %r = tosa.add %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.add", traits(Commutative), fold = fold::add)]
    struct Add(Binary);

    /// The difference.
    ///
    ///     %r = tosa.sub %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.sub", fold = fold::sub)]
    struct Sub(Binary);

    /// The first operand to the power of the second.
    ///
    ///     %r = tosa.pow %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.pow")]
    struct Pow(Binary);

    /// The bits that both have.
    ///
    ///     %r = tosa.bitwise_and %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    #[op("tosa.bitwise_and", traits(Commutative))]
    struct BitwiseAnd(Binary);

    /// The bits that either has.
    ///
    ///     %r = tosa.bitwise_or %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    #[op("tosa.bitwise_or", traits(Commutative))]
    struct BitwiseOr(Binary);

    /// The bits that only one has.
    ///
    ///     %r = tosa.bitwise_xor %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    #[op("tosa.bitwise_xor", traits(Commutative))]
    struct BitwiseXor(Binary);

    /// Shifts left.
    ///
    ///     %r = tosa.logical_left_shift %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    #[op("tosa.logical_left_shift")]
    struct LogicalLeftShift(Binary);

    /// Shifts right, and fills with zeros.
    ///
    ///     %r = tosa.logical_right_shift %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    #[op("tosa.logical_right_shift")]
    struct LogicalRightShift(Binary);

    /// Whether both are true.
    ///
    ///     %r = tosa.logical_and %a, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    #[op("tosa.logical_and")]
    struct LogicalAnd(Logical);

    /// Whether either is true.
    ///
    ///     %r = tosa.logical_or %a, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    #[op("tosa.logical_or")]
    struct LogicalOr(Logical);

    /// Whether only one is true.
    ///
    ///     %r = tosa.logical_xor %a, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    #[op("tosa.logical_xor")]
    struct LogicalXor(Logical);

    /// The greater of two.
    ///
    ///     %r = tosa.maximum %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.maximum")]
    struct Maximum(Extremum);

    /// The lesser of two.
    ///
    ///     %r = tosa.minimum %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.minimum")]
    struct Minimum(Extremum);

    /// Whether two are equal.
    ///
    ///     %r = tosa.equal %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    #[op("tosa.equal", traits(Commutative))]
    struct Equal(Comparison);

    /// Whether the first is greater.
    ///
    ///     %r = tosa.greater %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    #[op("tosa.greater")]
    struct Greater(Comparison);

    /// Whether the first is greater or equal.
    ///
    ///     %r = tosa.greater_equal %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    #[op("tosa.greater_equal")]
    struct GreaterEqual(Comparison);

    /// Shifts right, and keeps the sign. With `round`, the last bit that is shifted out is added.
    ///
    ///     %r = tosa.arithmetic_right_shift %a, %b {round = true} : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    #[op("tosa.arithmetic_right_shift", traits(Pure), verify = verify::binary)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct ArithmeticRightShift {
        lhs: Operand<Tensor>,
        rhs: Operand<Tensor>,
        round: Prop<BoolAttr>,
        result: Def<Tensor>,
    }

    /// The quotient, rounded toward zero.
    ///
    ///     %r = tosa.intdiv %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    #[op("tosa.intdiv", traits(NoEffect), verify = verify::binary, fold = fold::intdiv)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct IntDiv {
        lhs: Operand<IndexTensor>,
        rhs: Operand<IndexTensor>,
        result: Def<IndexTensor>,
    }

    /// The product. One of integers may be wider than its factors, and is shifted right with rounding.
    ///
    ///     %r = tosa.mul %a, %b, %c : (tensor<4xi32>, tensor<4xi32>, tensor<1xi8>) -> tensor<4xi32>
    #[op("tosa.mul", traits(Pure), verify = verify::mul, fold = fold::mul)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Mul {
        lhs: Operand<Tensor>,
        rhs: Operand<Tensor>,
        shift: Operand<ScalarI8>,
        result: Def<Tensor>,
    }

    /// Chooses between two elements.
    ///
    ///     %r = tosa.select %a, %b, %c : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.select", traits(Pure), verify = verify::select, fold = fold::select)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Select {
        condition: Operand<BoolTensor>,
        on_true: Operand<Tensor>,
        on_false: Operand<Tensor>,
        result: Def<Tensor>,
    }

    /// Looks up each `i8` among 256 entries, or interpolates each `i16` between 513.
    ///
    ///     %r = tosa.table %a, %b : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
    #[op("tosa.table", traits(Pure), verify = verify::table)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Table {
        input: Operand<Tensor>,
        table: Operand<Tensor1>,
        result: Def<Tensor>,
    }

    /// Converts to another type. A float becomes the nearest integer, and saturates.
    ///
    ///     %r = tosa.cast %a : (tensor<4xf32>) -> tensor<4xi32>
    #[op("tosa.cast", traits(Pure, SameOperandsAndResultShape), fold = fold::cast)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Cast {
        input: Operand<Tensor>,
        result: Def<Tensor>,
    }

    /// Requantises: takes off a zero point, scales by `multiplier / 2^shift`, adds another, and saturates.
    ///
    ///     %r = tosa.rescale %a, %b, %c, %d, %e {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false,
    ///         input_unsigned = false, output_unsigned = false}
    ///       : (tensor<4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<4xi8>
    #[op("tosa.rescale", traits(Pure), verify = verify::rescale)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct Rescale {
        input: Operand<Tensor>,
        multiplier: Operand<Multipliers>,
        shift: Operand<Shifts>,
        input_zp: Operand<Scalar>,
        output_zp: Operand<Scalar>,
        scale32: Prop<BoolAttr>,
        rounding_mode: Prop<RoundingMode>,
        per_channel: Prop<BoolAttr>,
        input_unsigned: Prop<BoolAttr>,
        output_unsigned: Prop<BoolAttr>,
        result: Def<Tensor>,
    }

    /// `value * multiplier / 2^shift`, rounded.
    ///
    ///     %r = tosa.apply_scale %a, %b, %c {rounding_mode = SINGLE_ROUND} : (i32, i32, i8) -> i32
    #[op("tosa.apply_scale", traits(Pure, Elementwise))]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct ApplyScale {
        value: Operand<Integers>,
        multiplier: Operand<Integers>,
        shift: Operand<Bytes>,
        rounding_mode: Prop<RoundingMode>,
        result: Def<Integers>,
    }
}

//! Convolutions, pools, products, transforms and reductions.

use terrace_ir::class::{BoolAttr, DenseI64Array, I32Attr};
use terrace_ir::ops;

use crate::DIALECT;
use crate::attrs::*;
use crate::simplify::fold;
use crate::syntax::{parse_with_keywords, print_with_keywords};
use crate::types::*;
use crate::verify::layers as verify;

ops! {
    #[op(traits(Pure), verify = verify::convolution)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Convolution {
        input: Operand<Tensor>,
        weight: Operand<Tensor>,
        bias: Operand<Tensor1>,
        input_zp: Operand<Scalar>,
        weight_zp: Operand<Scalar>,
        pad: Prop<DenseI64Array>,
        stride: Prop<DenseI64Array>,
        dilation: Prop<DenseI64Array>,
        acc_type: Prop<Accumulator>,
        #[default(false)]
        local_bound: Option<Prop<BoolAttr>>,
        result: Def<Tensor>,
    }

    /// Convolves `NHWC` with weights `OHWI`, and adds a bias.
    ///
    ///     %r = tosa.conv2d %a, %b, %c, %d, %d {acc_type = f32,
    ///         pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    ///       : (tensor<1x8x8x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>)
    ///       -> tensor<1x6x6x4xf32>
    #[op("tosa.conv2d")]
    struct Conv2d(Convolution);

    /// Convolves `NDHWC` with weights `ODHWI`, and adds a bias.
    ///
    ///     %r = tosa.conv3d %a, %b, %c, %d, %d {acc_type = f32,
    ///         pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>}
    ///       : (tensor<1x4x8x8x3xf32>, tensor<4x1x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>)
    ///       -> tensor<1x4x6x6x4xf32>
    #[op("tosa.conv3d")]
    struct Conv3d(Convolution);

    /// Convolves each channel of `NHWC` with its own weights of `HWCM`, and adds a bias.
    ///
    ///     %r = tosa.depthwise_conv2d %a, %b, %c, %d, %d {acc_type = f32,
    ///         pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    ///       : (tensor<1x8x8x2xf32>, tensor<3x3x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>)
    ///       -> tensor<1x6x6x4xf32>
    #[op("tosa.depthwise_conv2d")]
    struct DepthwiseConv2d(Convolution);

    /// Spreads each element of `NHWC` over a window, by weights `OHWI`, and adds a bias.
    ///
    ///     %r = tosa.transpose_conv2d %a, %b, %c, %d, %d {acc_type = f32,
    ///         out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    ///       : (tensor<1x4x4x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>)
    ///       -> tensor<1x9x9x4xf32>
    #[op("tosa.transpose_conv2d", traits(Pure), verify = verify::transpose_conv2d)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct TransposeConv2d {
        input: Operand<Tensor4>,
        weight: Operand<Tensor4>,
        bias: Operand<Tensor1>,
        input_zp: Operand<Scalar>,
        weight_zp: Operand<Scalar>,
        out_pad: Prop<DenseI64Array>,
        stride: Prop<DenseI64Array>,
        acc_type: Prop<Accumulator>,
        #[default(false)]
        local_bound: Option<Prop<BoolAttr>>,
        result: Def<Tensor4>,
    }

    /// The mean of each window. Padding does not count.
    ///
    ///     %r = tosa.avg_pool2d %a, %b, %b {acc_type = f32,
    ///         kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
    ///       : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
    #[op("tosa.avg_pool2d", traits(Pure), verify = verify::avg_pool2d)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct AvgPool2d {
        input: Operand<Tensor4>,
        input_zp: Operand<Scalar>,
        output_zp: Operand<Scalar>,
        kernel: Prop<DenseI64Array>,
        stride: Prop<DenseI64Array>,
        pad: Prop<DenseI64Array>,
        acc_type: Prop<Accumulator>,
        result: Def<Tensor4>,
    }

    /// The greatest of each window.
    ///
    ///     %r = tosa.max_pool2d %a {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
    ///       : (tensor<1x4x4x3xf32>) -> tensor<1x2x2x3xf32>
    #[op("tosa.max_pool2d", traits(Pure), verify = verify::max_pool2d)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct MaxPool2d {
        input: Operand<Tensor4>,
        kernel: Prop<DenseI64Array>,
        stride: Prop<DenseI64Array>,
        pad: Prop<DenseI64Array>,
        #[default(NanMode::Propagate)]
        nan_mode: Prop<NanMode>,
        result: Def<Tensor4>,
    }

    /// Multiplies a batch of matrices, less their zero points.
    ///
    ///     %r = tosa.matmul %a, %b, %c, %d
    ///       : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
    #[op("tosa.matmul", traits(Pure), verify = verify::matmul)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Matmul {
        lhs: Operand<Tensor3>,
        rhs: Operand<Tensor3>,
        lhs_zp: Operand<Scalar>,
        rhs_zp: Operand<Scalar>,
        result: Def<Tensor3>,
    }

    /// Multiplies by the transposes of a batch of matrices. Each block of a row has a scale.
    ///
    ///     %r = tosa.matmul_t_block_scaled %a, %b, %a, %b {block_size = BLOCK_SIZE_32}
    ///       : (tensor<1x2x32xf8E5M2>, tensor<1x2x1xf8E8M0FNU>, tensor<1x2x32xf8E5M2>, tensor<1x2x1xf8E8M0FNU>)
    ///       -> tensor<1x2x2xf32>
    #[op("tosa.matmul_t_block_scaled", traits(Pure), verify = verify::scaled_matmul)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct MatmulTBlockScaled {
        lhs: Operand<ScaledData>,
        lhs_scale: Operand<Scales>,
        rhs: Operand<ScaledData>,
        rhs_scale: Operand<Scales>,
        block_size: Prop<BlockSize>,
        result: Def<Tensor3>,
    }

    /// Multiplies each block of the last dimension by its scale.
    ///
    ///     %r = tosa.cast_from_block_scaled %a, %b {block_size = BLOCK_SIZE_32}
    ///       : (tensor<32xf8E5M2>, tensor<1xf8E8M0FNU>) -> tensor<32xf32>
    #[op("tosa.cast_from_block_scaled", traits(Pure), verify = verify::from_scaled)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct CastFromBlockScaled {
        data: Operand<ScaledData>,
        scale: Operand<Scales>,
        block_size: Prop<BlockSize>,
        result: Def<Array>,
    }

    /// Finds a scale for each block of the last dimension, and divides by it.
    ///
    ///     %r:2 = tosa.cast_to_block_scaled %a {block_size = BLOCK_SIZE_32}
    ///       : (tensor<32xf32>) -> (tensor<32xf8E5M2>, tensor<1xf8E8M0FNU>)
    #[op("tosa.cast_to_block_scaled", traits(Pure), verify = verify::to_scaled)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct CastToBlockScaled {
        input: Operand<Array>,
        block_size: Prop<BlockSize>,
        #[ssa("output_data")]
        data: Def<ScaledData>,
        #[ssa("output_scale")]
        scale: Def<Scales>,
    }

    /// The Fourier transform of each complex matrix in a batch.
    ///
    ///     %r:2 = tosa.fft2d %a, %b {inverse = false}
    ///       : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4xf32>)
    #[op("tosa.fft2d", traits(Pure, SameOperandsAndResultShape), verify = verify::fft2d)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Fft2d {
        input_real: Operand<Tensor3>,
        input_imag: Operand<Tensor3>,
        inverse: Prop<BoolAttr>,
        #[default(false)]
        local_bound: Option<Prop<BoolAttr>>,
        #[ssa("output_real")]
        real: Def<Tensor3>,
        #[ssa("output_imag")]
        imag: Def<Tensor3>,
    }

    /// The left half of the Fourier transform of each real matrix in a batch.
    ///
    ///     %r:2 = tosa.rfft2d %a : (tensor<1x4x4xf32>) -> (tensor<1x4x3xf32>, tensor<1x4x3xf32>)
    #[op("tosa.rfft2d", traits(Pure), verify = verify::rfft2d)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Rfft2d {
        input: Operand<Tensor3>,
        #[default(false)]
        local_bound: Option<Prop<BoolAttr>>,
        #[ssa("output_real")]
        real: Def<Tensor3>,
        #[ssa("output_imag")]
        imag: Def<Tensor3>,
    }

    /// The position of the first greatest element along an axis.
    ///
    ///     %r = tosa.argmax %a {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2xi32>
    #[op("tosa.argmax", traits(Pure), verify = verify::argmax, fold = fold::argmax)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct ArgMax {
        input: Operand<Array>,
        axis: Prop<I32Attr>,
        #[default(NanMode::Propagate)]
        nan_mode: Prop<NanMode>,
        result: Def<Tensor>,
    }

    #[op(traits(Pure), verify = verify::reduction, fold = fold::reduction)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Reduction {
        input: Operand<Array>,
        axis: Prop<I32Attr>,
        result: Def<Array>,
    }

    #[op(traits(Pure), verify = verify::reduction, fold = fold::reduction)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct ExtremeReduction {
        input: Operand<Array>,
        axis: Prop<I32Attr>,
        #[default(NanMode::Propagate)]
        nan_mode: Prop<NanMode>,
        result: Def<Array>,
    }

    /// Whether all along an axis are true.
    ///
    ///     %r = tosa.reduce_all %a {axis = 1 : i32} : (tensor<2x3xi1>) -> tensor<2x1xi1>
    #[op("tosa.reduce_all")]
    struct ReduceAll(Reduction);

    /// Whether any along an axis is true.
    ///
    ///     %r = tosa.reduce_any %a {axis = 1 : i32} : (tensor<2x3xi1>) -> tensor<2x1xi1>
    #[op("tosa.reduce_any")]
    struct ReduceAny(Reduction);

    /// The product along an axis.
    ///
    ///     %r = tosa.reduce_product %a {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
    #[op("tosa.reduce_product")]
    struct ReduceProduct(Reduction);

    /// The sum along an axis.
    ///
    ///     %r = tosa.reduce_sum %a {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
    #[op("tosa.reduce_sum")]
    struct ReduceSum(Reduction);

    /// The greatest along an axis.
    ///
    ///     %r = tosa.reduce_max %a {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
    #[op("tosa.reduce_max")]
    struct ReduceMax(ExtremeReduction);

    /// The least along an axis.
    ///
    ///     %r = tosa.reduce_min %a {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
    #[op("tosa.reduce_min")]
    struct ReduceMin(ExtremeReduction);
}

//! The ops that move elements.

use terrace_ir::class::{DenseI32Array, I32Attr};
use terrace_ir::ops;

use crate::DIALECT;
use crate::attrs::*;
use crate::simplify::fold_movement as fold;
use crate::syntax::{parse_with_keywords, print_with_keywords};
use crate::types::*;
use crate::verify::movement as verify;

ops! {
    /// Its operand.
    ///
    ///     %r = tosa.identity %a : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.identity", traits(Pure))]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Identity {
        input: Operand<Tensor>,
        result: Def<Tensor>,
    }

    /// Joins tensors along an axis.
    ///
    ///     %r = tosa.concat %a, %b {axis = 0 : i32} : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
    #[op("tosa.concat", traits(Pure), verify = verify::concat, fold = fold::concat)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Concat {
        inputs: Vec<Operand<Array>>,
        axis: Prop<I32Attr>,
        result: Def<Array>,
    }

    /// Adds elements before and after each dimension.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.pad %a, %s0, %b : (tensor<4xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<7xf32>
    #[op("tosa.pad", traits(Pure), verify = verify::pad, fold = fold::pad)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Pad {
        input: Operand<Array>,
        padding: Operand<Shape>,
        filler: Operand<Scalar>,
        result: Def<Array>,
    }

    /// The same elements in another shape. One size may be -1, for the rest.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[2, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.reshape %a, %s0 : (tensor<4xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
    #[op("tosa.reshape", traits(Pure), verify = verify::reshape, fold = fold::reshape)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Reshape {
        input: Operand<Tensor>,
        shape: Operand<Shape>,
        result: Def<Tensor>,
    }

    /// Reverses an axis.
    ///
    ///     %r = tosa.reverse %a {axis = 0 : i32} : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.reverse", traits(Pure), verify = verify::reverse, fold = fold::reverse)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Reverse {
        input: Operand<Array>,
        axis: Prop<I32Attr>,
        result: Def<Array>,
    }

    /// The box with a start and a size. A size of -1 reaches the end.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
    ///     %s1 = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
    ///     %r = tosa.slice %a, %s0, %s1 : (tensor<4xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xf32>
    #[op("tosa.slice", traits(Pure), verify = verify::slice, fold = fold::slice)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Slice {
        input: Operand<Array>,
        start: Operand<Shape>,
        size: Operand<Shape>,
        result: Def<Array>,
    }

    /// Repeats a tensor along each dimension.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
    ///     %r = tosa.tile %a, %s0 : (tensor<4xf32>, !tosa.shape<1>) -> tensor<8xf32>
    #[op("tosa.tile", traits(Pure), verify = verify::tile, fold = fold::tile)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Tile {
        input: Operand<Array>,
        multiples: Operand<Shape>,
        result: Def<Array>,
    }

    /// Dimension `i` of the result is dimension `perms[i]` of the input.
    ///
    ///     %r = tosa.transpose %a {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
    #[op("tosa.transpose", traits(Pure), verify = verify::transpose, fold = fold::transpose)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Transpose {
        input: Operand<Array>,
        perms: Prop<DenseI32Array>,
        result: Def<Array>,
    }

    /// `result[n, w, c]` is `values[n, indices[n, w], c]`.
    ///
    ///     %r = tosa.gather %a, %b : (tensor<1x5x3xf32>, tensor<1x2xi32>) -> tensor<1x2x3xf32>
    #[op("tosa.gather", traits(Pure), verify = verify::gather)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Gather {
        values: Operand<Tensor3>,
        indices: Operand<IndexTensor>,
        result: Def<Tensor3>,
    }

    /// `values`, with `updates[n, w, c]` at `[n, indices[n, w], c]`.
    ///
    ///     %r = tosa.scatter %a, %b, %c
    ///       : (tensor<1x5x3xf32>, tensor<1x2xi32>, tensor<1x2x3xf32>) -> tensor<1x5x3xf32>
    #[op("tosa.scatter", traits(Pure), verify = verify::scatter)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Scatter {
        values: Operand<Tensor3>,
        indices: Operand<IndexTensor>,
        updates: Operand<Tensor3>,
        result: Def<Tensor3>,
    }

    /// Samples images at another scale. Bilinear sampling of integers leaves the result multiplied by the numerators.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    ///     %s1 = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %s2 = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.resize %a, %s0, %s1, %s2 {mode = BILINEAR}
    ///       : (tensor<1x2x2x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x3x3x3xf32>
    #[op("tosa.resize", traits(Pure), verify = verify::resize, fold = fold::resize)]
    #[op(parse = parse_with_keywords, print = print_with_keywords)]
    struct Resize {
        input: Operand<Tensor4>,
        scale: Operand<Shape>,
        offset: Operand<Shape>,
        border: Operand<Shape>,
        mode: Prop<ResizeMode>,
        result: Def<Tensor4>,
    }
}

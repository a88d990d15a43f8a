//! Lists of sizes, which are known when the program is compiled.

use terrace_ir::class::I32Attr;
use terrace_ir::ops;

use crate::DIALECT;
use crate::attrs::*;
use crate::types::*;
use crate::verify::movement as verify;

ops! {
    #[op(traits(Pure), verify = verify::shape_arithmetic)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct ShapeUnary {
        input: Operand<Shape>,
        result: Def<Shape>,
    }

    #[op(traits(Pure), verify = verify::shape_arithmetic)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct ShapeBinary {
        lhs: Operand<Shape>,
        rhs: Operand<Shape>,
        result: Def<Shape>,
    }

    /// A constant shape.
    ///
    ///     %r = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    #[op("tosa.const_shape", traits(Pure), verify = verify::const_shape, constant = |op, _| op.values)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct ConstShape {
        values: Prop<Sizes>,
        result: Def<Shape>,
    }

    /// The size of one dimension.
    ///
    ///     %r = tosa.dim %a {axis = 0 : i32} : (tensor<4xf32>) -> !tosa.shape<1>
    #[op("tosa.dim", traits(Pure), verify = verify::dim)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Dim {
        input: Operand<Array>,
        axis: Prop<I32Attr>,
        result: Def<Shape>,
    }

    /// Joins shapes.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
    ///     %s1 = tosa.const_shape {values = dense<[3]> : tensor<1xindex>} : () -> !tosa.shape<1>
    ///     %r = tosa.concat_shape %s0, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
    #[op("tosa.concat_shape", traits(Pure), verify = verify::concat_shape)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct ConcatShape {
        inputs: Vec<Operand<Shape>>,
        result: Def<Shape>,
    }

    /// A stretch of a shape.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[2, 3, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
    ///     %r = tosa.slice_shape %s0, %a, %b : (!tosa.shape<3>, tensor<1xi32>, tensor<1xi32>) -> !tosa.shape<2>
    #[op("tosa.slice_shape", traits(Pure), verify = verify::slice_shape)]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct SliceShape {
        input: Operand<Shape>,
        start: Operand<ScalarI32>,
        size: Operand<ScalarI32>,
        result: Def<Shape>,
    }

    /// Adds sizes.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[6, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %s1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.add_shape %s0, %s1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.add_shape")]
    struct AddShape(ShapeBinary);

    /// Subtracts sizes.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[6, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %s1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.sub_shape %s0, %s1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.sub_shape")]
    struct SubShape(ShapeBinary);

    /// Multiplies sizes.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[6, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %s1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.mul_shape %s0, %s1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.mul_shape")]
    struct MulShape(ShapeBinary);

    /// Divides sizes, and rounds up.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[6, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %s1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.div_ceil_shape %s0, %s1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.div_ceil_shape")]
    struct DivCeilShape(ShapeBinary);

    /// Divides sizes, and rounds down.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[6, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %s1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.div_floor_shape %s0, %s1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.div_floor_shape")]
    struct DivFloorShape(ShapeBinary);

    /// The remainders of sizes.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[6, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %s1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.mod_shape %s0, %s1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.mod_shape")]
    struct ModShape(ShapeBinary);

    /// The greater of each pair of sizes.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[6, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %s1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.max_shape %s0, %s1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.max_shape")]
    struct MaxShape(ShapeBinary);

    /// The lesser of each pair of sizes.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[6, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %s1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.min_shape %s0, %s1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.min_shape")]
    struct MinShape(ShapeBinary);

    /// 2 to the power of each size.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[4, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.exp2_shape %s0 : (!tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.exp2_shape")]
    struct Exp2Shape(ShapeUnary);

    /// The binary logarithm of each size, rounded up.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[4, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.log2_ceil_shape %s0 : (!tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.log2_ceil_shape")]
    struct Log2CeilShape(ShapeUnary);

    /// The binary logarithm of each size, rounded down.
    ///
    ///     %s0 = tosa.const_shape {values = dense<[4, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
    ///     %r = tosa.log2_floor_shape %s0 : (!tosa.shape<2>) -> !tosa.shape<2>
    #[op("tosa.log2_floor_shape")]
    struct Log2FloorShape(ShapeUnary);
}

//! The ops that move, combine and make elements, and control flow.

use terrace_ir::class::*;
use terrace_ir::{Attr, ops};

use super::attrs::*;
use super::types::*;
use super::{DIALECT, syntax, verify};

ops! {
    /// A tensor of given elements.
    ///
    ///     %r = stablehlo.constant dense<[1, 2]> : tensor<2xui8>
    #[op("stablehlo.constant", traits(Pure))]
    #[format("attr-dict $value")]
    struct Constant {
        value: Prop<TypedAttr>,
        #[ty(Attr::ty(value))]
        result: Def<Array>,
    }

    /// Each element is its own index in one dimension.
    ///
    ///     %r = stablehlo.iota dim = 1 : tensor<2x3xi32>
    #[op("stablehlo.iota", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_functional, verify = verify::iota)]
    struct Iota {
        iota_dimension: Prop<I64Attr>,
        result: Def<Array>,
    }

    /// Repeats a tensor. `dims` says where its dimensions go.
    ///
    ///     %r = stablehlo.broadcast_in_dim %a, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    #[op("stablehlo.broadcast_in_dim", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_functional, verify = verify::broadcast_in_dim)]
    struct BroadcastInDim {
        operand: Operand<Array>,
        broadcast_dimensions: Prop<DenseI64Array>,
        result: Def<Array>,
    }

    /// The same elements in another shape.
    ///
    ///     %r = stablehlo.reshape %a : (tensor<6xf32>) -> tensor<2x3xf32>
    #[op("stablehlo.reshape", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_functional, verify = verify::reshape)]
    struct Reshape {
        operand: Operand<Array>,
        result: Def<Array>,
    }

    /// Permutes the dimensions.
    ///
    ///     %r = stablehlo.transpose %a, dims = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
    #[op("stablehlo.transpose", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_functional, verify = verify::transpose)]
    struct Transpose {
        operand: Operand<Array>,
        permutation: Prop<DenseI64Array>,
        result: Def<Array>,
    }

    /// Reverses some dimensions.
    ///
    ///     %r = stablehlo.reverse %a, dims = [1] : tensor<2x3xf32>
    #[op("stablehlo.reverse", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_short, verify = verify::reverse)]
    struct Reverse<T: Array> {
        operand: Operand<T>,
        dimensions: Prop<DenseI64Array>,
        result: Def<T>,
    }

    /// A strided part of a tensor.
    ///
    ///     %r = stablehlo.slice %a [0:2, 1:6:2] : (tensor<4x6xf32>) -> tensor<2x3xf32>
    #[op("stablehlo.slice", traits(Pure))]
    #[op(parse = syntax::parse_slice, print = syntax::print_slice, verify = verify::slice)]
    struct Slice {
        operand: Operand<Array>,
        start_indices: Prop<DenseI64Array>,
        limit_indices: Prop<DenseI64Array>,
        strides: Prop<DenseI64Array>,
        result: Def<Array>,
    }

    /// A part of a tensor. Its start is moved so that it fits.
    ///
    ///     %r = stablehlo.dynamic_slice %a, %i, sizes = [2] : (tensor<6xf32>, tensor<i32>) -> tensor<2xf32>
    #[op("stablehlo.dynamic_slice", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_functional, verify = verify::dynamic_slice)]
    struct DynamicSlice {
        operand: Operand<Array>,
        start_indices: Vec<Operand<Index>>,
        slice_sizes: Prop<DenseI64Array>,
        result: Def<Array>,
    }

    /// Replaces a part of a tensor. Its start is moved so that it fits.
    ///
    ///     %r = stablehlo.dynamic_update_slice %a, %b, %i
    ///       : (tensor<6xf32>, tensor<2xf32>, tensor<i32>) -> tensor<6xf32>
    #[op("stablehlo.dynamic_update_slice", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_functional, verify = verify::dynamic_update_slice)]
    struct DynamicUpdateSlice<T: Array> {
        operand: Operand<T>,
        update: Operand<Array>,
        start_indices: Vec<Operand<Index>>,
        result: Def<T>,
    }

    /// Joins tensors along a dimension.
    ///
    ///     %r = stablehlo.concatenate %a, %b, dim = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
    #[op("stablehlo.concatenate", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_functional, verify = verify::concatenate)]
    struct Concatenate {
        inputs: Vec<Operand<Array>>,
        dimension: Prop<I64Attr>,
        result: Def<Array>,
    }

    /// Puts a value around and between the elements. A negative length removes some.
    ///
    ///     %r = stablehlo.pad %a, %b, low = [1], high = [-1], interior = [2]
    ///       : (tensor<3xf32>, tensor<f32>) -> tensor<7xf32>
    #[op("stablehlo.pad", traits(Pure), parse = syntax::parse, print = syntax::print_functional, verify = verify::pad)]
    struct Pad {
        operand: Operand<Array>,
        padding_value: Operand<Array>,
        edge_padding_low: Prop<DenseI64Array>,
        edge_padding_high: Prop<DenseI64Array>,
        interior_padding: Prop<DenseI64Array>,
        result: Def<Array>,
    }

    /// A batch of sums of products, in the type of the result.
    ///
    ///     %r = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
    ///       : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
    #[op("stablehlo.dot_general", traits(Pure))]
    #[op(parse = syntax::parse_dot, print = syntax::print_dot, verify = verify::dot_general)]
    struct DotGeneral {
        lhs: Operand<Array>,
        rhs: Operand<Array>,
        dot_dimension_numbers: Prop<DotDims>,
        precision_config: Option<Prop<Precisions>>,
        algorithm: Option<Prop<Algorithm>>,
        result: Def<Array>,
    }

    /// A convolution of any rank and layout, with groups and dilations.
    ///
    ///     %r = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2]}
    ///       {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    ///       : (tensor<1x9x2xf32>, tensor<3x2x5xf32>) -> tensor<1x4x5xf32>
    #[op("stablehlo.convolution", traits(Pure))]
    #[op(parse = syntax::parse_convolution, print = syntax::print_convolution, verify = verify::convolution)]
    struct Convolution {
        lhs: Operand<Array>,
        rhs: Operand<Array>,
        window_strides: Option<Prop<DenseI64Array>>,
        padding: Option<Prop<IntElements>>,
        lhs_dilation: Option<Prop<DenseI64Array>>,
        rhs_dilation: Option<Prop<DenseI64Array>>,
        window_reversal: Option<Prop<DenseBoolArray>>,
        dimension_numbers: Prop<ConvDims>,
        feature_group_count: Prop<I64Attr>,
        batch_group_count: Prop<I64Attr>,
        precision_config: Option<Prop<Precisions>>,
        result: Def<Array>,
    }

    /// A Fourier transform of the last dimensions.
    ///
    ///     %r = stablehlo.fft %a, type = RFFT, length = [6] : (tensor<6xf32>) -> tensor<4xcomplex<f32>>
    #[op("stablehlo.fft", traits(Pure), parse = syntax::parse, print = syntax::print_functional, verify = verify::fft)]
    struct Fft {
        operand: Operand<InexactArray>,
        fft_type: Prop<FftType>,
        fft_length: Prop<DenseI64Array>,
        result: Def<InexactArray>,
    }

    /// Combines the elements along some dimensions. The inputs come first, and then a first value for each.
    ///
    ///     %r = stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [0]
    ///       : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    #[op("stablehlo.reduce", traits(RecursiveEffects))]
    #[op(verify_regions = verify::reduce, parse = syntax::parse_reduce, print = syntax::print_reduce)]
    struct Reduce {
        operands: Vec<Operand<Array>>,
        dimensions: Prop<DenseI64Array>,
        results: Vec<Def<Array>>,
        #[blocks(1)]
        body: Region,
    }

    /// Combines the elements of each window. The inputs come first, and then a first value for each.
    ///
    ///     %r = "stablehlo.reduce_window"(%a, %b) <{window_dimensions = array<i64: 2>}> ({
    ///     ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    ///       %s = stablehlo.add %x, %y : tensor<f32>
    ///       stablehlo.return %s : tensor<f32>
    ///     }) : (tensor<4xf32>, tensor<f32>) -> tensor<3xf32>
    #[op("stablehlo.reduce_window", traits(RecursiveEffects), verify_regions = verify::reduce_window)]
    struct ReduceWindow {
        operands: Vec<Operand<Array>>,
        window_dimensions: Prop<DenseI64Array>,
        window_strides: Option<Prop<DenseI64Array>>,
        base_dilations: Option<Prop<DenseI64Array>>,
        window_dilations: Option<Prop<DenseI64Array>>,
        padding: Option<Prop<IntElements>>,
        results: Vec<Def<Array>>,
        #[blocks(1)]
        body: Region,
    }

    /// Chooses an element of each window, and combines an element of the source with the result there.
    ///
    ///     %r = "stablehlo.select_and_scatter"(%a, %b, %c) <{window_dimensions = array<i64: 2>}> ({
    ///     ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    ///       %s = stablehlo.compare GT, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    ///       stablehlo.return %s : tensor<i1>
    ///     }, {
    ///     ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    ///       %s = stablehlo.add %x, %y : tensor<f32>
    ///       stablehlo.return %s : tensor<f32>
    ///     }) : (tensor<4xf32>, tensor<3xf32>, tensor<f32>) -> tensor<4xf32>
    #[op("stablehlo.select_and_scatter", traits(RecursiveEffects), verify_regions = verify::select_and_scatter)]
    struct SelectAndScatter<T: Array> {
        operand: Operand<T>,
        source: Operand<Array>,
        init_value: Operand<Array>,
        window_dimensions: Option<Prop<DenseI64Array>>,
        window_strides: Option<Prop<DenseI64Array>>,
        padding: Option<Prop<IntElements>>,
        result: Def<T>,
        #[blocks(1)]
        select: Region,
        #[blocks(1)]
        scatter: Region,
    }

    /// Sorts tensors together along a dimension. Equal elements keep their order.
    ///
    ///     %r = "stablehlo.sort"(%a) <{dimension = 0 : i64}> ({
    ///     ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    ///       %s = stablehlo.compare GT, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    ///       stablehlo.return %s : tensor<i1>
    ///     }) : (tensor<4xf32>) -> tensor<4xf32>
    #[op("stablehlo.sort", traits(RecursiveEffects), verify_regions = verify::sort)]
    struct Sort {
        inputs: Vec<Operand<Array>>,
        dimension: Option<Prop<I64Attr>>,
        is_stable: Option<Prop<BoolAttr>>,
        results: Vec<Def<Array>>,
        #[blocks(1)]
        body: Region,
    }

    /// Slices at computed places. Each start is moved so that its slice fits.
    ///
    ///     %r = "stablehlo.gather"(%a, %i) <{slice_sizes = array<i64: 1>, dimension_numbers =
    ///       #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
    ///       : (tensor<9xf32>, tensor<2x1xi32>) -> tensor<2xf32>
    #[op("stablehlo.gather", traits(Pure), verify = verify::gather)]
    struct Gather {
        operand: Operand<Array>,
        start_indices: Operand<IntArray>,
        dimension_numbers: Prop<GatherDims>,
        slice_sizes: Prop<DenseI64Array>,
        indices_are_sorted: Option<Prop<BoolAttr>>,
        result: Def<Array>,
    }

    /// Combines windows with the inputs at computed places, and skips any that does not fit. The operands are the
    /// inputs, the indices and the updates.
    ///
    ///     %r = "stablehlo.scatter"(%a, %i, %b) <{scatter_dimension_numbers = #stablehlo.scatter<
    ///       inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ///     ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    ///       %s = stablehlo.add %x, %y : tensor<f32>
    ///       stablehlo.return %s : tensor<f32>
    ///     }) : (tensor<9xf32>, tensor<2x1xi32>, tensor<2xf32>) -> tensor<9xf32>
    #[op("stablehlo.scatter", traits(RecursiveEffects), verify_regions = verify::scatter)]
    struct Scatter {
        operands: Vec<Operand<Array>>,
        scatter_dimension_numbers: Prop<ScatterDims>,
        indices_are_sorted: Option<Prop<BoolAttr>>,
        unique_indices: Option<Prop<BoolAttr>>,
        results: Vec<Def<Array>>,
        #[blocks(1)]
        body: Region,
    }

    /// Random bits, and the next state, as XLA's Threefry or Philox gives them.
    ///
    ///     %next, %r = stablehlo.rng_bit_generator %a, algorithm = PHILOX
    ///       : (tensor<3xui64>) -> (tensor<3xui64>, tensor<8xui32>)
    #[op("stablehlo.rng_bit_generator", traits(Pure))]
    #[op(parse = syntax::parse, print = syntax::print_functional, verify = verify::rng_bit_generator)]
    struct RngBitGenerator<T: IntArray> {
        initial_state: Operand<T>,
        rng_algorithm: Prop<RngAlgorithm>,
        output_state: Def<T>,
        output: Def<Array>,
    }

    /// Random numbers from a hidden state: between two bounds, or with a mean and a deviation.
    ///
    ///     %r = stablehlo.rng %a, %b, %shape, distribution = UNIFORM
    ///       : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<8xf32>
    #[op("stablehlo.rng", parse = syntax::parse, print = syntax::print_functional, verify = verify::rng)]
    struct Rng<T: Array> {
        first: Operand<T>,
        second: Operand<T>,
        shape: Operand<IntArray>,
        rng_distribution: Prop<Distribution>,
        result: Def<Array>,
    }

    /// Runs its second region for as long as its first returns true.
    ///
    ///     %r = stablehlo.while(%x = %a) : tensor<i1> cond {
    ///       stablehlo.return %x : tensor<i1>
    ///     } do {
    ///       %y = stablehlo.not %x : tensor<i1>
    ///       stablehlo.return %y : tensor<i1>
    ///     }
    #[op("stablehlo.while", traits(RecursiveEffects))]
    #[op(verify_regions = verify::while_, parse = syntax::parse_while, print = syntax::print_while)]
    struct While {
        operands: Vec<Operand<AnyType>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        cond: Region,
        #[blocks(1)]
        body: Region,
    }

    /// Runs one of two regions.
    ///
    ///     %r = "stablehlo.if"(%c) ({
    ///       stablehlo.return %a : tensor<f32>
    ///     }, {
    ///       stablehlo.return %a : tensor<f32>
    ///     }) : (tensor<i1>) -> tensor<f32>
    #[op("stablehlo.if", traits(RecursiveEffects), verify_regions = verify::branches)]
    struct If {
        pred: Operand<BoolArray>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        on_true: Region,
        #[blocks(1)]
        on_false: Region,
    }

    /// Runs the region with the given number, or else the last.
    ///
    ///     %r = "stablehlo.case"(%i) ({
    ///       stablehlo.return %a : tensor<f32>
    ///     }, {
    ///       stablehlo.return %a : tensor<f32>
    ///     }) : (tensor<i32>) -> tensor<f32>
    #[op("stablehlo.case", traits(RecursiveEffects), verify_regions = verify::branches)]
    struct Case {
        index: Operand<Index>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        branches: Vec<Region>,
    }

    /// Ends a region.
    ///
    ///     %r = "stablehlo.case"(%i) ({
    ///       stablehlo.return %a : tensor<f32>
    ///     }) : (tensor<i32>) -> tensor<f32>
    #[op("stablehlo.return", traits(Pure, Terminator))]
    #[format("$values attr-dict (`:` type($values)^)?")]
    struct Return {
        values: Vec<Operand<AnyType>>,
    }

    /// Gives its operands.
    ///
    ///     %r:2 = stablehlo.optimization_barrier %a, %b : tensor<f32>, tensor<4xi32>
    #[op("stablehlo.optimization_barrier", traits(Pure))]
    #[op(parse = syntax::parse_barrier, print = syntax::print_barrier, verify = verify::barrier)]
    struct OptimizationBarrier {
        operands: Vec<Operand<AnyType>>,
        results: Vec<Def<AnyType>>,
    }

    /// Calls the function that it names.
    ///
    ///     func.func private @twice(tensor<f32>) -> tensor<f32>
    ///     %r = stablehlo.composite "my.twice" %a {decomposition = @twice} : (tensor<f32>) -> tensor<f32>
    #[op("stablehlo.composite")]
    #[op(parse = syntax::parse_composite, print = syntax::print_composite, verify_symbols = verify::composite)]
    struct Composite {
        operands: Vec<Operand<AnyType>>,
        name: Prop<StringAttr>,
        decomposition: Prop<FlatSymbol>,
        composite_attributes: Option<Prop<DictionaryAttr>>,
        version: Option<Prop<I32Attr>>,
        results: Vec<Def<AnyType>>,
    }

    /// Calls a routine of XLA's or of the user's. It cannot be lowered.
    ///
    ///     %r = stablehlo.custom_call @lapack_spotrf_ffi(%a) : (tensor<2x2xf32>) -> tensor<2x2xf32>
    #[op("stablehlo.custom_call", parse = syntax::parse_custom_call, print = syntax::print_custom_call)]
    struct CustomCall {
        operands: Vec<Operand<AnyType>>,
        call_target_name: Prop<StringAttr>,
        has_side_effect: Option<Prop<AnyAttr>>,
        backend_config: Option<Prop<AnyAttr>>,
        api_version: Option<Prop<AnyAttr>>,
        called_computations: Option<Prop<AnyAttr>>,
        operand_layouts: Option<Prop<AnyAttr>>,
        result_layouts: Option<Prop<AnyAttr>>,
        output_operand_aliases: Option<Prop<AnyAttr>>,
        result_tilings: Option<Prop<AnyAttr>>,
        results: Vec<Def<AnyType>>,
    }

    /// Solves `op(a) x = b`, or `x op(a) = b`, for each matrix of a batch.
    ///
    ///     %r = "stablehlo.triangular_solve"(%a, %b) <{left_side = true, lower = true, unit_diagonal = false,
    ///       transpose_a = #stablehlo<transpose NO_TRANSPOSE>}> : (tensor<3x3xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
    #[op("stablehlo.triangular_solve", traits(Pure), verify = verify::triangular_solve)]
    struct TriangularSolve<T: InexactArray> {
        matrix: Operand<InexactArray>,
        rhs: Operand<T>,
        left_side: Prop<BoolAttr>,
        lower: Prop<BoolAttr>,
        unit_diagonal: Prop<BoolAttr>,
        transpose_a: Prop<Transposition>,
        result: Def<T>,
    }

    /// Combines a tensor over a group of devices. A group of one, the only kind that is lowered, keeps it as it is.
    ///
    ///     %r = "stablehlo.all_reduce"(%a) <{replica_groups = dense<0> : tensor<1x1xi64>}> ({
    ///     ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    ///       %s = stablehlo.add %x, %y : tensor<f32>
    ///       stablehlo.return %s : tensor<f32>
    ///     }) : (tensor<4xf32>) -> tensor<4xf32>
    #[op("stablehlo.all_reduce", verify = verify::barrier)]
    struct AllReduce {
        operands: Vec<Operand<Array>>,
        replica_groups: Prop<IntElements>,
        channel_handle: Option<Prop<AnyAttr>>,
        use_global_device_ids: Flag,
        results: Vec<Def<Array>>,
        #[blocks(1)]
        body: Region,
    }

    /// A token, which orders effects.
    ///
    ///     %r = stablehlo.create_token : !stablehlo.token
    #[op("stablehlo.create_token", traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct CreateToken {
        result: Def<Token>,
    }

    /// Joins tokens.
    ///
    ///     %r = stablehlo.after_all %a, %b : !stablehlo.token
    #[op("stablehlo.after_all", traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct AfterAll {
        inputs: Vec<Operand<Token>>,
        result: Def<Token>,
    }

    /// The number of this replica, which is 0.
    ///
    ///     %r = stablehlo.replica_id : tensor<ui32>
    #[op("stablehlo.replica_id", traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct ReplicaId {
        result: Def<Index>,
    }

    /// The number of this partition, which is 0.
    ///
    ///     %r = stablehlo.partition_id : tensor<ui32>
    #[op("stablehlo.partition_id", traits(Pure), parse = syntax::parse, print = syntax::print_short)]
    struct PartitionId {
        result: Def<Index>,
    }
}

//! The calls of a library of sparse matrices.

use terrace_ir::class::{AnyType, DenseI32Array, RankedMemRef, TypeAttr};
use terrace_ir::{Directive, Namer, Read, Result, Type, Verifier, bail, ensure, ops};

use crate::DIALECT;
use crate::attrs::{ProductPhase, Pruning, TransposeMode};
use crate::syntax::{ASYNC, SPACED, parse_dependencies, print_async};
use crate::types::{dense_handle, product_handle, sparse_handle, token};

ops! {
    /// Describes a dense tensor.
    ///
    ///     %d = gpu.create_dn_tensor %values, %n : index into memref<?xf64>
    #[op("gpu.create_dn_tensor")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$memref `,` $sizes attr-dict",
        "`:` type($sizes) `into` type($memref)"
    )]
    struct CreateDense {
        dependencies: Vec<Operand<{ token() }>>,
        memref: Operand<RankedMemRef>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        #[ssa("dnTensor")]
        tensor: Def<{ dense_handle() }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Frees the description of a dense tensor.
    ///
    ///     gpu.destroy_dn_tensor %d
    #[op("gpu.destroy_dn_tensor")]
    #[format("custom<Async>(type($token), $dependencies) $tensor attr-dict")]
    struct DestroyDense {
        dependencies: Vec<Operand<{ token() }>>,
        tensor: Operand<{ dense_handle() }>,
        token: Option<Def<{ token() }>>,
    }

    /// Describes a matrix by a row and a column for each value.
    ///
    ///     %m = gpu.create_coo %rows, %columns, %count, %row_indices, %column_indices, %values : memref<?xindex>, memref<?xindex>, memref<?xf64>
    #[op("gpu.create_coo")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$rows `,` $columns `,` $count `,` $row_indices `,` $column_indices `,` $values attr-dict",
        "`:` type($row_indices) `,` type($column_indices) `,` type($values)"
    )]
    struct CreateCoo {
        dependencies: Vec<Operand<{ token() }>>,
        rows: Operand<{ Type::INDEX }>,
        columns: Operand<{ Type::INDEX }>,
        count: Operand<{ Type::INDEX }>,
        row_indices: Operand<RankedMemRef>,
        column_indices: Operand<RankedMemRef>,
        values: Operand<RankedMemRef>,
        #[ssa("spmat")]
        matrix: Def<{ sparse_handle() }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Describes a matrix by a pair of indices for each value.
    ///
    ///     %m = gpu.create_coo_aos %rows, %columns, %count, %indices, %values : memref<?xindex>, memref<?xf64>
    #[op("gpu.create_coo_aos")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$rows `,` $columns `,` $count `,` $indices `,` $values attr-dict",
        "`:` type($indices) `,` type($values)"
    )]
    struct CreateCooPairs {
        dependencies: Vec<Operand<{ token() }>>,
        rows: Operand<{ Type::INDEX }>,
        columns: Operand<{ Type::INDEX }>,
        count: Operand<{ Type::INDEX }>,
        indices: Operand<RankedMemRef>,
        values: Operand<RankedMemRef>,
        #[ssa("spmat")]
        matrix: Def<{ sparse_handle() }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Describes a matrix of compressed rows.
    ///
    ///     %m = gpu.create_csr %rows, %columns, %count, %starts, %indices, %values : memref<?xindex>, memref<?xindex>, memref<?xf64>
    #[op("gpu.create_csr")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$rows `,` $columns `,` $count `,` $starts `,` $indices `,` $values attr-dict",
        "`:` type($starts) `,` type($indices) `,` type($values)"
    )]
    struct CreateCsr {
        dependencies: Vec<Operand<{ token() }>>,
        rows: Operand<{ Type::INDEX }>,
        columns: Operand<{ Type::INDEX }>,
        count: Operand<{ Type::INDEX }>,
        starts: Operand<RankedMemRef>,
        indices: Operand<RankedMemRef>,
        values: Operand<RankedMemRef>,
        #[ssa("spmat")]
        matrix: Def<{ sparse_handle() }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Describes a matrix of compressed columns.
    ///
    ///     %m = gpu.create_csc %rows, %columns, %count, %starts, %indices, %values : memref<?xindex>, memref<?xindex>, memref<?xf64>
    #[op("gpu.create_csc")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$rows `,` $columns `,` $count `,` $starts `,` $indices `,` $values attr-dict",
        "`:` type($starts) `,` type($indices) `,` type($values)"
    )]
    struct CreateCsc {
        dependencies: Vec<Operand<{ token() }>>,
        rows: Operand<{ Type::INDEX }>,
        columns: Operand<{ Type::INDEX }>,
        count: Operand<{ Type::INDEX }>,
        starts: Operand<RankedMemRef>,
        indices: Operand<RankedMemRef>,
        values: Operand<RankedMemRef>,
        #[ssa("spmat")]
        matrix: Def<{ sparse_handle() }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Describes a matrix of compressed rows of blocks.
    ///
    ///     %m = gpu.create_bsr %rows, %columns, %count, %height, %width, %starts, %indices, %values : memref<?xindex>, memref<?xindex>, memref<?xf64>
    #[op("gpu.create_bsr")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$rows `,` $columns `,` $count `,` $height `,` $width `,` $starts `,` $indices `,` $values attr-dict",
        "`:` type($starts) `,` type($indices) `,` type($values)"
    )]
    struct CreateBsr {
        dependencies: Vec<Operand<{ token() }>>,
        rows: Operand<{ Type::INDEX }>,
        columns: Operand<{ Type::INDEX }>,
        count: Operand<{ Type::INDEX }>,
        height: Operand<{ Type::INDEX }>,
        width: Operand<{ Type::INDEX }>,
        starts: Operand<RankedMemRef>,
        indices: Operand<RankedMemRef>,
        values: Operand<RankedMemRef>,
        #[ssa("spmat")]
        matrix: Def<{ sparse_handle() }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Describes a matrix in which two of each four elements are zero.
    ///
    ///     %m = gpu.create_2to4_spmat {PRUNE_ONLY} %rows, %columns, %values : memref<?xf16>
    #[op("gpu.create_2to4_spmat")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "`{` custom<Spaced>($pruning) `}` $rows `,` $columns `,` $memref attr-dict",
        "`:` type($memref)"
    )]
    struct CreateTwoOfFour {
        dependencies: Vec<Operand<{ token() }>>,
        rows: Operand<{ Type::INDEX }>,
        columns: Operand<{ Type::INDEX }>,
        #[name("pruneFlag")]
        #[default(Pruning::PruneAndCheck)]
        pruning: Prop<Pruning>,
        memref: Operand<RankedMemRef>,
        #[ssa("spMat")]
        matrix: Def<{ sparse_handle() }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Frees the description of a sparse matrix.
    ///
    ///     gpu.destroy_sp_mat %m
    #[op("gpu.destroy_sp_mat")]
    #[format("custom<Async>(type($token), $dependencies) $matrix attr-dict")]
    struct DestroySparse {
        dependencies: Vec<Operand<{ token() }>>,
        matrix: Operand<{ sparse_handle() }>,
        token: Option<Def<{ token() }>>,
    }

    /// The scratch bytes that `gpu.spmv` needs.
    ///
    ///     %n = gpu.spmv_buffer_size %a, %x, %y into f64
    #[op("gpu.spmv_buffer_size")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$a (`{` custom<Spaced>($mode_a)^ `}`)? `,` $x `,` $y attr-dict `into` $compute_type"
    )]
    struct SpmvBufferSize {
        dependencies: Vec<Operand<{ token() }>>,
        #[name("modeA")]
        #[default(TransposeMode::None)]
        mode_a: Prop<TransposeMode>,
        a: Operand<{ sparse_handle() }>,
        x: Operand<{ dense_handle() }>,
        y: Operand<{ dense_handle() }>,
        #[name("computeType")]
        compute_type: Prop<TypeAttr>,
        #[ssa("bufferSz")]
        size: Def<{ Type::INDEX }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Multiplies a sparse matrix by a vector.
    ///
    ///     gpu.spmv %a, %x, %y, %scratch : memref<?xi8> into f64
    #[op("gpu.spmv")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$a (`{` custom<Spaced>($mode_a)^ `}`)? `,` $x `,` $y `,` $buffer attr-dict",
        "`:` type($buffer) `into` $compute_type"
    )]
    struct Spmv {
        dependencies: Vec<Operand<{ token() }>>,
        #[name("modeA")]
        #[default(TransposeMode::None)]
        mode_a: Prop<TransposeMode>,
        a: Operand<{ sparse_handle() }>,
        x: Operand<{ dense_handle() }>,
        y: Operand<{ dense_handle() }>,
        #[name("computeType")]
        compute_type: Prop<TypeAttr>,
        buffer: Operand<RankedMemRef>,
        token: Option<Def<{ token() }>>,
    }

    /// The bytes of each scratch buffer that `gpu.spmm` needs.
    ///
    ///     %n = gpu.spmm_buffer_size %a, %b, %c : index into f64
    #[op("gpu.spmm_buffer_size", names = name_sizes, verify = verify_sizes)]
    #[format(
        "custom<CountedAsync>($segments, $dependencies)",
        "$a (`{` custom<Spaced>($mode_a)^ `}`)? `,` $b (`{` custom<Spaced>($mode_b)^ `}`)? `,` $c attr-dict",
        "`:` custom<SizeTypes>(type($results)) `into` $compute_type"
    )]
    struct SpmmBufferSize {
        dependencies: Vec<Operand<{ token() }>>,
        #[name("modeA")]
        #[default(TransposeMode::None)]
        mode_a: Prop<TransposeMode>,
        #[name("modeB")]
        #[default(TransposeMode::None)]
        mode_b: Prop<TransposeMode>,
        a: Operand<{ sparse_handle() }>,
        b: Operand<{ dense_handle() }>,
        c: Operand<{ dense_handle() }>,
        #[name("computeType")]
        compute_type: Prop<TypeAttr>,
        /// How many of the results are sizes, and how many are tokens.
        #[name("resultSegmentSizes")]
        segments: Prop<DenseI32Array>,
        results: Vec<Def<AnyType>>,
    }

    /// Multiplies a sparse matrix by a dense one.
    ///
    ///     gpu.spmm %a, %b, %c, %scratch : memref<?xi8> into f64
    #[op("gpu.spmm")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$a (`{` custom<Spaced>($mode_a)^ `}`)? `,` $b (`{` custom<Spaced>($mode_b)^ `}`)? `,` $c `,` $buffers attr-dict",
        "`:` type($buffers) `into` $compute_type"
    )]
    struct Spmm {
        dependencies: Vec<Operand<{ token() }>>,
        #[name("modeA")]
        #[default(TransposeMode::None)]
        mode_a: Prop<TransposeMode>,
        #[name("modeB")]
        #[default(TransposeMode::None)]
        mode_b: Prop<TransposeMode>,
        a: Operand<{ sparse_handle() }>,
        b: Operand<{ dense_handle() }>,
        c: Operand<{ dense_handle() }>,
        #[name("computeType")]
        compute_type: Prop<TypeAttr>,
        buffers: Vec<Operand<RankedMemRef>>,
        token: Option<Def<{ token() }>>,
    }

    /// The scratch bytes that `gpu.sddmm` needs.
    ///
    ///     %n = gpu.sddmm_buffer_size %a, %b, %c into f64
    #[op("gpu.sddmm_buffer_size")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$a (`{` custom<Spaced>($mode_a)^ `}`)? `,` $b (`{` custom<Spaced>($mode_b)^ `}`)? `,` $c attr-dict `into` $compute_type"
    )]
    struct SddmmBufferSize {
        dependencies: Vec<Operand<{ token() }>>,
        #[name("modeA")]
        #[default(TransposeMode::None)]
        mode_a: Prop<TransposeMode>,
        #[name("modeB")]
        #[default(TransposeMode::None)]
        mode_b: Prop<TransposeMode>,
        a: Operand<{ dense_handle() }>,
        b: Operand<{ dense_handle() }>,
        c: Operand<{ sparse_handle() }>,
        #[name("computeType")]
        compute_type: Prop<TypeAttr>,
        #[ssa("bufferSz")]
        size: Def<{ Type::INDEX }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Multiplies two dense matrices, where a sparse one has elements.
    ///
    ///     gpu.sddmm %a, %b, %c, %scratch : memref<?xi8> into f64
    #[op("gpu.sddmm")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$a (`{` custom<Spaced>($mode_a)^ `}`)? `,` $b (`{` custom<Spaced>($mode_b)^ `}`)? `,` $c `,` $buffer attr-dict",
        "`:` type($buffer) `into` $compute_type"
    )]
    struct Sddmm {
        dependencies: Vec<Operand<{ token() }>>,
        #[name("modeA")]
        #[default(TransposeMode::None)]
        mode_a: Prop<TransposeMode>,
        #[name("modeB")]
        #[default(TransposeMode::None)]
        mode_b: Prop<TransposeMode>,
        a: Operand<{ dense_handle() }>,
        b: Operand<{ dense_handle() }>,
        c: Operand<{ sparse_handle() }>,
        #[name("computeType")]
        compute_type: Prop<TypeAttr>,
        buffer: Operand<RankedMemRef>,
        token: Option<Def<{ token() }>>,
    }

    /// Starts a product of two sparse matrices.
    ///
    ///     %p = gpu.spgemm_create_descr
    #[op("gpu.spgemm_create_descr")]
    #[format("custom<Async>(type($token), $dependencies) attr-dict")]
    struct CreateProduct {
        dependencies: Vec<Operand<{ token() }>>,
        #[ssa("desc")]
        product: Def<{ product_handle() }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Frees the state of a product of two sparse matrices.
    ///
    ///     gpu.spgemm_destroy_descr %p
    #[op("gpu.spgemm_destroy_descr")]
    #[format("custom<Async>(type($token), $dependencies) $product attr-dict")]
    struct DestroyProduct {
        dependencies: Vec<Operand<{ token() }>>,
        product: Operand<{ product_handle() }>,
        token: Option<Def<{ token() }>>,
    }

    /// Runs one phase of a product of two sparse matrices.
    ///
    ///     %r = gpu.spgemm_work_estimation_or_compute {COMPUTE} %a, %b, %c, %p, %n, %scratch : f32 into memref<?xi8>
    #[op("gpu.spgemm_work_estimation_or_compute")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "`{` custom<Spaced>($kind) `}` $a (`{` custom<Spaced>($mode_a)^ `}`)? `,`",
        "$b (`{` custom<Spaced>($mode_b)^ `}`)? `,` $c `,` $product `,` $given `,` $buffer attr-dict",
        "`:` $compute_type `into` type($buffer)"
    )]
    struct AdvanceProduct {
        dependencies: Vec<Operand<{ token() }>>,
        product: Operand<{ product_handle() }>,
        #[name("modeA")]
        #[default(TransposeMode::None)]
        mode_a: Prop<TransposeMode>,
        #[name("modeB")]
        #[default(TransposeMode::None)]
        mode_b: Prop<TransposeMode>,
        a: Operand<{ sparse_handle() }>,
        b: Operand<{ sparse_handle() }>,
        c: Operand<{ sparse_handle() }>,
        #[name("computeType")]
        compute_type: Prop<TypeAttr>,
        given: Operand<{ Type::INDEX }>,
        buffer: Operand<RankedMemRef>,
        kind: Prop<ProductPhase>,
        #[ssa("bufferSzNew")]
        size: Def<{ Type::INDEX }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Stores the product of two sparse matrices.
    ///
    ///     gpu.spgemm_copy %a, %b, %c, %p : f32
    #[op("gpu.spgemm_copy")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$a (`{` custom<Spaced>($mode_a)^ `}`)? `,` $b (`{` custom<Spaced>($mode_b)^ `}`)? `,` $c `,` $product attr-dict",
        "`:` $compute_type"
    )]
    struct CopyProduct {
        dependencies: Vec<Operand<{ token() }>>,
        product: Operand<{ product_handle() }>,
        #[name("modeA")]
        #[default(TransposeMode::None)]
        mode_a: Prop<TransposeMode>,
        #[name("modeB")]
        #[default(TransposeMode::None)]
        mode_b: Prop<TransposeMode>,
        a: Operand<{ sparse_handle() }>,
        b: Operand<{ sparse_handle() }>,
        c: Operand<{ sparse_handle() }>,
        #[name("computeType")]
        compute_type: Prop<TypeAttr>,
        token: Option<Def<{ token() }>>,
    }

    /// The rows, the columns and the number of values of a sparse matrix.
    ///
    ///     %rows, %columns, %count = gpu.spmat_get_size %m
    #[op("gpu.spmat_get_size")]
    #[format("custom<Async>(type($token), $dependencies) $matrix attr-dict")]
    struct SparseSize {
        dependencies: Vec<Operand<{ token() }>>,
        matrix: Operand<{ sparse_handle() }>,
        #[ssa("rows")]
        rows: Def<{ Type::INDEX }>,
        #[ssa("cols")]
        columns: Def<{ Type::INDEX }>,
        #[ssa("nnz")]
        count: Def<{ Type::INDEX }>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Gives a matrix of compressed rows other arrays.
    ///
    ///     gpu.set_csr_pointers %m, %starts, %indices, %values : memref<?xi32>, memref<?xi32>, memref<?xf32>
    #[op("gpu.set_csr_pointers")]
    #[format(
        "custom<Async>(type($token), $dependencies)",
        "$matrix `,` $starts `,` $indices `,` $values attr-dict",
        "`:` type($starts) `,` type($indices) `,` type($values)"
    )]
    struct SetCsrArrays {
        dependencies: Vec<Operand<{ token() }>>,
        matrix: Operand<{ sparse_handle() }>,
        starts: Operand<RankedMemRef>,
        indices: Operand<RankedMemRef>,
        values: Operand<RankedMemRef>,
        token: Option<Def<{ token() }>>,
    }
}

/// As [`ASYNC`], for an op whose token follows any number of results. [`SIZE_TYPES`] completes it.
const COUNTED_ASYNC: Directive = Directive {
    parse: |p, draft, fields| {
        draft.set(SpmmBufferSize::SEGMENTS, &[0, p.eat("async").into()]);
        parse_dependencies(p, draft, fields[1])
    },
    print: |op, p, _| {
        let op = SpmmBufferSize::read(p.ir, op);
        print_async(p, op.segments.last() == Some(&1), &op.dependencies);
    },
};

const SIZE_TYPES: Directive = Directive {
    parse: |p, draft, fields| {
        let segments = draft.prop(SpmmBufferSize::SEGMENTS).and_then(|it| it.as_dense_array(Type::I32));
        let has_token = segments.is_some_and(|segments| segments.last() == Some(&1));
        let types = if p.at_type() { p.types()? } else { Default::default() };
        draft.set(SpmmBufferSize::SEGMENTS, &[types.len() as i64, has_token.into()]);
        draft.add_types(fields[0], &types);
        if has_token {
            draft.add_type(fields[0], token());
        }
        Ok(())
    },
    print: |op, p, _| {
        let sizes = p.ir.result_types(op).iter().filter(|&&ty| ty != token());
        p.separated(sizes, |p, &ty| p.put(ty));
    },
};

fn name_sizes(op: SpmmBufferSize, namer: &mut Namer<'_>) {
    if let [first, ..] = op.results[..]
        && namer.ir.ty(first) != token()
    {
        namer.set(first, "bufferSzs");
    }
    if let [.., last] = op.results[..]
        && namer.ir.ty(last) == token()
    {
        namer.set(last, "asyncToken");
    }
}

fn verify_sizes(op: SpmmBufferSize, v: &Verifier<'_>) -> Result {
    let &[sizes @ 0..=i64::MAX, tokens @ 0..=1] = op.segments else {
        bail!("needs a count of sizes, and at most one token")
    };
    ensure!(sizes + tokens == op.results.len() as i64, "has other results than 'resultSegmentSizes' counts");
    for (index, ty) in (0..).zip(v.types(&op.results)) {
        let wanted = if index < sizes { Type::INDEX } else { token() };
        ensure!(ty == wanted, "result #{index} must be '{wanted}', but got '{ty}'");
    }
    Ok(())
}

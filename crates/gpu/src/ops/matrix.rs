//! Products of matrices that a sub-group holds together.

use terrace_ir::class::IndexAttr;
use terrace_ir::{Result, Type, Value, Verifier, bail, ensure, ops};

use crate::DIALECT;
use crate::attrs::MatrixOperator;
use crate::syntax::SPACED;
use crate::types::{AnyMatrix, Factor, Matrix, MatrixFiller, MatrixMemory, Number, Sum, matrix_element};

ops! {
    /// Loads a matrix.
    ///
    ///     %m = gpu.subgroup_mma_load_matrix %a[%i] {leadDimension = 32 : index} : memref<?xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
    #[op("gpu.subgroup_mma_load_matrix", verify = |op, v| check_rows(op.source, v))]
    #[format("$source `[` $indices `]` attr-dict `:` type($source) `->` type($result)")]
    struct LoadMatrix {
        #[read]
        source: Operand<MatrixMemory>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[name("leadDimension")]
        row_stride: Prop<IndexAttr>,
        transpose: Flag,
        result: Def<AnyMatrix>,
    }

    /// Stores a matrix of sums.
    ///
    ///     gpu.subgroup_mma_store_matrix %m, %c[%i] {leadDimension = 32 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<?xf16>
    #[op("gpu.subgroup_mma_store_matrix", verify = verify_store)]
    #[format("$source `,` $dest `[` $indices `]` attr-dict `:` type($source) `,` type($dest)")]
    struct StoreMatrix {
        source: Operand<AnyMatrix>,
        #[write]
        dest: Operand<MatrixMemory>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[name("leadDimension")]
        row_stride: Prop<IndexAttr>,
        transpose: Flag,
    }

    /// `c + a * b`.
    ///
    ///     %d = gpu.subgroup_mma_compute %a, %b, %c : !gpu.mma_matrix<8x4xf16, "AOp">, !gpu.mma_matrix<4x8xf16, "BOp"> -> !gpu.mma_matrix<8x8xf32, "COp">
    #[op("gpu.subgroup_mma_compute", traits(Pure), verify = verify_product)]
    #[format("$a `,` $b `,` $c attr-dict `:` type($a) `,` type($b) `->` type($result)")]
    struct MultiplyMatrices<T: Sum> {
        a: Operand<Factor>,
        b: Operand<Factor>,
        c: Operand<T>,
        a_transpose: Flag,
        b_transpose: Flag,
        result: Def<T>,
    }

    /// A matrix whose elements all have one value.
    ///
    ///     %m = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf32, "COp">
    #[op("gpu.subgroup_mma_constant_matrix", traits(Pure))]
    #[format("$value attr-dict `:` type($result)")]
    struct ConstantMatrix {
        #[ty(matrix_element(result))]
        value: Operand<MatrixFiller>,
        result: Def<AnyMatrix>,
    }

    /// One of the elements that this lane holds.
    ///
    ///     %x = gpu.subgroup_mma_extract_thread_local %m[%i] : !gpu.mma_matrix<16x16xf32, "COp"> -> f32
    #[op("gpu.subgroup_mma_extract_thread_local", traits(Pure), verify = |op, v| check_element(op.matrix, op.result, v))]
    #[format("$matrix `[` $indices `]` attr-dict `:` type($matrix) `->` type($result)")]
    struct ExtractOwnElement {
        matrix: Operand<AnyMatrix>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        result: Def<Number>,
    }

    /// Replaces one of the elements that this lane holds.
    ///
    ///     %r = gpu.subgroup_mma_insert_thread_local %x, %m[%i] : f32, !gpu.mma_matrix<8x8xf32, "COp"> -> !gpu.mma_matrix<8x8xf32, "COp">
    #[op("gpu.subgroup_mma_insert_thread_local", traits(Pure), verify = |op, v| check_element(op.matrix, op.value, v))]
    #[format("$value `,` $matrix `[` $indices `]` attr-dict `:` type($value) `,` type($matrix) `->` type($result)")]
    struct InsertOwnElement {
        value: Operand<Number>,
        matrix: Operand<AnyMatrix>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        result: Def<AnyMatrix>,
    }

    /// Applies an operator to each element.
    ///
    ///     %r = gpu.subgroup_mma_elementwise negatef %m : (!gpu.mma_matrix<8x8xf32, "COp">) -> !gpu.mma_matrix<8x8xf32, "COp">
    #[op("gpu.subgroup_mma_elementwise", traits(Pure))]
    #[format("custom<Spaced>($operator) $arguments attr-dict `:` functional-type($arguments, $result)")]
    struct MapMatrices {
        arguments: Vec<Operand<AnyMatrix>>,
        #[name("opType")]
        operator: Prop<MatrixOperator>,
        result: Def<AnyMatrix>,
    }
}

fn check_rows(memref: Value, v: &Verifier<'_>) -> Result {
    let layout = v.ty(memref).as_memref().and_then(|ty| ty.strided());
    let is_dense = layout.is_some_and(|layout| layout.strides.last().is_none_or(|&stride| stride == 1));
    ensure!(is_dense, "needs a memref whose last stride is 1");
    Ok(())
}

fn check_element(matrix: Value, element: Value, v: &Verifier<'_>) -> Result {
    ensure!(matrix_element(v.ty(matrix)) == Some(v.ty(element)), "needs a value of the matrix's element type");
    Ok(())
}

fn verify_store(op: StoreMatrix, v: &Verifier<'_>) -> Result {
    check_rows(op.dest, v)?;
    ensure!(Matrix::of(v.ty(op.source)).is_some_and(|matrix| matrix.role == "COp"), "can store only a \"COp\" matrix");
    Ok(())
}

fn verify_product(op: MultiplyMatrices, v: &Verifier<'_>) -> Result {
    let [Some(a), Some(b), Some(c)] = [op.a, op.b, op.c].map(|it| Matrix::of(v.ty(it))) else {
        bail!("needs matrices")
    };
    ensure!(
        [a.role, b.role, c.role] == ["AOp", "BOp", "COp"],
        "needs an \"AOp\", a \"BOp\" and a \"COp\", in that order"
    );
    ensure!(a.shape[1] == b.shape[0] && c.shape == [a.shape[0], b.shape[1]], "has shapes that do not form a product");
    Ok(())
}

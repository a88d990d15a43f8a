//! Reading and replacing windows of a tensor.

use terrace_ir::class::{DenseI64Array, RankedTensor};
use terrace_ir::{Body, Builder, Folded, Folder, Op, Read, Result, Type, Value, ensure, ops};

use super::bufferize;
use super::{DIALECT, check_same_element, fold_from_splat, shape_of, with_shape};
use crate::mixed::{self, DYNAMIC_INDEX_LIST};
use crate::scf::{InParallel, ParallelUpdate};
use crate::shaping::{DestinationStyle, KeptDims, Window, holds_window, kept_dims};

/// The verifier of an op that has `slice` as a window on `whole`.
macro_rules! verify_slice {
    ($op:ident, $v:ident, $whole:ident, $slice:ident) => {{
        let rank = shape_of($v, $op.$whole).len();
        $op.verify_window(rank, rank).and_then(|()| check_slice($v, $op.$whole, &$op.window(), $op.$slice))
    }};
}

ops! {
    /// The elements in a window. The result may leave out dimensions of size 1.
    ///
    ///     %row = tensor.extract_slice %t[%i, 0] [1, 8] [1, 2] : tensor<4x16xf32> to tensor<8xf32>
    #[op("tensor.extract_slice", traits(Pure), verify = |op, v| verify_slice!(op, v, source, result))]
    #[op(fold = fold_extract_slice)]
    #[op(implements(bufferize::EXTRACT_SLICE))]
    #[format("$source `` custom<DynamicIndexList>($offsets, $static_offsets) custom<DynamicIndexList>($sizes, $static_sizes) \
              custom<DynamicIndexList>($strides, $static_strides) attr-dict `:` type($source) `to` type($result)")]
    struct ExtractSlice {
        source: Operand<RankedTensor>,
        offsets: Vec<Operand<{ Type::INDEX }>>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        strides: Vec<Operand<{ Type::INDEX }>>,
        static_offsets: Prop<DenseI64Array>,
        static_sizes: Prop<DenseI64Array>,
        static_strides: Prop<DenseI64Array>,
        #[ssa("extracted_slice")]
        result: Def<RankedTensor>,
    }

    /// A copy of `dest` with `source` in a window. The source may leave out dimensions of size 1.
    ///
    ///     %r = tensor.insert_slice %row into %t[%i, 0] [1, 8] [1, 2] : tensor<8xf32> into tensor<4x16xf32>
    #[op("tensor.insert_slice", traits(Pure), verify = |op, v| verify_slice!(op, v, dest, source))]
    #[op(fold = fold_insert_slice, implements(DestinationStyle::SECOND))]
    #[op(implements(bufferize::INSERT_SLICE))]
    #[format("$source `into` $dest `` custom<DynamicIndexList>($offsets, $static_offsets) \
              custom<DynamicIndexList>($sizes, $static_sizes) custom<DynamicIndexList>($strides, $static_strides) \
              attr-dict `:` type($source) `into` type($dest)")]
    struct InsertSlice<T: RankedTensor> {
        source: Operand<RankedTensor>,
        dest: Operand<T>,
        offsets: Vec<Operand<{ Type::INDEX }>>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        strides: Vec<Operand<{ Type::INDEX }>>,
        static_offsets: Prop<DenseI64Array>,
        static_sizes: Prop<DenseI64Array>,
        static_strides: Prop<DenseI64Array>,
        #[ssa("inserted_slice")]
        result: Def<T>,
    }

    /// One thread's `tensor.insert_slice` into a tensor that an `scf.forall` shares.
    ///
    ///     %r = scf.forall (%i) in (4) shared_outs(%shared = %t) -> (tensor<4x8xf32>) {
    ///       scf.forall.in_parallel {
    ///         tensor.parallel_insert_slice %row into %shared[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<4x8xf32>
    ///       }
    ///     }
    #[op("tensor.parallel_insert_slice", parent(InParallel), verify = |op, v| verify_slice!(op, v, dest, source))]
    #[op(implements(ParallelUpdate { destination: ParallelInsertSlice::DEST, sequential: insert_sequentially }))]
    #[op(implements(bufferize::PARALLEL_INSERT_SLICE))]
    #[format("$source `into` $dest `` custom<DynamicIndexList>($offsets, $static_offsets) \
              custom<DynamicIndexList>($sizes, $static_sizes) custom<DynamicIndexList>($strides, $static_strides) \
              attr-dict `:` type($source) `into` type($dest)")]
    struct ParallelInsertSlice {
        source: Operand<RankedTensor>,
        dest: Operand<RankedTensor>,
        offsets: Vec<Operand<{ Type::INDEX }>>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        strides: Vec<Operand<{ Type::INDEX }>>,
        static_offsets: Prop<DenseI64Array>,
        static_sizes: Prop<DenseI64Array>,
        static_strides: Prop<DenseI64Array>,
    }
}

holds_window!(
    ExtractSlice(source; ty) -> ExtractSlice,
    InsertSlice(source, dest) -> InsertSlice,
    ParallelInsertSlice(source, dest) -> ParallelInsertSlice,
);

/// The dimensions of a window of `sizes` that a slice of shape `slice` has.
pub fn dims_of_slice(sizes: &[i64], slice: &[i64]) -> Option<KeptDims> {
    kept_dims(sizes, slice.len(), |full, reduced| sizes[full] == slice[reduced])
}

/// Checks that `slice` has the type of `window` on `whole`.
pub(super) fn check_slice(ir: &Body, whole: Value, window: &Window, slice: Value) -> Result {
    window.verify_signs()?;
    let [_, sizes, _] = window.statics();
    ensure!(
        dims_of_slice(&sizes, shape_of(ir, slice)).is_some(),
        "needs a slice of type '{}', or that less dimensions of size 1",
        with_shape(ir.ty(whole), &sizes)
    );
    check_same_element(ir.ty(whole), ir.ty(slice))?;
    window.verify_bounds(shape_of(ir, whole))
}

fn insert_sequentially(op: Op, dest: Value, b: &mut Builder<'_>) -> Value {
    let op = ParallelInsertSlice::read(b, op);
    InsertSlice::with_window(b, op.source, dest, &op.window()).result
}

/// Whether `slice` is all of `whole`, under the same type.
fn is_everything(ir: &Body, whole: Value, window: &Window, slice: Value) -> bool {
    ir.ty(whole) == ir.ty(slice) && ir.ty(whole).has_static_shape() && window.is_whole(ir, shape_of(ir, whole))
}

/// The op that gives `tensor`, if it fills `window` with a slice of the same type as `like`.
fn insertion_at(ir: &Body, tensor: Value, window: &Window, like: Value) -> Option<InsertSlice> {
    ir.producer::<InsertSlice>(tensor)
        .filter(|insert| ir.ty(insert.source) == ir.ty(like) && insert.window() == *window)
}

fn fold_extract_slice(op: ExtractSlice, f: &mut Folder) -> Option<Folded> {
    let window = op.window();
    fold_from_splat(f, op.source, op.result)
        .or_else(|| is_everything(f, op.source, &window, op.result).then(|| op.source.into()))
        .or_else(|| Some(insertion_at(f, op.source, &window, op.result)?.source.into()))
}

fn fold_insert_slice(op: InsertSlice, f: &mut Folder) -> Option<Folded> {
    let window = op.window();
    if is_everything(f, op.dest, &window, op.source) {
        return Some(op.source.into());
    }
    if let Some(overwritten) = insertion_at(f, op.dest, &window, op.source).filter(|earlier| earlier.dest != op.dest) {
        f.set_operand(op.id, 1, overwritten.dest);
        return Some(Folded::InPlace);
    }
    let puts_back =
        f.producer::<ExtractSlice>(op.source).is_some_and(|read| read.source == op.dest && read.window() == window);
    (puts_back || window.sizes.iter().any(|size| size.constant(f) == Some(0))).then(|| op.dest.into())
}

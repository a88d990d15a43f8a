//! Reading and replacing boxes of elements.

use terrace_ir::class::{I64Array, I64Attr};
use terrace_ir::{Body, Builder, Result, Type, Value, Verifier, ensure, ops};

use super::{
    DIALECT, Dim, FlatVector, RankedVector, ScalableVector, check_same_element, check_type, dims, fold, number_attrs,
    numbers, vector_of, vector_type,
};

ops! {
    /// A box in the leading dimensions, with all of the others. Each stride is 1.
    ///
    ///     %r = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4x8xf32> to vector<2x8xf32>
    #[op("vector.extract_strided_slice", traits(Pure), verify = verify_extract_slice, fold = fold::fold_extract_slice)]
    #[format("$source attr-dict `:` type($source) `to` type($result)")]
    struct ExtractStridedSlice {
        source: Operand<RankedVector>,
        offsets: Prop<I64Array>,
        sizes: Prop<I64Array>,
        strides: Prop<I64Array>,
        result: Def<RankedVector>,
    }

    /// `dest` with a box in its trailing dimensions replaced. Each stride is 1.
    ///
    ///     %r = vector.insert_strided_slice %s, %v {offsets = [1, 2], strides = [1]} : vector<2xf32> into vector<4x8xf32>
    #[op("vector.insert_strided_slice", traits(Pure), verify = verify_insert_slice, fold = fold::fold_insert_slice)]
    #[format("$value `,` $dest attr-dict `:` type($value) `into` type($dest)")]
    struct InsertStridedSlice<T: RankedVector> {
        value: Operand<RankedVector>,
        dest: Operand<T>,
        offsets: Prop<I64Array>,
        strides: Prop<I64Array>,
        result: Def<T>,
    }

    /// A part of a scalable vector. `pos` is scaled too if the part is.
    ///
    ///     %r = vector.scalable.extract %v[4] : vector<4xf32> from vector<[8]xf32>
    #[op("vector.scalable.extract", traits(Pure), verify = |op, v| check_part(v, op.result, op.source, op.pos))]
    #[format("$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)")]
    struct ScalableExtract {
        source: Operand<ScalableVector>,
        pos: Prop<I64Attr>,
        result: Def<FlatVector>,
    }

    /// A scalable vector with a part replaced. `pos` is scaled too if the part is.
    ///
    ///     %r = vector.scalable.insert %s, %v[4] : vector<4xf32> into vector<[8]xf32>
    #[op("vector.scalable.insert", traits(Pure), verify = |op, v| check_part(v, op.value, op.dest, op.pos))]
    #[format("$value `,` $dest `[` $pos `]` attr-dict `:` type($value) `into` type($dest)")]
    struct ScalableInsert<T: ScalableVector> {
        value: Operand<FlatVector>,
        dest: Operand<T>,
        pos: Prop<I64Attr>,
        result: Def<T>,
    }
}

fn sliced(source: Type, sizes: &[i64]) -> Type {
    let mut dims = dims(source);
    dims.iter_mut().zip(sizes).for_each(|(dim, &size)| dim.size = size);
    vector_of(&dims, source.element_or_self())
}

pub fn extract_slice(b: &mut Builder<'_>, source: Value, offsets: &[i64], sizes: &[i64]) -> Value {
    let (ty, strides) = (sliced(b.ty(source), sizes), number_attrs(&vec![1; sizes.len()]));
    extract_strided_slice(b, source, &number_attrs(offsets), &number_attrs(sizes), &strides, ty)
}

pub fn insert_slice(b: &mut Builder<'_>, value: Value, dest: Value, offsets: &[i64]) -> Value {
    let strides = number_attrs(&vec![1; vector_type(b, value).rank()]);
    insert_strided_slice(b, value, dest, &number_attrs(offsets), &strides)
}

fn check_unit_strides(strides: &[i64], count: usize) -> Result {
    ensure!(strides.len() == count && strides.iter().all(|&stride| stride == 1), "needs {count} strides, each of 1");
    Ok(())
}

fn check_span(offset: i64, size: i64, dim: Dim) -> Result {
    let fits = offset >= 0 && size > 0 && offset.checked_add(size).is_some_and(|end| end <= dim.size);
    ensure!(fits, "has {size} elements from offset {offset} in a dimension of size {}", dim.size);
    ensure!(!dim.scalable || size == dim.size, "must span the whole of a scalable dimension");
    Ok(())
}

fn verify_extract_slice(op: ExtractStridedSlice, v: &Verifier<'_>) -> Result {
    let (offsets, sizes, dims) = (numbers(op.offsets), numbers(op.sizes), dims(v.ty(op.source)));
    ensure!(offsets.len() == sizes.len(), "has {} offsets, but {} sizes", offsets.len(), sizes.len());
    ensure!(sizes.len() <= dims.len(), "has {} sizes for a vector of rank {}", sizes.len(), dims.len());
    check_unit_strides(&numbers(op.strides), sizes.len())?;
    offsets.iter().zip(&sizes).zip(dims).try_for_each(|((&offset, &size), dim)| check_span(offset, size, dim))?;
    check_type(v, "a result", op.result, sliced(v.ty(op.source), &sizes))
}

fn verify_insert_slice(op: InsertStridedSlice, v: &Verifier<'_>) -> Result {
    check_same_element(v, op.value, op.dest)?;
    let (offsets, part, whole) = (numbers(op.offsets), dims(v.ty(op.value)), dims(v.ty(op.dest)));
    ensure!(offsets.len() == whole.len(), "has {} offsets for a vector of rank {}", offsets.len(), whole.len());
    ensure!(part.len() <= whole.len(), "inserts a vector of rank {} into one of rank {}", part.len(), whole.len());
    check_unit_strides(&numbers(op.strides), part.len())?;
    let leading = whole.len() - part.len();
    offsets.iter().zip(&whole[..leading]).try_for_each(|(&offset, dim)| check_span(offset, 1, Dim::fixed(dim.size)))?;
    for ((&offset, &dim), part) in offsets[leading..].iter().zip(&whole[leading..]).zip(part) {
        ensure!(part.scalable == dim.scalable, "needs the same dimensions to be scalable in both operands");
        check_span(offset, part.size, dim)?;
    }
    Ok(())
}

fn check_part(ir: &Body, part: Value, whole: Value, position: i64) -> Result {
    let length = vector_type(ir, part).shape[0];
    ensure!(position % length == 0, "has the position {position}, which is not a multiple of the length {length}");
    check_same_element(ir, part, whole)
}

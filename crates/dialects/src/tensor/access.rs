//! Reading and replacing elements, and asking about the shape.

use terrace_ir::class::{AnyTensor, AnyType, DenseI64Array, RankedTensor};
use terrace_ir::{
    Attr, AttrKind, Body, DYNAMIC, Folded, Folder, Result, SmallVec, Type, Value, Verifier, ensure, ops, type_classes,
};

use super::bufferize;
use super::{
    DIALECT, ExtractSlice, FromElements, Generate, fold_from_splat, shape_of, source_of_lossy_cast, with_shape,
};
use crate::bufferization::Bufferize;
use crate::shaping::{DestinationStyle, Sizes, check_indices};

type_classes! {
    pub TensorWithDims("a tensor whose rank is not 0") = |ty| ty.is_tensor() && ty.rank() != Some(0);
    pub IndexTensor("a ranked tensor of signless integers or indices") =
        |ty| ty.is_tensor() && ty.rank().is_some() && ty.element_or_self().is_signless_int_or_index();
}

ops! {
    /// The size of one dimension.
    ///
    ///     %n = tensor.dim %t, %i : tensor<4x?xf32>
    #[op("tensor.dim", traits(NoEffect), fold = fold_dim)]
    #[op(implements(bufferize::DIM))]
    #[format("attr-dict $source `,` $index `:` type($source)")]
    struct Dim {
        source: Operand<TensorWithDims>,
        index: Operand<{ Type::INDEX }>,
        #[ssa("dim")]
        result: Def<{ Type::INDEX }>,
    }

    /// The number of dimensions.
    ///
    ///     %n = tensor.rank %t : tensor<*xf32>
    #[op("tensor.rank", traits(Pure), fold = |op, f| Some(Attr::index(f.ty(op.tensor).rank()? as i64).into()))]
    #[op(implements(bufferize::RANK))]
    #[format("$tensor attr-dict `:` type($tensor)")]
    struct Rank {
        tensor: Operand<AnyTensor>,
        #[ssa("rank")]
        result: Def<{ Type::INDEX }>,
    }

    /// One element.
    ///
    ///     %x = tensor.extract %t[%i, %j] : tensor<4x?xf32>
    #[op("tensor.extract", traits(Pure), verify = |op, v| check_indices(v, op.tensor, &op.indices), fold = fold_extract)]
    #[op(implements(bufferize::EXTRACT))]
    #[format("$tensor `[` $indices `]` attr-dict `:` type($tensor)")]
    struct Extract {
        tensor: Operand<RankedTensor>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[ty(Type::element(tensor))]
        #[ssa("extracted")]
        result: Def<AnyType>,
    }

    /// A copy of `dest` with one element replaced.
    ///
    ///     %r = tensor.insert %x into %t[%i, %j] : tensor<4x?xf32>
    #[op("tensor.insert", traits(Pure), verify = |op, v| check_indices(v, op.dest, &op.indices), fold = fold_insert)]
    #[op(implements(DestinationStyle::SECOND))]
    #[op(implements(bufferize::INSERT))]
    #[format("$element `into` $dest `[` $indices `]` attr-dict `:` type($dest)")]
    struct Insert<T: RankedTensor> {
        #[ty(Type::element(dest))]
        element: Operand<AnyType>,
        dest: Operand<T>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[ssa("inserted")]
        result: Def<T>,
    }

    /// A slice for each row of `indices`, which holds its position in the dimensions `dims`.
    ///
    ///     %r = tensor.gather %t[%at] gather_dims([0]) : (tensor<4x8xf32>, tensor<3x1xindex>) -> tensor<3x8xf32>
    #[op("tensor.gather", traits(Pure), fold = |op, f| fold_from_splat(f, op.source, op.result))]
    #[op(verify = |op, v| check_gathered(v, op.source, op.indices, op.dims, op.result))]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("$source `[` $indices `]` `gather_dims` `(` $dims `)` (`unique` $unique^)? attr-dict \
              `:` functional-type(operands, results)")]
    struct Gather {
        source: Operand<RankedTensor>,
        indices: Operand<IndexTensor>,
        #[name("gather_dims")]
        dims: Prop<DenseI64Array>,
        unique: Flag,
        #[ssa("gather")]
        result: Def<RankedTensor>,
    }

    /// A copy of `dest` in which the slices that `tensor.gather` would read come from `source`.
    ///
    ///     %r = tensor.scatter %s into %t[%at] scatter_dims([0]) unique
    ///       : (tensor<3x8xf32>, tensor<4x8xf32>, tensor<3x1xindex>) -> tensor<4x8xf32>
    #[op("tensor.scatter", traits(Pure), verify = verify_scatter)]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("$source `into` $dest `[` $indices `]` `scatter_dims` `(` $dims `)` (`unique` $unique^)? attr-dict \
              `:` functional-type(operands, results)")]
    struct Scatter {
        source: Operand<RankedTensor>,
        dest: Operand<RankedTensor>,
        indices: Operand<IndexTensor>,
        #[name("scatter_dims")]
        dims: Prop<DenseI64Array>,
        unique: Flag,
        #[ssa("scatter")]
        result: Def<RankedTensor>,
    }
}

impl Dim {
    /// The dimension asked for, if it is constant and the source has it.
    #[doc(hidden)]
    pub fn dimension(&self, ir: &Body) -> Option<usize> {
        let rank = ir.ty(self.source).rank()?;
        usize::try_from(ir.constant_i64(self.index)?).ok().filter(|&dim| dim < rank)
    }

    /// Which of `sizes`, one for each dynamic dimension of the source, is asked for.
    pub(crate) fn pick(&self, ir: &Body, sizes: &[Value]) -> Option<Value> {
        let (dim, shape) = (self.dimension(ir)?, shape_of(ir, self.source));
        let position = shape[..dim].iter().filter(|&&size| size == DYNAMIC).count();
        (shape[dim] == DYNAMIC).then(|| sizes[position])
    }
}

fn fold_dim(op: Dim, f: &mut Folder) -> Option<Folded> {
    let dim = op.dimension(f)?;
    let shape = shape_of(f, op.source);
    if shape[dim] != DYNAMIC {
        return Some(Attr::index(shape[dim]).into());
    }
    let keeps_rank = |slice: &ExtractSlice| slice.static_sizes.len() == shape.len();
    let sizes = None
        .or_else(|| Some(f.producer::<Generate>(op.source)?.sizes))
        .or_else(|| Some(f.producer(op.source).filter(keeps_rank)?.sizes));
    if let Some(sizes) = sizes {
        return op.pick(f, &sizes).map(Folded::from);
    }
    let source = source_of_lossy_cast(f, op.source)?;
    f.set_operand(op.id, 0, source);
    Some(Folded::InPlace)
}

/// How many elements come before `position` in row-major order, if `shape` has that position.
fn flat_index(position: &[i64], shape: &[i64]) -> Option<usize> {
    let step = |flat: i64, (&index, &size): (&i64, &i64)| {
        (0..size).contains(&index).then(|| flat.checked_mul(size)?.checked_add(index))?
    };
    usize::try_from(position.iter().zip(shape).try_fold(0, step)?).ok()
}

/// The element of a constant at a position that it has.
fn element_at(constant: Attr, position: &[i64], flat: usize) -> Option<Attr> {
    let AttrKind::Sparse { ty, indices, values } = *constant.kind() else {
        return Some(constant.as_dense()?.get(flat));
    };
    let (indices, values) = (indices.as_dense()?, values.as_dense()?);
    let is_at = |entry: &usize| {
        let listed = (0..position.len()).map(|dim| indices.get(entry * position.len() + dim).as_i64());
        listed.eq(position.iter().copied().map(Some))
    };
    let element = ty.element().filter(|element| element.is_scalar())?;
    let entries = indices.len().checked_div(position.len())?.min(values.len());
    Some((0..entries).find(is_at).map_or_else(|| Attr::number(element, 0), |entry| values.get(entry)))
}

fn fold_extract(op: Extract, f: &mut Folder) -> Option<Folded> {
    let constant = f.constant(op.tensor);
    if let Some(element) = constant.and_then(Attr::as_splat) {
        return Some(element.into());
    }
    let position: SmallVec<[i64; 4]> = op.indices.iter().map(|&index| f.constant_i64(index)).collect::<Option<_>>()?;
    if let Some(insert) = f.producer::<Insert>(op.tensor) {
        let written = insert.indices.iter().map(|&index| f.constant_i64(index));
        return written.eq(position.into_iter().map(Some)).then(|| insert.element.into());
    }
    let flat = flat_index(&position, shape_of(f, op.tensor))?;
    match f.producer::<FromElements>(op.tensor) {
        Some(listed) => Some(listed.elements[flat].into()),
        None => element_at(constant?, &position, flat).map(Folded::from),
    }
}

fn fold_insert(op: Insert, f: &mut Folder) -> Option<Folded> {
    let dest = f.constant(op.dest)?;
    (dest.as_splat()? == f.constant(op.element)?).then(|| dest.into())
}

/// Checks that `slices` has the type of what `indices` picks from `whole` in the dimensions `dims`.
fn check_gathered(ir: &Body, whole: Value, indices: Value, dims: &[i64], slices: Value) -> Result {
    let (shape, rows) = (shape_of(ir, whole), shape_of(ir, indices));
    ensure!(!dims.is_empty(), "needs at least one dimension to index");
    ensure!(
        dims.is_sorted_by(|a, b| a < b) && dims.iter().all(|dim| (0..shape.len() as i64).contains(dim)),
        "needs dimensions of '{}', in increasing order",
        ir.ty(whole)
    );
    ensure!(rows.last() == Some(&(dims.len() as i64)), "needs indices whose last dimension has size {}", dims.len());
    let [full, reduced] = [Some(1), None].map(|indexed| {
        let slice = (0..).zip(shape).filter_map(|(dim, &size)| if dims.contains(&dim) { indexed } else { Some(size) });
        with_shape(ir.ty(whole), &rows[..rows.len() - 1].iter().copied().chain(slice).collect::<Sizes>())
    });
    let found = ir.ty(slices);
    ensure!(found == full || found == reduced, "needs slices of type '{full}' or '{reduced}', not '{found}'");
    Ok(())
}

fn verify_scatter(op: Scatter, v: &Verifier<'_>) -> Result {
    check_gathered(v, op.dest, op.indices, op.dims, op.source)?;
    ensure!(op.unique, "must be marked 'unique'");
    Ok(())
}

//! The same elements, in the same order, under another shape.

use terrace_ir::class::{AnyTensor, DenseI64Array, RankedTensor};
use terrace_ir::{Body, Builder, Folded, Folder, Result, Type, Value, Verifier, ensure, ops, type_classes};

use super::bufferize;
use super::{DIALECT, Dim, FromElements, check_same_element, fold_from_splat, shape_of};
use crate::mixed::{self, DYNAMIC_INDEX_LIST, Mixed, MixedList};
use crate::shaping::{Reassociation, ReassociationAttr};

type_classes! {
    pub ShapeTensor("a tensor of signless integers or indices of rank 1") =
        |ty| ty.is_tensor() && ty.rank() == Some(1) && ty.element_or_self().is_signless_int_or_index();
}

ops! {
    /// Splits each dimension into a group of them.
    ///
    ///     %r = tensor.expand_shape %t [[0, 1], [2]] output_shape [%n, 4, 8] : tensor<?x8xf32> into tensor<?x4x8xf32>
    #[op("tensor.expand_shape", traits(Pure), verify = verify_expand, fold = fold_expand)]
    #[op(implements(bufferize::EXPAND_SHAPE))]
    #[format("$source $reassociation `output_shape` custom<DynamicIndexList>($sizes, $static_sizes) attr-dict \
              `:` type($source) `into` type($result)")]
    struct ExpandShape {
        source: Operand<RankedTensor>,
        reassociation: Prop<ReassociationAttr>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        #[name("static_output_shape")]
        static_sizes: Prop<DenseI64Array>,
        #[ssa("expanded")]
        result: Def<RankedTensor>,
    }

    /// Merges each group of dimensions into one.
    ///
    ///     %r = tensor.collapse_shape %t [[0, 1], [2]] : tensor<?x4x8xf32> into tensor<?x8xf32>
    #[op("tensor.collapse_shape", traits(Pure), fold = fold_collapse)]
    #[op(verify = |op, v| check_groups(v, op.source, op.reassociation, op.result))]
    #[op(implements(bufferize::RESHAPE))]
    #[format("$source $reassociation attr-dict `:` type($source) `into` type($result)")]
    struct CollapseShape {
        source: Operand<RankedTensor>,
        reassociation: Prop<ReassociationAttr>,
        #[ssa("collapsed")]
        result: Def<RankedTensor>,
    }

    /// Gives a tensor the sizes that `shape` holds.
    ///
    ///     %r = tensor.reshape %t(%shape) : (tensor<*xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    #[op("tensor.reshape", traits(Pure), verify = verify_reshape, fold = fold_reshape)]
    #[op(implements(bufferize::RESHAPE))]
    #[format("$source `(` $shape `)` attr-dict `:` functional-type(operands, results)")]
    struct Reshape {
        source: Operand<AnyTensor>,
        shape: Operand<ShapeTensor>,
        #[ssa("reshape")]
        result: Def<AnyTensor>,
    }
}

impl ExpandShape {
    /// Builds the op with a result of type `ty`.
    pub fn with_sizes(b: &mut Builder<'_>, source: Value, groups: Reassociation, sizes: &[Mixed], ty: Type) -> Value {
        let (static_sizes, sizes) = mixed::split(sizes);
        expand_shape(b, source, groups, &sizes, &static_sizes, ty)
    }

    pub fn output_shape(&self) -> MixedList {
        mixed::join(self.static_sizes, &self.sizes)
    }
}

fn check_groups(ir: &Body, expanded: Value, groups: Reassociation, collapsed: Value) -> Result {
    groups.verify(shape_of(ir, expanded), shape_of(ir, collapsed))?;
    check_same_element(ir.ty(expanded), ir.ty(collapsed))
}

fn verify_expand(op: ExpandShape, v: &Verifier<'_>) -> Result {
    mixed::verify("size", shape_of(v, op.result).len(), op.static_sizes, &op.sizes)?;
    check_groups(v, op.result, op.reassociation, op.source)
}

fn verify_reshape(op: Reshape, v: &Verifier<'_>) -> Result {
    let (source, result) = (v.ty(op.source), v.ty(op.result));
    check_same_element(source, result)?;
    if let Some((before, after)) = source.element_count().zip(result.element_count()) {
        ensure!(before == after, "turns {before} elements into {after}");
    }
    if let Some(rank) = result.rank() {
        ensure!(shape_of(v, op.shape) == [rank as i64], "needs a shape operand of static length {rank}");
    }
    Ok(())
}

/// What regrouping `source` into `result` gives, given the source and groups of the opposite op before it, if any.
fn fold_regrouping(
    ir: &Body,
    (source, groups, result): (Value, Reassociation, Value),
    opposite: Option<(Value, Reassociation)>,
) -> Option<Folded> {
    let ty = ir.ty(result);
    if ir.ty(source) == ty {
        return Some(source.into());
    }
    if let Some(elements) = ir.constant(source).and_then(|constant| constant.as_dense()) {
        return ty.has_static_shape().then(|| elements.reshaped(ty).into());
    }
    let (original, first) = opposite.filter(|&(original, _)| ir.ty(original) == ty)?;
    first.is_undone_by(groups, shape_of(ir, original), shape_of(ir, source)).then(|| original.into())
}

fn fold_expand(op: ExpandShape, f: &mut Folder) -> Option<Folded> {
    let opposite = f.producer::<CollapseShape>(op.source).map(|earlier| (earlier.source, earlier.reassociation));
    fold_regrouping(f, (op.source, op.reassociation, op.result), opposite)
}

fn fold_collapse(op: CollapseShape, f: &mut Folder) -> Option<Folded> {
    let opposite = f.producer::<ExpandShape>(op.source).map(|earlier| (earlier.source, earlier.reassociation));
    fold_regrouping(f, (op.source, op.reassociation, op.result), opposite)
}

/// Whether `size` is known to be that of `tensor` in dimension `dim`.
fn is_size_of(ir: &Body, size: Value, tensor: Value, dim: usize) -> bool {
    ir.constant_i64(size).is_some_and(|size| size >= 0 && size == shape_of(ir, tensor)[dim])
        || ir.producer::<Dim>(size).is_some_and(|asked| asked.source == tensor && asked.dimension(ir) == Some(dim))
}

fn fold_reshape(op: Reshape, f: &mut Folder) -> Option<Folded> {
    if let Some(constant) = fold_from_splat(f, op.source, op.result) {
        return Some(constant);
    }
    if let Some(earlier) = f.producer::<Reshape>(op.source).filter(|earlier| earlier.source != op.source) {
        f.set_operand(op.id, 0, earlier.source);
        return Some(Folded::InPlace);
    }
    let rank = f.ty(op.source).rank().filter(|_| f.ty(op.source) == f.ty(op.result))?;
    let is_own_shape =
        |shape: FromElements| shape.elements.iter().enumerate().all(|(dim, &size)| is_size_of(f, size, op.source, dim));
    (rank <= 1 || f.producer(op.shape).is_some_and(is_own_shape)).then(|| op.source.into())
}

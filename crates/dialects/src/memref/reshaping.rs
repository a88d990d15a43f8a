//! Views of the same elements, in the same order, under another shape.

use terrace_ir::class::{AnyMemRef, DenseI64Array, StridedMemRef};
use terrace_ir::{
    Body, Builder, DYNAMIC, Folded, Folder, MemRefType, Result, Strided, Type, Value, Verifier, bail, dynamic_mul,
    ensure, ops, smallvec, type_classes,
};
use terrace_rewrite::ViewLike;

use super::{
    DIALECT, check_identity_layout, check_same_element, has_identity_layout, layout_of, ranked_type, strided_type,
};
use crate::mixed::{self, DYNAMIC_INDEX_LIST, Mixed, MixedList};
use crate::shaping::{Reassociation, ReassociationAttr, Sizes};

type_classes! {
    pub ShapeMemRef("a memref of signless integers or indices of rank 1") =
        |ty| ty.as_memref().is_some_and(|ty| ty.rank() == 1 && ty.element.is_signless_int_or_index());
}

ops! {
    /// Splits each dimension into a group of them.
    ///
    ///     %r = memref.expand_shape %m [[0, 1], [2]] output_shape [%n, 4, 8] : memref<?x8xf32> into memref<?x4x8xf32>
    #[op("memref.expand_shape", traits(Pure), verify = verify_expand, fold = fold_expand)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$source $reassociation `output_shape` custom<DynamicIndexList>($sizes, $static_sizes) attr-dict \
              `:` type($source) `into` type($result)")]
    struct ExpandShape {
        source: Operand<StridedMemRef>,
        reassociation: Prop<ReassociationAttr>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        #[name("static_output_shape")]
        static_sizes: Prop<DenseI64Array>,
        #[ssa("expand_shape")]
        result: Def<StridedMemRef>,
    }

    /// Merges each group of dimensions, whose elements must be evenly spaced, into one.
    ///
    ///     %r = memref.collapse_shape %m [[0, 1], [2]] : memref<?x4x8xf32> into memref<?x8xf32>
    #[op("memref.collapse_shape", traits(Pure), verify = verify_collapse, fold = fold_collapse)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$source $reassociation attr-dict `:` type($source) `into` type($result)")]
    struct CollapseShape {
        source: Operand<StridedMemRef>,
        reassociation: Prop<ReassociationAttr>,
        #[ssa("collapse_shape")]
        result: Def<StridedMemRef>,
    }

    /// Gives a memref with the identity layout the sizes that `shape` holds.
    ///
    ///     %r = memref.reshape %m(%shape) : (memref<*xf32>, memref<2xindex>) -> memref<?x?xf32>
    #[op("memref.reshape", verify = verify_reshape)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$source `(` $shape `)` attr-dict `:` functional-type(operands, results)")]
    struct Reshape {
        source: Operand<AnyMemRef>,
        #[read]
        shape: Operand<ShapeMemRef>,
        #[ssa("reshape")]
        result: Def<AnyMemRef>,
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

    /// The type of a strided memref once it is expanded to `shape`.
    pub fn result_type(source: MemRefType<'_>, reassociation: Reassociation, shape: &[i64]) -> Type {
        if has_identity_layout(source) {
            return MemRefType { shape, layout: None, ..source }.to_type();
        }
        let outer = layout_of(source);
        let mut strides: Sizes = smallvec![1; shape.len()];
        for (group, mut stride) in reassociation.groups().into_iter().zip(outer.strides) {
            for dim in group.rev() {
                strides[dim] = stride;
                stride = dynamic_mul(stride, shape[dim]);
            }
        }
        strided_type(source, shape, &Strided { strides, offset: outer.offset })
    }
}

impl CollapseShape {
    /// The type of a strided memref once it is collapsed, unless a group is known to be unevenly spaced.
    pub fn result_type(source: MemRefType<'_>, reassociation: Reassociation) -> Option<Type> {
        let shape = &reassociation.collapse(source.shape);
        if has_identity_layout(source) {
            return Some(MemRefType { shape, layout: None, ..source }.to_type());
        }
        let Strided { strides, offset } = layout_of(source);
        let strides = reassociation.groups().into_iter().map(|g| merged_stride(&source.shape[g.clone()], &strides[g]));
        Some(strided_type(source, shape, &Strided { strides: strides.collect::<Option<_>>()?, offset }))
    }
}

/// The one stride that can stand for those of a group of dimensions. That of a size of 1 means nothing.
fn merged_stride(sizes: &[i64], strides: &[i64]) -> Option<i64> {
    let inner = sizes.iter().rposition(|&size| size != 1).unwrap_or(0);
    // A dynamic size may turn out to be 1, and then the stride is that of a dimension further out.
    let merged = if inner > 0 && sizes[inner] == DYNAMIC { DYNAMIC } else { strides[inner] };
    let mut span = merged;
    let is_even = (0..inner).rev().all(|dim| {
        span = dynamic_mul(span, sizes[dim + 1]);
        sizes[dim] == 1 || span == DYNAMIC || strides[dim] == DYNAMIC || span == strides[dim]
    });
    is_even.then_some(merged)
}

fn verify_expand(op: ExpandShape, v: &Verifier<'_>) -> Result {
    let (source, result) = (ranked_type(v, op.source), ranked_type(v, op.result));
    op.reassociation.verify(result.shape, source.shape)?;
    let expected = ExpandShape::result_type(source, op.reassociation, result.shape);
    ensure!(expected == v.ty(op.result), "needs the result type '{expected}'");
    mixed::verify("size", result.rank(), op.static_sizes, &op.sizes)?;
    let agree = |(&typed, &given): (&i64, &i64)| typed == DYNAMIC || typed == given;
    ensure!(
        result.shape.iter().zip(op.static_sizes).all(agree),
        "has an output shape that does not fit its result type"
    );
    Ok(())
}

fn verify_collapse(op: CollapseShape, v: &Verifier<'_>) -> Result {
    let source = ranked_type(v, op.source);
    op.reassociation.verify(source.shape, ranked_type(v, op.result).shape)?;
    let Some(expected) = CollapseShape::result_type(source, op.reassociation) else {
        bail!("collapses dimensions that are not contiguous")
    };
    ensure!(expected == v.ty(op.result), "needs the result type '{expected}'");
    Ok(())
}

fn verify_reshape(op: Reshape, v: &Verifier<'_>) -> Result {
    let (source, result) = (v.ty(op.source), v.ty(op.result));
    check_same_element(source, result)?;
    check_identity_layout(source)?;
    check_identity_layout(result)?;
    if let Some(rank) = result.rank() {
        ensure!(ranked_type(v, op.shape).shape == [rank as i64], "needs a shape operand of static length {rank}");
    }
    Ok(())
}

/// What a reshape of `source` to `result` gives back, given the source and groups of the opposite reshape before it, if any.
fn fold_reshape(
    ir: &Body,
    (source, groups, result): (Value, Reassociation, Value),
    opposite: Option<(Value, Reassociation)>,
) -> Option<Folded> {
    if ir.ty(source) == ir.ty(result) {
        return Some(source.into());
    }
    let (original, first) = opposite.filter(|&(original, _)| ir.ty(original) == ir.ty(result))?;
    first.is_undone_by(groups, ir.ty(original).shape()?, ir.ty(source).shape()?).then(|| original.into())
}

fn fold_expand(op: ExpandShape, f: &mut Folder) -> Option<Folded> {
    let opposite = f.producer::<CollapseShape>(op.source).map(|earlier| (earlier.source, earlier.reassociation));
    fold_reshape(f, (op.source, op.reassociation, op.result), opposite)
}

fn fold_collapse(op: CollapseShape, f: &mut Folder) -> Option<Folded> {
    let opposite = f.producer::<ExpandShape>(op.source).map(|earlier| (earlier.source, earlier.reassociation));
    fold_reshape(f, (op.source, op.reassociation, op.result), opposite)
}

//! Views of part of a buffer, or of all of it under another layout.

use terrace_ir::class::{AffineMapAttr, AnyMemRef, DenseI64Array, RankedMemRef, StridedMemRef};
use terrace_ir::{
    AffineMap, Body, Builder, DYNAMIC, Draft, Folded, Folder, MemRefType, Parser, Printer, Result, Strided, Type,
    Value, Verifier, bail, dynamic_add, dynamic_mul, emit, ensure, ops, type_classes,
};
use terrace_rewrite::ViewLike;

use super::{
    Cast, DIALECT, check_dynamic_sizes, check_identity_layout, check_same_element, check_same_space, ranked_type,
};
use crate::mixed::{self, DYNAMIC_INDEX_LIST};
use crate::shaping::{KeptDims, Sizes, Window, holds_window, kept_dims};

type_classes! {
    pub ByteBuffer("a memref of 'i8' of rank 1") = |ty| ty.as_memref().is_some_and(|ty| ty.rank() == 1 && ty.element == Type::I8);
}

ops! {
    /// A window on a memref. Offsets and strides count the source's elements, and the result may
    /// leave out dimensions of size 1.
    ///
    ///     %row = memref.subview %m[%i, 0] [1, 8] [1, 2] : memref<4x16xf32> to memref<8xf32, strided<[2], offset: ?>>
    #[op("memref.subview", traits(Pure), verify = verify_subview, fold = fold_subview)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$source `` custom<DynamicIndexList>($offsets, $static_offsets) custom<DynamicIndexList>($sizes, $static_sizes) \
              custom<DynamicIndexList>($strides, $static_strides) attr-dict `:` type($source) `to` type($result)")]
    struct SubView {
        source: Operand<StridedMemRef>,
        offsets: Vec<Operand<{ Type::INDEX }>>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        strides: Vec<Operand<{ Type::INDEX }>>,
        static_offsets: Prop<DenseI64Array>,
        static_sizes: Prop<DenseI64Array>,
        static_strides: Prop<DenseI64Array>,
        #[ssa("subview")]
        result: Def<StridedMemRef>,
    }

    /// The source's buffer under a new offset, sizes and strides. The source's own are ignored.
    ///
    ///     %r = memref.reinterpret_cast %m to offset: [0], sizes: [%n, 8], strides: [8, 1] : memref<*xf32> to memref<?x8xf32>
    #[op("memref.reinterpret_cast", traits(Pure), verify = verify_reinterpret_cast, fold = fold_reinterpret_cast)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$source `to` `offset` `` `:` custom<DynamicIndexList>($offsets, $static_offsets) \
              `` `,` `sizes` `` `:` custom<DynamicIndexList>($sizes, $static_sizes) \
              `` `,` `strides` `` `:` custom<DynamicIndexList>($strides, $static_strides) \
              attr-dict `:` type($source) `to` type($result)")]
    struct ReinterpretCast {
        source: Operand<AnyMemRef>,
        offsets: Vec<Operand<{ Type::INDEX }>>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        strides: Vec<Operand<{ Type::INDEX }>>,
        static_offsets: Prop<DenseI64Array>,
        static_sizes: Prop<DenseI64Array>,
        static_strides: Prop<DenseI64Array>,
        #[ssa("reinterpret_cast")]
        result: Def<StridedMemRef>,
    }

    /// Reorders the dimensions, and moves no element.
    ///
    ///     %r = memref.transpose %m (i, j) -> (j, i) : memref<2x3xf32> to memref<3x2xf32, strided<[1, 3]>>
    #[op("memref.transpose", traits(Pure), parse = parse_transpose, print = print_transpose)]
    #[op(verify = verify_transpose, fold = fold_transpose)]
    #[op(implements(ViewLike::FIRST))]
    struct Transpose {
        source: Operand<StridedMemRef>,
        permutation: Prop<AffineMapAttr>,
        #[ssa("transpose")]
        result: Def<StridedMemRef>,
    }

    /// Elements of any type, starting some bytes into a buffer of bytes.
    ///
    ///     %r = memref.view %bytes[%shift][%n] : memref<2048xi8> to memref<?x4xf32>
    #[op("memref.view", traits(Pure), verify = verify_view, fold = fold_view)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)")]
    struct ViewOp {
        source: Operand<ByteBuffer>,
        byte_shift: Operand<{ Type::INDEX }>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        #[ssa("view")]
        result: Def<RankedMemRef>,
    }
}

holds_window!(SubView(source; ty).result -> Value, ReinterpretCast(source; ty).result -> Value);

/// The layout of a memref that its op declares to be strided.
pub(super) fn layout_of(ty: MemRefType<'_>) -> Strided {
    ty.strided().expect("the memref is strided")
}

/// A memref of the elements and memory space of `like`.
pub(super) fn strided_type(like: MemRefType<'_>, shape: &[i64], layout: &Strided) -> Type {
    MemRefType { shape, layout: Some(layout.to_attr()), ..like }.to_type()
}

/// The memref that has only the dimensions `dims` of the strided memref `ty`, in that order.
pub fn select_dims(ty: MemRefType<'_>, dims: &[usize]) -> Type {
    let pick = |numbers: &[i64]| dims.iter().map(|&dim| numbers[dim]).collect::<Sizes>();
    let Strided { strides, offset } = layout_of(ty);
    strided_type(ty, &pick(ty.shape), &Strided { strides: pick(&strides), offset })
}

impl SubView {
    /// The type of `window` on a strided memref, with no dimension dropped.
    pub fn full_type(source: MemRefType<'_>, window: &Window) -> MemRefType<'static> {
        let [offsets, sizes, steps] = window.statics();
        let layout = layout_of_window(source, &offsets, &steps);
        strided_type(source, &sizes, &layout).as_memref().expect("the type is a ranked memref")
    }

    /// Builds the op with no dimension dropped.
    pub fn of(b: &mut Builder<'_>, source: Value, window: &Window) -> Value {
        let ty = SubView::full_type(ranked_type(b, source), window).to_type();
        SubView::with_window(b, source, window, ty)
    }

    /// The dimension of the source that each of the result's comes from.
    pub fn kept_dims(&self, ir: &Body) -> KeptDims {
        let (source, result) = (ranked_type(ir, self.source), ranked_type(ir, self.result));
        let (before, after) = (layout_of(source), layout_of(result));
        // Among dimensions of size 1, upstream keeps those that have the result's stride in the source.
        let is_preferred = |a: usize, b: usize| self.static_sizes[a] != 1 || before.strides[a] == after.strides[b];
        let kept = self.match_dims(ir, is_preferred).or_else(|| self.match_dims(ir, |_, _| true));
        kept.expect("the op is verified")
    }

    fn match_dims(&self, ir: &Body, may_pair: impl Fn(usize, usize) -> bool) -> Option<KeptDims> {
        let (sizes, result) = (self.static_sizes, ranked_type(ir, self.result));
        let all = layout_of_window(ranked_type(ir, self.source), self.static_offsets, self.static_strides);
        let some = layout_of(result);
        let agree =
            |a: usize, b: usize| sizes[a] == result.shape[b] && all.strides[a] == some.strides[b] && may_pair(a, b);
        kept_dims(sizes, result.rank(), agree).filter(|_| all.offset == some.offset)
    }
}

fn layout_of_window(source: MemRefType<'_>, offsets: &[i64], steps: &[i64]) -> Strided {
    let Strided { mut strides, offset } = layout_of(source);
    let offset = offsets.iter().zip(&strides).map(|(&n, &stride)| dynamic_mul(n, stride)).fold(offset, dynamic_add);
    strides.iter_mut().zip(steps).for_each(|(stride, &step)| *stride = dynamic_mul(step, *stride));
    Strided { strides, offset }
}

fn verify_subview(op: SubView, v: &Verifier<'_>) -> Result {
    let (source, window) = (ranked_type(v, op.source), op.window());
    op.verify_window(source.rank(), source.rank())?;
    check_same_space(v.ty(op.source), v.ty(op.result))?;
    check_same_element(v.ty(op.source), v.ty(op.result))?;
    ensure!(
        op.match_dims(v, |_, _| true).is_some(),
        "needs the result type '{}', or that less dimensions of size 1",
        SubView::full_type(source, &window).to_type()
    );
    window.verify_bounds(source.shape)
}

/// Whether the type alone gives the sizes, strides and offset.
fn is_fully_static(ty: MemRefType<'_>) -> bool {
    let Strided { strides, offset } = layout_of(ty);
    !ty.shape.contains(&DYNAMIC) && (ty.layout.is_none() || (offset != DYNAMIC && !strides.contains(&DYNAMIC)))
}

fn fold_subview(op: SubView, f: &mut Folder) -> Option<Folded> {
    let takes_all_of = |earlier: SubView| {
        let window = op.window();
        window.is_corner(f) && window.sizes == earlier.window().sizes
    };
    let changes_nothing = f.ty(op.source) == f.ty(op.result)
        && (is_fully_static(ranked_type(f, op.result)) || f.producer(op.source).is_some_and(takes_all_of));
    changes_nothing.then(|| op.source.into())
}

fn verify_reinterpret_cast(op: ReinterpretCast, v: &Verifier<'_>) -> Result {
    let result = ranked_type(v, op.result);
    op.verify_window(1, result.rank())?;
    check_same_space(v.ty(op.source), v.ty(op.result))?;
    check_same_element(v.ty(op.source), v.ty(op.result))?;
    let Strided { strides, offset } = layout_of(result);
    for (what, typed, given) in [
        ("size", result.shape, op.static_sizes),
        ("offset", &[offset], op.static_offsets),
        ("stride", &strides, op.static_strides),
    ] {
        if let Some((typed, _)) = typed.iter().zip(given).find(|&(&typed, &given)| typed != DYNAMIC && typed != given) {
            bail!("has the {what} {typed} in its result type, but is not given that as a static {what}");
        }
    }
    Ok(())
}

fn fold_reinterpret_cast(op: ReinterpretCast, f: &mut Folder) -> Option<Folded> {
    let starts_at_zero =
        |subview: &SubView| subview.window().offsets.iter().all(|offset| offset.constant(f) == Some(0));
    let same_buffer = None
        .or_else(|| Some(f.producer::<ReinterpretCast>(op.source)?.source))
        .or_else(|| Some(f.producer::<Cast>(op.source)?.source))
        .or_else(|| Some(f.producer(op.source).filter(starts_at_zero)?.source));
    if let Some(source) = same_buffer.filter(|&source| source != op.source) {
        f.set_operand(op.id, 0, source);
        return Some(Folded::InPlace);
    }
    // Upstream asks only for a static shape, and so loses new strides and offsets where the type has `?`.
    let changes_nothing =
        f.ty(op.source) == f.ty(op.result) && op.static_offsets == [0] && is_fully_static(ranked_type(f, op.result));
    changes_nothing.then(|| op.source.into())
}

fn verify_transpose(op: Transpose, v: &Verifier<'_>) -> Result {
    let (source, result) = (ranked_type(v, op.source), ranked_type(v, op.result));
    let Some(dims) = op.permutation.as_permutation().filter(|dims| dims.len() == source.rank()) else {
        bail!("needs a permutation of {} dimensions", source.rank())
    };
    let expected = select_dims(source, &dims);
    ensure!(
        strided_type(result, result.shape, &layout_of(result)) == expected,
        "needs the result type '{expected}', or one with an equivalent layout"
    );
    Ok(())
}

fn fold_transpose(op: Transpose, f: &mut Folder) -> Option<Folded> {
    if op.permutation.is_identity() && f.ty(op.source) == f.ty(op.result) {
        return Some(op.source.into());
    }
    let earlier = f.producer::<Transpose>(op.source).filter(|earlier| earlier.source != op.source)?;
    let (first, second) = (earlier.permutation.as_permutation()?, op.permutation.as_permutation()?);
    f.set(op, Transpose::PERMUTATION, AffineMap::projection(first.len(), second.iter().map(|&dim| first[dim])));
    f.set_operand(op.id, 0, earlier.source);
    Some(Folded::InPlace)
}

fn parse_transpose(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Transpose::SOURCE, p.operand()?);
    draft.set(Transpose::PERMUTATION, p.affine_map()?);
    p.attr_dict(draft)?;
    draft.add_type(Transpose::SOURCE, p.colon_type()?);
    p.expect("to")?;
    draft.add_type(Transpose::RESULT, p.ty()?);
    Ok(())
}

fn print_transpose(op: Transpose, p: &mut Printer<'_>) {
    emit!(p, " ", op.source, " ", op.permutation);
    p.attr_dict(op.id, &[Transpose::PERMUTATION.into()]);
    emit!(p, " : ", p.ir.ty(op.source), " to ", p.ir.ty(op.result));
}

fn verify_view(op: ViewOp, v: &Verifier<'_>) -> Result {
    let (source, result) = (v.ty(op.source), v.ty(op.result));
    check_identity_layout(source)?;
    check_identity_layout(result)?;
    check_same_space(source, result)?;
    check_dynamic_sizes(result, &op.sizes)
}

fn fold_view(op: ViewOp, f: &mut Folder) -> Option<Folded> {
    let changes_nothing =
        f.ty(op.source) == f.ty(op.result) && op.sizes.is_empty() && f.constant_i64(op.byte_shift) == Some(0);
    changes_nothing.then(|| op.source.into())
}

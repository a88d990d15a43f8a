//! `--expand-strided-metadata`: a view becomes a `memref.reinterpret_cast` of its source's buffer,
//! with `affine.apply` ops for its offset, sizes and strides.

mod views;

use terrace_dialects::affine::{Application, Apply, Computation};
use terrace_dialects::memref::{
    self, Alloc, Alloca, AssumeAlignment, CollapseShape, ExpandShape, ExtractAlignedPointerAsIndex,
    ExtractStridedMetadata, GetGlobal, MemorySpaceCast, ReinterpretCast, SubView,
};
use terrace_dialects::mixed;
use terrace_dialects::shaping::Window;
use terrace_ir::{Body, Builder, Context, MemRefType, Op, Result, Value, Values, smallvec};
use terrace_rewrite::{
    Greedy, Pass, PassInfo, PassOptions, Pattern, PatternSet, Rewriter, Rewritten, on_each_body, patterns,
};

use views::{Metadata, dense_window, resolve_view};

/// Greedy patterns that leave no `memref.subview`, `memref.expand_shape` or `memref.collapse_shape`.
pub const PATTERNS: &[Pattern] = patterns![
    expand_view => [SubView, ExpandShape, CollapseShape],
    pointer_of_view,
    metadata_from_type,
    metadata_of_view,
    metadata_of_allocation,
    metadata_of_reinterpret_cast,
    metadata_of_same_buffer,
    metadata_of_base
];

pub(super) static PASS: PassInfo =
    PassInfo::new("expand-strided-metadata", "Compute the offsets, sizes and strides of memref views", create);

fn create(_: &PassOptions, _: &Context) -> Result<Pass> {
    let patterns = PatternSet::new(&[PATTERNS]);
    Ok(on_each_body(move |ir, scope| {
        Greedy::AS_UPSTREAM.apply(ir, scope, &patterns);
        demote_varying_symbols(ir);
        Ok(())
    })
    .keeping_symbols())
}

/// A size that was a symbol when an `affine.apply` was built may since have been replaced by an
/// induction variable, which must be a dimension. Upstream leaves such an op, and fails to verify it.
fn demote_varying_symbols(ir: &mut Body) {
    for op in ir.unordered_ops().filter(|&op| ir.is::<Apply>(op)).collect::<Vec<_>>() {
        let Some(Apply(apply)) = ir.view(op) else { continue };
        let Application { map, operands } = Application::new(apply.map, &apply.inputs).without_varying_symbols(ir);
        if map != apply.map {
            ir.set(op, Computation::MAP, map);
            ir.set_operands(op, &operands);
        }
    }
}

fn expand_view(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (Metadata { base, window }, ty) = (resolve_view(op, rw)?, rw.ty(rw.result(op)));
    let cast = ReinterpretCast::with_window(rw, base, &window, ty);
    Some(rw.replace(op, cast))
}

fn pointer_of_view(op: ExtractAlignedPointerAsIndex, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let view = rw.def_op(op.source).filter(|&view| rw.is::<SubView>(view) || rw.is::<ReinterpretCast>(view))?;
    let source = Some(rw.operands(view)[0]).filter(|&source| source != op.source)?;
    rw.set_operand(op.id, 0, source);
    Some(rw.edited())
}

fn replace_metadata(op: Op, Metadata { base, window }: Metadata, rw: &mut Rewriter<'_>) -> Rewritten {
    let numbers = window.offsets.iter().chain(&window.sizes).chain(&window.strides);
    let results: Values = [base].into_iter().chain(numbers.map(|number| number.to_value(rw))).collect();
    rw.replace(op, results)
}

/// Upstream does this in the op's fold, and so comes straight back to the op. Touching it has that effect.
fn metadata_from_type(op: ExtractStridedMetadata, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    if !op.replace_known_numbers(rw) {
        return None;
    }
    rw.set_operand(op.id, 0, op.source);
    Some(rw.edited())
}

fn metadata_of_view(op: ExtractStridedMetadata, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let metadata = resolve_view(rw.def_op(op.source)?, rw)?;
    Some(replace_metadata(op.id, metadata, rw))
}

/// A buffer that was just allocated, or a global, is laid out as its shape says.
fn metadata_of_allocation(op: ExtractStridedMetadata, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = Some(memref::ranked_type(rw, op.source)).filter(|&ty| memref::has_identity_layout(ty))?;
    let sizes = None
        .or_else(|| Some(rw.producer::<Alloc>(op.source)?.0.sizes))
        .or_else(|| Some(rw.producer::<Alloca>(op.source)?.0.sizes))
        .or_else(|| rw.producer::<GetGlobal>(op.source).map(|_| smallvec![]))?;
    let window = dense_window(rw, mixed::join(ty.shape, &sizes));
    let base = base_of_allocation(&op, rw);
    Some(replace_metadata(op.id, Metadata { base, window }, rw))
}

fn base_of_allocation(op: &ExtractStridedMetadata, b: &mut Builder<'_>) -> Value {
    let ty = b.ty(op.base);
    if !b.is_used(op.base) || b.ty(op.source) == ty {
        return op.source;
    }
    let window = Window { offsets: smallvec![0.into()], sizes: smallvec![], strides: smallvec![] };
    ReinterpretCast::with_window(b, op.source, &window, ty)
}

fn metadata_of_reinterpret_cast(op: ExtractStridedMetadata, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let cast = rw.producer::<ReinterpretCast>(op.source).filter(|cast| cast.source != op.source)?;
    rw.ty(cast.source).as_memref()?.strided()?;
    let base = ExtractStridedMetadata::of(rw, cast.source).base;
    Some(replace_metadata(op.id, Metadata { base, window: cast.window() }, rw))
}

/// Neither a promise of alignment nor another memory space changes the numbers.
fn metadata_of_same_buffer(op: ExtractStridedMetadata, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let alias = rw.def_op(op.source).filter(|&it| rw.is::<AssumeAlignment>(it) || rw.is::<MemorySpaceCast>(it))?;
    let source = Some(rw.operands(alias)[0]).filter(|&source| source != op.source)?;
    rw.ty(source).as_memref().and_then(MemRefType::strided)?;
    let direct = ExtractStridedMetadata::of(rw, source);
    let (mut results, ty) = (Values::from_slice(rw.results(direct.id)), rw.ty(op.base));
    if rw.is::<MemorySpaceCast>(alias) && rw.is_used(op.base) {
        results[0] = memref::memory_space_cast(rw, direct.base, ty);
    }
    Some(rw.replace(op.id, results))
}

/// A base buffer is its own, at offset 0.
fn metadata_of_base(op: ExtractStridedMetadata, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let base = rw.producer::<ExtractStridedMetadata>(op.source).filter(|earlier| earlier.id != op.id)?.base;
    let window = dense_window(rw, smallvec![]);
    Some(replace_metadata(op.id, Metadata { base, window }, rw))
}

use terrace_ir::{Body, DYNAMIC, Strided, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{replace_with_cast, with_constant_sizes};
use crate::memref::{
    self, Alloc, ExtractStridedMetadata, ReinterpretCast, SubView, ViewOp, has_identity_layout, ranked_type,
    select_dims, source_of_cast, source_of_lossy_cast, strided_type,
};
use crate::mixed::{Mixed, MixedList};
use crate::shaping::Window;

pub(super) const PATTERNS: &[Pattern] = patterns![
    subview_of_constants,
    subview_of_cast,
    subview_of_everything,
    static_metadata,
    reinterpret_metadata,
    reinterpret_constants,
    view_of_constant_sizes,
    view_of_cast_allocation,
];

/// Replaces `op` with `window` on `source`, dropping the same dimensions.
fn rebuild_subview(rw: &mut Rewriter<'_>, op: &SubView, source: Value, window: &Window) -> Option<Rewritten> {
    let ty = ranked_type(rw, source);
    window.verify_bounds(ty.shape).ok()?;
    let ty = select_dims(SubView::full_type(ty, window), &op.kept_dims(rw));
    let subview = SubView::with_window(rw, source, window, ty);
    replace_with_cast(rw, op.id, subview)
}

/// Constant operands become static.
fn subview_of_constants(op: SubView, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let mut window = op.window();
    window.absorb_constants(rw).then(|| rebuild_subview(rw, &op, op.source, &window))?
}

/// A cast that only forgets moves after the subview.
fn subview_of_cast(op: SubView, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = source_of_lossy_cast(rw, op.source)?;
    let has_constants = rw.operands(op.id).iter().any(|&operand| rw.constant_i64(operand).is_some());
    (!has_constants).then(|| rebuild_subview(rw, &op, source, &op.window()))?
}

/// A subview of the whole source is at most a cast.
fn subview_of_everything(op: SubView, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, result) = (ranked_type(rw, op.source), ranked_type(rw, op.result));
    if op.source == op.result || source.rank() != result.rank() || !op.window().is_whole(rw, source.shape) {
        return None;
    }
    if source == result { Some(rw.replace(&op, op.source)) } else { replace_with_cast(rw, op.id, op.source) }
}

/// What the source's type tells becomes constant.
fn static_metadata(op: ExtractStridedMetadata, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    op.replace_known_numbers(rw).then(|| rw.edited())
}

/// The op's window, with every constant operand made static.
fn constant_window(ir: &Body, op: &ReinterpretCast) -> Window {
    let fold = |list: MixedList| list.into_iter().map(|item| item.folded(ir)).collect();
    let Window { offsets, sizes, strides } = op.window();
    Window { offsets: fold(offsets), sizes: fold(sizes), strides: fold(strides) }
}

/// A reinterpretation of a memref's base buffer takes the memref itself, and is at most a cast if it restores that.
fn reinterpret_metadata(op: ReinterpretCast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let metadata = rw.producer::<ExtractStridedMetadata>(op.source).filter(|found| found.source != op.result)?;
    let Window { offsets, sizes, strides } = constant_window(rw, &op);
    let known = |(result, number)| if number == DYNAMIC { Mixed::Dynamic(result) } else { Mixed::Static(number) };
    if !metadata.numbers(rw).into_iter().map(known).eq(offsets.into_iter().chain(sizes).chain(strides)) {
        rw.set_operand(op.id, 0, metadata.source);
        Some(rw.edited())
    } else if rw.ty(metadata.source) == rw.ty(op.result) {
        Some(rw.replace(op, metadata.source))
    } else {
        replace_with_cast(rw, op.id, metadata.source)
    }
}

/// Constant operands become static.
fn reinterpret_constants(op: ReinterpretCast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (window, result) = (constant_window(rw, &op), ranked_type(rw, op.result));
    if window == op.window() || window.verify_signs().is_err() {
        return None;
    }
    let [offsets, sizes, strides] = window.statics();
    let ty = strided_type(result, &sizes, &Strided { strides, offset: offsets[0] });
    let reinterpreted = ReinterpretCast::with_window(rw, op.source, &window, ty);
    replace_with_cast(rw, op.id, reinterpreted)
}

/// Constant sizes move into the type.
fn view_of_constant_sizes(op: ViewOp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, sizes) = with_constant_sizes(rw, op.result, &op.sizes)?;
    let view = memref::view(rw, op.source, op.byte_shift, &sizes, ty);
    replace_with_cast(rw, op.id, view)
}

/// A view of a cast of an allocation takes the allocation.
fn view_of_cast_allocation(op: ViewOp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let buffer = rw.producer::<Alloc>(source_of_cast(rw, op.source)?)?.result;
    if !has_identity_layout(ranked_type(rw, buffer)) {
        return None;
    }
    let ty = rw.ty(op.result);
    let view = memref::view(rw, buffer, op.byte_shift, &op.sizes, ty);
    Some(rw.replace(op, view))
}

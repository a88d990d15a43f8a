use terrace_ir::{AffineExpr, AffineMap, Body, DYNAMIC, Type, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::replace_with_cast;
use crate::affine;
use crate::mixed::{self, Mixed, MixedList};
use crate::tensor::{
    Cast, ExtractSlice, Pad, may_share_shape, padded_shape, refines, shape_of, source_of_lossy_cast, with_shape,
    yielded,
};

pub(super) const PATTERNS: &[Pattern] =
    patterns![pad_by_nothing, pad_of_cast, pad_before_cast, pad_of_slice_of_pad, pad_by_constants, pad_of_pad,];

/// Builds a pad that takes over the body and attributes of `op`.
fn rebuild(rw: &mut Rewriter<'_>, op: &Pad, source: Value, margins: &[MixedList; 2], ty: Type) -> Value {
    let [low, high] = margins.each_ref().map(|list| mixed::split(list));
    let pad = Pad::build(rw, source, &low.1, &high.1, &low.0, &high.0, op.nofold, ty);
    let attrs = rw.attrs(op.id);
    rw.set_attrs(pad.id, attrs);
    rw.move_blocks(op.body, pad.body, None);
    pad.result
}

/// The type of `op` if it had this source and these margins, unless they contradict the one that it has.
fn refined_type(ir: &Body, op: &Pad, source: Value, margins: &[MixedList; 2]) -> Option<Type> {
    let [low, high] = margins.each_ref().map(|list| mixed::split(list).0);
    Some(with_shape(ir.ty(op.result), &padded_shape(shape_of(ir, source), &low, &high, shape_of(ir, op.result))?))
}

/// The value of every added element, if it does not depend on the position.
fn uniform_padding(ir: &Body, op: &Pad) -> Option<Value> {
    yielded(ir, op.body).filter(|&value| ir.constant(value).is_some() || ir.is_defined_outside(value, op.id))
}

fn pad_by_nothing(op: Pad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_cast = !op.nofold && op.adds_nothing(rw) && may_share_shape(rw.ty(op.source), rw.ty(op.result));
    (is_cast && op.source != op.result).then(|| replace_with_cast(rw, op.id, op.source))?
}

/// A cast that only forgets moves after the pad.
fn pad_of_cast(op: Pad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (source, margins) = (source_of_lossy_cast(rw, op.source)?, op.margins());
    let ty = refined_type(rw, &op, source, &margins)?;
    if ty == rw.ty(op.result) {
        rw.set_operand(op.id, 0, source);
        return Some(rw.edited());
    }
    let padded = rebuild(rw, &op, source, &margins, ty);
    replace_with_cast(rw, op.id, padded)
}

/// The sizes that its only user asserts move into the pad.
fn pad_before_cast(op: Pad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let cast = rw.view::<Cast>(rw.users(op.result).next()?).filter(|_| rw.has_one_use(op.result))?;
    let ty = Some(rw.ty(cast.result)).filter(|&ty| refines(ty, rw.ty(op.result)))?;
    let padded = rebuild(rw, &op, op.source, &op.margins(), ty);
    rw.replace(cast, padded);
    Some(rw.erase(op))
}

/// Constant margins become static, if that makes a size static.
fn pad_by_constants(op: Pad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let margins = op.margins().map(|list| list.into_iter().map(|margin| margin.folded(rw)).collect());
    let ty = refined_type(rw, &op, op.source, &margins).filter(|&ty| ty != rw.ty(op.result))?;
    let padded = rebuild(rw, &op, op.source, &margins, ty);
    replace_with_cast(rw, op.id, padded)
}

/// Two pads with one value become one.
fn pad_of_pad(op: Pad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let earlier =
        rw.producer::<Pad>(op.source).filter(|earlier| !op.nofold && !earlier.nofold && earlier.id != op.id)?;
    let ([low, high], [earlier_low, earlier_high]) = (op.margins(), earlier.margins());
    // What a negative margin cuts off does not come back.
    let cuts = earlier_low.iter().chain(&earlier_high).any(|margin| margin.constant(rw).is_some_and(|size| size < 0));
    if cuts || uniform_padding(rw, &op)? != uniform_padding(rw, &earlier)? {
        return None;
    }
    let sum = AffineMap::new(2, 0, &[AffineExpr::dim(0) + AffineExpr::dim(1)]);
    let [high, low] = [(high, earlier_high), (low, earlier_low)].map(|(outer, inner)| {
        outer.into_iter().zip(inner).map(|(outer, inner)| affine::composed_apply(rw, sum, &[outer, inner])).collect()
    });
    let margins = [low, high];
    let ty = refined_type(rw, &op, earlier.source, &margins).unwrap_or(rw.ty(op.result));
    let padded = rebuild(rw, &op, earlier.source, &margins, ty);
    replace_with_cast(rw, op.id, padded)
}

/// The slice that `op` pads and the margins after it, if it is dense, keeps its rank, and has no margins before it.
fn padded_tile(ir: &Body, op: &Pad) -> Option<(ExtractSlice, MixedList)> {
    let (slice, [low, high]) = (ir.producer::<ExtractSlice>(op.source)?, op.margins());
    let all = |list: &MixedList, number| list.iter().all(|item| item.constant(ir) == Some(number));
    (slice.static_sizes.len() == low.len() && all(&slice.window().strides, 1) && all(&low, 0)).then_some((slice, high))
}

/// Slicing and padding some dimensions, and then others, with one constant, is done in one step.
fn pad_of_slice_of_pad(op: Pad, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (slice, mut high) = padded_tile(rw, &op)?;
    let earlier = rw.producer::<Pad>(slice.source).filter(|earlier| !earlier.nofold && earlier.id != op.id)?;
    let (earlier_slice, earlier_high) = padded_tile(rw, &earlier)?;
    if rw.constant(uniform_padding(rw, &op)?)? != rw.constant(uniform_padding(rw, &earlier)?)? {
        return None;
    }
    let is_zero = |item: Mixed| item.constant(rw) == Some(0);
    let (mut window, earlier_window) = (slice.window(), earlier_slice.window());
    for (dim, &padded_size) in shape_of(rw, earlier.result).iter().enumerate() {
        if is_zero(high[dim]) && is_zero(window.offsets[dim]) {
            window.offsets[dim] = earlier_window.offsets[dim];
        } else if !is_zero(earlier_high[dim]) || !is_zero(earlier_window.offsets[dim]) {
            return None;
        }
        if !is_zero(earlier_high[dim]) {
            if padded_size == DYNAMIC || window.sizes[dim].constant(rw) != Some(padded_size) {
                return None;
            }
            (window.sizes[dim], high[dim]) = (earlier_window.sizes[dim], earlier_high[dim]);
        }
    }
    window.verify_bounds(shape_of(rw, earlier_slice.source)).ok()?;
    let (tile_type, ty) = (with_shape(rw.ty(slice.result), &window.statics()[1]), rw.ty(op.result));
    let tile = ExtractSlice::with_window(rw, earlier_slice.source, &window, tile_type).result;
    let [low, _] = op.margins();
    let padded = rebuild(rw, &op, tile, &[low, high], ty);
    Some(rw.replace(op, padded))
}

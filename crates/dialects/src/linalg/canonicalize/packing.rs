//! Simplifying `linalg.pack` and `linalg.unpack`.

use terrace_ir::{Body, DYNAMIC, Op, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::shapes::operands_before_casts;
use super::{copy_with, replace_with_casts};
use crate::linalg::{Pack, Tiling, Unpack};
use crate::mixed::{self, Mixed};
use crate::shaping::{DestinationStyle, Sizes, Window};
use crate::tensor::{ExtractSlice, cast_if_needed, shape_of, with_shape};

pub(super) const PATTERNS: &[Pattern] = patterns![
    absorb_casts => [Pack, Unpack],
    pack_of_unpack,
    drop_unused_padding,
    unpack_of_pack,
    unpack_into_result,
    slice_of_unpack,
    infer_untiled_sizes => [Pack, Unpack],
];

/// The op's tiling, and the position of its packed operand.
fn tiling_of(ir: &Body, op: Op) -> Option<(Tiling, usize)> {
    let of_pack = ir.view::<Pack>(op).map(|pack| (pack.tiling(ir), 1));
    of_pack.or_else(|| Some((ir.view::<Unpack>(op)?.tiling(ir), 0)))
}

/// Tile sizes that the casts hid become static.
fn absorb_casts(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (operands, (mut tiling, packed)) = (operands_before_casts(op, rw)?, tiling_of(rw, op)?);
    for (tile, &size) in tiling.tiles.iter_mut().zip(&shape_of(rw, operands[packed])[tiling.outer.len()..]) {
        *tile = if size == DYNAMIC { *tile } else { size.into() };
    }
    let ((sizes, values), new) = (mixed::split(&tiling.tiles), copy_with(rw, op, &operands));
    if rw.is::<Pack>(op) {
        rw.set_field(new, Pack::INNER_TILES, &values);
        rw.set(new, Pack::STATIC_INNER_TILES, &sizes);
    } else {
        rw.set_field(new, Unpack::INNER_TILES, &values);
        rw.set(new, Unpack::STATIC_INNER_TILES, &sizes);
    }
    Some(replace_with_casts(rw, op, new))
}

fn are_inverse(ir: &Body, pack: &Pack, unpack: &Unpack) -> bool {
    let (a, b) = (pack.tiling(ir), unpack.tiling(ir));
    let same_tiles = a.tiles.iter().zip(&b.tiles).all(|(a, b)| a.folded(ir) == b.folded(ir));
    pack.padding_value.is_none() && a.outer == b.outer && a.inner == b.inner && same_tiles
}

fn pack_of_unpack(op: Pack, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let unpack = rw.producer::<Unpack>(op.source)?;
    (rw.ty(unpack.source) == rw.ty(op.dest) && are_inverse(rw, &op, &unpack)).then(|| rw.replace(op, unpack.source))
}

fn unpack_of_pack(op: Unpack, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let pack = rw.producer::<Pack>(op.source)?;
    (rw.ty(pack.source) == rw.ty(op.dest) && are_inverse(rw, &pack, &op)).then(|| rw.replace(op, pack.source))
}

fn drop_unused_padding(op: Pack, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_static = op.inner_dims_pos.iter().all(|&dim| shape_of(rw, op.source)[dim as usize] != DYNAMIC);
    (op.padding_value.is_some() && is_static && op.inner_tiles.is_empty() && !op.has_partial_tile(rw)).then(|| {
        rw.set_field(op.id, Pack::PADDING_VALUE, &[]);
        rw.edited()
    })
}

/// Every element is overwritten, so what computed them is of no use.
fn unpack_into_result(op: Unpack, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let init = DestinationStyle::tied_init(rw, op.dest).filter(|&init| init != op.dest)?;
    rw.set_field(op.id, Unpack::DEST, &[init]);
    Some(rw.edited())
}

/// A slice that drops no more than padding moves to the destination.
fn slice_of_unpack(op: Unpack, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let slice = rw.view::<ExtractSlice>(rw.users(op.result).next().filter(|_| rw.has_one_use(op.result))?)?;
    let (tiling, window, ty) = (op.tiling(rw), slice.window(), rw.ty(slice.result));
    let kept = ty.shape().filter(|kept| kept.len() == tiling.outer.len())?;
    let keeps_tiles = tiling.outer.iter().zip(shape_of(rw, op.source)).all(|(&dim, &count)| {
        let Some(tile) = tiling.tile_of(dim).map(|tile| tiling.tiles[tile].to_static()) else {
            return kept[dim] == count;
        };
        tile != DYNAMIC
            && kept[dim] != DYNAMIC
            && kept[dim].unsigned_abs().div_ceil(tile.unsigned_abs()) as i64 == count
    });
    let all = |list: &[Mixed], number| list.iter().all(|item| item.constant(rw) == Some(number));
    let is_available = |&size: &Value| {
        let maker = rw.def_op(size).filter(|&maker| rw.block_of(maker) == rw.block_of(op.id));
        rw.block_of(slice.id) == rw.block_of(op.id) && maker.is_none_or(|maker| rw.comes_before(maker, op.id))
    };
    if !keeps_tiles
        || !mixed::split(&window.sizes).1.iter().all(is_available)
        || !all(&window.offsets, 0)
        || !all(&window.strides, 1)
    {
        return None;
    }
    let repeated = |number: i64| kept.iter().map(|_| number.into()).collect();
    let window = Window { offsets: repeated(0), sizes: window.sizes, strides: repeated(1) };
    let dest = ExtractSlice::with_window(rw, op.dest, &window, ty).result;
    rw.set_field(op.id, Unpack::DEST, &[dest]);
    rw.set_type(op.result, ty);
    Some(rw.replace(slice, op.result))
}

/// A dimension that is not tiled has the same size on both sides.
fn infer_untiled_sizes(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (tiling, packed) = tiling_of(rw, op)?;
    let mut operands = Values::from_slice(rw.operands(op));
    let shapes_of = |operands: &[Value]| [0, 1].map(|side| Sizes::from_slice(shape_of(rw, operands[side])));
    let mut shapes = shapes_of(&operands);
    for (place, &dim) in tiling.outer.iter().enumerate().filter(|&(_, &dim)| tiling.tile_of(dim).is_none()) {
        let size = shapes[packed][place].max(shapes[1 - packed][dim]);
        (shapes[packed][place], shapes[1 - packed][dim]) = (size, size);
    }
    if shapes == shapes_of(&operands) {
        return None;
    }
    for (operand, shape) in operands.iter_mut().zip(&shapes) {
        let ty = with_shape(rw.ty(*operand), shape);
        *operand = cast_if_needed(rw, *operand, ty);
    }
    let new = copy_with(rw, op, &operands);
    Some(replace_with_casts(rw, op, new))
}

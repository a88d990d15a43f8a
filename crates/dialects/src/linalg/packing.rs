//! Moving between a plain layout and one of tiles.

use terrace_ir::class::{AnyType, DenseI64Array, RankedTensor};
use terrace_ir::{
    Attr, Body, DYNAMIC, Folded, Folder, Result, SmallVec, Type, Value, Verifier, ensure, ops, shapes_compatible,
};

use super::DIALECT;
use super::primitives::are_distinct_dims;
use crate::mixed::{self, DYNAMIC_INDEX_LIST, MixedList};
use crate::shaping::{DestinationStyle, Sizes};
use crate::tensor::{shape_of, with_shape};

ops! {
    /// Cuts the dimensions `inner_dims_pos` into tiles, which become the innermost dimensions, and
    /// reorders the outer ones. `padding_value` fills the tiles that are not whole.
    ///
    ///     %r = linalg.pack %a padding_value(%zero : f32) inner_dims_pos = [0, 1] inner_tiles = [8, 2]
    ///         into %b : tensor<13x4xf32> -> tensor<2x2x8x2xf32>
    #[op("linalg.pack", traits(NoEffect), implements(DestinationStyle::SECOND), verify = verify_pack)]
    #[op(fold = |op, f| fold_splat(f, op.source, op.padding_value, op.result))]
    #[format("$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)? \
              (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos \
              `inner_tiles` `=` custom<DynamicIndexList>($inner_tiles, $static_inner_tiles) \
              `into` $dest attr-dict `:` type($source) `->` type($dest)")]
    struct Pack<T: RankedTensor> {
        source: Operand<RankedTensor>,
        dest: Operand<T>,
        padding_value: Option<Operand<AnyType>>,
        inner_tiles: Vec<Operand<{ Type::INDEX }>>,
        #[default(&[])]
        outer_dims_perm: Option<Prop<DenseI64Array>>,
        inner_dims_pos: Prop<DenseI64Array>,
        static_inner_tiles: Prop<DenseI64Array>,
        #[ssa("pack")]
        result: Def<T>,
    }

    /// The inverse of `linalg.pack`. It drops the padding.
    ///
    ///     %r = linalg.unpack %a inner_dims_pos = [0, 1] inner_tiles = [8, 2]
    ///         into %b : tensor<2x2x8x2xf32> -> tensor<13x4xf32>
    #[op("linalg.unpack", traits(NoEffect), implements(DestinationStyle::SECOND), verify = verify_unpack)]
    #[op(fold = |op, f| fold_splat(f, op.source, None, op.result))]
    #[format("$source (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos \
              `inner_tiles` `=` custom<DynamicIndexList>($inner_tiles, $static_inner_tiles) \
              `into` $dest attr-dict `:` type($source) `->` type($dest)")]
    struct Unpack<T: RankedTensor> {
        source: Operand<RankedTensor>,
        dest: Operand<T>,
        inner_tiles: Vec<Operand<{ Type::INDEX }>>,
        #[default(&[])]
        outer_dims_perm: Option<Prop<DenseI64Array>>,
        inner_dims_pos: Prop<DenseI64Array>,
        static_inner_tiles: Prop<DenseI64Array>,
        #[ssa("unpack")]
        result: Def<T>,
    }
}

/// How the dimensions of a packed tensor relate to those of the plain one.
pub struct Tiling {
    /// For each outer dimension of the packed tensor, the plain one that it runs over.
    pub outer: SmallVec<[usize; 4]>,
    /// The same for each inner dimension.
    pub inner: SmallVec<[usize; 4]>,
    /// The size of each inner dimension.
    pub tiles: MixedList,
}

impl Tiling {
    fn new(rank: usize, outer: &[i64], inner: &[i64], tiles: MixedList) -> Tiling {
        let outer = (0..rank).map(|dim| outer.get(dim).map_or(dim, |&from| from as usize)).collect();
        Tiling { outer, inner: inner.iter().map(|&dim| dim as usize).collect(), tiles }
    }

    /// Which of the tiles cuts a plain dimension.
    pub fn tile_of(&self, dim: usize) -> Option<usize> {
        self.inner.iter().position(|&tiled| tiled == dim)
    }

    fn packed_shape(&self, plain: &[i64]) -> Sizes {
        let tiles: Sizes = self.tiles.iter().map(|tile| tile.to_static()).collect();
        let outer_size = |&dim: &usize| match (plain[dim], self.tile_of(dim).map_or(1, |tile| tiles[tile])) {
            (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
            (size, tile) => size.unsigned_abs().div_ceil(tile.unsigned_abs()) as i64,
        };
        self.outer.iter().map(outer_size).chain(tiles.iter().copied()).collect()
    }
}

impl Pack {
    pub fn tiling(&self, ir: &Body) -> Tiling {
        let tiles = mixed::join(self.static_inner_tiles, &self.inner_tiles);
        Tiling::new(shape_of(ir, self.source).len(), self.outer_dims_perm, self.inner_dims_pos, tiles)
    }

    /// Whether the types show that some tile is not whole.
    pub(super) fn has_partial_tile(&self, ir: &Body) -> bool {
        let (tiling, plain, packed) = (self.tiling(ir), shape_of(ir, self.source), shape_of(ir, self.dest));
        tiling.outer.iter().zip(packed).any(|(&dim, &count)| {
            let divisor = tiling.tile_of(dim).map_or(1, |tile| tiling.tiles[tile].constant(ir).unwrap_or(count));
            plain[dim] != DYNAMIC && divisor > 0 && plain[dim] % divisor != 0
        })
    }
}

impl Unpack {
    pub fn tiling(&self, ir: &Body) -> Tiling {
        let tiles = mixed::join(self.static_inner_tiles, &self.inner_tiles);
        Tiling::new(shape_of(ir, self.dest).len(), self.outer_dims_perm, self.inner_dims_pos, tiles)
    }
}

fn verify_tiling(
    ir: &Body,
    [plain, packed]: [Value; 2],
    [outer, inner, tiles]: [&[i64]; 3],
    values: &[Value],
) -> Result {
    let (rank, packed_shape) = (shape_of(ir, plain).len(), shape_of(ir, packed));
    mixed::verify("tile size", inner.len(), tiles, values)?;
    let tiling = Tiling::new(rank, outer, inner, mixed::join(tiles, values));
    ensure!(tiling.tiles.iter().all(|tile| tile.constant(ir) != Some(0)), "has a tile size of 0");
    ensure!(are_distinct_dims(inner, rank), "needs 'inner_dims_pos' to be distinct dimensions below {rank}");
    ensure!(
        outer.is_empty() || outer.len() == rank && are_distinct_dims(outer, rank),
        "needs 'outer_dims_perm' to be a permutation of {rank} dimensions"
    );
    ensure!(tiles.iter().all(|&tile| tile > 0 || tile == DYNAMIC), "has a negative tile size");
    let expected = tiling.packed_shape(shape_of(ir, plain));
    ensure!(
        shapes_compatible(&expected, packed_shape) && packed_shape[rank..] == *tiles,
        "needs a packed type that agrees with '{}', but has '{}'",
        with_shape(ir.ty(packed), &expected),
        ir.ty(packed)
    );
    Ok(())
}

fn verify_pack(op: Pack, v: &Verifier<'_>) -> Result {
    let lists = [op.outer_dims_perm, op.inner_dims_pos, op.static_inner_tiles];
    verify_tiling(v, [op.source, op.dest], lists, &op.inner_tiles)?;
    let element = v.ty(op.source).element_or_self();
    let padding = op.padding_value.map_or(element, |value| v.ty(value));
    ensure!(padding == element, "pads elements of '{element}' with '{padding}'");
    ensure!(
        op.padding_value.is_some() || !op.has_partial_tile(v),
        "needs a 'padding_value' for tiles that are not whole"
    );
    Ok(())
}

fn verify_unpack(op: Unpack, v: &Verifier<'_>) -> Result {
    let lists = [op.outer_dims_perm, op.inner_dims_pos, op.static_inner_tiles];
    verify_tiling(v, [op.dest, op.source], lists, &op.inner_tiles)
}

fn fold_splat(f: &Folder, source: Value, padding: Option<Value>, result: Value) -> Option<Folded> {
    let (element, ty) = (f.constant(source)?.as_splat()?, f.ty(result));
    let is_uniform = padding.is_none_or(|padding| f.constant(padding) == Some(element));
    (is_uniform && ty.has_static_shape() && ty.element() == f.ty(source).element())
        .then(|| Attr::splat(ty, element).into())
}

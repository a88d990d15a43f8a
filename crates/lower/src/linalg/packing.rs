//! `linalg.pack` and `linalg.unpack` as loops over the destination that fetch each element.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::linalg::{self, Generic, IteratorType, Pack, Unpack, size_of};
use terrace_dialects::{scf, tensor};
use terrace_ir::{AffineMap, Builder, Result, Value, Values, ensure, smallvec};

/// Fills `dest` with what `fetch` gives, out of `source`, for each position.
fn gather(
    b: &mut Builder<'_>,
    [source, dest]: [Value; 2],
    fetch: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
) -> Result<Values> {
    ensure!(b.ty(source).element() == b.ty(dest).element(), "its source and destination differ in element type");
    let rank = tensor::shape_of(b, dest).len();
    let generic =
        Generic::with_maps(b, &[], &[dest], &[AffineMap::identity(rank)], &vec![IteratorType::Parallel; rank]);
    generic.fill_body(b, |b, _| {
        let position: Values = (0..rank as i64).map(|dim| linalg::index(b, dim)).collect();
        smallvec![fetch(b, &position)]
    });
    Ok(Values::from_slice(&generic.results))
}

pub(super) fn decompose_pack(b: &mut Builder<'_>, op: Pack) -> Result<Values> {
    let tiling = op.tiling(b);
    let tiles: Values = tiling.tiles.iter().map(|tile| tile.to_value(b)).collect();
    let limits: Values = tiling.inner.iter().map(|&dim| size_of(b, op.source, dim).to_value(b)).collect();
    gather(b, [op.source, op.dest], |b, position| {
        let (outer, inner) = position.split_at(tiling.outer.len());
        let mut indices = Values::from_slice(outer);
        for (&dim, &index) in tiling.outer.iter().zip(outer) {
            indices[dim] = index;
        }
        for ((&dim, &tile), &offset) in tiling.inner.iter().zip(&tiles).zip(inner) {
            let start = arith::muli(b, indices[dim], tile);
            indices[dim] = arith::addi(b, start, offset);
        }
        let element = |b: &mut Builder<'_>| tensor::extract(b, op.source, &indices);
        let Some(padding) = op.padding_value.filter(|_| !limits.is_empty()) else { return element(b) };
        let is_below = |(&dim, &limit): (&usize, &Value)| arith::cmpi(b, IntPredicate::Ult, indices[dim], limit);
        let tests: Values = tiling.inner.iter().zip(&limits).map(is_below).collect();
        let is_inside = tests[1..].iter().fold(tests[0], |all, &test| arith::andi(b, all, test));
        scf::build_if_else(b, is_inside, &[b.ty(padding)], element, |_| padding).results[0]
    })
}

pub(super) fn decompose_unpack(b: &mut Builder<'_>, op: Unpack) -> Result<Values> {
    let tiling = op.tiling(b);
    let tiles: Values = tiling.tiles.iter().map(|tile| tile.to_value(b)).collect();
    gather(b, [op.source, op.dest], |b, position| {
        let outer = |&dim: &usize| {
            tiling.tile_of(dim).map_or(position[dim], |tile| arith::divui(b, position[dim], tiles[tile]))
        };
        let mut indices: Values = tiling.outer.iter().map(outer).collect();
        indices.extend(tiling.inner.iter().zip(&tiles).map(|(&dim, &tile)| arith::remui(b, position[dim], tile)));
        tensor::extract(b, op.source, &indices)
    })
}

//! Products of matrices, by Goto's method: blocks of the factors are packed to suit the caches, and a tile of sums
//! stays in the registers.
//!
//! ```text
//! for each block of rows                     the left panel is in the last cache
//!   for each block of the depth: pack left
//!     for each block of columns: pack right  the right panel is in the second
//!       for each sliver of rows              its part of the left panel is in the first
//!         for each sliver of columns: tile
//! ```

mod blocking;
mod pack;
mod recognize;
mod tile;

use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_each, for_each_block};
use terrace_dialects::memref::{self, Alloc};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Builder, DYNAMIC, Type, Values};

use super::array::CACHE_LINE;
use super::evaluator::Chunk;
use super::nest::{Nest, loop_nest};
use super::threading::Threading;
use crate::partition::Piece;
pub use blocking::Blocking;
use pack::Panel;
pub use recognize::{Contraction, Rival};
use tile::Tile;

/// The multiplications that take about as long as handing out their parts, and packing a factor for each.
pub const LEAST_WORK: i64 = 1 << 20;

struct Kernel<'a> {
    nest: &'a Nest<'a>,
    contraction: &'a Contraction,
    blocking: &'a Blocking,
}

/// Builds the packed kernel for `contraction`.
pub fn build(
    b: &mut Builder<'_>,
    nest: &Nest<'_>,
    contraction: &Contraction,
    blocking: &Blocking,
    threading: Threading,
) {
    let kernel = Kernel { nest, contraction, blocking };
    let mut batch = nest.parallel_loops();
    batch.retain(|&along| along != contraction.left.along && along != contraction.right.along);
    threading.share(b, nest, &batch, |b, ivs, piece| {
        let (rows, columns) = kernel.share(b, piece, threading.threads);
        kernel.multiply(b, ivs, rows, columns);
    });
}

/// The size of the fewest blocks of at most about `most` that cover `span` evenly, in whole granules.
fn even_block(b: &mut Builder<'_>, span: Span, most: Formula, granule: i64) -> Mixed {
    let (length, most) = (span.length().max(1).build(b), most.build(b));
    length.ceil_div(length.ceil_div(most)).round_up(granule).build(b)
}

impl Kernel<'_> {
    /// The rows and columns of a piece. Each thread packs for itself, so the pieces are as square as they can be.
    fn share(&self, b: &mut Builder<'_>, piece: Piece, threads: i64) -> (Span, Span) {
        let [height, width] =
            [&self.contraction.left, &self.contraction.right].map(|side| self.nest.extents[side.along]);
        if piece.count == Mixed::ONE {
            return (Span::up_to(height), Span::up_to(width));
        }
        let fewer = (1..=threads.isqrt()).rfind(|divisor| threads % divisor == 0).unwrap_or(1);
        let bands = Flag::less(b, height, width).choose(b, fewer, threads / fewer).min(piece.count).build(b);
        let down = Piece { index: (piece.index % bands).build(b), count: bands };
        let across = Piece { index: (piece.index / bands).build(b), count: (piece.count / bands).build(b) };
        (down.of(b, height, self.blocking.tile_rows), across.of(b, width, self.blocking.tile_columns))
    }

    /// Builds the product for these `rows` and `columns` of the output.
    fn multiply(&self, b: &mut Builder<'_>, ivs: &[Mixed], rows: Span, columns: Span) {
        let (nest, contraction, sizes) = (self.nest, self.contraction, self.blocking);
        let all_terms = nest.span(contraction.depth);
        let depth = even_block(b, all_terms, sizes.depth.into(), sizes.lanes);
        let height = even_block(b, rows, Mixed::Static(sizes.rows) * sizes.depth / depth, sizes.tile_rows);
        let width = even_block(b, columns, Mixed::Static(sizes.columns) * sizes.depth / depth, sizes.tile_columns);

        // Room for one tile, the two panels, and a vector that packing may write past their end. As several
        // allocations, glibc would return it to the system after each call.
        let right_start = Mixed::Static(sizes.tile_rows * sizes.tile_columns);
        let left_start = (right_start + width * depth).build(b);
        let (size, ty) = ((left_start + height * depth + sizes.lanes).to_value(b), nest.output().element);
        let memory = Alloc::build(b, &[size], &[], Some(CACHE_LINE), Type::memref(&[DYNAMIC], ty)).result;

        let outer = nest.whole(nest.reduction_loops().into_iter().filter(|&along| along != contraction.depth));
        loop_nest(b, ivs, &outer, &[], &|b, ivs, _| {
            for_each_block(b, rows, height, |b, rows| {
                for_each_block(b, all_terms, depth, |b, terms| {
                    let chunk = self.chunk(b, ivs, &outer, terms);
                    let left = Panel { memory, start: left_start, span: rows, terms, width: sizes.tile_rows };
                    self.pack(b, ivs, &contraction.left, &left);
                    for_each_block(b, columns, width, |b, columns| {
                        let right = Panel { start: right_start, span: columns, width: sizes.tile_columns, ..left };
                        self.pack(b, ivs, &contraction.right, &right);
                        for_each(b, rows, left.width, |b, row| {
                            for_each(b, columns, right.width, |b, column| {
                                let corner = [row, column];
                                Tile { kernel: self, left: &left, right: &right, ivs, corner, chunk }.build(b);
                            });
                        });
                    });
                });
            });
            Values::new()
        });
        memref::dealloc(b, memory);
    }

    /// Whether `terms` are the first or the last of the whole sum, where the `outer` reductions are at `ivs`.
    fn chunk(&self, b: &mut Builder<'_>, ivs: &[Mixed], outer: &[(usize, Span)], terms: Span) -> Chunk {
        let starts = outer.iter().map(|&(along, _)| ivs[along]).chain([terms.start]);
        let ends = outer.iter().map(|&(along, span)| (ivs[along] + 1, span.end));
        let ends = ends.chain([(terms.end.into(), self.nest.extents[self.contraction.depth])]);
        Chunk {
            is_first: Flag::all(b, starts, |b, start| Flag::equal(b, start, 0)),
            is_last: Flag::all(b, ends, |b, (end, extent)| Flag::equal(b, end, extent)),
        }
    }
}

//! Convolutions by 3x3 filters in fewer multiplications, by Winograd's method.
//!
//! ```text
//! for each block of tiles
//!   transform the inputs of each tile
//!   for each panel of filters
//!     for each point of a transformed tile: multiply tiles by channels by filters
//!     for each tile: transform its products into outputs
//! ```
//!
//! The transforms would spread an infinity or a NaN over a whole tile, so a tile that has one is done again directly.

mod plan;
mod transforms;

use terrace_dialects::arith::{self, FloatPredicate};
use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_carrying, for_each};
use terrace_dialects::memref::{self, Alloc};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::scf;
use terrace_dialects::vector::{self, CombiningKind};
use terrace_ir::{Builder, Type, Value, Values};

use super::array::{CACHE_LINE, Cache, load, prefetch, store};
use super::combiner::zeros;
use super::evaluator::{Chunk, Place};
use super::nest::{Ivs, Nest, with_iv};
use super::panels::{TermLoop, for_each_term, resized};
use super::weights::{Arrangement, Packed};
use crate::partition::Piece;
pub use plan::Winograd;

/// The elements of a cache line.
const LINE: i64 = CACHE_LINE / 4;

/// How far ahead the filters are prefetched, in elements.
const PREFETCH_DISTANCE: i64 = 8192;

/// `length` rounded up to an odd number of cache lines, so that the points of a tile fall in different sets of the cache.
fn staggered(length: i64) -> i64 {
    (((length + LINE - 1) / LINE) | 1) * LINE
}

impl Winograd {
    /// The transformed filters and the plain ones, as new globals.
    pub fn pack_constants(&self, b: &mut Builder<'_>, nest: &Nest<'_>, packed: &mut Packed) -> Option<[Value; 2]> {
        let (weights, arrangement) =
            (nest.array(self.product.weights), Arrangement::Winograd(self.side, self.layout.clone()));
        let transformed = packed.get(b, weights, arrangement, |constant| self.transform_filters(constant))?;
        Some([transformed, packed.panels(b, weights, &self.layout)?])
    }

    pub fn build(&self, b: &mut Builder<'_>, nest: &Nest<'_>, [transformed, plain]: [Value; 2], threads: i64) {
        let (blocks, panels) = ((self.tiles + self.block - 1) / self.block, self.layout.panels());
        // Threads take whole blocks if those divide evenly enough, and otherwise each transforms the inputs for itself.
        let divides_blocks = blocks % threads == 0 || blocks >= 4 * threads;
        let part = |b: &mut Builder<'_>, piece: Piece| {
            let (of_blocks, of_panels) = if divides_blocks { (piece, Piece::WHOLE) } else { (Piece::WHOLE, piece) };
            let (input_stride, product_stride) =
                (staggered(self.block * self.depth()), staggered(self.block * self.layout.width));
            let products = self.points() * input_stride;
            let outputs = products + self.points() * product_stride;
            let ty = Type::memref(&[outputs + self.side * self.side * self.layout.width], Type::F32);
            let scratch = Alloc::build(b, &[], &[], Some(CACHE_LINE), ty).result;
            let kernel = Kernel {
                nest,
                plan: self,
                transformed,
                plain,
                scratch,
                input_stride,
                product_stride,
                products,
                outputs,
            };
            let (blocks, panels) =
                (of_blocks.of(b, Mixed::Static(blocks), 1), of_panels.of(b, Mixed::Static(panels), 1));
            for_each(b, blocks, 1, |b, block| kernel.block(b, block, panels));
            memref::dealloc(b, scratch);
        };
        if threads == 1 {
            return part(b, Piece::WHOLE);
        }
        let bounds = [0, threads, 1].map(|bound| arith::index(b, bound));
        scf::build_parallel(b, &[bounds], |b, index| {
            part(b, Piece { index: Mixed::Dynamic(index[0]), count: Mixed::Static(threads) })
        });
    }
}

struct Kernel<'a> {
    nest: &'a Nest<'a>,
    plan: &'a Winograd,
    transformed: Value,
    plain: Value,
    /// Holds the transformed inputs of a block, by point, tile and channel. Then, from `products` on, the products for
    /// one panel, by point, tile and column. Then, from `outputs` on, the outputs of one tile.
    scratch: Value,
    input_stride: i64,
    product_stride: i64,
    products: i64,
    outputs: i64,
}

/// A tile of outputs.
struct Tile {
    /// The induction variables at its corner.
    ivs: Ivs,
    /// The last tile of a row or a column is moved back into the image. So many of its first outputs are another's.
    overlap: [Mixed; 2],
}

impl Kernel<'_> {
    /// The last block is moved back to be full, and leaves the outputs of its first tiles to the block before.
    fn block(&self, b: &mut Builder<'_>, block: Mixed, panels: Span) {
        let (plan, size) = (self.plan, Mixed::Static(self.plan.block));
        let first = (block * size).min(plan.tiles - plan.block).build(b);
        let own = Span { start: (block * size - first).build(b), end: size };
        for_each(b, Span::up_to(size), 1, |b, slot| {
            let tile = self.tile(b, first + slot);
            self.transform_inputs(b, &tile, slot);
        });
        for_each(b, panels, 1, |b, panel| {
            for_each(b, Span::up_to(Mixed::Static(plan.points())), 1, |b, point| {
                plan.tiling.for_each_strip(b, plan.block, Piece::WHOLE, |b, strip, row, height| {
                    self.multiply(b, [panel, point, strip, row], height);
                });
            });
            for_each(b, own, 1, |b, slot| {
                let tile = self.tile(b, first + slot);
                let is_lost = self.transform_outputs(b, slot);
                scf::build_if(b, is_lost, |b| self.convolve(b, &tile, panel));
                self.finish(b, &tile, panel);
            });
        });
    }

    fn tile(&self, b: &mut Builder<'_>, number: Formula) -> Tile {
        let (plan, mut rest) = (self.plan, number.build(b));
        let (mut ivs, mut overlap) = (vec![Mixed::ZERO; self.nest.extents.len()], [Mixed::ZERO; 2]);
        for axis in [1, 0] {
            let (along, start) = (plan.pixels[axis], (rest % plan.grid[axis] * plan.side).build(b));
            let extent = self.nest.likely_extent(along);
            ivs[along] = if extent % plan.side == 0 { start } else { start.min(extent - plan.side).build(b) };
            overlap[axis] = if extent % plan.side == 0 { Mixed::ZERO } else { (start - ivs[along]).build(b) };
            rest = (rest / plan.grid[axis]).build(b);
        }
        if let Some(images) = plan.images {
            ivs[images] = rest;
        }
        Tile { ivs, overlap }
    }

    /// Applies `transform` down each column of a square, and then along each row. `read` gives an element by its row and
    /// column, and `write` takes one.
    fn on_square(
        &self,
        b: &mut Builder<'_>,
        transform: fn(&mut Builder<'_>, &[Value]) -> Vec<Value>,
        read: impl Fn(&mut Builder<'_>, i64, i64) -> Value,
        mut write: impl FnMut(&mut Builder<'_>, i64, i64, Value),
    ) {
        let mut columns = Vec::new();
        for column in 0..self.plan.reach() {
            let elements: Vec<Value> = (0..self.plan.reach()).map(|row| read(b, row, column)).collect();
            columns.push(transform(b, &elements));
        }
        for row in 0..columns[0].len() {
            let elements: Vec<Value> = columns.iter().map(|column| column[row]).collect();
            for (column, value) in (0..).zip(transform(b, &elements)) {
                write(b, row as i64, column, value);
            }
        }
    }

    fn transform_inputs(&self, b: &mut Builder<'_>, tile: &Tile, slot: Mixed) {
        let (plan, lanes) = (self.plan, self.plan.tiling.lanes);
        let (image, depth) = (self.nest.array(plan.product.image), plan.depth());
        let (corner, [down, across]) =
            (image.position(&tile.ivs).build(b), plan.window.map(|along| image.strides[along]));
        for_each(b, Span::up_to(Mixed::Static(depth)), lanes, |b, channel| {
            // The last vector is moved back to be full.
            let channel = if depth % lanes == 0 { channel } else { channel.min(depth - lanes).build(b) };
            let (from, to) = ((corner + channel).build(b), (slot * depth + channel).build(b));
            self.on_square(
                b,
                transforms::input,
                |b, row, column| image.load_at(b, from + (down * row + across * column), lanes),
                |b, row, column, value| {
                    store(b, self.scratch, to + (row * plan.reach() + column) * self.input_stride, value)
                },
            );
        });
    }

    /// Sums the products over the channels, for a strip of `height` tiles at one point.
    fn multiply(&self, b: &mut Builder<'_>, [panel, point, strip, row]: [Mixed; 4], height: i64) {
        let (plan, depth, width) = (self.plan, self.plan.depth(), self.plan.layout.width);
        let inputs = (point * self.input_stride + row * depth).build(b);
        let filters = ((panel * plan.points() + point) * (depth * width)).build(b);
        let strips = plan.tiling.strips(plan.block);
        let step = (width + strips - 1) / strips;
        let ahead = (filters + PREFETCH_DISTANCE + strip * (step * depth)).build(b);
        let sums = self.sum_terms(b, &[TermLoop { extent: depth, stride: Mixed::ONE }], height, |b, offset, term| {
            for line in (0..step).step_by(LINE as usize) {
                prefetch(b, self.transformed, ahead + term * step + line, Cache::L2);
            }
            let elements = (0..height).map(|row| load(b, self.scratch, inputs + offset + row * depth, 1)).collect();
            (elements, (self.transformed, filters + term * width))
        });
        let start = (point * self.product_stride + row * width + self.products).build(b);
        for (vector, sum) in (0..).zip(sums) {
            store(b, self.scratch, start + vector * plan.tiling.lanes, sum);
        }
    }

    /// A tile of sums, row by row. For each term, `factors` gives an element for each row, and where the weights are.
    fn sum_terms(
        &self,
        b: &mut Builder<'_>,
        loops: &[TermLoop],
        height: i64,
        factors: impl Fn(&mut Builder<'_>, Mixed, Mixed) -> (Values, (Value, Formula)),
    ) -> Values {
        let (lanes, vectors) = (self.plan.tiling.lanes, self.plan.tiling.vectors);
        let ty = Type::vector(&[lanes], Type::F32);
        let initial = vec![zeros(b, ty); (height * vectors) as usize];
        for_each_term(b, loops, &initial, &|b, offset, term, sums| {
            let (elements, (memory, start)) = factors(b, offset, term);
            let start = start.build(b);
            let weights: Values = (0..vectors).map(|vector| load(b, memory, start + vector * lanes, lanes)).collect();
            let mut next = Values::new();
            for (element, sums) in elements.into_iter().zip(sums.chunks(vectors as usize)) {
                let element = vector::broadcast(b, element, ty);
                next.extend(weights.iter().zip(sums).map(|(&weight, &sum)| vector::fma(b, element, weight, sum)));
            }
            next
        })
    }

    /// Leaves the outputs of the tile in `slot` in the scratch memory. Returns whether any is not finite.
    fn transform_outputs(&self, b: &mut Builder<'_>, slot: Mixed) -> Value {
        let (plan, lanes, width) = (self.plan, self.plan.tiling.lanes, self.plan.layout.width);
        let nothing = zeros(b, Type::vector(&[lanes], Type::F32));
        let span = Span::up_to(Mixed::Static(width));
        let total = for_carrying(b, span, lanes, &[nothing], |b, column, total| {
            let (from, mut values) = ((slot * width + column + self.products).build(b), total.to_vec());
            self.on_square(
                b,
                transforms::output,
                |b, row, across| {
                    load(b, self.scratch, from + (row * plan.reach() + across) * self.product_stride, lanes)
                },
                |b, row, across, value| {
                    store(b, self.scratch, column + ((row * plan.side + across) * width + self.outputs), value);
                    values.push(value);
                },
            );
            while values.len() > 1 {
                values = values
                    .chunks(2)
                    .map(|pair| if let [x, y] = *pair { arith::addf(b, x, y) } else { pair[0] })
                    .collect();
            }
            Values::from_slice(&values)
        })[0];
        let residue = arith::subf(b, total, total);
        let is_nan = arith::cmpf(b, FloatPredicate::Uno, residue, residue);
        vector::reduction(b, CombiningKind::Or, is_nan, None)
    }

    /// Computes the outputs of `tile` by the definition, into the scratch memory.
    fn convolve(&self, b: &mut Builder<'_>, tile: &Tile, panel: Mixed) {
        let (plan, image) = (self.plan, self.nest.array(self.plan.product.image));
        let (filters, width) = ((panel * plan.layout.panel_length()).build(b), plan.layout.width);
        let (corner, [down, across]) =
            (image.position(&tile.ivs).build(b), plan.window.map(|along| image.strides[along]));
        for_each(b, Span::up_to(Mixed::Static(plan.side * plan.side)), 2, |b, pixel| {
            let origin = (corner + pixel / plan.side * down + pixel % plan.side * across).build(b);
            let sums = self.sum_terms(b, &plan.product.term_loops(self.nest), 2, |b, offset, term| {
                let elements = (0..2).map(|next| image.load_at(b, origin + offset + across * next, 1)).collect();
                (elements, (self.plain, filters + term * width))
            });
            for (vector, sum) in (0..).zip(sums) {
                store(b, self.scratch, pixel * width + (self.outputs + vector * plan.tiling.lanes), sum);
            }
        });
    }

    /// Adds the outputs in the scratch memory to their initial values, and runs the rest of the group on them.
    fn finish(&self, b: &mut Builder<'_>, tile: &Tile, panel: Mixed) {
        let (nest, plan, width, lanes) = (self.nest, self.plan, self.plan.layout.width, self.plan.tiling.lanes);
        let spans = tile.overlap.map(|start| Span { start, end: Mixed::Static(plan.side) });
        let (rest, along) = (plan.layout.columns % width, plan.product.columns);
        let is_partial = if rest == 0 { Flag::FALSE } else { Flag::equal(b, panel, plan.layout.panels() - 1) };
        is_partial.branch(b, |b, is_partial| {
            let columns = if is_partial { rest } else { width };
            for_each(b, spans[0], 1, |b, row| {
                let ivs = with_iv(b, &tile.ivs, plan.pixels[0], tile.ivs[plan.pixels[0]] + row);
                for_each(b, spans[1], 1, |b, across| {
                    let ivs = with_iv(b, &ivs, plan.pixels[1], ivs[plan.pixels[1]] + across);
                    for first in (0..columns).step_by(lanes as usize) {
                        let place = [Place {
                            ivs: with_iv(b, &ivs, along, panel * width + first),
                            along,
                            lanes: lanes.min(columns - first),
                        }];
                        let sum =
                            load(b, self.scratch, (row * plan.side + across) * width + (self.outputs + first), lanes);
                        let (sum, initial) = (resized(b, sum, place[0].lanes), nest.begin(b, &place, Chunk::WHOLE)[0]);
                        let total = arith::addf(b, initial, sum);
                        nest.end(b, &place, &[total], Chunk::WHOLE);
                    }
                });
            });
        });
    }
}

//! Products and convolutions in which only one factor, the weights, is packed. The other is read where it lies, an
//! element at a time, so it may have windows and any strides. Constant weights are packed at compile time.
//!
//! ```text
//! for each group of panels          the group is in the L2 cache, and the next one is on its way there
//!   for each strip of rows          the strip is in the L1 cache
//!     for each panel of the group   a tile of sums takes all its terms, in order
//! ```

mod pack;
mod product;
mod tiling;

use terrace_dialects::build::{Arithmetic, Flag, Formula, for_each, for_each_block, strip_mine};
use terrace_dialects::memref::{self, Alloc};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector;
use terrace_ir::{Builder, Machine, Type, Value, Values};

use super::array::{AccessPattern, CACHE_LINE, Cache, load, prefetch};
use super::evaluator::{Chunk, Place};
use super::nest::{Ivs, Nest};
use super::threading::Threading;
use super::weights::Packed;
use crate::partition::Piece;
pub use pack::PanelLayout;
pub use product::Product;
pub use tiling::{TermLoop, Tiling, for_each_term};

/// Packing on each call does not pay for fewer rows, or for this many multiplications or fewer.
const LEAST_ROWS: i64 = 8;
const MOST_UNPACKED_WORK: i64 = 32 * 32 * 32;

/// Fewer multiplications are done before another thread could start on them.
const LEAST_SHARED_WORK: i64 = 1 << 18;

/// A product, and how it is tiled.
pub struct Panels {
    product: Product,
    tiling: Tiling,
    layout: PanelLayout,
    /// The panels of a group.
    group: i64,
    /// Whether the weights are too many to stay in the L2 cache.
    is_streamed: bool,
}

impl Panels {
    /// The kernel for `product`, unless packing both factors or neither is faster.
    pub fn choose(nest: &Nest<'_>, product: Product, machine: &Machine) -> Option<Panels> {
        let (image, weights) = (nest.array(product.image), nest.array(product.weights));
        let rows = product.row_count(nest);
        let columns = nest.extents[product.columns].as_static()?;
        let tiling = Tiling::choose(machine, nest.output().bytes, rows, columns);
        let layout = PanelLayout::of(nest, &product, &tiling);
        if weights.constant.is_none() {
            // Each weight must be used several times to repay its packing, and both factors must stay in the caches.
            let (rows, depth) = (rows?, product.depth(nest));
            let is_by_rows = product.terms.last().is_some_and(|&term| image.pattern(term) == AccessPattern::Contiguous);
            let image_bytes = rows.saturating_mul(depth).saturating_mul(image.bytes);
            let fits = image_bytes.max(layout.length().saturating_mul(weights.bytes)) <= 2 * machine.caches[1];
            let packs_both = !(product.has_window(nest) || is_by_rows && fits);
            let is_small =
                rows < LEAST_ROWS || rows.saturating_mul(depth).saturating_mul(columns) <= MOST_UNPACKED_WORK;
            if is_small || packs_both {
                return None;
            }
        }
        let panel_bytes = layout.panel_length() * weights.bytes;
        let is_streamed = layout.length() * weights.bytes > machine.caches[1] / 2;
        let group = if is_streamed { (machine.caches[1] / 4 / panel_bytes).max(1) } else { layout.panels() };
        Some(Panels { product, tiling, layout, group, is_streamed })
    }

    /// The constant weights in panels, as a new global.
    pub fn pack_constant(&self, b: &mut Builder<'_>, nest: &Nest<'_>, packed: &mut Packed) -> Option<Value> {
        packed.panels(b, nest.array(self.product.weights), &self.layout)
    }

    /// `constant` is what [`Panels::pack_constant`] gave.
    pub fn build(&self, b: &mut Builder<'_>, nest: &Nest<'_>, constant: Option<Value>, threads: i64) {
        let (weights, threading) =
            (nest.array(self.product.weights), Threading { threads, least_work: LEAST_SHARED_WORK });
        let panels = constant.unwrap_or_else(|| {
            let ty = Type::memref(&[self.layout.length()], weights.element);
            let memory = Alloc::build(b, &[], &[], Some(CACHE_LINE), ty).result;
            self.layout.pack(b, weights, memory, threading);
            memory
        });
        let kernel = Kernel { nest, plan: self, panels };
        threading.share(b, nest, &self.product.batch, |b, ivs, piece| kernel.multiply(b, ivs, piece));
        if constant.is_none() {
            memref::dealloc(b, panels);
        }
    }

    pub fn describe(&self, nest: &Nest<'_>) -> String {
        let when = if nest.array(self.product.weights).constant.is_some() { "at compile time" } else { "on each call" };
        format!(
            "tiled with {}x{} sums in registers, and one factor packed {when}",
            self.tiling.rows,
            self.tiling.width()
        )
    }
}

struct Kernel<'a> {
    nest: &'a Nest<'a>,
    plan: &'a Panels,
    panels: Value,
}

impl Kernel<'_> {
    /// Builds a piece of one product of a batch. Threads divide the larger factor, and each reads all of the other.
    fn multiply(&self, b: &mut Builder<'_>, ivs: &[Mixed], piece: Piece) {
        let Panels { product, tiling, layout, group, .. } = self.plan;
        let divides_panels =
            product.row_count(self.nest).is_some_and(|rows| rows < layout.columns) && layout.panels() > 1;
        let (of_panels, of_rows) = if divides_panels { (piece, Piece::WHOLE) } else { (Piece::WHOLE, piece) };
        let panels = of_panels.of(b, Mixed::Static(layout.panels()), 1);
        for_each_block(b, panels, Mixed::Static(*group), |b, panels| {
            self.for_each_strip(b, of_rows, |b, strip, first, height| {
                let rows: Vec<Ivs> = (0..height).map(|row| self.row_ivs(b, ivs, first + row)).collect();
                for_each(b, panels, 1, |b, panel| {
                    let rest = layout.columns % tiling.width();
                    let is_partial = if rest == 0 { Flag::FALSE } else { Flag::equal(b, panel, layout.panels() - 1) };
                    is_partial.branch(b, |b, is_partial| {
                        self.tile(b, &rows, strip, panel, if is_partial { rest } else { tiling.width() });
                    });
                });
            });
        });
    }

    /// `body` gets the number, the first row and the height of each strip.
    fn for_each_strip(&self, b: &mut Builder<'_>, piece: Piece, body: impl Fn(&mut Builder<'_>, Mixed, Mixed, i64)) {
        let Panels { product, tiling, .. } = self.plan;
        if let Some(rows) = product.row_count(self.nest) {
            return tiling.for_each_strip(b, rows, piece, body);
        }
        let rows = Formula::product(product.rows.iter().map(|&along| self.nest.extents[along])).build(b);
        let rows = piece.of(b, rows, tiling.rows);
        strip_mine(b, rows, &[tiling.rows, tiling.rows.min(2)], Flag::TRUE, &[], |b, first, height, _| {
            let strip = (first / tiling.rows).build(b);
            body(b, strip, first, height);
            Values::new()
        });
    }

    /// `ivs` at a row, which counts through all the loops of the rows.
    fn row_ivs(&self, b: &mut Builder<'_>, ivs: &[Mixed], row: Formula) -> Ivs {
        let (mut ivs, mut rest) = (ivs.to_vec(), row.build(b));
        if let [outermost, inner @ ..] = &self.plan.product.rows[..] {
            for &along in inner.iter().rev() {
                let extent = self.nest.extents[along];
                (ivs[along], rest) = ((rest % extent).build(b), (rest / extent).build(b));
            }
            ivs[*outermost] = rest;
        }
        ivs
    }

    /// Builds the sums of `rows` by the first `columns` of a panel.
    fn tile(&self, b: &mut Builder<'_>, rows: &[Ivs], strip: Mixed, panel: Mixed, columns: i64) {
        let (nest, Panels { product, tiling, layout, .. }) = (self.nest, self.plan);
        let (lanes, image) = (tiling.lanes, nest.array(product.image));
        let mut places = Vec::new();
        for row in rows {
            for first in (0..columns).step_by(lanes as usize) {
                let mut ivs = row.clone();
                ivs[product.columns] = (panel * tiling.width() + first).build(b);
                places.push(Place { ivs, along: product.columns, lanes: lanes.min(columns - first) });
            }
        }
        let whole = Place { lanes, ..places[0].clone() };
        let initial: Values =
            nest.begin(b, &places, Chunk::WHOLE).into_iter().map(|sum| resized(b, sum, lanes)).collect();
        let (start, vectors) = (layout.start(&rows[0], panel).build(b), places.len() / rows.len());
        let origins: Vec<Mixed> = rows.iter().map(|row| image.position(row).build(b)).collect();
        let ahead = self.prefetch_start(b, start, strip);
        let sums = for_each_term(b, &product.term_loops(nest), &initial, &|b, offset, term, sums| {
            if let Some((position, step)) = ahead {
                prefetch(b, self.panels, position + term * step, Cache::L2);
            }
            let weight = |vector| load(b, self.panels, start + term * tiling.width() + vector as i64 * lanes, lanes);
            let weights: Values = (0..vectors).map(weight).collect();
            let mut next = Values::new();
            for (&origin, sums) in origins.iter().zip(sums.chunks(vectors)) {
                let element = image.load_at(b, origin + offset, 1);
                for (&weight, &sum) in weights.iter().zip(sums) {
                    next.push(nest.add_term(b, &whole, [(product.image, element), (product.weights, weight)], sum));
                }
            }
            next
        });
        let sums: Values = sums.into_iter().zip(&places).map(|(sum, place)| resized(b, sum, place.lanes)).collect();
        nest.end_tile(b, &places, vectors, &sums, Chunk::WHOLE);
    }

    /// Each strip prefetches its share of a panel of the next group. Gives where that starts, and its step for a term.
    fn prefetch_start(&self, b: &mut Builder<'_>, start: Mixed, strip: Mixed) -> Option<(Mixed, i64)> {
        let Panels { product, tiling, layout, group, is_streamed } = self.plan;
        let strips = tiling.strips(product.row_count(self.nest)?);
        let step = (tiling.width() + strips - 1) / strips;
        (*is_streamed && strips > 1)
            .then(|| ((start + group * layout.panel_length() + strip * (step * layout.depth)).build(b), step))
    }
}

/// The first `lanes` of a scalar or a vector, whose first lane stands in for those that it lacks.
pub fn resized(b: &mut Builder<'_>, value: Value, lanes: i64) -> Value {
    let ty = b.ty(value);
    match ty.element_count().filter(|_| ty.is_vector()) {
        None if lanes == 1 => value,
        None => vector::broadcast(b, value, Type::vector(&[lanes], ty)),
        Some(own) if own == lanes => value,
        Some(_) if lanes == 1 => vector::extract_at(b, value, &[0]),
        Some(own) => vector::shuffle(
            b,
            value,
            value,
            &(0..lanes).map(|lane| if lane < own { lane } else { 0 }).collect::<Vec<_>>(),
        ),
    }
}

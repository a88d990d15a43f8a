//! The order in which tiles read the weights, and copying them into it.

use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_each, strip_mine};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, scf};
use terrace_ir::{Builder, Value, Values};

use super::{Product, Tiling, resized};
use crate::constants::{Loop, for_each_run, read_words, write_words};
use crate::kernels::array::{AccessPattern, Array, store};
use crate::kernels::nest::{Nest, loop_nest, with_iv};
use crate::kernels::shuffle::transposed;
use crate::kernels::threading::Threading;
use crate::kernels::weights::Constant;

/// The side of the squares that are transposed in registers, at most.
const MOST_TRANSPOSED_LANES: i64 = 8;

/// Fewer elements are copied before another thread could start on them.
const LEAST_SHARED: i64 = 1 << 14;

/// For each product of the batch, one panel after another, each with `width` columns for one term after another. The
/// last vector of the last panel is filled up with values whose products are never stored.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PanelLayout {
    /// The position in the nest and the extent of each loop.
    pub batch: Vec<(usize, i64)>,
    pub terms: Vec<(usize, i64)>,
    pub along: usize,
    pub columns: i64,
    pub width: i64,
    pub lanes: i64,
    pub depth: i64,
}

impl PanelLayout {
    pub fn of(nest: &Nest<'_>, product: &Product, tiling: &Tiling) -> PanelLayout {
        let sized = |loops: &[usize]| loops.iter().map(|&along| (along, nest.likely_extent(along))).collect();
        PanelLayout {
            batch: sized(&product.batch),
            terms: sized(&product.terms),
            along: product.columns,
            columns: nest.likely_extent(product.columns),
            width: tiling.width(),
            lanes: tiling.lanes,
            depth: product.depth(nest),
        }
    }

    /// The panels of one product.
    pub fn panels(&self) -> i64 {
        (self.columns + self.width - 1) / self.width
    }

    pub fn panel_length(&self) -> i64 {
        self.depth * self.width
    }

    pub fn length(&self) -> i64 {
        self.batch.iter().map(|each| each.1).product::<i64>() * self.panels() * self.panel_length()
    }

    /// Where `panel` starts, in the product that `ivs` choose.
    pub fn start(&self, ivs: &[Mixed], panel: Mixed) -> Formula {
        let product = self.batch.iter().fold(Formula::from(0), |outer, &(along, extent)| outer * extent + ivs[along]);
        (product * self.panels() + panel) * self.panel_length()
    }

    /// The packed bytes of `weights`.
    pub fn pack_constant(&self, weights: &Constant) -> Vec<u8> {
        let mut packed = vec![0; self.length() as usize * weights.size];
        let loops = |loops: &[(usize, i64)], mut step: i64| {
            let mut inside_out = Vec::new();
            for &(along, extent) in loops.iter().rev() {
                inside_out.push(Loop { extent, steps: vec![weights.strides[along], step] });
                step *= extent;
            }
            inside_out.into_iter().rev()
        };
        let outer: Vec<Loop> =
            loops(&self.batch, self.panels() * self.panel_length()).chain(loops(&self.terms, self.width)).collect();
        let (stride, mut words) = (weights.strides[self.along], vec![0; self.width as usize]);
        for panel in 0..self.panels() {
            let first = panel * self.width;
            let words = &mut words[..self.width.min(self.columns - first) as usize];
            for_each_run(&outer, &[weights.origin + first * stride, panel * self.panel_length()], 1, |at, _, _| {
                read_words(&weights.elements, weights.size, at[0], stride, words);
                write_words(&mut packed, weights.size, at[1], 1, words);
                Some(())
            });
        }
        packed
    }

    /// Builds the code that packs `weights` into `memory`.
    pub fn pack(&self, b: &mut Builder<'_>, weights: &Array, memory: Value, threading: Threading) {
        let count = self.length() / self.panel_length();
        let one = |b: &mut Builder<'_>, number: Mixed| {
            let (panel, mut rest) = ((number % self.panels()).build(b), (number / self.panels()).build(b));
            let mut ivs = vec![Mixed::ZERO; weights.strides.len()];
            for &(along, extent) in self.batch.iter().rev() {
                (ivs[along], rest) = ((rest % extent).build(b), (rest / extent).build(b));
            }
            ivs[self.along] = (panel * self.width).build(b);
            let (start, rest) = ((number * self.panel_length()).build(b), self.columns % self.width);
            let is_partial = if rest == 0 { Flag::FALSE } else { Flag::equal(b, panel, self.panels() - 1) };
            is_partial.branch(b, |b, is_partial| {
                self.pack_panel(b, weights, &ivs, (memory, start), if is_partial { rest } else { self.width });
            });
        };
        if threading.threads > 1 && count > 1 && self.length() >= LEAST_SHARED {
            let bounds = [0, count, 1].map(|bound| arith::index(b, bound));
            scf::build_parallel(b, &[bounds], |b, number| one(b, Mixed::Dynamic(number[0])));
        } else {
            for_each(b, Span::up_to(Mixed::Static(count)), 1, one);
        }
    }

    fn pack_panel(
        &self,
        b: &mut Builder<'_>,
        weights: &Array,
        ivs: &[Mixed],
        (memory, start): (Value, Mixed),
        columns: i64,
    ) {
        let (&(inner, length), outer) = self.terms.split_last().expect("a product has terms");
        let spans: Vec<_> = outer.iter().map(|&(along, extent)| (along, Span::up_to(Mixed::Static(extent)))).collect();
        let side = self.lanes.min(MOST_TRANSPOSED_LANES);
        let is_likely = |along| weights.pattern(along) == AccessPattern::Contiguous;
        let is_by_rows = if is_likely(self.along) { weights.has_unit_stride(b, self.along) } else { Flag::FALSE };
        let transposes = !is_likely(self.along) && is_likely(inner);
        let is_by_columns = if transposes { weights.has_unit_stride(b, inner) } else { Flag::FALSE };
        loop_nest(b, ivs, &spans, &[], &|b, ivs, _| {
            let before = outer.iter().fold(Formula::from(0), |before, &(along, extent)| before * extent + ivs[along]);
            let start = (start + before * (length * self.width)).build(b);
            strip_mine(b, Span::up_to(Mixed::Static(length)), &[side], is_by_columns, &[], |b, term, terms, _| {
                let ivs = with_iv(b, ivs, inner, term);
                is_by_rows.branch(b, |b, is_by_rows| {
                    // Tiles load whole vectors, so each of those is filled.
                    for first in (0..(columns + self.lanes - 1) / self.lanes * self.lanes).step_by(side as usize) {
                        // A vector with no column of its own repeats the last.
                        let (own, present) = (first.min(columns - 1), (columns - first).clamp(1, side));
                        let at = |b: &mut Builder<'_>, column| {
                            with_iv(b, &ivs, self.along, ivs[self.along] + (own + column))
                        };
                        let rows = if terms > 1 {
                            let column = |column: i64| {
                                let ivs = at(b, column.min(present - 1));
                                weights.load(b, &ivs, side)
                            };
                            let columns = (0..side).map(column).collect();
                            transposed(b, columns)
                        } else {
                            let ivs = at(b, 0);
                            let row = if is_by_rows {
                                weights.load(b, &ivs, present)
                            } else {
                                weights.gather(b, &ivs, self.along, present)
                            };
                            vec![resized(b, row, side)]
                        };
                        for (later, row) in (0..).zip(rows) {
                            store(b, memory, start + (term + later) * self.width + first, row);
                        }
                    }
                });
                Values::new()
            })
        });
    }
}

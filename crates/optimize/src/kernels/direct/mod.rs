//! Kernels that work on their operands where they lie: elementwise ops, transposes, reductions and convolutions.
//!
//! The innermost step is a tile: some `rows` of one loop, by some vectors along another.

mod plan;

use terrace_dialects::arith::FastMath;
use terrace_dialects::build::{Flag, Span, for_each, for_each_block, strip_mine};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector::{self, Reduction};
use terrace_ir::{Builder, Value, Values};

use super::array::lanes_of;
use super::combiner::Combiner;
use super::evaluator::{Chunk, Evaluator, Place};
use super::nest::{Ivs, Nest, loop_nest, with_iv};
use super::shuffle::transposed;
use super::threading::Threading;
use crate::partition::Piece;
pub use plan::Plan;
use plan::Shape;

/// The scalar instructions that take about as long, on vectors, as handing out a kernel's parts.
const LEAST_INSTRUCTIONS: i64 = 1 << 17;

/// How many rows of a matrix a sum down its columns reads at a time: as many streams as prefetchers follow.
const STREAMS: i64 = 8;

/// How many columns a transpose writes before it goes down, so that the cache lines that it reads are used whole.
const TRANSPOSED_COLUMNS: i64 = 64;

struct Kernel<'a> {
    nest: &'a Nest<'a>,
    plan: &'a Plan,
    /// Whether the strides let the kernel use vectors.
    is_contiguous: Flag,
}

/// How a direct kernel for `nest` uses `threads`.
pub fn threading(nest: &Nest<'_>, threads: i64) -> Threading {
    Threading { threads, least_work: LEAST_INSTRUCTIONS / nest.cost.max(2) }
}

/// Builds the direct kernel that `plan` describes.
pub fn build(b: &mut Builder<'_>, nest: &Nest<'_>, plan: &Plan, threading: Threading) {
    let kernel = Kernel { nest, plan, is_contiguous: plan.is_contiguous(b, nest) };
    let mut outer = nest.parallel_loops();
    outer.retain(|&along| along != plan.along && Some(along) != plan.across);
    threading.share(b, nest, &outer, |b, ivs, piece| {
        let (rows, columns) = kernel.share(b, piece, threading.threads);
        match &plan.shape {
            Shape::Elementwise => kernel.elementwise(b, ivs, rows, columns),
            Shape::Transposing => for_each_block(b, columns, Mixed::Static(TRANSPOSED_COLUMNS), |b, columns| {
                kernel.elementwise(b, ivs, rows, columns);
            }),
            Shape::SumsInLanes => {
                kernel.sums_in_lanes(b, ivs, [rows, columns], &nest.whole(nest.reduction_loops()), Chunk::WHOLE);
            }
            &Shape::SumsDownColumns(down) => for_each_block(b, nest.span(down), Mixed::Static(STREAMS), |b, terms| {
                let is_last = Flag::equal(b, terms.end, nest.extents[down]);
                let chunk = Chunk { is_first: Flag::equal(b, terms.start, 0), is_last };
                kernel.sums_in_lanes(b, ivs, [rows, columns], &[(down, terms)], chunk);
            }),
            Shape::TermsInLanes(combiners) => kernel.each_row_strip(b, ivs, rows, Flag::TRUE, |b, rows| {
                kernel.terms_in_lanes(b, rows, combiners);
            }),
        }
    });
}

impl Kernel<'_> {
    /// The rows and columns of a piece. A piece has whole rows if there are enough.
    fn share(&self, b: &mut Builder<'_>, piece: Piece, threads: i64) -> (Span, Span) {
        let Plan { along, across, rows, .. } = *self.plan;
        let (height, width) = (across.map_or(Mixed::ONE, |across| self.nest.extents[across]), self.nest.extents[along]);
        if self.nest.reduces[along] {
            return (piece.of(b, height, rows), Span::up_to(width));
        }
        let is_tall = Flag::at_most(b, threads * rows, height);
        let down = Piece { index: is_tall.choose(b, piece.index, 0), count: is_tall.choose(b, piece.count, 1) };
        let across = Piece { index: is_tall.choose(b, 0, piece.index), count: is_tall.choose(b, 1, piece.count) };
        (down.of(b, height, rows), across.of(b, width, self.plan.width()))
    }

    /// Loops over strips of `rows`. `body` gets the induction variables of each row of a strip.
    fn each_row_strip(
        &self,
        b: &mut Builder<'_>,
        ivs: &[Mixed],
        rows: Span,
        may_be_tall: Flag,
        body: impl Fn(&mut Builder<'_>, &[Ivs]),
    ) {
        let Some(across) = self.plan.across else {
            return for_each(b, rows, 1, |b, _| body(b, &[ivs.to_vec()]));
        };
        let rest = self.nest.extents[across].as_static().map_or(1, |height| height % self.plan.rows);
        strip_mine(b, rows, &[self.plan.rows, rest], may_be_tall, &[], |b, first, count, _| {
            let rows: Vec<Ivs> = (0..count).map(|row| with_iv(b, ivs, across, first + row)).collect();
            body(b, &rows);
            Values::new()
        });
    }

    /// Loops along `columns`. `body` gets the places of a tile, row by row.
    fn each_tile(
        &self,
        b: &mut Builder<'_>,
        rows: &[Ivs],
        columns: Span,
        initial: &[Value],
        body: impl Fn(&mut Builder<'_>, &[Place], &[Value]) -> Values,
    ) -> Values {
        let along = self.plan.along;
        strip_mine(b, columns, &self.plan.widths(self.nest), self.is_contiguous, initial, |b, first, width, carried| {
            let (lanes, mut places) = (self.plan.lanes.min(width), Vec::new());
            for row in rows {
                let place = |vector| Place { ivs: with_iv(b, row, along, first + vector * lanes), along, lanes };
                places.extend((0..width / lanes).map(place));
            }
            body(b, &places, carried)
        })
    }

    fn elementwise(&self, b: &mut Builder<'_>, ivs: &[Mixed], rows: Span, columns: Span) {
        let crossing = if matches!(self.plan.shape, Shape::Transposing) { self.plan.across } else { None };
        let is_contiguous_across = crossing.map_or(Flag::TRUE, |across| self.nest.has_unit_strides(b, across));
        self.each_row_strip(b, ivs, rows, is_contiguous_across, |b, rows| {
            self.each_tile(b, rows, columns, &[], |b, places, _| {
                let mut evaluators: Vec<Evaluator<'_>> =
                    places.iter().map(|place| Evaluator::new(self.nest, place)).collect();
                let is_square = places[0].lanes == self.plan.lanes && rows.len() as i64 == places[0].lanes;
                if let Some(across) = crossing
                    && is_square
                {
                    self.load_crosswise(b, &places[0], across, &mut evaluators);
                }
                for evaluator in evaluators {
                    evaluator.run_elementwise(b);
                }
                Values::new()
            });
        });
    }

    /// Gives the rows of the square at `corner` the elements of each input that is contiguous `across` them.
    fn load_crosswise(&self, b: &mut Builder<'_>, corner: &Place, across: usize, rows: &mut [Evaluator<'_>]) {
        let Place { ivs, along, lanes } = corner;
        for array in self.nest.arrays.iter().filter(|array| plan::is_crosswise(array, *along, across)) {
            let column = |lane| {
                let top = with_iv(b, ivs, *along, ivs[*along] + lane);
                array.load(b, &top, *lanes)
            };
            let columns = (0..*lanes).map(column).collect();
            for (evaluator, row) in rows.iter_mut().zip(transposed(b, columns)) {
                evaluator.assume(array.access, row);
            }
        }
    }

    /// Builds a reduction in which each lane has a sum of its own, and takes its `terms` in order.
    fn sums_in_lanes(
        &self,
        b: &mut Builder<'_>,
        ivs: &[Mixed],
        [rows, columns]: [Span; 2],
        terms: &[(usize, Span)],
        chunk: Chunk,
    ) {
        self.each_row_strip(b, ivs, rows, Flag::TRUE, |b, rows| {
            self.each_tile(b, rows, columns, &[], |b, places, _| {
                let initial = self.nest.begin(b, places, chunk);
                let sums = loop_nest(b, ivs, terms, &initial, &|b, term, sums| {
                    let at_term = |place: &Place| Place { ivs: self.at_term(&place.ivs, term), ..*place };
                    self.nest.advance(b, &places.iter().map(at_term).collect::<Vec<_>>(), sums)
                });
                self.nest.end_tile(b, places, places.len() / rows.len(), &sums, chunk);
                Values::new()
            });
        });
    }

    /// The induction variables of `sum` for the parallel loops, and those of `term` for the reduction loops.
    fn at_term(&self, sum: &[Mixed], term: &[Mixed]) -> Ivs {
        (0..sum.len()).map(|along| if self.nest.reduces[along] { term[along] } else { sum[along] }).collect()
    }

    /// Builds a reduction in which each lane of several vectors takes some terms of a row's sum, and a scalar takes the
    /// terms that are left over.
    fn terms_in_lanes(&self, b: &mut Builder<'_>, rows: &[Ivs], combiners: &[Combiner]) {
        let (nest, Plan { along, lanes, vectors, .. }) = (self.nest, self.plan);
        let singles: Vec<Place> = rows.iter().map(|row| Place { ivs: row.clone(), along: *along, lanes: 1 }).collect();
        // The carried values are layers, each with a value for each row and output: the scalars, and then the vectors.
        let mut initial = nest.begin(b, &singles, Chunk::WHOLE);
        let layer = initial.len();
        for (position, combiner) in (0..layer * *vectors as usize).zip(combiners.iter().cycle()) {
            let total = initial[position % layer];
            let ty = lanes_of(b.ty(total), *lanes);
            initial.push(combiner.neutral(b, total, ty));
        }
        let outer = nest.whole(nest.reduction_loops().into_iter().filter(|other| other != along));
        let partial = loop_nest(b, &rows[0], &outer, &initial, &|b, term, partial| {
            let rows: Vec<Ivs> = rows.iter().map(|row| self.at_term(row, term)).collect();
            self.each_tile(b, &rows, nest.span(*along), partial, |b, places, partial| {
                let (mut next, per_row) = (Values::from_slice(partial), places.len() / rows.len());
                for (position, place) in places.iter().enumerate() {
                    let own_layer = if place.lanes == 1 { 0 } else { 1 + position % per_row };
                    let sums = &mut next[own_layer * layer + position / per_row * combiners.len()..][..combiners.len()];
                    let advanced = nest.advance(b, std::slice::from_ref(place), sums);
                    sums.copy_from_slice(&advanced);
                }
                next
            })
        });
        let mut totals = Values::new();
        for (position, combiner) in (0..layer).zip(combiners.iter().cycle()) {
            let mut vector = partial[layer + position];
            for &next in partial[layer + position..].iter().step_by(layer).skip(1) {
                vector = vector::combine(b, combiner.kind, vector, next, None);
            }
            let total = vector::reduction(b, combiner.kind, vector, Some(partial[position]));
            let reduction = b.def_op(total).expect("the reduction was just built");
            b.set(reduction, Reduction::FASTMATH, FastMath::REASSOC);
            totals.push(total);
        }
        nest.end(b, &singles, &totals, Chunk::WHOLE);
    }
}

//! The innermost kernel: a sum of outer products, which is then added to the output.

use terrace_dialects::build::{Arithmetic, Flag, Span, for_each, strip_mine};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector::{self, CombiningKind};
use terrace_ir::{Builder, Type, Value, Values};

use super::pack::Panel;
use super::{CACHE_LINE, Kernel};
use crate::kernels::array::{Array, Cache, load, prefetch, store};
use crate::kernels::combiner::zeros;
use crate::kernels::evaluator::{Chunk, Place};
use crate::kernels::nest::{Ivs, with_iv};

/// The terms in each iteration of the loop, whose own instructions then take few slots from the multiplications.
const UNROLLED_TERMS: i64 = 4;

/// The product of a sliver of each panel.
pub(super) struct Tile<'a> {
    pub kernel: &'a Kernel<'a>,
    pub left: &'a Panel,
    pub right: &'a Panel,
    /// The induction variables of the outer loops.
    pub ivs: &'a [Mixed],
    /// The first row and column of the tile.
    pub corner: [Mixed; 2],
    pub chunk: Chunk,
}

/// How many elements of `array` a cache line holds.
fn per_cache_line(array: &Array) -> usize {
    (CACHE_LINE / array.bytes) as usize
}

impl Tile<'_> {
    pub fn build(&self, b: &mut Builder<'_>) {
        self.prefetch_outputs(b);
        let sums = self.outer_products(b);

        let panels = [self.left, self.right];
        let size = [0, 1].map(|side| (panels[side].span.end - self.corner[side]).min(panels[side].width).build(b));
        let is_contiguous = self.kernel.nest.has_unit_strides(b, self.kernel.contraction.right.along);
        let is_whole = Flag::all(b, 0..2, |b, side| Flag::equal(b, size[side], panels[side].width));
        is_whole.and(b, is_contiguous).branch(b, |b, is_whole| {
            if is_whole { self.add_whole(b, sums) } else { self.add_edge(b, sums, size, is_contiguous) }
        });
    }

    /// The induction variables of all the loops, at a row and a column of the tile.
    fn ivs_at(&self, b: &mut Builder<'_>, [row, column]: [Mixed; 2]) -> Ivs {
        let start = with_iv(b, self.ivs, self.kernel.contraction.left.along, self.corner[0] + row);
        with_iv(b, &start, self.kernel.contraction.right.along, self.corner[1] + column)
    }

    /// Prefetches the outputs, so that they arrive while the products are summed.
    fn prefetch_outputs(&self, b: &mut Builder<'_>) {
        let is_stored = |array: &&Array| array.is_written && (!array.is_temporary || self.chunk.is_last != Flag::TRUE);
        for output in self.kernel.nest.arrays.iter().filter(is_stored) {
            for row in 0..self.left.width {
                // A cache line that starts before the tile came with the tile before.
                for column in (0..self.right.width).rev().step_by(per_cache_line(output)) {
                    let ivs = self.ivs_at(b, [row, column].map(Mixed::Static));
                    output.prefetch(b, &ivs);
                }
            }
        }
    }

    /// The tile's sums over all the terms of the panels.
    fn outer_products(&self, b: &mut Builder<'_>) -> Value {
        let (left, right, output) = (self.left, self.right, self.kernel.nest.output());
        let nothing = zeros(b, Type::vector(&[left.width, right.width], output.element));
        let left_start = left.position(self.corner[0], left.terms.start).build(b);
        let right_start = right.position(self.corner[1], right.terms.start).build(b);
        let depth = left.terms.length().build(b);
        strip_mine(b, Span::up_to(depth), &[UNROLLED_TERMS], Flag::TRUE, &[nothing], |b, first, count, sums| {
            let left_next = (left_start + first * left.width).build(b);
            let right_next = (right_start + first * right.width).build(b);
            // The next sliver of the left panel has far to come.
            for offset in (0..count * left.width).step_by(per_cache_line(output)) {
                prefetch(b, left.memory, left_next + depth * left.width + offset, Cache::L2);
            }
            let add_term = |sums, term: i64| {
                // Each element is loaded straight into all the lanes of a register.
                let element = |row| load(b, left.memory, left_next + (term * left.width + row), 1);
                let elements: Values = (0..left.width).map(element).collect();
                let column = vector::from_elements(b, &elements, Type::vector(&[left.width], output.element));
                let row = load(b, right.memory, right_next + term * right.width, right.width);
                vector::outerproduct(b, column, row, Some(sums), CombiningKind::Add)
            };
            Values::from_slice(&[(0..count).fold(sums[0], add_term)])
        })[0]
    }

    /// Adds `sums` to the output, from one of the tile's rows and columns on.
    fn add(&self, b: &mut Builder<'_>, position: [Mixed; 2], sums: Value) {
        let Kernel { nest, contraction, .. } = self.kernel;
        let (ivs, lanes) = (self.ivs_at(b, position), b.ty(sums).element_count().unwrap_or(1));
        let place = [Place { ivs, along: contraction.right.along, lanes }];
        let earlier = nest.begin(b, &place, self.chunk)[0];
        let total = vector::combine(b, CombiningKind::Add, earlier, sums, None);
        nest.end(b, &place, &[total], self.chunk);
    }

    fn add_whole(&self, b: &mut Builder<'_>, sums: Value) {
        for row in 0..self.left.width {
            let row_sums = vector::extract_at(b, sums, &[row]);
            self.add(b, [Mixed::Static(row), Mixed::ZERO], row_sums);
        }
    }

    /// Adds the first `rows` and `columns` of `sums`. The sums go through the start of the panels' memory,
    /// where a loop can index them.
    fn add_edge(&self, b: &mut Builder<'_>, sums: Value, [rows, columns]: [Mixed; 2], is_contiguous: Flag) {
        let (memory, width) = (self.right.memory, self.right.width);
        for row in 0..self.left.width {
            let row_sums = vector::extract_at(b, sums, &[row]);
            store(b, memory, row * width, row_sums);
        }
        for_each(b, Span::up_to(rows), 1, |b, row| {
            strip_mine(
                b,
                Span::up_to(columns),
                &[self.kernel.blocking.lanes],
                is_contiguous,
                &[],
                |b, column, lanes, _| {
                    let sums = load(b, memory, row * width + column, lanes);
                    self.add(b, [row, column], sums);
                    Values::new()
                },
            );
        });
    }
}

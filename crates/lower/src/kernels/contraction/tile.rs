//! The innermost kernel: a sum of outer products, which is then added to the output.

use terrace_dialects::memref::Alloca;
use terrace_dialects::vector::{self, CombiningKind};
use terrace_ir::{Builder, Type, Value, Values};

use super::pack::Panel;
use super::{CACHE_LINE, Kernel};
use crate::kernels::array::{Cache, load, prefetch, store};
use crate::kernels::cell::{Chunk, Place};
use crate::kernels::combiner::zeros;
use crate::kernels::emit::{Arithmetic, Flag, Number, Span, each, strips};
use crate::kernels::nest::{Counters, moved};

/// Terms for each turn of the loop, whose own instructions then take few slots from the multiplications.
const UNROLLED_TERMS: i64 = 4;

impl Kernel<'_> {
    /// The tile whose first row and column are `corner`.
    pub(super) fn tile(
        &self,
        b: &mut Builder<'_>,
        counters: &[Number],
        panels: [&Panel; 2],
        corner: [Number; 2],
        chunk: Chunk,
    ) {
        let (down, along) = (self.contraction.left.along, self.contraction.right.along);
        let mut counters = counters.to_vec();
        [counters[down], counters[along]] = corner;
        self.prefetch_output(b, &counters);
        let sums = self.outer_products(b, panels, corner);

        let size = [0, 1].map(|side| (panels[side].span.end - corner[side]).min(panels[side].width).build(b));
        let is_dense = self.nest.is_as_dense_as_it_seems(b, along);
        let is_whole = Flag::all(b, 0..2, |b, side| Flag::equal(b, size[side], panels[side].width));
        is_whole.and(b, is_dense).branch(b, |b, is_whole| {
            if is_whole {
                self.add_whole(b, &counters, sums, chunk);
            } else {
                self.add_edge(b, &counters, sums, size, is_dense, chunk);
            }
        });
    }

    /// The counters at `row` and `column` of the tile at `corner`.
    fn inside(&self, b: &mut Builder<'_>, corner: &[Number], row: Number, column: Number) -> Counters {
        let (down, along) = (self.contraction.left.along, self.contraction.right.along);
        let start = moved(b, corner, down, corner[down] + row);
        moved(b, &start, along, corner[along] + column)
    }

    fn elements_per_line(&self) -> usize {
        (CACHE_LINE / self.nest.output().bytes) as usize
    }

    /// Has the output arrive while the products are summed.
    fn prefetch_output(&self, b: &mut Builder<'_>, corner: &[Number]) {
        let (output, columns) = (self.nest.output(), self.blocking.tile_columns);
        for row in 0..self.blocking.tile_rows {
            // The line before the first of these was the last of the tile before.
            for column in (0..columns).rev().step_by(self.elements_per_line()) {
                let counters = self.inside(b, corner, Number::Known(row), Number::Known(column));
                output.prefetch(b, &counters);
            }
        }
    }

    fn outer_products(&self, b: &mut Builder<'_>, [left, right]: [&Panel; 2], [row, column]: [Number; 2]) -> Value {
        let element = self.nest.output().element;
        let nothing = zeros(b, Type::vector(&[left.width, right.width], element));
        let starts =
            [(left, row), (right, column)].map(|(panel, first)| panel.position(first, panel.terms.start).build(b));
        let terms = Span::up_to(left.terms.length().build(b));
        strips(b, terms, &[UNROLLED_TERMS], Flag::TRUE, &[nothing], |b, first, count, sums| {
            let positions = [(starts[0] + first * left.width).build(b), (starts[1] + first * right.width).build(b)];
            // The next sliver of the left panel has far to come.
            for offset in (0..count * left.width).step_by(self.elements_per_line()) {
                prefetch(b, left.memory, positions[0] + terms.end * left.width + offset, Cache::Second);
            }
            let add_term = |sums, term: i64| {
                // Each element is loaded straight into all the lanes of a register.
                let elements: Values = (0..left.width)
                    .map(|row| load(b, left.memory, positions[0] + (term * left.width + row), 1))
                    .collect();
                let column = vector::from_elements(b, &elements, Type::vector(&[left.width], element));
                let row = load(b, right.memory, positions[1] + term * right.width, right.width);
                vector::outerproduct(b, column, row, Some(sums), CombiningKind::Add)
            };
            Values::from_slice(&[(0..count).fold(sums[0], add_term)])
        })[0]
    }

    /// Adds `sums` to the output, at a row and a column of the tile at `corner`.
    fn add(&self, b: &mut Builder<'_>, corner: &[Number], [row, column]: [Number; 2], sums: Value, chunk: Chunk) {
        let (counters, lanes) = (self.inside(b, corner, row, column), b.ty(sums).element_count().unwrap_or(1));
        let place = [Place { counters, along: self.contraction.right.along, lanes }];
        let earlier = self.nest.begin(b, &place, chunk)[0];
        let total = vector::combine(b, CombiningKind::Add, earlier, sums, None);
        self.nest.end(b, &place, &[total], chunk);
    }

    fn add_whole(&self, b: &mut Builder<'_>, corner: &[Number], sums: Value, chunk: Chunk) {
        for row in 0..self.blocking.tile_rows {
            let line = vector::extract_at(b, sums, &[row]);
            self.add(b, corner, [Number::Known(row), Number::ZERO], line, chunk);
        }
    }

    /// Adds the first rows and columns. They go through the stack, where a loop can index them.
    fn add_edge(
        &self,
        b: &mut Builder<'_>,
        corner: &[Number],
        sums: Value,
        [rows, columns]: [Number; 2],
        is_dense: Flag,
        chunk: Chunk,
    ) {
        let (height, width) = (self.blocking.tile_rows, self.blocking.tile_columns);
        let ty = Type::memref(&[height * width], self.nest.output().element);
        let spilled = Alloca::build(b, &[], &[], None, ty).result;
        for row in 0..height {
            let line = vector::extract_at(b, sums, &[row]);
            store(b, spilled, row * width, line);
        }
        each(b, Span::up_to(rows), 1, |b, row| {
            strips(b, Span::up_to(columns), &[self.blocking.lanes], is_dense, &[], |b, column, lanes, _| {
                let sums = load(b, spilled, row * width + column, lanes);
                self.add(b, corner, [row, column], sums, chunk);
                Values::new()
            });
        });
    }
}

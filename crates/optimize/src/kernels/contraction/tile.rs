//! The innermost kernel: a sum of outer products, which is then added to the output.
//!
//! Where sums keep their order, the tile starts from the output instead, and rounds each product.

use terrace_dialects::arith;
use terrace_dialects::build::{Arithmetic, Flag, Span, for_each, strip_mine};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector::{self, CombiningKind};
use terrace_ir::{Builder, Type, Value, Values, smallvec};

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
        let panels = [self.left, self.right];
        let size = [0, 1].map(|side| (panels[side].span.end - self.corner[side]).min(panels[side].width).build(b));
        let is_contiguous = self.kernel.nest.has_unit_strides(b, self.kernel.contraction.right.along);
        let is_whole = Flag::all(b, 0..2, |b, side| Flag::equal(b, size[side], panels[side].width));
        let is_whole = is_whole.and(b, is_contiguous);
        let ty = Type::vector(&[self.left.width, self.right.width], self.kernel.nest.output().element);
        let first = if self.kernel.nest.keeps_order() {
            self.prefetch_outputs(b, self.right.width);
            is_whole.select(b, &[ty], |b, is_whole| {
                smallvec![self.earlier_sums(b, ty, (!is_whole).then_some((size, is_contiguous)))]
            })[0]
        } else {
            self.prefetch_outputs(b, 0);
            zeros(b, ty)
        };
        let sums = self.outer_products(b, first);
        is_whole.branch(b, |b, is_whole| {
            if is_whole { self.add_whole(b, sums) } else { self.add_edge(b, sums, size, is_contiguous) }
        });
    }

    /// The induction variables of all the loops, at a row and a column of the tile.
    fn ivs_at(&self, b: &mut Builder<'_>, [row, column]: [Mixed; 2]) -> Ivs {
        let start = with_iv(b, self.ivs, self.kernel.contraction.left.along, self.corner[0] + row);
        with_iv(b, &start, self.kernel.contraction.right.along, self.corner[1] + column)
    }

    /// Prefetches the outputs that lie `ahead` columns on, so that they arrive while the products are summed.
    fn prefetch_outputs(&self, b: &mut Builder<'_>, ahead: i64) {
        let is_stored = |array: &&Array| array.is_written && (!array.is_temporary || self.chunk.is_last != Flag::TRUE);
        for output in self.kernel.nest.arrays.iter().filter(is_stored) {
            for row in 0..self.left.width {
                // A cache line that starts before the tile came with the tile before.
                for column in (0..self.right.width).rev().step_by(per_cache_line(output)) {
                    let ivs = self.ivs_at(b, [row, column + ahead].map(Mixed::Static));
                    output.prefetch(b, &ivs);
                }
            }
        }
    }

    /// The sums before this chunk. For a tile at an edge, `edge` has its size and whether its rows are contiguous.
    fn earlier_sums(&self, b: &mut Builder<'_>, ty: Type, edge: Option<([Mixed; 2], Flag)>) -> Value {
        let (nest, memory, width) = (self.kernel.nest, self.right.memory, self.right.width);
        if let Some((size, is_contiguous)) = edge {
            let nothing = zeros(b, Type::vector(&[width], nest.output().element));
            for row in 0..self.left.width {
                store(b, memory, row * width, nothing);
            }
            self.each_part(b, size, is_contiguous, |b, [row, column], lanes| {
                let place = self.place(b, [row, column], lanes);
                let sums = nest.begin(b, &place, self.chunk)[0];
                store(b, memory, row * width + column, sums);
            });
        }
        let mut sums = zeros(b, ty);
        for row in 0..self.left.width {
            let row_sums = if edge.is_some() {
                load(b, memory, row * width, width)
            } else {
                let place = self.place(b, [Mixed::Static(row), Mixed::ZERO], width);
                nest.begin(b, &place, self.chunk)[0]
            };
            sums = vector::insert_at(b, row_sums, sums, &[row]);
        }
        sums
    }

    /// Adds all the terms of the panels to the sums `first`.
    fn outer_products(&self, b: &mut Builder<'_>, first: Value) -> Value {
        let (left, right, output) = (self.left, self.right, self.kernel.nest.output());
        let left_start = left.position(self.corner[0], left.terms.start).build(b);
        let right_start = right.position(self.corner[1], right.terms.start).build(b);
        let depth = left.terms.length().build(b);
        strip_mine(b, Span::up_to(depth), &[UNROLLED_TERMS], Flag::TRUE, &[first], |b, first, count, sums| {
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
                if self.kernel.nest.keeps_order() {
                    let row = load(b, right.memory, right_next + term * right.width, right.width);
                    return add_rounded(b, &elements, row, sums);
                }
                let column = vector::from_elements(b, &elements, Type::vector(&[left.width], output.element));
                let row = load(b, right.memory, right_next + term * right.width, right.width);
                vector::outerproduct(b, column, row, Some(sums), CombiningKind::Add)
            };
            Values::from_slice(&[(0..count).fold(sums[0], add_term)])
        })[0]
    }

    fn place(&self, b: &mut Builder<'_>, position: [Mixed; 2], lanes: i64) -> [Place; 1] {
        [Place { ivs: self.ivs_at(b, position), along: self.kernel.contraction.right.along, lanes }]
    }

    /// Adds `sums` to the output, from one of the tile's rows and columns on.
    fn add(&self, b: &mut Builder<'_>, position: [Mixed; 2], mut sums: Value) {
        let (nest, lanes) = (self.kernel.nest, b.ty(sums).element_count().unwrap_or(1));
        let place = self.place(b, position, lanes);
        if !nest.keeps_order() {
            let earlier = nest.begin(b, &place, self.chunk)[0];
            sums = vector::combine(b, CombiningKind::Add, earlier, sums, None);
        }
        nest.end(b, &place, &[sums], self.chunk);
    }

    fn add_whole(&self, b: &mut Builder<'_>, sums: Value) {
        for row in 0..self.left.width {
            let row_sums = vector::extract_at(b, sums, &[row]);
            self.add(b, [Mixed::Static(row), Mixed::ZERO], row_sums);
        }
    }

    /// Adds the first `rows` and `columns` of `sums`. The sums go through the start of the panels' memory,
    /// where a loop can index them.
    fn add_edge(&self, b: &mut Builder<'_>, sums: Value, size: [Mixed; 2], is_contiguous: Flag) {
        let (memory, width) = (self.right.memory, self.right.width);
        for row in 0..self.left.width {
            let row_sums = vector::extract_at(b, sums, &[row]);
            store(b, memory, row * width, row_sums);
        }
        self.each_part(b, size, is_contiguous, |b, [row, column], lanes| {
            let sums = load(b, memory, row * width + column, lanes);
            self.add(b, [row, column], sums);
        });
    }

    /// Loops over the vectors and scalars in the first `rows` and `columns`. `body` gets their positions and lanes.
    fn each_part(
        &self,
        b: &mut Builder<'_>,
        [rows, columns]: [Mixed; 2],
        is_contiguous: Flag,
        body: impl Fn(&mut Builder<'_>, [Mixed; 2], i64),
    ) {
        let widths = [self.kernel.blocking.lanes];
        for_each(b, Span::up_to(rows), 1, |b, row| {
            strip_mine(b, Span::up_to(columns), &widths, is_contiguous, &[], |b, column, lanes, _| {
                body(b, [row, column], lanes);
                Values::new()
            });
        });
    }
}

/// Adds the outer product of `column` and `row` to `sums`, with no fused multiplication.
fn add_rounded(b: &mut Builder<'_>, column: &[Value], row: Value, mut sums: Value) -> Value {
    let ty = b.ty(row);
    for (&element, position) in column.iter().zip(0..) {
        let factor = vector::broadcast(b, element, ty);
        let product = arith::mulf(b, factor, row);
        let earlier = vector::extract_at(b, sums, &[position]);
        let sum = arith::addf(b, earlier, product);
        sums = vector::insert_at(b, sum, sums, &[position]);
    }
    sums
}

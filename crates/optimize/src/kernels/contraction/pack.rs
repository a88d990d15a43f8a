//! Copying a block of a factor into the order in which the tiles read it.

use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_each, for_each_block};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Builder, Value};

use super::Kernel;
use super::recognize::Factor;
use crate::kernels::array::store;
use crate::kernels::cell::{Cell, Place};
use crate::kernels::nest::{Counters, moved};
use crate::kernels::shuffle::transposed;

/// How many lines of a factor are copied side by side, which keeps both the reads and the writes in a few streams.
const LINES_AT_ONCE: i64 = 8;

/// A packed block: one sliver after another, each with `width` elements for one term after another.
///
/// The last sliver is filled up with copies of its last element, whose products are never stored.
#[derive(Clone, Copy)]
pub struct Panel {
    pub memory: Value,
    pub start: Mixed,
    /// The rows of the left factor, or the columns of the right.
    pub span: Span,
    pub terms: Span,
    pub width: i64,
}

impl Panel {
    /// Where the elements for `term` are, in the sliver that starts with the row or column `first`.
    pub fn position(&self, first: Mixed, term: impl Into<Formula>) -> Formula {
        self.start + (first - self.span.start) * self.terms.length() + (term.into() - self.terms.start) * self.width
    }
}

struct Packer<'a> {
    kernel: &'a Kernel<'a>,
    counters: &'a [Mixed],
    factor: &'a Factor,
    panel: &'a Panel,
}

impl Kernel<'_> {
    /// Where the strides are dynamic, the way to copy is chosen at run time.
    pub(super) fn pack(&self, b: &mut Builder<'_>, counters: &[Mixed], factor: &Factor, panel: &Panel) {
        let (packer, array) = (Packer { kernel: self, counters, factor, panel }, self.nest.array(factor.access));
        array.is_dense(b, factor.along).branch(b, |b, is_dense| {
            if is_dense {
                let [whole, rest] = panel.span.split(b, panel.width, Flag::TRUE);
                packer.copy_lines(b, whole);
                packer.copy_elements(b, rest, panel.terms);
            } else {
                let is_dense_in_depth = array.is_dense(b, self.contraction.depth);
                let [whole, rest] = panel.terms.split(b, packer.square(), is_dense_in_depth);
                packer.copy_transposed(b, whole);
                packer.copy_elements(b, panel.span, rest);
            }
        });
    }
}

impl Packer<'_> {
    /// The side of the squares that are transposed.
    fn square(&self) -> i64 {
        self.kernel.blocking.lanes.min(8)
    }

    fn counters(&self, b: &mut Builder<'_>, line: impl Into<Formula>, term: impl Into<Formula>) -> Counters {
        let start = moved(b, self.counters, self.factor.along, line);
        moved(b, &start, self.kernel.contraction.depth, term)
    }

    /// The pieces of a block are too short for the processor to see the next one coming.
    fn prefetch(&self, b: &mut Builder<'_>, line: impl Into<Formula>, term: impl Into<Formula>) {
        let counters = self.counters(b, line, term);
        self.kernel.nest.array(self.factor.access).prefetch(b, &counters);
    }

    /// The factor's values for `lanes` elements that lie side by side, from this row or column and term on.
    fn read(&self, b: &mut Builder<'_>, line: impl Into<Formula>, term: Mixed, lanes: i64) -> Value {
        let (nest, factor) = (self.kernel.nest, self.factor);
        let counters = self.counters(b, line, term);
        let elements = nest.array(factor.access).load(b, &counters, lanes);
        let place = Place { counters, along: factor.along, lanes };
        let mut cell = Cell::new(nest, &place);
        cell.assume(factor.access, elements);
        cell.compute(b, &nest.group.anchor, &[factor.value])[0]
    }

    fn copy_lines(&self, b: &mut Builder<'_>, slivers: Span) {
        let panel = self.panel;
        for_each_block(b, panel.terms, Mixed::Static(LINES_AT_ONCE), |b, terms| {
            for_each(b, slivers, panel.width, |b, first| {
                for_each(b, terms, 1, |b, term| {
                    self.prefetch(b, first, term + LINES_AT_ONCE);
                    let values = self.read(b, first, term, panel.width);
                    store(b, panel.memory, panel.position(first, term), values);
                });
            });
        });
    }

    /// A square that is wider than the sliver spills into the next term, which is stored after it.
    fn copy_transposed(&self, b: &mut Builder<'_>, terms: Span) {
        let (panel, side) = (self.panel, self.square());
        for_each(b, panel.span, panel.width, |b, first| {
            let lines: Vec<Mixed> =
                (0..panel.width).map(|line| (first + line).min(panel.span.end - 1).build(b)).collect();
            for_each(b, terms, side, |b, term| {
                for &line in &lines {
                    self.prefetch(b, line + panel.width, term);
                }
                let square = |lines: &[Mixed]| {
                    let mut rows: Vec<Value> = lines.iter().map(|&line| self.read(b, line, term, side)).collect();
                    rows.resize(side as usize, rows[0]);
                    transposed(b, rows)
                };
                let squares: Vec<Vec<Value>> = lines.chunks(side as usize).map(square).collect();
                for later in 0..side {
                    for (square, position) in squares.iter().zip(0..) {
                        let start = panel.position(first, term + later) + position * side;
                        store(b, panel.memory, start, square[later as usize]);
                    }
                }
            });
        });
    }

    fn copy_elements(&self, b: &mut Builder<'_>, slivers: Span, terms: Span) {
        let panel = self.panel;
        for_each(b, slivers, panel.width, |b, first| {
            for_each(b, terms, 1, |b, term| {
                for_each(b, Span::up_to(Mixed::Static(panel.width)), 1, |b, line| {
                    let value = self.read(b, (first + line).min(panel.span.end - 1), term, 1);
                    store(b, panel.memory, panel.position(first, term) + line, value);
                });
            });
        });
    }
}

//! Copying a block of a factor into the order in which the tiles read it.

use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_each, for_each_block};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Builder, Value};

use super::Kernel;
use super::recognize::Factor;
use crate::kernels::array::store;
use crate::kernels::evaluator::{Evaluator, Place};
use crate::kernels::nest::{Ivs, with_iv};
use crate::kernels::shuffle::transposed;

/// How many terms of a factor are copied side by side, which keeps both the reads and the writes in a few streams.
const TERMS_AT_ONCE: i64 = 8;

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

/// Copies one block of a factor into its panel.
struct Packer<'a> {
    kernel: &'a Kernel<'a>,
    ivs: &'a [Mixed],
    factor: &'a Factor,
    panel: &'a Panel,
}

impl Kernel<'_> {
    /// Copies a block of `factor` into `panel`. Where the strides are dynamic, the way to copy is chosen at run time.
    pub(super) fn pack(&self, b: &mut Builder<'_>, ivs: &[Mixed], factor: &Factor, panel: &Panel) {
        let (packer, array) = (Packer { kernel: self, ivs, factor, panel }, self.nest.array(factor.access));
        // Squares suit any stride along the slivers, so a factor that is known to be contiguous in depth needs no test.
        let is_by_depth =
            array.strides[self.contraction.depth] == Mixed::ONE && array.strides[factor.along] != Mixed::ONE;
        let is_contiguous = if is_by_depth { Flag::FALSE } else { array.has_unit_stride(b, factor.along) };
        is_contiguous.branch(b, |b, is_contiguous| {
            if is_contiguous {
                let [whole, rest] = panel.span.split(b, panel.width, Flag::TRUE);
                packer.copy_vectors(b, whole);
                packer.copy_elements(b, rest, panel.terms);
            } else {
                let is_contiguous_in_depth = array.has_unit_stride(b, self.contraction.depth);
                let [whole, rest] = panel.terms.split(b, packer.square(), is_contiguous_in_depth);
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

    fn ivs(&self, b: &mut Builder<'_>, index: impl Into<Formula>, term: impl Into<Formula>) -> Ivs {
        let start = with_iv(b, self.ivs, self.factor.along, index);
        with_iv(b, &start, self.kernel.contraction.depth, term)
    }

    /// Prefetches an element of the factor. The runs of a block are too short for the hardware prefetcher.
    fn prefetch(&self, b: &mut Builder<'_>, index: impl Into<Formula>, term: impl Into<Formula>) {
        let ivs = self.ivs(b, index, term);
        self.kernel.nest.array(self.factor.access).prefetch(b, &ivs);
    }

    /// The factor's values for `lanes` contiguous elements, from the row or column `index` and `term` on.
    fn read(&self, b: &mut Builder<'_>, index: impl Into<Formula>, term: Mixed, lanes: i64) -> Value {
        let (nest, factor) = (self.kernel.nest, self.factor);
        let ivs = self.ivs(b, index, term);
        let elements = nest.array(factor.access).load(b, &ivs, lanes);
        let place = Place { ivs, along: factor.along, lanes };
        let mut evaluator = Evaluator::new(nest, &place);
        evaluator.assume(factor.access, elements);
        evaluator.compute(b, &nest.group.anchor, &[factor.value])[0]
    }

    /// Packs whole `slivers` of a factor that is contiguous along them, with a vector for each term.
    fn copy_vectors(&self, b: &mut Builder<'_>, slivers: Span) {
        let panel = self.panel;
        for_each_block(b, panel.terms, Mixed::Static(TERMS_AT_ONCE), |b, terms| {
            for_each(b, slivers, panel.width, |b, first| {
                for_each(b, terms, 1, |b, term| {
                    self.prefetch(b, first, term + TERMS_AT_ONCE);
                    let values = self.read(b, first, term, panel.width);
                    store(b, panel.memory, panel.position(first, term), values);
                });
            });
        });
    }

    /// Packs `terms` of a factor that is contiguous in depth, by transposing squares.
    ///
    /// A square that is wider than the sliver spills into the next term, which is stored after it.
    fn copy_transposed(&self, b: &mut Builder<'_>, terms: Span) {
        let (panel, side) = (self.panel, self.square());
        for_each(b, panel.span, panel.width, |b, first| {
            let indices: Vec<Mixed> =
                (0..panel.width).map(|index| (first + index).min(panel.span.end - 1).build(b)).collect();
            for_each(b, terms, side, |b, term| {
                for &index in &indices {
                    self.prefetch(b, index + panel.width, term);
                }
                let square = |indices: &[Mixed]| {
                    let mut rows: Vec<Value> = indices.iter().map(|&index| self.read(b, index, term, side)).collect();
                    rows.resize(side as usize, rows[0]);
                    transposed(b, rows)
                };
                let squares: Vec<Vec<Value>> = indices.chunks(side as usize).map(square).collect();
                for later in 0..side {
                    for (square, position) in squares.iter().zip(0..) {
                        let start = panel.position(first, term + later) + position * side;
                        store(b, panel.memory, start, square[later as usize]);
                    }
                }
            });
        });
    }

    /// Packs `terms` of `slivers` one element at a time.
    fn copy_elements(&self, b: &mut Builder<'_>, slivers: Span, terms: Span) {
        let panel = self.panel;
        for_each(b, slivers, panel.width, |b, first| {
            for_each(b, terms, 1, |b, term| {
                for_each(b, Span::up_to(Mixed::Static(panel.width)), 1, |b, index| {
                    let value = self.read(b, (first + index).min(panel.span.end - 1), term, 1);
                    store(b, panel.memory, panel.position(first, term) + index, value);
                });
            });
        });
    }
}

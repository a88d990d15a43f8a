//! The test at run time of all that the analysis assumed.

use terrace_dialects::build::{Arithmetic, Flag, Formula};
use terrace_dialects::memref::{self, descriptor::element_bytes};
use terrace_dialects::mixed::Mixed;
use terrace_ir::Builder;
use terrace_rewrite::analysis::views;

use super::Language;
use super::emit::{Emitter, Memory};
use super::linear::{Linear, MOST_VALUE};
use super::nest::{Access, Symbol};
use super::rows::MOST_ELEMENTS;

/// Of each set of `sums` that differ only in their constants, the least.
fn lowest(sums: impl IntoIterator<Item = Linear>) -> Vec<Linear> {
    let mut sums: Vec<Linear> = sums.into_iter().collect();
    sums.sort_by(|x, y| (&x.terms, x.constant).cmp(&(&y.terms, y.constant)));
    sums.dedup_by(|higher, kept| higher.terms == kept.terms);
    sums
}

impl Emitter<'_> {
    fn accesses(&self, array: usize) -> impl Iterator<Item = &Access> {
        self.nest.statements.iter().flat_map(|statement| statement.accesses()).filter(move |it| it.array == array)
    }

    fn is_written(&self, array: usize) -> bool {
        self.nest.statements.iter().any(|statement| statement.target.array == array)
    }

    /// Bounds on the subscript `dim` of `array`, from below and from above.
    fn range(&self, array: usize, dim: usize) -> [Formula; 2] {
        [1, -1].map(|sign| {
            let bounds = self.accesses(array).map(|access| self.nest.least(&(access.subscripts[dim].clone() * sign)));
            lowest(bounds).iter().map(|bound| self.formula(bound)).reduce(Formula::min).unwrap_or(0.into()) * sign
        })
    }

    /// The addresses from which and up to which the nest uses `array`, if no stride is negative.
    fn addresses(&self, b: &mut Builder<'_>, array: usize, memory: &Memory) -> [Mixed; 2] {
        let base = Mixed::Dynamic(memref::extract_aligned_pointer_as_index(b, memory.memref));
        let bytes = element_bytes(self.nest.arrays[array].element).expect("a number has a size");
        [0, 1].map(|side| {
            let reach = |(dim, &stride): (usize, &Mixed)| self.range(array, dim)[side].clone() * stride;
            let position = memory.offset + Formula::sum(memory.strides.iter().enumerate().map(reach));
            (base + (position + side as i64) * bytes).build(b)
        })
    }

    /// Whether `array` is laid out in rows, so that different subscripts give different elements.
    fn has_rows(&self, b: &mut Builder<'_>, array: usize, memory: &Memory, language: Language) -> Flag {
        let mut holds = memory.strides.last().map_or(Flag::TRUE, |&last| Flag::equal(b, last, 1));
        let is_split = self.nest.arrays[array].row_length.is_some();
        if is_split {
            let [_, last_row] = self.range(array, 0);
            holds = Flag::less(b, last_row * memory.strides[0], MOST_ELEMENTS).and(b, holds);
        }
        for dim in 1..memory.strides.len() {
            if memref::ranked_type(b, memory.memref).layout.is_some() {
                let row = memory.strides[dim] * memory.sizes[dim];
                holds = Flag::at_most(b, row, memory.strides[dim - 1]).and(b, holds);
            }
            // Old programs run past the end of a column into the next.
            if (is_split || language == Language::Fortran) && self.is_written(array) {
                let [least, most] = self.range(array, dim);
                holds = Flag::at_most(b, 0, least).and(b, holds);
                holds = Flag::less(b, most, memory.sizes[dim]).and(b, holds);
            }
        }
        holds
    }

    /// Whether no integer wraps, and each array has elements of its own.
    pub fn is_safe(&self, b: &mut Builder<'_>, language: Language) -> Flag {
        let mut holds = Flag::TRUE;
        for (symbol, &value) in self.nest.symbols.iter().zip(&self.symbols) {
            if !matches!(symbol, Symbol::Value(own) if b.ty(*own).int_width().is_some_and(|width| width <= 32)) {
                holds = Flag::at_most(b, -MOST_VALUE, value).and(b, holds);
                holds = Flag::at_most(b, value, MOST_VALUE).and(b, holds);
            }
        }
        for assumption in lowest(self.nest.assumptions.iter().cloned()) {
            holds = Flag::at_most(b, 0, self.formula(&assumption)).and(b, holds);
        }
        let mut earlier: Vec<(usize, &Memory, [Mixed; 2])> = Vec::new();
        for (array, memory) in self.memories.iter().enumerate() {
            let Some(memory) = memory else { continue };
            holds = self.has_rows(b, array, memory, language).and(b, holds);
            let [start, end] = self.addresses(b, array, memory);
            for &(other, others_memory, [others_start, others_end]) in &earlier {
                if (self.is_written(array) || self.is_written(other))
                    && views::may_alias(b, memory.memref, others_memory.memref)
                {
                    let is_below = Flag::at_most(b, end, others_start);
                    holds = Flag::at_most(b, others_end, start).or(b, is_below).and(b, holds);
                }
            }
            earlier.push((array, memory, [start, end]));
        }
        holds
    }
}

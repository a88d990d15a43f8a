//! A group's loops and arrays, as values.

use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_carrying};
use terrace_dialects::linalg::{Index, size_of};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Builder, Value, Values, View};

use super::array::{Array, LIKELY_SIZE, Pace};
use super::group::{Access, Group, Stage};

/// A counter for each loop.
pub type Counters = Vec<Mixed>;

/// `counters`, but with `counter` for the loop `along`.
pub fn moved(b: &mut Builder<'_>, counters: &[Mixed], along: usize, counter: impl Into<Formula>) -> Counters {
    let mut counters = counters.to_vec();
    counters[along] = counter.into().build(b);
    counters
}

/// Nested loops, outermost first, that hand values from turn to turn.
pub fn nested(
    b: &mut Builder<'_>,
    counters: &[Mixed],
    loops: &[(usize, Span)],
    initial: &[Value],
    body: &impl Fn(&mut Builder<'_>, &[Mixed], &[Value]) -> Values,
) -> Values {
    let [(along, span), inner @ ..] = loops else { return body(b, counters, initial) };
    for_carrying(b, *span, 1, initial, |b, counter, carried| {
        let counters = moved(b, counters, *along, counter);
        nested(b, &counters, inner, carried, body)
    })
}

pub struct Nest<'a> {
    pub group: &'a Group,
    pub extents: Vec<Mixed>,
    /// For each loop, whether all its turns go to the same element of the outputs.
    pub reduces: Vec<bool>,
    pub arrays: Vec<Array>,
    pub reads_counters: bool,
}

impl<'a> Nest<'a> {
    /// Builds only ops that have no effect.
    pub fn read(b: &mut Builder<'_>, group: &'a Group) -> Nest<'a> {
        let anchor = &group.anchor.op;
        let extent = |dim| {
            let (operand, position) = anchor.extent_source(dim).expect("each loop of a verified op has an extent");
            size_of(b, operand, position).folded(b)
        };
        let extents: Vec<Mixed> = (0..anchor.iterators.len()).map(extent).collect();
        let mut arrays: Vec<Array> = Vec::new();
        for access in group.stages().flat_map(Stage::all) {
            if arrays.iter().all(|array| array.access != access) {
                arrays.push(Array::read(b, group, access, &extents));
            }
        }
        let reduces = anchor.maps[anchor.inputs.len()].used_inputs().into_iter().map(|is_used| !is_used).collect();
        let reads_counters = group.stages().any(|stage| b.walk(stage.op.id).any(|op| b.kind(op) == Index::KIND));
        let mut nest = Nest { group, extents, reduces, arrays, reads_counters };
        while let Some((outer, inner)) = nest.mergeable() {
            nest.extents[inner] = (nest.extents[outer] * nest.extents[inner]).build(b);
            nest.extents[outer] = Mixed::ONE;
        }
        nest
    }

    /// Two loops that walk every array as one longer loop would, and in the same order if that matters.
    fn mergeable(&self) -> Option<(usize, usize)> {
        let continues = |&(outer, inner): &(usize, usize)| {
            let follows = |array: &Array| {
                let whole = array.steps[inner].as_static()?.checked_mul(self.extents[inner].as_static()?)?;
                Some(array.steps[outer] == Mixed::Static(whole))
            };
            outer != inner && self.arrays.iter().all(|array| follows(array) == Some(true))
        };
        let (parallel, reductions) = (self.parallel_loops(), self.reduction_loops());
        let any_two = parallel.iter().flat_map(|&outer| parallel.iter().map(move |&inner| (outer, inner)));
        let adjacent = reductions.windows(2).map(|pair| (pair[0], pair[1]));
        any_two.chain(adjacent).find(continues).filter(|_| !self.reads_counters)
    }

    /// Those that may have a second turn.
    pub fn loops(&self) -> impl Iterator<Item = usize> {
        (0..self.extents.len()).filter(|&along| self.extents[along] != Mixed::ONE)
    }

    /// The one that takes the longest steps through the output comes first.
    pub fn parallel_loops(&self) -> Vec<usize> {
        let mut loops: Vec<usize> = self.loops().filter(|&along| !self.reduces[along]).collect();
        loops.sort_by_key(|&along| std::cmp::Reverse(self.output().likely_steps[along].unsigned_abs()));
        loops
    }

    /// In the order of the source.
    pub fn reduction_loops(&self) -> Vec<usize> {
        self.loops().filter(|&along| self.reduces[along]).collect()
    }

    pub fn is_reduction(&self) -> bool {
        self.reduces.contains(&true)
    }

    pub fn likely_extent(&self, along: usize) -> i64 {
        self.extents[along].as_static().unwrap_or(LIKELY_SIZE)
    }

    pub fn span(&self, along: usize) -> Span {
        Span::up_to(self.extents[along])
    }

    /// Each of `loops`, with all its turns.
    pub fn whole(&self, loops: impl IntoIterator<Item = usize>) -> Vec<(usize, Span)> {
        loops.into_iter().map(|along| (along, self.span(along))).collect()
    }

    pub fn position_of(&self, access: Access) -> usize {
        self.arrays.iter().position(|array| array.access == access).expect("each access has its array")
    }

    pub fn array(&self, access: Access) -> &Array {
        &self.arrays[self.position_of(access)]
    }

    /// The anchor's first.
    pub fn output(&self) -> &Array {
        self.array(self.group.anchor.outputs().next().expect("the anchor has an output"))
    }

    /// The arrays that the innermost loop reads or writes in memory.
    pub fn busy_arrays(&self) -> impl Iterator<Item = &Array> {
        let is_term = |access| {
            let mut terms = self.group.producers.iter().flat_map(Stage::all).chain(self.group.anchor.inputs());
            !self.is_reduction() || terms.any(|term| term == access)
        };
        self.arrays.iter().filter(move |array| is_term(array.access) && !array.is_temporary)
    }

    /// Whether the arrays that seem dense along a loop are.
    pub fn is_as_dense_as_it_seems(&self, b: &mut Builder<'_>, along: usize) -> Flag {
        let dense = self.arrays.iter().filter(|array| array.pace(along) == Pace::Dense);
        Flag::all(b, dense, |b, array| array.is_dense(b, along))
    }
}

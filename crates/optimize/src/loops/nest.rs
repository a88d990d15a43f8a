//! A nest of loops as the optimiser sees it: statements that each write one element, in loops with linear bounds.

use terrace_ir::{Op, Type, Value};

use super::linear::Linear;

/// The trip count that is assumed for a dynamic one.
const LIKELY_TRIPS: i64 = 1000;

/// An integer that does not change while the nest runs.
#[derive(Clone, PartialEq)]
pub enum Symbol {
    /// A value, extended with its sign. Ops of the nest may compute it, from others.
    Value(Value),
    /// A sum of earlier symbols, divided by a positive number and rounded up, or 0 if that is more.
    Trips(Linear, i64),
    /// A number of which the analysis knows nothing, with a key that tells it from others.
    Free(usize),
}

/// A loop whose induction variable goes up by 1, from `lower` to just before `upper`. Outer loops have lower numbers.
pub struct Loop {
    pub op: Op,
    pub lower: Linear,
    pub upper: Linear,
}

#[derive(Clone)]
pub enum Storage {
    MemRef(Value),
    /// A value that a loop carries. It has a copy for each iteration of these loops around that one.
    Carried(Vec<usize>),
}

/// Memory in which the last subscript has a stride of 1, and which overlaps no other array's.
#[derive(Clone)]
pub struct Array {
    pub storage: Storage,
    pub element: Type,
    /// For a memref of rank 1 that is addressed as a matrix, the length of a row.
    pub row_length: Option<Linear>,
}

#[derive(Clone, PartialEq)]
pub struct Access {
    pub array: usize,
    pub subscripts: Vec<Linear>,
}

impl Access {
    pub fn moves_with(&self, id: usize) -> bool {
        self.subscripts.iter().any(|subscript| subscript.factor(id) != 0)
    }

    /// Whether the loop `id` takes long steps through memory.
    pub fn is_strided(&self, id: usize) -> bool {
        self.subscripts.iter().rev().skip(1).any(|subscript| subscript.factor(id) != 0)
    }
}

/// `target = value`, where `ops` compute the value from `reads`, `indices` and values from outside the nest.
#[derive(Clone)]
pub struct Statement {
    /// The op to name in a remark.
    pub origin: Op,
    /// The loops around it, outermost first.
    pub loops: Vec<usize>,
    pub target: Access,
    pub value: Value,
    pub ops: Vec<Op>,
    pub reads: Vec<(Value, Access)>,
    pub indices: Vec<(Value, Linear)>,
}

impl Statement {
    /// The target, and then what is read.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        [&self.target].into_iter().chain(self.reads.iter().map(|read| &read.1))
    }
}

#[derive(Default)]
pub struct Nest {
    pub symbols: Vec<Symbol>,
    pub loops: Vec<Loop>,
    pub arrays: Vec<Array>,
    /// In the order of the source.
    pub statements: Vec<Statement>,
    /// Sums of symbols that must not be negative, or else some narrow integer wraps.
    pub assumptions: Vec<Linear>,
    /// For each result of the outermost loop that is used, the array that holds it.
    pub results: Vec<Option<usize>>,
}

impl Nest {
    /// A sum of symbols that `linear` does not exceed in any iteration.
    pub fn most(&self, linear: &Linear) -> Linear {
        let mut bound = linear.clone();
        while let Some(id) = bound.loops().last() {
            let Loop { lower, upper, .. } = &self.loops[id];
            bound = bound.with(id, &if bound.factor(id) > 0 { upper.clone() - 1 } else { lower.clone() });
        }
        bound
    }

    /// A sum of symbols that `linear` does not fall below in any iteration.
    pub fn least(&self, linear: &Linear) -> Linear {
        self.most(&(linear.clone() * -1)) * -1
    }

    /// A bound on the trip count of the loop `id`.
    pub fn most_trips(&self, id: usize) -> Linear {
        self.most(&(self.loops[id].upper.clone() - &self.loops[id].lower))
    }

    pub fn likely_trips(&self, id: usize) -> i64 {
        self.most_trips(id).as_constant().unwrap_or(LIKELY_TRIPS).max(0)
    }

    pub fn likely_iterations(&self, loops: &[usize]) -> i64 {
        loops.iter().map(|&id| self.likely_trips(id)).fold(1, i64::saturating_mul)
    }

    /// Whether a bound of the loop `inner` depends on the loop `outer`.
    pub fn is_bounded_by(&self, inner: usize, outer: usize) -> bool {
        self.loops[inner].lower.factor(outer) != 0 || self.loops[inner].upper.factor(outer) != 0
    }
}

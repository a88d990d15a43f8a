//! Where the elements of each tensor come from, whichever ops end up working in place.

use std::iter::successors;

use terrace_dialects::bufferization::Relation;
use terrace_dialects::shaping::Window;
use terrace_dialects::tensor::{ExtractSlice, InsertSlice, ParallelInsertSlice};
use terrace_ir::{Body, IdMap, Op, Value};

use super::timeline::{Span, Timeline};
use crate::access::{Access, is_uninitialized};

/// The history of the elements of one tensor.
#[derive(Clone, Copy)]
pub struct Lineage {
    /// The earliest tensor whose elements this one may show unchanged.
    pub origin: Value,
    /// When `origin` is defined.
    pub definition: Span,
    /// Whether any element of the tensor was ever given a value.
    pub is_defined: bool,
    /// The first tensor in a chain of updates and casts. Tensors with one ancestor have the same buffer, or
    /// disjoint ones.
    pub ancestor: Value,
    /// The nearest `tensor.extract_slice` that the tensor descends from.
    slice: Option<Op>,
}

pub struct Lineages<'a> {
    ir: &'a Body,
    known: IdMap<Value, Option<Lineage>>,
}

impl<'a> Lineages<'a> {
    /// Traces every tensor through `accesses`, which are in program order.
    pub fn trace(ir: &'a Body, timeline: &Timeline, accesses: &[Access]) -> Lineages<'a> {
        let mut lineages = Lineages { ir, known: IdMap::default() };
        for access in accesses {
            let parent = lineages.get(timeline, access.value);
            // A block's argument may be passed again after it was used, so it starts afresh.
            for (alias, op) in access.aliases.iter().filter_map(|&alias| Some((alias, ir.def_op(alias)?))) {
                let own = lineages.fresh(timeline, alias);
                let is_new = access.writes || (parent.is_defined && parent.definition.start > own.definition.start);
                let child = Lineage {
                    ancestor: if access.relation == Relation::Same { parent.ancestor } else { alias },
                    slice: if ir.is::<ExtractSlice>(op) { Some(op) } else { parent.slice },
                    ..if is_new { own } else { parent }
                };
                let merged = lineages.known.get(alias).map_or(child, |other| {
                    let age =
                        |lineage: &Lineage| (lineage.origin != alias, !lineage.is_defined, lineage.definition.start);
                    let slice = if child.slice == other.slice { child.slice } else { None };
                    Lineage { ancestor: alias, slice, ..std::cmp::min_by_key(other, child, age) }
                });
                lineages.known.set(alias, Some(merged));
            }
        }
        lineages
    }

    fn fresh(&self, timeline: &Timeline, value: Value) -> Lineage {
        let is_defined = !self.ir.def_op(value).is_some_and(|op| is_uninitialized(self.ir, op));
        Lineage {
            origin: value,
            definition: timeline.definition(self.ir, value),
            is_defined,
            ancestor: value,
            slice: None,
        }
    }

    pub fn get(&self, timeline: &Timeline, value: Value) -> Lineage {
        self.known.get(value).unwrap_or_else(|| self.fresh(timeline, value))
    }

    /// Whether `value`, unless it was copied on the way, lies in the window that `insertion` fills.
    pub fn lies_in(&self, value: Value, insertion: &Insertion) -> bool {
        let ir = self.ir;
        let slice_behind = |value| ir.view::<ExtractSlice>(self.known.get(value)?.slice?);
        let mut slices = successors(slice_behind(value), |slice| slice_behind(slice.source)).take(MAX_SLICE_DEPTH);
        slices.any(|slice| slice.source == insertion.dest && slice.window().is_same_as(ir, &insertion.window))
    }
}

/// How many slices of slices are looked through. Giving up costs only a copy.
const MAX_SLICE_DEPTH: usize = 16;

/// An op that puts `source` in a window of `dest`.
pub struct Insertion {
    pub source: Value,
    dest: Value,
    window: Window,
}

impl Insertion {
    /// The insertion whose destination `access` is.
    pub fn of(ir: &Body, access: &Access) -> Option<Insertion> {
        let op = access.site.op;
        if access.site.index != 1 {
            return None;
        }
        let window = match ir.view::<InsertSlice>(op) {
            Some(insert) => insert.window(),
            None => ir.view::<ParallelInsertSlice>(op)?.window(),
        };
        Some(Insertion { source: ir.operands(op)[0], dest: access.value, window })
    }
}

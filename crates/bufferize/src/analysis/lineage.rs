//! Where the elements of each tensor come from, whichever ops end up working in place.

use std::iter::successors;

use terrace_dialects::shaping::Window;
use terrace_dialects::tensor::{ExtractSlice, InsertSlice, ParallelInsertSlice};
use terrace_ir::{Body, IdMap, Op, Value};

use super::timeline::{Span, Timeline};
use crate::access::{Access, Relation, is_blank};

#[derive(Clone, Copy)]
pub struct Lineage {
    /// The earliest tensor whose elements this one may show unchanged.
    pub origin: Value,
    pub birth: Span,
    /// Whether any of its elements was ever given a value.
    pub is_defined: bool,
    /// The first in a line of updates and casts. Tensors that agree in it have the same buffer, or separate ones.
    pub ancestor: Value,
    /// The nearest `tensor.extract_slice` that it descends from.
    slice: Option<Op>,
}

pub struct Lineages<'a> {
    ir: &'a Body,
    known: IdMap<Value, Option<Lineage>>,
}

impl<'a> Lineages<'a> {
    /// `accesses` are in program order.
    pub fn trace(ir: &'a Body, timeline: &Timeline, accesses: &[Access]) -> Lineages<'a> {
        let mut lineages = Lineages { ir, known: IdMap::default() };
        for access in accesses {
            let parent = lineages.get(timeline, access.value);
            // A block's argument may be passed again after it was used, so it starts afresh.
            for (alias, op) in access.aliases.iter().filter_map(|&alias| Some((alias, ir.def_op(alias)?))) {
                let own = lineages.fresh(timeline, alias);
                let is_new = access.writes || (parent.is_defined && parent.birth.start > own.birth.start);
                let child = Lineage {
                    ancestor: if access.relation == Relation::Same { parent.ancestor } else { alias },
                    slice: if ir.is::<ExtractSlice>(op) { Some(op) } else { parent.slice },
                    ..if is_new { own } else { parent }
                };
                let merged = lineages.known.get(alias).map_or(child, |other| {
                    let age = |lineage: &Lineage| (lineage.origin != alias, !lineage.is_defined, lineage.birth.start);
                    let slice = child.slice.filter(|_| child.slice == other.slice);
                    Lineage { ancestor: alias, slice, ..std::cmp::min_by_key(other, child, age) }
                });
                lineages.known.set(alias, Some(merged));
            }
        }
        lineages
    }

    fn fresh(&self, timeline: &Timeline, value: Value) -> Lineage {
        let is_defined = !self.ir.def_op(value).is_some_and(|op| is_blank(self.ir, op));
        Lineage { origin: value, birth: timeline.definition(self.ir, value), is_defined, ancestor: value, slice: None }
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
        let op = Some(access.site.op).filter(|_| access.site.index == 1)?;
        let window = None
            .or_else(|| Some(ir.view::<InsertSlice>(op)?.window()))
            .or_else(|| Some(ir.view::<ParallelInsertSlice>(op)?.window()))?;
        Some(Insertion { source: ir.operands(op)[0], dest: access.value, window })
    }
}

//! Gathering neighbouring structured ops into groups.

use terrace_dialects::linalg::Structured;
use terrace_dialects::memref::Dealloc;
use terrace_ir::{Body, Op};

use super::group::{Group, is_allocated, is_reduction};
use super::suitability::{asserts, can_vectorize};

/// The most ops in a group. It keeps a kernel's registers, and the tests for overlap between its operands, within bounds.
const MOST_STAGES: usize = 12;

/// Whether only ops that a structured op can be moved past lie between `first` and `second`. Frees are moved too.
fn are_neighbours(ir: &Body, first: Op, second: Op) -> bool {
    let is_passable = |op| {
        let is_plain = ir.regions(op).is_empty() && ir.is_effect_free(op);
        is_plain || matches!(ir.results(op), &[result] if is_allocated(ir, result)) || ir.is::<Dealloc>(op)
    };
    std::iter::successors(ir.next_op(first), |&op| ir.next_op(op)).find(|&op| !is_passable(op)) == Some(second)
}

/// Divides `ops`, which are in program order and can all be reordered, into groups.
pub fn groups(ir: &Body, ops: &[Structured]) -> Vec<Group> {
    let may_fuse = |first: &Structured, second: &Structured| {
        are_neighbours(ir, first.id, second.id)
            && [first, second].iter().all(|op| can_vectorize(ir, op).is_ok() && !asserts(ir, op))
    };
    let mut groups = Vec::new();
    for mut run in ops.chunk_by(may_fuse) {
        // A reduction has the first pick of its neighbours.
        while let Some(position) = run.iter().position(is_reduction) {
            let (mut group, mut before) = (Group::of(ir, &run[position]), &run[..position]);
            while let [rest @ .., last] = before
                && group.stages().count() < MOST_STAGES
                && let Some(larger) = group.with_earlier(ir, last)
            {
                (group, before) = (larger, rest);
            }
            chain(ir, before, &mut groups);
            run = extend(ir, &mut group, &run[position + 1..]);
            groups.push(group);
        }
        chain(ir, run, &mut groups);
    }
    groups
}

/// Adds to `group` as many of the first of `ops` as it can take, and returns the rest.
fn extend<'a>(ir: &Body, group: &mut Group, mut ops: &'a [Structured]) -> &'a [Structured] {
    loop {
        let most = ops.iter().take(MOST_STAGES - group.stages().count()).take_while(|op| !is_reduction(op)).count();
        let Some((larger, count)) = (1..=most).find_map(|count| Some((group.with_later(ir, &ops[..count])?, count)))
        else {
            return ops;
        };
        (*group, ops) = (larger, &ops[count..]);
    }
}

/// Makes groups of elementwise `ops`.
fn chain(ir: &Body, mut ops: &[Structured], groups: &mut Vec<Group>) {
    while let [first, rest @ ..] = ops {
        let mut group = Group::of(ir, first);
        ops = extend(ir, &mut group, rest);
        groups.push(group);
    }
}

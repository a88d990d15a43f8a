//! Fast code for linalg ops on memrefs: tiled, packed, fused, vectorised and shared among threads.
//!
//! 1. [`suitability`] picks the ops, and [`fusion`] gathers them into [`group`]s.
//! 2. A group becomes a [`nest`], in which each operand is only a flat range of memory and a stride for each loop.
//!    From there on, names, layouts and the order of dimensions play no part.
//! 3. A [`method`] is chosen: [`winograd`]'s, one factor in [`panels`], a [`contraction`] with both factors packed, or a
//!    [`direct`] kernel. In each, the [`evaluator`] builds the ops' own bodies.
//! 4. The kernel becomes a function. Its call goes under a test for [`overlap`], and the ops stay for when that fails.
//!
//! Earlier, on tensors, [`fills`] are taken to their users. Later, [`parallel`] hands each outermost parallel
//! loop, a kernel's or the program's, to the run-time library.

mod array;
mod combiner;
mod contraction;
mod direct;
mod evaluator;
mod fills;
mod fusion;
mod group;
mod method;
mod nest;
mod overlap;
mod panels;
mod profile;
mod shuffle;
mod suitability;
mod threading;
mod weights;
mod winograd;

use terrace_dialects::build::Flag;
use terrace_dialects::linalg::Structured;
use terrace_dialects::memref::Dealloc;
use terrace_dialects::mixed::Mixed;
use terrace_dialects::scf;
use terrace_ir::{Body, Builder, Op, Point, Scope};
use terrace_rewrite::eliminate_common_subexpressions;

use crate::settings::{IN_ORDER, INDEPENDENT, source_name};
use crate::{Settings, outlining, parallel};
pub use array::CACHE_LINE;
pub use combiner::Combiner;
pub use fills::forward_fills;
use group::Group;
use method::Method;
use nest::Nest;
pub use profile::report_at_exit;
use suitability::Verdict;
pub use suitability::is_library_call;
use weights::Packed;

/// A kernel with fewer iterations may be inlined, since a call would show in its time.
const LEAST_ITERATIONS_APART: i64 = 1 << 12;

const NEEDS_O2: &str = "only -O2 and -O3 tile and vectorise";
const OVERLAPS: &str = "an output overlaps itself or another operand";

/// Replaces the structured ops on memrefs that gain by it with loops over vectors.
pub fn generate(ir: &mut Body, scope: Scope<'_>, settings: &Settings) {
    let is_idle = settings.machine.is_none() && settings.threads == 1;
    if is_idle && !settings.remarks && !settings.profiles {
        return;
    }
    let (root, mark) = (ir.root(), ir.ops_made());
    let on_memrefs = |op| Structured::of(ir, op).filter(|op| op.is_on_memrefs(ir));
    let candidates: Vec<Structured> = ir.walk(root).filter_map(on_memrefs).collect();
    let loc = ir.loc(root);
    let b = &mut Builder::new(ir, scope, Point::Before(root), loc);
    let (mut ops, mut refused) = (Vec::new(), Vec::new());
    for op in candidates {
        let verdict = if is_idle { Err(NEEDS_O2.to_owned()) } else { check_order(b, &op) };
        match verdict {
            Ok(()) => ops.push(op),
            Err(reason) => {
                settings.remark(b, op.id, || format!("stays as loops: {reason}"));
                refused.push(op);
            }
        }
    }
    let groups = match settings.machine {
        Some(_) => fusion::groups(b, &ops),
        None => ops.iter().map(|op| Group::of(b, op)).collect(),
    };
    if settings.profiles {
        let alone: Vec<Group> = refused.iter().map(|op| Group::of(b, op)).collect();
        for group in groups.iter().chain(&alone) {
            profile::time(b, group);
        }
    }
    let mut packed = Packed::default();
    for group in &groups {
        if let Err(reason) = replace(b, group, settings, &mut packed) {
            let anchor = group.anchor.op.id;
            for op in group.stages().map(|stage| stage.op.id).filter(|&op| op == anchor || !is_part_of(b, op, anchor)) {
                settings.remark(b, op, || format!("stays as loops: {reason}"));
            }
        }
    }
    if ir.ops_made() > mark {
        for op in ir.pre_order(root).into_iter().skip(1).rev() {
            if !ir.is_erased(op) && ir.is_dead(op) {
                ir.erase_op(op);
            }
        }
        eliminate_common_subexpressions(ir);
    }
}

/// Whether the iterations of `op` may run in a kernel's order.
fn check_order(ir: &Body, op: &Structured) -> Verdict {
    suitability::can_reorder(ir, op)?;
    if !Group::of(ir, op).keeps_order(ir) {
        return Err(OVERLAPS.to_owned());
    }
    Ok(())
}

/// Whether the graph optimiser made both ops from one, which gets one remark.
fn is_part_of(ir: &Body, op: Op, anchor: Op) -> bool {
    ir.loc(op) == ir.loc(anchor)
}

/// Puts a kernel where the last op of `group` is. The error says why there is none.
fn replace(b: &mut Builder<'_>, group: &Group, settings: &Settings, packed: &mut Packed) -> Verdict {
    suitability::is_large_enough(b, &group.anchor.op)?;
    let ops = group.ops_in_order(b);
    let (anchor, last) = (group.anchor.op.id, ops[ops.len() - 1]);
    let between = std::iter::successors(Some(ops[0]), |&op| b.next_op(op)).take_while(|&op| op != last);
    let frees: Vec<Op> = between.filter(|&op| b.is::<Dealloc>(op)).collect();
    (b.point, b.loc) = (Point::Before(last), b.loc(anchor));

    let reorders = settings.reorders && ops.iter().all(|&op| b.attr(op, IN_ORDER).is_none());
    let mut nest = Nest::read(b, group, reorders)?;
    let threads = if parallel::is_in_parallel_loop(b, anchor) { 1 } else { settings.threads.into() };
    let method = Method::choose(b, &mut nest, settings, threads)?;
    let nest = &nest;
    let is_proved = !group.is_fused() && b.attr(anchor, INDEPENDENT).is_some();
    let is_safe = if is_proved { Flag::TRUE } else { overlap::is_safe(b, nest) };
    if is_safe == Flag::FALSE {
        return Err(if nest.extents.contains(&Mixed::ZERO) { "it has no iterations" } else { OVERLAPS }.to_owned());
    }
    settings.remark(b, anchor, || format!("is {}", method.describe(nest)));
    for &op in ops.iter().filter(|&&op| op != anchor && !is_part_of(b, op, anchor)) {
        settings.remark(b, op, || format!("is fused into '{}'", source_name(b, anchor)));
    }

    for free in frees {
        let after = b.after(last);
        b.insert(free, after);
    }
    let constants = method.pack_constants(b, nest, packed);
    let iterations = nest.loops().fold(1_i64, |count, along| count.saturating_mul(nest.likely_extent(along)));
    let call = |b: &mut Builder<'_>| {
        outlining::call_kernel(b, iterations >= LEAST_ITERATIONS_APART, |b| method.build(b, nest, &constants, threads));
        []
    };
    let Flag::Dynamic(is_taken) = method.pays(b, nest).and(b, is_safe) else {
        call(b);
        for op in ops {
            b.erase_op(op);
        }
        return Ok(());
    };
    let choice = scf::build_if_else(b, is_taken, &[], call, |_| []);
    let otherwise = Point::Before(scf::terminator(b, choice.else_region));
    for op in ops {
        b.insert(op, otherwise);
    }
    Ok(())
}

//! Moving ops that give the same results in every iteration out of their loop.

use std::collections::VecDeque;

use foldhash::HashSet;
use terrace_ir::{Body, Effects, Op, Point, Region, Traits, Value};

use crate::{LoopLike, PassInfo, is_pure, may_trap, on_each_body};

pub(super) static PASS: PassInfo =
    PassInfo::new("loop-invariant-code-motion", "Move what is the same in every iteration out of loops", |_, _| {
        Ok(on_each_body(|ir, _| {
            hoist_invariants(ir);
            Ok(())
        }))
    });

fn hoist_invariants(ir: &mut Body) {
    for op in ir.post_order(ir.root()) {
        let Some(looping) = LoopLike::of(ir, op) else { continue };
        let mut is_entered = (looping.is_entered)(ir, op);
        for region in ir.regions(op).to_vec() {
            let certain = if is_entered { certain_ops(ir, region) } else { HashSet::default() };
            hoist_from(ir, op, region, &certain);
            is_entered = false;
        }
    }
}

/// The ops that run whenever `region` does, before anything that could be observed or could stop the program.
fn certain_ops(ir: &Body, region: Region) -> HashSet<Op> {
    let is_silent = |&op: &Op| is_pure(ir, op) || ir.regions(op).is_empty() && ir.has_only_effects(op, Effects::READ);
    ir.entry(region).into_iter().flat_map(|block| ir.ops(block)).take_while(is_silent).collect()
}

/// An op that may trap moves only if it is `certain` to run anyway.
fn hoist_from(ir: &mut Body, owner: Op, region: Region, certain: &HashSet<Op>) {
    let mut worklist: VecDeque<Op> = ir.blocks(region).flat_map(|block| ir.ops(block)).collect();
    while let Some(op) = worklist.pop_front() {
        // A value that `op` or an op inside it uses varies only if the loop's region itself defines it.
        let varies = |&value: &Value| ir.def_block(value).and_then(|block| ir.block_region(block)) == Some(region);
        if ir.region_of(op) == Some(region)
            && !ir.kind(op).has(Traits::Terminator)
            && !ir.walk(op).any(|inner| ir.operands(inner).iter().any(varies))
            && is_pure(ir, op)
            && (certain.contains(&op) || !may_trap(ir, op))
        {
            ir.insert(op, Point::Before(owner));
            let users = ir.results(op).iter().flat_map(|&result| ir.users(result));
            worklist.extend(users.filter(|&user| ir.region_of(user) == Some(region)));
        }
    }
}

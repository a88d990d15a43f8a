//! Moving ops that give the same results in every iteration out of their loop.

use std::collections::VecDeque;

use terrace_ir::{Body, Op, Point, Region, Traits, Value};

use crate::{PassInfo, on_each_body};

pub(super) static PASS: PassInfo =
    PassInfo::new("loop-invariant-code-motion", "Move what is the same in every iteration out of loops", |_, _| {
        Ok(on_each_body(|ir, _| {
            hoist_invariants(ir);
            Ok(())
        }))
    });

/// Offered by an op whose regions run again and again.
pub struct Loop;

/// Offered by a dialect: whether an op that lacks the trait `Speculatable` ends normally all the same,
/// given its operands, and given that the ops inside it do.
pub struct Speculation(pub fn(&Body, Op) -> bool);

/// Whether `op` has no effects, and may run where the program would not have run it.
pub fn is_pure(ir: &Body, op: Op) -> bool {
    is_speculatable(ir, op) && ir.is_effect_free(op)
}

fn is_speculatable(ir: &Body, op: Op) -> bool {
    let kind = ir.kind(op);
    let mut inside = ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).flat_map(|block| ir.ops(block));
    kind.has(Traits::Speculatable)
        || kind.dialect().interface::<Speculation>().is_some_and(|speculation| speculation.0(ir, op))
            && inside.all(|inner| is_speculatable(ir, inner))
}

fn hoist_invariants(ir: &mut Body) {
    for op in ir.post_order(ir.root()) {
        if ir.kind(op).interface::<Loop>().is_some() {
            ir.regions(op).to_vec().into_iter().for_each(|region| hoist_from(ir, op, region));
        }
    }
}

fn hoist_from(ir: &mut Body, owner: Op, region: Region) {
    let mut worklist: VecDeque<Op> = ir.blocks(region).flat_map(|block| ir.ops(block)).collect();
    while let Some(op) = worklist.pop_front() {
        // A value that `op` or an op inside it uses varies only if the loop's region itself defines it.
        let varies = |&value: &Value| ir.def_block(value).and_then(|block| ir.block_region(block)) == Some(region);
        if ir.region_of(op) == Some(region)
            && !ir.kind(op).has(Traits::Terminator)
            && !ir.walk(op).any(|inner| ir.operands(inner).iter().any(varies))
            && is_pure(ir, op)
        {
            ir.insert(op, Point::Before(owner));
            let users = ir.results(op).iter().flat_map(|&result| ir.users(result));
            worklist.extend(users.filter(|&user| ir.region_of(user) == Some(region)));
        }
    }
}

//! OpenMP's `workshare`. The threads share each statement that is one independent loop, and one thread does the rest.

use terrace_fir::ops::{self as fir, DoLoop};
use terrace_ir::{Attr, Block, Body, Builder, Op, Point, Type};
use terrace_lower::support::Require;
use terrace_omp::ops::{self as omp, LoopNest, Single, Workshare};

/// Marks a loop in a `workshare` whose iterations are independent.
const INDEPENDENT: &str = "hlfir.independent";

pub fn is_inside(ir: &Body, op: Op) -> bool {
    ir.may_use("omp") && ir.ancestors(op).any(|outer| ir.is::<Workshare>(outer))
}

/// Says that the iterations of the loop that was just built are independent.
pub fn offer_last_loop(b: &mut Builder<'_>) {
    let last = match b.point {
        Point::Before(next) => b.prev_op(next),
        _ => b.last_op(b.block()),
    };
    if let Some(last) = last.filter(|&last| b.is::<DoLoop>(last) && is_inside(b, last)) {
        b.set_attr(last, INDEPENDENT, Some(Attr::unit()));
    }
}

/// The ops of `block`, but for its terminator, in the shortest runs that no value leaves.
fn statements(ir: &Body, block: Block) -> Vec<Vec<Op>> {
    let (mut statements, mut reach): (Vec<Vec<Op>>, Option<Op>) = (Vec::new(), None);
    for op in ir.ops(block).filter(|&op| ir.next_op(op).is_some()) {
        match statements.last_mut().filter(|_| reach.is_some_and(|reach| !ir.comes_before(reach, op))) {
            Some(statement) => statement.push(op),
            None => statements.push(vec![op]),
        }
        let users = ir.results(op).iter().flat_map(|&result| ir.users(result));
        for user in users.filter_map(|user| super::fusion::beside(ir, op, user)) {
            reach = Some(reach.filter(|&reach| ir.comes_before(user, reach)).unwrap_or(user));
        }
    }
    statements
}

/// The loop that ends `statement`, if each thread can do all that comes before it. A temporary on the stack is one
/// thread's own, so it may have what only that thread wrote.
fn shared_loop(ir: &Body, statement: &[Op]) -> Option<DoLoop> {
    let (&last, before) = statement.split_last()?;
    let is_repeatable = |&op: &Op| ir.is::<fir::Load>(op) || ir.is::<Require>(op) || ir.is_effect_free(op);
    let uses_temporary = |op| ir.operands(op).iter().any(|&operand| ir.producer::<fir::Alloca>(operand).is_some());
    let is_shared = ir.attr(last, INDEPENDENT).is_some()
        && before.iter().all(is_repeatable)
        && !statement.iter().any(|&op| ir.walk(op).any(uses_temporary));
    ir.view::<DoLoop>(last).filter(|_| is_shared)
}

fn single(b: &mut Builder<'_>) -> Single {
    omp::single(b, &[], &[], &[], &[])
}

/// Has one thread do `ops`, while the others wait.
fn run_once(b: &mut Builder<'_>, ops: &[Op]) {
    let Some(&first) = ops.first() else { return };
    b.go_before(first);
    let construct = single(b);
    let end = b.fill(construct.body, &[], |b, _| omp::terminator(b).id);
    for &op in ops {
        b.insert(op, Point::Before(end));
    }
}

fn share(b: &mut Builder<'_>, op: &DoLoop) {
    b.go_before(op.id);
    // Each thread must have read the scalars of the statement before another writes an element.
    omp::barrier(b);
    let wrapper = omp::wsloop(b, &[], &[], &[], &[], &[], &[], None);
    let (end, index) = b.fill(wrapper.body, &[], |b, _| {
        let nest = omp::loop_nest(b, &[op.first, op.last, op.step]);
        b.set(nest.id, LoopNest::LOOP_INCLUSIVE, ());
        b.fill(nest.body, &[Type::INDEX], |b, index| (omp::yield_(b, &[]).id, index[0]))
    });
    let body = b.entry(op.body).expect("a loop has a body");
    let result = b.last_op(body).expect("a block has a terminator");
    b.erase_op(result);
    b.inline_block(body, Point::Before(end), &[index]);
    b.erase_op(op.id);
}

pub fn lower_all(b: &mut Builder<'_>) {
    let constructs: Vec<Workshare> = b.post_order(b.root()).into_iter().filter_map(|op| b.view(op)).collect();
    for op in constructs {
        let Some(block) = b.entry(op.body).filter(|_| b.has_one_block(op.body)) else {
            b.go_before(op.id);
            let construct = single(b);
            b.move_blocks(op.body, construct.body, None);
            b.erase_op(op.id);
            continue;
        };
        let mut serial = Vec::new();
        for statement in statements(b, block) {
            match shared_loop(b, &statement) {
                Some(nest) => {
                    run_once(b, &std::mem::take(&mut serial));
                    share(b, &nest);
                }
                None => serial.extend(statement),
            }
        }
        run_once(b, &serial);
        let end = b.last_op(block).expect("a block has a terminator");
        b.erase_op(end);
        b.inline_block(block, Point::Before(op.id), &[]);
        b.erase_op(op.id);
    }
}

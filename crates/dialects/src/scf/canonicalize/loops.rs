//! Simplifying `scf.for` and `scf.while`.

use foldhash::HashSet;
use terrace_ir::{Attr, Body, Dictionary, Op, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{does_nothing, editing, is_local, rebuild, region_holding, replace_with_region};
use crate::arith::{self, CmpI};
use crate::mixed::Mixed;
use crate::scf::trip_count::{Trips, trips};
use crate::scf::{Condition, For, If, While, block, take_yielded, yielded};

pub(super) const PATTERNS: &[Pattern] =
    patterns![remove_trivial_loop, condition_holds_in_body, repeated_comparison, align_arguments, move_if_into_body];

/// A loop is not needed if it runs at most once, or only yields values from outside.
fn remove_trivial_loop(op: For, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    match trips(rw, [op.lower, op.upper, op.step].map(Mixed::Dynamic), !op.is_unsigned)? {
        Trips::Zero => Some(rw.replace(op.id, op.inits)),
        Trips::One => Some(replace_with_region(op.id, op.body, &[&[op.lower], &op.inits[..]].concat(), rw)),
        Trips::Many => {
            let values = yielded(rw, op.body);
            let is_idle = does_nothing(rw, op.body) && !values.iter().any(|&value| is_local(rw, value, op.body));
            is_idle.then(|| rw.replace(op, values))
        }
    }
}

/// Each value that the condition forwards, with the argument that it becomes.
fn forwarded(ir: &Body, op: &While) -> impl Iterator<Item = (Value, Value)> + use<> {
    op.condition(ir).values.into_iter().zip(Values::from_slice(ir.entry_args(op.after)))
}

/// The condition is true wherever the body gets it.
fn condition_holds_in_body(op: While, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (condition, mut constant) = (op.condition(rw).condition, None);
    editing(rw, |rw| {
        for (value, argument) in forwarded(rw, &op) {
            if value == condition && rw.is_used(argument) {
                let known = *constant.get_or_insert_with(|| arith::constant(rw, Attr::bool(true)));
                rw.replace_all_uses(argument, known);
            }
        }
    })
}

/// In the body, the comparison that is the condition holds, and its inverse does not.
fn repeated_comparison(op: While, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let test = rw.producer::<CmpI>(op.condition(rw).condition)?;
    let sides = [test.lhs, test.rhs];
    editing(rw, |rw| {
        for (value, argument) in forwarded(rw, &op) {
            for side in (0..2).filter(|&side| sides[side] == value) {
                let users =
                    rw.users(argument).filter(|&user| rw.operands(user).get(1 - side) == Some(&sides[1 - side]));
                for again in users.filter_map(|user| rw.view::<CmpI>(user)).collect::<Vec<_>>() {
                    let holds = again.predicate == test.predicate;
                    if holds || again.predicate == test.predicate.inverse() {
                        let known = arith::constant(rw, Attr::bool(holds));
                        rw.replace_op(again.id, &[known]);
                    }
                }
            }
        }
    })
}

/// A condition that forwards the arguments of its block in another order forwards them in theirs.
fn align_arguments(op: While, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (end, arguments) = (op.condition(rw), Values::from_slice(rw.entry_args(op.before)));
    (end.values.len() == arguments.len() && end.values[..] != arguments[..]).then_some(())?;
    let position = |argument| end.values.iter().position(|value| value == argument);
    let order: Vec<usize> = arguments.iter().map(position).collect::<Option<_>>()?;
    let after = block(rw, op.after);
    let reordered: Values = order.iter().map(|&old| rw.args(after)[old]).collect();
    rw.set_args(after, &reordered);
    rw.set_field(end.id, Condition::VALUES, &arguments);
    let rebuilt = rebuild(op.id, &rw.types(&arguments), Dictionary::EMPTY, rw);
    let mut results = op.results;
    order.into_iter().zip(rw.results(rebuilt)).for_each(|(old, &new)| results[old] = new);
    Some(rw.replace(op.id, results))
}

/// An `scf.if` on the loop's condition, right before that is tested, belongs in the body.
fn move_if_into_body(op: While, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let end = op.condition(rw);
    let guarded = rw.view::<If>(rw.prev_op(end.id)?)?;
    (guarded.condition == end.condition && does_nothing(rw, guarded.else_region)).then_some(())?;

    // What the branch needs from the first region must now be forwarded too.
    let then_block = block(rw, guarded.then_region);
    let moved: Vec<Op> = rw.ops(then_block).flat_map(|inner| rw.post_order(inner)).collect();
    let mut seen = HashSet::default();
    let used = moved.iter().flat_map(|&inner| rw.operands(inner)).copied();
    let needed: Values = used.filter(|&value| is_local(rw, value, op.before) && seen.insert(value)).collect();
    let after = block(rw, op.after);
    for &value in &needed {
        let (ty, loc) = (rw.ty(value), rw.value_loc(value));
        let argument = rw.add_arg(after, ty, loc);
        rw.replace_uses_if(value, argument, |ir, site| {
            region_holding(ir, guarded.id, site.op) == Some(guarded.then_region)
        });
    }

    let (on_true, on_false) = (take_yielded(rw, guarded.then_region), yielded(rw, guarded.else_region));
    for (value, argument) in forwarded(rw, &op) {
        if let Some(position) = guarded.results.iter().position(|&result| result == value) {
            rw.replace_all_uses(argument, on_true[position]);
        }
    }
    let start = rw.start_of(after);
    rw.inline_block(then_block, start, &[]);
    rw.replace_op(guarded.id, &on_false);
    let values = [&op.condition(rw).values[..], &needed].concat();
    rw.set_field(end.id, Condition::VALUES, &values);
    let rebuilt = rebuild(op.id, &rw.types(&values), Dictionary::EMPTY, rw);
    let results = Values::from_slice(&rw.results(rebuilt)[..op.results.len()]);
    Some(rw.replace(op, results))
}

//! Straightening control flow.

use terrace_ir::{Block, Body, Definition, Op, Point, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{Assert, Br, Case, CondBr, Switch, br, cond_br, switch_on};
use crate::arith::{self, is_int};

pub(super) const PATTERNS: &[Pattern] = patterns![
    assertion_that_holds,
    merge_with_only_predecessor,
    skip_forwarding_block,
    constant_condition,
    skip_forwarding_arms,
    arms_to_one_block,
    condition_decided_by_predecessor,
    propagate_condition,
    avoid_unreachable_arm,
    switch_without_cases,
    drop_cases_like_default,
    constant_flag,
    skip_forwarding_cases,
    flag_decided_by_predecessor,
];

fn assertion_that_holds(op: Assert, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    is_int(rw, op.condition, 1).then(|| rw.erase(op))
}

/// Replaces the terminator `op` with a plain branch.
fn jump(rw: &mut Rewriter<'_>, op: Op, dest: Block, arguments: &[Value]) -> Rewritten {
    br(rw, dest, arguments);
    rw.erase(op)
}

/// The op of the one edge into `block`, and which of its successors that is.
fn only_edge(ir: &Body, block: Block) -> Option<terrace_ir::Use> {
    let mut edges = ir.edges_into(block);
    edges.next().filter(|_| edges.next().is_none())
}

fn merge_with_only_predecessor(op: Br, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let block = rw.block_of(op.id).filter(|&block| block != op.dest)?;
    only_edge(rw, op.dest)?;
    // In unreachable code, a block may pass its successor that one's own arguments.
    if op.arguments.iter().any(|&argument| rw.def_block(argument) == Some(op.dest)) {
        return None;
    }
    let erased = rw.erase(op.id);
    rw.inline_block(op.dest, Point::End(block), &op.arguments);
    Some(erased)
}

/// The branch that is all there is in `block`.
fn lone_branch(ir: &Body, block: Block) -> Option<Br> {
    ir.view(ir.first_op(block)?)
}

/// Where an edge really goes, if `dest` only branches on.
fn forwarded(ir: &Body, dest: Block, arguments: &[Value]) -> Option<(Block, Values)> {
    let branch = lone_branch(ir, dest)?;
    // The blocks that `dest` dominates may use its arguments too.
    if ir.args(dest).iter().any(|&argument| ir.users(argument).any(|user| user != branch.id)) {
        return None;
    }
    let mut seen = foldhash::HashSet::default();
    if std::iter::successors(Some(dest), |&block| lone_branch(ir, block).map(|branch| branch.dest))
        .take(64)
        .any(|block| !seen.insert(block))
    {
        return None;
    }
    let passed = |&value: &Value| match ir.definition(value) {
        Definition::Argument(block, index) if block == dest => arguments[index],
        _ => value,
    };
    Some((branch.dest, branch.arguments.iter().map(passed).collect()))
}

/// Moves an edge past a block that only branches on. Returns whether it did.
fn forward(ir: &Body, dest: &mut Block, arguments: &mut Values) -> bool {
    forwarded(ir, *dest, arguments).map(|edge| (*dest, *arguments) = edge).is_some()
}

fn skip_forwarding_block(op: Br, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (dest, arguments) = forwarded(rw, op.dest, &op.arguments)?;
    Some(jump(rw, op.id, dest, &arguments))
}

fn take_arm(rw: &mut Rewriter<'_>, op: &CondBr, condition: bool) -> Rewritten {
    if condition {
        jump(rw, op.id, op.true_dest, &op.true_arguments)
    } else {
        jump(rw, op.id, op.false_dest, &op.false_arguments)
    }
}

fn constant_condition(op: CondBr, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let condition = rw.constant(op.condition)?.as_bool()?;
    Some(take_arm(rw, &op, condition))
}

fn avoid_unreachable_arm(op: CondBr, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_dead_end = |block| rw.first_op(block).is_some_and(|first| rw.is::<crate::ub::Unreachable>(first));
    let condition = [(op.true_dest, false), (op.false_dest, true)].into_iter().find(|arm| is_dead_end(arm.0))?.1;
    Some(take_arm(rw, &op, condition))
}

fn skip_forwarding_arms(mut op: CondBr, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    if !(forward(rw, &mut op.true_dest, &mut op.true_arguments)
        | forward(rw, &mut op.false_dest, &mut op.false_arguments))
    {
        return None;
    }
    let new = cond_br(rw, op.condition, op.true_dest, &op.true_arguments, op.false_dest, &op.false_arguments);
    op.branch_weights.into_iter().for_each(|weights| rw.set(new.id, CondBr::BRANCH_WEIGHTS, weights));
    Some(rw.erase(op))
}

/// Both arms to one block are a plain branch, with selects where the arguments differ.
fn arms_to_one_block(op: CondBr, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_only_predecessor = || rw.edges_into(op.true_dest).all(|edge| edge.op == op.id);
    if op.true_dest != op.false_dest || !(op.true_arguments == op.false_arguments || is_only_predecessor()) {
        return None;
    }
    let merge = |(&a, &b): (&Value, &Value)| if a == b { a } else { arith::select(rw, op.condition, a, b) };
    let arguments: Values = op.true_arguments.iter().zip(&op.false_arguments).map(merge).collect();
    Some(jump(rw, op.id, op.true_dest, &arguments))
}

fn condition_decided_by_predecessor(op: CondBr, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let edge = only_edge(rw, rw.block_of(op.id)?)?;
    rw.view::<CondBr>(edge.op).filter(|earlier| earlier.condition == op.condition)?;
    Some(take_arm(rw, &op, edge.index == 0))
}

/// In a block that only one arm reaches, the condition is a constant.
fn propagate_condition(op: CondBr, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let changes = rw.changes();
    for (dest, known) in [(op.true_dest, 1), (op.false_dest, 0)] {
        let is_inside = |ir: &Body, user: Op| ir.block_of(user) == Some(dest);
        if only_edge(rw, dest).is_some() && rw.ops(dest).any(|inner| rw.operands(inner).contains(&op.condition)) {
            let constant = arith::number(rw, Type::I1, known);
            rw.replace_uses_if(op.condition, constant, |ir, site| is_inside(ir, site.op));
        }
    }
    (rw.changes() != changes).then(|| rw.edited())
}

fn switch_without_cases(op: Switch, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    op.case_dests.is_empty().then(|| jump(rw, op.id, op.default, &op.default_arguments))
}

/// Rebuilds the switch with only the cases that `keep` accepts, unless that is all of them.
fn retain_cases(rw: &mut Rewriter<'_>, op: Switch, keep: impl FnMut(&Case) -> bool) -> Option<Rewritten> {
    let cases: Vec<Case> = op.cases().into_iter().filter(keep).collect();
    (cases.len() < op.case_dests.len()).then(|| switch_on(rw, op.flag, op.default, &op.default_arguments, &cases))?;
    Some(rw.erase(op))
}

fn drop_cases_like_default(op: Switch, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let default = (op.default, op.default_arguments.clone());
    retain_cases(rw, op, |case| (case.dest, &case.arguments) != (default.0, &default.1))
}

fn take_case(rw: &mut Rewriter<'_>, op: &Switch, value: &terrace_ir::Int) -> Rewritten {
    match op.cases().into_iter().find(|case| case.value == *value) {
        Some(case) => jump(rw, op.id, case.dest, &case.arguments),
        None => jump(rw, op.id, op.default, &op.default_arguments),
    }
}

fn constant_flag(op: Switch, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let flag = rw.constant_int(op.flag)?;
    Some(take_case(rw, &op, &flag))
}

fn skip_forwarding_cases(mut op: Switch, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let mut cases = op.cases();
    let edges = cases
        .iter_mut()
        .map(|case| (&mut case.dest, &mut case.arguments))
        .chain([(&mut op.default, &mut op.default_arguments)]);
    let moved = edges.map(|(dest, arguments)| forward(rw, dest, arguments)).filter(|&moved| moved).count();
    (moved > 0).then(|| switch_on(rw, op.flag, op.default, &op.default_arguments, &cases))?;
    Some(rw.erase(op))
}

/// After a switch on the same flag, the value is known, or at least what it is not.
fn flag_decided_by_predecessor(op: Switch, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let edge = only_edge(rw, rw.block_of(op.id)?)?;
    let earlier = rw.view::<Switch>(edge.op).filter(|earlier| earlier.flag == op.flag)?.cases();
    if let Some(case) = edge.index.checked_sub(1) {
        return Some(take_case(rw, &op, &earlier[case].value));
    }
    let excluded: foldhash::HashSet<_> = earlier.into_iter().map(|case| case.value).collect();
    retain_cases(rw, op, |case| !excluded.contains(&case.value))
}

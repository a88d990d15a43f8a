//! Simplifying `scf.if`, `scf.index_switch` and `scf.execute_region`.

use terrace_ir::{Attr, Body, Dictionary, Point, Region, Traits, Type, Use, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{does_nothing, editing, is_local, only_op, rebuild, region_holding, replace_with_region};
use crate::arith;
use crate::poison::may_be_poison;
use crate::scf::branches::{is_true, negated};
use crate::scf::{self, ExecuteRegion, If, IndexSwitch, block, terminator, yielded};

pub(super) const PATTERNS: &[Pattern] = patterns![
    inline_single_block,
    inline_blocks,
    merge_adjacent_ifs,
    merge_nested_ifs,
    propagate_condition,
    select_outside_values,
    remove_empty_else,
    take_known_branch,
    yield_condition,
    take_known_case
];

fn inline_single_block(op: ExecuteRegion, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let yields = rw.has_one_block(op.body) && scf::yields_of(rw, op.id).next().is_some();
    (yields && !op.no_inline).then(|| replace_with_region(op.id, op.body, &[], rw))
}

/// Where the region around it may have many blocks, `scf.execute_region` is not needed.
fn inline_blocks(op: ExecuteRegion, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let parent = rw.parent(op.id).filter(|_| !op.no_inline)?;
    (rw.kind(parent).has(Traits::Function) || rw.is::<ExecuteRegion>(parent)).then(|| {
        let results = op.inline(rw);
        rw.replace(op, results)
    })
}

/// Moves the ops of `from` to the end of `to`, which then yields the values of both.
fn append_branch(to: Region, from: Region, rw: &mut Rewriter<'_>) {
    let Some(source) = rw.entry(from) else { return };
    let Some(target) = rw.entry(to) else { return rw.move_blocks(from, to, None) };
    let ends = [terminator(rw, to), terminator(rw, from)];
    let values = ends.map(|end| rw.operands(end)).concat();
    rw.inline_block(source, Point::End(target), &[]);
    rw.at(Point::End(target), |b| scf::yield_(b, &values));
    ends.into_iter().for_each(|end| rw.erase_op(end));
}

/// Two in a row with the same condition, or with opposite ones, become one.
fn merge_adjacent_ifs(op: If, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let first = rw.view::<If>(rw.prev_op(op.id)?)?;
    let is_opposite = |a: &If, b: &If| negated(rw, a.condition) == Some(b.condition);
    let (on_true, on_false) = if is_opposite(&op, &first) || is_opposite(&first, &op) {
        (op.else_region, op.then_region)
    } else {
        (op.condition == first.condition).then_some((op.then_region, op.else_region))?
    };
    for (earlier, later) in [(first.then_region, on_true), (first.else_region, on_false)] {
        for (&result, value) in first.results.iter().zip(yielded(rw, earlier)) {
            rw.replace_uses_if(result, value, |ir, site| region_holding(ir, op.id, site.op) == Some(later));
        }
    }
    let types = [rw.result_types(first.id), rw.result_types(op.id)].concat();
    let merged = scf::if_(rw, first.condition, &types);
    for (to, parts) in
        [(merged.then_region, [first.then_region, on_true]), (merged.else_region, [first.else_region, on_false])]
    {
        parts.into_iter().for_each(|from| append_branch(to, from, rw));
    }
    let (earlier, later) = merged.results.split_at(first.results.len());
    rw.replace_op(first.id, earlier);
    Some(rw.replace(op, later))
}

/// `if (a) { if (b) X }` becomes `if (a and b) X`.
fn merge_nested_ifs(op: If, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.view::<If>(only_op(rw, op.then_region)?)?;
    (does_nothing(rw, op.else_region) && does_nothing(rw, inner.else_region)).then_some(())?;
    let (mut on_true, on_false) = (yielded(rw, op.then_region), yielded(rw, op.else_region));
    let (inner_true, inner_false) = (yielded(rw, inner.then_region), yielded(rw, inner.else_region));
    // A value from outside depends on the outer condition alone.
    let mut selected = Vec::new();
    for (index, value) in on_true.iter_mut().enumerate() {
        match inner.results.iter().position(|result| result == value) {
            Some(position) if inner_false[position] == on_false[index] => *value = inner_true[position],
            Some(_) => return None,
            None => selected.push(index),
        }
    }
    // Where the outer condition is false, the inner one may be poison, which `andi` would pass on.
    let both = if may_be_poison(rw, inner.condition, op.id) {
        let no = arith::constant(rw, Attr::bool(false));
        arith::select(rw, op.condition, inner.condition, no)
    } else {
        arith::andi(rw, op.condition, inner.condition)
    };
    let types = rw.types(&op.results);
    let merged = scf::if_(rw, both, &types);
    let mut results = merged.results;
    for index in selected {
        results[index] =
            rw.at(Point::Before(merged.id), |b| arith::select(b, op.condition, on_true[index], on_false[index]));
    }
    let then_block = rw.append_block(merged.then_region, &[]);
    let (source, end) = (block(rw, inner.then_region), terminator(rw, inner.then_region));
    rw.inline_block(source, Point::End(then_block), &[]);
    rw.set_operands(end, &on_true);
    if !on_false.is_empty() {
        rw.fill(merged.else_region, &[], |b, _| scf::yield_(b, &on_false));
    }
    Some(rw.replace(op, results))
}

/// The uses of the condition inside the branches, the newest or the last first.
fn inner_uses_of_condition(op: &If, ir: &Body) -> Vec<Use> {
    // Search the shorter list: many ops may share a condition, and a branch may be huge.
    const FEW_USES: usize = 64;
    let inside = || ir.walk(op.id).skip(1);
    let mut spare_uses = ir.users(op.condition).skip(FEW_USES).peekable();
    if spare_uses.peek().is_none() || inside().any(|_| spare_uses.next().is_none()) {
        return ir.uses(op.condition).filter(|site| site.op != op.id && ir.contains(op.id, site.op)).collect();
    }
    let operands = inside().flat_map(|op| (0..ir.operands(op).len()).map(move |index| Use { op, index }));
    let mut sites: Vec<Use> = operands.filter(|site| ir.operands(site.op)[site.index] == op.condition).collect();
    sites.reverse();
    sites
}

/// Inside a branch, the condition is known.
fn propagate_condition(op: If, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    rw.constant(op.condition).is_none().then_some(())?;
    let mut constants = [None; 2];
    editing(rw, |rw| {
        for site in inner_uses_of_condition(&op, rw) {
            let holds = region_holding(rw, op.id, site.op) == Some(op.then_region);
            let known = *constants[usize::from(holds)].get_or_insert_with(|| arith::constant(rw, Attr::bool(holds)));
            rw.set_operand(site.op, site.index, known);
        }
    })
}

/// A result that neither branch computes becomes a select.
fn select_outside_values(op: If, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let pairs: Vec<(Value, Value)> = yielded(rw, op.then_region).into_iter().zip(yielded(rw, op.else_region)).collect();
    let is_computed = |&(a, b): &(Value, Value)| is_local(rw, a, op.then_region) || is_local(rw, b, op.else_region);
    let computed: Vec<bool> = pairs.iter().map(is_computed).collect();
    computed.contains(&false).then_some(())?;
    let (on_true, on_false): (Values, Values) = pairs.iter().copied().filter(is_computed).unzip();
    let rebuilt = rebuild(op.id, &rw.types(&on_true), Dictionary::EMPTY, rw);
    rw.go_before(rebuilt);
    let mut kept = Values::from_slice(rw.results(rebuilt)).into_iter();
    let result = |((a, b), computed)| match computed {
        true => kept.next(),
        false if a == b => Some(a),
        false => Some(arith::select(rw, op.condition, a, b)),
    };
    let results: Values = pairs.into_iter().zip(computed).filter_map(result).collect();
    for (index, values) in [on_true, on_false].iter().enumerate() {
        let end = terminator(rw, rw.regions(rebuilt)[index]);
        rw.set_operands(end, values);
    }
    Some(rw.replace(op, results))
}

fn remove_empty_else(op: If, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let empty = rw.entry(op.else_region).filter(|_| op.results.is_empty() && does_nothing(rw, op.else_region))?;
    rw.erase_block(empty);
    rebuild(op.id, &[], rw.attrs(op.id), rw);
    Some(rw.erase(op))
}

fn take_known_branch(op: If, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let taken = if is_true(rw, op.condition)? { op.then_region } else { op.else_region };
    Some(if rw.entry(taken).is_some() { replace_with_region(op.id, taken, &[], rw) } else { rw.erase(op) })
}

/// A result that is true from one branch and false from the other is the condition, or its negation.
fn yield_condition(op: If, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let pairs = yielded(rw, op.then_region).into_iter().zip(yielded(rw, op.else_region));
    editing(rw, |rw| {
        for (&result, (on_true, on_false)) in op.results.iter().zip(pairs) {
            let same = match is_true(rw, on_true).zip(is_true(rw, on_false)) {
                _ if !rw.is_used(result) => continue,
                _ if on_true == on_false => on_true,
                Some((true, false)) => op.condition,
                Some((false, true)) => {
                    let one = arith::number(rw, Type::I1, 1);
                    arith::xori(rw, op.condition, one)
                }
                _ => continue,
            };
            rw.replace_all_uses(result, same);
        }
    })
}

fn take_known_case(op: IndexSwitch, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let selector = rw.constant_i64(op.selector)?;
    let taken =
        op.cases.iter().position(|&case| case == selector).map_or(op.default_region, |case| op.case_regions[case]);
    Some(replace_with_region(op.id, taken, &[], rw))
}

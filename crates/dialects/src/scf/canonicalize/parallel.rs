//! Simplifying `scf.parallel` and `scf.forall`.

use terrace_ir::{Body, Dictionary, Point, Region, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{editing, only_op, rebuild, without};
use crate::mixed::{self, Mixed, MixedList};
use crate::scf::trip_count::{Trips, trips};
use crate::scf::{self, Forall, Parallel, block, inline_iteration, terminator};

pub(super) const PATTERNS: &[Pattern] = patterns![
    drop_parallel_dimensions,
    merge_nested_parallels,
    make_bounds_static,
    drop_idle_outputs,
    drop_forall_dimensions,
    replace_constant_counters
];

fn trips_by_dimension(ir: &Body, grid: &[MixedList; 3]) -> Vec<Option<Trips>> {
    (0..grid[0].len()).map(|dimension| trips(ir, grid.each_ref().map(|list| list[dimension]), true)).collect()
}

fn runs_once(trips: &[Option<Trips>]) -> Vec<bool> {
    trips.iter().map(|&trips| trips == Some(Trips::One)).collect()
}

/// Removes the `dropped` arguments of a body, and gives their uses to the matching `values`.
fn drop_arguments(body: Region, dropped: &[bool], values: &[Mixed], rw: &mut Rewriter<'_>) {
    let block = block(rw, body);
    let arguments = Values::from_slice(rw.args(block));
    let mut kept = Values::new();
    for (index, argument) in arguments.into_iter().enumerate() {
        if dropped.get(index) == Some(&true) {
            let value = values[index].to_value(rw);
            rw.replace_all_uses(argument, value);
        } else {
            kept.push(argument);
        }
    }
    rw.set_args(block, &kept);
}

/// A dimension with one point goes, and one with none takes the loop with it.
fn drop_parallel_dimensions(op: Parallel, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let lists = [&op.lower, &op.upper, &op.steps];
    let grid = lists.map(|list| list.iter().copied().map(Mixed::Dynamic).collect());
    let trips = trips_by_dimension(rw, &grid);
    if trips.contains(&Some(Trips::Zero)) {
        return Some(rw.replace(op.id, op.inits));
    }
    let single = Some(runs_once(&trips)).filter(|single| single.contains(&true))?;
    if !single.contains(&false) {
        let results = inline_iteration(rw, op.body, Point::Before(op.id), &op.lower, &op.inits);
        return Some(rw.replace(op, results));
    }
    drop_arguments(op.body, &single, &grid[0], rw);
    let ([lower, upper, steps], types) = (lists.map(|list| without(list, &single)), rw.types(&op.results));
    let smaller = scf::parallel(rw, &lower, &upper, &steps, &op.inits, &types);
    rw.move_blocks(op.body, smaller.body, None);
    Some(rw.replace(op, smaller.results))
}

/// A loop that holds only another, whose bounds do not depend on it, joins that one.
fn merge_nested_parallels(op: Parallel, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.view::<Parallel>(only_op(rw, op.body)?)?;
    let counters = Values::from_slice(rw.entry_args(op.body));
    let is_rectangular = !rw.operands(inner.id).iter().any(|bound| counters.contains(bound));
    (is_rectangular && op.inits.is_empty() && inner.inits.is_empty()).then_some(())?;
    let [lower, upper, steps] = [(&op.lower, &inner.lower), (&op.upper, &inner.upper), (&op.steps, &inner.steps)]
        .map(|(outer, inner)| [&outer[..], inner].concat());
    let (merged, types) = (scf::parallel(rw, &lower, &upper, &steps, &[], &[]), rw.types(&steps));
    let (source, target) = (block(rw, inner.body), rw.append_block(merged.body, &types));
    let all = Values::from_slice(rw.args(target));
    counters.iter().zip(&all).for_each(|(&old, &new)| rw.replace_all_uses(old, new));
    rw.inline_block(source, Point::End(target), &all[counters.len()..]);
    Some(rw.erase(op))
}

fn set_grid(op: &Forall, grid: [&[Mixed]; 3], ir: &mut Body) {
    let fields = [
        (Forall::STATIC_LOWER, Forall::DYNAMIC_LOWER),
        (Forall::STATIC_UPPER, Forall::DYNAMIC_UPPER),
        (Forall::STATIC_STEPS, Forall::DYNAMIC_STEPS),
    ];
    for ((fixed, dynamic), list) in fields.into_iter().zip(grid) {
        let (numbers, values) = mixed::split(list);
        ir.set(op, fixed, &numbers);
        ir.set_field(op.id, dynamic, &values);
    }
}

fn make_bounds_static(op: Forall, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let folded = op.grid().map(|list| list.iter().map(|entry| entry.folded(rw)).collect::<MixedList>());
    (folded != op.grid()).then(|| {
        set_grid(&op, folded.each_ref().map(|list| &list[..]), rw);
        rw.edited()
    })
}

/// A tensor is not shared if no thread updates it, or if nothing uses the outcome.
fn drop_idle_outputs(op: Forall, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let updates: Vec<_> = op.updates(rw).collect();
    let is_idle = |(index, &result)| !rw.is_used(result) || !updates.iter().any(|update| update.output == index);
    let idle: Vec<bool> = op.results.iter().enumerate().map(is_idle).collect();
    idle.contains(&true).then_some(())?;
    updates.iter().filter(|update| idle[update.output]).for_each(|update| rw.erase_op(update.op));
    let (dropped, values): (Vec<bool>, MixedList) = (op.grid()[0].iter().map(|&lower| (false, lower)))
        .chain(idle.iter().zip(&op.outputs).map(|(&idle, &output)| (idle, output.into())))
        .unzip();
    drop_arguments(op.body, &dropped, &values, rw);
    let outputs = without(&op.outputs, &idle);
    rw.set_field(op.id, Forall::OUTPUTS, &outputs);
    let rebuilt = rebuild(op.id, &rw.types(&outputs), Dictionary::EMPTY, rw);
    let mut kept = rw.results(rebuilt).iter();
    let result = |(output, idle)| if idle { Some(output) } else { kept.next() };
    let results: Values = op.outputs.iter().zip(idle).filter_map(result).copied().collect();
    Some(rw.replace(op, results))
}

/// As for `scf.parallel`, unless the dimensions are mapped to processors.
fn drop_forall_dimensions(op: Forall, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    op.mapping.unwrap_or_default().is_empty().then_some(())?;
    let grid = op.grid();
    let trips = trips_by_dimension(rw, &grid);
    if trips.contains(&Some(Trips::Zero)) {
        return Some(rw.replace(op.id, op.outputs));
    }
    let single = runs_once(&trips);
    if !single.contains(&false) {
        let counters: Values = grid[0].iter().map(|lower| lower.to_value(rw)).collect();
        let results = inline_thread(&op, &counters, rw);
        return Some(rw.replace(op, results));
    }
    single.contains(&true).then_some(())?;
    drop_arguments(op.body, &single, &grid[0], rw);
    let smaller = grid.map(|list| without(&list, &single));
    set_grid(&op, smaller.each_ref().map(Vec::as_slice), rw);
    Some(rw.edited())
}

/// Puts the body before the loop as its only thread, and returns the updated tensors.
fn inline_thread(op: &Forall, counters: &[Value], rw: &mut Rewriter<'_>) -> Values {
    let updates: Vec<_> = op.updates(rw).collect();
    let (block, end) = (block(rw, op.body), terminator(rw, op.body));
    rw.inline_block(block, Point::Before(op.id), &[counters, &op.outputs].concat());
    let mut tensors = Values::from_slice(&op.outputs);
    for update in updates {
        tensors[update.output] = (update.how.sequential)(update.op, tensors[update.output], rw);
    }
    rw.erase_op(end);
    tensors
}

/// The induction variable of a dimension with one point is its lower bound.
fn replace_constant_counters(op: Forall, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let grid = op.grid();
    editing(rw, |rw| {
        for (dimension, single) in runs_once(&trips_by_dimension(rw, &grid)).into_iter().enumerate() {
            let counter = rw.entry_args(op.body)[dimension];
            if single && rw.is_used(counter) {
                let lower = grid[0][dimension].to_value(rw);
                rw.replace_all_uses(counter, lower);
            }
        }
    })
}

//! Building an op together with its regions. Each closure fills one region, and returns what that yields.

use terrace_ir::{Builder, Point, Region, Type, Types, Value, Values};
use terrace_rewrite::IntoValues;

use super::{For, If, Parallel, for_, if_, parallel, reduce, yield_};

/// The lower bound, the upper bound and the step of a loop.
pub type Bounds = [Value; 3];

fn fill_and_yield<R: IntoValues>(
    b: &mut Builder<'_>,
    region: Region,
    types: &[Type],
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> R,
) {
    b.fill(region, types, |b, arguments| {
        let values = body(b, arguments).into_values();
        yield_(b, &values);
    });
}

/// An `scf.for` with its region. `body` gets the induction variable and the carried values, and returns the next ones.
pub fn build_for<R: IntoValues>(
    b: &mut Builder<'_>,
    [lower, upper, step]: Bounds,
    inits: &[Value],
    body: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> R,
) -> For {
    let types: Types = [lower].iter().chain(inits).map(|&value| b.ty(value)).collect();
    let op = for_(b, lower, upper, step, inits, &types[1..]);
    fill_and_yield(b, op.body, &types, |b, arguments| body(b, arguments[0], &arguments[1..]));
    op
}

/// Builds an `scf.for` for each of `bounds`, the first outermost, and returns the final carried values.
/// `body` gets the induction variables and the carried values. With no bounds, it runs in place.
pub fn build_loop_nest<R: IntoValues>(
    b: &mut Builder<'_>,
    bounds: &[Bounds],
    inits: &[Value],
    body: impl FnOnce(&mut Builder<'_>, &[Value], &[Value]) -> R,
) -> Values {
    let (outside, mut carried, mut counters) = (b.point, Values::from_slice(inits), Values::new());
    let mut loops = Vec::with_capacity(bounds.len());
    for &[lower, upper, step] in bounds {
        let types: Types = [lower].iter().chain(&carried).map(|&value| b.ty(value)).collect();
        let op = for_(b, lower, upper, step, &carried, &types[1..]);
        let block = b.append_block(op.body, &types);
        counters.push(b.args(block)[0]);
        carried = b.args(block)[1..].into();
        b.point = Point::End(block);
        loops.push((block, op.results));
    }
    let mut values = body(b, &counters, &carried).into_values();
    for (block, results) in loops.into_iter().rev() {
        b.point = Point::End(block);
        yield_(b, &values);
        values = results.into_values();
    }
    b.point = outside;
    values
}

/// An `scf.if` with no results and no else region.
pub fn build_if(b: &mut Builder<'_>, condition: Value, then: impl FnOnce(&mut Builder<'_>)) -> If {
    let op = if_(b, condition, &[]);
    fill_and_yield(b, op.then_region, &[], |b, _| {
        then(b);
        []
    });
    op
}

/// An `scf.if` with both regions. Each closure returns what its region yields.
pub fn build_if_else<T: IntoValues, E: IntoValues>(
    b: &mut Builder<'_>,
    condition: Value,
    result_types: &[Type],
    then: impl FnOnce(&mut Builder<'_>) -> T,
    otherwise: impl FnOnce(&mut Builder<'_>) -> E,
) -> If {
    let op = if_(b, condition, result_types);
    fill_and_yield(b, op.then_region, &[], |b, _| then(b));
    fill_and_yield(b, op.else_region, &[], |b, _| otherwise(b));
    op
}

/// An `scf.parallel` with no reductions. `body` gets the induction variables.
pub fn build_parallel(
    b: &mut Builder<'_>,
    bounds: &[Bounds],
    body: impl FnOnce(&mut Builder<'_>, &[Value]),
) -> Parallel {
    let [lower, upper, steps]: [Values; 3] = std::array::from_fn(|part| bounds.iter().map(|all| all[part]).collect());
    let (op, types) = (parallel(b, &lower, &upper, &steps, &[], &[]), b.types(&steps));
    b.fill(op.body, &types, |b, counters| {
        body(b, counters);
        reduce(b, &[], 0);
    });
    op
}

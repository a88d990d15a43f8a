//! Affine loops and conditionals become those of `scf`.

use terrace_dialects::affine::{Extremum, For, If, Parallel, Yield};
use terrace_dialects::arith::{self, AtomicKind, IntPredicate};
use terrace_dialects::scf;
use terrace_ir::{Attr, Builder, Float, Point, Result, Type, Value, Values, bail, ensure};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::expand::{expand_expr, expand_extremum};

pub(super) fn lower_for(op: For, new: For, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let lower = expand_extremum(cx, &new.lower(), Extremum::Max)?;
    let upper = expand_extremum(cx, &new.upper(), Extremum::Min)?;
    let (step, types) = (arith::index(cx, op.step), cx.types(&op.results));
    let lowered = scf::for_(cx, lower, upper, step, &new.inits, &types);
    cx.move_blocks(op.body, lowered.body, None);
    Ok(cx.replace(op, &lowered.results))
}

/// Tests every constraint, with no branch between them.
pub(super) fn lower_if(op: If, new: If, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (constraints, zero, mut all) = (new.constraints(), arith::index(cx, 0), None);
    for (&constraint, &is_equality) in constraints.map.results().iter().zip(op.condition.equalities()) {
        let value = expand_expr(cx, constraint, &constraints)?;
        let holds = arith::cmpi(cx, if is_equality { IntPredicate::Eq } else { IntPredicate::Sge }, value, zero);
        all = Some(all.map_or(holds, |earlier| arith::andi(cx, earlier, holds)));
    }
    let (condition, types) = (all.unwrap_or_else(|| arith::number(cx, Type::I1, 1)), cx.types(&op.results));
    let lowered = scf::if_(cx, condition, &types);
    cx.move_blocks(op.then_region, lowered.then_region, None);
    cx.move_blocks(op.else_region, lowered.else_region, None);
    Ok(cx.replace(op, &lowered.results))
}

pub(super) fn lower_yield(op: Yield, new: Yield, cx: &mut Cx<'_>) -> Result<Rewritten> {
    scf::yield_(cx, &new.values);
    Ok(cx.erase(op))
}

type Combine = fn(&mut Builder<'_>, Value, Value) -> Value;

/// The result of a reduction of no values, and the op that combines two.
fn reduction(kind: AtomicKind, ty: Type) -> Result<(Attr, Combine)> {
    let number = |value| Attr::number(ty, value);
    Ok(match (kind, ty.as_float()) {
        (AtomicKind::AddF, _) => (number(0), arith::addf),
        (AtomicKind::MulF, _) => (number(1), arith::mulf),
        (AtomicKind::MaximumF, Some(float)) => (Attr::from_float(Float::infinity(float, true)), arith::maximumf),
        (AtomicKind::MinimumF, Some(float)) => (Attr::from_float(Float::infinity(float, false)), arith::minimumf),
        (AtomicKind::AddI, _) if ty.is_signless_int() => (number(0), arith::addi),
        (AtomicKind::MulI, _) if ty.is_signless_int() => (number(1), arith::muli),
        (AtomicKind::AndI, _) if ty.is_signless_int() => (number(-1), arith::andi),
        (AtomicKind::OrI, _) if ty.is_signless_int() => (number(0), arith::ori),
        _ => bail!("reducing '{ty}' with \"{}\" is not supported", kind.keyword()),
    })
}

/// The value that a float sum starts from: -0, since +0 would lose a sum of -0, or `zero` if the loop never runs.
fn start_of_sum(b: &mut Builder<'_>, zero: Value, lower: &[Value], upper: &[Value]) -> Value {
    let mut start = arith::negf(b, zero);
    for (&lower, &upper) in lower.iter().zip(upper) {
        let runs = arith::cmpi(b, IntPredicate::Slt, lower, upper);
        start = arith::select(b, runs, start, zero);
    }
    start
}

pub(super) fn lower_parallel(op: Parallel, new: Parallel, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ([lower_bounds, upper_bounds], steps, types) = (new.bounds(), op.step_sizes(), cx.types(&op.results));
    ensure!(!steps.is_empty(), "it has no dimension");
    ensure!(steps.iter().all(|&step| step > 0), "its steps must be positive");
    let reductions = op.reduction_kinds().into_iter().zip(&types).map(|(kind, &ty)| reduction(kind, ty));
    let reductions = reductions.collect::<Result<Vec<_>>>()?;
    let (mut lower, mut upper) = (Values::new(), Values::new());
    for (lower_bound, upper_bound) in lower_bounds.iter().zip(&upper_bounds) {
        lower.push(expand_extremum(cx, lower_bound, Extremum::Max)?);
        upper.push(expand_extremum(cx, upper_bound, Extremum::Min)?);
    }
    let steps: Values = steps.into_iter().map(|step| arith::index(cx, step)).collect();
    let mut inits = Values::new();
    for (kind, &(neutral, _)) in op.reduction_kinds().into_iter().zip(&reductions) {
        let mut init = arith::constant(cx, neutral);
        if kind == AtomicKind::AddF && !cx.scope.options.follows_upstream {
            init = start_of_sum(cx, init, &lower, &upper);
        }
        inits.push(init);
    }
    let lowered = scf::parallel(cx, &lower, &upper, &steps, &inits, &types);
    cx.move_blocks(op.body, lowered.body, None);

    let values = scf::take_yielded(cx, lowered.body);
    cx.point = Point::End(scf::block(cx, lowered.body));
    let reduce = scf::reduce(cx, &values, values.len());
    for ((&region, ty), (_, combine)) in reduce.reductions.iter().zip(types).zip(reductions) {
        cx.fill(region, &[ty, ty], |b, pair| {
            let combined = combine(b, pair[0], pair[1]);
            scf::reduce_return(b, combined);
        });
    }
    Ok(cx.replace(op, &lowered.results))
}

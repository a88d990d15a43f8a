//! The rules for loops and their wrappers.

use terrace_ir::{Op, Result, Verifier, bail, ensure};

use super::{check_composite, children, clauses, has_repeats, is_composite};
use crate::ops::{
    CanonicalLoop, Distribute, Loop, LoopNest, NewCli, Parallel, Simd, Taskloop, Tile, Workshare, WorkshareLoop,
    Wsloop, is_wrapper,
};

pub fn loop_nest(op: LoopNest, v: &Verifier<'_>) -> Result {
    let (variables, rank) = (v.entry_args(op.body), op.ranges.len() / 3);
    ensure!(rank > 0 && op.ranges.len() == 3 * rank, "needs at least one loop, with two bounds and a step for each");
    ensure!(variables.len() == rank, "its region must take one argument for each loop");
    ensure!(
        op.parts().iter().all(|part| v.types(part) == v.types(variables)),
        "each loop's range must have the type of its variable"
    );
    ensure!((1..=rank as i64).contains(&op.collapse_num_loops), "can collapse from 1 to {rank} loops");
    ensure!(op.tile_sizes.is_none_or(|sizes| sizes.len() <= rank), "has more tile sizes than loops");
    ensure!(v.parent(op.id).is_some_and(|parent| is_wrapper(v, parent)), "must be directly in a loop wrapper");
    Ok(())
}

pub fn wrapper(op: Op, v: &Verifier<'_>) -> Result {
    let [inner] = children(v, op)[..] else { bail!("must hold exactly one op") };
    let (wraps_another, parent) = (is_wrapper(v, inner), v.parent(op));
    ensure!(wraps_another || v.is::<LoopNest>(inner), "must hold an 'omp.loop_nest' or another loop wrapper");
    let is_wrapped = parent.is_some_and(|parent| is_wrapper(v, parent));
    if v.is::<Loop>(op) || v.is::<WorkshareLoop>(op) {
        ensure!(!wraps_another && !is_wrapped, "cannot be combined with another loop wrapper");
        return Ok(());
    }
    if v.is::<Simd>(op) {
        ensure!(!wraps_another, "must hold an 'omp.loop_nest' directly");
        return Ok(());
    }
    check_composite(op, wraps_another || (is_wrapped && v.is::<Wsloop>(op)), v)?;
    if v.is::<Distribute>(op) && v.is::<Wsloop>(inner) {
        let is_in_team = parent.is_some_and(|parent| v.is::<Parallel>(parent) && is_composite(v, parent));
        ensure!(is_in_team, "can hold an 'omp.wsloop' only directly in a composite 'omp.parallel'");
        return Ok(());
    }
    ensure!(!wraps_another || v.is::<Simd>(inner), "cannot hold an '{}'", v.kind(inner));
    Ok(())
}

pub fn simd(op: Simd, v: &Verifier<'_>) -> Result {
    clauses(op.id, v)?;
    ensure!(op.simdlen.zip(op.safelen).is_none_or(|(lanes, safe)| lanes <= safe), "'simdlen' cannot exceed 'safelen'");
    ensure!(!has_repeats(&op.aligned_vars) && !has_repeats(&op.nontemporal_vars), "has a variable twice in a clause");
    ensure!(op.alignments.into_iter().flatten().all(|it| it.as_i64() > Some(0)), "each alignment must be positive");
    check_composite(op.id, v.parent(op.id).is_some_and(|parent| is_wrapper(v, parent)), v)
}

pub fn distribute(op: Distribute, v: &Verifier<'_>) -> Result {
    ensure!(
        op.dist_schedule_static || op.dist_schedule_chunk_size.is_none(),
        "a chunk size needs 'dist_schedule_static'"
    );
    clauses(op.id, v)
}

pub fn taskloop(op: Taskloop, v: &Verifier<'_>) -> Result {
    ensure!(op.reduction_vars.is_empty() || !op.nogroup, "cannot have both a reduction and 'nogroup'");
    ensure!(
        op.reduction_vars.iter().all(|it| !op.in_reduction_vars.contains(it)),
        "has a variable in both 'reduction' and 'in_reduction'"
    );
    ensure!(op.grainsize.is_none() || op.num_tasks.is_none(), "cannot have both 'grainsize' and 'num_tasks'");
    clauses(op.id, v)
}

pub fn workshare_loop(op: Op, v: &Verifier<'_>) -> Result {
    ensure!(v.ancestors(op).any(|outer| v.is::<Workshare>(outer)), "must be inside an 'omp.workshare'");
    Ok(())
}

pub fn new_cli(op: NewCli, v: &Verifier<'_>) -> Result {
    let (mut made, mut consumed) = (0, 0);
    for site in v.uses(op.result) {
        let is_generated = v.view::<Tile>(site.op).is_some_and(|tile| site.index < tile.generated.len());
        if is_generated || v.is::<CanonicalLoop>(site.op) { made += 1 } else { consumed += 1 }
    }
    ensure!(made <= 1 && consumed <= made, "one op must make its loop, and at most one may transform it");
    Ok(())
}

pub fn canonical_loop(op: CanonicalLoop, v: &Verifier<'_>) -> Result {
    let takes_count = v.types(v.entry_args(op.body))[..] == [v.ty(op.trip_count)];
    ensure!(takes_count || v.entry(op.body).is_none(), "its region must take one value of the type of the trip count");
    Ok(())
}

pub fn tile(op: Tile, v: &Verifier<'_>) -> Result {
    let rank = op.transformed.len();
    ensure!(rank > 0 && op.sizes.len() == rank, "needs at least one loop, and a size for each");
    ensure!(op.generated.is_empty() || op.generated.len() == 2 * rank, "makes two loops for each that it tiles");
    let loop_of = |&handle: &_| v.users(handle).find_map(|user| v.view::<CanonicalLoop>(user));
    // A loop that another transformation made cannot be checked.
    let Some(loops) = op.transformed.iter().map(loop_of).collect::<Option<Vec<_>>>() else { return Ok(()) };
    for (depth, pair) in loops.windows(2).enumerate() {
        let is_perfect = matches!(children(v, pair[0].id)[..], [first, _] if first == pair[1].id);
        ensure!(is_perfect, "its loops must be perfectly nested");
        let is_variable = |outer: &CanonicalLoop| v.entry_args(outer.body).contains(&pair[1].trip_count);
        ensure!(!loops[..=depth].iter().any(is_variable), "no trip count may depend on an outer loop");
    }
    Ok(())
}

//! Checks that folds, patterns, hoisting and expansions refine their input, against a model of what the ops mean.
//!
//! A family of functions is enumerated whole if it has no more than `TERRACE_FUNCTIONS` members, and sampled if it has.

mod chains;
mod choices;
mod coverage;
mod families;
mod model;
mod programs;
mod refinement;
mod values;

use terrace_dialects::{arith, index};
use terrace_rewrite::{Rewriter, Rewritten, patterns};

use choices::Choices;
use families::Checked;
use model::{Ty, Val, int};
use refinement::{all_inputs, faults};

/// How many functions share a module.
const BATCH: usize = 500;

fn budget() -> usize {
    std::env::var("TERRACE_FUNCTIONS").map_or(200, |count| count.parse().expect("TERRACE_FUNCTIONS is a number"))
}

/// The functions that `write` can make, in batches: all of them if they are within the budget, or else a sample.
fn batches(
    write: &dyn Fn(&mut Choices) -> String,
    is_finite: bool,
    budget: usize,
) -> impl Iterator<Item = Vec<String>> {
    let (mut choices, mut count) = (Choices::exhaustive(), 0);
    while is_finite && count <= budget {
        write(&mut choices);
        count += 1;
        if !choices.advance() {
            break;
        }
    }
    let is_whole = is_finite && count <= budget;
    let (mut choices, mut left) = if is_whole { (Choices::exhaustive(), count) } else { (Choices::random(1), budget) };
    std::iter::from_fn(move || {
        let mut batch = Vec::new();
        while left > 0 && batch.len() < BATCH {
            batch.push(write(&mut choices));
            choices.advance();
            left -= 1;
        }
        (!batch.is_empty()).then_some(batch)
    })
}

/// For each of `pipelines` that gets some of `functions` wrong, a report on the shortest of those.
fn check(functions: &[String], inputs: &dyn Fn(&[Ty]) -> Vec<Vec<Val>>, pipelines: &[&str]) -> Vec<String> {
    let mut reports = Vec::new();
    for pipeline in pipelines {
        let run = |module: &mut terrace::Module| module.run_passes(pipeline).unwrap_or_else(|error| panic!("{error}"));
        let found = faults(functions, inputs, &run);
        if let Some(shortest) = found.iter().min_by_key(|report| report.len()) {
            reports.push(format!("{pipeline} gets {} of {} wrong:\n{shortest}", found.len(), functions.len()));
        }
    }
    reports
}

/// The reports on the first of `batches` that has any.
fn first_reports(
    batches: impl Iterator<Item = Vec<String>>,
    inputs: &dyn Fn(&[Ty]) -> Vec<Vec<Val>>,
    pipelines: &[&str],
) -> Vec<String> {
    batches.map(|batch| check(&batch, inputs, pipelines)).find(|reports| !reports.is_empty()).unwrap_or_default()
}

fn assert_none(reports: &[String]) {
    assert!(reports.is_empty(), "{}", reports.join("\n"));
}

fn check_chains(families: Vec<Checked>) {
    let mut reports = Vec::new();
    for (family, expansions) in families {
        let write = |choices: &mut Choices| family.write(choices);
        reports.extend(first_reports(
            batches(&write, true, budget()),
            &all_inputs,
            &[&["cse, canonicalize"], expansions].concat(),
        ));
    }
    assert_none(&reports);
}

#[test]
fn integers() {
    check_chains(families::integers());
}

#[test]
fn casts() {
    check_chains(families::casts());
}

#[test]
fn floats() {
    check_chains(families::floats());
}

#[test]
fn indices() {
    check_chains(families::indices());
}

#[test]
fn complex() {
    check_chains(families::complex());
}

/// Indices are small, so that loops end soon and affine sums do not overflow.
fn small_inputs(types: &[Ty]) -> Vec<Vec<Val>> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut value = |ty: &Ty| {
        let number = if ty.width() == 64 { random.i128(-2..7) } else { random.i128(..) };
        (random.u8(..12) > 0).then_some(number as u128 & int::mask(ty.width()))
    };
    (0..32).map(|_| types.iter().map(&mut value).collect()).collect()
}

#[test]
fn structured_programs() {
    let pipelines = [
        "canonicalize",
        "cse",
        "loop-invariant-code-motion",
        "sccp",
        "convert-scf-to-cf, canonicalize",
        "convert-scf-to-cf, sccp",
    ];
    assert_none(&first_reports(
        batches(&|choices| programs::write(choices, false), false, budget()),
        &small_inputs,
        &pipelines,
    ));
}

#[test]
fn affine_programs() {
    assert_none(&first_reports(
        batches(&|choices| programs::write(choices, true), false, budget()),
        &small_inputs,
        &["canonicalize", "cse", "loop-invariant-code-motion", "sccp", "lower-affine"],
    ));
}

#[test]
fn affine_divisions_at_the_ends_of_the_range() {
    let division = |op| {
        let map = format!("affine_map<(d0)[s0] -> (d0 {op} s0)>");
        format!("(%x: index, %y: index) -> index {{ %r = affine.apply {map}(%x)[%y] return %r : index }}\n")
    };
    assert_none(&check(&["floordiv", "ceildiv", "mod"].map(division), &all_inputs, &["lower-affine"]));
}

#[test]
fn every_fold_and_pattern_fires() {
    let coverage = coverage::Coverage::of(&[&arith::DIALECT, &index::DIALECT]);
    let all = [families::integers(), families::casts(), families::floats(), families::indices()];
    for (family, _) in all.into_iter().flatten() {
        for batch in batches(&|choices| family.write(choices), true, 1000) {
            coverage.add(&batch);
        }
    }
    assert_eq!(coverage.idle(), [""; 0], "no chain reaches these; add a family that does");
}

#[test]
fn an_unsound_pattern_is_found() {
    /// `(x + a) + b` becomes `x + (a + b)`, with the flags that both had, as upstream.
    fn gather_with_flags(op: arith::AddI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
        let inner = rw.producer::<arith::AddI>(op.lhs)?;
        let sum = rw.constant_int(inner.rhs)?.add(&rw.constant_int(op.rhs)?);
        let sum = terrace_ir::Attr::from_int(rw.ty(op.result), &sum);
        let sum = arith::constant(rw, sum);
        let gathered = arith::AddI::build(rw, inner.lhs, sum, op.overflow & inner.overflow);
        Some(rw.replace(op, gathered.result))
    }
    let (family, _) = families::with_constants("i3", &["arith.addi"; 2]);
    let rewrite = |module: &mut terrace::Module| module.rewrite(patterns![gather_with_flags]).unwrap();
    let is_found =
        batches(&|choices| family.write(choices), true, 200).any(|it| !faults(&it, &all_inputs, &rewrite).is_empty());
    assert!(is_found);
}

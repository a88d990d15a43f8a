//! Running the steps that the registered extensions offer, stage by stage.

mod step;

use std::ops::RangeInclusive;

use terrace_ir::{Body, Context, Diagnostic, Op, Options, Result, Scope, with_deep_stack};

use crate::pass::Edit;
use crate::{Extension, Instruments, Pass};

pub use step::{Stage, Step};

/// Takes the valid module `ir` through `stages`, or fails at the op that stops it.
///
/// Unless `instruments` look at the IR between steps, a function goes through all neighbouring steps before the next is
/// started, while it is in the cache.
pub fn run_stages(
    context: &Context,
    ir: &mut Body,
    options: &Options,
    stages: RangeInclusive<Stage>,
    instruments: &Instruments,
) -> Result {
    let is_wanted = |step: &&Step| stages.contains(&step.stage) && (step.when)(options);
    let mut steps: Vec<(&Step, Pass)> = Vec::new();
    for extension in Extension::all_in(context) {
        if extension.steps.iter().any(|step| is_wanted(&step)) && (extension.is_needed)(ir) {
            steps.extend(extension.steps.iter().filter(is_wanted).map(|step| (step, (step.create)(options, context))));
        }
    }
    steps.sort_by_key(|(step, _)| step.stage);
    let scope = Scope::new(context).with_options(options);
    let shares_sweep =
        |a: &(_, Pass), b: &(_, Pass)| !instruments.watches() && a.1.is_on_each_body() && b.1.is_on_each_body();
    with_deep_stack(|| {
        for group in steps.chunk_by(shares_sweep) {
            let (last, pass) = &group[group.len() - 1];
            if pass.is_on_each_body() {
                sweep(group, ir, scope, instruments)?;
            } else {
                instruments.time(last.pass.name, || pass.run(ir, scope))?;
            }
            instruments.after(last.pass.name, context, ir)?;
            if instruments.verify_each {
                check_removed(last, ir)?;
            }
        }
        Ok(())
    })
}

fn sweep(steps: &[(&Step, Pass)], ir: &mut Body, scope: Scope<'_>, instruments: &Instruments) -> Result {
    let edits: Vec<(&Step, Edit<'_>)> =
        steps.iter().filter_map(|(step, pass)| Some((*step, pass.prepare(ir, scope)?))).collect();
    let run_from = |first: Stage, ir: &mut Body, scope: Scope<'_>| {
        for (step, edit) in &edits {
            let has_work = step.only_if.is_empty() || step.only_if.iter().any(|dialect| ir.may_use(dialect));
            if step.stage >= first && has_work {
                instruments.time(step.pass.name, || edit(ir, scope))?;
            }
        }
        Ok(())
    };
    let is_removed =
        |ir: &Body, op: Op| steps.iter().any(|(step, _)| step.removes.contains(&ir.kind(op).dialect().name));
    ir.edit_each_body(scope, &|ir, scope| {
        // A function that a step requests joins the module only after the sweep over the others, and must catch up.
        let mut requested = ir.stubs();
        requested.retain(|&stub| is_removed(ir, stub));
        if !requested.is_empty() {
            ir.edit_bodies(scope, &requested, |ir, scope| run_from(Stage::Branches, ir, scope))?;
        }
        run_from(Stage::Import, ir, scope)
    })
}

/// Fails if `ir` still has an op of a dialect that `step` removes.
fn check_removed(step: &Step, ir: &Body) -> Result {
    for op in ir.walk(ir.root()) {
        if step.removes.contains(&ir.kind(op).dialect().name) {
            let message =
                format!("failed to legalize operation '{}': the step '{}' left it", ir.kind(op), step.pass.name);
            return Err(Diagnostic::error(ir.loc(op), message));
        }
        if let Some(inner) = ir.inner(op) {
            check_removed(step, inner)?;
        }
    }
    Ok(())
}

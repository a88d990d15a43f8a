//! Running passes in order, each on a module or on the ops inside it.

mod text;

use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use terrace_ir::{Body, Context, Diagnostic, PrintOptions, Result, Scope, print_to_string, verify, with_deep_stack};

use crate::{Options, Pass, PassInfo};

/// The anchor that stands for every op that passes can run on.
const ANY: &str = "any";

/// Passes, and nested pipelines, to run on one kind of op.
pub struct Pipeline {
    anchor: String,
    steps: Vec<Step>,
}

enum Step {
    Pass(&'static PassInfo, Pass),
    Nested(Pipeline),
}

/// What to observe while a pipeline runs.
#[derive(Default)]
pub struct Instruments {
    /// Print the IR to standard error after each pass. For a stable order, turn threads off.
    pub print_after_all: Option<PrintOptions>,
    times: Mutex<Vec<(&'static str, Duration)>>,
}

impl Instruments {
    /// Runs `work`, and adds its time to the row `name`.
    pub fn time<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        let mut times = self.times.lock().unwrap_or_else(PoisonError::into_inner);
        match times.iter_mut().find(|row| row.0 == name) {
            Some(row) => row.1 += start.elapsed(),
            None => times.push((name, start.elapsed())),
        }
        result
    }

    /// Each row with its total, in order of first use. Time on several threads is summed.
    pub fn times(&self) -> Vec<(&'static str, Duration)> {
        self.times.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Default for Pipeline {
    /// An empty pipeline for a module.
    fn default() -> Pipeline {
        Pipeline { anchor: "builtin.module".to_owned(), steps: Vec::new() }
    }
}

impl Pipeline {
    /// Appends a pass. One that must run on another op is nested, as a flag on the command line is.
    pub fn add(&mut self, context: &Context, info: &'static PassInfo, options: &str) -> Result {
        let step = Step::Pass(info, (info.create)(&Options::parse(info, options)?, context)?);
        self.steps.push(match info.anchor.filter(|&anchor| anchor != self.anchor && self.anchor != ANY) {
            Some(anchor) => Step::Nested(Pipeline { anchor: anchor.to_owned(), steps: vec![step] }),
            None => step,
        });
        Ok(())
    }

    /// Runs on the root of `ir`, which must be valid, and verifies the result if it changed.
    pub fn run(&self, context: &Context, ir: &mut Body, instruments: &Instruments) -> Result {
        let (root, changes) = (ir.root(), ir.changes());
        if self.anchor != ANY && self.anchor != ir.kind(root).name {
            return Err(Diagnostic::error(
                ir.loc(root),
                format!("can't run a '{}' pipeline on a '{}' op", self.anchor, ir.kind(root)),
            ));
        }
        with_deep_stack(|| self.run_on(ir, Scope::new(context), instruments))?;
        if ir.changes() == changes { Ok(()) } else { instruments.time("Verifier", || verify(context, ir)) }
    }

    pub(crate) fn anchor(&self) -> &str {
        &self.anchor
    }

    /// Runs as a part of another pass.
    pub(crate) fn run_unverified(&self, ir: &mut Body, scope: Scope<'_>) -> Result {
        self.run_on(ir, scope, &Instruments::default())
    }

    fn run_on(&self, ir: &mut Body, scope: Scope<'_>, instruments: &Instruments) -> Result {
        let shares_sweep = |a: &Step, b: &Step| match (a, b) {
            (Step::Pass(a_info, a), Step::Pass(b_info, b)) => {
                instruments.print_after_all.is_none()
                    && a_info.anchor.or(b_info.anchor).is_none()
                    && a.shares_sweep_with(b)
            }
            _ => false,
        };
        for steps in self.steps.chunk_by(shares_sweep) {
            match &steps[0] {
                _ if steps.len() > 1 => run_in_one_sweep(steps, ir, scope, instruments)?,
                Step::Pass(info, _) if info.anchor.is_some_and(|anchor| anchor != ir.kind(ir.root()).name) => {}
                Step::Pass(info, pass) => {
                    let loc = ir.loc(ir.root());
                    instruments.time(info.name, || pass.run(ir, scope)).map_err(|error| error.or_at(loc))?;
                    if let Some(options) = instruments.print_after_all {
                        _ = writeln!(
                            std::io::stderr(),
                            "// -----// IR Dump After {} //----- //\n{}",
                            info.name,
                            print_to_string(scope.context, ir, options)
                        );
                    }
                }
                Step::Nested(pipeline) => pipeline.run_on_children(ir, scope, instruments)?,
            }
        }
        Ok(())
    }

    fn run_on_children(&self, ir: &mut Body, scope: Scope<'_>, instruments: &Instruments) -> Result {
        let children =
            ir.regions(ir.root()).iter().flat_map(|&region| ir.blocks(region)).flat_map(|block| ir.ops(block));
        let chosen: Vec<_> = children
            .filter(|&op| ir.kind(op).owns_arena() && (self.anchor == ANY || self.anchor == ir.kind(op).name))
            .collect();
        let stubs: Vec<_> = chosen.into_iter().map(|op| ir.outline(op)).collect();
        ir.edit_bodies(scope, &stubs, |inner, scope| self.run_on(inner, scope, instruments))
    }
}

/// Takes each body through all of `steps` before the next is started.
fn run_in_one_sweep(steps: &[Step], ir: &mut Body, scope: Scope<'_>, instruments: &Instruments) -> Result {
    let edits: Vec<_> = (steps.iter())
        .filter_map(
            |step| if let Step::Pass(info, pass) = step { Some((info.name, pass.prepare(ir, scope)?)) } else { None },
        )
        .collect();
    let loc = ir.loc(ir.root());
    ir.edit_each_body(scope, &|ir, scope| {
        edits.iter().try_for_each(|(name, edit)| instruments.time(name, || edit(ir, scope)))
    })
    .map_err(|error| error.or_at(loc))
}

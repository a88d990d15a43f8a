//! Running passes in order, each on a module or on the ops inside it.

mod text;

use terrace_ir::{Body, Context, Diagnostic, Result, Scope, verify, with_deep_stack};

use crate::{Instruments, Pass, PassInfo, PassOptions};

/// The anchor that stands for every op that passes can run on.
const ANY: &str = "any";

/// Passes, and nested pipelines, to run on one kind of op.
pub struct Pipeline {
    anchor: String,
    steps: Vec<Entry>,
}

enum Entry {
    Pass(&'static PassInfo, Pass),
    Nested(Pipeline),
}

impl Entry {
    /// The name of its last pass.
    fn name(&self) -> &'static str {
        match self {
            Entry::Pass(info, _) => info.name,
            Entry::Nested(pipeline) => pipeline.steps.last().map_or("an empty pipeline", Entry::name),
        }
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
        let step = Entry::Pass(info, (info.create)(&PassOptions::parse(info, options)?, context)?);
        self.steps.push(match info.anchor.filter(|&anchor| anchor != self.anchor && self.anchor != ANY) {
            Some(anchor) => Entry::Nested(Pipeline { anchor: anchor.to_owned(), steps: vec![step] }),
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
        with_deep_stack(|| run_steps(&self.steps, ir, Scope::new(context), instruments))?;
        if ir.changes() == changes { Ok(()) } else { instruments.time("Verifier", || verify(context, ir)) }
    }

    pub(crate) fn anchor(&self) -> &str {
        &self.anchor
    }

    /// Runs as a part of another pass.
    pub(crate) fn run_unverified(&self, ir: &mut Body, scope: Scope<'_>) -> Result {
        run_steps(&self.steps, ir, scope, &Instruments::default())
    }

    fn run_on_children(&self, steps: &[Entry], ir: &mut Body, scope: Scope<'_>, instruments: &Instruments) -> Result {
        let children =
            ir.regions(ir.root()).iter().flat_map(|&region| ir.blocks(region)).flat_map(|block| ir.ops(block));
        let chosen: Vec<_> = children
            .filter(|&op| ir.kind(op).owns_arena() && (self.anchor == ANY || self.anchor == ir.kind(op).name))
            .collect();
        let stubs: Vec<_> = chosen.into_iter().map(|op| ir.outline(op)).collect();
        ir.edit_bodies(scope, &stubs, |inner, scope| run_steps(steps, inner, scope, instruments))
    }
}

fn run_steps(all: &[Entry], ir: &mut Body, scope: Scope<'_>, instruments: &Instruments) -> Result {
    let shares_sweep = |a: &Entry, b: &Entry| match (a, b) {
        (Entry::Pass(a_info, a), Entry::Pass(b_info, b)) => {
            !instruments.watches() && a_info.anchor.or(b_info.anchor).is_none() && a.shares_sweep_with(b)
        }
        _ => false,
    };
    for steps in all.chunk_by(shares_sweep) {
        match &steps[0] {
            _ if steps.len() > 1 => run_in_one_sweep(steps, ir, scope, instruments)?,
            Entry::Pass(info, _) if info.anchor.is_some_and(|anchor| anchor != ir.kind(ir.root()).name) => {}
            Entry::Pass(info, pass) => {
                let loc = ir.loc(ir.root());
                instruments.time(info.name, || pass.run(ir, scope)).map_err(|error| error.or_at(loc))?;
                // A function can be verified only with its module.
                if scope.parent(ir, ir.root()).is_none() {
                    instruments.after(info.name, scope.context, ir)?;
                } else {
                    instruments.print(info.name, scope.context, ir);
                }
            }
            Entry::Nested(pipeline) if instruments.verify_each && scope.parent(ir, ir.root()).is_none() => {
                for step in pipeline.steps.chunks(1) {
                    pipeline.run_on_children(step, ir, scope, instruments)?;
                    instruments.check(step[0].name(), scope.context, ir)?;
                }
            }
            Entry::Nested(pipeline) => pipeline.run_on_children(&pipeline.steps, ir, scope, instruments)?,
        }
    }
    Ok(())
}

/// Takes each body through all of `steps` before the next is started.
fn run_in_one_sweep(steps: &[Entry], ir: &mut Body, scope: Scope<'_>, instruments: &Instruments) -> Result {
    let edits: Vec<_> = (steps.iter())
        .filter_map(
            |step| if let Entry::Pass(info, pass) = step { Some((info.name, pass.prepare(ir, scope)?)) } else { None },
        )
        .collect();
    let loc = ir.loc(ir.root());
    ir.edit_each_body(scope, &|ir, scope| {
        edits.iter().try_for_each(|(name, edit)| instruments.time(name, || edit(ir, scope)))
    })
    .map_err(|error| error.or_at(loc))
}

//! Running Flang's front end on the sources of a program.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Output;

use foldhash::HashSet;
use terrace_ir::{Context, Diagnostic, Result, bail};

use super::modules::Modules;
use super::{Flang, Sources, schedule};
use crate::{Progress, tool};

/// Without aliases, each module of the output is whole in itself.
const EMIT: [&str; 8] =
    ["-fc1", "-emit-hlfir", "-mmlir", "--mlir-print-debuginfo", "-mmlir", "--mlir-print-local-scope", "-o", "-"];

pub struct Translation<'a> {
    pub flang: &'a Flang,
    pub sources: &'a Sources<'a>,
    /// Searched for included files and modules.
    pub folders: &'a [PathBuf],
    pub flags: &'a [OsString],
    /// Where module files stay. Without it they go to `work`, and none is read that an earlier build left for a module
    /// of `sources`.
    pub module_folder: Option<&'a Path>,
    pub work: &'a Path,
    pub progress: &'a dyn Progress,
}

/// What became of a source.
#[derive(Clone, Default)]
struct Outcome {
    text: Option<Vec<u8>>,
    messages: Vec<u8>,
    /// Whether it failed in a run of its own.
    is_to_blame: bool,
}

/// The parts of `text` that start at each line which `is_first`.
fn split_at_lines(text: &[u8], is_first: impl Fn(&[u8]) -> bool) -> Vec<&[u8]> {
    let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if end > start && is_first(line) {
            parts.push(&text[start..end]);
            start = end;
        }
        end += line.len();
    }
    parts.extend((end > start).then(|| &text[start..]));
    parts
}

/// The modules of a run. Each follows the location of the last at once. A string that looks so gives too many.
fn split_modules(output: &[u8]) -> Vec<&[u8]> {
    const END: &str = ":0:0)";
    let joint = format!("{END}module attributes {{");
    let ends = memchr::memmem::find_iter(output, joint.as_bytes()).map(|at| at + END.len());
    let limits: Vec<usize> = [0].into_iter().chain(ends).chain([output.len()]).collect();
    limits.windows(2).map(|pair| &output[pair[0]..pair[1]]).collect()
}

/// Flang repeats the parser's warnings for each later source of a run.
fn without_repeats(messages: &[u8]) -> Vec<u8> {
    let has = |line: &[u8], label: &str| memchr::memmem::find(line, label.as_bytes()).is_some();
    let mut parts = split_at_lines(messages, |line| has(line, ": warning: ") || has(line, ": portability: "));
    let mut seen = HashSet::default();
    parts.retain(|&part| seen.insert(part));
    parts.concat()
}

impl Translation<'_> {
    /// The MLIR of each source, in their order.
    pub fn run(&self, context: &Context) -> Result<Vec<Vec<u8>>> {
        let written = self.module_folder.unwrap_or(self.work);
        let mut modules = Modules::new(written, self.folders);
        let cannot_write =
            |error| Diagnostic::unplaced(format!("cannot write module files to '{}': {error}", written.display()));
        let outcomes = loop {
            let outcomes = self.try_all(context, &modules)?;
            let may_be_stale = self.module_folder.is_none() && outcomes.len() > 1;
            if !may_be_stale || !modules.hide_stale().map_err(cannot_write)? {
                break outcomes;
            }
        };
        for outcome in &outcomes {
            self.progress.relay(&outcome.messages);
        }
        if let Some(failed) = outcomes.iter().position(|outcome| outcome.text.is_none()) {
            bail!("Flang cannot compile '{}'", self.sources.paths[failed].display());
        }
        Ok(outcomes.into_iter().filter_map(|outcome| outcome.text).collect())
    }

    fn try_all(&self, context: &Context, modules: &Modules<'_>) -> Result<Vec<Outcome>> {
        let outlines = &self.sources.outlines;
        let stages = schedule::stages(outlines, std::thread::available_parallelism().map_or(1, NonZero::get));
        let mut outcomes = vec![Outcome::default(); outlines.len()];
        for stage in &stages {
            let work_off = |queue: &schedule::Queue| -> Result<Vec<Vec<Outcome>>> {
                schedule::runs(queue, outlines).map(|run| self.try_together(run, modules)).collect()
            };
            for (queue, done) in stage.iter().zip(context.parallel_map(stage.iter().collect(), usize::MAX, work_off)) {
                for (&source, outcome) in queue.iter().zip(done?.concat()) {
                    outcomes[source] = outcome;
                }
            }
        }
        // A source that failed is tried alone, and again after the others, since the outlines may have missed a module.
        let order = stages.concat().concat();
        let mut has_progressed = outcomes.iter().any(|outcome| !outcome.is_to_blame);
        while std::mem::take(&mut has_progressed) {
            for &source in &order {
                if outcomes[source].text.is_none() {
                    outcomes[source] = self.try_together(&[source], modules)?.remove(0);
                    has_progressed |= outcomes[source].text.is_some();
                }
            }
        }
        Ok(outcomes)
    }

    /// Runs Flang once, on sources of one form.
    fn try_together(&self, run: &[usize], modules: &Modules<'_>) -> Result<Vec<Outcome>> {
        let mut command = self.flang.command();
        // Flang does not know every suffix.
        command.args(EMIT).args(["-x", "f95"]);
        command.args(self.sources.outlines[run[0]].is_fixed_form.then_some("-ffixed-form")).args(self.flags);
        modules.direct(&mut command, run.iter().map(|&source| self.sources.paths[source]));
        let Output { status, stdout, stderr } = tool::capture(&mut command)?;
        if run.len() == 1 {
            let text = status.success().then_some(stdout);
            return Ok(vec![Outcome { is_to_blame: text.is_none(), text, messages: stderr }]);
        }
        let texts = split_modules(&stdout);
        let mut outcomes = vec![Outcome::default(); run.len()];
        if status.success() && texts.len() == run.len() {
            for (outcome, text) in outcomes.iter_mut().zip(texts) {
                outcome.text = Some(text.to_vec());
            }
            outcomes[0].messages = without_repeats(&stderr);
        }
        Ok(outcomes)
    }
}

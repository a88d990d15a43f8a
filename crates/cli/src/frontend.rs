//! Reading an input, in parts if asked, and reporting what is wrong with it.

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use terrace_ir::{Body, Context, Diagnostic, Source};
use terrace_rewrite::Instruments;

use super::editions::Editions;
use super::output::Output;
use super::watching::Timing;
use super::{Outcome, Stop, colour, expectations};
use terrace_driver::{Module, Needs, Registry, read_bytes, refuse_empty};

const MARKER: &str = "// -----";

/// The flags of every command that reads MLIR and writes one result.
#[derive(clap::Args)]
pub struct Files {
    /// The input; `-` is standard input
    #[arg(default_value = "-", value_name = "FILE")]
    pub input: PathBuf,
    /// The output, replaced only on success; `-` is standard output
    #[arg(short, default_value = "-", value_name = "FILE")]
    pub output: PathBuf,
    /// Use one thread
    #[arg(long = "mlir-disable-threading")]
    pub disable_threading: bool,
    #[command(flatten)]
    pub timing: Timing,
    #[command(flatten)]
    editions: Editions,
    /// Whether values keep their names from the input to the output, and the lines between parts their text.
    #[arg(skip)]
    pub keeps_names: bool,
    /// Whether the input is to be compiled. Then one with nothing but comments is an error.
    #[arg(skip)]
    pub compiles: bool,
}

/// The flags that test files use.
#[derive(clap::Args, Default)]
pub struct Testing {
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Handle each part between markers on its own
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true, default_missing_value = MARKER)]
    split_input_file: Option<String>,
    /// What to write between the results of the parts
    #[arg(long, value_name = "MARKER", default_value = MARKER)]
    output_split_marker: String,
    /// Check diagnostics against the input's `expected-*` comments
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    verify_diagnostics: Option<expectations::Strictness>,
}

impl Testing {
    /// Frees `ir`, unless it was the only part: the process is then about to end, which frees it faster.
    pub fn discard(&self, ir: Body) {
        if self.split_input_file.is_none() {
            std::mem::forget(ir);
        }
    }
}

/// A stretch of the input that is read on its own.
#[cfg_attr(not(feature = "legacy"), expect(dead_code))]
pub struct Part<'a> {
    pub source: &'a Arc<Source>,
    pub range: Range<usize>,
}

/// Why one part of the input gave no result.
pub enum Failure {
    Input(terrace_ir::Error),
    Command(Stop),
}

impl From<terrace_ir::Error> for Failure {
    fn from(error: terrace_ir::Error) -> Failure {
        Failure::Input(error)
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        Failure::Command(stop)
    }
}

/// As [`read_bytes`], for a text that diagnostics can point into.
pub fn read_source(path: &Path) -> Outcome<Arc<Source>> {
    let source = read_bytes(path).map(|(name, text)| Source::new(name, text)).map_err(Stop::Message)?;
    if path == Path::new("-") {
        super::panic::remember_standard_input(&source);
    }
    Ok(source)
}

/// The stretches of `text` between the lines that have `marker`.
fn parts(text: &[u8], marker: Option<&str>) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Some(length) = marker
        .filter(|marker| !marker.is_empty())
        .and_then(|marker| memchr::memmem::find(&text[start..], marker.as_bytes()))
    {
        parts.push(start..start + length);
        start += length;
        start += memchr::memchr(b'\n', &text[start..]).unwrap_or(text.len() - start);
    }
    parts.push(start..text.len());
    parts
}

impl Files {
    /// Parses, verifies and if need be upgrades each part of the input, and gives it to `handle` with the output.
    pub fn process(
        &self,
        registry: &Registry,
        testing: &Testing,
        instruments: &Instruments,
        handle: impl Fn(&Context, &mut Body, &mut Output) -> Result<(), Failure>,
    ) -> Outcome {
        let needs = Needs { compiles: self.compiles, ..Needs::NONE };
        self.process_as_read(registry, testing, instruments, needs, |context, module, _, output| {
            let mut ir = module.upgraded(context)?;
            handle(context, &mut ir, output)?;
            testing.discard(ir);
            Ok(())
        })
    }

    /// As [`Files::process`], but `handle` gets each part in its own edition, and its place.
    pub fn process_as_read(
        &self,
        registry: &Registry,
        testing: &Testing,
        instruments: &Instruments,
        needs: Needs<'_>,
        handle: impl Fn(&Context, Module, Part<'_>, &mut Output) -> Result<(), Failure>,
    ) -> Outcome {
        let (reader, source) = (self.editions.reader(registry, instruments)?, read_source(&self.input)?);
        if self.compiles {
            reporting(&registry.context(), |context| refuse_empty(context, &source))?;
        }
        let mut output = Output::open_for(&self.input, &self.output)?;
        let parts = parts(source.text(), testing.split_input_file.as_deref().filter(|_| !source.is_bytecode()));
        let mut succeeded = true;
        for (index, part) in parts.iter().enumerate() {
            if index > 0 && self.keeps_names {
                output.write(|out| out.write_all(&source.text()[parts[index - 1].end..part.start]))?;
            } else if index > 0 {
                output.write(|out| writeln!(out, "{}", testing.output_split_marker))?;
            }
            let mut context = registry.context();
            (context.allow_unregistered, context.parallel) =
                (testing.allow_unregistered_dialect, !self.disable_threading);
            context.keeps_names = self.keeps_names;
            let result =
                reader.read(&context, &source, part.clone(), needs).map_err(Failure::from).and_then(|module| {
                    handle(&context, module, Part { source: &source, range: part.clone() }, &mut output)
                });
            let mut diagnostics = context.take_reports();
            match result {
                Ok(()) => {}
                Err(Failure::Input(error)) => diagnostics.push(*error),
                Err(Failure::Command(stop)) => return Err(stop),
            }
            if let Some(strictness) = testing.verify_diagnostics {
                diagnostics = expectations::check(&context, &source, part.clone(), &diagnostics, strictness);
            }
            succeeded &= report(&context, &diagnostics);
        }
        instruments.report_times();
        if succeeded { output.commit() } else { Err(Stop::Status(ExitCode::FAILURE)) }
    }
}

/// Runs `work`, and shows its warnings and its error.
pub fn reporting<T>(context: &Context, work: impl FnOnce(&Context) -> terrace_ir::Result<T>) -> Outcome<T> {
    let result = work(context);
    report(context, &context.take_reports());
    result.map_err(|error| match error.loc.is_none() && error.related.is_empty() {
        true => error.into(),
        false => {
            report(context, &[*error]);
            Stop::Status(ExitCode::FAILURE)
        }
    })
}

/// Shows `diagnostics`, and returns whether none was an error.
fn report(context: &Context, diagnostics: &[Diagnostic]) -> bool {
    diagnostics
        .iter()
        .for_each(|diagnostic| _ = std::io::stderr().write_all(colour::render(context, diagnostic).as_bytes()));
    diagnostics.iter().all(|diagnostic| diagnostic.severity != terrace_ir::Severity::Error)
}

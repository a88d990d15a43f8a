//! `terrace llvm-opt`: LLVM IR text in and out, with the SYCL aspect passes.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use clap::CommandFactory;
use terrace_device::aspects;
use terrace_ir::{Context, Diagnostic, Result, Source};
use terrace_ll::Module;

use crate::frontend::{read_source, reporting};
use crate::output::Output;
use crate::{Outcome, args};
use terrace_driver::Registry;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Pass {
    /// Attach to each function the aspects that it needs
    SyclPropagateAspectsUsage,
    /// Put names beside the numbers in those lists
    RecordSyclAspectNames,
    /// Delete the metadata that only those two passes read
    CleanupSyclMetadata,
}

/// Reads LLVM IR text, runs the SYCL aspect passes that are asked for, and writes it
#[derive(clap::Parser)]
#[command(name = "terrace llvm-opt", version)]
pub(super) struct Flags {
    /// The input; `-` is standard input
    #[arg(default_value = "-", value_name = "FILE")]
    input: PathBuf,
    /// The output, replaced only on success; `-` is standard output
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// Write text, which is the only form there is
    #[arg(short = 'S')]
    text: bool,
    /// The passes to run, in order
    #[arg(short, long, value_name = "PASS,...", value_delimiter = ',')]
    passes: Vec<Pass>,
    /// Write no IR
    #[arg(long)]
    disable_output: bool,
    /// In place of the IR, write the device features that each kernel needs, and the calls that bring them in
    #[arg(long)]
    print_aspects: bool,
    /// Do not record uses of these aspects
    #[arg(long = "sycl-propagate-aspects-usage-exclude-aspects", value_name = "ASPECT,...", value_delimiter = ',')]
    excluded: Vec<String>,
    /// Record these aspects as the fixed targets of each entry point
    #[arg(long = "sycl-propagate-aspects-usage-fixed-targets", value_name = "ASPECT,...", value_delimiter = ',')]
    fixed_targets: Vec<String>,
}

pub fn run(_: &Registry, arguments: &[OsString]) -> Outcome {
    let flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let source = read_source(&flags.input)?;
    let mut output = Output::open_for(&flags.input, &flags.output)?;
    let context = Context::new([]);
    let mut module = reporting(&context, |context| flags.transform(context, &source))?;
    if flags.print_aspects {
        let report = aspects::report(&module)?;
        output.write(|out| out.write_all(report.as_bytes()))?;
    } else if flags.disable_output {
        return Ok(());
    } else {
        module.renumber_metadata();
        output.write(|out| module.write(out))?;
    }
    // The process is about to end, which frees it faster.
    std::mem::forget(module);
    output.commit()
}

impl Flags {
    fn transform(&self, context: &Context, source: &Arc<Source>) -> Result<Module> {
        let mut module = Module::read(source.text()).map_err(|error| match terrace_ll::is_bitcode(source.text()) {
            true => Diagnostic::unplaced(format!("cannot read '{}': {}", source.name(), error.message)),
            false => Diagnostic::error(context.location_in(source, error.offset), error.message),
        })?;
        let options =
            aspects::Options { excluded: &self.excluded, fixed_targets: &self.fixed_targets, ..Default::default() };
        for pass in &self.passes {
            match pass {
                Pass::SyclPropagateAspectsUsage => {
                    aspects::propagate(&mut module, &options)?.into_iter().for_each(|warning| context.report(warning));
                }
                Pass::RecordSyclAspectNames => aspects::record_names(&mut module)?,
                Pass::CleanupSyclMetadata => aspects::clean_up(&mut module),
            }
        }
        Ok(module)
    }
}

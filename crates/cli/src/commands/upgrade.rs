//! `terrace upgrade`: old MLIR or FIR to today's.

use std::ffi::OsString;

use clap::CommandFactory;

use crate::frontend::{Files, Part, Testing};
use crate::{Outcome, args};
use terrace_driver::Registry;
use terrace_driver::{Module, Needs};

/// Rewrites MLIR or FIR of an old edition for release 22, keeping its comments and the names of its values
#[derive(clap::Parser)]
#[command(name = "terrace upgrade", version)]
pub(super) struct Flags {
    #[command(flatten)]
    files: Files,
    /// Replace the input
    #[arg(long, conflicts_with_all = ["output", "verify_diagnostics"])]
    in_place: bool,
    #[command(flatten)]
    testing: Testing,
}

pub fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let mut flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    if flags.in_place {
        flags.files.output = flags.files.input.clone();
    }
    flags.files.keeps_names = true;
    flags.files.process_as_read(
        registry,
        &flags.testing,
        &flags.files.timing.instruments(),
        Needs::NONE,
        |context, module, Part { source, range }, output| {
            if let Module::Today(_) = module {
                return Ok(output.write(|out| out.write_all(&source.text()[range]))?);
            }
            let ir = module.upgraded(context)?;
            let mut scratch = registry.context();
            scratch.allow_unregistered = context.allow_unregistered;
            // A later part starts with the end of its marker's line.
            let start: &[u8] = if range.start > 0 { b"\n" } else { b"" };
            let text = terrace_legacy::print_with_comments(context, &scratch, &ir, source, range)?;
            Ok(output.write(|out| out.write_all(&[start, &text].concat()))?)
        },
    )
}

//! `terrace lower`: any supported input to LLVM IR, with no pass list.

use std::ffi::OsString;

use clap::CommandFactory;
use terrace_ir::{Options, PrintOptions};

use crate::frontend::{Files, Testing};
use crate::lowering::Lowering;
use crate::watching::Watching;
use crate::{Outcome, args};
use terrace_driver::{Driver, Registry};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// LLVM IR
    Llvm,
    /// MLIR in the llvm dialect
    Mlir,
}

/// Lowers MLIR to LLVM IR, choosing the passes itself. It either finishes or names the op that stops it
#[derive(clap::Parser)]
#[command(name = "terrace lower", version)]
pub(super) struct Flags {
    #[command(flatten)]
    files: Files,
    /// What to write
    #[arg(long, default_value = "llvm")]
    emit: Emit,
    /// Name Fortran's external procedures as `build` does: solve_ for _QPsolve
    #[arg(long)]
    external_names: bool,
    #[command(flatten)]
    lowering: Lowering,
    #[command(flatten)]
    watching: Watching,
}

pub fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let mut flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    flags.files.compiles = true;
    let options = Options { external_names: flags.external_names, ..flags.lowering.options()? };
    let instruments = flags.watching.instruments(&flags.files.timing);
    flags.files.process(registry, &Testing::default(), &instruments, |context, ir, output| {
        let mut driver = Driver::new(context, options, &instruments)?;
        driver.lower(ir)?;
        if flags.emit == Emit::Llvm {
            driver.link(std::slice::from_mut(ir), false)?;
        }
        driver.verify(ir)?;
        instruments.check_all_were_printed()?;
        if flags.emit == Emit::Mlir {
            let print = || output.write(|out| terrace_ir::print(context, ir, PrintOptions::default(), out));
            return Ok(instruments.time("Output", print)?);
        }
        let module = driver.export(ir)?;
        Ok(instruments.time("Output", || output.write(|out| module.write(out)))?)
    })
}

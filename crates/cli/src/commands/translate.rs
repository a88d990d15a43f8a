//! `terrace translate`: the llvm dialect to LLVM IR, with upstream's flags.

use std::ffi::OsString;

use clap::CommandFactory;
use terrace_ir::Op;
use terrace_ir::builtin::Module;

use crate::frontend::{Files, Testing};
use crate::{Outcome, Stop, args, unsupported};
use terrace_driver::Registry;

/// Reads MLIR in the llvm dialect, and writes it as LLVM IR
#[derive(clap::Parser)]
#[command(name = "terrace translate", version)]
pub(super) struct Flags {
    /// Translate to LLVM IR text
    #[arg(long, required = true)]
    mlir_to_llvmir: bool,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    testing: Testing,
}

pub fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let mut names = arguments.iter().filter_map(|word| word.to_str()?.strip_prefix('-')?.split('=').next());
    if let Some(message) = names.find_map(|name| unsupported::message(name.trim_start_matches('-'))) {
        return Err(Stop::Message(message));
    }
    let flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let instruments = flags.files.timing.instruments();
    flags.files.process(registry, &flags.testing, &instruments, |context, ir, output| {
        // As upstream, leave out modules inside the module: they hold code for other machines.
        let nested: Vec<Op> = ir.stubs().into_iter().filter(|&op| ir.is::<Module>(op)).collect();
        nested.into_iter().for_each(|op| ir.erase_op(op));
        let module = instruments.time("Export", || terrace_export::to_sealed_llvm_ir(context, ir))?;
        Ok(instruments.time("Output", || output.write(|out| module.write(out)))?)
    })
}

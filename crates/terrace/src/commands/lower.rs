//! `terrace lower`: any supported input to LLVM IR, with no pass list.

use std::ffi::OsString;

use clap::CommandFactory;
use terrace_exec::Installation;
use terrace_ir::PrintOptions;
use terrace_rewrite::Instruments;

use crate::cli::devices::Device;
use crate::cli::frontend::{Files, Testing};
use crate::cli::lowering::Lowering;
use crate::cli::{Outcome, args};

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
    #[command(flatten)]
    lowering: Lowering,
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let mut flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    flags.files.refuses_empty = true;
    let instruments = Instruments::default();
    flags.files.process(&Testing::default(), &instruments, |context, ir, output| {
        terrace_rewrite::lower_to_standard(context, ir, flags.lowering.level > 0)?;
        let device = Device::for_module(flags.lowering.target.as_deref(), ir)?;
        if let Some(device) = device {
            instruments.time("Lowering", || device.lower(context, ir, flags.lowering.level))?;
        } else {
            Installation::choose_abi(context, ir, flags.lowering.mpi)?;
            instruments.time("Lowering", || flags.lowering.apply(context, ir, false))?;
            if flags.emit == Emit::Llvm {
                terrace_mpi::print_whole_lines(context, std::slice::from_mut(ir), false)?;
                instruments.time("Run-time library", || terrace_lower::runtime::link(context, ir))?;
            }
        }
        instruments.time("Verifier", || terrace_ir::verify(context, ir))?;
        if flags.emit == Emit::Mlir {
            return Ok(instruments.time("Output", || {
                output.write(|out| terrace_ir::print(context, ir, PrintOptions::default(), out))
            })?);
        }
        let module = instruments.time("Export", || match device {
            Some(device) => device.export(context, ir),
            None => terrace_lower::export::to_sealed_llvm_ir(context, ir),
        })?;
        Ok(instruments.time("Output", || output.write(|out| module.write(out)))?)
    })
}

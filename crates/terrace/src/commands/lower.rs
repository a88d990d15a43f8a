//! `terrace lower`: any supported input to LLVM IR, with no pass list.

use std::ffi::OsString;

use clap::CommandFactory;
use terrace_ir::{Attr, PrintOptions};
use terrace_lower::Settings;
use terrace_mpi::{ABIS, Abi};
use terrace_rewrite::Instruments;

use crate::cli::frontend::{Files, Testing};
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
struct Flags {
    #[command(flatten)]
    files: Files,
    /// What to write
    #[arg(long, default_value = "llvm")]
    emit: Emit,
    /// From 1 up, fold and simplify the input first
    #[arg(short = 'O', default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=3), value_name = "LEVEL")]
    level: u8,
    /// The machine that the code is for, such as aarch64-unknown-linux-gnu
    #[arg(long, value_name = "TRIPLE", value_parser = target)]
    target: Option<String>,
    /// The MPI library that the code will be linked with: mpich or openmpi
    #[arg(long, value_name = "LIBRARY", value_parser = mpi_abi)]
    mpi: Option<&'static Abi>,
}

fn mpi_abi(flag: &str) -> Result<&'static Abi, String> {
    ABIS.into_iter()
        .find(|abi| abi.flag == flag)
        .ok_or_else(|| format!("expected {}", ABIS.map(|abi| abi.flag).join(" or ")))
}

/// Calls into C assume 64-bit pointers and sizes.
fn target(triple: &str) -> Result<String, &'static str> {
    let is_wide =
        triple.split('-').next().is_some_and(|architecture| architecture.contains("64") || architecture == "s390x");
    if is_wide { Ok(triple.to_owned()) } else { Err("expected the triple of a 64-bit machine") }
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let instruments = Instruments::default();
    flags.files.process(&Testing::default(), &instruments, |context, ir, output| {
        terrace_mpi::choose_abi(context, ir, flags.mpi)?;
        flags
            .target
            .iter()
            .for_each(|triple| ir.set_attr(ir.root(), "llvm.target_triple", Some(Attr::string(triple.as_str()))));
        instruments.time("Lowering", || terrace_lower::lower(context, ir, Settings { optimize: flags.level > 0 }))?;
        instruments.time("Verifier", || terrace_ir::verify(context, ir))?;
        if flags.emit == Emit::Mlir {
            return Ok(instruments.time("Output", || {
                output.write(|out| terrace_ir::print(context, ir, PrintOptions::default(), out))
            })?);
        }
        let module = instruments.time("Export", || terrace_lower::export::to_llvm_ir(context, ir))?;
        Ok(instruments.time("Output", || output.write(|out| module.write(out)))?)
    })
}

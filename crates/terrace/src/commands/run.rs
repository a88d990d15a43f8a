//! `terrace run`: compile a program and run it.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use clap::CommandFactory;
use terrace_exec::{Launcher, Product, process};

use crate::cli::frontend::reporting;
use crate::cli::lowering::Switch;
use crate::cli::output::work_folder;
use crate::cli::program::{Program, Purpose};
use crate::cli::{Outcome, Stop, args};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Backend {
    /// LLVM, through clang
    Llvm,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum EntryResult {
    Void,
    I32,
    I64,
    F32,
}

/// Compiles a program and runs it. The exit status is the program's
#[derive(clap::Parser)]
#[command(name = "terrace run", version)]
struct Flags {
    #[command(flatten)]
    program: Program,
    /// What makes the machine code
    #[arg(long)]
    backend: Option<Backend>,
    /// Run this many MPI ranks
    #[arg(short = 'n', value_name = "RANKS", value_parser = clap::value_parser!(u32).range(1..))]
    ranks: Option<u32>,
    /// Start the ranks with this command, to which `-n RANKS` and the program are added
    #[arg(long, value_name = "COMMAND", value_parser = Launcher::parse)]
    mpiexec: Option<Launcher>,
    /// As for mlir-runner: unless it is void, the entry function's result is printed
    #[arg(long, value_name = "TYPE")]
    entry_point_result: Option<EntryResult>,
    /// The program's own arguments
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<OsString>,
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let mut flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let lowering = &mut flags.program.lowering;
    lowering.checks.get_or_insert(if lowering.level == 0 { Switch::On } else { Switch::Off });
    // Other hosts see the current folder, if it is shared, but not this one's temporary files.
    let shared = flags.mpiexec.as_ref().and_then(|_| work_folder(Path::new(".")).ok());
    let work = shared.map_or_else(|| work_folder(&std::env::temp_dir()), Ok)?;
    let purpose = Purpose {
        product: Product::Executable,
        is_run: true,
        prints_result: flags.entry_point_result.is_some_and(|result| result != EntryResult::Void),
        is_launched: flags.ranks.is_some() || flags.mpiexec.is_some(),
        launcher: flags.mpiexec.as_ref(),
    };
    let built = reporting(|context| flags.program.build(context, &purpose, work.path()))?;
    let mut command = match built.mpi.filter(|_| purpose.is_launched) {
        Some(mpi) => flags.mpiexec.unwrap_or_else(|| mpi.launcher()).command(flags.ranks.unwrap_or(1), &built.path),
        None => Command::new(&built.path),
    };
    let ending = process::run(command.args(&flags.arguments))?;
    ending.crash.inspect(|crash| eprintln!("terrace: error: {crash}"));
    if ending.status == 0 { Ok(()) } else { Err(Stop::Status(ExitCode::from(ending.status))) }
}

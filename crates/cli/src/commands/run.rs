//! `terrace run`: compile a program and run it.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory;
use terrace_exec::{Clang, Launcher, Product, process};
use terrace_ir::{Diagnostic, Result, Severity};

#[cfg(feature = "jit")]
use super::embedded;
use crate::arrays::ArrayFlags;
use crate::frontend::reporting;
use crate::lowering::{Building, Switch};
use crate::output::{tell, work_folder};
use crate::progress::StatusLine;
use crate::{Outcome, Stop, args};
use terrace_driver::Registry;
use terrace_driver::{Driver, Lowered, Program, Purpose};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Backend {
    /// The embedded one, which needs no other tool
    Jit,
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
pub(super) struct Flags {
    #[command(flatten)]
    building: Building,
    /// What makes the machine code [default: jit up to -O1, and llvm above that or for what jit cannot do]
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
    #[command(flatten)]
    arrays: ArrayFlags,
    /// The program's own arguments
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<OsString>,
}

pub fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let mut flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let lowering = &mut flags.building.lowering;
    lowering.checks.get_or_insert(if lowering.level == 0 { Switch::On } else { Switch::Off });
    // Other hosts see the current folder, if it is shared, but not this one's temporary files.
    let shared = flags.mpiexec.as_ref().and_then(|_| work_folder(Path::new(".")).ok());
    let work = shared.map_or_else(|| work_folder(&std::env::temp_dir()), Ok)?;
    let is_launched = flags.ranks.is_some() || flags.mpiexec.is_some();
    let (mut program, options) = (flags.building.program(), flags.building.options()?);
    let call = flags.arrays.prepare(&mut program, work.path())?;
    let (context, instruments) = (registry.context(), flags.building.watching.instruments(&flags.building.timing));
    let reader = flags.building.editions.reader(registry, &instruments)?;
    let (ready, mpi, uses_openmp) = reporting(&context, |context| {
        let driver = Driver::new(context, options, &instruments)?;
        let add_caller = |modules: &mut [_]| call.iter().try_for_each(|call| call.add_caller(context, modules));
        let purpose = Purpose {
            product: Product::Executable,
            is_run: true,
            prints_result: flags.entry_point_result.is_some_and(|result| result != EntryResult::Void),
            is_launched,
            launcher: flags.mpiexec.as_ref(),
            progress: &StatusLine::start(&instruments),
            adapt: if call.is_some() { Some(&add_caller) } else { None },
        };
        let lowered = program.lower(&driver, &reader, &purpose, work.path())?;
        instruments.check_all_were_printed()?;
        Ok((flags.compile(&driver, &program, &lowered, &purpose, work.path())?, lowered.mpi, lowered.uses_openmp))
    })?;
    instruments.report_times();
    #[cfg_attr(not(feature = "jit"), expect(clippy::infallible_destructuring_match))]
    let mut words = match ready {
        Ready::Command(words) => words,
        #[cfg(feature = "jit")]
        Ready::Image(image) => {
            drop(work);
            terrace_process::restore_signals();
            embedded::start(*image, program.inputs[0].as_os_str(), &flags.arguments)
        }
    };
    words.extend_from_slice(&flags.arguments);
    let start = || {
        let ending = match mpi.filter(|_| is_launched) {
            Some(mpi) => {
                let launcher = &flags.mpiexec.unwrap_or_else(|| mpi.launcher());
                let (ranks, is_threaded) = (flags.ranks.unwrap_or(1), options.is_threaded() || uses_openmp);
                process::Launch { launcher, ranks, is_threaded, work: work.path() }.run(&words)?
            }
            None => process::run(&words)?,
        };
        if let Some(crash) = ending.crash {
            tell(format_args!("terrace: error: {crash}"));
        }
        if ending.status == 0 { Ok(()) } else { Err(Stop::Status(ExitCode::from(ending.status))) }
    };
    match call {
        Some(call) => call.make(start),
        None => start(),
    }
}

/// A program that can start.
pub enum Ready {
    /// The program's own arguments follow these words.
    Command(Vec<OsString>),
    #[cfg(feature = "jit")]
    Image(Box<terrace_jit::Image>),
}

impl Flags {
    /// Compiles with the back end that was asked for or, if none was, with the other where the first cannot.
    fn compile(
        &self,
        driver: &Driver<'_>,
        program: &Program,
        lowered: &Lowered,
        purpose: &Purpose<'_>,
        work: &Path,
    ) -> Result<Ready> {
        let llvm =
            |clang: Clang| Ok(Ready::Command(vec![program.build(driver, lowered, &clang, purpose, work)?.into()]));
        #[cfg(feature = "jit")]
        let jit = || {
            purpose.progress.show("Compiling");
            // The outputs are written after the program has ended, so it cannot take over this process.
            let is_child = purpose.is_launched || purpose.adapt.is_some();
            embedded::compile(driver, program, lowered, is_child.then_some(work))
        };
        #[cfg(not(feature = "jit"))]
        let jit = || terrace_ir::bail!("this terrace was built without the embedded back end");
        let with_remedy = |mut error: terrace_ir::Error, no_clang: terrace_ir::Error| {
            error.related.push(*Diagnostic::new(
                Severity::Note,
                None,
                format!("LLVM was not tried: {}", no_clang.message),
            ));
            error
        };
        match self.backend {
            Some(Backend::Llvm) => llvm(Clang::find()?),
            Some(Backend::Jit) => jit(),
            None if driver.options.debug_info => llvm(Clang::find()?),
            None if driver.options.level < 2 => {
                jit().or_else(|error| llvm(Clang::find().map_err(|no_clang| with_remedy(error, no_clang))?))
            }
            None => Clang::find().map_or_else(
                |no_clang| {
                    let note = format!(
                        "terrace: note: using the embedded back end, which optimises less: {}\n",
                        no_clang.message
                    );
                    jit()
                        .map_err(|error| with_remedy(error, no_clang))
                        .inspect(|_| purpose.progress.relay(note.as_bytes()))
                },
                llvm,
            ),
        }
    }
}

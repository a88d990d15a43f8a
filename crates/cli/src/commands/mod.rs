//! The subcommands, and choosing among them.

mod build;
mod completions;
mod doctor;
#[cfg(feature = "jit")]
mod embedded;
#[cfg(feature = "fir")]
mod fc;
mod filecheck;
mod links;
#[cfg(feature = "sycl")]
mod llvm_opt;
mod lower;
mod opt;
mod reference;
mod run;
mod test;
mod translate;
#[cfg(feature = "legacy")]
mod upgrade;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory;
use terrace_ir::Severity;

use crate::output::{Output, tell};
use crate::tools::{STAND_INS, program_name};
use crate::{Outcome, Stop, colour};
use terrace_driver::Registry;

struct Command {
    name: &'static str,
    summary: &'static str,
    run: fn(&Registry, &[OsString]) -> Outcome,
    flags: fn() -> clap::Command,
    /// Command lines, less the program's name.
    examples: &'static [&'static str],
}

/// In the order of `--help`.
const COMMANDS: &[Command] = &[
    Command {
        name: "run",
        summary: "Compile a program and run it",
        run: run::run,
        flags: run::Flags::command,
        examples: &["run matmul.mlir", "run -O2 solver.f90 kernel.mlir -- input.dat", "run -n 4 heat.mlir"],
    },
    Command {
        name: "build",
        summary: "Make an executable, a shared library or an object",
        run: build::run,
        flags: build::Flags::command,
        examples: &["build -O2 main.c kernel.mlir -o app", "build --emit=shared kernel.mlir -o libkernel.so"],
    },
    Command {
        name: "lower",
        summary: "Lower MLIR to LLVM IR, with no pass list",
        run: lower::run,
        flags: lower::Flags::command,
        examples: &["lower -O2 dot.mlir -o dot.ll", "lower --emit=mlir --mpi=openmpi ring.mlir"],
    },
    Command {
        name: "opt",
        summary: "Run named passes, as mlir-opt does",
        run: opt::run,
        flags: opt::Flags::command,
        examples: &[
            "opt in.mlir --canonicalize --cse",
            "opt in.mlir --pass-pipeline='builtin.module(func.func(cse), symbol-dce)'",
        ],
    },
    Command {
        name: "translate",
        summary: "Write the llvm dialect as LLVM IR, as mlir-translate does",
        run: translate::run,
        flags: translate::Flags::command,
        examples: &["translate --mlir-to-llvmir lowered.mlir -o lowered.ll"],
    },
    #[cfg(feature = "fir")]
    Command {
        name: "fc",
        summary: "Compile and link Fortran, as flang does",
        run: fc::run,
        flags: fc::described,
        examples: &["fc -O2 -c solver.f90", "fc main.f90 solver.o -o app", "fc -g -fcheck=all main.f90"],
    },
    #[cfg(feature = "legacy")]
    Command {
        name: "upgrade",
        summary: "Rewrite old MLIR or FIR for today",
        run: upgrade::run,
        flags: upgrade::Flags::command,
        examples: &["upgrade old.mlir -o new.mlir", "upgrade --edition=10 --in-place old.mlir"],
    },
    #[cfg(feature = "sycl")]
    Command {
        name: "llvm-opt",
        summary: "Run the SYCL aspect passes on LLVM IR, as opt does",
        run: llvm_opt::run,
        flags: llvm_opt::Flags::command,
        examples: &[
            "llvm-opt -passes=sycl-propagate-aspects-usage -S kernels.ll",
            "llvm-opt --print-aspects kernels.ll",
        ],
    },
    Command {
        name: "filecheck",
        summary: "Check a text against CHECK lines, as FileCheck does",
        run: filecheck::run,
        flags: filecheck::Flags::command,
        examples: &[
            "filecheck test.mlir --input-file output.txt",
            "filecheck test.mlir --check-prefix=FOLD < output.txt",
        ],
    },
    Command {
        name: "test",
        summary: "Run file tests, as lit does",
        run: test::run,
        flags: test::Flags::command,
        examples: &["test tests/", "test tests/ --filter scf --junit results.xml", "test --update tests/new.mlir"],
    },
    Command {
        name: "doctor",
        summary: "List the outside tools that are found, and what each makes possible",
        run: doctor::run,
        flags: doctor::Flags::command,
        examples: &["doctor"],
    },
    Command {
        name: "reference",
        summary: "Describe the ops of a dialect, or the passes",
        run: reference::run,
        flags: reference::Flags::command,
        examples: &["reference arith", "reference linalg.matmul", "reference passes"],
    },
    Command {
        name: "completions",
        summary: "Write a shell's completions",
        run: completions::run,
        flags: completions::Flags::command,
        examples: &["completions bash > ~/.local/share/bash-completion/completions/terrace"],
    },
    Command {
        name: "links",
        summary: "Make links under upstream's tool names",
        run: links::run,
        flags: links::Flags::command,
        examples: &["links build/bin"],
    },
    Command {
        name: "not",
        summary: "Run a command that must fail",
        run: links::not,
        flags: links::NotFlags::command,
        examples: &["not terrace opt invalid.mlir"],
    },
];

fn examples(lines: impl IntoIterator<Item = &'static &'static str>) -> String {
    let program = program_name();
    lines.into_iter().fold("Examples:".to_owned(), |text, line| format!("{text}\n  {program} {line}"))
}

fn usage() -> String {
    let commands: String =
        COMMANDS.iter().map(|command| format!("  {:<13}{}\n", command.name, command.summary)).collect();
    format!(
        "{}\n\nUsage: {} COMMAND [OPTIONS]\n\nCommands:\n{commands}\n{}\n\nEach command has its own --help.",
        "Compiles and runs HPC code written in MLIR, with no LLVM to link",
        program_name(),
        examples(COMMANDS[..4].iter().map(|command| &command.examples[0])),
    )
}

/// Writes `text` and a newline to standard output.
fn say(text: &str) -> Outcome {
    Output::open(Path::new("-"))?.write(|out| writeln!(out, "{text}"))
}

impl Command {
    fn start(&self, registry: &Registry, arguments: &[OsString]) -> Outcome {
        let outcome = (self.run)(registry, arguments);
        let has_shown_help = matches!(outcome, Err(Stop::Status(ExitCode::SUCCESS))) && arguments.iter().any(is_help);
        if has_shown_help { say(&format!("\n{}", examples(self.examples))) } else { outcome }
    }
}

fn is_help(argument: &OsString) -> bool {
    ["-h", "-help", "--help"].iter().any(|flag| argument == flag)
}

/// `arguments` starts with the name of the program.
pub fn dispatch(registry: &Registry, arguments: &[OsString]) -> ExitCode {
    crate::panic::install_hook(arguments);
    terrace_process::clean_up_on_signals();
    let outcome = run(registry, arguments);
    terrace_process::wait_if_signalled();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Stop::Status(status)) => status,
        Err(Stop::Message(message)) => {
            tell(format_args!("terrace: {} {message}", colour::label(Severity::Error)));
            ExitCode::FAILURE
        }
    }
}

/// The command that the program stands for under the name it is called by, such as `mlir-opt-22`.
fn stand_in(program: &OsString) -> Option<(&'static str, &'static str)> {
    let name = Path::new(program).file_name()?.to_str()?;
    let unversioned =
        name.rsplit_once('-').filter(|(_, version)| version.parse::<u32>().is_ok()).map_or(name, |(tool, _)| tool);
    STAND_INS.into_iter().find(|&(tool, _)| tool == unversioned)
}

fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    if let Some((tool, name)) = arguments.first().and_then(stand_in) {
        let command = COMMANDS.iter().find(|command| command.name == name);
        let missing =
            || Stop::Message(format!("'{tool}' stands for 'terrace {name}', which this version does not have"));
        return command.ok_or_else(missing)?.start(registry, &arguments[1..]);
    }
    let Some(name) = arguments.get(1).map(|name| name.to_string_lossy()) else {
        return Err(Stop::Message(format!("no command given\n\n{}", usage())));
    };
    match &*name {
        #[cfg(feature = "jit")]
        embedded::RANK_COMMAND => embedded::run_rank(registry, &arguments[2..]),
        "help" if arguments.len() > 2 => find(&arguments[2].to_string_lossy())?.start(registry, &["--help".into()]),
        "help" | "--help" | "-help" | "-h" => say(&usage()),
        "--version" | "-version" | "-V" => say(concat!("terrace ", env!("CARGO_PKG_VERSION"))),
        _ => find(&name)?.start(registry, &arguments[2..]),
    }
}

fn find(name: &str) -> Outcome<&'static Command> {
    COMMANDS.iter().find(|command| command.name == name).ok_or_else(|| {
        let hint = terrace_ir::suggestion(name, COMMANDS.iter().map(|command| command.name));
        Stop::Message(format!("unknown command '{name}'{hint}\n\n{}", usage()))
    })
}

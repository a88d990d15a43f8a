//! The subcommands, and choosing among them.

mod build;
#[cfg(feature = "jit")]
mod embedded;
mod filecheck;
mod links;
mod llvm_opt;
mod lower;
mod opt;
mod run;
mod test;
mod translate;
#[cfg(feature = "legacy")]
mod upgrade;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use crate::cli::{Outcome, Stop};
use crate::tools::STAND_INS;

struct Command {
    name: &'static str,
    summary: &'static str,
    run: fn(&[OsString]) -> Outcome,
}

const COMMANDS: &[Command] = &[
    // One a line, in the order of `--help`.
    Command { name: "run", summary: "Compile a program and run it", run: run::run },
    Command { name: "build", summary: "Make an executable, a shared library or an object", run: build::run },
    Command { name: "lower", summary: "Lower MLIR to LLVM IR, with no pass list", run: lower::run },
    Command { name: "opt", summary: "Run named passes, as mlir-opt does", run: opt::run },
    Command {
        name: "translate",
        summary: "Write the llvm dialect as LLVM IR, as mlir-translate does",
        run: translate::run,
    },
    #[cfg(feature = "legacy")]
    Command { name: "upgrade", summary: "Rewrite old MLIR or FIR for today", run: upgrade::run },
    Command { name: "llvm-opt", summary: "Run the SYCL aspect passes on LLVM IR, as opt does", run: llvm_opt::run },
    Command { name: "filecheck", summary: "Check a text against CHECK lines, as FileCheck does", run: filecheck::run },
    Command { name: "test", summary: "Run file tests, as lit does", run: test::run },
    Command { name: "links", summary: "Make links under upstream's tool names", run: links::run },
    Command { name: "not", summary: "Run a command that must fail", run: links::not },
];

fn usage() -> String {
    let commands: String =
        COMMANDS.iter().map(|command| format!("  {:<11}{}\n", command.name, command.summary)).collect();
    format!(
        "{}\n\nUsage: terrace COMMAND [OPTIONS]\n\nCommands:\n{commands}\nEach command has its own --help.",
        env!("CARGO_PKG_DESCRIPTION")
    )
}

/// `arguments` starts with the name of the program.
pub fn dispatch(arguments: &[OsString]) -> ExitCode {
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Stop::Status(status)) => status,
        Err(Stop::Message(message)) => {
            eprintln!("terrace: error: {message}");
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

fn run(arguments: &[OsString]) -> Outcome {
    if let Some((tool, name)) = arguments.first().and_then(stand_in) {
        let command = COMMANDS.iter().find(|command| command.name == name);
        let missing =
            || Stop::Message(format!("'{tool}' stands for 'terrace {name}', which this version does not have"));
        return (command.ok_or_else(missing)?.run)(&arguments[1..]);
    }
    let Some(name) = arguments.get(1).map(|name| name.to_string_lossy()) else {
        return Err(Stop::Message(format!("no command given\n\n{}", usage())));
    };
    match (&*name, COMMANDS.iter().find(|command| command.name == name)) {
        (_, Some(command)) => return (command.run)(&arguments[2..]),
        #[cfg(feature = "jit")]
        (embedded::RANK_COMMAND, _) => return embedded::run_rank(&arguments[2..]),
        ("help" | "--help" | "-help" | "-h", _) => println!("{}", usage()),
        ("--version" | "-version" | "-V", _) => println!("terrace {}", env!("CARGO_PKG_VERSION")),
        _ => {
            let hint = terrace_ir::suggestion(&name, COMMANDS.iter().map(|command| command.name));
            return Err(Stop::Message(format!("unknown command '{name}'{hint}\n\n{}", usage())));
        }
    }
    Ok(())
}

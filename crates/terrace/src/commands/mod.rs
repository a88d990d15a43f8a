//! The subcommands, and choosing among them.

mod opt;

use std::ffi::OsString;
use std::process::ExitCode;

use crate::cli::{Outcome, Stop};

struct Command {
    name: &'static str,
    summary: &'static str,
    run: fn(&[OsString]) -> Outcome,
}

const COMMANDS: &[Command] = &[
    // One a line, in the order of `--help`.
    Command { name: "opt", summary: "Run named passes, as mlir-opt does", run: opt::run },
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

fn run(arguments: &[OsString]) -> Outcome {
    let Some(name) = arguments.get(1).map(|name| name.to_string_lossy()) else {
        return Err(Stop::Message(format!("no command given\n\n{}", usage())));
    };
    match (&*name, COMMANDS.iter().find(|command| command.name == name)) {
        (_, Some(command)) => return (command.run)(&arguments[2..]),
        ("help" | "--help" | "-help" | "-h", _) => println!("{}", usage()),
        ("--version" | "-version" | "-V", _) => println!("terrace {}", env!("CARGO_PKG_VERSION")),
        _ => {
            let hint = terrace_ir::suggestion(&name, COMMANDS.iter().map(|command| command.name));
            return Err(Stop::Message(format!("unknown command '{name}'{hint}\n\n{}", usage())));
        }
    }
    Ok(())
}

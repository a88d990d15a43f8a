//! `terrace links`, and `not`, which lit needs beside the other tools.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;
use terrace_process::{Forward, run_in_foreground};

use crate::{Outcome, Stop, args, links};
use terrace_driver::Registry;

/// Makes links to this binary under upstream's tool names; it acts by the name it is called by
#[derive(clap::Parser)]
#[command(name = "terrace links", version)]
pub(super) struct Flags {
    /// Where to put them. Links to Terrace that are there are replaced, but nothing else is
    directory: PathBuf,
}

pub fn own_path() -> Outcome<PathBuf> {
    crate::tools::own_path().map_err(|error| Stop::Message(format!("cannot find this binary: {error}")))
}

pub fn run(_: &Registry, arguments: &[OsString]) -> Outcome {
    let flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    links::make(&flags.directory, &own_path()?).map_err(Stop::Message)
}

/// Succeeds if the command fails
#[derive(clap::Parser)]
#[command(name = "terrace not", version)]
pub(super) struct NotFlags {
    /// Succeed only if a signal ends the command
    #[arg(long)]
    crash: bool,
    /// The program and its arguments
    #[arg(required = true)]
    command: Vec<OsString>,
}

/// The command's own flags must reach it as they are, so [`NotFlags`] serves only for help.
pub fn not(_: &Registry, mut arguments: &[OsString]) -> Outcome {
    if arguments.first().is_some_and(super::is_help) {
        return args::parse::<NotFlags>(NotFlags::command(), &arguments[..1], |_, _| false).map(drop);
    }
    let must_crash = arguments.first().is_some_and(|flag| flag == "--crash") && arguments.split_off_first().is_some();
    let Some((program, arguments)) = arguments.split_first() else {
        return Err(Stop::Message("usage: not [--crash] COMMAND...".into()));
    };
    let status = run_in_foreground(std::process::Command::new(program).args(arguments), Forward::Same);
    let status = status.map_err(|error| Stop::Message(format!("cannot run '{}': {error}", program.display())))?;
    let is_right = status.code().map_or(must_crash, |code| code != 0 && !must_crash);
    if is_right { Ok(()) } else { Err(Stop::Status(ExitCode::FAILURE)) }
}

//! `terrace completions`.

use std::ffi::OsString;

use clap::{Arg, ArgAction, CommandFactory};
use clap_complete::Shell;

use super::{COMMANDS, say};
use crate::tools::program_name;
use crate::{Outcome, args};
use terrace_driver::Registry;

/// Writes the script with which a shell completes commands, flags and passes
#[derive(clap::Parser)]
#[command(name = "terrace completions", version)]
pub(super) struct Flags {
    /// The shell that reads it
    shell: Shell,
}

pub fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let subcommands = COMMANDS.iter().map(|command| {
        let passes = if command.name == "opt" { registry.passes() } else { Vec::new() };
        let switches = passes.iter().map(|pass| Arg::new(pass.name).long(pass.name).help(pass.summary));
        (command.flags)()
            .name(command.name)
            .about(command.summary)
            .args(switches.map(|it| it.action(ArgAction::SetTrue)))
    });
    let mut all = clap::Command::new("terrace").version(env!("CARGO_PKG_VERSION")).subcommands(subcommands);
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut all, program_name(), &mut script);
    say(String::from_utf8_lossy(&script).trim_end())
}

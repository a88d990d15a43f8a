//! The `terrace` command.

mod cli;
mod commands;
mod registry;
mod tools;

use std::ffi::OsString;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    terrace_ir::with_deep_stack(|| commands::dispatch(&arguments))
}

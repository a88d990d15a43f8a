//! The command line: flags, input and output, and the commands.
//!
//! This crate is internal; depend on `terrace`.

mod args;
mod arrays;
mod colour;
mod commands;
mod editions;
mod expectations;
mod frontend;
mod links;
mod lowering;
mod output;
mod panic;
mod progress;
pub mod tools;
mod unsupported;
mod watching;

pub use commands::dispatch;
use std::process::ExitCode;

/// Why a command ends early.
pub enum Stop {
    /// It has said all there is to say.
    Status(ExitCode),
    /// An error with no place in the input.
    Message(String),
}

impl From<terrace_ir::Error> for Stop {
    fn from(error: terrace_ir::Error) -> Stop {
        Stop::Message(error.message)
    }
}

pub type Outcome<T = ()> = Result<T, Stop>;

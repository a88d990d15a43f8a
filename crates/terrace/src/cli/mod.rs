//! What the commands share: flags, input and output.

pub mod args;
pub mod colour;
#[cfg_attr(not(feature = "sycl"), path = "no_devices.rs")]
pub mod devices;
pub mod editions;
pub mod expectations;
pub mod fortran;
pub mod frontend;
pub mod links;
pub mod lowering;
pub mod output;
pub mod panic;
pub mod program;
pub mod unsupported;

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

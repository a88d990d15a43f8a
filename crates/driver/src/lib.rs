//! The one way from sources to LLVM IR or a program, which the commands and the library both take.
//!
//! This crate is internal; depend on `terrace`.

mod compile;
mod devices;
mod fortran;
mod guest;
mod link;
mod program;
mod read;
mod registry;
mod target;

pub use compile::{Driver, check_options};
#[cfg(feature = "jit")]
pub use guest::thread_pool;
pub use guest::{Guest, GuestFunction};
pub use program::{Lowered, Program, Purpose};
pub use read::{Edition, Module, Needs, Reader, old_passes, read_bytes, refuse_empty};
pub use registry::Registry;
pub use terrace_bytecode::write as write_bytecode;

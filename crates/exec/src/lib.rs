//! From lowered modules to a running program: entry points, C headers, clang, flang and MPI launchers.
//!
//! This crate is internal; depend on `terrace`.

mod additions;
pub mod attempts;
mod clang;
pub mod entry;
pub mod exports;
mod flang;
pub mod header;
pub mod header_file;
pub mod inputs;
mod llc;
mod mpi;
mod openmp;
pub mod process;
mod progress;
mod relay;
mod tool;

pub use clang::{Clang, Job, Product};
pub use flang::{Flang, MpiInterface, Sources, Translation};
pub use llc::{DeviceCode, find_llc};
pub use mpi::{Installation, Launcher};
pub use openmp::find_libomp;
pub use progress::{Progress, Unwatched};
pub use tool::shared_object;

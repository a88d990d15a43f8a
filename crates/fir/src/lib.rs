//! Flang's `fir` and `fircg` dialects, and their lowering.
//!
//! This crate is internal; depend on `terrace`.

mod abi;
pub mod attrs;
pub mod cg;
mod codegen;
mod debug;
mod names;
pub mod ops;
mod passes;
mod steps;
mod transform;
pub mod types;

use terrace_rewrite::Extension;

pub use codegen::layout_of;
pub use steps::{is_used, needs_executable_stack};

pub static EXTENSION: Extension = Extension {
    dialects: &[&ops::DIALECT, &cg::DIALECT],
    passes: &[passes::PASSES],
    steps: steps::STEPS,
    is_needed: is_used,
    ..Extension::EMPTY
};

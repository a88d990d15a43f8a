//! Flang's `fir` and `fircg` dialects, and their lowering.
//!
//! This crate is internal; depend on `terrace`.

mod abi;
pub mod attrs;
pub mod cg;
mod codegen;
mod names;
pub mod ops;
mod passes;
mod pipeline;
mod transform;
pub mod types;

use terrace_ir::Dialect;

pub use passes::PASSES;
pub use pipeline::{Settings, is_used, needs_executable_stack, prepare};

pub const DIALECTS: &[&Dialect] = &[&ops::DIALECT, &cg::DIALECT];

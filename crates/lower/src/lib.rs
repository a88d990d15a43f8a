//! Conversions between the standard dialects, one folder for each source dialect, and export to LLVM IR.
//!
//! This crate is internal; depend on `terrace`.

pub mod export;
pub mod memref;
pub mod scf;

use terrace_rewrite::PassInfo;

pub const PASSES: &[&[&PassInfo]] = &[
    // One a line, in alphabetical order.
    memref::PASSES,
    scf::PASSES,
];

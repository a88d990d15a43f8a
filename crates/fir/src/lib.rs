//! Flang's `fir` and `fircg` dialects, and their lowering.
//!
//! This crate is internal; depend on `terrace`.

pub mod attrs;
pub mod cg;
pub mod ops;
pub mod types;

use terrace_ir::Dialect;
use terrace_rewrite::PassInfo;

pub const DIALECTS: &[&Dialect] = &[&ops::DIALECT, &cg::DIALECT];

pub const PASSES: &[&PassInfo] = &[];

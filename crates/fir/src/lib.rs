//! Flang's `fir` and `fircg` dialects, and their lowering.
//!
//! This crate is internal; depend on `terrace`.

use terrace_ir::Dialect;
use terrace_rewrite::PassInfo;

pub const DIALECTS: &[&Dialect] = &[];

pub const PASSES: &[&PassInfo] = &[];

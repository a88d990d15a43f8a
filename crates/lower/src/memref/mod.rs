//! Lowering the `memref` dialect.

mod expand;

use terrace_rewrite::PassInfo;

pub const PASSES: &[&PassInfo] = &[&expand::PASS];

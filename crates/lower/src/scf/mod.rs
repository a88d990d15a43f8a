//! Lowering the `scf` dialect.

use terrace_rewrite::PassInfo;

pub const PASSES: &[&PassInfo] = &[];

//! Lowering the `complex` dialect.

use terrace_rewrite::PassInfo;

pub const PASSES: &[&PassInfo] = &[];

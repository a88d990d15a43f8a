//! Lowering the `memref` dialect.

use terrace_rewrite::PassInfo;

pub const PASSES: &[&PassInfo] = &[];

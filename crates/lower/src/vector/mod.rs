//! Lowering the `vector` dialect.

use terrace_rewrite::PassInfo;

pub const PASSES: &[&PassInfo] = &[];

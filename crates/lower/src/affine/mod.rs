//! Lowering the `affine` dialect.

use terrace_rewrite::PassInfo;

pub const PASSES: &[&PassInfo] = &[];

//! Lowering of the `linalg` dialect.

use terrace_ir::{Body, Result, Scope};
use terrace_rewrite::PassInfo;

pub const PASSES: &[&PassInfo] = &[];

/// Rewrites what is not a structured op, and elementwise ops on tensors, as structured ops.
pub fn decompose(_: &mut Body, _: Scope<'_>) -> Result {
    Ok(())
}

/// Replaces every linalg op on memrefs by loops or by a call.
pub fn to_loops(_: &mut Body, _: Scope<'_>) -> Result {
    Ok(())
}

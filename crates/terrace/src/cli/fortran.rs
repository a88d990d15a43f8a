//! The steps for FIR. Without the feature `fir`, no module has any.

use terrace_ir::{Body, Context, Result};

#[cfg(feature = "fir")]
pub use terrace_fir::{is_used, needs_executable_stack};

#[cfg(not(feature = "fir"))]
pub use is_used as needs_executable_stack;

#[cfg(not(feature = "fir"))]
pub fn is_used(_: &Body) -> bool {
    false
}

/// Leaves only FIR that the standard lowering can finish. With `external_names`, `_QPsolve` is linked as `solve_`.
#[cfg_attr(not(feature = "fir"), expect(unused_variables))]
pub fn prepare(context: &Context, ir: &mut Body, optimize: bool, external_names: bool) -> Result {
    #[cfg(feature = "fir")]
    if is_used(ir) {
        return terrace_fir::prepare(context, ir, terrace_fir::Settings { optimize, external_names });
    }
    Ok(())
}

//! Every dialect and pass in this binary.

use terrace_ir::Context;
use terrace_rewrite::PassInfo;

/// A context that knows all dialects.
pub fn context() -> Context {
    Context::new(
        terrace_dialects::DIALECTS
            .iter()
            .chain(terrace_fir::DIALECTS)
            .copied()
            .chain([&terrace_mpi::DIALECT, &terrace_sycl::DIALECT]),
    )
}

/// Sorted by name.
pub fn passes() -> Vec<&'static PassInfo> {
    let mut passes =
        [terrace_rewrite::PASSES, &terrace_lower::PASSES.concat(), terrace_fir::PASSES, terrace_sycl::PASSES].concat();
    #[cfg(feature = "jit")]
    passes.push(&terrace_jit::PASS);
    passes.sort_by_key(|pass| pass.name);
    passes
}

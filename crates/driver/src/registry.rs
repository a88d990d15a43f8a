//! Every dialect, pass and step that a compilation knows.

use terrace_ir::{Context, Dialect};
use terrace_rewrite::{Extension, PassInfo};

/// Within a stage, steps run in this order.
const EXTENSIONS: &[&Extension] = &[
    &terrace_rewrite::EXTENSION,
    &terrace_dialects::EXTENSION,
    &terrace_lower::EXTENSION,
    &terrace_bufferize::EXTENSION,
    &terrace_passes::EXTENSION,
    &terrace_optimize::EXTENSION,
    &terrace_runtime::EXTENSION,
    #[cfg(feature = "sycl")]
    &terrace_gpu::EXTENSION,
    #[cfg(feature = "sycl")]
    &terrace_device::EXTENSION,
    #[cfg(feature = "fir")]
    &terrace_hlfir::EXTENSION,
    #[cfg(feature = "fir")]
    &terrace_fir::EXTENSION,
    &terrace_mpi::EXTENSION,
    &terrace_omp::EXTENSION,
    #[cfg(feature = "models")]
    &terrace_tosa::EXTENSION,
    #[cfg(feature = "models")]
    &terrace_models::EXTENSION,
    #[cfg(feature = "jit")]
    &terrace_jit::EXTENSION,
];

/// Terrace's own extensions, and what a user of the library adds to them.
#[derive(Clone, Default)]
pub struct Registry {
    pub added_dialects: Vec<&'static Dialect>,
    pub added_passes: Vec<&'static PassInfo>,
}

impl Registry {
    pub fn dialects(&self) -> impl Iterator<Item = &'static Dialect> {
        EXTENSIONS.iter().flat_map(|extension| extension.dialects).chain(&self.added_dialects).copied()
    }

    /// Sorted by name.
    pub fn passes(&self) -> Vec<&'static PassInfo> {
        let own = EXTENSIONS.iter().flat_map(|extension| extension.all_passes());
        let mut passes: Vec<_> = own.chain(self.added_passes.iter().copied()).collect();
        passes.sort_by_key(|pass| pass.name);
        passes.dedup_by_key(|pass| pass.name);
        passes
    }

    pub fn context(&self) -> Context {
        Extension::context(EXTENSIONS, &self.added_dialects)
    }
}

//! Every dialect and pass in this binary.

use std::sync::OnceLock;

use terrace_ir::{Context, Dialect};
use terrace_rewrite::PassInfo;

const DIALECTS: &[&[&Dialect]] = &[
    terrace_dialects::DIALECTS,
    #[cfg(feature = "fir")]
    terrace_fir::DIALECTS,
    &[&terrace_mpi::DIALECT],
    #[cfg(feature = "sycl")]
    &[&terrace_sycl::DIALECT],
];

/// Besides those of `terrace_lower`.
const PASSES: &[&[&PassInfo]] = &[
    terrace_rewrite::PASSES,
    #[cfg(feature = "fir")]
    terrace_fir::PASSES,
    #[cfg(feature = "sycl")]
    terrace_sycl::PASSES,
    #[cfg(feature = "jit")]
    &[&terrace_jit::PASS],
];

/// The dialects and passes that a user of the library adds.
#[derive(Clone, Default)]
pub struct Extensions {
    pub dialects: Vec<&'static Dialect>,
    pub passes: Vec<&'static PassInfo>,
}

impl Extensions {
    /// Terrace's own, and then these.
    pub fn all_dialects(&self) -> impl Iterator<Item = &'static Dialect> {
        DIALECTS.iter().copied().flatten().chain(&self.dialects).copied()
    }

    /// Terrace's own and these, sorted by name.
    pub fn all_passes(&self) -> Vec<&'static PassInfo> {
        let own = PASSES.iter().chain(terrace_lower::PASSES).copied().flatten();
        let mut passes: Vec<_> = own.chain(&self.passes).copied().collect();
        passes.sort_by_key(|pass| pass.name);
        passes
    }

    pub fn context(&self) -> Context {
        Context::new(self.all_dialects())
    }

    /// Gives these to the command line, of which a process has one. Returns whether it had none yet.
    pub fn install(self) -> bool {
        INSTALLED.set(self).is_ok()
    }
}

static INSTALLED: OnceLock<Extensions> = OnceLock::new();

/// A context that knows all dialects of the command line.
pub fn context() -> Context {
    INSTALLED.get_or_init(Extensions::default).context()
}

/// All passes of the command line, sorted by name.
pub fn passes() -> Vec<&'static PassInfo> {
    INSTALLED.get_or_init(Extensions::default).all_passes()
}

//! The choices that steer a compilation.

use crate::Target;

/// What `lower`, `run`, `build` and the library can ask for. Steps and conversions find it in their
/// [`Scope`](crate::Scope).
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How hard to optimise, from 0 to 3.
    pub level: u8,
    pub target: Target,
    /// The device that runs linalg ops and parallel loops, if the host does not.
    pub device: Option<Target>,
    /// The MPI library that the code is for, by its flag.
    pub mpi: Option<&'static str>,
    /// Check indices, dynamic shapes and allocations at run time.
    pub checks: bool,
    /// Call CBLAS for the linalg ops that it has.
    pub blas: bool,
    /// How many threads share linalg ops and parallel loops.
    pub threads: u16,
    /// Report what is done to each op, and why no more is.
    pub remarks: bool,
    /// Have the program time each kernel, and report when it ends.
    pub profile: bool,
    /// Export Fortran's external procedures and COMMON blocks as Flang does: `solve_` for `_QPsolve`.
    pub external_names: bool,
    /// Whether those names end with the underscore.
    pub underscoring: bool,
    /// Describe lines, and Fortran's variables, for a debugger.
    pub debug_info: bool,
    /// Give upstream's text, even where that needs upstream's run-time library or takes longer to make.
    pub follows_upstream: bool,
}

impl Options {
    pub const MOST_THREADS: u16 = 1024;

    /// What a pass of `opt` runs under.
    pub const AS_UPSTREAM: Options = Options {
        level: 0,
        target: Target::HOST,
        device: None,
        mpi: None,
        checks: false,
        blas: false,
        threads: 1,
        remarks: false,
        profile: false,
        external_names: false,
        underscoring: true,
        debug_info: false,
        follows_upstream: true,
    };

    /// Whether the program gets threads, from Terrace or from BLAS.
    pub fn is_threaded(&self) -> bool {
        self.blas || self.threads > 1
    }
}

impl Default for Options {
    /// Those of `terrace lower`.
    fn default() -> Options {
        Options { follows_upstream: false, ..Options::AS_UPSTREAM }
    }
}

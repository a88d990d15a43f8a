//! The code that talks to OpenCL. It is written in MLIR, so that it serves both back ends and built programs.

use terrace_ir::{Body, Context, Name, Result};
use terrace_runtime::{File, Library};

/// The function that `sycl.launch` calls.
pub(super) const LAUNCH: &str = "terrace_sycl_launch";

static OPENCL: Library =
    Library { files: &[File { name: "opencl", text: include_str!("opencl.mlir"), offers: &[LAUNCH] }] };

/// A module in the llvm dialect that defines what `sycl.launch` calls.
pub fn library(context: &Context) -> Result<Body> {
    OPENCL.compile(context, &[Name::new(LAUNCH)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_launcher_compiles() {
        let extensions = [&terrace_rewrite::EXTENSION, &terrace_dialects::EXTENSION, &terrace_lower::EXTENSION];
        let context = terrace_rewrite::Extension::context(&extensions, &[]);
        let offered = OPENCL.check(&context).unwrap_or_else(|error| panic!("{}", context.render(&error)));
        assert_eq!(offered, [Name::new(LAUNCH)]);
    }
}

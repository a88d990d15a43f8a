//! Terrace lowers HPC code written in MLIR to LLVM IR, and runs it.
//!
//! The `terrace` command does all of that. As a library, it offers [`jit`].

mod cli;
mod commands;
mod registry;
mod tools;

use std::ffi::OsString;
use std::process::ExitCode;

/// The `terrace` command. It is public only for the binary.
#[doc(hidden)]
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    terrace_ir::with_deep_stack(|| commands::dispatch(&arguments))
}

/// Compiling MLIR in this process, and calling it.
///
/// ```
/// use terrace::jit::{self, Number};
///
/// let module = jit::compile(
///     "func.func @sum(%numbers: memref<?xf64>) -> f64 {
///        %total = memref.alloca() : memref<f64>
///        %zero = arith.constant 0.0 : f64
///        memref.store %zero, %total[] : memref<f64>
///        linalg.reduce { arith.addf } ins(%numbers : memref<?xf64>) outs(%total : memref<f64>) dimensions = [0]
///        %sum = memref.load %total[] : memref<f64>
///        return %sum : f64
///      }",
/// )?;
/// let numbers: &[f64] = &[1.0, 2.0, 3.5];
/// // SAFETY: `sum` only reads its argument, within its bounds.
/// let results = unsafe { module.call("sum", &[numbers.into()]) }?;
/// assert_eq!(results, [Number::F64(6.5)]);
/// # Ok::<(), jit::Error>(())
/// ```
#[cfg(feature = "jit")]
pub mod jit {
    pub use terrace_jit::{Argument, Compiled, Error, Number};

    /// Lowers the module in `source` and compiles it for this machine, with no checks at run time.
    ///
    /// # Errors
    ///
    /// If the module is not valid, or has something that the embedded back end cannot compile.
    pub fn compile(source: &str) -> Result<Compiled, Error> {
        terrace_jit::compile(&crate::registry::context(), source)
    }
}

//! Compiling MLIR in this process, and calling it.
//!
//! [`Module::compile`](crate::Module::compile) compiles any module. [`compile`] is a short way for plain text.
//!
//! ```
//! use terrace::jit::{self, Number};
//!
//! let module = jit::compile(
//!     "func.func @sum(%numbers: memref<?xf64>) -> f64 {
//!        %total = memref.alloca() : memref<f64>
//!        %zero = arith.constant 0.0 : f64
//!        memref.store %zero, %total[] : memref<f64>
//!        linalg.reduce { arith.addf } ins(%numbers : memref<?xf64>) outs(%total : memref<f64>) dimensions = [0]
//!        %sum = memref.load %total[] : memref<f64>
//!        return %sum : f64
//!      }",
//! )?;
//! let numbers: &[f64] = &[1.0, 2.0, 3.5];
//! // SAFETY: `sum` only reads its argument, within its bounds.
//! let results = unsafe { module.call("sum", &[numbers.into()]) }?;
//! assert_eq!(results, [Number::F64(6.5)]);
//! # Ok::<(), jit::Error>(())
//! ```

pub use terrace_jit::{Argument, Array, Compiled, Element, Error, Number, Output};

use crate::{Compiler, Edition, LowerOptions};

/// Lowers the module in `source` and compiles it for this machine, with no checks at run time.
///
/// It takes Terrace's dialects in release 22. For old editions or your own dialects, use
/// [`Module::compile`](crate::Module::compile).
///
/// # Errors
///
/// If the module is not valid, or has something that the embedded back end cannot compile.
pub fn compile(source: &str) -> Result<Compiled, Error> {
    let module = Compiler::new().with_edition(Edition::Mlir22).parse("<source>", source);
    module
        .and_then(|module| module.compile(&LowerOptions::new().level(1)))
        .map_err(|error| Error::new(error.to_string()))
}

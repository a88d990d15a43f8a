//! `terrace._native`: lowering a module to LLVM IR, and calling its machine code with NumPy's arrays.

mod arrays;
mod function;
mod lower;

use pyo3::create_exception;
use pyo3::exceptions::PyException;

create_exception!(terrace, Error, PyException, "The base of Terrace's errors.");
create_exception!(terrace, CompileError, Error, "A module is not valid, or cannot be compiled.");
create_exception!(terrace, RunError, Error, "An assert or a check failed during a call.");

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;
    use std::path::PathBuf;
    use std::process::ExitCode;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{CompileError, Error, RunError, function::Function, lower::lower};

    /// Acts as the `terrace` command, which is the file `script`. Returns the exit status.
    #[pyfunction]
    fn main(py: Python<'_>, script: PathBuf, arguments: Vec<OsString>) -> u8 {
        terrace_cli::tools::set_own_path(script);
        let dispatch = || terrace_cli::dispatch(&Default::default(), &arguments);
        let status = py.detach(|| terrace_ir::with_deep_stack(dispatch));
        _ = std::io::stdout().flush();
        (0..=u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(1)
    }

    /// The address of each function that a guest calls in its host, by name.
    #[pyfunction]
    fn host_symbols() -> Vec<(&'static str, usize)> {
        terrace_jit::host::symbols()
    }
}

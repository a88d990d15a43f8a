//! The `mpi` dialect, and its lowering to calls into an MPI library.
//!
//! This crate is internal; depend on `terrace`.

mod abi;
mod attrs;
mod canonicalize;
mod lower;
mod ops;
mod program;

use terrace_ir::Dialect;
use terrace_lower::llvm::ToLlvm;
use terrace_rewrite::{Canonicalize, Extension};

pub use abi::{ABIS, Abi, MPICH, OPEN_MPI, STANDARD, agree_on_abi, choose_abi, is_used};
pub use attrs::*;
pub use ops::*;
pub use program::{Threading, calls_fortran_bindings, print_whole_lines};

pub static EXTENSION: Extension = Extension { dialects: &[&DIALECT], ..Extension::EMPTY };

pub static DIALECT: Dialect = Dialect {
    ops: &[ops::OPS],
    types: &[&RETVAL, &COMM, &REQUEST, &STATUS],
    attrs: &[ErrorClass::DEF],
    interfaces: &[&Canonicalize(&[canonicalize::PATTERNS]), &ToLlvm(lower::TO_LLVM)],
    ..Dialect::named("mpi")
};

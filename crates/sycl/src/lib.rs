//! The `sycl` dialect, its lowering for SPIR-V and PTX devices, and the aspect passes on LLVM IR.
//!
//! This crate is internal; depend on `terrace`.

pub mod aspects;

use terrace_ir::Dialect;
use terrace_rewrite::PassInfo;

pub static DIALECT: Dialect = Dialect::named("sycl");

pub const PASSES: &[&PassInfo] = &[];

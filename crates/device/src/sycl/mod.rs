//! The `sycl` dialect, and its lowering for each kind of device.

mod lower;
pub(crate) mod ops;
mod verify;

use terrace_ir::Dialect;
use terrace_lower::llvm::ToLlvm;

pub(crate) use lower::{PASS, words};

pub(crate) static DIALECT: Dialect = Dialect {
    ops: &[ops::OPS],
    verify_attr: verify::attribute,
    interfaces: &[&ToLlvm(lower::TO_LLVM)],
    ..Dialect::named("sycl")
};

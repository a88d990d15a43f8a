//! The `sycl` dialect, its lowering for SPIR-V and PTX devices, and the aspect passes on LLVM IR.
//!
//! This crate is internal; depend on `terrace`.

pub mod aspects;
pub mod device;
pub mod host;
mod kind;
mod lower;
mod ops;
mod verify;

use terrace_ir::Dialect;
use terrace_lower::llvm::ToLlvm;
use terrace_rewrite::Extension;

pub use kind::DeviceKind;
pub use ops::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[ops::OPS],
    verify_attr: verify::attribute,
    interfaces: &[&ToLlvm(lower::TO_LLVM)],
    ..Dialect::named("sycl")
};

pub static EXTENSION: Extension =
    Extension { dialects: &[&DIALECT], passes: &[&[&lower::PASS]], steps: device::STEPS, ..Extension::EMPTY };

/// On a function: the host may launch it.
const KERNEL: &str = "sycl.kernel";
/// On a function: device code in other modules may call it, as with `SYCL_EXTERNAL`.
const EXTERNAL: &str = "sycl.external";
/// On a kernel: how many work-items each of its sub-groups must have.
const SUB_GROUP_SIZE: &str = "sycl.sub_group_size";
/// On a symbol, while device code is lowered: the program has it, and no step added it.
const OWN: &str = "sycl.own";

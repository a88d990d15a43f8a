//! Everything for SPIR-V and PTX devices.
//!
//! 1. [`offload`] turns linalg ops and parallel loops into launches of the `gpu` dialect.
//! 2. [`gpu`] rewrites that dialect as [`sycl`], whose ops each kind of device lowers in its own way.
//! 3. [`host`] takes the kernels from the host's module, and has that call the run-time library.
//! 4. [`code`] takes the kernels to what `llc` compiles.
//!
//! This crate is internal; depend on `terrace`.
#![allow(rustdoc::private_intra_doc_links, reason = "an internal crate is read with its private items")]

pub mod aspects;
pub mod code;
pub mod gpu;
pub mod host;
mod kind;
mod offload;
mod sycl;

use terrace_rewrite::Extension;

pub use kind::DeviceKind;

pub static EXTENSION: Extension = Extension {
    dialects: &[&sycl::DIALECT, &host::DIALECT],
    passes: &[&[&sycl::PASS, &gpu::PASS]],
    steps: &[
        code::KEEP,
        offload::OFFLOAD,
        offload::PLACE_TRANSFERS,
        code::REPLACE_LIBRARY_CALLS,
        code::EXPAND_MATH,
        code::FINISH,
    ],
    ..Extension::EMPTY
};

/// On a function: the host may launch it.
const KERNEL: &str = "sycl.kernel";
/// On a function: device code in other modules may call it, as with `SYCL_EXTERNAL`.
const EXTERNAL: &str = "sycl.external";
/// On a kernel: how many work-items each of its sub-groups must have.
const SUB_GROUP_SIZE: &str = "sycl.sub_group_size";
/// On a symbol, while device code is lowered: the program has it, and no step added it.
const OWN: &str = "sycl.own";

/// The lanes of a sub-group on NVIDIA's devices, and in the `gpu` dialect on any.
const WARP_SIZE: i64 = 32;

/// Address spaces, which device code numbers as SPIR does.
mod space {
    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const GENERIC: u32 = 4;
}

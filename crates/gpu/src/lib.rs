//! The `gpu` dialect of LLVM 22, and the passes that outline its kernels. `terrace-device` lowers it.
//!
//! This crate is internal; depend on `terrace`.

mod attrs;
mod canonicalize;
mod objects;
mod ops;
mod outline;
mod sink;
mod syntax;
mod types;

use terrace_ir::{Attr, Dialect, Name, Op, Result, Type, Verifier, bail, builtin, ensure};
use terrace_rewrite::{Canonicalize, Extension, Inlining};

pub use attrs::{AddressSpace, BroadcastKind, Dimension, Reduction, ShuffleMode};
pub use ops::*;
pub use outline::{captured, outline_kernels, symbols_used};
pub use sink::sink_operands;
pub use types::token;

pub static DIALECT: Dialect = Dialect {
    ops: ops::ALL,
    types: types::DEFS,
    attrs: attrs::DEFS,
    verify_attr,
    interfaces: &[&Canonicalize(&[canonicalize::PATTERNS]), &Inlining::OPS],
    ..Dialect::named("gpu")
};

pub static EXTENSION: Extension =
    Extension { dialects: &[&DIALECT], passes: &[&[&outline::PASS, &sink::PASS]], ..Extension::EMPTY };

/// On a function: the host may launch it.
pub const KERNEL: &str = "gpu.kernel";
/// On a launch, and then on its kernel: how many registers a thread may take.
pub const MOST_REGISTERS: &str = "terrace.most_registers";
/// On a module: it holds launches, and the modules of their kernels.
pub const CONTAINER: &str = "gpu.container_module";
/// On a launch or a function: how many of its attributions are in work-group memory.
const WORKGROUP_COUNT: &str = "workgroup_attributions";

fn verify_attr(op: Op, name: Name, value: Attr, v: &Verifier<'_>) -> Result {
    match name.as_str() {
        "gpu.known_block_size" | "gpu.known_grid_size" | "gpu.known_cluster_size" => {
            let Some(sizes) = value.as_dense_array(Type::I32) else { bail!("needs a dense array of i32 for '{name}'") };
            ensure!(sizes.len() == 3, "needs three sizes in '{name}'");
        }
        CONTAINER if value == Attr::unit() => {
            ensure!(v.is::<builtin::Module>(op), "cannot have '{name}', which is for modules");
        }
        _ => {}
    }
    Ok(())
}

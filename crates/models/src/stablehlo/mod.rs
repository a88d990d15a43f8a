//! The `stablehlo` dialect, as far as JAX writes it for one CPU.

pub mod attrs;
mod elementwise;
pub(crate) mod geometry;
mod ops;
pub(crate) mod syntax;
pub mod types;
pub(crate) mod verify;

use terrace_ir::Dialect;

pub use elementwise::*;
pub use ops::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[elementwise::OPS, ops::OPS],
    types: &[&types::TOKEN],
    attrs: attrs::ALL,
    ..Dialect::named("stablehlo")
};

//! The `linalg` dialect: loop nests over tensors or memrefs, given by what they read and compute.
//!
//! [`Structured`] shows `linalg.generic` and every named op alike.

mod attrs;
mod canonicalize;
mod contraction;
mod generic;
mod indexing;
mod named;
mod packing;
mod primitives;
mod scalar;
mod softmax;
mod structured;
mod syntax;
mod table;
mod winograd;

use terrace_ir::Dialect;
use terrace_rewrite::Canonicalize;

pub use attrs::*;
pub use contraction::*;
pub use generic::*;
pub use named::*;
pub use packing::*;
pub use primitives::*;
pub use softmax::*;
pub use structured::{Iterators, Maps, Structured, operand_shape, size_of};
pub use winograd::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[
        generic::OPS,
        named::OPS,
        contraction::OPS,
        primitives::OPS,
        table::OPS,
        softmax::OPS,
        packing::OPS,
        winograd::OPS,
    ],
    attrs: &[IteratorType::DEF, TypeFn::DEF, ElementwiseKind::DEF, UnaryFn::DEF, BinaryFn::DEF, TernaryFn::DEF],
    materialize: crate::arith::materialize,
    verify_attr: |_, name, _, _| {
        terrace_ir::ensure!(name == indexing::MEMOIZED_MAPS, "has the attribute '{name}', which linalg does not know");
        Ok(())
    },
    interfaces: &[&Canonicalize(canonicalize::PATTERNS)],
    ..Dialect::named("linalg")
};

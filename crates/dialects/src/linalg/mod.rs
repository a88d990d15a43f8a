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

use terrace_ir::{Body, DYNAMIC, Dialect, Op, Value};
use terrace_rewrite::{Canonicalize, Inlining, MayTrap, Speculation};

pub use attrs::*;
pub use contraction::*;
pub use generic::*;
pub use named::*;
pub use packing::*;
pub use primitives::*;
pub use softmax::*;
pub use structured::{Iterators, Maps, Structured, needs_old_elements, operand_shape, size_of};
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
    interfaces: &[
        &Canonicalize(canonicalize::PATTERNS),
        &Inlining::OPS_AND_REGIONS,
        &Speculation(is_speculatable),
        &MayTrap(may_trap),
    ],
    ..Dialect::named("linalg")
};

fn is_speculatable(ir: &Body, op: Op) -> bool {
    let is_static = |tiles: &[Value], plain: Value, tiled: &[i64]| {
        tiles.iter().all(|&tile| ir.constant(tile).is_some())
            && tiled.iter().all(|&dim| operand_shape(ir.ty(plain))[dim as usize] != DYNAMIC)
    };
    match (ir.view::<Pack>(op), ir.view::<Unpack>(op)) {
        (Some(it), _) => it.padding_value.is_some() || is_static(&it.inner_tiles, it.source, it.inner_dims_pos),
        (_, Some(it)) => is_static(&it.inner_tiles, it.dest, it.inner_dims_pos),
        _ => Structured::of(ir, op).is_some_and(|it| it.is_on_tensors(ir)),
    }
}

/// The verifier compares static sizes; others are checked as the op runs.
fn may_trap(ir: &Body, op: Op) -> bool {
    !crate::shaping::is_static(ir, op)
}

//! The `vector` dialect: SIMD values of any rank, and the ops that build, reshape, reduce, load and store them.

mod attrs;
mod canonicalize;
mod contraction;
mod elements;
mod fold;
mod masks;
mod memory;
mod positions;
mod print;
mod reductions;
mod shapes;
mod slices;
mod transfer;
mod types;

use terrace_ir::{Body, Dialect, Op, PrintsLocally};
use terrace_rewrite::{Canonicalize, Inlining, MayTrap, Speculation};

pub use attrs::*;
pub use canonicalize::{BEFORE_LOWERING, EMPTY_MASKS};
pub use contraction::*;
pub use elements::*;
pub use masks::*;
pub use memory::*;
pub use positions::*;
pub use print::*;
pub use reductions::*;
pub use shapes::*;
pub use slices::*;
pub use transfer::*;
pub use types::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[
        elements::OPS,
        slices::OPS,
        shapes::OPS,
        masks::OPS,
        memory::OPS,
        transfer::OPS,
        reductions::OPS,
        contraction::OPS,
        print::OPS,
    ],
    attrs: &[CombiningKind::DEF, IteratorType::DEF, Punctuation::DEF],
    materialize: crate::arith::materialize,
    interfaces: &[
        &PrintsLocally,
        &Canonicalize(canonicalize::PATTERNS),
        &Inlining::OPS,
        &Speculation(is_speculatable),
        &MayTrap(may_trap),
    ],
    ..Dialect::named("vector")
};

fn is_speculatable(ir: &Body, op: Op) -> bool {
    (ir.is::<TransferRead>(op) || ir.is::<TransferWrite>(op)) && ir.is_effect_free(op)
}

/// A transfer may leave its tensor in any dimension that it does not guard.
fn may_trap(ir: &Body, op: Op) -> bool {
    let Some(transfer) = Transfer::of(ir, op) else { return false };
    let (sizes, lanes) = (ir.ty(transfer.base).shape().unwrap_or_default(), ir.ty(transfer.vector).shape());
    let is_scalable = ir.ty(transfer.vector).as_vector().is_some_and(|ty| ty.is_scalable());
    let is_safe = |(dim, (&index, &size)): (usize, (&terrace_ir::Value, &i64))| {
        let along = transfer.map.results().iter().position(|result| result.as_dim() == Some(dim));
        let extent = along.zip(lanes).map_or(1, |(along, lanes)| lanes[along]);
        along.is_some_and(|along| !transfer.in_bounds[along])
            || !is_scalable && crate::shaping::is_within(ir, index, extent, size)
    };
    !transfer.indices.iter().zip(sizes).enumerate().all(is_safe)
}

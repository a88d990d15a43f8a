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
use terrace_rewrite::{Canonicalize, Inlining, Speculation};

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
    interfaces: &[&PrintsLocally, &Canonicalize(canonicalize::PATTERNS), &Inlining::OPS, &Speculation(is_speculatable)],
    ..Dialect::named("vector")
};

fn is_speculatable(ir: &Body, op: Op) -> bool {
    (ir.is::<TransferRead>(op) || ir.is::<TransferWrite>(op)) && ir.is_effect_free(op)
}

//! The `vector` dialect: SIMD values of any rank, and the ops that build, reshape, reduce, load and store them.

mod attrs;
mod contraction;
mod elements;
mod masks;
mod memory;
mod print;
mod reductions;
mod shapes;
mod slices;
mod transfer;
mod types;

use terrace_ir::Dialect;

pub use attrs::*;
pub use contraction::*;
pub use elements::*;
pub use masks::*;
pub use memory::*;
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
    ..Dialect::named("vector")
};

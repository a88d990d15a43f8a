//! The `arith` dialect: integer and float arithmetic on scalars, vectors and tensors.

mod attrs;
mod canonicalize;
mod cast;
mod compare;
mod constant;
mod float;
mod integer;

use terrace_ir::Dialect;
use terrace_rewrite::Canonicalize;

pub use attrs::*;
pub use cast::*;
pub use compare::*;
pub use constant::*;
pub use float::*;
pub use integer::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[constant::OPS, integer::OPS, float::OPS, cast::OPS, compare::OPS],
    attrs: &[FastMath::DEF, Overflow::DEF],
    materialize,
    interfaces: &[&Canonicalize(canonicalize::PATTERNS)],
    ..Dialect::named("arith")
};

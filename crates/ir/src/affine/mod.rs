//! Affine expressions, maps and integer sets.

mod expr;
mod map;
mod simplify;

pub use expr::{AffineExpr, AffineKind, AffineOp};
pub use map::{AffineMap, IntegerSet};

//! Affine expressions, maps and integer sets.

mod algebra;
mod expr;
mod flatten;
mod map;
mod semi_affine;
mod simplify;

pub use expr::{AffineExpr, AffineKind, AffineOp};
pub use map::{AffineMap, IntegerSet};

//! Folds and patterns.

use terrace::declare::{Folded, Folder};
use terrace::dialects::arith;
use terrace::rewrite::{Pattern, Rewriter, Rewritten, patterns};

use crate::ops::{self, Make, Mul, SlopeOf, ValueOf};

pub fn fold_value(op: ValueOf, f: &mut Folder<'_>) -> Option<Folded> {
    Some(f.producer::<Make>(op.number)?.value.into())
}

pub fn fold_slope(op: SlopeOf, f: &mut Folder<'_>) -> Option<Folded> {
    Some(f.producer::<Make>(op.number)?.slope.into())
}

pub const PATTERNS: &[Pattern] = patterns![value_of_product];

/// The value of a product is the product of the values, which spares working out its slope.
fn value_of_product(op: ValueOf, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let product = rw.producer::<Mul>(op.number).filter(|_| rw.has_one_use(op.number))?;
    let lhs = ops::value(rw, product.lhs);
    let rhs = ops::value(rw, product.rhs);
    let value = arith::mulf(rw, lhs, rhs);
    Some(rw.replace(op, value))
}

//! The canonicalization patterns of `arith`.

mod cast;
mod compare;
mod integer;

use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{DivF, FloatBinary, MulF, NegF};

pub(super) const PATTERNS: &[&[Pattern]] =
    &[integer::PATTERNS, cast::PATTERNS, compare::PATTERNS, patterns![drop_both_negations => [MulF, DivF]]];

/// `-a * -b` becomes `a * b`, and likewise for division.
fn drop_both_negations(op: FloatBinary, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let operands = [rw.producer::<NegF>(op.lhs)?.operand, rw.producer::<NegF>(op.rhs)?.operand];
    rw.set_operands(op.id, &operands);
    Some(rw.edited())
}

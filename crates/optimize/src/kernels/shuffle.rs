//! Transposing a square of vectors in registers.

use terrace_dialects::vector;
use terrace_ir::{Builder, Value};

/// The columns of the square whose rows are `rows`. The number of rows is a power of two.
///
/// Each round swaps the off-diagonal blocks of one size, which takes one or two instructions a row on every target.
pub fn transposed(b: &mut Builder<'_>, mut rows: Vec<Value>) -> Vec<Value> {
    let size = rows.len();
    for block in (0..size.ilog2()).map(|round| 1 << round) {
        for upper in (0..size).filter(|row| row & block == 0) {
            let (first, second) = (rows[upper], rows[upper + block]);
            [rows[upper], rows[upper + block]] = [0, block].map(|shift| {
                let source = |lane: usize| shift + if lane & block == 0 { lane } else { size + lane - block };
                vector::shuffle(b, first, second, &(0..size).map(|lane| source(lane) as i64).collect::<Vec<_>>())
            });
        }
    }
    rows
}

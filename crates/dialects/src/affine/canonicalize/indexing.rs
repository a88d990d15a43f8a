//! Patterns for `affine.linearize_index` and `affine.delinearize_index`.

use std::ops::Range;

use terrace_ir::{AffineExpr, AffineMap, Body, Builder, Dominance, Point, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use crate::affine::{DelinearizeIndex, LinearizeIndex, apply, follows_operands};
use crate::arith;
use crate::mixed::Mixed;

pub(super) const PATTERNS: &[Pattern] = patterns![
    cancel_common_tail,
    delinearize_without_unit_sizes,
    split_off_last_index,
    merge_delinearized_runs,
    drop_leading_zero,
    linearize_without_unit_sizes
];

fn is_unit(size: Option<Mixed>, ir: &Body) -> bool {
    size.and_then(|size| size.constant(ir)) == Some(1)
}

/// The index into a dimension of size 1 is 0.
fn delinearize_without_unit_sizes(op: DelinearizeIndex, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let sizes = op.sizes();
    let kept: Vec<_> = sizes.iter().copied().filter(|&size| !is_unit(size, rw)).collect();
    let zero = (kept.len() < sizes.len()).then(|| arith::index(rw, 0))?;
    let indices = if kept.is_empty() { Values::new() } else { DelinearizeIndex::with_sizes(rw, op.linear, &kept) };
    let mut indices = indices.into_iter();
    let result = |&size: &Option<Mixed>| if is_unit(size, rw) { zero } else { indices.next().unwrap_or(zero) };
    let results: Values = sizes.iter().map(result).collect();
    Some(rw.replace(op.id, results))
}

fn disjoint_source(op: &DelinearizeIndex, ir: &Body) -> Option<LinearizeIndex> {
    let source = ir.producer::<LinearizeIndex>(op.linear)?;
    (source.disjoint && follows_operands(ir, source.id) && follows_operands(ir, op.id)).then_some(source)
}

/// The first `count` results of `op`, from the first `joined` indices of the op that gave its operand.
fn redo_front(
    op: &DelinearizeIndex,
    count: usize,
    source: &LinearizeIndex,
    joined: usize,
    b: &mut Builder<'_>,
) -> Values {
    if count == 0 {
        return Values::new();
    }
    b.loc = b.loc(source.id);
    let front = LinearizeIndex::with_sizes(b, &source.indices[..joined], &source.sizes()[..joined], true);
    b.loc = b.loc(op.id);
    DelinearizeIndex::with_sizes(b, front, &op.sizes()[..count])
}

/// Where both ops end with the same sizes, the indices that went in come out again.
fn cancel_common_tail(op: DelinearizeIndex, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = disjoint_source(&op, rw)?;
    let (split, joined) = (op.sizes(), source.sizes());
    let common = split.iter().rev().zip(joined.iter().rev()).take_while(|(a, b)| a == b && a.is_some()).count();
    if common == 0 {
        return None;
    }
    let results = if split == joined {
        source.indices[..].into()
    } else {
        let mut results = redo_front(&op, split.len() - common, &source, joined.len() - common, rw);
        results.extend_from_slice(&source.indices[joined.len() - common..]);
        results
    };
    Some(rw.replace(op.id, results))
}

/// Where the last sizes multiply to the last size that went in, their indices come from its index alone.
fn split_off_last_index(op: DelinearizeIndex, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = disjoint_source(&op, rw)?;
    let (&last, joined) = source.indices.split_last().filter(|(_, joined)| !joined.is_empty())?;
    let (sizes, mut product) = (op.sizes(), 1_i64);
    let mut products = op.static_basis.iter().rev().map_while(|&size| {
        product = product.checked_mul(size).filter(|_| size > 0)?;
        Some(product)
    });
    let count = 1 + products.position(|product| Some(&product) == source.static_basis.last()).filter(|&at| at > 0)?;
    let mut results = redo_front(&op, sizes.len() - count, &source, joined.len(), rw);
    results.extend(DelinearizeIndex::with_sizes(rw, last, &sizes[sizes.len() - count..]));
    Some(rw.replace(op.id, results))
}

/// Consecutive results of one `affine.delinearize_index` that are consecutive operands, with the same sizes.
struct Run {
    source: DelinearizeIndex,
    results: Range<usize>,
    operands: Range<usize>,
}

impl Run {
    fn starting_at(start: usize, op: &LinearizeIndex, ir: &Body) -> Option<Run> {
        let source = ir.producer::<DelinearizeIndex>(op.indices[start])?;
        let first = source.indices.iter().position(|&index| index == op.indices[start])?;
        let (joined, split) = (op.sizes(), source.sizes());
        // The first size of either op may not matter, or may be vouched for by `disjoint`.
        let starts =
            joined[start] == split[first] || (first == 0 && (start == 0 || (op.disjoint && split[0].is_none())));
        let operands = op.indices.iter().zip(&joined).skip(start + 1);
        let length =
            1 + operands.zip(source.indices.iter().zip(&split).skip(first + 1)).take_while(|(a, b)| a == b).count();
        (starts && length > 1).then(|| Run { source, results: first..first + length, operands: start..start + length })
    }

    fn is_whole(&self) -> bool {
        self.results.len() == self.source.indices.len()
    }
}

/// The product of `sizes`, unless one is missing.
fn product(b: &mut Builder<'_>, sizes: &[Option<Mixed>]) -> Option<Mixed> {
    let (mut product, mut symbols) = (AffineExpr::constant(1), Values::new());
    for &size in sizes {
        product = match size?.folded(b) {
            Mixed::Static(number) => product * number,
            Mixed::Dynamic(value) => {
                symbols.push(value);
                product * AffineExpr::symbol(symbols.len() - 1)
            }
        };
    }
    let map = AffineMap::new(0, symbols.len(), &[product]);
    Some(product.as_constant().map_or_else(|| apply(b, map, &symbols).into(), Mixed::Static))
}

/// Whether the size, which may come from a later op, exists where `source` is.
fn is_available(size: Option<Mixed>, source: &DelinearizeIndex, ir: &Body) -> bool {
    let Some(Mixed::Dynamic(value)) = size else { return true };
    source.dynamic_basis.contains(&value) || Dominance::default().value_dominates(ir, value, source.id)
}

/// Indices that are split only to be joined again stay as one.
fn merge_delinearized_runs(op: LinearizeIndex, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (sizes, mut runs, mut start) = (op.sizes(), Vec::<Run>::new(), 0);
    while start < op.indices.len() {
        let is_usable = |run: &Run| {
            let is_positive = |size: &Mixed| size.constant(rw).is_none_or(|size| size > 0);
            runs.iter().all(|earlier| earlier.source.id != run.source.id)
                && sizes[run.operands.clone()].iter().flatten().all(is_positive)
                && (run.is_whole() || is_available(sizes[start], &run.source, rw))
        };
        let run = Run::starting_at(start, &op, rw).filter(is_usable);
        start = run.as_ref().map_or(start + 1, |run| run.operands.end);
        runs.extend(run);
    }
    if runs.is_empty() || !follows_operands(rw, op.id) || runs.iter().any(|run| !follows_operands(rw, run.source.id)) {
        return None;
    }
    let (mut indices, mut new_sizes, mut done, mut replacements) = (Values::new(), Vec::new(), 0, Vec::new());
    for run in &runs {
        indices.extend_from_slice(&op.indices[done..run.operands.start]);
        new_sizes.extend_from_slice(&sizes[done..run.operands.start]);
        done = run.operands.end;
        let merged = &sizes[run.operands.clone()];
        let place = if is_available(merged[0], &run.source, rw) { run.source.id } else { op.id };
        rw.at(Point::Before(place), |b| {
            let size = product(b, merged);
            new_sizes.push(size);
            indices.push(if run.is_whole() {
                run.source.linear
            } else {
                let (index, results) = split_around(run, size, merged, b);
                replacements.push((run.source.id, results));
                index
            });
        });
    }
    indices.extend_from_slice(&op.indices[done..]);
    new_sizes.extend_from_slice(&sizes[done..]);
    let linear = LinearizeIndex::with_sizes(rw, &indices, &new_sizes, op.disjoint);
    let rewritten = rw.replace(op.id, linear);
    replacements.into_iter().for_each(|(source, results)| rw.replace_op(source, &results));
    Some(rewritten)
}

/// Delinearizes in two stages. Returns the run as one index of `size`, and what stands for each old result.
fn split_around(run: &Run, size: Option<Mixed>, merged: &[Option<Mixed>], b: &mut Builder<'_>) -> (Value, Vec<Value>) {
    let mut sizes = run.source.sizes();
    sizes.splice(run.results.clone(), [size]);
    b.loc = b.loc(run.source.id);
    let coarse = DelinearizeIndex::with_sizes(b, run.source.linear, &sizes);
    let first = run.results.start;
    let fine = DelinearizeIndex::with_sizes(b, coarse[first], merged);
    (coarse[first], [&coarse[..first], &fine, &coarse[first + 1..]].concat())
}

fn drop_leading_zero(op: LinearizeIndex, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (_, rest) = op.indices.split_first().filter(|&(&first, _)| rw.constant_i64(first) == Some(0))?;
    let linear = LinearizeIndex::with_sizes(rw, rest, &op.sizes()[1..], op.disjoint);
    Some(rw.replace(op.id, linear))
}

/// A dimension of size 1 adds nothing if its index is known to be 0.
fn linearize_without_unit_sizes(op: LinearizeIndex, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let matters =
        |&(index, size): &(Value, _)| !(is_unit(size, rw) && (op.disjoint || rw.constant_i64(index) == Some(0)));
    let (indices, sizes): (Values, Vec<_>) = op.indices.iter().copied().zip(op.sizes()).filter(matters).unzip();
    let linear = match indices.len() {
        kept if kept == op.indices.len() => return None,
        0 => arith::index(rw, 0),
        _ => LinearizeIndex::with_sizes(rw, &indices, &sizes, op.disjoint),
    };
    Some(rw.replace(op.id, linear))
}

//! Patterns for the ops that apply one map.

use terrace_ir::{AffineExpr, Attr, NewOp, Op, Types, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use crate::affine::application::Inputs;
use crate::affine::{
    Application, Apply, Computation, Load, Max, Min, Prefetch, Store, VectorLoad, VectorStore, apply, follows_operands,
};

pub(super) const PATTERNS: &[Pattern] = patterns![
    extremum_of_one => [Min, Max],
    drop_repeated_results => [Min, Max],
    merge_extrema => [Min, Max],
    simplify_map => [Apply, Min, Max, Load, Store, VectorLoad, VectorStore, Prefetch],
    sort_results => [Min, Max]
];

/// Replaces `op` with one that applies `new`, unless it does so already.
fn reapply(op: Op, new: &Application, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let old = Some(Application::of(rw, op)).filter(|old| old != new)?;
    let leading = &rw.operands(op)[..rw.operands(op).len() - old.operands.len()];
    let operands: Values = leading.iter().chain(&new.operands).copied().collect();
    let (kind, types, props) = (rw.kind(op), Types::from(rw.result_types(op)), rw.props(op).to_vec());
    let rebuilt = rw.create(&NewOp { operands: &operands, result_types: &types, props: &props, ..NewOp::of(kind) });
    rw.set_attr(rebuilt, "map", Some(Attr::affine_map(new.map)));
    let results = Values::from_slice(rw.results(rebuilt));
    Some(rw.replace(op, results))
}

fn simplify_map(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    reapply(op, &Application::of(rw, op).composed(rw).canonical(rw).without_needless_divisions(rw), rw)
}

fn extremum_of_one(op: Computation, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let result = (op.map.results().len() == 1).then(|| apply(rw, op.map, &op.inputs))?;
    Some(rw.replace(op.id, result))
}

fn drop_repeated_results(op: Computation, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let mut seen = foldhash::HashSet::default();
    let results: Vec<_> = op.map.results().iter().copied().filter(|&result| seen.insert(result)).collect();
    reapply(op.id, &Application::new(op.map.with_results(&results), &op.inputs), rw)
}

/// `min(a, min(b, c))` becomes `min(a, b, c)`.
fn merge_extrema(op: Computation, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let outer = Application::new(op.map, &op.inputs);
    let inner_op = |result: AffineExpr| {
        rw.def_op(outer.operand(result)?)
            .filter(|&inner| rw.kind(inner) == rw.kind(op.id) && follows_operands(rw, inner))
    };
    let mut inputs = Inputs::default();
    let mut results = inputs.append(&outer);
    results.retain(|&result| inner_op(result).is_none());
    for inner in op.map.results().iter().filter_map(|&result| inner_op(result)) {
        results.extend(inputs.append(&Application::of(rw, inner)));
    }
    reapply(op.id, &inputs.with_results(&results), rw)
}

/// Orders linear results by their coefficients, so that equal ops look alike.
fn sort_results(op: Computation, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let keyed = |&result: &AffineExpr| Some((result.coefficients(op.map.dims(), op.map.symbols())?, result));
    let mut results: Vec<_> = op.map.results().iter().map(keyed).collect::<Option<_>>()?;
    results.sort_by(|a, b| a.0.cmp(&b.0));
    let results: Vec<_> = results.into_iter().map(|(_, result)| result).collect();
    reapply(op.id, &Application::new(op.map.with_results(&results), &op.inputs), rw)
}

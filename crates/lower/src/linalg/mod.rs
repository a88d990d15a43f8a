//! Lowering of the `linalg` dialect.

mod elementwise;
mod generalize;
mod library;
mod loops;
mod packing;
mod softmax;
mod winograd;

use terrace_dialects::linalg::{self, Generic, Structured};
use terrace_dialects::shaping::DestinationStyle;
use terrace_ir::{Body, Builder, Diagnostic, Loc, Op, Point, Read, Result, Scope, Values};
use terrace_rewrite::{PassInfo, Pattern, PatternSet, Rewriter, Rewritten};

pub const PASSES: &[&PassInfo] = &[
    &elementwise::PASS,
    &generalize::PASS,
    &library::PASS,
    &loops::AFFINE_PASS,
    &loops::PARALLEL_PASS,
    &loops::SEQUENTIAL_PASS,
];

/// Rewrites what is not a structured op, and elementwise ops on tensors, as structured ops.
pub fn decompose(ir: &mut Body, scope: Scope<'_>) -> Result {
    if !ir.may_use(linalg::DIALECT.name) && !ir.may_have_type(|ty| ty.is_tensor()) {
        return Ok(());
    }
    let is_composite = |ir: &Body, op| {
        let is_linalg = *ir.kind(op).dialect() == linalg::DIALECT;
        elementwise::is_on_tensors(ir, op)
            || is_linalg && DestinationStyle::inits(ir, op).is_some() && !Structured::is(ir, op)
    };
    replace_each(ir, scope, is_composite, |b, op| {
        if let Some(op) = b.view(op) {
            softmax::decompose(b, op)
        } else if let Some(op) = b.view(op) {
            packing::decompose_pack(b, op)
        } else if let Some(op) = b.view(op) {
            packing::decompose_unpack(b, op)
        } else if elementwise::is_on_tensors(b, op) {
            Ok(elementwise::to_generic(b, op))
        } else {
            winograd::decompose(b, Read::read(b, op))
        }
    })
}

/// Replaces every linalg op on memrefs by loops or by a call.
pub fn to_loops(ir: &mut Body, scope: Scope<'_>) -> Result {
    if !ir.may_use(linalg::DIALECT.name) {
        return Ok(());
    }
    let is_nest = |ir: &Body, op| ir.results(op).is_empty() && !ir.regions(op).is_empty() && Structured::is(ir, op);
    replace_each(ir, scope, is_nest, |b, op| {
        match b.view::<Generic>(op).and_then(|generic| generic.library_call) {
            Some(name) => library::call(b, op, name)?,
            None => loops::build(b, &Structured::read(b, op), loops::Style::Sequential),
        }
        Ok(Values::new())
    })
}

/// Replaces each op that `is_wanted` with the values that `build` makes before it.
fn replace_each(
    ir: &mut Body,
    scope: Scope<'_>,
    is_wanted: impl Fn(&Body, Op) -> bool,
    build: impl Fn(&mut Builder<'_>, Op) -> Result<Values>,
) -> Result {
    let ops: Vec<Op> = ir.unordered_ops().filter(|&op| is_wanted(ir, op)).collect();
    let start = Point::Before(ir.root());
    let mut b = Builder::new(ir, scope, start, Loc::UNKNOWN);
    for op in ops {
        if b.is_erased(op) {
            continue;
        }
        b.go_before(op);
        let values = build(&mut b, op).map_err(|error| {
            Diagnostic::error(b.loc(op), format!("failed to legalize operation '{}': {}", b.kind(op), error.message))
        })?;
        b.replace_op(op, &values);
    }
    Ok(())
}

fn add_for_structured(set: &mut PatternSet, name: &'static str, apply: fn(Op, &mut Rewriter<'_>) -> Option<Rewritten>) {
    set.add(&Structured::KINDS.map(|kind| Pattern { name, kind, apply }));
}

//! The canonicalization patterns of `affine`.

mod indexing;
mod maps;

use terrace_ir::{Point, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{If, Load};
use crate::{arith, scf};

pub(super) const PATTERNS: &[&[Pattern]] =
    &[patterns![load_of_constant, drop_empty_else, decide_if], maps::PATTERNS, indexing::PATTERNS];

fn load_of_constant(op: Load, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (element, ty) = (op.constant_element(rw, rw.scope)?, rw.ty(op.result));
    let constant = arith::materialize(rw, element, ty)?;
    Some(rw.replace(op.id, constant))
}

fn drop_empty_else(op: If, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let block =
        rw.entry(op.else_region).filter(|&block| op.results.is_empty() && rw.first_op(block) == rw.last_op(block))?;
    rw.erase_block(block);
    Some(rw.edited())
}

/// Inlines the region that runs when the condition is just `0 == 0` or `1 == 0`.
fn decide_if(op: If, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let region = match (op.condition.constraints().as_constant()?, op.condition.equalities()) {
        (0, [true]) => op.then_region,
        (1, [true]) => op.else_region,
        _ => return None,
    };
    let Some(block) = rw.entry(region) else { return Some(rw.erase(op.id)) };
    let end = scf::terminator(rw, region);
    rw.inline_block(block, Point::Before(op.id), &[]);
    let results = Values::from_slice(rw.operands(end));
    let rewritten = rw.replace(op.id, results);
    rw.erase_op(end);
    Some(rewritten)
}

//! Splitting and joining indices with `arith` ops.

use std::cmp::Reverse;

use terrace_dialects::affine::{DelinearizeIndex, LinearizeIndex};
use terrace_dialects::arith::{self, AddI, MulI, Overflow};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Body, Builder, Op, Result, Value, Values};
use terrace_rewrite::{LoopLike, Rewritten};

use super::Cx;
use super::expand::not_negative;

/// The stride of each index but the last, whose stride is 1.
fn strides(b: &mut Builder<'_>, sizes: &[Option<Mixed>], flags: Overflow) -> Values {
    let (mut known, mut unknown, mut strides) = (1_i64, None, Values::new());
    let times = |b: &mut Builder<'_>, x: Option<Value>, y| x.map_or(y, |x| MulI::build(b, x, y, flags).0.result);
    for &size in sizes.iter().skip(1).rev().flatten() {
        match size {
            Mixed::Static(size) => known = known.wrapping_mul(size),
            Mixed::Dynamic(size) => unknown = Some(times(b, unknown, size)),
        }
        strides.push(match unknown {
            Some(stride) if known == 1 => stride,
            _ => {
                let known = arith::index(b, known);
                times(b, unknown, known)
            }
        });
    }
    strides.reverse();
    strides
}

pub(super) fn lower_delinearize(op: DelinearizeIndex, new: DelinearizeIndex, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let strides = strides(cx, &new.sizes(), Overflow::NSW | Overflow::NUW);
    let Some(&outermost) = strides.first() else {
        let indices: Values = op.indices.iter().map(|_| new.linear).collect();
        return Ok(cx.replace(op, indices));
    };
    let zero = arith::index(cx, 0);
    let mut indices = vec![arith::floordivsi(cx, new.linear, outermost)];
    for (dim, &stride) in strides.iter().enumerate() {
        let remainder = arith::remsi(cx, new.linear, stride);
        let rest = not_negative(cx, remainder, stride, zero, Overflow::NSW);
        indices.push(strides.get(dim + 1).map_or(rest, |&inner| arith::divsi(cx, rest, inner)));
    }
    Ok(cx.replace(op, indices))
}

/// Out of how many of the loops around `user` the value could be hoisted.
fn invariant_loops(ir: &Body, value: Value, user: Op) -> usize {
    let holder = ir.def_block(value).and_then(|block| ir.block_owner(block));
    ir.ancestors(user).take_while(|&op| Some(op) != holder).filter(|&op| LoopLike::of(ir, op).is_some()).count()
}

/// The terms that vary least are added first, so that their sum can leave the loops.
pub(super) fn lower_linearize(op: LinearizeIndex, new: LinearizeIndex, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let strides = strides(cx, &new.sizes(), if op.disjoint { Overflow::NSW | Overflow::NUW } else { Overflow::NSW });
    let mut terms = Vec::new();
    for (dim, &index) in new.indices.iter().enumerate() {
        let term = strides.get(dim).map_or(index, |&stride| MulI::build(cx, index, stride, Overflow::NSW).0.result);
        terms.push((term, invariant_loops(cx, op.indices[dim], op.id)));
    }
    terms.sort_by_key(|&(_, loops)| Reverse(loops));
    let sum = terms.into_iter().map(|term| term.0).reduce(|x, y| AddI::build(cx, x, y, Overflow::NSW).0.result);
    let linear = sum.unwrap_or_else(|| arith::index(cx, 0));
    Ok(cx.replace(op, linear))
}

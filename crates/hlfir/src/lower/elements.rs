//! The loops that visit each element of an elemental.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::build::{Arithmetic, Flag};
use terrace_dialects::mixed::Mixed;
use terrace_fir::ops as fir;
use terrace_ir::{Attr, Body, Builder, Mapping, Op, Point, Value, Values};

use super::build::control::{self, Range};
use super::build::entity;
use super::{fusion, workshare};
use crate::ops::Elemental;

/// Marks a comparison of an index with a bound that holds everywhere but near the edges of the array.
const INTERIOR: &str = "hlfir.interior";

/// The order in which elements must be visited.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Any,
    Forward,
    Backward,
}

/// Builds `low <= index <= high`, for an index of an elemental, as a test that the loops may leave out where it holds.
pub fn is_interior(b: &mut Builder<'_>, index: Mixed, low: Option<Value>, high: Option<Value>) -> Flag {
    let (index, mut holds) = (index.to_value(b), Flag::TRUE);
    for (predicate, bound) in [(IntPredicate::Sge, low), (IntPredicate::Sle, high)] {
        if let Some(bound) = bound {
            let test = arith::CmpI::build(b, predicate, index, bound);
            b.set_attr(test.id, INTERIOR, Some(Attr::unit()));
            holds = holds.and(b, Flag::Dynamic(test.result));
        }
    }
    holds
}

/// The tests of [`is_interior`] in `op` that bound one of its own indices, each with its dimension.
fn interior_tests(ir: &Body, op: &Elemental) -> Vec<(usize, arith::CmpI)> {
    let test = |inner: Op| {
        let test = ir.view::<arith::CmpI>(inner).filter(|_| ir.attr(inner, INTERIOR).is_some())?;
        let dim = ir.entry_args(op.body).iter().position(|&index| index == test.lhs)?;
        ir.is_defined_outside(test.rhs, op.id).then_some((dim, test))
    };
    ir.walk(op.id).filter_map(test).collect()
}

/// Replaces the test `condition` with its outcome, true, and drops the ways that this rules out.
fn assume(b: &mut Builder<'_>, condition: Value) {
    while let Some(user) = { b.users(condition).next() } {
        if let Some(select) = b.view::<arith::Select>(user) {
            b.replace_op(user, &[select.on_true]);
        } else if let Some(arith::AndI(both)) = b.view(user) {
            let other = if both.lhs == condition { both.rhs } else { both.lhs };
            b.replace_op(user, &[other]);
        } else if let Some(branch) = b.view::<fir::If>(user) {
            let block = b.entry(branch.then_region).expect("a conditional has a first arm");
            let end = b.last_op(block).expect("a block has a terminator");
            let results = Values::from_slice(b.operands(end));
            b.erase_op(end);
            b.inline_block(block, Point::Before(user), &[]);
            b.replace_op(user, &results);
        } else {
            return;
        }
    }
}

/// Builds loops over `extents`, in which `body` gets the indices and the element of `op`.
pub fn for_each(
    b: &mut Builder<'_>,
    op: &Elemental,
    extents: &[Mixed],
    order: Order,
    mut body: impl FnMut(&mut Builder<'_>, &[Mixed], Value),
) {
    let mut visit = |b: &mut Builder<'_>, op: &Elemental, ranges: &[Range], outer: &[Mixed]| {
        control::nest(b, ranges, |b, inner| {
            let indices = [inner, outer].concat();
            let element = fusion::inline_element(b, op, &indices, &mut Mapping::default());
            body(b, &indices, element);
        });
    };
    let (mut whole, tests) = (Range::all(b, extents), interior_tests(b, op));
    if order == Order::Backward {
        whole = whole.into_iter().map(Range::reversed).collect();
    }
    if order != Order::Any || tests.is_empty() || workshare::is_inside(b, op.id) {
        visit(b, op, &whole, &[]);
        if order == Order::Any {
            workshare::offer_last_loop(b);
        }
        return;
    }
    let mut interior: Vec<Range> = extents.iter().map(|&extent| Range::between(Mixed::ONE, extent)).collect();
    for (dim, test) in &tests {
        let (range, bound) = (&mut interior[*dim], entity::number(b, test.rhs));
        if test.predicate == IntPredicate::Sge {
            range.first = range.first.max(bound).build(b);
        } else {
            range.last = range.last.min(bound).build(b);
        }
    }
    let mut mapping = Mapping::default();
    let plain = b.copy(op.id, &mut mapping);
    for (_, test) in &tests {
        assume(b, mapping.value(test.result));
    }
    let simplified = b.view::<Elemental>(plain).expect("the copy is an elemental");
    visit(b, &simplified, &interior, &[]);
    b.erase_op(plain);

    // Each column has a part before the interior and a part after it. One that misses the interior is all before it.
    control::nest(b, &whole[1..], |b, outer| {
        let mut crosses = Flag::at_most(b, interior[0].first, interior[0].last);
        for (range, &index) in interior[1..].iter().zip(outer) {
            crosses = Flag::at_most(b, range.first, index).and(b, crosses);
            crosses = Flag::at_most(b, index, range.last).and(b, crosses);
        }
        let end = crosses.choose(b, interior[0].first - 1, extents[0]);
        let restart = (crosses.choose(b, interior[0].last, extents[0]) + 1).build(b);
        control::each(b, Range::between(Mixed::ZERO, Mixed::ONE), |b, part| {
            let is_before = Flag::equal(b, part, 0);
            let range = Range::between(is_before.choose(b, 1, restart), is_before.choose(b, end, extents[0]));
            visit(b, op, &[range], outer);
        });
    });
}

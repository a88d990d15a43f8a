//! Checks at run time: of indices against sizes, and of the dynamic shapes that ops assume.
//!
//! They go in after tensors have become memrefs, so one set serves both.

mod linalg;
mod memref;
mod sizes;
mod vector;

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::build::{ArithOps, IndexOps, Operator};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Body, Builder, Op, Point, Result, Scope, Value};

use crate::support;

/// Puts its checks before each op of `ir` that has any.
pub fn insert(ir: &mut Body, scope: Scope<'_>) -> Result {
    for op in ir.pre_order(ir.root()) {
        // Such a region holds just its op, and the mask decides what that touches.
        if ir.parent(op).is_none_or(|parent| ir.is::<terrace_dialects::vector::Mask>(parent)) {
            continue;
        }
        let loc = ir.loc(op);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        memref::check(b, op).map_err(|error| error.or_at(loc))?;
        vector::check(b, op).map_err(|error| error.or_at(loc))?;
        linalg::check(b, op).map_err(|error| error.or_at(loc))?;
    }
    Ok(())
}

/// Builds the checks of the shapes that the linalg op `op` assumes.
pub fn check_linalg(b: &mut Builder<'_>, op: Op) -> Result {
    linalg::check(b, op)
}

fn size_of(b: &mut Builder<'_>, memref: Value, dim: usize) -> Mixed {
    terrace_dialects::memref::size_of(b, memref, dim)
}

/// Index arithmetic that folds constant values too, so that a check on constants is decided at compile time.
#[derive(Clone, Copy)]
struct Indices;

impl IndexOps for Indices {
    fn constant(self, b: &mut Builder<'_>, number: i64) -> Value {
        ArithOps.constant(b, number)
    }

    fn emit(self, b: &mut Builder<'_>, operator: Operator, x: Value, y: Value) -> Value {
        ArithOps.emit(b, operator, x, y)
    }

    fn known(self, ir: &Body, index: Mixed) -> Option<i64> {
        index.constant(ir)
    }
}

fn sizes_of(b: &mut Builder<'_>, memref: Value) -> Vec<Mixed> {
    (0..b.ty(memref).rank().unwrap_or(0)).map(|dim| size_of(b, memref, dim)).collect()
}

/// A comparison that must hold.
#[derive(Clone, Copy)]
enum Claim {
    Equal(Mixed, Mixed),
    /// The first is from 0 to just under the second.
    Below(Mixed, Mixed),
    /// The first is from 0 to the second.
    AtMost(Mixed, Mixed),
    NotNegative(Mixed),
}

impl Claim {
    /// The condition to test, unless it is known to hold.
    fn build(self, b: &mut Builder<'_>) -> Option<Value> {
        let (predicate, lhs, rhs, holds): (_, _, _, fn(i64, i64) -> bool) = match self {
            Claim::Equal(lhs, rhs) if lhs == rhs => return None,
            Claim::Equal(lhs, rhs) => (IntPredicate::Eq, lhs, rhs, |lhs, rhs| lhs == rhs),
            Claim::Below(lhs, rhs) => (IntPredicate::Ult, lhs, rhs, |lhs, rhs| (0..rhs).contains(&lhs)),
            Claim::AtMost(lhs, rhs) => (IntPredicate::Ule, lhs, rhs, |lhs, rhs| (0..=rhs).contains(&lhs)),
            Claim::NotNegative(number) => (IntPredicate::Sge, number, 0.into(), |lhs, rhs| lhs >= rhs),
        };
        if lhs.constant(b).zip(rhs.constant(b)).is_some_and(|(lhs, rhs)| holds(lhs, rhs)) {
            return None;
        }
        let (lhs, rhs) = (lhs.to_value(b), rhs.to_value(b));
        Some(arith::cmpi(b, predicate, lhs, rhs))
    }
}

/// Stops the program unless `claims` hold or one of `excuses` does. Each `{}` in `message` shows one of `values`.
fn require_unless(b: &mut Builder<'_>, excuses: &[Claim], claims: &[Claim], message: &str, values: &[Mixed]) {
    let conditions: Vec<Value> = claims.iter().filter_map(|claim| claim.build(b)).collect();
    let Some(mut holds) = conditions.into_iter().reduce(|all, next| arith::andi(b, all, next)) else { return };
    for excuse in excuses {
        let Some(excuse) = excuse.build(b) else { return };
        holds = arith::ori(b, holds, excuse);
    }
    let values: Vec<Value> = values.iter().map(|value| value.to_value(b)).collect();
    support::require(b, holds, message.into(), &values);
}

fn require(b: &mut Builder<'_>, claim: Claim, message: &str, values: &[Mixed]) {
    require_unless(b, &[], &[claim], message, values);
}

fn require_index(b: &mut Builder<'_>, memref: Value, dim: usize, index: Value) {
    let (index, size) = (index.into(), size_of(b, memref, dim));
    let message = format!("index {{}} is out of bounds for dimension {dim}, which has size {{}}");
    require(b, Claim::Below(index, size), &message, &[index, size]);
}

/// Checks `count` elements along `dim`, from `first` in steps of `stride`.
fn require_range(b: &mut Builder<'_>, memref: Value, dim: usize, [first, count, stride]: [Mixed; 3]) {
    let (steps, size) = (Indices.add(b, count, (-1).into()), size_of(b, memref, dim));
    if stride.constant(b) != Some(1) {
        sizes::require_product(b, &[steps, stride], &format!("the span of dimension {dim}"));
    }
    let distance = Indices.mul(b, steps, stride);
    let last = Indices.add(b, first, distance);
    let message = format!("indices {{}} to {{}} are out of bounds for dimension {dim}, which has size {{}}");
    let claims = [Claim::Below(first, size), Claim::Below(last, size)];
    require_unless(b, &[Claim::Equal(count, 0.into())], &claims, &message, &[first, last, size]);
}

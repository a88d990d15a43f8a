//! A dual number becomes a vector of its value and its slope.

use terrace::dialects::{arith, scf, tensor, vector};
use terrace::ir::{Builder, Result, Type, Value};
use terrace::rewrite::{Lowering, PassInfo, Rewritten, ToStandard, conversions};

use crate::ops::{Add, Make, Mul, SlopeOf, ValueOf, part_type};
use crate::record::Record;
use crate::repeat::{Next, Repeat};

type Cx<'a> = Lowering<'a, ToStandard>;

pub static TO_STANDARD: ToStandard = ToStandard::new(
    |ty| Some(Type::vector(&[2], part_type(ty)?)),
    conversions![lower_make, lower_value, lower_slope, lower_add, lower_mul, lower_record, lower_repeat, lower_next],
);

pub static PASS: PassInfo =
    PassInfo::new("lower-dual", "Turn dual numbers into vectors", |_, _| Ok(TO_STANDARD.pass()));

const VALUE: i64 = 0;
const SLOPE: i64 = 1;

fn pair(b: &mut Builder<'_>, value: Value, slope: Value) -> Value {
    let ty = Type::vector(&[2], b.ty(value));
    vector::from_elements(b, &[value, slope], ty)
}

fn part(b: &mut Builder<'_>, pair: Value, position: i64) -> Value {
    let ty = b.ty(pair).element().unwrap();
    vector::extract(b, pair, &[], &[position], ty)
}

fn lower_make(op: Make, new: Make, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let number = pair(cx, new.value, new.slope);
    Ok(cx.replace(op, number))
}

fn lower_value(op: ValueOf, new: ValueOf, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let value = part(cx, new.number, VALUE);
    Ok(cx.replace(op, value))
}

fn lower_slope(op: SlopeOf, new: SlopeOf, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let slope = part(cx, new.number, SLOPE);
    Ok(cx.replace(op, slope))
}

fn lower_add(op: Add, new: Add, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let sum = arith::addf(cx, new.lhs, new.rhs);
    Ok(cx.replace(op, sum))
}

/// The product rule: `(u v)' = u' v + u v'`.
fn lower_mul(op: Mul, new: Mul, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let [u, du] = [VALUE, SLOPE].map(|position| part(cx, new.lhs, position));
    let [v, dv] = [VALUE, SLOPE].map(|position| part(cx, new.rhs, position));
    let [value, left, right] = [(u, v), (du, v), (u, dv)].map(|(a, b)| arith::mulf(cx, a, b));
    let slope = arith::addf(cx, left, right);
    let product = pair(cx, value, slope);
    Ok(cx.replace(op, product))
}

fn lower_record(op: Record, new: Record, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut table = new.table;
    for position in [VALUE, SLOPE] {
        let element = part(cx, new.number, position);
        let column = arith::number(cx, Type::INDEX, position);
        table = tensor::insert(cx, element, table, &[new.row, column]);
    }
    Ok(cx.replace(op, table))
}

fn lower_repeat(op: Repeat, new: Repeat, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let [zero, one] = [0, 1].map(|number| arith::number(cx, Type::INDEX, number));
    let types = cx.types(&new.inits);
    let counted = scf::for_(cx, zero, new.count, one, &new.inits, &types);
    cx.move_blocks(op.body, counted.body, None);
    Ok(cx.replace(op, counted.results))
}

fn lower_next(op: Next, new: Next, cx: &mut Cx<'_>) -> Result<Rewritten> {
    scf::yield_(cx, &new.values);
    Ok(cx.erase(op))
}

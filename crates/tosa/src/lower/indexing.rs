//! The ops that compute where an element comes from, or goes to.

use terrace_dialects::mixed::Mixed;
use terrace_dialects::shaping::Window;
use terrace_dialects::{arith, linalg, scf, tensor};
use terrace_ir::{AffineMap, Builder, DYNAMIC, Result, Type, Value, Values, bail};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::*;
use crate::ops::{Gather, Reverse, Scatter, Table};
use crate::types::element;

pub fn reverse(op: Reverse, new: Reverse, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, input_type) = (result_type(cx, op.id)?, cx.ty(new.input));
    let dynamic = dynamic_sizes(cx, input_type, |b, position| dim(b, new.input, position));
    let length = dim(cx, new.input, op.axis as usize);
    let output = tensor::empty(cx, &dynamic, input_type);
    let reversed = compute(cx, &[], output, |b, _| {
        let mut indices = Values::new();
        for position in 0..shape(ty).len() as i64 {
            let mut index = linalg::index(b, position);
            if position == op.axis {
                let one = arith::index(b, 1);
                let last = arith::subi(b, length, one);
                index = arith::subi(b, last, index);
            }
            indices.push(index);
        }
        tensor::extract(b, new.input, &indices)
    });
    replace_as(cx, op, reversed, ty)
}

pub fn gather(op: Gather, new: Gather, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = result_type(cx, op.id)?;
    let dynamic = dynamic_sizes(cx, ty, |b, dim| folded_dim(b, if dim == 1 { new.indices } else { new.values }, dim));
    let output = tensor::empty(cx, &dynamic, ty);
    let gathered = compute(cx, &[(new.indices, AffineMap::projection(3, 0..2))], output, |b, x| {
        let indices = [linalg::index(b, 0), arith::index_cast(b, x[0], Type::INDEX), linalg::index(b, 2)];
        tensor::extract(b, new.values, &indices)
    });
    Ok(cx.replace(op, gathered))
}

pub fn scatter(op: Scatter, new: Scatter, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = result_type(cx, op.id)?;
    let [batches, rows, channels] = [0, 1, 2].map(|dim| folded_dim(cx, new.updates, dim));
    let [zero, one] = [0, 1].map(|number| arith::index(cx, number));
    let list = |values: [Value; 3]| values.into_iter().map(Mixed::Dynamic).collect();
    let row_at =
        |offsets| Window { offsets: list(offsets), sizes: list([one, one, channels]), strides: list([one; 3]) };
    let bounds = [[zero, batches, one], [zero, rows, one]];
    let results = scf::build_loop_nest(cx, &bounds, &[new.values], |b, at, carried| {
        let index = tensor::extract(b, new.indices, at);
        let index = arith::index_cast(b, index, Type::INDEX);
        let row_type = Type::tensor(&[DYNAMIC; 3], ty.element_or_self());
        let row = tensor::ExtractSlice::with_window(b, new.updates, &row_at([at[0], at[1], zero]), row_type).result;
        tensor::InsertSlice::with_window(b, row, carried[0], &row_at([at[0], index, zero])).result
    });
    replace_as(cx, op, results[0], ty)
}

fn look_up(b: &mut Builder<'_>, table: Value, value: Value) -> Value {
    let index = arith::index_cast(b, value, Type::INDEX);
    let middle = arith::index(b, 128);
    let index = arith::addi(b, index, middle);
    tensor::extract(b, table, &[index])
}

/// The high 9 bits choose an entry, and the low 7 go part of the way to the next.
fn interpolate(b: &mut Builder<'_>, table: Value, value: Value) -> Value {
    let value = arith::extsi(b, value, Type::I32);
    let [middle, seven, one, mask] = [32768, 7, 1, 127].map(|number| arith::number(b, Type::I32, number));
    let value = arith::addi(b, value, middle);
    let (index, fraction) = (arith::shrui(b, value, seven), arith::andi(b, value, mask));
    let indices = [index, arith::addi(b, index, one)].map(|index| arith::index_cast(b, index, Type::INDEX));
    let [base, next] =
        indices.map(|index| tensor::extract(b, table, &[index])).map(|it| arith::extsi(b, it, Type::I32));
    let (scaled, slope) = (arith::shli(b, base, seven), arith::subi(b, next, base));
    let rise = arith::muli(b, slope, fraction);
    arith::addi(b, scaled, rise)
}

pub fn table(op: Table, new: Table, cx: &mut Cx<'_>) -> Result<Rewritten> {
    type Read = fn(&mut Builder<'_>, Value, Value) -> Value;
    let ty = result_type(cx, op.id)?;
    let (read, length): (Read, i64) = match [op.input, op.table, op.result].map(|value| element(cx, value)) {
        [Type::I8, Type::I8, Type::I8] => (look_up, 256),
        [Type::I16, Type::I16, Type::I32] => (interpolate, 513),
        _ => bail!("it takes i8 to i8, or i16 to i32"),
    };
    if (0..length).contains(&shape_of(cx, new.table)[0]) && !cx.converter.is_upstream {
        bail!("its table needs {length} entries");
    }
    let (output, input) = (empty_like(cx, new.input, ty), whole(cx, new.input));
    let found = compute(cx, &[input], output, |b, x| read(b, new.table, x[0]));
    Ok(cx.replace(op, found))
}

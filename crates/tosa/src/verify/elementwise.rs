use std::cmp::Ordering;

use terrace_ir::{Body, DYNAMIC, Op, Result, Value, Verifier, ensure};

use super::{expect_size, same_elements, same_ranks, same_shapes, size, zero_point};
use crate::ops::{Clamp, Mul, Negate, Rescale, Select, Table, scalar_of};
use crate::types::element;

fn broadcasts(ir: &Body, operands: &[Value], result: Value) -> Result {
    for dim in 0..same_ranks(ir, &[operands, &[result]].concat())?.unwrap_or(0) {
        let sizes = || operands.iter().filter_map(|&operand| ir.ty(operand).shape()).map(|shape| shape[dim]);
        let large = sizes().find(|&size| size > 1);
        let agree = sizes().all(|size| size == 1 || size == DYNAMIC || Some(size) == large);
        ensure!(agree, "has operands whose dimension {dim} cannot be broadcast");
        let are_ones = sizes().next().is_some() && sizes().all(|size| size == 1);
        expect_size(ir, result, dim, large.or(are_ones.then_some(1)).map(i128::from))?;
    }
    Ok(())
}

pub fn unary(op: Op, v: &Verifier<'_>) -> Result {
    same_elements(v, &[v.operands(op)[0], v.result(op)])?;
    same_shapes(v, v.operands(op)[0], v.result(op))
}

pub fn binary(op: Op, v: &Verifier<'_>) -> Result {
    same_elements(v, &[v.operands(op)[0], v.result(op)])?;
    comparison(op, v)
}

pub fn comparison(op: Op, v: &Verifier<'_>) -> Result {
    same_elements(v, v.operands(op))?;
    broadcasts(v, v.operands(op), v.result(op))
}

pub fn select(op: Select, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.on_true, op.on_false, op.result])?;
    broadcasts(v, v.operands(op.id), op.result)
}

pub fn negate(op: Negate, v: &Verifier<'_>) -> Result {
    unary(op.id, v)?;
    zero_point(v, op.input, op.input_zp)?;
    zero_point(v, op.result, op.output_zp)
}

pub fn clamp(op: Clamp, v: &Verifier<'_>) -> Result {
    unary(op.id, v)?;
    let element = element(v, op.input);
    ensure!([op.min_val.ty(), op.max_val.ty()] == [Some(element); 2], "needs bounds of the type '{element}'");
    let order = match (op.min_val.as_int().zip(op.max_val.as_int()), op.min_val.as_float().zip(op.max_val.as_float())) {
        (Some((min, max)), _) => Some(min.compare(&max, !element.is_unsigned() && min.width() > 1)),
        (_, floats) => floats.and_then(|(min, max)| min.compare(max)),
    };
    ensure!(
        order.is_some_and(Ordering::is_le),
        "needs 'min_val' <= 'max_val', but has {} and {}",
        op.min_val,
        op.max_val
    );
    Ok(())
}

pub fn mul(op: Mul, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.lhs, op.rhs])?;
    if let Some(width) = element(v, op.result).int_width() {
        let fits = element(v, op.lhs).int_width().is_some_and(|factor| factor <= width);
        ensure!(fits, "needs integer factors that are no wider than the product");
    } else {
        same_elements(v, &[op.lhs, op.result])?;
        ensure!(scalar_of(v, op.shift).is_none_or(|shift| shift == 0), "cannot shift floats");
    }
    for dim in 0..same_ranks(v, &[op.lhs, op.rhs, op.result])?.unwrap_or(0) {
        let agree = size(v, op.lhs, dim).zip(size(v, op.rhs, dim)).is_none_or(|(a, b)| a == b || a.min(b) == 1);
        ensure!(agree, "has operands whose dimension {dim} cannot be broadcast");
    }
    Ok(())
}

pub fn table(op: Table, v: &Verifier<'_>) -> Result {
    same_shapes(v, op.input, op.result)
}

pub fn rescale(op: Rescale, v: &Verifier<'_>) -> Result {
    same_shapes(v, op.input, op.result)?;
    for (tensor, point, is_unsigned) in
        [(op.input, op.input_zp, op.input_unsigned), (op.result, op.output_zp, op.output_unsigned)]
    {
        let Some(width) = element(v, tensor).int_width() else { terrace_ir::bail!("needs tensors of integers") };
        same_elements(v, &[tensor, point])?;
        let is_allowed = |point| point == 0 || width == 8 || (width == 16 && is_unsigned && point == -0x8000);
        ensure!(scalar_of(v, point).is_none_or(is_allowed), "needs a zero point of 0, or 32768 for unsigned 16 bits");
    }
    let width = if op.scale32 { 32 } else { 16 };
    ensure!(element(v, op.multiplier).int_width() == Some(width), "needs a multiplier of type 'i{width}'");
    let channels = match v.ty(op.input).shape() {
        _ if !op.per_channel => Some(1),
        Some([]) => terrace_ir::bail!("needs a rank of 1 or more to scale each channel"),
        Some(shape) => size(v, op.input, shape.len() - 1),
        None => None,
    };
    for factor in [op.multiplier, op.shift] {
        expect_size(v, factor, 0, channels.map(i128::from))?;
    }
    Ok(())
}

//! Working out the ops on shapes, which must all come to constants.

use terrace_ir::{Body, Builder, DYNAMIC, Diagnostic, Op, Point, Result, Scope};

use crate::ops::*;

fn combine(name: &str, a: i64, b: i64) -> Option<i64> {
    let floor = || a.checked_div_euclid(b).filter(|_| b > 0);
    match name {
        "tosa.add_shape" => a.checked_add(b),
        "tosa.sub_shape" => a.checked_sub(b),
        "tosa.mul_shape" => a.checked_mul(b),
        "tosa.div_floor_shape" => floor(),
        "tosa.div_ceil_shape" => floor().map(|quotient| quotient + i64::from(a % b != 0)),
        "tosa.mod_shape" => floor().map(|_| a.rem_euclid(b)),
        "tosa.max_shape" => Some(a.max(b)),
        "tosa.min_shape" => Some(a.min(b)),
        "tosa.exp2_shape" => 2_i64.checked_pow(a.try_into().ok()?),
        "tosa.log2_floor_shape" => a.checked_ilog2().map(i64::from),
        _ => a.checked_ilog2().map(|floor| i64::from(floor) + i64::from(a.count_ones() > 1)),
    }
}

fn evaluate(ir: &Body, op: Op) -> Option<Vec<i64>> {
    if let Some(dim) = ir.view::<Dim>(op) {
        return Some(vec![ir.ty(dim.input).shape()?[dim.axis as usize]]).filter(|size| size[0] != DYNAMIC);
    }
    if let Some(slice) = ir.view::<SliceShape>(op) {
        let (start, size) = (scalar_of(ir, slice.start)? as usize, scalar_of(ir, slice.size)? as usize);
        return Some(sizes_of(ir, slice.input)?.get(start..start + size)?.to_vec());
    }
    let operands: Vec<Vec<i64>> = ir.operands(op).iter().map(|&shape| sizes_of(ir, shape)).collect::<Option<_>>()?;
    if ir.is::<ConcatShape>(op) {
        return Some(operands.concat());
    }
    operands.first()?.iter().zip(operands.last()?).map(|(&a, &b)| combine(ir.kind(op).name(), a, b)).collect()
}

pub fn evaluate_all(ir: &mut Body, scope: Scope<'_>) -> Result {
    for op in ir.post_order(ir.root()) {
        let (kind, loc) = (ir.kind(op), ir.loc(op));
        if !computes_shape(kind) || ir.is::<ConstShape>(op) {
            continue;
        }
        let message = || format!("'{kind}' op has no value that is known when the program is compiled");
        let sizes = evaluate(ir, op).ok_or_else(|| Diagnostic::error(loc, message()))?;
        let constant = shape_constant(&mut Builder::new(ir, scope, Point::Before(op), loc), &sizes);
        ir.replace_op(op, &[constant]);
    }
    Ok(())
}

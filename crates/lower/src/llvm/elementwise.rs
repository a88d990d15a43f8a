//! Ops that become one llvm op, or a few, on each scalar or each row of a vector.

use terrace_dialects::llvm;
use terrace_ir::{Attr, Diagnostic, NewOp, Op, OpKind, Result, Type, Value, Values, limits};
use terrace_rewrite::Rewritten;

use super::Cx;

/// Replaces `op` with what `build` makes from `operands` and the result's type. A vector of several
/// dimensions is an array, and `build` then runs on each of its rows.
pub fn elementwise(
    cx: &mut Cx<'_>,
    op: Op,
    operands: &[Value],
    build: impl Fn(&mut Cx<'_>, &[Value], Type) -> Value,
) -> Result<Rewritten> {
    try_elementwise(cx, op, operands, |cx, operands, ty| Ok(build(cx, operands, ty)))
}

/// As [`elementwise`], where building can fail.
pub fn try_elementwise(
    cx: &mut Cx<'_>,
    op: Op,
    operands: &[Value],
    build: impl Fn(&mut Cx<'_>, &[Value], Type) -> Result<Value>,
) -> Result<Rewritten> {
    let result = cx.result(op);
    let ty = cx.converted_type(result)?;
    let outer = match cx.ty(result).as_vector() {
        Some(vector) if vector.rank() > 1 && llvm::as_array(cx.ty(operands[0])).is_some() => {
            &vector.shape[..vector.rank() - 1]
        }
        _ => {
            let result = build(cx, operands, ty)?;
            return Ok(cx.replace(op, result));
        }
    };
    let rows = outer
        .iter()
        .try_fold(1_i64, |rows, &size| rows.checked_mul(size))
        .filter(|&rows| rows <= limits::UNROLLED_VECTOR_ROWS);
    let Some(rows) = rows else {
        let message = format!(
            "'{}' has more rows than the limit of {} that can be unrolled",
            cx.ty(result),
            limits::UNROLLED_VECTOR_ROWS
        );
        return Err(Diagnostic::error(cx.loc, message));
    };
    let (mut whole, mut position) = (llvm::mlir_poison(cx, ty), vec![0; outer.len()]);
    let row_type = llvm::type_at(ty, &position).expect("a vector converts to nested arrays");
    for mut row in 0..rows {
        for (coordinate, size) in position.iter_mut().zip(outer).rev() {
            (*coordinate, row) = (row % size, row / size);
        }
        let parts: Values = operands.iter().map(|&operand| llvm::extractvalue(cx, operand, &position)).collect();
        let part = build(cx, &parts, row_type)?;
        whole = llvm::insertvalue(cx, whole, part, &position);
    }
    Ok(cx.replace(op, whole))
}

/// Replaces `op` with one of `kind` that has its other attributes. `prop`, if any, is that one's only property.
pub fn one_to_one(cx: &mut Cx<'_>, op: Op, operands: &[Value], kind: OpKind, prop: Option<Attr>) -> Result<Rewritten> {
    // Renaming is quicker, but changes the order of uses, on which the text of later passes depends.
    if !cx.scope.options.follows_upstream
        && let Some(renamed) = cx.rename(op, kind, operands, prop)
    {
        return Ok(renamed);
    }
    let attrs = cx.attrs(op);
    elementwise(cx, op, operands, |cx, operands, ty| {
        let props = &[prop][..usize::from(prop.is_some())];
        let new = cx.create(&NewOp { operands, result_types: &[ty], props, attrs, ..NewOp::of(kind) });
        cx.result(new)
    })
}

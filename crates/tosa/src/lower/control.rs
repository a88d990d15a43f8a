//! Constants, variables and control flow. The values that regions pass along keep their signedness.

use terrace_dialects::{arith, scf, tensor};
use terrace_ir::{Builder, Region, Result, Type, Types, Value, Values, bail, ensure};
use terrace_models::{elements_as, ml_program};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::only_element;
use crate::ops::{CondIf, Const, Custom, Variable, VariableRead, VariableWrite, WhileLoop};
use crate::verify::control::yielded;

pub fn constant(op: Const, _: Const, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converted_type(op.result)?;
    let constant = arith::constant(cx, elements_as(op.values, ty)?);
    Ok(cx.replace(op, constant))
}

pub fn custom(op: Custom, _: Custom, _: &mut Cx<'_>) -> Result<Rewritten> {
    bail!("'{}' of '{}' is a routine that Terrace does not have", op.operator_name, op.domain_name)
}

fn cast_all(b: &mut Builder<'_>, values: &[Value], types: &[Type]) -> Values {
    values.iter().zip(types).map(|(&value, &ty)| tensor::cast_if_needed(b, value, ty)).collect()
}

/// Moves the ops of `from`, less its `tosa.yield`, to the builder's place. Returns what it yielded.
fn inline(b: &mut Builder<'_>, from: Region, arguments: &[Value]) -> Values {
    let block = b.entry(from).expect("the region has a block");
    let (types, last) = (b.types(b.args(block)), b.last_op(block).expect("the block has a terminator"));
    let (arguments, point) = (cast_all(b, arguments, &types), b.point);
    b.inline_block(block, point, &arguments);
    let values = Values::from_slice(b.operands(last));
    b.erase_op(last);
    values
}

fn ensure_ranked(cx: &Cx<'_>, condition: Value) -> Result {
    ensure!(cx.ty(condition).rank().is_some(), "its condition has no rank");
    Ok(())
}

pub fn cond_if(op: CondIf, _: CondIf, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure_ranked(cx, op.condition)?;
    let (condition, types) = (only_element(cx, op.condition), cx.types(&op.results));
    let arm = |b: &mut Builder<'_>, region| {
        let values = inline(b, region, &op.inputs);
        cast_all(b, &values, &types)
    };
    let branch = scf::build_if_else(cx, condition, &types, |b| arm(b, op.then_graph), |b| arm(b, op.else_graph));
    Ok(cx.replace(op.id, branch.results))
}

pub fn while_loop(op: WhileLoop, _: WhileLoop, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure_ranked(cx, yielded(cx, op.cond_graph)[0])?;
    let (types, result_types): (Types, Types) = (cx.types(cx.entry_args(op.cond_graph)), cx.types(&op.results));
    let inits = cast_all(cx, &op.inputs, &types);
    let repeat = scf::While::build(cx, &inits, &types);
    cx.fill(repeat.before, &types, |b, arguments| {
        let condition = inline(b, op.cond_graph, arguments)[0];
        let condition = only_element(b, condition);
        scf::condition(b, condition, arguments);
    });
    cx.fill(repeat.after, &types, |b, arguments| {
        let values = inline(b, op.body_graph, arguments);
        let values = cast_all(b, &values, &types);
        scf::yield_(b, &values);
    });
    let results = cast_all(cx, &repeat.results, &result_types);
    Ok(cx.replace(op.id, results))
}

pub fn variable(op: Variable, _: Variable, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let Some(ty) = op.tensor_type() else { bail!("its shape or its element type is invalid") };
    ml_program::Global::build(cx, op.sym_name, ty, true, op.initial_value, Some("private".into()));
    Ok(cx.erase(op))
}

pub fn variable_read(op: VariableRead, _: VariableRead, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.ty(op.result);
    let value = ml_program::global_load(cx, op.name, ty);
    Ok(cx.replace(op, value))
}

pub fn variable_write(op: VariableWrite, _: VariableWrite, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ml_program::global_store(cx, op.name, op.value);
    Ok(cx.erase(op))
}

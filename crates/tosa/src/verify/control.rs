use terrace_ir::{Body, Name, Op, Region, Result, Type, Value, Verifier, bail, ensure, shapes_compatible};

use super::{same_elements, same_shapes};
use crate::ops::{CondIf, Const, Variable, VariableRead, VariableWrite, WhileLoop};
use crate::types::element;

pub fn constant(op: Const, v: &Verifier<'_>) -> Result {
    let (ty, result) = (op.values.ty().unwrap_or(Type::NONE), v.ty(op.result));
    let agree = ty.is_tensor() && ty.shape() == result.shape() && ty.element() == result.element();
    ensure!(agree, "has values of the type '{ty}' for a result of '{result}'");
    Ok(())
}

fn same_lists(ir: &Body, what: &str, found: &[Value], expected: &[Value]) -> Result {
    ensure!(found.len() == expected.len(), "needs {} {what}, but has {}", expected.len(), found.len());
    found.iter().zip(expected).try_for_each(|(&a, &b)| same_elements(ir, &[a, b]).and_then(|()| same_shapes(ir, a, b)))
}

pub(crate) fn yielded(ir: &Body, region: Region) -> &[Value] {
    ir.entry(region).and_then(|block| ir.last_op(block)).map_or(&[], |last| ir.operands(last))
}

fn condition(ir: &Body, value: Value) -> Result {
    let is_single = ir.ty(value).element_count().is_none_or(|count| count == 1);
    ensure!(is_single && element(ir, value) == Type::I1, "needs a condition of one 'i1', but has '{}'", ir.ty(value));
    Ok(())
}

pub fn cond_if(op: CondIf, v: &Verifier<'_>) -> Result {
    for region in [op.then_graph, op.else_graph] {
        same_lists(v, "arguments in each region", v.entry_args(region), &op.inputs)?;
        same_lists(v, "yielded values", yielded(v, region), &op.results)?;
    }
    condition(v, op.condition)
}

pub fn while_loop(op: WhileLoop, v: &Verifier<'_>) -> Result {
    same_lists(v, "results", &op.results, &op.inputs)?;
    same_lists(v, "arguments in each region", v.entry_args(op.cond_graph), &op.inputs)?;
    same_lists(v, "arguments in each region", v.entry_args(op.body_graph), &op.inputs)?;
    same_lists(v, "yielded values", yielded(v, op.body_graph), &op.inputs)?;
    let &[value] = yielded(v, op.cond_graph) else { bail!("needs one value from its first region") };
    condition(v, value)
}

fn access(op: Op, name: Name, value: Value, v: &Verifier<'_>) -> Result {
    let variable = v.lookup(op, name).and_then(|found| found.view::<Variable>());
    let Some(declared) = variable.and_then(|it| it.tensor_type()) else {
        bail!("names '{name}', which is not a variable")
    };
    let ty = v.ty(value);
    let fits = ty.shape().zip(declared.shape()).is_none_or(|(a, b)| shapes_compatible(a, b));
    ensure!(fits && ty.element() == declared.element(), "has the type '{ty}', but the variable has '{declared}'");
    Ok(())
}

pub fn variable_read(op: VariableRead, v: &Verifier<'_>) -> Result {
    access(op.id, op.name, op.result, v)
}

pub fn variable_write(op: VariableWrite, v: &Verifier<'_>) -> Result {
    access(op.id, op.name, op.value, v)
}

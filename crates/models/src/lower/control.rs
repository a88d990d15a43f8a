//! Loops, branches and calls. A tensor of rank 0 passes through them as a scalar.

use terrace_dialects::{arith, func, scf};
use terrace_ir::{Builder, Region, Result, Type, Types, Value, Values, ensure};

use super::arrays::{is_wrapper, lighten, unwrap, wrap};
use crate::stablehlo::{AllReduce, Case, Composite, If, While};

fn light_types(b: &Builder<'_>, values: &[Value]) -> Types {
    b.types(values).into_iter().map(|ty| if is_wrapper(ty) { ty.element_or_self() } else { ty }).collect()
}

/// The `new` results, with the types of the `old` ones.
fn restored(b: &mut Builder<'_>, new: &[Value], old: &[Value]) -> Values {
    new.iter().zip(old).map(|(&new, &old)| if b.ty(new) == b.ty(old) { new } else { wrap(b, new) }).collect()
}

/// Moves the lowered `region` here, and returns what it gives.
fn take(b: &mut Builder<'_>, region: Region, arguments: &[Value]) -> Values {
    let block = b.entry(region).expect("the region has a block");
    let (last, point) = (b.last_op(block).expect("the region has a terminator"), b.point);
    let parameters = Values::from_slice(b.args(block));
    let arguments = restored(b, arguments, &parameters);
    b.inline_block(block, point, &arguments);
    let given = Values::from_slice(b.operands(last));
    b.erase_op(last);
    given.into_iter().map(|value| lighten(b, value)).collect()
}

fn fill_with(b: &mut Builder<'_>, new: Region, types: &[Type], old: Region) {
    b.fill(new, types, |b, arguments| {
        let values = take(b, old, arguments);
        scf::yield_(b, &values);
    });
}

pub fn while_(b: &mut Builder<'_>, op: While) -> Values {
    let types = light_types(b, &op.operands);
    let initial: Values = op.operands.iter().map(|&operand| lighten(b, operand)).collect();
    let new = scf::while_(b, &initial, &types);
    b.fill(new.before, &types, |b, arguments| {
        let goes_on = take(b, op.cond, arguments)[0];
        scf::condition(b, goes_on, arguments);
    });
    fill_with(b, new.after, &types, op.body);
    restored(b, &new.results, &op.results)
}

pub fn if_(b: &mut Builder<'_>, op: If) -> Values {
    let (condition, types) = (unwrap(b, op.pred), light_types(b, &op.results));
    let new = scf::if_(b, condition, &types);
    fill_with(b, new.then_region, &[], op.on_true);
    fill_with(b, new.else_region, &[], op.on_false);
    restored(b, &new.results, &op.results)
}

pub fn case(b: &mut Builder<'_>, op: Case) -> Values {
    let (index, types) = (unwrap(b, op.index), light_types(b, &op.results));
    let selector = arith::index_cast(b, index, Type::INDEX);
    let (&last, others) = op.branches.split_last().expect("the op has a branch");
    let numbers: Vec<i64> = (0..others.len() as i64).collect();
    let new = scf::index_switch(b, selector, &numbers, &types, others.len());
    for (&new, &old) in new.case_regions.iter().zip(others).chain([(&new.default_region, &last)]) {
        fill_with(b, new, &[], old);
    }
    restored(b, &new.results, &op.results)
}

pub fn composite(b: &mut Builder<'_>, op: Composite) -> Values {
    let types = b.types(&op.results);
    func::call(b, op.decomposition, &op.operands, &types).results[..].into()
}

pub fn all_reduce(_: &mut Builder<'_>, op: AllReduce) -> Result<Values> {
    let devices = op.replica_groups.ty().and_then(Type::element_count);
    ensure!(devices.is_some_and(|count| count <= 1), "can be lowered only for one device");
    Ok(op.operands[..].into())
}

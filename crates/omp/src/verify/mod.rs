//! The rules for each op. This file has those of the clauses that many ops share.

mod atomic;
mod loops;
mod nesting;
mod recipes;
mod target;

use terrace_ir::{Attr, Body, Op, OpRef, Result, Type, Value, Verifier, View, ensure, function};

use crate::fields::{self, ARGUMENT_CLAUSES, list, prop, values};
use crate::ops::{AllocateDir, Critical, CriticalDeclare, DeclareReduction, Private, Simd, Single};
use crate::{Sharing, is_omp};
pub use atomic::*;
pub use loops::*;
pub use nesting::*;
pub use recipes::*;
pub use target::*;

const REDUCTIONS: [&str; 3] = ["reduction", "in_reduction", "task_reduction"];

/// The operands of each clause, and what must have one item for each of them.
const COMPANIONS: [(&str, &str); 7] = [
    ("aligned_vars", "alignments"),
    ("copyprivate_vars", "copyprivate_syms"),
    ("depend_vars", "depend_kinds"),
    ("in_reduction_vars", "in_reduction_syms"),
    ("private_vars", "private_syms"),
    ("reduction_vars", "reduction_syms"),
    ("task_reduction_vars", "task_reduction_syms"),
];

fn has_repeats(values: &[Value]) -> bool {
    let mut seen = foldhash::HashSet::default();
    !values.iter().all(|&value| seen.insert(value))
}

/// The nearest op of this dialect around `op`.
fn enclosing_construct(ir: &Body, op: Op) -> Option<Op> {
    ir.ancestors(op).skip(1).find(|&outer| is_omp(ir, outer))
}

pub fn clauses(op: Op, v: &Verifier<'_>) -> Result {
    for (variables, items) in COMPANIONS {
        let (count, given) = (values(v, op, variables).len(), list(v, op, items).len());
        ensure!(count == given, "has {count} '{variables}', but {given} '{items}'");
    }
    for (variables, others) in [("allocate_vars", "allocator_vars"), ("linear_vars", "linear_step_vars")] {
        ensure!(
            values(v, op, variables).len() == values(v, op, others).len(),
            "needs as many '{others}' as '{variables}'"
        );
    }
    ensure!(
        values(v, op, "linear_vars").is_empty()
            || list(v, op, "linear_var_types").len() == values(v, op, "linear_vars").len(),
        "needs the type of each linear variable in 'linear_var_types'"
    );
    for clause in REDUCTIONS {
        let variables = values(v, op, &format!("{clause}_vars"));
        let flags = prop(v, op, &format!("{clause}_byref")).and_then(|flags| flags.as_dense_array(Type::I1));
        ensure!(
            flags.is_none_or(|flags| flags.len() == variables.len()),
            "needs one '{clause}_byref' for each variable"
        );
        ensure!(!has_repeats(variables), "has a variable twice in '{clause}'");
    }
    if let Some(&region) = v.regions(op).first() {
        let wanted: usize = ARGUMENT_CLAUSES.iter().map(|clause| values(v, op, clause.1).len()).sum();
        ensure!(v.entry_args(region).len() >= wanted, "its region must take {wanted} arguments, one for each variable");
    }
    for (name, least) in [("ordered", 0), ("safelen", 1), ("simdlen", 1), ("align", 1)] {
        ensure!(
            prop(v, op, name).and_then(Attr::as_i64).is_none_or(|it| it >= least),
            "'{name}' must be at least {least}"
        );
    }
    let hint = prop(v, op, "hint").and_then(Attr::as_i64).unwrap_or(0);
    ensure!(hint & 0b11 != 0b11, "cannot have both the hints 'contended' and 'uncontended'");
    ensure!(hint & 0b1100 != 0b1100, "cannot have both the hints 'speculative' and 'nonspeculative'");
    Ok(())
}

/// The op of kind `V` that `symbol` names.
fn resolve<'a, V: View>(op: Op, symbol: Attr, v: &'a Verifier<'_>) -> Result<OpRef<'a>> {
    match v.scope.resolve(v, op, symbol).filter(|found| found.ir.is::<V>(found.op)) {
        Some(found) => Ok(found.opened()),
        None => terrace_ir::bail!("{symbol} must name an '{}'", V::KIND),
    }
}

/// Checks the recipes and functions that the clauses of `op` name.
pub fn symbols(op: Op, v: &Verifier<'_>) -> Result {
    let pairs = |clause: &str| {
        values(v, op, &format!("{clause}_vars")).iter().map(|&it| v.ty(it)).zip(list(v, op, &format!("{clause}_syms")))
    };
    for (ty, &symbol) in pairs("private") {
        let recipe = resolve::<Private>(op, symbol, v)?;
        let taken = argument_type(recipe.ir, recipe.op);
        ensure!(taken.is_none_or(|taken| taken == ty), "{symbol} is not for a variable of type '{ty}'");
        let is_copied = recipe.view::<Private>().is_some_and(|it| it.data_sharing_type == Sharing::FirstPrivate);
        ensure!(!is_copied || !v.is::<Simd>(op), "cannot have a 'firstprivate' variable");
    }
    for (ty, &symbol) in REDUCTIONS.into_iter().flat_map(pairs) {
        let recipe = resolve::<DeclareReduction>(op, symbol, v)?;
        let taken = recipe.view::<DeclareReduction>().and_then(|it| recipe.ir.entry_args(it.atomic).first());
        ensure!(taken.is_none_or(|&taken| recipe.ir.ty(taken) == ty), "{symbol} is not for a variable of type '{ty}'");
    }
    Ok(())
}

pub fn single(op: Single, v: &Verifier<'_>) -> Result {
    clauses(op.id, v)?;
    for (&variable, &symbol) in op.copyprivate_vars.iter().zip(op.copyprivate_syms.unwrap_or_default()) {
        let (ty, function) = (v.ty(variable), v.scope.resolve(v, op.id, symbol));
        let signature = function.and_then(|found| function::signature(found.ir, found.op));
        ensure!(signature.is_some_and(|it| it.inputs == [ty, ty]), "{symbol} must be a function of two '{ty}'");
    }
    Ok(())
}

pub fn critical(op: Critical, v: &Verifier<'_>) -> Result {
    op.name.map_or(Ok(()), |name| resolve::<CriticalDeclare>(op.id, Attr::symbol(name), v).map(drop))
}

pub fn allocate_dir(op: AllocateDir, v: &Verifier<'_>) -> Result {
    ensure!(op.align.is_none_or(|align| align.count_ones() == 1), "'align' must be a power of 2");
    clauses(op.id, v)
}

/// Whether `op` says that it is part of a composite construct, such as `do simd`.
fn is_composite(ir: &Body, op: Op) -> bool {
    ir.attrs(op).get("omp.composite").is_some()
}

fn check_composite(op: Op, is_part: bool, v: &Verifier<'_>) -> Result {
    ensure!(is_composite(v, op) || !is_part, "is part of a composite construct, so it needs 'omp.composite'");
    ensure!(is_part || !is_composite(v, op), "has 'omp.composite', but is not part of a composite construct");
    Ok(())
}

/// The ops directly in the region of `op`.
fn children(ir: &Body, op: Op) -> Vec<Op> {
    ir.blocks(ir.regions(op)[0]).flat_map(|block| ir.ops(block)).collect()
}

/// What a memref holds. Other pointers may point to anything.
fn pointee(ty: Type) -> Option<Type> {
    ty.as_memref().map(|memref| memref.element)
}

fn host_values(ir: &Body, op: Op) -> terrace_ir::Values {
    fields::arguments(ir, op, "host_eval_vars")
}

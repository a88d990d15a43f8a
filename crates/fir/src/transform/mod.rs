//! Rewrites within FIR, which leave ops that [`crate::codegen`] can take one at a time.

pub mod alias;
pub mod array_value;
pub mod branches;
pub mod cfg;
pub mod concurrent;
pub mod flatten;
pub mod nests;
pub mod polymorphism;
pub mod power;
pub mod repack;
mod scalars;
pub mod symbols;

use terrace_dialects::complex;
use terrace_ir::{Attr, Body, Builder, Diagnostic, Op, Point, Result, Scope, Type, Value};

use crate::ops as fir;

/// Runs `rewrite` before each op that is `wanted`, outer ones first. An error with no place is put at its op.
pub fn rewrite_each(
    ir: &mut Body,
    scope: Scope<'_>,
    wanted: impl Fn(&Body, Op) -> bool,
    mut rewrite: impl FnMut(&mut Builder<'_>, Op) -> Result,
) -> Result {
    let ops: Vec<Op> = ir.walk(ir.root()).filter(|&op| wanted(ir, op) && !ir.is_stub(op)).collect();
    for op in ops {
        if ir.is_erased(op) {
            continue;
        }
        let (kind, loc) = (ir.kind(op), ir.loc(op));
        rewrite(&mut Builder::new(ir, scope, Point::Before(op), loc), op).map_err(|error| match error.loc {
            Some(_) => error,
            None => Diagnostic::error(loc, format!("failed to legalize operation '{kind}': {}", error.message)),
        })?;
    }
    Ok(())
}

type Expansion = fn(&mut Builder<'_>, Op) -> Result;

fn expansion_of(ir: &Body, op: Op) -> Option<Expansion> {
    macro_rules! by_kind {
        ($($kind:ty => $expand:expr,)*) => {
            $(if ir.is::<$kind>(op) {
                return Some(|b, op| $expand(b, terrace_ir::Read::read(b, op)));
            })*
        };
    }
    by_kind! {
        fir::Select => branches::expand_select,
        fir::SelectRank => branches::expand_select,
        fir::SelectCase => branches::expand_select_case,
        fir::SelectType => polymorphism::expand_select_type,
        fir::Dispatch => polymorphism::expand_dispatch,
        fir::PackArray => repack::expand_pack,
        fir::UnpackArray => repack::expand_unpack,
        complex::Pow => power::expand_power,
        complex::PowI => power::expand_power,
    }
    None
}

/// Replaces each op that stands for several simpler ones.
pub fn expand(ir: &mut Body, scope: Scope<'_>) -> Result {
    rewrite_each(ir, scope, Body::is::<fir::DoConcurrent>, concurrent::expand)?;
    array_value::expand(ir, scope)?;
    let wanted = |ir: &Body, op| expansion_of(ir, op).is_some();
    rewrite_each(ir, scope, wanted, |b, op| expansion_of(b, op).map_or(Ok(()), |expand| expand(b, op)))
}

/// Calls a function of a run-time library, which the module need not declare.
fn call_library(b: &mut Builder<'_>, name: &str, arguments: &[Value], result: Option<Type>) -> Option<Value> {
    fir::call(b, Some(Attr::symbol(name)), arguments, result.as_slice()).results.first().copied()
}

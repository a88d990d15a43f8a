//! Which way a branch goes once its first operand is known.

use terrace_dialects::{cf, llvm, scf};
use terrace_ir::{Attr, Body, Int, Op};

/// Attached to a dialect: the position of the successor or region that an op takes for this value of its first operand.
pub struct Branching(pub fn(&Body, Op, &Int) -> Option<usize>);

/// The default comes before the cases.
fn switch(cases: Option<Attr>, value: &Int) -> Option<usize> {
    let Some(cases) = cases else { return Some(0) };
    Some(cases.as_dense()?.bit_patterns().position(|case| case == *value).map_or(0, |position| position + 1))
}

pub static CF: Branching = Branching(|ir, op, value| match ir.view::<cf::Switch>(op) {
    Some(op) => switch(op.case_values, value),
    None => ir.is::<cf::CondBr>(op).then_some(value.is_zero().into()),
});

pub static LLVM: Branching = Branching(|ir, op, value| match ir.view::<llvm::Switch>(op) {
    Some(op) => switch(op.case_values, value),
    None => ir.is::<llvm::CondBr>(op).then_some(value.is_zero().into()),
});

pub static SCF: Branching = Branching(|ir, op, value| match ir.view::<scf::IndexSwitch>(op) {
    Some(op) => Some(op.cases.iter().position(|&case| Some(case) == value.to_i64()).map_or(0, |position| position + 1)),
    None => ir.is::<scf::If>(op).then_some(value.is_zero().into()),
});

//! Lowering the `cf` dialect. A block's arguments are converted with the first branch to it.

use terrace_dialects::{cf, llvm};
use terrace_ir::{Op, Result};
use terrace_rewrite::{Conversion, PassInfo, Rewritten, conversions};

use crate::llvm::{Cx, LlvmTypes, abort_unless};
use crate::to_llvm::{INDEX_BITWIDTH, partial_pass};

pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![lower_assert, lower_br, lower_cond_br, lower_switch];

pub static PASS: PassInfo = PassInfo {
    options: &[INDEX_BITWIDTH],
    ..PassInfo::new("convert-cf-to-llvm", "Convert the cf dialect to llvm", |options, _| {
        partial_pass(&[TO_LLVM], LlvmTypes::default(), Some(options))
    })
};

fn lower_assert(op: cf::Assert, new: cf::Assert, cx: &mut Cx<'_>) -> Result<Rewritten> {
    abort_unless(cx, new.condition, op.message.as_bytes())?;
    Ok(cx.erase(op))
}

/// Replaces the branch `old` with `new`, which takes over its attributes.
fn replace_branch(cx: &mut Cx<'_>, old: Op, new: Op) -> Result<Rewritten> {
    for index in 0..cx.successors(new).len() {
        cx.convert_block(cx.successors(new)[index])?;
    }
    for &(name, value) in cx.attrs(old).entries() {
        cx.set_attr(new, name.as_str(), Some(value));
    }
    Ok(cx.erase(old))
}

fn lower_br(op: cf::Br, new: cf::Br, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let branch = llvm::br(cx, op.dest, &new.arguments);
    replace_branch(cx, op.id, branch.id)
}

fn lower_cond_br(op: cf::CondBr, new: cf::CondBr, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let branch =
        llvm::cond_br(cx, new.condition, op.true_dest, &new.true_arguments, op.false_dest, &new.false_arguments);
    if let Some(weights) = op.branch_weights {
        cx.set(branch.id, llvm::CondBr::BRANCH_WEIGHTS, weights);
    }
    replace_branch(cx, op.id, branch.id)
}

fn lower_switch(op: cf::Switch, new: cf::Switch, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let cases = new.cases();
    let cases: Vec<_> = cases.iter().map(|case| (case.value.clone(), case.dest, &case.arguments[..])).collect();
    let branch = llvm::switch_cases(cx, new.flag, (op.default, &new.default_arguments), &cases);
    replace_branch(cx, op.id, branch.id)
}

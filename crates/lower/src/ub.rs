//! Lowering the `ub` dialect.

use terrace_dialects::{llvm, ub};
use terrace_ir::Result;
use terrace_rewrite::{Conversion, PassInfo, Rewritten, conversions};

use crate::llvm::{Cx, LlvmTypes};
use crate::to_llvm::{INDEX_BITWIDTH, partial_pass};

pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![lower_poison, lower_unreachable];

pub static PASS: PassInfo = PassInfo {
    options: &[INDEX_BITWIDTH],
    ..PassInfo::new("convert-ub-to-llvm", "Convert the ub dialect to llvm", |options, _| {
        partial_pass(&[TO_LLVM], LlvmTypes::default(), Some(options))
    })
};

fn lower_poison(op: ub::Poison, _: ub::Poison, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converted_type(op.result)?;
    let poison = llvm::mlir_poison(cx, ty);
    Ok(cx.replace(op, poison))
}

fn lower_unreachable(op: ub::Unreachable, _: ub::Unreachable, cx: &mut Cx<'_>) -> Result<Rewritten> {
    llvm::unreachable(cx);
    Ok(cx.erase(op))
}

//! Keeping the stack from growing in loops.
//!
//! A `memref.alloca` takes stack each time it runs, and so does each op that makes the descriptor of an unranked
//! memref. Before the conversion to the llvm dialect, [`lifetimes`] finds which values may still hold the memory of an
//! earlier run, and notes them in a [`Reusable`] op. After it, [`slots`] has the `llvm.alloca` reuse other memory.

mod lifetimes;
mod loops;
mod slots;

use terrace_dialects::llvm;
use terrace_ir::class::AnyType;
use terrace_ir::{Block, Body, Op, Region, Result, Traits, Value, ops};
use terrace_rewrite::{Conversion, Legality, Rewritten, conversions};

use crate::llvm::{Cx, LlvmTypes};
use crate::support::DIALECT;
pub(crate) use lifetimes::{hoist_or_mark_slots, mark_slots_in_loops};
pub(crate) use slots::reuse_slots;

ops! {
    /// Says that when the op that gives `memory` runs, only `holders` can reach the stack that it took before.
    ///
    ///     terrace.reusable %slot (%carried : memref<4xf32>) : memref<4xf32>
    #[op("terrace.reusable")]
    #[format("$memory (`(` $holders^ `:` type($holders) `)`)? attr-dict `:` type($memory)")]
    struct Reusable {
        memory: Operand<AnyType>,
        holders: Vec<Operand<AnyType>>,
    }
}

/// The body of the function at the root of `ir`, and its entry block.
fn function_body(ir: &Body) -> Option<(Region, Block)> {
    let body = *ir.regions(ir.root()).first().filter(|_| ir.kind(ir.root()).has(Traits::Function))?;
    Some((body, ir.entry(body)?))
}

pub(crate) const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![convert_operands];

fn convert_operands(op: Reusable, new: Reusable, cx: &mut Cx<'_>) -> Result<Rewritten> {
    Reusable::build(cx, new.memory, &new.holders);
    Ok(cx.erase(op))
}

/// A [`Reusable`] outlasts the conversion, with converted operands. `otherwise` judges every other op.
pub(crate) fn legality(ir: &Body, op: Op, otherwise: impl Fn(&Body, Op) -> Legality) -> Legality {
    if !ir.is::<Reusable>(op) {
        return otherwise(ir, op);
    }
    if llvm::is_compatible(ir.ty(ir.operands(op)[0])) { Legality::Legal } else { Legality::Illegal }
}

/// Says that nothing uses the memory of the `llvm.alloca` that gives `address`, once that op runs again.
pub fn allow_reuse(cx: &mut Cx<'_>, address: Value) {
    if cx.converter.reuses_slots {
        Reusable::build(cx, address, &[]);
    }
}

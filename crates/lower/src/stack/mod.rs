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

/// Offered by an op whose regions need stack slots of their own, as when several threads run them. No slot moves out.
pub struct OwnStack;

/// How a construct fills an argument of its region that points to the running thread's own copy of a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OwnCopy {
    /// Nothing reads it after the region.
    Private,
    /// The construct reads it after the region.
    Reduced,
}

/// Offered by a dialect whose ops make such copies.
pub struct MakesCopies(pub fn(&Body, Op, Value) -> Option<OwnCopy>);

/// The op that made the copy at `address`, if it is one, and what becomes of it.
pub fn own_copy(ir: &Body, address: Value) -> Option<(Op, OwnCopy)> {
    let owner = ir.block_owner(ir.def_block(address).filter(|_| ir.def_op(address).is_none())?)?;
    Some((owner, ir.kind(owner).dialect().interface::<MakesCopies>()?.0(ir, owner, address)?))
}

pub fn has_own_stack(ir: &Body, op: Op) -> bool {
    ir.kind(op).has(Traits::Function) || ir.kind(op).interface::<OwnStack>().is_some()
}

/// The region whose stack the ops of `block` use, and its entry block.
pub fn frame_of(ir: &Body, mut block: Block) -> Option<(Region, Block)> {
    loop {
        let region = ir.block_region(block)?;
        let owner = ir.region_owner(region)?;
        if has_own_stack(ir, owner) {
            return Some((region, ir.entry(region)?));
        }
        block = ir.block_of(owner)?;
    }
}

pub(crate) const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![convert_operands];

fn convert_operands(op: Reusable, new: Reusable, cx: &mut Cx<'_>) -> Result<Rewritten> {
    Reusable::build(cx, new.memory, &new.holders);
    Ok(cx.erase(op))
}

/// A [`Reusable`] outlasts the conversion, with converted operands. `otherwise` judges every other op.
#[inline]
pub(crate) fn legality(ir: &Body, op: Op, otherwise: impl Fn(&Body, Op) -> Legality) -> Legality {
    if ir.is::<Reusable>(op) { legality_of_mark(ir, op) } else { otherwise(ir, op) }
}

#[cold]
fn legality_of_mark(ir: &Body, op: Op) -> Legality {
    if llvm::is_compatible(ir.ty(ir.operands(op)[0])) { Legality::Legal } else { Legality::Illegal }
}

/// Says that nothing uses the memory of the `llvm.alloca` that gives `address`, once that op runs again.
pub fn allow_reuse(cx: &mut Cx<'_>, address: Value) {
    if cx.converter.reuses_slots {
        Reusable::build(cx, address, &[]);
    }
}

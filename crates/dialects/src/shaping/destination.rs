//! Ops that are given the tensor or memref which they fill.

use std::ops::Range;

use terrace_ir::{Body, Definition, Op, Result, Value, ensure};

/// Offered by an op that updates its *inits*: memrefs in place, and tensors as one result each, in order.
///
/// The function gives the positions of the inits among the operands.
pub struct DestinationStyle(pub fn(&Body, Op) -> Range<usize>);

impl DestinationStyle {
    /// For an op whose one init is its second operand.
    pub const SECOND: DestinationStyle = DestinationStyle(|_, _| 1..2);

    /// The positions of the inits of `op`, if it is in destination style.
    pub fn inits(ir: &Body, op: Op) -> Option<Range<usize>> {
        Some(ir.kind(op).interface::<DestinationStyle>()?.0(ir, op))
    }

    /// The init that `result` is an updated copy of.
    pub fn tied_init(ir: &Body, result: Value) -> Option<Value> {
        let Definition::Result(op, index) = ir.definition(result) else { return None };
        Some(ir.operands(op)[Self::inits(ir, op)?.nth(index)?])
    }

    /// The result that updates the operand at `position`, if that is a tensor init.
    pub fn tied_result(ir: &Body, op: Op, position: usize) -> Option<Value> {
        let inits = Self::inits(ir, op).filter(|inits| inits.contains(&position))?;
        ir.results(op).get(position - inits.start).copied()
    }

    /// Checks that `op` has a result of the same type for each tensor among `inits`.
    pub(crate) fn verify(ir: &Body, op: Op, inits: &[Value]) -> Result {
        let (mut types, results) = (ir.types(inits), ir.result_types(op));
        ensure!(types.iter().all(|ty| ty.is_tensor() || ty.is_memref()), "can only write to tensors and memrefs");
        types.retain(|ty| ty.is_tensor());
        ensure!(results.len() == types.len(), "has {} results for {} output tensors", results.len(), types.len());
        for (init, result) in types.iter().zip(results) {
            ensure!(init == result, "has a result of type '{result}' for an output of type '{init}'");
        }
        Ok(())
    }
}

//! Ops whose result points into memory that exists already.

use terrace_ir::{Body, Name, Op, Value};

/// Offered by an op whose first result points into the same allocation as an operand: a slice, a cast or the address
/// of an element.
pub struct ViewLike {
    /// The operand that the op views, or `None` if this op is no view, as a conversion to an integer is not.
    pub source: fn(&Body, Op) -> Option<Value>,
}

impl ViewLike {
    /// For an op that always views its first operand.
    pub const FIRST: ViewLike = ViewLike { source: |ir, op| Some(ir.operands(op)[0]) };

    /// The operand that `op` views, if `op` is a view.
    pub fn source_of(ir: &Body, op: Op) -> Option<Value> {
        (ir.kind(op).interface::<ViewLike>()?.source)(ir, op)
    }
}

/// Offered by an op whose result is the memory of a global that overlaps no other. The function gives its name.
pub struct GlobalAddress(pub fn(&Body, Op) -> Name);

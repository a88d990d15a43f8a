//! Which ops may run where the program would not have run them.

use terrace_ir::{Body, Op, Traits};

/// Offered by a dialect: whether an op that lacks the trait `Speculatable` counts as having it, given its operands, and
/// given that the ops inside it do.
pub struct Speculation(pub fn(&Body, Op) -> bool);

/// Offered by a dialect: whether a pure op may, with the operands that it has, divide by zero, leave its
/// bounds, fail a check or branch on poison.
///
/// Purity cannot say this. It follows upstream, because it decides which values are valid affine symbols, and upstream
/// calls `arith.remsi` and `tensor.extract` pure.
pub struct MayTrap(pub fn(&Body, Op) -> bool);

/// Whether `op` has no effects, and ends whenever its behaviour is defined.
pub fn is_pure(ir: &Body, op: Op) -> bool {
    is_speculatable(ir, op) && ir.is_effect_free(op)
}

fn is_speculatable(ir: &Body, op: Op) -> bool {
    let kind = ir.kind(op);
    let mut inside = ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).flat_map(|block| ir.ops(block));
    kind.has(Traits::Speculatable)
        || kind.dialect().interface::<Speculation>().is_some_and(|speculation| speculation.0(ir, op))
            && inside.all(|inner| is_speculatable(ir, inner))
}

/// Whether the pure `op`, or an op inside it, [may trap](MayTrap).
pub fn may_trap(ir: &Body, op: Op) -> bool {
    ir.walk(op).any(|inner| {
        let kind = ir.kind(inner);
        // An op's own trait vouches for nothing in its regions.
        inner != op && !kind.has(Traits::Terminator) && !is_pure(ir, inner)
            || kind.dialect().interface::<MayTrap>().is_some_and(|may_trap| may_trap.0(ir, inner))
    })
}

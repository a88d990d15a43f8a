//! Small simplifications, after which the analyses and the loop optimiser see more.

use terrace_dialects::arith;
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Body, Builder, Op, Traits, Type, Value, Values};

use super::analysis::{Analysis, Rules};
use super::build::control::clamped;
use crate::ops::NoReassoc;
use crate::types;

fn is_unused(ir: &Body, op: Op) -> bool {
    let is_plain_load = ir.view::<fir::Load>(op).is_some_and(|load| !fir_types::is_volatile(ir.ty(load.address)));
    !ir.results(op).is_empty()
        && ir.is_unused(op)
        && ir.regions(op).is_empty()
        && !ir.kind(op).has(Traits::Terminator)
        && (is_plain_load || ir.is_effect_free(op))
}

/// Erases the ops that only compute or load a value that nothing uses.
pub fn erase_unused(ir: &mut Body) {
    for op in ir.pre_order(ir.root()).into_iter().rev() {
        if is_unused(ir, op) {
            ir.erase_op(op);
        }
    }
}

/// As [`erase_unused`], for the op that gives `value`, and on through first operands.
pub fn erase_unused_chain(b: &mut Builder<'_>, value: Value) {
    let mut next = b.def_op(value);
    while let Some(op) = next.filter(|&op| is_unused(b, op)) {
        next = b.operands(op).first().and_then(|&operand| b.def_op(operand));
        b.erase_op(op);
    }
}

/// The operand that `op` only passes on.
fn passed_on(ir: &Body, op: Op) -> Option<Value> {
    if let Some(parentheses) = ir.view::<NoReassoc>(op) {
        return Some(parentheses.value).filter(|&value| !types::is_trivial(ir.ty(value)));
    }
    if let Some(quotient) = ir.view::<arith::DivSI>(op) {
        return arith::is_int(ir, quotient.rhs, 1).then_some(quotient.lhs);
    }
    let outer = ir
        .view::<fir::Convert>(op)
        .filter(|outer| ir.ty(outer.result) == Type::I1 && types::is_logical(ir.ty(outer.value)))?;
    Some(ir.producer::<fir::Convert>(outer.value)?.value).filter(|&truth| ir.ty(truth) == Type::I1)
}

pub fn simplify(b: &mut Builder<'_>) {
    for op in b.pre_order(b.root()) {
        if let Some(value) = passed_on(b, op) {
            b.replace_op(op, &[value]);
        } else if let Some(parentheses) = b.view::<NoReassoc>(op) {
            b.go_before(op);
            let value = fir::no_reassoc(b, parentheses.value);
            b.replace_op(op, &[value]);
        }
    }
}

/// Makes constants of the extents of sections such as `a(i:i + 2)`.
pub fn fold_extents(b: &mut Builder<'_>, rules: Rules) {
    for op in b.pre_order(b.root()) {
        let Some(shape) = b.view::<fir::Shape>(op) else { continue };
        let mut extents = Values::new();
        b.go_before(op);
        for extent in shape.extents {
            let known = clamped(b, extent).and_then(|count| Analysis::new(b, rules).constant(count));
            extents.push(known.map_or(extent, |count| arith::index(b, count.max(0))));
        }
        b.set_operands(op, &extents);
    }
}

//! Reductions whose terms may be combined in any order.

use terrace_dialects::arith;
use terrace_dialects::linalg::Structured;
use terrace_dialects::vector::{self, CombiningKind};
use terrace_ir::{Attr, Body, Builder, OpKind, Type, Value, View};

const KINDS: [(OpKind, CombiningKind); 15] = [
    (arith::AddF::KIND, CombiningKind::Add),
    (arith::AddI::KIND, CombiningKind::Add),
    (arith::MulF::KIND, CombiningKind::Mul),
    (arith::MulI::KIND, CombiningKind::Mul),
    (arith::AndI::KIND, CombiningKind::And),
    (arith::OrI::KIND, CombiningKind::Or),
    (arith::XOrI::KIND, CombiningKind::Xor),
    (arith::MinSI::KIND, CombiningKind::MinSI),
    (arith::MinUI::KIND, CombiningKind::MinUI),
    (arith::MaxSI::KIND, CombiningKind::MaxSI),
    (arith::MaxUI::KIND, CombiningKind::MaxUI),
    (arith::MinNumF::KIND, CombiningKind::MinNumF),
    (arith::MaxNumF::KIND, CombiningKind::MaxNumF),
    (arith::MinimumF::KIND, CombiningKind::MinimumF),
    (arith::MaximumF::KIND, CombiningKind::MaximumF),
];

/// How a reduction updates one output: it yields `kind(output, term)`, and has no other use for the old or the new value.
#[derive(Clone, Copy)]
pub struct Combiner {
    pub kind: CombiningKind,
    pub term: Value,
}

impl Combiner {
    /// The combiner of each output of `op`, if every output has one.
    pub fn all_of(ir: &Body, op: &Structured) -> Option<Vec<Combiner>> {
        let combiner = |(&old, &new): (&Value, &Value)| {
            if !ir.has_one_use(old) || !ir.has_one_use(new) {
                return None;
            }
            let combining = ir.def_op(new)?;
            let kind = KINDS.iter().find(|(kind, _)| *kind == ir.kind(combining))?.1;
            match *ir.operands(combining) {
                [own, term] | [term, own] if own == old => Some(Combiner { kind, term }),
                _ => None,
            }
        };
        ir.entry_args(op.body)[op.inputs.len()..].iter().zip(op.yielded(ir)).map(combiner).collect()
    }

    /// Whether the result has the same bits in any order of the terms, given the `ty` of one.
    pub fn is_exact(self, ty: Type) -> bool {
        !ty.element_or_self().is_float() || matches!(self.kind, CombiningKind::MinimumF | CombiningKind::MaximumF)
    }

    /// Builds partial results of type `ty` that leave `total` unchanged when they are combined with it.
    pub fn neutral(self, b: &mut Builder<'_>, total: Value, ty: Type) -> Value {
        match self.kind {
            CombiningKind::Add | CombiningKind::Xor => zeros(b, ty),
            CombiningKind::Mul => arith::number(b, ty, 1),
            _ => vector::broadcast(b, total, ty),
        }
    }
}

/// Builds the identity of addition. For floats that is -0, since 0 would change -0.
pub fn zeros(b: &mut Builder<'_>, ty: Type) -> Value {
    let element = ty.element_or_self();
    let zeros = if element.is_float() { Attr::splat(ty, Attr::float(element, -0.0)) } else { Attr::number(ty, 0) };
    arith::constant(b, zeros)
}

//! Signatures that have passed their declared checks. A module has few of them, and many ops of each.

use std::cell::Cell;

use super::{declared, traits};
use crate::intern::CONTEXTUAL;
use crate::{Attr, Body, Op, Result, Type, Verifier};

const SLOT_BITS: u32 = 9;
const ID_BITS: u32 = 16;
const MOST_TYPES: usize = 7;

thread_local! {
    static PASSED: [Cell<Signature>; 1 << SLOT_BITS] = const { [const { Cell::new(Signature::NONE) }; _] };
}

/// All that the declared checks of a small op read.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Signature {
    /// The address of its declaration.
    kind: u64,
    /// The ids of the two properties that matter. Zero is none.
    props: u64,
    /// One more than the number of results, and then the ids of their types and of the operands'.
    types: u128,
}

/// Checks the types of `op` against its declaration, unless another op with its signature has passed.
#[inline(always)]
pub(super) fn check_once(v: &Verifier<'_>, ir: &Body, op: Op) -> Result {
    match Signature::of(ir, op) {
        Some(signature) if PASSED.with(|passed| passed[signature.slot()].get() == signature) => Ok(()),
        _ => check(v, op),
    }
}

#[inline(never)]
fn check(v: &Verifier<'_>, op: Op) -> Result {
    declared::verify_types(v, op)?;
    traits::verify_shapes(op, v)?;
    if let Some(signature) = Signature::of(v, op) {
        PASSED.with(|passed| passed[signature.slot()].set(signature));
    }
    Ok(())
}

impl Signature {
    const NONE: Signature = Signature { kind: 0, props: 0, types: 0 };

    #[inline(always)]
    fn of(ir: &Body, op: Op) -> Option<Signature> {
        let (kind, operands, results) = (ir.kind(op), ir.operands(op), ir.result_types(op));
        if operands.len() + results.len() > MOST_TYPES || !kind.successors.is_empty() {
            return None;
        }
        let id = |prop: Option<Attr>| u64::from(prop.map_or(0, Attr::id));
        let props = match kind.segments {
            None if !kind.derives_from_props => 0,
            Some(sizes) if !kind.derives_from_props => id(ir.props(op)[usize::from(sizes)]),
            _ => match *ir.props(op) {
                [a] if kind.constant.is_none() => id(a),
                // The values of constants seldom repeat, and would only crowd others out.
                [_] => return None,
                [a, b] => id(a) << 32 | id(b),
                _ => return None,
            },
        };
        let (mut types, mut all_ids) = (results.len() as u128 + 1, 0);
        let mut add = |ty: Type| (types, all_ids) = (types << ID_BITS | u128::from(ty.id() as u16), all_ids | ty.id());
        results.iter().copied().for_each(&mut add);
        operands.iter().for_each(|&operand| add(ir.ty(operand)));
        let kind = std::ptr::from_ref(kind.0).addr() as u64;
        ((all_ids & !CONTEXTUAL) >> ID_BITS == 0).then_some(Signature { kind, props, types })
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let mixed = (self.kind << 20 ^ self.props << 7).wrapping_add(self.types as u64);
        (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
    }
}

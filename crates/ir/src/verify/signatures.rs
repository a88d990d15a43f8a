//! Signatures that have passed their declared checks. A module has few of them, and many ops of each.

use std::cell::Cell;

use crate::{Body, Op, OpKind, Result};

const SLOT_BITS: u32 = 9;
const SLOTS: usize = 1 << SLOT_BITS;
const MOST_PARTS: usize = 10;

thread_local! {
    static PASSED: [Cell<Option<Signature>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] };
}

/// All that the declared checks of a small op read.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Signature {
    kind: OpKind,
    /// The ids of its result's type, of the two properties that matter, and of its operands' types. Zero is none.
    parts: [u32; MOST_PARTS],
}

/// Runs `check` unless it has passed for an op with the signature of `op`.
#[inline]
pub(super) fn check_once(ir: &Body, op: Op, check: impl FnOnce() -> Result) -> Result {
    let Some((signature, slot)) = Signature::of(ir, op) else { return check() };
    if PASSED.with(|passed| passed[slot].get() != Some(signature)) {
        check()?;
        PASSED.with(|passed| passed[slot].set(Some(signature)));
    }
    Ok(())
}

impl Signature {
    /// With its slot.
    #[inline]
    fn of(ir: &Body, op: Op) -> Option<(Signature, usize)> {
        let (kind, operands, results) = (ir.kind(op), ir.operands(op), ir.result_types(op));
        if operands.len() > MOST_PARTS - 3 || results.len() > 1 || !kind.successors.is_empty() {
            return None;
        }
        let mut parts = [0; MOST_PARTS];
        let id = |prop: Option<crate::Attr>| prop.map_or(0, |attr| attr.id());
        match (ir.props(op), kind.segments) {
            (_, None) if !kind.derives_from_props => {}
            (props, Some(sizes)) if !kind.derives_from_props => parts[1] = id(props[usize::from(sizes)]),
            (&[a], _) => parts[1] = id(a),
            (&[a, b], _) => (parts[1], parts[2]) = (id(a), id(b)),
            _ => return None,
        }
        parts[0] = results.first().map_or(0, |ty| ty.id());
        let mut sum = std::ptr::from_ref(kind.0).addr() as u32 ^ parts[0] << 7 ^ parts[1] << 13;
        for (part, &operand) in parts[3..].iter_mut().zip(operands) {
            *part = ir.ty(operand).id();
            sum = sum.rotate_left(5) ^ *part;
        }
        let slot = sum.wrapping_mul(0x9E37_79B9) >> (32 - SLOT_BITS);
        Some((Signature { kind, parts }, slot as usize))
    }
}

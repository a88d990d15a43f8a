//! Signatures that have passed their declared checks. A module has few of them, and many ops of each.

use std::cell::Cell;
use std::hash::BuildHasher;

use crate::{Body, Op, OpKind};

const SLOTS: usize = 512;

thread_local! {
    static PASSED: [Cell<Option<Signature>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] };
}

/// All that the declared checks of a small op read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Signature {
    kind: OpKind,
    /// The ids of its types and then of its properties, each sort in a fixed place.
    parts: [u64; 3],
}

impl Signature {
    #[inline]
    pub fn of(ir: &Body, op: Op) -> Option<Signature> {
        let kind = ir.kind(op);
        if kind.varying != [u8::MAX; 4] || !kind.successors.is_empty() {
            return None;
        }
        let ty = |&value| ir.ty(value).id();
        let operands = match ir.operands(op) {
            [] => [0; 3],
            [a] => [ty(a), 0, 0],
            [a, b] => [ty(a), ty(b), 0],
            [a, b, c] => [ty(a), ty(b), ty(c)],
            _ => return None,
        };
        let result = match ir.result_types(op) {
            [] => 0,
            [only] => only.id(),
            _ => return None,
        };
        // Properties matter only where a type follows from one.
        let is_derived = kind.results.iter().any(|info| info.derivation.is_some())
            || kind.operands.iter().any(|info| info.derivation.is_some());
        let id = |prop: &Option<crate::Attr>| prop.map_or(0, |attr| attr.id());
        let props = match ir.props(op) {
            _ if !is_derived => [0; 2],
            [] => [0; 2],
            [a] => [id(a), 0],
            [a, b] => [id(a), id(b)],
            _ => return None,
        };
        let pair = |low, high| u64::from(high) << 32 | u64::from(low);
        Some(Signature {
            kind,
            parts: [pair(operands[0], operands[1]), pair(operands[2], result), pair(props[0], props[1])],
        })
    }

    #[inline]
    fn slot(self) -> usize {
        let [a, b, c] = self.parts;
        foldhash::fast::FixedState::default().hash_one((self.kind, a, b, c)) as usize % SLOTS
    }

    #[inline]
    pub fn has_passed(self) -> bool {
        PASSED.with(|passed| passed[self.slot()].get() == Some(self))
    }

    pub fn mark_passed(self) {
        PASSED.with(|passed| passed[self.slot()].set(Some(self)));
    }
}

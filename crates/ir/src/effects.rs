//! What ops do to memory, and so which may be removed or moved.

use crate::{Body, Field, Op, Traits, Value};

bitflags::bitflags! {
    /// What an op does to memory.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Effects: u8 {
        /// Reads memory.
        const READ = 1 << 0;
        /// Writes memory.
        const WRITE = 1 << 1;
        /// Allocates its own result.
        const ALLOCATE = 1 << 2;
        /// Frees memory.
        const FREE = 1 << 3;
        /// Declares nothing, and so may do anything.
        const UNKNOWN = 1 << 4 | Self::READ.bits() | Self::WRITE.bits() | Self::FREE.bits();
    }
}

impl Body {
    /// The effects of `op` itself, apart from those of the ops inside it.
    #[doc(hidden)]
    #[inline]
    pub fn own_effects(&self, op: Op) -> Effects {
        let kind = self.kind(op);
        match kind.effects {
            Some(effects) => effects(op, self),
            None if kind.field_effects.is_empty()
                && !kind.traits.intersects(Traits::NoEffect | Traits::RecursiveEffects) =>
            {
                Effects::UNKNOWN
            }
            None => kind.field_effects,
        }
    }

    /// Each operand or result whose memory `op` touches, with what `op` does to that memory. These are the fields
    /// marked `#[read]`, `#[write]`, `#[allocate]` or `#[free]`. The op may have [others](Body::unplaced_effects).
    pub fn effects_on(&self, op: Op) -> impl Iterator<Item = (Value, Effects)> {
        let (kind, own) = (self.kind(op).0, self.own_effects(op));
        let operands = (0..).map(Field::Operand).zip(kind.operands);
        let fields = operands.chain((0..).map(Field::Result).zip(kind.results));
        let declared = fields.map(move |(field, info)| (field, info.effects & own)).filter(|it| !it.1.is_empty());
        let pairs = declared
            .flat_map(move |(field, effects)| self.field_values(op, field).iter().map(move |&value| (value, effects)));
        // A field that takes a memref may take a tensor or a number too, and those have no memory.
        pairs.filter(|&(value, _)| !self.ty(value).is_tensor() && !self.ty(value).is_scalar())
    }

    /// The effects of `op` itself that [`Body::effects_on`] ties to no value, and that may so touch any memory.
    pub fn unplaced_effects(&self, op: Op) -> Effects {
        let own = self.own_effects(op);
        if own.contains(Effects::UNKNOWN) { own } else { own.difference(self.kind(op).field_effects) }
    }

    /// Whether `op`, with what is inside it, has no effects but `allowed`.
    #[doc(hidden)]
    #[inline]
    pub fn has_only_effects(&self, op: Op, allowed: Effects) -> bool {
        allowed.contains(self.own_effects(op))
            && (!self.kind(op).has(Traits::RecursiveEffects) || self.holds_only_effects(op, allowed))
    }

    fn holds_only_effects(&self, op: Op, allowed: Effects) -> bool {
        let mut blocks = self.regions(op).iter().flat_map(|&region| self.blocks(region));
        blocks.all(|block| self.ops(block).all(|inner| self.has_only_effects(inner, allowed)))
    }

    /// Whether the op, with what is inside it, touches no memory.
    pub fn is_effect_free(&self, op: Op) -> bool {
        self.has_only_effects(op, Effects::empty())
    }

    /// Whether `op` could be erased if nothing used its results.
    #[inline]
    pub fn is_removable(&self, op: Op) -> bool {
        !self.kind(op).traits.intersects(Traits::Terminator | Traits::Symbol)
            && self.has_only_effects(op, Effects::READ | Effects::ALLOCATE)
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_dead(&self, op: Op) -> bool {
        self.is_unused(op) && self.is_removable(op)
    }
}

//! The operands, or the successors, of all ops in a body, each linked into its target's use list.

use std::ops::Range;

use super::Op;

/// A run of slots in a pool.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, len: usize) -> Span {
        debug_assert!(u32::try_from(start + len).is_ok());
        Span { start: start as u32, len: len as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// The slot of a target's newest use, or [`NO_SLOT`].
pub(super) type Head = u32;
pub(super) const NO_SLOT: u32 = u32::MAX;

struct Link {
    user: Op,
    prev: u32,
    next: u32,
}

pub(super) struct UsePool<T> {
    pub targets: Vec<T>,
    links: Vec<Link>,
}

impl<T: Copy> UsePool<T> {
    pub fn new() -> Self {
        UsePool { targets: Vec::new(), links: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, user: Op, target: T, head: &mut Head) {
        let slot = self.links.len() as u32;
        let next = std::mem::replace(head, slot);
        if let Some(next) = self.links.get_mut(next as usize) {
            next.prev = slot;
        }
        self.links.push(Link { user, prev: NO_SLOT, next });
        self.targets.push(target);
    }

    /// Newest first, as upstream: the order in which users are revisited shows in the output.
    #[inline]
    pub fn link(&mut self, slot: usize, target: T, head: &mut Head) {
        self.targets[slot] = target;
        self.links[slot].prev = NO_SLOT;
        self.links[slot].next = *head;
        if let Some(next) = self.links.get_mut(*head as usize) {
            next.prev = slot as u32;
        }
        *head = slot as u32;
    }

    #[inline]
    pub fn unlink(&mut self, slot: usize, head: &mut Head) {
        let Link { prev, next, .. } = self.links[slot];
        *self.links.get_mut(prev as usize).map_or(head, |prev| &mut prev.next) = next;
        if let Some(next) = self.links.get_mut(next as usize) {
            next.prev = prev;
        }
    }

    /// Each use's op and slot.
    #[inline]
    pub fn uses(&self, mut head: Head) -> impl Iterator<Item = (Op, usize)> {
        std::iter::from_fn(move || {
            let link = self.links.get(head as usize)?;
            Some((link.user, std::mem::replace(&mut head, link.next) as usize))
        })
    }

    /// Adds a slot with the neighbours that `slot` has in `other`, for [`UsePool::map_slots`] to put right.
    #[inline]
    pub fn push_copy(&mut self, other: &Self, slot: usize, user: Op, target: T) -> u32 {
        self.targets.push(target);
        self.links.push(Link { user, ..other.links[slot] });
        self.links.len() as u32 - 1
    }

    pub fn map_slots(&mut self, map: impl Fn(u32) -> u32) {
        self.links.iter_mut().for_each(|link| (link.prev, link.next) = (map(link.prev), map(link.next)));
    }

    pub fn map_users(&mut self, map: impl Fn(Op) -> Op) {
        self.links.iter_mut().for_each(|link| link.user = map(link.user));
    }

    pub fn reserve(&mut self, more: usize) {
        self.targets.reserve(more);
        self.links.reserve(more);
    }

    pub fn shrink_to_fit(&mut self) {
        self.targets.shrink_to_fit();
        self.links.shrink_to_fit();
    }
}

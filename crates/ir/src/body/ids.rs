//! Typed ids, and the arenas and side tables that they index.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// Debug builds spend the top bits of an id on its arena's tag, to catch use in another arena.
const TAG_BITS: u32 = if cfg!(debug_assertions) { 6 } else { 0 };
const INDEX_MASK: u32 = u32::MAX >> TAG_BITS;

pub trait Id: Copy {
    fn from_raw(raw: NonZeroU32) -> Self;
    fn raw(self) -> u32;

    #[inline]
    fn index(self) -> usize {
        (self.raw() & INDEX_MASK) as usize - 1
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $vis:vis $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        $vis struct $name(NonZeroU32);

        #[doc(hidden)]
        impl Id for $name {
            #[inline]
            fn from_raw(raw: NonZeroU32) -> $name {
                $name(raw)
            }

            #[inline]
            fn raw(self) -> u32 {
                self.0.get()
            }
        }
    )*};
}

ids! {
    /// An operation in a [`Body`](crate::Body). A pass may renumber the ops and values of a function when it ends.
    pub Op;
    /// A result or a block argument.
    pub Value;
    /// A list of ops, with arguments.
    pub Block;
    /// A list of blocks, held by an op.
    pub Region;
    /// Stands between ops and their block, so that a block can change hands in one step.
    pub(crate) Label;
}

/// The first values of any body, for all of them to lend. In debug builds each body has ids of its own.
pub(super) static FIRST_VALUES: [Value; if cfg!(debug_assertions) { 0 } else { 4096 }] = {
    let (mut values, mut index) = ([Value(NonZeroU32::MIN); _], 0);
    while index < values.len() {
        values[index] = Value(NonZeroU32::MIN.saturating_add(index as u32));
        index += 1;
    }
    values
};

pub(super) struct Arena<I, T> {
    items: Vec<T>,
    #[cfg(debug_assertions)]
    tag: u32,
    id: PhantomData<I>,
}

impl<I: Id, T> Arena<I, T> {
    pub fn new() -> Self {
        #[cfg(debug_assertions)]
        let tag = {
            // An odd step, because each body makes a fixed number of arenas.
            static NEXT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
            (NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed) % 61) << (32 - TAG_BITS)
        };
        Arena {
            items: Vec::new(),
            #[cfg(debug_assertions)]
            tag,
            id: PhantomData,
        }
    }

    #[inline]
    pub fn id_at(&self, index: usize) -> I {
        assert!(index < INDEX_MASK as usize, "too many entities in one function");
        let raw = NonZeroU32::new(index as u32 + 1).unwrap_or(NonZeroU32::MIN);
        #[cfg(debug_assertions)]
        let raw = raw | self.tag;
        I::from_raw(raw)
    }

    #[inline]
    fn index_of(&self, id: I) -> usize {
        #[cfg(debug_assertions)]
        assert_eq!(id.raw() & !INDEX_MASK, self.tag, "this id belongs to another body");
        id.index()
    }

    #[inline]
    pub fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    #[inline]
    pub fn next_id(&self) -> I {
        self.id_at(self.items.len())
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// Later items take the ids of those that go.
    pub fn retain(&mut self, keep: impl FnMut(&mut T) -> bool) {
        self.items.retain_mut(keep);
    }

    pub fn reserve(&mut self, more: usize) {
        self.items.reserve(more);
    }

    pub fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
    }
}

impl<I: Id, T> Index<I> for Arena<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[self.index_of(id)]
    }
}

impl<I: Id, T> IndexMut<I> for Arena<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        let index = self.index_of(id);
        &mut self.items[index]
    }
}

/// A dense side table over the ops, values, blocks or regions of one body.
#[derive(Clone)]
pub struct IdMap<I, T> {
    items: Vec<T>,
    id: PhantomData<I>,
}

impl<I, T> Default for IdMap<I, T> {
    fn default() -> Self {
        IdMap { items: Vec::new(), id: PhantomData }
    }
}

impl<I: Id, T: Copy + Default> IdMap<I, T> {
    /// The default, for an id that was never set.
    #[inline]
    pub fn get(&self, id: I) -> T {
        self.items.get(id.index()).copied().unwrap_or_default()
    }

    /// Spares the table from growing until an id is past the first `count`.
    pub fn make_room(&mut self, count: usize) {
        self.items.resize(count.max(self.items.len()), T::default());
    }

    /// Forgets every item, and keeps the room.
    #[doc(hidden)]
    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// Returns what was there.
    #[inline]
    pub fn set(&mut self, id: I, item: T) -> T {
        match self.items.get_mut(id.index()) {
            Some(slot) => std::mem::replace(slot, item),
            None => self.grow_and_set(id, item),
        }
    }

    #[cold]
    fn grow_and_set(&mut self, id: I, item: T) -> T {
        self.items.resize(id.index() + 128, T::default());
        std::mem::replace(&mut self.items[id.index()], item)
    }
}

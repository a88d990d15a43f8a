//! Process-wide, append-only storage for immutable values, and the names kept in it.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hashbrown::HashTable;

use crate::payload::{Bytes, MOST_INTERNED, Payload};

/// Set in the id of a type or attribute whose text depends on the module, so that the printer need
/// not look it up to know. The bit above it is [`crate::Loc`]'s.
pub(crate) const CONTEXTUAL: u32 = 1 << 30;

/// Set in the id of an attribute that is not interned, but holds its value.
pub(crate) const INLINE: u32 = 1 << 29;

const SHARDS: usize = 16;
const RECENT: usize = 2048;

thread_local! {
    /// Recent hits by hash, shared by all interners, so that hot values take no lock.
    static RECENT_HITS: [Cell<(u32, u32)>; RECENT] = const { [const { Cell::new((0, 0)) }; RECENT] };
}

/// Gives equal values one id. Reads take no lock.
pub(crate) struct Interner<T, const FIRST_ID: u32 = 1> {
    entries: boxcar::Vec<T>,
    shards: [Mutex<HashTable<(u32, NonZeroU32)>>; SHARDS],
}

impl<T, const FIRST_ID: u32> Interner<T, FIRST_ID> {
    pub(crate) const fn new() -> Self {
        Self { entries: boxcar::Vec::new(), shards: [const { Mutex::new(HashTable::new()) }; SHARDS] }
    }

    #[inline]
    pub(crate) fn get(&self, id: NonZeroU32) -> &T {
        &self.entries[(id.get() & !CONTEXTUAL).wrapping_sub(FIRST_ID) as usize]
    }

    /// The id of the entry that `matches`. `make` must not use this interner to add entries.
    #[inline]
    pub(crate) fn intern(&self, key: &impl Hash, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> NonZeroU32 {
        // The first hash is quick on keys of many small words, and the second spreads its bits.
        let hash = foldhash::fast::FixedState::default().hash_one(rustc_hash::FxBuildHasher.hash_one(key));
        let slot = (hash >> 40) as usize % RECENT;
        let (short, recent) = (hash as u32, RECENT_HITS.with(|hits| hits[slot].get()));
        if let Some(id) = NonZeroU32::new(recent.1).filter(|_| recent.0 == short)
            && self.entries.get(id.get().wrapping_sub(FIRST_ID) as usize).is_some_and(&matches)
        {
            return id;
        }
        let id = self.intern_shared(hash, matches, make);
        RECENT_HITS.with(|hits| hits[slot].set((short, id.get())));
        id
    }

    #[inline(never)]
    fn intern_shared(&self, hash: u64, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> NonZeroU32 {
        let short = hash as u32;
        let spread = |short: u32| u64::from(short) << 32 | u64::from(short);
        let shard = &self.shards[(hash >> 32) as usize % SHARDS];
        let mut table = shard.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = table.entry(spread(short), |&(h, id)| h == short && matches(self.get(id)), |&(h, _)| spread(h));
        let (_, id) = *entry
            .or_insert_with(|| {
                let index = self.entries.push(make());
                assert!(index < (INLINE - FIRST_ID) as usize, "too many distinct types, attributes or names");
                (short, NonZeroU32::MIN.saturating_add(index as u32 + FIRST_ID - 1))
            })
            .get();
        id
    }
}

/// Copies `items` into storage that lasts as long as the interners do.
pub(crate) fn keep<T: Copy>(items: &[T]) -> &'static [T] {
    Box::leak(Box::from(items))
}

/// As `==`, for lists that are often empty. That calls `memcmp`, whose AVX-512 form takes hundreds of cycles on the
/// dangling pointer of an empty list.
#[inline]
pub(crate) fn same_items<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

enum NameEntry {
    Short { bytes: &'static [u8], text: &'static str },
    Long { payload: Payload, text: OnceLock<&'static str> },
}

fn lossy_text(bytes: &'static [u8]) -> &'static str {
    str::from_utf8(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned().leak())
}

static NAMES: Interner<NameEntry> = Interner::new();

/// An interned byte string: a symbol, an attribute's key, the value of a string attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(NonZeroU32);

impl Name {
    /// Interns `text`.
    pub fn new(text: impl AsRef<[u8]>) -> Name {
        Name::from_bytes(text.as_ref())
    }

    fn from_bytes(bytes: &[u8]) -> Name {
        if bytes.len() > MOST_INTERNED {
            return Name::long(bytes);
        }
        let make = || {
            let bytes = keep(bytes);
            NameEntry::Short { bytes, text: lossy_text(bytes) }
        };
        Name(NAMES.intern(&bytes, |entry| matches!(*entry, NameEntry::Short { bytes: own, .. } if own == bytes), make))
    }

    #[cold]
    fn long(bytes: &[u8]) -> Name {
        let payload = Payload::new(bytes, || Arc::new(bytes.to_vec().into()));
        let is_same = |entry: &NameEntry| matches!(*entry, NameEntry::Long { payload: own, .. } if own == payload);
        Name(NAMES.intern(&payload, is_same, || NameEntry::Long { payload, text: OnceLock::new() }))
    }

    pub(crate) fn id(self) -> NonZeroU32 {
        self.0
    }

    pub(crate) fn from_id(id: NonZeroU32) -> Name {
        Name(id)
    }

    /// The bytes of the name. A name of more than 1 KiB is freed with its module, unless this or [`Name::as_str`] is
    /// called on it.
    #[inline]
    pub fn as_bytes(self) -> &'static [u8] {
        match *NAMES.get(self.0) {
            NameEntry::Short { bytes, .. } => bytes,
            NameEntry::Long { payload, .. } => payload.pin(),
        }
    }

    /// As [`Name::as_bytes`], for a string that may be a program's data: it is still freed with its module.
    #[doc(hidden)]
    #[inline]
    pub fn read(self) -> Bytes {
        match *NAMES.get(self.0) {
            NameEntry::Short { bytes, .. } => Bytes::Interned(bytes),
            NameEntry::Long { payload, .. } => Bytes::Shared(payload.read()),
        }
    }

    /// The name as text, with U+FFFD in place of bytes that are not UTF-8.
    pub fn as_str(self) -> &'static str {
        match NAMES.get(self.0) {
            NameEntry::Short { text, .. } => text,
            NameEntry::Long { payload, text } => text.get_or_init(|| lossy_text(payload.pin())),
        }
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Name {
        Name::new(text)
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, text: &&str) -> bool {
        self.as_bytes() == text.as_bytes()
    }
}

/// By bytes, never by id: ids depend on which thread came first.
impl Ord for Name {
    fn cmp(&self, other: &Name) -> Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Name) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// What is known about the whole tree under a type or attribute, computed when it is interned.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub depth: u32,
    /// Nodes printed. One that prints as an alias counts as one.
    pub size: u32,
    /// Whether its text depends on the module: it holds an alias, a distinct id or a resource.
    pub contextual: bool,
}

impl Extent {
    pub(crate) const LEAF: Extent = Extent { depth: 1, size: 1, contextual: false };

    /// `id` with [`CONTEXTUAL`] set if it applies.
    #[inline]
    pub(crate) fn tag(self, id: NonZeroU32) -> NonZeroU32 {
        id | if self.contextual { CONTEXTUAL } else { 0 }
    }

    pub(crate) fn add_child(&mut self, child: Extent) {
        self.depth = self.depth.max(child.depth + 1);
        self.size = self.size.saturating_add(child.size);
        self.contextual |= child.contextual;
    }
}

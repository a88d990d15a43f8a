//! The names of the values that are in sight, which come and go with their regions.

use std::hash::BuildHasher;

use crate::{Unresolved, Value};

/// Set in the key of a name that is too long to be its own key. No name has it in a byte, being ASCII.
const HASHED: u64 = 1 << 63;
const NO_ENTRY: u32 = u32::MAX;
const FIRST_BUCKETS: usize = 128;

/// A name in the text, and the block argument or the run of results that it stands for.
#[derive(Clone, Copy)]
pub(super) struct Defined {
    key: u64,
    name: Unresolved,
    pub first: Value,
    pub count: u32,
    /// The entry that was the latest in its bucket before it.
    earlier: u32,
}

/// A chained hash table whose entries are a stack, so that a region's are dropped in the order of their coming.
#[derive(Default)]
pub(super) struct ValueNames {
    entries: Vec<Defined>,
    /// The latest entry in each. Their number is a power of two, and no less than that of the entries.
    buckets: Vec<u32>,
}

/// The bytes after the `%`, with the last one highest, or a hash of them.
#[inline(always)]
fn key_of(text: &[u8], name: Unresolved) -> u64 {
    let spelling = name.range();
    match text.get(..spelling.end).and_then(<[u8]>::last_chunk) {
        Some(&bytes) if spelling.len() <= 9 => u64::from_le_bytes(bytes) & u64::MAX << (72 - 8 * spelling.len()),
        _ => key_of_any(&text[spelling.start + 1..spelling.end]),
    }
}

#[inline(never)]
fn key_of_any(name: &[u8]) -> u64 {
    match name.len() {
        ..=8 => name.iter().fold(0, |key, &byte| key >> 8 | u64::from(byte) << 56),
        _ => foldhash::fast::FixedState::default().hash_one(name) | HASHED,
    }
}

impl ValueNames {
    /// Names that count up get buckets in a row, which in a huge function spares most trips to memory.
    #[inline(always)]
    fn bucket(&self, key: u64) -> usize {
        let stem = (key << 16).swap_bytes().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        (stem + (key >> 48 & 0xFF) * 11 + (key >> 56)) as usize & self.buckets.len().wrapping_sub(1)
    }

    #[inline(always)]
    fn find_by_key(&self, text: &[u8], name: Unresolved, key: u64) -> Option<&Defined> {
        let mut entry = self.entries.get(*self.buckets.get(self.bucket(key))? as usize)?;
        while entry.key != key || (key & HASHED != 0 && !spelled_alike(text, entry.name, name)) {
            entry = self.entries.get(entry.earlier as usize)?;
        }
        Some(entry)
    }

    #[inline(always)]
    pub fn find(&self, text: &[u8], name: Unresolved) -> Option<&Defined> {
        self.find_by_key(text, name, key_of(text, name))
    }

    /// The error is the first value of a name that is defined already.
    #[inline]
    pub fn add(&mut self, text: &[u8], name: Unresolved, first: Value, count: u32) -> Result<(), Value> {
        let key = key_of(text, name);
        if let Some(previous) = self.find_by_key(text, name, key) {
            return Err(previous.first);
        }
        if self.entries.len() == self.buckets.len() {
            self.grow();
        }
        let bucket = self.bucket(key);
        let earlier = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Defined { key, name, first, count, earlier });
        Ok(())
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets = vec![NO_ENTRY; (4 * self.buckets.len()).max(FIRST_BUCKETS)];
        for index in 0..self.entries.len() {
            let bucket = self.bucket(self.entries[index].key);
            self.entries[index].earlier = std::mem::replace(&mut self.buckets[bucket], index as u32);
        }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Keeps only the first `count` names.
    pub fn truncate(&mut self, count: usize) {
        if count == 0 && self.buckets.len() <= 32 * self.entries.len() {
            self.buckets.fill(NO_ENTRY);
        } else {
            for entry in self.entries[count..].iter().rev() {
                let bucket = self.bucket(entry.key);
                self.buckets[bucket] = entry.earlier;
            }
        }
        self.entries.truncate(count);
    }
}

#[inline(never)]
fn spelled_alike(text: &[u8], a: Unresolved, b: Unresolved) -> bool {
    text[a.range()] == text[b.range()]
}

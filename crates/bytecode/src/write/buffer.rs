//! Bytes that are being written.

use std::io;
use std::sync::Arc;

use terrace_ir::{Blob, Dense};

/// Bytes, among which large constants are held by reference.
#[derive(Default)]
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    /// Each large constant, after how many of `bytes` it comes.
    shared: Vec<(usize, Shared)>,
    shared_length: usize,
}

#[derive(Clone)]
pub(crate) enum Shared {
    Dense(Dense),
    Resource(Arc<Blob>),
}

impl Shared {
    fn bytes(&self) -> &[u8] {
        match self {
            Shared::Dense(dense) => dense.bytes(),
            Shared::Resource(blob) => blob,
        }
    }
}

impl Buffer {
    pub fn len(&self) -> usize {
        self.bytes.len() + self.shared_length
    }

    /// The contents of a buffer that has no large constant.
    pub fn into_bytes(self) -> Vec<u8> {
        debug_assert!(self.shared.is_empty());
        self.bytes
    }

    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn share(&mut self, bytes: Shared) {
        self.shared_length += bytes.bytes().len();
        self.shared.push((self.bytes.len(), bytes));
    }

    pub fn append(&mut self, other: &Buffer) {
        self.shared.extend(other.shared.iter().map(|(at, bytes)| (self.bytes.len() + at, Shared::clone(bytes))));
        self.shared_length += other.shared_length;
        self.bytes(&other.bytes);
    }

    /// The trailing zeros of the first byte count the bytes that follow.
    #[inline]
    pub fn number(&mut self, number: u64) {
        let length = (u64::BITS - number.leading_zeros()).div_ceil(7).max(1) as usize;
        if length > 8 {
            self.byte(0);
            self.bytes(&number.to_le_bytes());
        } else {
            self.bytes(&((number << 1 | 1) << (length - 1)).to_le_bytes()[..length]);
        }
    }

    pub fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    pub fn signed(&mut self, number: i64) {
        self.number((number << 1 ^ number >> 63) as u64);
    }

    pub fn flagged(&mut self, number: u64, flag: bool) {
        self.number(number << 1 | u64::from(flag));
    }

    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Buffer, &T)) {
        self.count(items.len());
        items.iter().for_each(|item| write(self, item));
    }

    /// Pads up to a multiple of `alignment`.
    pub fn align(&mut self, alignment: usize) {
        let padding = self.len().next_multiple_of(alignment) - self.len();
        self.bytes.resize(self.bytes.len() + padding, crate::format::PADDING);
    }

    pub fn section(&mut self, id: u8, contents: &Buffer) {
        self.byte(id);
        self.count(contents.len());
        self.append(contents);
    }

    pub fn write_to(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut written = 0;
        for (at, bytes) in &self.shared {
            out.write_all(&self.bytes[written..*at])?;
            out.write_all(bytes.bytes())?;
            written = *at;
        }
        out.write_all(&self.bytes[written..])
    }
}

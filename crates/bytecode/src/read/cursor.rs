//! Numbers and stretches of bytes, read with bounds.

use std::fmt::Display;
use std::ops::Range;

use terrace_ir::{Diagnostic, Error, Result};

use crate::format::{PADDING, section};

/// A stretch of the file that is still to be read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor<'a> {
    /// The file, up to the end of the stretch.
    file: &'a [u8],
    at: usize,
}

#[cold]
fn error_at(byte: usize, message: &dyn Display) -> Error {
    Diagnostic::unplaced(format!("{message}, at byte {byte}"))
}

#[cold]
fn past_table(byte: usize, index: u64, length: usize) -> Error {
    error_at(byte, &format_args!("index {index} is past a table of {length}"))
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a [u8]) -> Cursor<'a> {
        Cursor { file, at: 0 }
    }

    #[inline(always)]
    pub fn rest(self) -> &'a [u8] {
        &self.file[self.at..]
    }

    pub fn range(self) -> Range<usize> {
        self.at..self.file.len()
    }

    /// The bytes in `range` of what is still to be read.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Cursor<'a> {
        Cursor { file: &self.file[..self.at + range.end], at: self.at + range.start }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.at == self.file.len()
    }

    #[inline(always)]
    pub fn error(self, message: impl Display) -> Error {
        error_at(self.at, &message)
    }

    #[inline(always)]
    pub fn require(self, holds: bool, otherwise: &str) -> Result {
        if holds { Ok(()) } else { Err(error_at(self.at, &otherwise)) }
    }

    #[inline(always)]
    pub fn finish(self) -> Result {
        self.require(self.is_empty(), "an item has more bytes than it needs")
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8> {
        let &byte = self.file.get(self.at).ok_or_else(|| self.error("the data ends early"))?;
        self.at += 1;
        Ok(byte)
    }

    pub fn bool(&mut self) -> Result<bool> {
        Ok(self.byte()? != 0)
    }

    #[inline(always)]
    pub fn take(&mut self, length: u64) -> Result<Cursor<'a>> {
        self.require(length <= self.rest().len() as u64, "the data ends early")?;
        let start = self.at;
        self.at += length as usize;
        Ok(Cursor { file: &self.file[..self.at], at: start })
    }

    /// A length, and that many bytes.
    pub fn sized(&mut self) -> Result<Cursor<'a>> {
        let length = self.number()?;
        self.take(length)
    }

    /// The trailing zeros of the first byte count the bytes that follow.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        match self.file.get(self.at..) {
            Some(&[first, ..]) if first & 1 == 1 => {
                self.at += 1;
                Ok(u64::from(first >> 1))
            }
            Some(&[first, second, ..]) if first & 3 == 2 => {
                self.at += 2;
                Ok(u64::from(u16::from_le_bytes([first, second]) >> 2))
            }
            Some(&[first, second, third, ..]) if first & 7 == 4 => {
                self.at += 3;
                Ok(u64::from(u32::from_le_bytes([first, second, third, 0]) >> 3))
            }
            _ => {
                // By value, so that the cursor can stay in registers.
                let number;
                (number, self.at) = self.long_number()?;
                Ok(number)
            }
        }
    }

    /// The number, and where it ends.
    #[inline(never)]
    fn long_number(mut self) -> Result<(u64, usize)> {
        let first = self.byte()?;
        let more = first.trailing_zeros();
        let high = self.take(more.into())?.rest().iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        Ok((if first == 0 { high } else { (high << 8 | u64::from(first)) >> (more + 1) }, self.at))
    }

    pub fn signed(&mut self) -> Result<i64> {
        self.number().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    #[inline(always)]
    pub fn flagged(&mut self) -> Result<(u64, bool)> {
        self.number().map(|number| (number >> 1, number & 1 == 1))
    }

    /// `count` as the number of items to come. Each takes a byte or more, so a damaged count allocates nothing.
    #[inline(always)]
    pub fn bounded(self, count: u64) -> Result<usize> {
        self.require(count <= self.rest().len() as u64, "a list is longer than its data")?;
        Ok(count as usize)
    }

    #[inline(always)]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.number()?;
        self.bounded(count)
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    #[inline(always)]
    pub fn item_at<T>(self, items: &[T], index: u64) -> Result<&T> {
        let item = usize::try_from(index).ok().and_then(|index| items.get(index));
        item.ok_or_else(|| past_table(self.at, index, items.len()))
    }

    /// The one of `items` whose index comes next.
    #[inline(always)]
    pub fn item<'t, T>(&mut self, items: &'t [T]) -> Result<&'t T> {
        let index = self.number()?;
        self.item_at(items, index)
    }

    /// Skips the padding up to a multiple of `alignment`, counted from the start of the file.
    pub fn align(&mut self, alignment: u64) -> Result {
        self.require(alignment.is_power_of_two(), "an alignment is not a power of 2")?;
        let padding = self.take((self.at as u64).wrapping_neg() % alignment)?;
        self.require(padding.rest().iter().all(|&byte| byte == PADDING), "padding has other bytes in it")
    }

    /// A section's id and contents.
    pub fn section(&mut self) -> Result<(u8, Cursor<'a>)> {
        let (id, length) = (self.byte()?, self.number()?);
        if id & section::IS_ALIGNED != 0 {
            let alignment = self.number()?;
            self.align(alignment)?;
        }
        Ok((id & !section::IS_ALIGNED, self.take(length)?))
    }

    /// A string that ends with a zero.
    pub fn c_string(&mut self) -> Result<&'a [u8]> {
        let length = self.rest().iter().take_while(|&&byte| byte != 0).count();
        Ok(&self.take(length as u64 + 1)?.rest()[..length])
    }
}

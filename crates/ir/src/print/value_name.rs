//! The name of one value, small enough to copy, compare and write in one step.

use std::num::NonZeroU32;

use crate::Name;

/// The most bytes that are held in place.
const ROOM: usize = 15;
const INTERNED: u8 = u8::MAX;

/// A name as a use shows it, such as `%0#1`. The last byte is the length, or says that the first four are a [`Name`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct ValueName(u128);

/// `%0` to `%999`, each followed by padding.
static SHORT_NUMBERS: [[u8; 4]; 1000] = {
    let (mut names, mut number) = ([[0; 4]; 1000], 0);
    while number < names.len() {
        let [a, b, c] = [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
        names[number] = match number {
            ..10 => [b'%', c, 0, 0],
            10..100 => [b'%', b, c, 0],
            _ => [b'%', a, b, c],
        };
        number += 1;
    }
    names
};

impl ValueName {
    /// `%c`.
    pub const CONSTANT: ValueName = ValueName::short(u16::from_le_bytes(*b"%c") as u128, 2);

    const fn short(bytes: u128, length: usize) -> ValueName {
        ValueName(bytes | (length as u128) << (8 * ROOM))
    }

    /// `text` has its `%`.
    pub fn new(text: &[u8]) -> ValueName {
        let word = |bytes: Option<&[u8; 8]>| u128::from(bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes)));
        match text.len() {
            ..8 => {
                ValueName::short(text.iter().rfold(0, |all: u64, &byte| all << 8 | u64::from(byte)).into(), text.len())
            }
            // The two halves overlap, and agree where they do.
            8..=ROOM => ValueName::short(
                word(text.first_chunk()) | word(text.last_chunk()) << (8 * (text.len() - 8)),
                text.len(),
            ),
            _ => ValueName::short(Name::new(text).id().get().into(), INTERNED.into()),
        }
    }

    /// `%number`.
    #[inline]
    pub fn number(number: u32) -> ValueName {
        match SHORT_NUMBERS.get(number as usize) {
            Some(&bytes) => {
                let length = 2 + usize::from(number >= 10) + usize::from(number >= 100);
                ValueName::short(u32::from_le_bytes(bytes).into(), length)
            }
            None => ValueName::short(b'%'.into(), 1).followed_by(b"", number),
        }
    }

    /// `%argnumber`.
    #[inline]
    pub fn argument(number: u32) -> ValueName {
        ValueName::short(u32::from_le_bytes(*b"%arg").into(), 4).followed_by(b"", number)
    }

    /// This name, `separator` and `number`.
    #[inline]
    pub fn followed_by(self, separator: &[u8], number: u32) -> ValueName {
        let (mut suffix, mut length, mut rest) = (0_u128, 0, number);
        while length == 0 || rest > 0 {
            (suffix, length, rest) = (suffix << 8 | u128::from(b'0' + (rest % 10) as u8), length + 1, rest / 10);
        }
        suffix = separator.iter().rfold(suffix, |suffix, &byte| suffix << 8 | u128::from(byte));
        length += separator.len();
        if self.length() + length > ROOM {
            return self.long_with(&suffix.to_le_bytes()[..length]);
        }
        ValueName(self.0 + ValueName::short(suffix << (8 * self.length()), length).0)
    }

    #[inline(never)]
    fn long_with(self, suffix: &[u8]) -> ValueName {
        self.with_text(|text| ValueName::new(&[text, suffix].concat()))
    }

    #[inline]
    fn length(self) -> usize {
        (self.0 >> (8 * ROOM)) as usize
    }

    #[inline]
    pub fn is_set(self) -> bool {
        self.length() != 0
    }

    pub fn with_text<T>(self, read: impl FnOnce(&[u8]) -> T) -> T {
        match (self.length(), NonZeroU32::new(self.0 as u32)) {
            (length @ ..=ROOM, Some(_)) => read(&self.0.to_le_bytes()[..length]),
            (_, Some(id)) => read(Name::from_id(id).as_bytes()),
            (_, None) => read(b"<<UNKNOWN SSA VALUE>>"),
        }
    }

    #[inline(always)]
    pub fn write(self, out: &mut Vec<u8>) {
        if (1..=ROOM).contains(&self.length()) {
            // One store of a known length, and then what is too much is cut off.
            let end = out.len() + self.length();
            out.extend_from_slice(&self.0.to_le_bytes());
            out.truncate(end);
        } else {
            self.write_long(out);
        }
    }

    #[inline(never)]
    fn write_long(self, out: &mut Vec<u8>) {
        self.with_text(|text| out.extend_from_slice(text));
    }
}

#[cfg(test)]
mod tests {
    use super::ValueName;

    #[test]
    fn a_name_is_the_same_however_it_was_put_together() {
        for length in 0..20 {
            for number in [0, 9, 10, 999, 1000, 123_456_789, u32::MAX] {
                let stem = format!("%{}", "abcdefghijklmnopqrstuvwxyz".split_at(length).0);
                let (name, text) =
                    (ValueName::new(stem.as_bytes()).followed_by(b"_", number), format!("{stem}_{number}"));
                let mut written = Vec::new();
                name.write(&mut written);
                assert_eq!(written, text.as_bytes());
                assert!(name == ValueName::new(text.as_bytes()));
                assert!(ValueName::number(number) == ValueName::new(format!("%{number}").as_bytes()));
            }
        }
    }
}

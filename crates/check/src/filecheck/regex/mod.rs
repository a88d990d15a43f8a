//! POSIX extended regular expressions, with their leftmost-longest match.
//!
//! The `regex` crate prefers the first alternative to the longest, and has no back-references.

mod sequence;
mod simulate;
mod syntax;

pub(super) use sequence::{Part, Sequence};
pub(super) use syntax::compile;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    fn of(test: impl Fn(u8) -> bool) -> ByteSet {
        let mut set = ByteSet::default();
        (0..=255).filter(|&byte| test(byte)).for_each(|byte| set.insert(byte));
        set
    }

    fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    #[inline]
    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }
}

/// A state of an automaton. Jumps are relative, so programs join by concatenation; running off the
/// end is a match.
#[derive(Clone, Copy)]
pub(super) enum State {
    /// Either of two bytes: the same one twice, or both cases of a letter.
    Byte(u8, u8),
    Set(ByteSet),
    /// Goes on both to the next state and to another.
    Fork(isize),
    Jump(isize),
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

pub(super) type Program = Vec<State>;

fn byte_state(byte: u8, ignore_case: bool) -> State {
    if ignore_case {
        State::Byte(byte.to_ascii_lowercase(), byte.to_ascii_uppercase())
    } else {
        State::Byte(byte, byte)
    }
}

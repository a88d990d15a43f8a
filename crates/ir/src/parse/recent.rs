//! Types and attributes that were read lately, by their text. Generated code spells the same few again and again.

use std::hash::{BuildHasher, Hasher};

use super::lexer::{TokenKind, lex};
use crate::{Parser, Result};

const SLOTS: usize = 256;

type Entry<'a, T> = Option<(&'a [u8], T)>;

/// Remembers items under the first `KEY` bytes of the text from their start, which may reach past their end.
pub(super) struct Recent<'a, T, const KEY: usize> {
    /// Empty until there is something to keep. Each slot has two entries, the latest first.
    slots: Vec<[Entry<'a, T>; 2]>,
}

impl<T, const KEY: usize> Default for Recent<'_, T, KEY> {
    fn default() -> Self {
        Recent { slots: Vec::new() }
    }
}

impl<'a> Parser<'a> {
    /// Runs `read`, unless the text ahead is one that it has read lately.
    #[inline]
    pub(super) fn remembered<T: Copy, const KEY: usize>(
        &mut self,
        recent: fn(&mut Self) -> &mut Recent<'a, T, KEY>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (text, start) = (self.text, self.token.start);
        // In these cases the same text can mean something else.
        let is_contextual = !self.open_types.is_empty() || self.context.notation.is_some();
        let Some(key) = text[start..].first_chunk::<KEY>().filter(|_| !is_contextual) else { return read(self) };
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        hasher.write(key);
        let slot = hasher.finish() as usize % SLOTS;
        for (known, item) in recent(self).slots.get(slot).copied().unwrap_or([None; 2]).into_iter().flatten() {
            if text[start..].starts_with(known) {
                let end = start + known.len();
                let is_closed = matches!(known, [.., b'>' | b']']);
                if is_closed || (end == self.token.end() && lex(text, end).text != b"<") {
                    self.resume_at(end);
                    return Ok(item);
                }
            }
        }
        let is_one_name = self.token.kind == TokenKind::Bang;
        let (first_end, item) = (self.token.end(), read(self)?);
        let known = &text[start..self.previous_end];
        if matches!(known, [.., b'>' | b']']) || (is_one_name && self.previous_end == first_end) {
            let slots = &mut recent(self).slots;
            slots.resize(SLOTS, [None; 2]);
            slots[slot] = [Some((known, item)), slots[slot][0]];
        }
        Ok(item)
    }
}

//! A check file or an input, and places in it.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

/// How much of a long line is shown on each side of the place of interest.
const SHOWN_COLUMNS: usize = 200;

pub struct Text {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Text {
    /// With no byte-order mark, LF for CRLF and, unless `strict`, one space for each run of blanks.
    pub(super) fn canonical(mut self, strict: bool) -> Text {
        if self.bytes.starts_with(b"\xEF\xBB\xBF") {
            self.bytes.drain(..3);
        }
        let mut length = 0;
        for index in 0..self.bytes.len() {
            let byte = if self.bytes[index] == b'\t' && !strict { b' ' } else { self.bytes[index] };
            let is_dropped = match byte {
                b' ' => !strict && length > 0 && self.bytes[length - 1] == b' ',
                b'\r' => self.bytes.get(index + 1) == Some(&b'\n'),
                _ => false,
            };
            self.bytes[length] = byte;
            length += usize::from(!is_dropped);
        }
        self.bytes.truncate(length);
        self
    }

    pub(super) fn line_number(&self, offset: usize) -> usize {
        1 + memchr_iter(b'\n', &self.bytes[..offset]).count()
    }

    /// `file:line:column: label: message`, the line and a caret.
    pub(super) fn point_at(&self, offset: usize, label: &str, message: &str) -> String {
        let line = line_around(&self.bytes, offset);
        let before = String::from_utf8_lossy(&self.bytes[line.start.max(offset.saturating_sub(SHOWN_COLUMNS))..offset]);
        let (place, after) = (
            format!("{}:{}:{}", self.name, self.line_number(offset), offset - line.start + 1),
            shortened(&self.bytes[offset..line.end]),
        );
        format!("{place}: {label}: {message}\n{before}{after}\n{:width$}^\n", "", width = before.chars().count())
    }
}

pub(super) fn shortened(line: &[u8]) -> String {
    format!(
        "{}{}",
        String::from_utf8_lossy(&line[..line.len().min(SHOWN_COLUMNS)]),
        if line.len() > SHOWN_COLUMNS { "..." } else { "" }
    )
}

/// The line that `offset` is in, without its newline.
pub(super) fn line_around(text: &[u8], offset: usize) -> Range<usize> {
    memrchr(b'\n', &text[..offset]).map_or(0, |at| at + 1)
        ..memchr(b'\n', &text[offset..]).map_or(text.len(), |length| offset + length)
}

/// Takes `prefix` off the front of `text`, if it is there.
pub(super) fn eat(text: &mut &[u8], prefix: &str) -> bool {
    text.strip_prefix(prefix.as_bytes()).map(|rest| *text = rest).is_some()
}

/// Takes the longest front of `text` whose bytes pass `test`.
pub(super) fn take_while<'a>(text: &mut &'a [u8], test: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (front, rest) = text.split_at(text.iter().take_while(|byte| test(byte)).count());
    *text = rest;
    front
}

pub(super) fn skip_blanks(text: &mut &[u8]) {
    take_while(text, |byte| matches!(byte, b' ' | b'\t'));
}

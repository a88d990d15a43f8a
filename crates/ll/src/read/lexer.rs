//! Tokens. None owns anything: each is a kind and a stretch of the input.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Kind {
    /// A keyword or a type such as `i32`.
    Word,
    /// `name:`, `"name":` or `7:`.
    Label,
    /// `%name`, `%"name"` or `%7`.
    Local,
    /// `@name`, `@"name"` or `@7`.
    Global,
    /// `$name`.
    Comdat,
    /// `!name`.
    MetadataName,
    /// `!7`.
    NodeNumber,
    /// `#7` or `#dbg_value`.
    Hash,
    Int,
    Float,
    String,
    Ellipsis,
    Punct(u8),
    /// A string or a comment that never ends.
    Unclosed,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub offset: usize,
    /// All of it, with its sigil, quotes or colon.
    pub text: &'a [u8],
}

/// What a name stands for once its sigil, quotes and escapes are gone.
pub(super) enum Spelling<'a> {
    Named(Cow<'a, [u8]>),
    /// Saturated.
    Numbered(u32),
}

impl<'a> Token<'a> {
    #[inline]
    pub fn spelling(&self) -> Spelling<'a> {
        let body = if self.kind == Kind::Label { &self.text[..self.text.len() - 1] } else { &self.text[1..] };
        match body {
            [b'"', inner @ .., _] => Spelling::Named(unescape(inner)),
            _ if body.iter().all(u8::is_ascii_digit) => {
                Spelling::Numbered(decimal(body).and_then(|number| number.try_into().ok()).unwrap_or(u32::MAX))
            }
            _ => Spelling::Named(Cow::Borrowed(body)),
        }
    }

    pub fn shown(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.text[..self.text.len().min(80)])
    }
}

#[inline]
pub(super) fn decimal(digits: &[u8]) -> Option<u64> {
    let push = |number: u64, &digit: &u8| number.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into());
    digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())
}

/// `\\` is a backslash and `\4A` a byte. Any other backslash stands for itself.
pub(super) fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return Cow::Borrowed(text);
    }
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match *text {
            [b'\\', b'\\', ref rest @ ..] => (b'\\', rest),
            [b'\\', high, low, ref rest @ ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), rest)
            }
            [byte, ref rest @ ..] => (byte, rest),
            [] => return Cow::Owned(bytes),
        };
        bytes.push(byte);
        text = rest;
    }
}

static IN_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

#[inline]
fn in_name(byte: u8) -> bool {
    IN_NAME[usize::from(byte)]
}

/// Where the bytes from `start` stop being `wanted`.
#[inline]
fn span(text: &[u8], start: usize, wanted: impl Fn(u8) -> bool) -> usize {
    let mut end = start;
    while end < text.len() && wanted(text[end]) {
        end += 1;
    }
    end
}

/// The first token at or after `start`.
pub(super) fn token_at(text: &[u8], mut start: usize) -> Token<'_> {
    let at = |index: usize| text.get(index).copied().unwrap_or(0);
    let quoted = |kind: Kind, quote: usize| match memchr::memchr(b'"', &text[quote + 1..]) {
        Some(length) => (kind, quote + length + 2),
        None => (Kind::Unclosed, text.len()),
    };
    let (kind, end) = loop {
        let Some(&first) = text.get(start) else { break (Kind::End, start) };
        let next = start + 1;
        let named = |kind: Kind| match at(next) {
            b'"' => quoted(kind, next),
            b'0'..=b'9' => (kind, span(text, next, |byte| byte.is_ascii_digit())),
            byte if in_name(byte) => (kind, span(text, next, in_name)),
            _ => (Kind::Punct(first), next),
        };
        match first {
            b' ' | b'\n' | b'\t' | b'\r' | 0 => start = next,
            b';' => start = memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |length| start + length),
            b'/' if at(next) == b'*' => match memchr::memmem::find(&text[start + 2..], b"*/") {
                Some(length) => start += length + 4,
                None => break (Kind::Unclosed, text.len()),
            },
            b'%' => break named(Kind::Local),
            b'@' => break named(Kind::Global),
            b'#' => break named(Kind::Hash),
            b'!' if at(next).is_ascii_digit() => break named(Kind::NodeNumber),
            b'!' if in_name(at(next)) || at(next) == b'\\' => {
                break (Kind::MetadataName, span(text, next, |byte| in_name(byte) || byte == b'\\'));
            }
            b'"' => match quoted(Kind::String, start) {
                (Kind::String, end) if at(end) == b':' => break (Kind::Label, end + 1),
                string => break string,
            },
            b'+' if at(next).is_ascii_digit() => break number(text, start),
            _ if in_name(first) => {
                let end = span(text, next, in_name);
                break match first {
                    _ if at(end) == b':' => (Kind::Label, end + 1),
                    b'0'..=b'9' => number(text, start),
                    b'-' if at(next).is_ascii_digit() => number(text, start),
                    b'$' => named(Kind::Comdat),
                    b'.' if text[start..].starts_with(b"...") => (Kind::Ellipsis, start + 3),
                    b'u' | b's' if at(next) == b'0' && at(next + 1) == b'x' => (Kind::Int, end),
                    _ => (Kind::Word, end),
                };
            }
            _ => break (Kind::Punct(first), next),
        }
    };
    Token { kind, offset: start, text: &text[start..end] }
}

fn number(text: &[u8], start: usize) -> (Kind, usize) {
    let digits = |from: usize| span(text, from, |byte| byte.is_ascii_digit());
    if text[start..].starts_with(b"0x") && text.get(start + 2).is_some_and(u8::is_ascii_alphanumeric) {
        return (Kind::Float, span(text, start + 3, |byte| byte.is_ascii_hexdigit()));
    }
    let whole = digits(start + 1);
    if text.get(whole) != Some(&b'.') {
        return (Kind::Int, whole);
    }
    let fraction = digits(whole + 1);
    match text[fraction..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            (Kind::Float, digits(fraction + 2))
        }
        _ => (Kind::Float, fraction),
    }
}

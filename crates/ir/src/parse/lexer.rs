//! Splitting MLIR text into tokens.

use wide::u8x16;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum TokenKind {
    End,
    /// Text that is no token; `Token::fault` says why.
    Invalid,
    Word,
    /// `@name` or `@"name"`.
    Symbol,
    /// `#name`.
    Hash,
    /// `%name`.
    Percent,
    /// `^name`.
    Caret,
    /// `!name`.
    Bang,
    Integer,
    Float,
    String,
    Punctuation,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub start: usize,
    pub text: &'a [u8],
}

const WORD: u8 = 1;
const SUFFIX: u8 = 2;
const BLANK: u8 = 4;
/// A token by itself, whatever follows.
const MARK: u8 = 8;
const DIGIT: u8 = 16;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        if (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'$' | b'.') {
            classes[byte] = WORD | SUFFIX;
        }
        match byte as u8 {
            b'0'..=b'9' => classes[byte] |= DIGIT,
            b' ' | b'\n' | b'\t' | b'\r' | 0 => classes[byte] = BLANK,
            b':' | b',' | b'(' | b')' | b'}' | b'[' | b']' | b'<' | b'>' | b'=' | b'+' | b'*' | b'?' | b'|' => {
                classes[byte] = MARK
            }
            _ => {}
        }
        byte += 1;
    }
    classes[b'-' as usize] = SUFFIX;
    classes
};

pub(crate) fn is_bare_identifier(text: &[u8]) -> bool {
    text.first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_')
        && text.iter().all(|&byte| CLASSES[usize::from(byte)] & WORD != 0)
}

#[inline(always)]
fn skip(text: &[u8], mut at: usize, test: impl Fn(u8) -> bool) -> usize {
    while at < text.len() && test(text[at]) {
        at += 1;
    }
    at
}

#[inline(always)]
fn skip_class(text: &[u8], from: usize, class: u8) -> usize {
    skip(text, from, |byte| CLASSES[usize::from(byte)] & class != 0)
}

/// How many of the first 16 of `bytes` pass `test` before one fails. Unlike a loop, it has no branch to mispredict.
#[inline(always)]
fn run(bytes: &[u8], test: impl Fn(u8x16) -> u8x16) -> Option<usize> {
    Some(test(u8x16::from_array(*bytes.first_chunk()?)).to_bitmask().trailing_ones().min(16) as usize)
}

#[inline(always)]
fn are_within(bytes: u8x16, first: u8, last: u8) -> u8x16 {
    let offsets = bytes - u8x16::splat(first);
    offsets.min(u8x16::splat(last - first)).simd_eq(offsets)
}

#[inline(always)]
fn are(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn are_in_word(bytes: u8x16) -> u8x16 {
    let letters = are_within(bytes | u8x16::splat(0x20), b'a', b'z');
    letters | are_within(bytes, b'0', b'9') | are(bytes, b'_') | are(bytes, b'.') | are(bytes, b'$')
}

/// As [`lex`], for the nine tokens in ten that are a mark, a short word, a value or an integer. Within a window of
/// fixed size, it needs no test for the end of the text.
#[inline(always)]
pub(super) fn lex_common(text: &[u8], from: usize) -> Option<Token<'_>> {
    let window: &[u8; 64] = text.get(from..from.checked_add(64)?)?.first_chunk()?;
    let blanks = match window[0] {
        b'\n' => 1 + run(&window[1..], |bytes| are(bytes, b' '))?,
        first => usize::from(first == b' '),
    };
    let rest: &[u8; 40] = window[blanks..].first_chunk()?;
    let token = |kind, length| Some(Token { kind, start: from + blanks, text: rest.get(..length)? });
    let class = CLASSES[usize::from(rest[0])];
    if class & MARK != 0 {
        return token(TokenKind::Punctuation, 1);
    }
    if class & DIGIT != 0 || (rest[0] == b'%' && rest[1].is_ascii_digit()) {
        let length = 1 + run(&rest[1..], |bytes| are_within(bytes, b'0', b'9'))?;
        let is_whole = length <= 16 && !matches!(rest[length], b'.' | b'x');
        return token(if rest[0] == b'%' { TokenKind::Percent } else { TokenKind::Integer }, length)
            .filter(|_| is_whole);
    }
    let mut length = 1 + run(&rest[1..], are_in_word)?;
    if length > 16 {
        length += run(&rest[17..], are_in_word).filter(|&more| more < 16)?;
    }
    match rest[0] {
        b'%' if length > 1 && rest[length] != b'-' => token(TokenKind::Percent, length),
        b'a'..=b'z' | b'A'..=b'Z' => token(TokenKind::Word, length),
        b'!' | b'^' if length > 1 && !rest[1].is_ascii_digit() && rest[length] != b'-' => {
            token(if rest[0] == b'!' { TokenKind::Bang } else { TokenKind::Caret }, length)
        }
        _ => None,
    }
}

/// The token at or after `start`.
#[inline(never)]
pub(super) fn lex(text: &[u8], mut start: usize) -> Token<'_> {
    let at = |index: usize| text.get(index).copied().unwrap_or(b'\n');
    loop {
        start = skip_class(text, start, BLANK);
        if at(start) != b'/' || at(start + 1) != b'/' {
            break;
        }
        start = memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |length| start + length);
    }
    let Some(&first) = text.get(start) else { return Token { kind: TokenKind::End, start, text: &[] } };
    let next = start + 1;
    let prefixed = |kind| match at(next) {
        b'0'..=b'9' => (kind, skip(text, next, |byte| byte.is_ascii_digit())),
        byte if CLASSES[usize::from(byte)] & SUFFIX != 0 => (kind, skip_class(text, next, SUFFIX)),
        _ => (TokenKind::Invalid, next),
    };
    let (kind, end) = match first {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => (TokenKind::Word, skip_class(text, next, WORD)),
        b'%' => prefixed(TokenKind::Percent),
        b'0'..=b'9' => number(text, start),
        b'"' => string(text, next, TokenKind::String),
        b'@' if at(next) == b'"' => string(text, next + 1, TokenKind::Symbol),
        b'@' if at(next).is_ascii_alphabetic() || at(next) == b'_' => (TokenKind::Symbol, skip_class(text, next, WORD)),
        b'^' => prefixed(TokenKind::Caret),
        b'!' => prefixed(TokenKind::Bang),
        b'{' | b'#' | b'.' if matches!(&[first, at(next), at(next + 1)], b"{-#" | b"#-}" | b"...") => {
            (TokenKind::Punctuation, start + 3)
        }
        b'#' => prefixed(TokenKind::Hash),
        b'-' if at(next) == b'>' => (TokenKind::Punctuation, start + 2),
        b'{' | b'-' | b'/' => (TokenKind::Punctuation, next),
        _ if CLASSES[usize::from(first)] & MARK != 0 => (TokenKind::Punctuation, next),
        _ => (TokenKind::Invalid, next),
    };
    Token { kind, start, text: &text[start..end] }
}

fn number(text: &[u8], start: usize) -> (TokenKind, usize) {
    let digits = |from| skip(text, from, |byte| byte.is_ascii_digit());
    if matches!(text[start..], [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit()) {
        return (TokenKind::Integer, skip(text, start + 2, |byte| byte.is_ascii_hexdigit()));
    }
    let end = digits(start);
    if text.get(end) != Some(&b'.') {
        return (TokenKind::Integer, end);
    }
    let end = digits(end + 1);
    match text[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => (TokenKind::Float, digits(end + 1)),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => (TokenKind::Float, digits(end + 2)),
        _ => (TokenKind::Float, end),
    }
}

fn string(text: &[u8], mut at: usize, kind: TokenKind) -> (TokenKind, usize) {
    while let Some(length) = memchr::memchr3(b'"', b'\\', b'\n', &text[at..]) {
        at += length;
        at += match text[at..] {
            [b'"', ..] => return (kind, at + 1),
            [b'\\', b'"' | b'\\' | b'n' | b't', ..] => 2,
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => 3,
            _ => return (TokenKind::Invalid, at + 1),
        };
    }
    (TokenKind::Invalid, text.len())
}

impl<'a> Token<'a> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// The text of a token other than a string, which is ASCII.
    pub fn as_str(self) -> &'a str {
        str::from_utf8(self.text).unwrap_or_default()
    }

    /// What is wrong with an invalid token.
    pub fn fault(self) -> String {
        match *self.text {
            [b'"', .., b'\\'] | [b'@', b'"', .., b'\\'] => "unknown escape in string literal".into(),
            [b'"', ..] | [b'@', b'"', ..] => "expected '\"' to end the string literal".into(),
            [sigil @ (b'@' | b'%' | b'^' | b'!' | b'#')] => format!("expected a name after '{}'", char::from(sigil)),
            [byte] if !byte.is_ascii() => {
                "unexpected non-ASCII character; names with such characters must be in quotes".into()
            }
            _ => format!("unexpected character '{}'", self.text.escape_ascii()),
        }
    }

    /// The bytes that a string or a symbol stands for.
    pub fn unescaped(self) -> std::borrow::Cow<'a, [u8]> {
        let text = self.text.strip_prefix(b"@").unwrap_or(self.text);
        let [b'"', inside @ .., b'"'] = text else { return text.into() };
        if memchr::memchr(b'\\', inside).is_none() {
            return inside.into();
        }
        let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
        let (mut rest, mut bytes) = (inside, Vec::new());
        loop {
            let (byte, length) = match *rest {
                [] => return bytes.into(),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', byte @ (b'"' | b'\\'), ..] => (byte, 2),
                [b'\\', high, low, ..] => (digit(high) << 4 | digit(low), 3),
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{lex, lex_common};

    #[test]
    fn the_short_way_agrees_with_the_long() {
        let pieces = [
            " ",
            "\n",
            "\n                  ",
            "\t",
            "%",
            "0",
            "12",
            "x",
            "f",
            ".",
            "-",
            "e",
            ",",
            "//",
            "a_long_word_of_many_bytes",
            "$",
            "!",
            "^",
            "1234567890123456",
        ];
        let mut agreed = 0;
        for choice in 0..pieces.len().pow(4) {
            let text: String = (0..4).map(|place| pieces[choice / pieces.len().pow(place) % pieces.len()]).collect();
            let text = text + &" ".repeat(64);
            let Some(short) = lex_common(text.as_bytes(), 0) else { continue };
            let long = lex(text.as_bytes(), 0);
            assert_eq!((short.kind, short.start, short.text), (long.kind, long.start, long.text), "{text:?}");
            agreed += 1;
        }
        assert!(agreed > 10_000);
    }
}

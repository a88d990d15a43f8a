//! Reading MLIR text.

mod affine;
mod ahead;
mod attrs;
mod draft;
mod elements;
mod file;
mod finish;
mod format;
mod fragment;
mod lexer;
mod location;
mod names;
mod numbers;
mod ops;
mod recent;
mod regions;
mod types;
mod values;

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;

use crate::intern::Extent;
use crate::{Attr, Body, Context, Diagnostic, Error, Loc, Name, Point, Result, Type, limits};
use lexer::{Token, TokenKind, lex};

pub use draft::Draft;
pub use file::{parse, parse_range};
pub(crate) use format::stripped_def;
pub use fragment::{parse_attr, parse_type};
pub(crate) use lexer::is_bare_identifier;
pub use ops::AbsentDialects;
pub use values::{Argument, Unresolved};

/// The state of reading one file. Hand-written syntax reads its pieces through this.
pub struct Parser<'a> {
    #[doc(hidden)]
    pub context: &'a Context,
    text: &'a [u8],
    /// The location of `text[0]`.
    base: u32,
    token: Token<'a>,
    previous_end: usize,
    depth: u32,
    ir: Body,
    /// Where the next op goes.
    point: Point,
    names: values::Names<'a>,
    /// The names of the bodies around this one, kept to explain a use that crosses over.
    outer_names: Vec<values::Names<'a>>,
    /// The emptied tables of the last function, and a guess at the size of the next.
    spare_names: values::Names<'a>,
    usual_ops: usize,
    default_dialect: &'static str,
    /// Drafts whose ops were made, kept for their room.
    #[expect(clippy::vec_box, reason = "a draft is large, and is taken and put back for each op")]
    spare_drafts: Vec<Box<Draft>>,
    aliases: Arc<Aliases<'a>>,
    distinct: HashMap<u64, Attr>,
    /// Location aliases used before their definition, by the location that stands in for each.
    deferred_locs: Vec<(Loc, &'a [u8])>,
    /// The named types whose bodies are being read.
    open_types: Vec<Type>,
    /// The first few texts that gave the body of each named type.
    spellings: HashMap<Type, Vec<&'a [u8]>>,
    recent_types: recent::Recent<'a, Type, 16>,
    recent_attrs: recent::Recent<'a, Attr, 32>,
    /// The first op that lacks a declared part. A later syntax error takes precedence, as upstream.
    malformed: Option<Error>,
    ahead: ahead::Ahead<'a>,
}

#[derive(Clone, Default)]
struct Aliases<'a> {
    types: HashMap<&'a [u8], Type>,
    attrs: HashMap<&'a [u8], Attr>,
}

impl<'a> Parser<'a> {
    /// A parser that stands at `start` in `text`, whose first byte has the location `base`.
    fn new(context: &'a Context, text: &'a [u8], base: u32, start: usize) -> Parser<'a> {
        let ir = Body::default();
        Parser {
            context,
            text,
            base,
            token: lex(text, start),
            previous_end: start,
            depth: 0,
            point: Point::End(ir.top()),
            ir,
            names: Default::default(),
            outer_names: Vec::new(),
            spare_names: Default::default(),
            usual_ops: 0,
            default_dialect: "builtin",
            spare_drafts: Vec::new(),
            aliases: Default::default(),
            distinct: Default::default(),
            deferred_locs: Vec::new(),
            open_types: Vec::new(),
            spellings: Default::default(),
            recent_types: Default::default(),
            recent_attrs: Default::default(),
            malformed: None,
            ahead: Default::default(),
        }
    }

    #[inline]
    fn advance(&mut self) -> Token<'a> {
        let token = self.token;
        self.resume_at(token.end());
        token
    }

    /// Goes on from `offset`, which may lie inside the current token.
    #[inline(never)]
    fn resume_at(&mut self, offset: usize) {
        self.previous_end = offset;
        match lexer::lex_common(self.text, offset) {
            Some(token) => self.token = token,
            None => self.resume_at_any(offset),
        }
    }

    #[inline(never)]
    fn resume_at_any(&mut self, offset: usize) {
        self.token = lex(self.text, offset);
    }

    #[inline]
    fn eat_kind(&mut self, kind: TokenKind) -> Option<Token<'a>> {
        (self.token.kind == kind).then(|| self.advance())
    }

    #[inline]
    fn expect_kind(&mut self, kind: TokenKind, what: &str) -> Result<Token<'a>> {
        self.eat_kind(kind).ok_or_else(|| self.expected(what))
    }

    #[inline]
    fn loc_at(&self, offset: usize) -> Loc {
        Loc::at_offset(self.base + offset as u32)
    }

    /// Where the next token is.
    #[inline]
    pub fn loc(&self) -> Loc {
        self.loc_at(self.token.start)
    }

    /// The next token as written.
    #[doc(hidden)]
    pub fn token_text(&self) -> &'a [u8] {
        self.token.text
    }

    /// An error at the next token.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        if self.token.kind == TokenKind::Invalid {
            return Diagnostic::error(self.loc(), self.token.fault());
        }
        // The end of the text is shown as the end of its last line.
        let at_end = self.token.kind == TokenKind::End && self.token.start > 0;
        Diagnostic::error(self.loc_at(self.token.start - usize::from(at_end)), message)
    }

    /// `expected {what}`, placed where that should have come: after the previous token.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let mut error = self.error(format!("expected {what}"));
        let between = &self.text[self.previous_end..self.token.start];
        if self.token.kind != TokenKind::Invalid && self.depth > 0 && between.contains(&b'\n') {
            error.loc = Some(self.loc_at(self.previous_end));
        }
        error
    }

    /// Whether the next token is this keyword or punctuation.
    #[inline]
    pub fn at(&self, text: &str) -> bool {
        match *text.as_bytes() {
            [only] => self.at_mark(only),
            _ => self.token.text == text.as_bytes(),
        }
    }

    #[inline]
    fn at_mark(&self, mark: u8) -> bool {
        matches!(*self.token.text, [byte] if byte == mark)
    }

    /// Takes the next token if it is this keyword or punctuation.
    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    /// Takes the next token, which must be this keyword or punctuation.
    #[inline]
    pub fn expect(&mut self, text: &str) -> Result {
        if self.eat(text) { Ok(()) } else { Err(self.expected_token(text)) }
    }

    #[cold]
    fn expected_token(&self, text: &str) -> Error {
        let what = format!("'{text}'");
        // Upstream blames the next token for a missing keyword, and the gap for missing punctuation.
        if is_bare_identifier(text.as_bytes()) { self.error(format!("expected {what}")) } else { self.expected(&what) }
    }

    /// Takes several tokens in a row.
    #[doc(hidden)]
    pub fn expect_all(&mut self, texts: &[&str]) -> Result {
        texts.iter().try_for_each(|text| self.expect(text))
    }

    #[doc(hidden)]
    pub fn at_keyword(&self) -> bool {
        self.token.kind == TokenKind::Word
    }

    /// A bare word.
    pub fn keyword(&mut self) -> Result<&'a str> {
        self.eat_kind(TokenKind::Word).map(Token::as_str).ok_or_else(|| self.error("expected a keyword"))
    }

    /// A name that need not be a keyword: all up to the next blank, bracket, quote, comma or colon.
    #[doc(hidden)]
    pub fn loose_name(&mut self) -> Result<Name> {
        let rest = &self.text[self.token.start..];
        let length =
            rest.iter().take_while(|byte| !byte.is_ascii_whitespace() && !b"<>(){}[]\",:".contains(byte)).count();
        if length == 0 {
            return Err(self.error("expected a name"));
        }
        self.resume_at(self.token.start + length);
        Ok(Name::new(&rest[..length]))
    }

    #[doc(hidden)]
    pub fn at_string(&self) -> bool {
        self.token.kind == TokenKind::String
    }

    /// A string in quotes.
    pub fn string(&mut self) -> Result<Name> {
        Ok(Name::new(self.expect_kind(TokenKind::String, "a string")?.unescaped()))
    }

    #[doc(hidden)]
    pub fn keyword_or_string(&mut self) -> Result<Name> {
        self.keyword_or_string_bytes().map(Name::new)
    }

    pub(crate) fn keyword_or_string_bytes(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.at_string() { Ok(self.advance().unescaped()) } else { Ok(self.keyword()?.as_bytes().into()) }
    }

    #[doc(hidden)]
    pub fn at_symbol(&self) -> bool {
        self.token.kind == TokenKind::Symbol
    }

    /// `@name`.
    pub fn symbol_name(&mut self) -> Result<Name> {
        let token = self
            .eat_kind(TokenKind::Symbol)
            .ok_or_else(|| self.error("expected valid '@'-identifier for symbol name"))?;
        Ok(Name::new(token.unescaped()))
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            items.push(item(self)?);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    /// Any number of items with commas between them, inside brackets.
    pub fn list<T>(&mut self, open: &str, close: &str, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.between(open, close, |p| if p.at(close) { Ok(Vec::new()) } else { p.separated(item) })
    }

    /// What `inside` reads, between two tokens.
    pub fn between<T>(&mut self, open: &str, close: &str, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(open)?;
        let value = inside(self)?;
        self.expect(close).map(|()| value)
    }

    /// `<inside>`.
    pub fn angled<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.between("<", ">", inside)
    }

    /// Runs a step of recursive descent, refusing input that nests too deeply.
    #[doc(hidden)]
    #[inline]
    pub fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::NESTING {
            return Err(too_deep(self.loc()));
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }
}

#[cold]
fn too_deep(loc: Loc) -> Error {
    Diagnostic::error(loc, format!("nesting is deeper than the limit of {}", limits::NESTING))
}

/// Aliases can build what no nesting in the text shows, so each finished tree is measured too.
fn check_extent(extent: Extent, loc: Loc) -> Result {
    if extent.size > limits::EXPANDED_SIZE {
        return Err(Diagnostic::error(
            loc,
            format!("with its aliases expanded, this is past the limit of {} parts", limits::EXPANDED_SIZE),
        ));
    }
    if extent.depth > limits::NESTING { Err(too_deep(loc)) } else { Ok(()) }
}

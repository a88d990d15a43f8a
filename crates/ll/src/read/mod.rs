//! Reading `.ll` text, in one pass with one token of look-ahead.
//!
//! It checks syntax, that every name is defined once, and that each use has the type of its definition. It is not
//! LLVM's verifier, and it upgrades nothing but typed pointers.

mod attribute;
mod body;
mod call;
mod constant;
mod instruction;
mod lexer;
mod metadata;
mod names;
mod number;
mod symbol;
mod types;

use std::borrow::Cow;

use foldhash::HashMap;

use crate::{Attribute, Constant, Function, Ident, Module, Name, Symbol, Type};
use lexer::{Kind, Token};

/// How deep types, constants and metadata may be written inside one another. The caller provides the stack for it.
const MAX_NESTING: u32 = 4096;

/// What is wrong with a text, and at which byte.
#[derive(Debug)]
pub struct ReadError {
    pub offset: usize,
    pub message: String,
}

type Result<T = ()> = std::result::Result<T, Box<ReadError>>;

#[cold]
fn error(offset: usize, message: impl Into<String>) -> Box<ReadError> {
    Box::new(ReadError { offset, message: message.into() })
}

impl Module {
    /// Metadata is left as the text has it, until [`Module::renumber_metadata`].
    pub fn read(text: &[u8]) -> Result<Module> {
        if text.starts_with(b"\xFF\xFE") || text.starts_with(b"\xFE\xFF") {
            return Err(error(0, "the file is in UTF-16; save it as UTF-8"));
        }
        if is_bitcode(text) {
            return Err(error(0, "this is LLVM bitcode; turn it into text with llvm-dis"));
        }
        let mut reader = Reader::new(text);
        reader.module()?;
        if !reader.blocks.wanted.is_empty() {
            // A `blockaddress` holds the position of a block that may come later, so such a file is read twice.
            let positions = reader.block_positions()?;
            reader = Reader::new(text);
            reader.blocks.positions = positions;
            reader.module()?;
        }
        Ok(reader.module)
    }
}

/// Whether `bytes` start as bitcode does, bare or in its wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B")
}

struct Reader<'a> {
    text: &'a [u8],
    token: Token<'a>,
    /// Where the token before it ended.
    previous_end: usize,
    nesting: u32,
    module: Module,
    /// The one being read.
    function: Function,
    names: names::Names<'a>,
    locals: body::Locals,
    blocks: body::BlockAddresses<'a>,
    symbols: names::Scope<'a>,
    next_symbol_number: u32,
    comdats: names::Scope<'a>,
    types: types::Types<'a>,
    nodes: metadata::Nodes<'a>,
    /// The constants that are one token.
    constants: HashMap<(Type, &'a [u8]), Constant>,
    attribute_groups: HashMap<u64, Vec<Attribute>>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a [u8]) -> Reader<'a> {
        Reader {
            text,
            token: lexer::token_at(text, if text.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 }),
            previous_end: 0,
            nesting: 0,
            module: Module::default(),
            function: no_function(),
            names: Default::default(),
            locals: Default::default(),
            blocks: Default::default(),
            symbols: Default::default(),
            next_symbol_number: 0,
            comdats: Default::default(),
            types: Default::default(),
            nodes: Default::default(),
            constants: HashMap::default(),
            attribute_groups: HashMap::default(),
        }
    }

    fn module(&mut self) -> Result {
        while self.token.kind != Kind::End {
            match (self.token.kind, self.token.text) {
                (Kind::NodeNumber | Kind::Punct(b'!'), _) => self.node_definition()?,
                (Kind::MetadataName, _) => self.named_metadata()?,
                (Kind::Global, _) => self.variable_or_alias()?,
                (Kind::Local, _) => self.type_definition()?,
                (Kind::Comdat, _) => self.comdat_definition()?,
                (Kind::Punct(b'^'), _) => self.summary_entry()?,
                (_, b"define" | b"declare") => self.function()?,
                (_, b"attributes") => self.attribute_group()?,
                (_, b"uselistorder" | b"uselistorder_bb") => self.use_list_order()?,
                (_, b"source_filename" | b"target" | b"module") => self.header()?,
                _ => return Err(self.expected("a definition or a declaration")),
            }
        }
        self.expand_attribute_groups();
        // LLVM declares an intrinsic at its first call.
        self.symbols
            .undefined
            .retain(|name, _| !matches!(name, Ident::Named(name) if name.as_bytes().starts_with(b"llvm.")));
        let undefined = (self.symbols.undefined.values().chain(self.comdats.undefined.values()))
            .chain(self.types.scope.undefined.values().chain(self.nodes.undefined.values()));
        names::refuse_undefined(undefined)
    }

    fn header(&mut self) -> Result {
        let first = self.advance().text;
        if first == b"module" {
            self.expect_word("asm")?;
            let line = self.string()?;
            self.module.asm.push(line);
            return Ok(());
        }
        let is_triple = first == b"target" && self.eat_word("triple");
        if first == b"target" && !is_triple {
            self.expect_word("datalayout")?;
        }
        self.expect(b'=')?;
        let value = Some(self.string()?);
        match first {
            b"source_filename" => self.module.source_filename = value,
            _ if is_triple => self.module.triple = value,
            _ => {
                self.module.data_layout = value;
                self.module.program_address_space = self.layout_address_space(b'P');
            }
        }
        Ok(())
    }

    /// `^0 = module: (...)`, which only ThinLTO looks into.
    fn summary_entry(&mut self) -> Result {
        let start = self.advance().offset;
        self.unsigned::<u32>()?;
        self.expect(b'=')?;
        self.take(Kind::Label, "the kind of a summary entry")?;
        if self.token.kind == Kind::Int {
            self.advance();
        } else {
            self.parenthesized_text(|_| true)?;
        }
        self.module.summary.push(self.text[start..self.previous_end].into());
        Ok(())
    }

    /// The model has no use lists to order, so this is dropped, as `opt -S` drops it.
    fn use_list_order(&mut self) -> Result {
        if self.advance().text == b"uselistorder" {
            self.typed_value()?;
        } else {
            self.take(Kind::Global, "a function")?;
            self.expect(b',')?;
            self.take(Kind::Local, "a block")?;
        }
        self.expect(b',')?;
        self.expect(b'{')?;
        self.list(b'}', |r| r.unsigned::<u32>().map(drop))
    }

    #[inline]
    fn advance(&mut self) -> Token<'a> {
        self.previous_end = self.token.offset + self.token.text.len();
        std::mem::replace(&mut self.token, lexer::token_at(self.text, self.previous_end))
    }

    #[cold]
    fn expected(&self, what: &str) -> Box<ReadError> {
        let message = match self.token.kind {
            Kind::End => format!("expected {what}, but the file ends"),
            Kind::Unclosed if self.token.text.starts_with(b"/") => "this comment never ends".to_owned(),
            Kind::Unclosed => "this string never ends".to_owned(),
            Kind::Punct(byte) if !byte.is_ascii_graphic() => format!("expected {what}, found the byte {byte:#04X}"),
            _ => format!("expected {what}, found '{}'", self.token.shown()),
        };
        error(self.token.offset, message)
    }

    #[inline]
    fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    #[inline]
    fn at(&self, punct: u8) -> bool {
        self.token.kind == Kind::Punct(punct)
    }

    #[inline]
    fn advance_if(&mut self, condition: bool) -> bool {
        if condition {
            self.advance();
        }
        condition
    }

    #[inline]
    fn eat(&mut self, punct: u8) -> bool {
        self.advance_if(self.at(punct))
    }

    #[inline]
    fn expect(&mut self, punct: u8) -> Result {
        if self.eat(punct) { Ok(()) } else { Err(self.expected(&format!("'{}'", char::from(punct)))) }
    }

    #[inline]
    fn at_word(&self, word: &str) -> bool {
        self.token.text == word.as_bytes()
    }

    #[inline]
    fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.at_word(word))
    }

    #[inline]
    fn expect_word(&mut self, word: &str) -> Result {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("'{word}'"))) }
    }

    /// The next word, if `meaning` knows it.
    #[inline]
    fn keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        meaning(self.token.text).inspect(|_| _ = self.advance())
    }

    fn expect_keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>, what: &str) -> Result<T> {
        self.keyword(meaning).ok_or_else(|| self.expected(what))
    }

    fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let meaning = |text: &[u8]| match text.strip_prefix(b"u0x") {
            Some(digits) => u64::try_from(number::hexadecimal(digits)?).ok()?.try_into().ok(),
            None => lexer::decimal(text)?.try_into().ok(),
        };
        self.keyword(meaning).ok_or_else(|| self.expected(&format!("a number of up to {} bits", 8 * size_of::<T>())))
    }

    fn string_bytes(&mut self) -> Result<Cow<'a, [u8]>> {
        let text = self.take(Kind::String, "a string")?.text;
        Ok(lexer::unescape(&text[1..text.len() - 1]))
    }

    fn string(&mut self) -> Result<Name> {
        Ok(Name::from(&*self.string_bytes()?))
    }

    /// Items between commas, and then `closing`.
    #[inline]
    fn list(&mut self, closing: u8, mut item: impl FnMut(&mut Self) -> Result) -> Result {
        if !self.at(closing) {
            item(self)?;
            while self.eat(b',') {
                item(self)?;
            }
        }
        self.expect(closing)
    }

    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let value = inside(self)?;
        self.expect(b')').map(|()| value)
    }

    /// The text between balanced parentheses, whose tokens must all be `allowed`.
    fn parenthesized_text(&mut self, allowed: impl Fn(Token) -> bool) -> Result<&'a [u8]> {
        self.expect(b'(')?;
        let (start, mut open) = (self.token.offset, 1usize);
        loop {
            match self.token.kind {
                Kind::Punct(b'(') => open += 1,
                Kind::Punct(b')') if open == 1 => break,
                Kind::Punct(b')') => open -= 1,
                Kind::End | Kind::Unclosed => return Err(self.expected("')'")),
                _ if !allowed(self.token) => return Err(self.expected("an argument or ')'")),
                _ => {}
            }
            self.advance();
        }
        let inside = &self.text[start..self.previous_end.max(start)];
        self.advance();
        Ok(inside)
    }

    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(error(self.token.offset, format!("nesting is deeper than the limit of {MAX_NESTING}")));
        }
        self.nesting += 1;
        let result = inside(self);
        self.nesting -= 1;
        result
    }
}

fn no_function() -> Function {
    Function::new(Symbol::new(Ident::Numbered(0)), Type::void())
}

fn check_type(offset: usize, found: Type, wanted: Type) -> Result {
    if found == wanted { Ok(()) } else { Err(error(offset, format!("this has type {found}, but {wanted} is needed"))) }
}

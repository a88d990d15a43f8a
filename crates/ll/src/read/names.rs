//! Tables from the names and numbers in the text to what they stand for.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::lexer::{Spelling, Token};
use super::{Reader, Result, error};
use crate::{Ident, Name, Value};

/// The value that a name or a number has in the function with this serial number. Tagging it so means that no table
/// is cleared between functions.
pub(super) type Binding = Option<(u32, Value)>;

pub(super) struct Entry {
    pub name: Name,
    pub local: Binding,
}

/// One shared copy of each word that is likely to come again.
#[derive(Default)]
pub(super) struct Names<'a>(HashMap<Cow<'a, [u8]>, Entry>);

impl<'a> Names<'a> {
    #[inline]
    pub fn entry(&mut self, text: Cow<'a, [u8]>) -> &mut Entry {
        self.0.entry(text).or_insert_with_key(|text| Entry { name: Name::from(&**text), local: None })
    }

    #[inline]
    pub fn get(&mut self, text: impl Into<Cow<'a, [u8]>>) -> Name {
        self.entry(text.into()).name.clone()
    }
}

/// A map from numbers that nearly always count up from zero.
#[derive(Default)]
pub(super) struct Numbered<T> {
    dense: Vec<T>,
    sparse: HashMap<u32, T>,
}

impl<T: Default> Numbered<T> {
    const DENSE: u32 = 1 << 22;

    #[inline]
    pub fn entry(&mut self, number: u32) -> &mut T {
        if number >= Self::DENSE {
            return self.sparse.entry(number).or_default();
        }
        if number as usize >= self.dense.len() {
            self.dense.resize_with(number as usize + 1, T::default);
        }
        &mut self.dense[number as usize]
    }
}

/// Names that may be used before they are defined.
#[derive(Default)]
pub(super) struct Scope<'a> {
    defined: HashSet<Ident>,
    /// The first use of each.
    pub undefined: HashMap<Ident, Token<'a>>,
}

impl<'a> Scope<'a> {
    pub fn mention(&mut self, name: &Ident, token: Token<'a>) {
        if !self.defined.contains(name) {
            self.undefined.entry(name.clone()).or_insert(token);
        }
    }

    pub fn define(&mut self, name: &Ident, token: Token) -> Result {
        self.undefined.remove(name);
        if self.defined.insert(name.clone()) { Ok(()) } else { Err(redefined(token)) }
    }
}

pub(super) fn redefined(token: Token) -> Box<super::ReadError> {
    error(token.offset, format!("'{}' is already defined", token.shown().trim_end_matches(':')))
}

/// Fails at the first of `uses` in the text.
pub(super) fn refuse_undefined<'a>(uses: impl Iterator<Item = &'a Token<'a>>) -> Result {
    let first = uses.min_by_key(|token| token.offset);
    first.map_or(Ok(()), |token| Err(error(token.offset, format!("'{}' is not defined", token.shown()))))
}

/// Takes `number`, or else the next one. Numbers may skip, but must count up.
pub(super) fn take_number(next: &mut u32, number: Option<u32>, offset: usize) -> Result<u32> {
    let number = number.unwrap_or(*next);
    if number < *next {
        return Err(error(offset, format!("numbers must count up: expected {next} or more")));
    }
    *next = number.checked_add(1).ok_or_else(|| error(offset, "this number is too large"))?;
    Ok(number)
}

impl<'a> Reader<'a> {
    pub(super) fn ident(&mut self, token: Token<'a>) -> Ident {
        match token.spelling() {
            Spelling::Named(text) => Ident::Named(self.names.get(text)),
            Spelling::Numbered(number) => Ident::Numbered(number),
        }
    }
}

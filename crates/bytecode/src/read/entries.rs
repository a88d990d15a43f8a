//! The tables of attributes and types, whose entries refer to one another by index.

use std::sync::OnceLock;

use foldhash::HashMap;
use terrace_ir::{Attr, Error, Loc, Name, Result, Type, limits, parse_attr, parse_type};

use super::{Cursor, File};
use crate::llvm;

pub(super) struct Entry<'a, T> {
    dialect: &'a [u8],
    /// Whether `data` is in the dialect's own form, rather than text.
    is_binary: bool,
    data: Cursor<'a>,
    /// Threads may decode an entry at once. All use the first result, so a distinct attribute stays one.
    decoded: OnceLock<T>,
}

/// An attribute. Most locations are never needed as one, and so are kept as they are used.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Attr(Attr),
    Loc(Loc),
}

/// Reads the parts of one entry.
pub(crate) struct Fields<'f, 'a> {
    pub(super) file: &'f File<'a>,
    pub cursor: Cursor<'a>,
    /// How many entries are being decoded around this one. The limit on it also ends cycles.
    depth: u32,
}

impl<'a> File<'a> {
    pub(super) fn index_entries(&mut self, mut sizes: Cursor<'a>, mut data: Cursor<'a>) -> Result {
        let (attrs, types) = (sizes.count()?, sizes.count()?);
        self.attrs = self.index_table(attrs, &mut sizes, &mut data)?;
        self.types = self.index_table(types, &mut sizes, &mut data)?;
        sizes.finish()
    }

    fn index_table<T>(&self, count: usize, sizes: &mut Cursor<'a>, data: &mut Cursor<'a>) -> Result<Vec<Entry<'a, T>>> {
        let mut entries = Vec::with_capacity(count);
        while entries.len() < count {
            let dialect = *sizes.item(&self.dialects)?;
            for _ in 0..sizes.count()? {
                let (size, is_binary) = sizes.flagged()?;
                entries.push(Entry { dialect, is_binary, data: data.take(size)?, decoded: OnceLock::new() });
            }
        }
        Ok(entries)
    }

    pub(super) fn fields(&self, cursor: Cursor<'a>) -> Fields<'_, 'a> {
        Fields { file: self, cursor, depth: 0 }
    }
}

impl<'f, 'a> Fields<'f, 'a> {
    #[inline]
    fn decoded<T: Copy>(&self, entry: &Entry<'a, T>, decode: fn(&mut Self, &Entry<'a, T>) -> Result<T>) -> Result<T> {
        if let Some(&known) = entry.decoded.get() {
            return Ok(known);
        }
        self.cursor
            .require(self.depth < limits::NESTING, "an attribute or type contains itself, or nests too deeply")?;
        let mut fields = Fields { file: self.file, cursor: entry.data, depth: self.depth + 1 };
        let item = decode(&mut fields, entry)?;
        fields.cursor.finish()?;
        Ok(*entry.decoded.get_or_init(|| item))
    }

    fn decode_attr(&mut self, entry: &Entry<'a, Item>) -> Result<Item> {
        let item = if entry.is_binary {
            match (entry.dialect, self.cursor.number()?) {
                (b"builtin", code) => self.builtin_attr(code)?,
                (b"llvm", code) => Item::Attr(llvm::read(code, self)?),
                (dialect, code) => return Err(self.unknown_code("attribute", dialect, code)),
            }
        } else {
            let text = self.cursor.c_string()?;
            Item::Attr(parse_attr(self.file.context, text, self.distinct_attrs_in(text)?)?)
        };
        if let Item::Attr(attr) = item {
            attr.check_limits(self.file.loc)?;
        }
        Ok(item)
    }

    /// In Terrace's own files, `distinct[N]` in a text is entry `N`. In upstream's it means nothing outside the text.
    fn distinct_attrs_in(&self, text: &[u8]) -> Result<HashMap<u64, Attr>> {
        let mut found = HashMap::default();
        if !self.file.is_own {
            return Ok(found);
        }
        // Every second stretch between quotes is a string, in which the printer escapes all quotes as digits.
        for outside in String::from_utf8_lossy(text).split('"').step_by(2) {
            for after in outside.split("distinct[").skip(1) {
                if let Some(index) = after.split_once(']').and_then(|parts| parts.0.parse().ok()) {
                    found.insert(index, self.attr_at(index)?);
                }
            }
        }
        Ok(found)
    }

    fn decode_type(&mut self, entry: &Entry<'a, Type>) -> Result<Type> {
        if !entry.is_binary {
            return parse_type(self.file.context, self.cursor.c_string()?);
        }
        let ty = match (entry.dialect, self.cursor.number()?) {
            (b"builtin", code) => self.builtin_type(code)?,
            (dialect, code) => return Err(self.unknown_code("type", dialect, code)),
        };
        ty.check_limits(self.file.loc).map(|()| ty)
    }

    pub fn unknown_code(&self, what: &str, dialect: &[u8], code: u64) -> Error {
        let dialect = dialect.escape_ascii();
        self.cursor.error(format_args!("the {what} code {code} of the dialect '{dialect}' is unknown"))
    }

    #[inline]
    fn item_at(&self, index: u64) -> Result<Item> {
        self.decoded(self.cursor.item_at(&self.file.attrs, index)?, Fields::decode_attr)
    }

    #[inline]
    fn attr_at(&self, index: u64) -> Result<Attr> {
        self.item_at(index).map(|item| match item {
            Item::Attr(attr) => attr,
            Item::Loc(loc) => loc.to_attr(),
        })
    }

    #[inline]
    pub fn attr(&mut self) -> Result<Attr> {
        let index = self.cursor.number()?;
        self.attr_at(index)
    }

    #[inline]
    pub fn optional_attr(&mut self) -> Result<Option<Attr>> {
        let (index, is_present) = self.cursor.flagged()?;
        is_present.then(|| self.attr_at(index)).transpose()
    }

    /// An attribute, as what `view` makes of it.
    pub(super) fn attr_as<T>(&mut self, what: &str, view: impl FnOnce(Attr) -> Option<T>) -> Result<T> {
        view(self.attr()?).ok_or_else(|| self.cursor.error(format_args!("an attribute is not {what}")))
    }

    #[inline]
    pub(super) fn loc(&mut self) -> Result<Loc> {
        let index = self.cursor.number()?;
        match self.item_at(index)? {
            Item::Loc(loc) => Ok(loc),
            Item::Attr(attr) => attr.as_loc().ok_or_else(|| self.cursor.error("an attribute is not a location")),
        }
    }

    #[inline]
    pub(super) fn type_at(&self, index: u64) -> Result<Type> {
        self.decoded(self.cursor.item_at(&self.file.types, index)?, Fields::decode_type)
    }

    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let index = self.cursor.number()?;
        self.type_at(index)
    }

    /// A type that `accepts` holds for.
    pub(super) fn type_that(&mut self, accepts: impl FnOnce(Type) -> bool) -> Result<Type> {
        let ty = self.ty()?;
        if accepts(ty) { Ok(ty) } else { Err(self.cursor.error(format_args!("the type '{ty}' is not allowed here"))) }
    }

    pub fn string(&mut self) -> Result<Name> {
        self.file.string(&mut self.cursor)
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.cursor.count()?).map(|_| item(self)).collect()
    }
}

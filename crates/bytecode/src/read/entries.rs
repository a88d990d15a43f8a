//! The tables of attributes and types, whose entries refer to one another by index.

use std::sync::OnceLock;

use foldhash::HashMap;
use terrace_ir::{Attr, Error, Loc, LocKind, Name, Result, Type, limits, parse_attr, parse_type};

use super::{Cursor, File};
use crate::format::attr::{FILE_POINT, FILE_RANGE};
use crate::llvm;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Text,
    /// The own form of the dialect with this index.
    Binary(u32),
    /// A builtin location of one place in a file, with its number among such. Most ops have one that no other has.
    Place(u32),
}

struct Entry<T> {
    /// Where its bytes end in those of the table. They start where those of the entry before end.
    end: usize,
    form: Form,
    /// Threads may decode an entry at once. All use the first result, so a distinct attribute stays one.
    decoded: OnceLock<T>,
}

pub(super) struct Table<'a, T> {
    entries: Vec<Entry<T>>,
    data: Cursor<'a>,
}

impl<T> Default for Table<'_, T> {
    fn default() -> Self {
        Table { entries: Vec::new(), data: Cursor::default() }
    }
}

impl<'a, T> Table<'a, T> {
    #[inline(always)]
    fn bytes(&self, index: usize) -> Cursor<'a> {
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].end);
        self.data.part(start..self.entries[index].end)
    }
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
        sizes.finish()?;
        self.number_places()
    }

    /// Lists the places with the context, which costs far less than interning each.
    fn number_places(&mut self) -> Result {
        let Some(builtin) = self.dialects.iter().position(|name| name == b"builtin") else { return Ok(()) };
        let (mut ranges, mut last_file) = (Vec::with_capacity(self.attrs.entries.len()), None);
        let (mut start, builtin) = (0, Form::Binary(builtin as u32));
        for index in 0..self.attrs.entries.len() {
            let Entry { end, form, .. } = self.attrs.entries[index];
            let range = std::mem::replace(&mut start, end)..end;
            if form != builtin {
                continue;
            }
            let mut cursor = self.attrs.data.part(range);
            let code @ (FILE_POINT | FILE_RANGE) = cursor.number()? else { continue };
            let (at_file, file_index) = (cursor, cursor.number()?);
            let file = match last_file {
                Some((known, file)) if known == file_index => file,
                _ => last_file.insert((file_index, self.fields(at_file).name()?)).1,
            };
            self.attrs.entries[index].form = Form::Place(ranges.len() as u32);
            ranges.push(cursor.place(code, file)?);
            cursor.finish()?;
        }
        self.first_place = self.context.load_places(self.source, ranges)?;
        Ok(())
    }

    fn index_table<T>(&self, count: usize, sizes: &mut Cursor<'a>, data: &mut Cursor<'a>) -> Result<Table<'a, T>> {
        let (mut table, mut end) = (Table { entries: Vec::with_capacity(count), data: *data }, 0);
        while table.entries.len() < count {
            let dialect = sizes.number()?;
            sizes.item_at(&self.dialects, dialect)?;
            for _ in 0..sizes.count()? {
                let (size, is_binary) = sizes.flagged()?;
                end += data.take(size)?.rest().len();
                let form = if is_binary { Form::Binary(dialect as u32) } else { Form::Text };
                table.entries.push(Entry { end, form, decoded: OnceLock::new() });
            }
        }
        Ok(table)
    }

    pub(super) fn fields(&self, cursor: Cursor<'a>) -> Fields<'_, 'a> {
        Fields { file: self, cursor, depth: 0 }
    }
}

/// Reads an entry in the form of the given dialect or, with none, as text.
type Decode<'f, 'a, T> = fn(&mut Fields<'f, 'a>, Option<&[u8]>) -> Result<T>;

impl<'f, 'a> Fields<'f, 'a> {
    #[inline(always)]
    fn decoded<T: Copy>(&self, table: &Table<'a, T>, index: u64, decode: Decode<'f, 'a, T>) -> Result<T> {
        match self.cursor.item_at(&table.entries, index)?.decoded.get() {
            Some(&known) => Ok(known),
            None => self.decode(table, index as usize, decode),
        }
    }

    #[inline(never)]
    fn decode<T: Copy>(&self, table: &Table<'a, T>, index: usize, decode: Decode<'f, 'a, T>) -> Result<T> {
        self.cursor
            .require(self.depth < limits::NESTING, "an attribute or type contains itself, or nests too deeply")?;
        let mut fields = Fields { file: self.file, cursor: table.bytes(index), depth: self.depth + 1 };
        let entry = &table.entries[index];
        let dialect = match entry.form {
            Form::Text => None,
            Form::Binary(dialect) => Some(self.file.dialects[dialect as usize]),
            Form::Place(_) => Some(&b"builtin"[..]),
        };
        let item = decode(&mut fields, dialect)?;
        fields.cursor.finish()?;
        Ok(*entry.decoded.get_or_init(|| item))
    }

    fn decode_attr(&mut self, dialect: Option<&[u8]>) -> Result<Attr> {
        let attr = if let Some(dialect) = dialect {
            match (dialect, self.cursor.number()?) {
                (b"builtin", code) => self.builtin_attr(code)?,
                (b"llvm", code) => llvm::read(code, self)?,
                (dialect, code) => return Err(self.unknown_code("attribute", dialect, code)),
            }
        } else {
            let text = self.cursor.c_string()?;
            parse_attr(self.file.context, text, self.distinct_attrs_in(text)?)?
        };
        attr.check_limits(self.file.loc).map(|()| attr)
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

    fn decode_type(&mut self, dialect: Option<&[u8]>) -> Result<Type> {
        let Some(dialect) = dialect else { return parse_type(self.file.context, self.cursor.c_string()?) };
        let ty = match (dialect, self.cursor.number()?) {
            (b"builtin", code) => self.builtin_type(code)?,
            (dialect, code) => return Err(self.unknown_code("type", dialect, code)),
        };
        ty.check_limits(self.file.loc).map(|()| ty)
    }

    pub fn unknown_code(&self, what: &str, dialect: &[u8], code: u64) -> Error {
        let dialect = dialect.escape_ascii();
        self.cursor.error(format_args!("the {what} code {code} of the dialect '{dialect}' is unknown"))
    }

    #[inline(always)]
    fn attr_at(&self, index: u64) -> Result<Attr> {
        self.decoded(&self.file.attrs, index, Fields::decode_attr)
    }

    #[inline(always)]
    pub fn attr(&mut self) -> Result<Attr> {
        let index = self.cursor.number()?;
        self.attr_at(index)
    }

    #[inline(always)]
    pub fn optional_attr(&mut self) -> Result<Option<Attr>> {
        let (index, is_present) = self.cursor.flagged()?;
        is_present.then(|| self.attr_at(index)).transpose()
    }

    /// An attribute, as what `view` makes of it.
    #[inline(always)]
    pub(super) fn attr_as<T>(&mut self, what: &str, view: impl FnOnce(Attr) -> Option<T>) -> Result<T> {
        view(self.attr()?).ok_or_else(|| self.cursor.error(format_args!("an attribute is not {what}")))
    }

    /// The location of an op or a block argument.
    #[inline(always)]
    pub(super) fn loc(&mut self) -> Result<Loc> {
        let index = self.cursor.number()?;
        match self.cursor.item_at(&self.file.attrs.entries, index)?.form {
            Form::Place(number) => Ok(Loc::new(LocKind::Offset(self.file.first_place + number))),
            _ => self.interned_loc(index),
        }
    }

    fn interned_loc(&self, index: u64) -> Result<Loc> {
        self.attr_at(index)?.as_loc().ok_or_else(|| self.cursor.error("an attribute is not a location"))
    }

    #[inline(always)]
    pub(super) fn type_at(&self, index: u64) -> Result<Type> {
        self.decoded(&self.file.types, index, Fields::decode_type)
    }

    #[inline(always)]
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

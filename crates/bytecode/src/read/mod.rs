//! Reading: the tables of a file are indexed first, and their entries decoded when an op needs them.

mod affine;
mod attrs;
mod cursor;
mod entries;
mod header;
mod ops;
mod resources;
mod types;
mod use_order;

use std::sync::{Arc, OnceLock};

use terrace_ir::{
    Attr, Body, Context, Diagnostic, FileRange, Loc, LocKind, Name, OpKind, Result, Source, Type, bail, ensure,
    with_deep_stack,
};

use crate::format::{PRODUCER, section, version};
use crate::properties::{Newer, Slot, layout, newer};
use cursor::Cursor;
pub(crate) use entries::Fields;
use entries::Table;
use header::Props;

/// Reads a file of bytecode as a module, putting one around its ops if need be. It is not yet verified.
///
/// Large constants and resources stay in `source`, which they keep alive.
pub fn read(context: &Context, source: &Arc<Source>) -> Result<Body> {
    let loc = Loc::new(LocKind::File(FileRange { file: source.name(), start: (0, 0), end: (0, 0) }));
    let mut cursor = Cursor::new(source.text());
    let header =
        cursor.take(Source::BYTECODE_MAGIC.len() as u64).and_then(|_| Ok((cursor.number()?, cursor.c_string()?)));
    let (version, producer) = header.map_err(|_| Diagnostic::error(loc, "the bytecode ends inside its header"))?;
    let producer = producer[..producer.len().min(64)].escape_ascii().to_string();
    let file = File { version, is_own: producer.starts_with(PRODUCER), ..File::new(context, source, loc) };
    with_deep_stack(|| file.read(cursor)).map_err(|mut error| {
        error.message = format!("cannot read the bytecode of '{producer}': {}", error.message);
        error.or_at(loc)
    })
}

struct OpName {
    kind: OpKind,
    /// `None` if the producer knew the op and Terrace does not, so that its properties cannot be read.
    layout: Option<Vec<Slot>>,
    newer: Option<Newer>,
    /// Whether the producer did not know the op, and so stored its properties as one attribute.
    was_unregistered: bool,
    /// The first properties that such an op had, with their index. Most others have the same.
    first_props: OnceLock<(u64, Props)>,
}

struct File<'a> {
    context: &'a Context,
    source: &'a Source,
    loc: Loc,
    version: u64,
    /// Whether Terrace wrote it.
    is_own: bool,
    strings: Vec<(&'a [u8], OnceLock<Name>)>,
    dialects: Vec<&'a [u8]>,
    op_names: Vec<OpName>,
    attrs: Table<'a, Attr>,
    types: Table<'a, Type>,
    /// The location that the context gave to the first place in `attrs`.
    first_place: u32,
    properties: Vec<Cursor<'a>>,
    /// The keys of the blobs that attributes may refer to.
    resource_keys: Vec<Name>,
}

impl<'a> File<'a> {
    fn new(context: &'a Context, source: &'a Source, loc: Loc) -> File<'a> {
        File {
            context,
            source,
            loc,
            version: 0,
            is_own: false,
            strings: Vec::new(),
            dialects: Vec::new(),
            op_names: Vec::new(),
            attrs: Table::default(),
            types: Table::default(),
            first_place: 0,
            properties: Vec::new(),
            resource_keys: Vec::new(),
        }
    }

    fn read(mut self, mut cursor: Cursor<'a>) -> Result<Body> {
        ensure!(self.version <= version::NEWEST, "version {} is newer than {}", self.version, version::NEWEST);
        let mut sections = [None; section::COUNT];
        while !cursor.is_empty() {
            let (id, contents) = cursor.section()?;
            let is_new = sections.get_mut(usize::from(id)).is_some_and(|slot| slot.replace(contents).is_none());
            contents.require(is_new, "a section is unknown or repeated")?;
        }
        let optional = |id: u8| sections[usize::from(id)];
        let required = |id: u8| optional(id).ok_or_else(|| cursor.error(format_args!("section {id} is missing")));
        self.index_strings(required(section::STRINGS)?)?;
        self.read_dialects(required(section::DIALECTS)?)?;
        self.index_entries(required(section::ENTRY_SIZES)?, required(section::ENTRIES)?)?;
        if let Some(mut properties) = optional(section::PROPERTIES).filter(|section| !section.is_empty()) {
            self.properties = properties.list(Cursor::sized)?;
        }
        if let Some(sizes) = optional(section::RESOURCE_SIZES) {
            self.read_resources(sizes, required(section::RESOURCES)?)?;
        }
        ops::read_module(&self, required(section::OPS)?)
    }

    /// The lengths come last first, and each counts a final zero.
    fn index_strings(&mut self, mut cursor: Cursor<'a>) -> Result {
        for length in cursor.list(Cursor::number)?.into_iter().rev() {
            let text = cursor.take(length)?.rest().split_last().map_or(&[][..], |parts| parts.1);
            self.strings.push((text, OnceLock::new()));
        }
        cursor.finish()
    }

    fn string(&self, cursor: &mut Cursor<'_>) -> Result<Name> {
        let (text, name) = cursor.item(&self.strings)?;
        Ok(*name.get_or_init(|| Name::new(text)))
    }

    /// A string whose index has a flag beside it from version `since` on.
    fn flagged_string(&self, cursor: &mut Cursor<'_>, since: u64) -> Result<(&'a [u8], Option<bool>)> {
        if self.version < since {
            return Ok((cursor.item(&self.strings)?.0, None));
        }
        let (index, flag) = cursor.flagged()?;
        Ok((cursor.item_at(&self.strings, index)?.0, Some(flag)))
    }

    fn read_dialects(&mut self, mut cursor: Cursor<'a>) -> Result {
        for _ in 0..cursor.count()? {
            let (name, has_version) = self.flagged_string(&mut cursor, version::DIALECT_VERSIONS)?;
            if has_version == Some(true) {
                cursor.section()?;
            }
            self.dialects.push(name);
        }
        if self.version >= version::OPTIONAL_ARGUMENT_LOCATIONS {
            // The number of op names.
            cursor.number()?;
        }
        while !cursor.is_empty() {
            let dialect = *cursor.item(&self.dialects)?;
            for _ in 0..cursor.count()? {
                let (name, was_registered) = self.flagged_string(&mut cursor, version::PROPERTIES)?;
                let op_name = self.op_name(dialect, name, was_registered == Some(true))?;
                self.op_names.push(op_name);
            }
        }
        Ok(())
    }

    fn op_name(&self, dialect: &[u8], name: &[u8], was_registered: bool) -> Result<OpName> {
        // Each use of a string costs a byte or two, so long ones could fill the memory.
        const LONGEST: usize = 1024;
        if dialect.len() + name.len() > LONGEST {
            bail!("the name of an op is longer than {LONGEST} bytes");
        }
        let full = if name.is_empty() { dialect.to_vec() } else { [dialect, b".", name].concat() };
        let kind = self.context.op_or_unregistered(&full)?;
        let is_readable = kind.is_registered() || !was_registered;
        let layout = is_readable.then(|| layout(kind, self.version >= version::SPARSE_SEGMENTS));
        let newer = layout.as_ref().and_then(|layout| newer(kind, layout));
        Ok(OpName { kind, layout, newer, was_unregistered: !was_registered, first_props: OnceLock::new() })
    }
}

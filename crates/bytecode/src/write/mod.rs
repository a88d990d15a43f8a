//! Writing: the ops come first, and fill the tables as they go.

mod buffer;
mod entries;
mod ops;

use std::hash::Hash;
use std::io;

use foldhash::HashMap;
use terrace_ir::{Attr, Body, Context, Name, OpKind, Resource, ResourceValue, Source, Type, with_deep_stack};

use crate::format::{PRODUCER, resource, section, version};
pub(crate) use buffer::Buffer;
use entries::Entries;

/// Writes the module `ir` as LLVM 22 can read it.
pub fn write(context: &Context, ir: &Body, out: &mut dyn io::Write) -> io::Result<()> {
    let mut tables = Tables {
        context,
        strings: Numbered::default(),
        dialects: Numbered::default(),
        op_names: Numbered::default(),
        properties: Numbered::default(),
        resource_keys: Numbered::default(),
        attrs: Entries::default(),
        types: Entries::default(),
    };
    let ops = with_deep_stack(|| ops::write_module(&mut tables, ir));
    let mut file = Buffer::default();
    file.bytes(Source::BYTECODE_MAGIC);
    file.number(version::NEWEST);
    file.bytes(format!("{PRODUCER}{}\0", env!("CARGO_PKG_VERSION")).as_bytes());
    file.section(section::OPS, &ops);
    tables.write_resources(&mut file);
    tables.write_entries(&mut file);
    tables.write_dialects(&mut file);
    tables.write_strings(&mut file);
    let mut properties = Buffer::default();
    properties.list(&tables.properties.items, |out, bytes| {
        out.count(bytes.len());
        out.bytes(bytes);
    });
    file.section(section::PROPERTIES, &properties);
    file.write_to(out)
}

/// Items, numbered in the order of their first use.
struct Numbered<T> {
    items: Vec<T>,
    numbers: HashMap<T, u64>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Numbered { items: Vec::new(), numbers: HashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn number(&mut self, item: T) -> u64 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u64 - 1
        })
    }
}

/// All that ops refer to by index.
pub(crate) struct Tables<'a> {
    context: &'a Context,
    strings: Numbered<Vec<u8>>,
    dialects: Numbered<&'static str>,
    op_names: Numbered<OpKind>,
    properties: Numbered<Vec<u8>>,
    resource_keys: Numbered<Name>,
    attrs: Entries<Attr>,
    types: Entries<Type>,
}

impl Tables<'_> {
    pub fn string(&mut self, text: &[u8]) -> u64 {
        self.strings.number(text.to_vec())
    }

    fn write_strings(&self, file: &mut Buffer) {
        let (mut out, strings) = (Buffer::default(), &self.strings.items);
        out.count(strings.len());
        strings.iter().rev().for_each(|text| out.count(text.len() + 1));
        for text in strings {
            out.bytes(text);
            out.byte(0);
        }
        file.section(section::STRINGS, &out);
    }

    fn write_dialects(&mut self, file: &mut Buffer) {
        let parts = |kind: &OpKind| kind.name.split_once('.').unwrap_or((kind.name, ""));
        let (kinds, mut names) = (std::mem::take(&mut self.op_names.items), Buffer::default());
        names.count(kinds.len());
        for group in kinds.chunk_by(|a, b| parts(a).0 == parts(b).0) {
            names.number(self.dialects.number(parts(&group[0]).0));
            names.list(group, |out, kind| out.flagged(self.string(parts(kind).1.as_bytes()), kind.is_registered()));
        }
        let mut out = Buffer::default();
        out.list(&self.dialects.items.clone(), |out, name| out.flagged(self.string(name.as_bytes()), false));
        out.append(&names);
        file.section(section::DIALECTS, &out);
    }

    /// Writes all external resources, and the blobs that are used.
    fn write_resources(&mut self, file: &mut Buffer) {
        let all = self.context.resources().clone();
        let (external, blobs): (Vec<&Resource>, Vec<&Resource>) = all.iter().partition(|it| it.group.is_some());
        let (mut sizes, mut data, mut alignment) = (Buffer::default(), Buffer::default(), 1);
        let mut entry = |tables: &mut Self, sizes: &mut Buffer, key: Name, value: Option<&ResourceValue>| {
            let start = data.len();
            let kind = tables.resource(value, &mut data, &mut alignment);
            sizes.number(tables.string(key.as_bytes()));
            sizes.count(data.len() - start);
            sizes.byte(kind);
        };
        let groups: Vec<_> = external.chunk_by(|a, b| a.group == b.group).collect();
        sizes.list(&groups, |sizes, group| {
            sizes.number(self.string(group[0].group.map_or(&[], Name::as_bytes)));
            sizes.list(group, |sizes, it| entry(self, sizes, it.key, Some(&it.value)));
        });
        let keys = std::mem::take(&mut self.resource_keys.items);
        if !keys.is_empty() {
            let values: HashMap<Name, &ResourceValue> = blobs.iter().map(|it| (it.key, &it.value)).collect();
            sizes.number(self.dialects.number("builtin"));
            sizes.list(&keys, |sizes, key| entry(self, sizes, *key, values.get(key).copied()));
        }
        file.section(section::RESOURCE_SIZES, &sizes);
        file.byte(section::RESOURCES | section::IS_ALIGNED);
        file.count(data.len());
        file.count(alignment);
        file.align(alignment);
        file.append(&data);
    }

    /// Writes a resource, raises `most_aligned` to its alignment, and returns its kind.
    fn resource(&mut self, value: Option<&ResourceValue>, out: &mut Buffer, most_aligned: &mut usize) -> u8 {
        match value {
            None => resource::BLOB,
            Some(ResourceValue::Bool(value)) => {
                out.byte((*value).into());
                resource::BOOL
            }
            Some(ResourceValue::Text(text)) => {
                out.number(self.string(text.as_bytes()));
                resource::TEXT
            }
            Some(ResourceValue::Blob { alignment, data }) => {
                let alignment = (*alignment).max(1) as usize;
                *most_aligned = alignment.max(*most_aligned);
                out.count(alignment);
                out.count(data.len());
                out.align(alignment);
                out.share(buffer::Shared::Resource(data.clone()));
                resource::BLOB
            }
        }
    }
}

//! The tables of attributes and types. What has no binary form in LLVM 22 is written as text.

use foldhash::HashMap;
use terrace_ir::{
    AffineMap, Attr, AttrKind, Dense, FileRange, Int, Loc, LocKind, Name, Print, Printer, Signedness, Type, TypeKind,
};

use super::buffer::Shared;
use super::{Buffer, Tables};
use crate::format::{FLOATS, attr, section, ty};
use crate::llvm;

pub(super) struct Entries<T> {
    indices: HashMap<T, u64>,
    /// For each entry: the dialect of its binary form, or `None` for text, and its length.
    sizes: Vec<(Option<&'static str>, usize)>,
    data: Buffer,
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Entries { indices: HashMap::default(), sizes: Vec::new(), data: Buffer::default() }
    }
}

impl<T> Entries<T> {
    fn add(&mut self, dialect: Option<&'static str>, entry: &Buffer) -> u64 {
        self.sizes.push((dialect, entry.len()));
        self.data.append(entry);
        self.sizes.len() as u64 - 1
    }
}

fn coded(code: u64) -> Buffer {
    let mut out = Buffer::default();
    out.number(code);
    out
}

impl Tables<'_> {
    pub(super) fn write_entries(&mut self, file: &mut Buffer) {
        let (mut sizes, mut data) = (Buffer::default(), Buffer::default());
        sizes.count(self.attrs.sizes.len());
        sizes.count(self.types.sizes.len());
        let dialect = |entry: &(Option<&'static str>, usize)| entry.0.unwrap_or("builtin");
        for (entries, bytes) in [(&self.attrs.sizes, &self.attrs.data), (&self.types.sizes, &self.types.data)] {
            for group in entries.chunk_by(|a, b| dialect(a) == dialect(b)) {
                sizes.number(self.dialects.number(dialect(&group[0])));
                sizes.list(group, |out, entry| out.flagged(entry.1 as u64, entry.0.is_some()));
            }
            data.append(bytes);
        }
        file.section(section::ENTRY_SIZES, &sizes);
        file.section(section::ENTRIES, &data);
    }

    pub fn add_attr(&mut self, dialect: Option<&'static str>, entry: &Buffer) -> u64 {
        self.attrs.add(dialect, entry)
    }

    /// The index of `attr`, which is added after its parts if it is new.
    pub fn attr(&mut self, attr: Attr) -> u64 {
        if let Some(&index) = self.attrs.indices.get(&attr) {
            return index;
        }
        let index = if let Some(entry) = self.builtin_attr(attr) {
            self.add_attr(Some("builtin"), &entry)
        } else if let Some(entry) = llvm::write(attr, self) {
            self.add_attr(Some("llvm"), &entry)
        } else {
            let distinct_ids = self.number_parts(attr);
            let entry = self.text(attr, distinct_ids);
            self.add_attr(None, &entry)
        };
        self.attrs.indices.insert(attr, index);
        index
    }

    pub fn optional_attr(&mut self, attr: Option<Attr>, out: &mut Buffer) {
        out.flagged(attr.map_or(0, |attr| self.attr(attr)), attr.is_some());
    }

    pub(super) fn loc(&mut self, loc: Loc) -> u64 {
        self.attr(Attr::new(AttrKind::Location(self.context.resolve(loc))))
    }

    /// Gives entries to the distinct attributes and resources in `attr`, which is to be text. Returns the indices of
    /// the former, by which the text names them, so that they keep their identity from one entry to the next.
    fn number_parts(&mut self, attr: Attr) -> HashMap<u64, usize> {
        let (mut indices, mut seen, mut pending) = (HashMap::default(), foldhash::HashSet::default(), vec![attr]);
        while let Some(part) = pending.pop() {
            match *part.kind() {
                AttrKind::Distinct { id, .. } => _ = indices.insert(id, self.attr(part) as usize),
                AttrKind::DenseResource { key, .. } => _ = self.resource_keys.number(key),
                _ => {}
            }
            part.kind().for_each_child(|child| {
                if seen.insert(child) {
                    pending.push(child);
                }
            });
        }
        indices
    }

    fn text(&self, item: impl Print, distinct_ids: HashMap<u64, usize>) -> Buffer {
        let mut out = Buffer::default();
        out.bytes(&Printer::fragment(self.context, item, distinct_ids));
        out.byte(0);
        out
    }

    pub(super) fn ty(&mut self, ty: Type) -> u64 {
        if let Some(&index) = self.types.indices.get(&ty) {
            return index;
        }
        let index = match self.builtin_type(ty) {
            Some(entry) => self.types.add(Some("builtin"), &entry),
            None => self.types.add(None, &self.text(ty, HashMap::default())),
        };
        self.types.indices.insert(ty, index);
        index
    }

    fn name(&mut self, name: Name) -> u64 {
        self.attr(Attr::string(name))
    }

    fn builtin_attr(&mut self, whole: Attr) -> Option<Buffer> {
        let of = |numbers: &[u64]| {
            let mut out = Buffer::default();
            numbers.iter().for_each(|&number| out.number(number));
            out
        };
        let mut out;
        match *whole.kind() {
            AttrKind::Unit => out = coded(attr::UNIT),
            AttrKind::Integer(_) | AttrKind::WideInteger { .. } | AttrKind::Float(_) => {
                let ty = whole.ty()?;
                out = of(&[if ty.is_float() { attr::FLOAT } else { attr::INTEGER }, self.ty(ty)]);
                write_bits(&whole.as_bit_pattern()?, &mut out);
            }
            AttrKind::String { value, ty: None } => out = of(&[attr::STRING, self.string(&value.read())]),
            AttrKind::String { value, ty: Some(ty) } => {
                out = of(&[attr::TYPED_STRING, self.string(&value.read()), self.ty(ty)]);
            }
            AttrKind::Type(ty) => out = of(&[attr::TYPE, self.ty(ty)]),
            AttrKind::Array(items) => {
                out = coded(attr::ARRAY);
                out.list(items, |out, &item| out.number(self.attr(item)));
            }
            AttrKind::Dictionary(entries) => {
                out = coded(attr::DICTIONARY);
                out.list(entries, |out, &(name, value)| out.append(&of(&[self.name(name), self.attr(value)])));
            }
            AttrKind::Symbol { root, nested: [] } => out = of(&[attr::FLAT_SYMBOL, self.name(root)]),
            AttrKind::Symbol { root, nested } => {
                out = of(&[attr::SYMBOL, self.name(root)]);
                out.list(nested, |out, &name| out.number(self.attr(Attr::symbol(name))));
            }
            AttrKind::DenseArray { element, values } => {
                let width = element.bit_width()?;
                let mut bytes = Vec::new();
                values.iter().for_each(|&value| Int::new(width, value).write_le_bytes(&mut bytes));
                out = of(&[attr::DENSE_ARRAY, self.ty(element), values.len() as u64, bytes.len() as u64]);
                out.bytes(&bytes);
            }
            AttrKind::Dense(stored) => {
                out = of(&[attr::DENSE, self.ty(whole.ty()?)]);
                write_elements(stored.read(), &mut out);
            }
            AttrKind::DenseStrings { ty, values } => {
                out = of(&[attr::DENSE_STRINGS, self.ty(ty), (values.len() == 1).into()]);
                values.iter().for_each(|value| out.number(self.string(&value.read())));
            }
            AttrKind::DenseResource { ty, key } => {
                out = of(&[attr::DENSE_RESOURCE, self.ty(ty), self.resource_keys.number(key)]);
            }
            AttrKind::Sparse { ty, indices, values } => {
                out = of(&[attr::SPARSE, self.ty(ty), self.attr(indices), self.attr(values)]);
            }
            AttrKind::Distinct { referenced, .. } => out = of(&[attr::DISTINCT, self.attr(referenced)]),
            AttrKind::Location(kind) => out = of(&self.location(kind)),
            _ => return None,
        }
        Some(out)
    }

    fn location(&mut self, kind: LocKind<'static>) -> Vec<u64> {
        match kind {
            LocKind::Unknown => vec![attr::UNKNOWN_LOCATION],
            LocKind::Offset(_) => self.location(self.context.resolve(Loc::new(kind))),
            LocKind::File(FileRange { file, start, end }) => {
                let (file, line, column) = (self.name(file), start.0.into(), start.1.into());
                match start == end {
                    true => vec![attr::FILE_POINT, file, line, column],
                    false => vec![attr::FILE_RANGE, file, 4, line, column, end.0.into(), end.1.into()],
                }
            }
            LocKind::Named { name, child } => vec![attr::NAMED_LOCATION, self.name(name), self.loc(child)],
            LocKind::CallSite { callee, caller } => vec![attr::CALL_SITE, self.loc(callee), self.loc(caller)],
            LocKind::Fused { parts, metadata } => {
                let code = if metadata.is_some() { attr::FUSED_WITH_METADATA } else { attr::FUSED };
                let mut numbers = vec![code, parts.len() as u64];
                numbers.extend(parts.iter().map(|&part| self.loc(part)));
                numbers.extend(metadata.map(|metadata| self.attr(metadata)));
                numbers
            }
        }
    }

    /// The code of a type, which is `with` and is followed by `attr` if there is one.
    fn code_and(&mut self, without: u64, with: u64, attr: Option<Attr>) -> Buffer {
        let Some(attr) = attr else { return coded(without) };
        let mut out = coded(with);
        out.number(self.attr(attr));
        out
    }

    fn builtin_type(&mut self, whole: Type) -> Option<Buffer> {
        let mut out = match *whole.kind() {
            TypeKind::Integer { .. } => coded(ty::INTEGER),
            TypeKind::Index => coded(ty::INDEX),
            TypeKind::None => coded(ty::NONE),
            TypeKind::Float(kind) => coded(FLOATS.iter().find(|float| float.1 == kind)?.0),
            TypeKind::Complex(_) => coded(ty::COMPLEX),
            TypeKind::Function(_) => coded(ty::FUNCTION),
            TypeKind::Tuple(_) => coded(ty::TUPLE),
            TypeKind::Vector(vector) => coded(if vector.is_scalable() { ty::SCALABLE_VECTOR } else { ty::VECTOR }),
            TypeKind::Tensor { encoding, .. } => self.code_and(ty::TENSOR, ty::ENCODED_TENSOR, encoding),
            TypeKind::UnrankedTensor(_) => coded(ty::UNRANKED_TENSOR),
            TypeKind::MemRef(memref) => self.code_and(ty::MEMREF, ty::MEMREF_IN_SPACE, memref.space),
            TypeKind::UnrankedMemRef { space, .. } => {
                self.code_and(ty::UNRANKED_MEMREF, ty::UNRANKED_MEMREF_IN_SPACE, space)
            }
            TypeKind::Opaque { .. } | TypeKind::Dialect(..) => return None,
        };
        let mut types = |out: &mut Buffer, types: &[Type]| out.list(types, |out, &ty| out.number(self.ty(ty)));
        match *whole.kind() {
            TypeKind::Integer { width, signedness } => {
                let order = [Signedness::Signless, Signedness::Signed, Signedness::Unsigned];
                out.number(u64::from(width) << 2 | order.iter().position(|&it| it == signedness)? as u64);
            }
            TypeKind::Function(function) => {
                types(&mut out, function.inputs);
                types(&mut out, function.results);
            }
            TypeKind::Tuple(members) => types(&mut out, members),
            TypeKind::Vector(vector) if vector.is_scalable() => {
                out.list(vector.scalable, |out, &it| out.byte(it.into()))
            }
            _ => {}
        }
        if let Some(shape) = whole.shape() {
            out.list(shape, |out, &size| out.signed(size));
        }
        if let Some(element) = whole.element().or(whole.as_complex()) {
            out.number(self.ty(element));
        }
        if let Some(memref) = whole.as_memref() {
            out.number(
                self.attr(memref.layout.unwrap_or_else(|| Attr::affine_map(AffineMap::identity(memref.rank())))),
            );
        }
        Some(out)
    }
}

fn write_bits(bits: &Int, out: &mut Buffer) {
    let mut bytes = Vec::new();
    bits.write_le_bytes(&mut bytes);
    bytes.resize(bits.active_bits().div_ceil(64).max(1) as usize * 8, 0);
    let words: Vec<i64> = bytes.as_chunks().0.iter().map(|&word| i64::from_le_bytes(word)).collect();
    match bits.width() {
        ..=8 => out.byte(bytes[0]),
        9..=64 => out.signed(words[0]),
        _ => out.list(&words, |out, &word| out.signed(word)),
    }
}

fn write_elements(dense: Dense, out: &mut Buffer) {
    if dense.ty().element_or_self().bit_width() != Some(1) {
        out.count(dense.bytes().len());
        return out.share(Shared::Dense(dense));
    }
    // Booleans are packed, eight to a byte, and a splat fills its byte.
    let pack = |bits: &[u8]| bits.iter().rfold(0, |byte, &bit| byte << 1 | bit & 1);
    let bytes: Vec<u8> = match *dense.bytes() {
        [only] => vec![pack(&[only; 8])],
        ref bits => bits.chunks(8).map(pack).collect(),
    };
    out.list(&bytes, |out, &byte| out.byte(byte));
}

//! Attributes and locations.

use std::sync::PoisonError;

use super::aliases::Item;
use crate::{Attr, AttrKind, Dictionary, FileRange, Int, Loc, LocKind, Name, Print, Printer, Type, emit};

/// When the `: type` after an attribute is left out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Elide {
    Never,
    /// If it is `i64` or `f64`, which a bare number means.
    Default,
    Always,
}

impl Print for Attr {
    #[inline]
    fn print(&self, p: &mut Printer<'_>) {
        p.attr(*self, Elide::Never);
    }
}

impl Print for Dictionary {
    fn print(&self, p: &mut Printer<'_>) {
        p.entries(self.entries().iter().map(|&(name, value)| (name.as_bytes(), value)));
    }
}

impl Printer<'_> {
    #[inline]
    fn attr(&mut self, attr: Attr, elide: Elide) {
        if attr.is_contextual() {
            self.aliased(Item::Attr(self.with_lines(attr)), |p| p.spell_attr(attr, elide));
        } else {
            self.spell_attr(attr, elide);
        }
    }

    /// Writes `attr` less its `: type`.
    pub fn attr_without_type(&mut self, attr: Attr) {
        self.attr(attr, Elide::Always);
    }

    /// As in an array: `1` rather than `1 : i64`.
    #[doc(hidden)]
    pub fn attr_without_default_type(&mut self, attr: Attr) {
        self.attr(attr, Elide::Default);
    }

    /// A dialect's attribute less its `#dialect.mnemonic`, or a dense array as `[1, 2]`.
    #[doc(hidden)]
    pub fn stripped_attr(&mut self, attr: Attr) {
        let start = self.out.len();
        match *attr.kind() {
            AttrKind::DenseArray { element, values } => {
                self.put("[");
                self.dense_array_items(element, values);
                self.put("]");
            }
            AttrKind::Dialect(def, _) if def.alias.is_none() || self.shared.options.local_scope => {
                (def.print)(attr, self)
            }
            _ => {}
        }
        if self.out.len() == start {
            self.put(attr);
        }
    }

    /// ` {name = value, ...}`, or nothing if it is empty.
    #[doc(hidden)]
    pub fn optional_dictionary(&mut self, attrs: Dictionary) {
        if !attrs.is_empty() {
            emit!(self, " ", attrs);
        }
    }

    pub(super) fn entries<'n>(&mut self, entries: impl IntoIterator<Item = (&'n [u8], Attr)>) {
        self.put("{");
        self.separated(entries, |p, (name, value)| {
            p.keyword_or_string(name);
            if *value.kind() != AttrKind::Unit {
                emit!(p, " = ", value);
            }
        });
        self.put("}");
    }

    #[inline]
    pub(super) fn spell_attr(&mut self, attr: Attr, elide: Elide) {
        let Some(of_op) = self.notation else { return self.spell_attr_parts(attr, elide) };
        self.notation = self.shared.notation();
        self.spell_attr_parts(attr, elide);
        self.notation = Some(of_op);
    }

    #[inline]
    fn spell_attr_parts(&mut self, attr: Attr, elide: Elide) {
        match attr.as_typed_i64() {
            Some((Type::I1, value)) => self.put(value != 0),
            Some((ty @ (Type::I64 | Type::I32 | Type::INDEX), value)) => {
                self.put(value);
                if elide == Elide::Never || (elide == Elide::Default && ty != Type::I64) {
                    emit!(self, " : ", ty);
                }
            }
            _ => self.spell_other_attr(attr, elide),
        }
    }

    fn spell_other_attr(&mut self, attr: Attr, elide: Elide) {
        let mut is_default_type = false;
        match *attr.kind() {
            AttrKind::Unit => self.put("unit"),
            AttrKind::Integer(_) | AttrKind::WideInteger { .. } => {
                let is_signed = !attr.ty().is_some_and(Type::is_unsigned);
                attr.as_int().into_iter().for_each(|value| value.write_decimal(is_signed, &mut self.out));
            }
            AttrKind::Float(value) => {
                let literal = attr.float_literal(value);
                self.put(literal);
                is_default_type = attr.ty() == Some(Type::F64) && !literal.starts_with("0x");
            }
            AttrKind::String { value, .. } => self.string(&value.read()),
            AttrKind::Type(ty) => self.put(ty),
            AttrKind::Array(items) => {
                self.put("[");
                self.separated(items, |p, &item| p.attr(item, Elide::Default));
                self.put("]");
            }
            AttrKind::Dictionary(_) => self.put(Dictionary::from_attr(attr).unwrap_or_default()),
            AttrKind::Symbol { root, nested } => {
                self.symbol_name(root);
                for &name in nested {
                    self.put("::");
                    self.symbol_name(name);
                }
            }
            AttrKind::AffineMap(map) => emit!(self, "affine_map<", map, ">"),
            AttrKind::IntegerSet(set) => emit!(self, "affine_set<", set, ">"),
            AttrKind::Strided { strides, offset } => self.strided(strides, offset),
            AttrKind::DenseArray { element, values } => {
                emit!(self, "array<", element, if values.is_empty() { "" } else { ": " });
                self.dense_array_items(element, values);
                self.put(">");
            }
            AttrKind::Dense(_) | AttrKind::DenseStrings { .. } | AttrKind::Sparse { .. } => self.elements(attr),
            AttrKind::DenseResource { key, .. } => self.resource(key),
            AttrKind::Distinct { id, referenced } => self.distinct(id, referenced),
            AttrKind::Location(kind) => {
                self.put("loc(");
                self.spell_location(Loc::new(kind));
                self.put(")");
            }
            AttrKind::Opaque { dialect, text, .. } => {
                self.dialect_item("#", dialect.as_str(), |p| p.bytes(text.as_bytes()))
            }
            AttrKind::Dialect(def, _) => self.dialect_item("#", def.dialect, |p| {
                p.put(def.mnemonic);
                (def.print)(attr, p);
            }),
        }
        if elide == Elide::Never || (elide == Elide::Default && !is_default_type) {
            attr.ty().filter(|&ty| ty != Type::NONE).into_iter().for_each(|ty| emit!(self, " : ", ty));
        }
    }

    fn strided(&mut self, strides: &[i64], offset: i64) {
        self.put("strided<[");
        self.separated(strides, |p, &stride| p.size(stride));
        self.put("]");
        if offset != 0 {
            self.put(", offset: ");
            self.size(offset);
        }
        self.put(">");
    }

    fn dense_array_items(&mut self, element: Type, values: &[i64]) {
        match element {
            Type::I64 | Type::I32 => self.put(values),
            _ => self
                .separated(values, |p, &value| p.number(element, &Int::new(element.bit_width().unwrap_or(64), value))),
        }
    }

    fn resource(&mut self, key: Name) {
        match &mut self.collector {
            Some(collector) => collector.is_order_dependent = true,
            None => self.shared.resources.lock().unwrap_or_else(PoisonError::into_inner).push(key),
        }
        self.put("dense_resource<");
        self.keyword_or_string(key.as_bytes());
        self.put(">");
    }

    fn distinct(&mut self, id: u64, referenced: Attr) {
        match &mut self.collector {
            Some(collector) => collector.is_order_dependent = true,
            None => {
                let mut numbers = self.shared.distinct_ids.lock().unwrap_or_else(PoisonError::into_inner);
                let next = numbers.len();
                let number = *numbers.entry(id).or_insert(next);
                drop(numbers);
                emit!(self, "distinct[", number, "]");
            }
        }
        if *referenced.kind() == AttrKind::Unit { self.put("<>") } else { emit!(self, "<", referenced, ">") }
    }

    /// Two locations that name the same line share an alias, however they are stored.
    fn with_lines(&self, attr: Attr) -> Attr {
        match (attr.as_loc(), self.shared.context) {
            (Some(loc), Some(context)) => Attr::new(AttrKind::Location(context.resolve(loc))),
            _ => attr,
        }
    }

    /// ` loc(...)`, if locations are wanted.
    #[doc(hidden)]
    #[inline]
    pub fn trailing_location(&mut self, loc: Loc, allow_alias: bool) {
        if self.shared.options.debug_info {
            self.put(" loc(");
            if allow_alias || self.collector.is_some() {
                self.location(loc)
            } else {
                self.spell_location(loc)
            }
            self.put(")");
        }
    }

    pub(super) fn location(&mut self, loc: Loc) {
        self.aliased(Item::Attr(self.with_lines(loc.to_attr())), |p| p.spell_location(loc));
    }

    fn spell_location(&mut self, loc: Loc) {
        match self.shared.context.map_or(loc.kind(), |context| context.resolve(loc)) {
            LocKind::Unknown | LocKind::Offset(_) => self.put("unknown"),
            LocKind::File(FileRange { file, start, end }) => {
                self.string(file.as_bytes());
                emit!(self, ":", start.0, ":", start.1);
                if end.0 != start.0 {
                    emit!(self, " to ", end.0, ":", end.1);
                } else if end.1 != start.1 {
                    emit!(self, " to :", end.1);
                }
            }
            LocKind::Named { name, child } => {
                self.string(name.as_bytes());
                if child != Loc::UNKNOWN {
                    self.put("(");
                    self.location(child);
                    self.put(")");
                }
            }
            LocKind::CallSite { callee, caller } => {
                self.put("callsite(");
                self.location(callee);
                self.put(" at ");
                self.location(caller);
                self.put(")");
            }
            LocKind::Fused { parts, metadata } => {
                self.put("fused");
                metadata.into_iter().for_each(|metadata| emit!(self, "<", metadata, ">"));
                self.put("[");
                self.separated(parts, |p, &part| p.location(part));
                self.put("]");
            }
        }
    }
}

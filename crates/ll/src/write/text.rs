//! The smallest pieces of text: words, numbers, names and types.

use crate::{Flags, Ident, Name, Type, TypeKind};

/// Something that can be added to a line. `None` adds nothing.
pub(super) trait Text {
    fn add_to(&self, out: &mut Vec<u8>);
}

/// Adds each argument to a buffer in turn.
macro_rules! put {
    ($out:expr, $($item:expr),+ $(,)?) => {{
        $($crate::write::text::Text::add_to(&$item, &mut $out);)+
    }};
}

pub(super) use put;

/// Adds the first `length` of `bytes`. A copy of a known length needs no call, and what is too much is cut off.
#[inline(always)]
fn add_start<const N: usize>(out: &mut Vec<u8>, bytes: &[u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

/// `%number`.
pub(super) struct Local(pub u32);

/// The digits of each number below 1000, with zeros in front.
static DIGITS: [[u8; 4]; 1000] = {
    let (mut all, mut number) = ([[0; 4]; 1000], 0);
    while number < all.len() {
        all[number] = [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8, 0];
        number += 1;
    }
    all
};

impl Text for Local {
    #[inline(always)]
    fn add_to(&self, out: &mut Vec<u8>) {
        let digits = |number: u32| u64::from(u32::from_le_bytes(DIGITS[number as usize]));
        let (padded, width) = match self.0 {
            ..1000 => (digits(self.0), 3),
            1000..1_000_000 => (digits(self.0 / 1000) | digits(self.0 % 1000) << 24, 6),
            _ => return put!(*out, "%", self.0),
        };
        let zeros = ((padded ^ 0x3030_3030_3030).trailing_zeros() / 8).min(width - 1);
        add_start(out, &(padded >> (8 * zeros) << 8 | u64::from(b'%')).to_le_bytes(), (1 + width - zeros) as usize);
    }
}

impl Text for &str {
    #[inline(always)]
    fn add_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

/// As it is, with no quotes.
impl Text for Name {
    fn add_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

impl Text for Type {
    #[inline]
    fn add_to(&self, out: &mut Vec<u8>) {
        match self.short_text() {
            Some(padded) => add_start(out, padded, self.text().len()),
            None => out.extend_from_slice(self.text()),
        }
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Text for $integer {
            #[inline]
            fn add_to(&self, out: &mut Vec<u8>) {
                match *self {
                    0..10 => out.push(b'0' + *self as u8),
                    10..100 => out.extend_from_slice(&[b'0' + (*self / 10) as u8, b'0' + (*self % 10) as u8]),
                    _ => out.extend_from_slice(itoa::Buffer::new().format(*self).as_bytes()),
                }
            }
        }
    )*};
}

integers!(u32, u64, usize, i64, i128);

impl<T: Text> Text for Option<T> {
    #[inline(always)]
    fn add_to(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.add_to(out));
    }
}

impl<A: Text, B: Text> Text for (A, B) {
    fn add_to(&self, out: &mut Vec<u8>) {
        self.0.add_to(out);
        self.1.add_to(out);
    }
}

impl<A: Text, B: Text, C: Text> Text for (A, B, C) {
    fn add_to(&self, out: &mut Vec<u8>) {
        self.0.add_to(out);
        self.1.add_to(out);
        self.2.add_to(out);
    }
}

/// Each keyword, after a space.
impl Text for Flags {
    #[inline]
    fn add_to(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        for &(flag, keyword) in Flags::KEYWORDS {
            if rest == Flags::NONE {
                return;
            }
            if rest.contains(flag) {
                put!(*out, " ", keyword);
                rest = rest.without(flag);
            }
        }
    }
}

fn escape(bytes: &[u8], out: &mut Vec<u8>, is_plain: impl Fn(usize, u8) -> bool) {
    const HEX: &[u8; 16] = b"0123456789ABCDEF";
    for (index, &byte) in bytes.iter().enumerate() {
        if is_plain(index, byte) {
            out.push(byte);
        } else {
            out.extend_from_slice(&[b'\\', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]);
        }
    }
}

/// Bytes in quotes, with escapes.
pub(super) struct Quoted<'a>(pub &'a [u8]);

impl Text for Quoted<'_> {
    fn add_to(&self, out: &mut Vec<u8>) {
        out.push(b'"');
        escape(self.0, out, |_, byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\');
        out.push(b'"');
    }
}

pub(super) fn quoted(name: &Name) -> Quoted<'_> {
    Quoted(name.as_bytes())
}

fn is_word_byte(index: usize, byte: u8) -> bool {
    byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'.' | b'_') || (index > 0 && byte.is_ascii_digit())
}

/// What follows `@`, `%` or `$`: in quotes unless it is a plain word.
pub(super) struct Word<'a>(pub &'a Name);

impl Text for Word<'_> {
    fn add_to(&self, out: &mut Vec<u8>) {
        let is_plain =
            !self.0.is_empty() && self.0.as_bytes().iter().enumerate().all(|(index, &byte)| is_word_byte(index, byte));
        if is_plain { self.0.add_to(out) } else { quoted(self.0).add_to(out) }
    }
}

/// `!name`, which has escapes but no quotes.
pub(super) struct MetadataName<'a>(pub &'a Name);

impl Text for MetadataName<'_> {
    fn add_to(&self, out: &mut Vec<u8>) {
        out.push(b'!');
        escape(self.0.as_bytes(), out, is_word_byte);
    }
}

impl Text for Ident {
    fn add_to(&self, out: &mut Vec<u8>) {
        match self {
            Ident::Named(name) => Word(name).add_to(out),
            Ident::Numbered(number) => number.add_to(out),
        }
    }
}

/// What goes before item `index` of a list.
#[inline(always)]
pub(super) fn comma(index: usize) -> impl Text {
    Comma(index > 0)
}

struct Comma(bool);

impl Text for Comma {
    #[inline(always)]
    fn add_to(&self, out: &mut Vec<u8>) {
        add_start(out, b", ", 2 * usize::from(self.0));
    }
}

/// ` addrspace(N)`, unless it is the default one.
pub(super) fn address_space(space: u32) -> impl Text {
    (space != 0).then_some((" addrspace(", space, ")"))
}

pub(crate) fn type_text(kind: &TypeKind) -> Vec<u8> {
    let mut out = Vec::new();
    let list = |out: &mut Vec<u8>, types: &[Type]| {
        types.iter().enumerate().for_each(|(index, ty)| put!(*out, comma(index), *ty))
    };
    match kind {
        TypeKind::Void => put!(out, "void"),
        TypeKind::Label => put!(out, "label"),
        TypeKind::Metadata => put!(out, "metadata"),
        TypeKind::Token => put!(out, "token"),
        TypeKind::X86Amx => put!(out, "x86_amx"),
        TypeKind::Int(width) => put!(out, "i", *width),
        TypeKind::Float(kind) => put!(out, kind.keyword()),
        TypeKind::Pointer(space) => put!(out, "ptr", address_space(*space)),
        TypeKind::Vector { len, scalable, element } => {
            put!(out, "<", scalable.then_some("vscale x "), *len, " x ", *element, ">")
        }
        TypeKind::Array { len, element } => put!(out, "[", *len, " x ", *element, "]"),
        TypeKind::Struct { fields, packed } => {
            let space = (!fields.is_empty()).then_some(" ");
            put!(out, packed.then_some("<"), "{", space);
            list(&mut out, fields);
            put!(out, space, "}", packed.then_some(">"));
        }
        TypeKind::Named(name) => put!(out, "%", *name),
        TypeKind::Function { result, params, variadic } => {
            put!(out, *result, " (");
            list(&mut out, params);
            put!(out, variadic.then_some((comma(params.len()), "...")), ")");
        }
        TypeKind::Target { name, types, ints } => {
            put!(out, "target(", quoted(name));
            types.iter().for_each(|ty| put!(out, ", ", *ty));
            ints.iter().for_each(|int| put!(out, ", ", *int));
            put!(out, ")");
        }
    }
    out
}

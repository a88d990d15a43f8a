//! Builtin attributes and locations, under the rules that their text has.

use terrace_ir::{Attr, AttrKind, Dense, Dictionary, FileRange, Int, Loc, LocKind, Name, Result, Type};

use super::{Cursor, Fields};
use crate::format::attr::*;

impl Fields<'_, '_> {
    pub(super) fn builtin_attr(&mut self, code: u64) -> Result<Attr> {
        let parts;
        Ok(Attr::new(AttrKind::Location(match code {
            UNKNOWN_LOCATION => LocKind::Unknown,
            FILE_POINT | FILE_RANGE => {
                let file = self.name()?;
                LocKind::File(self.cursor.place(code, file)?)
            }
            CALL_SITE => LocKind::CallSite { callee: self.inner_loc()?, caller: self.inner_loc()? },
            NAMED_LOCATION => LocKind::Named { name: self.name()?, child: self.inner_loc()? },
            FUSED | FUSED_WITH_METADATA => {
                parts = self.list(Fields::inner_loc)?;
                let metadata = (code == FUSED_WITH_METADATA).then(|| self.attr()).transpose()?;
                LocKind::Fused { parts: &parts, metadata }
            }
            _ => return self.plain_attr(code),
        })))
    }

    /// An attribute may outlive the context, so the places in it are interned.
    fn inner_loc(&mut self) -> Result<Loc> {
        self.attr_as("a location", Attr::as_loc)
    }

    fn plain_attr(&mut self, code: u64) -> Result<Attr> {
        Ok(match code {
            ARRAY => Attr::array(&self.list(Fields::attr)?),
            DICTIONARY => self.dictionary()?,
            STRING => Attr::string(self.string()?),
            TYPED_STRING => Attr::new(AttrKind::String {
                value: self.string()?,
                ty: Some(self.ty()?).filter(|&ty| ty != Type::NONE),
            }),
            FLAT_SYMBOL => Attr::symbol(self.name()?),
            SYMBOL => {
                let root = self.name()?;
                let nested = self.list(|fields| fields.attr_as("a flat symbol", Attr::as_flat_symbol))?;
                Attr::new(AttrKind::Symbol { root, nested: &nested })
            }
            TYPE => Attr::of_type(self.ty()?),
            UNIT => Attr::unit(),
            INTEGER | FLOAT => {
                let ty = self.type_that(if code == FLOAT { Type::is_float } else { Type::is_int_or_index })?;
                Attr::from_bit_pattern(ty, &self.bits(ty.storage_width().unwrap_or_default())?)
            }
            DENSE_RESOURCE => {
                let ty = self.type_that(Type::is_shaped)?;
                Attr::new(AttrKind::DenseResource { ty, key: *self.cursor.item(&self.file.resource_keys)? })
            }
            DENSE_ARRAY => self.dense_array()?,
            DENSE => self.dense()?,
            DENSE_STRINGS => self.dense_strings()?,
            SPARSE => self.sparse()?,
            DISTINCT => Attr::distinct(self.attr()?),
            AFFINE_MAP => Attr::affine_map(self.cursor.affine_map()?),
            INTEGER_SET => Attr::new(AttrKind::IntegerSet(self.cursor.integer_set()?)),
            STRIDED => {
                let offset = self.cursor.signed()?;
                Attr::new(AttrKind::Strided { offset, strides: &self.cursor.list(Cursor::signed)? })
            }
            _ => return Err(self.unknown_code("attribute", b"builtin", code)),
        })
    }

    pub(super) fn name(&mut self) -> Result<Name> {
        self.attr_as("a string", Attr::as_string)
    }

    fn dictionary(&mut self) -> Result<Attr> {
        let mut entries = self.list(|fields| Ok((fields.name()?, fields.attr()?)))?;
        entries.sort_by_key(|entry| entry.0);
        let is_valid = entries.is_sorted_by(|a, b| a.0 != b.0) && entries.iter().all(|entry| entry.0 != "");
        self.cursor.require(is_valid, "a key of a dictionary is empty or repeated")?;
        Ok(entries.into_iter().collect::<Dictionary>().to_attr())
    }

    fn bits(&mut self, width: u32) -> Result<Int> {
        Ok(match width {
            ..=8 => Int::new(width, self.cursor.byte()?.into()),
            9..=64 => Int::new(width, self.cursor.signed()?),
            _ => {
                let words = self.cursor.list(Cursor::signed)?;
                let mut bytes: Vec<u8> = words.into_iter().flat_map(i64::to_le_bytes).collect();
                bytes.resize(width.div_ceil(8) as usize, 0);
                Int::from_le_bytes(width, &bytes)
            }
        })
    }

    fn dense_array(&mut self) -> Result<Attr> {
        let element = self.type_that(|ty| matches!(ty.bit_width(), Some(1 | 8 | 16 | 24 | 32 | 40 | 48 | 56 | 64)))?;
        let (count, bytes) = (self.cursor.number()?, self.cursor.sized()?.rest());
        let width = element.bit_width().unwrap_or_default();
        let size = width.div_ceil(8) as usize;
        self.cursor
            .require(count.checked_mul(size as u64) == Some(bytes.len() as u64), "an array has the wrong size")?;
        let value = |bytes| Int::from_le_bytes(width, bytes).to_i64().unwrap_or_default();
        Ok(Attr::dense_array(element, &bytes.chunks(size).map(value).collect::<Vec<_>>()))
    }

    /// The type of a constant's elements, and how many there are. Only a splat can have more than 2^63.
    fn elements_type(&mut self, are_numbers: Option<bool>) -> Result<(Type, usize)> {
        let is_right = |ty: Type| are_numbers.is_none_or(|numbers| numbers == Dense::element_size(ty).is_some());
        let ty = self.type_that(|ty| ty.has_static_shape() && is_right(ty))?;
        Ok((ty, ty.element_count().map_or(usize::MAX, |count| count as usize)))
    }

    fn dense(&mut self) -> Result<Attr> {
        let ((ty, count), data) = (self.elements_type(Some(true))?, self.cursor.sized()?);
        let (bytes, size) = (data.rest(), Dense::element_size(ty).unwrap_or_default());
        if ty.element_or_self().bit_width() == Some(1) {
            // Booleans are packed, eight to a byte.
            let count = if matches!(bytes, [0 | 0xFF]) { count.min(1) } else { count };
            data.require(bytes.len() == count.div_ceil(8), "a constant has the wrong size")?;
            let bits: Vec<u8> = (0..count).map(|index| bytes[index / 8] >> (index % 8) & 1).collect();
            return Ok(Attr::dense_from_bytes(ty, &bits));
        }
        let is_whole = bytes.len() == size || count.checked_mul(size) == Some(bytes.len());
        data.require(is_whole, "a constant has the wrong size")?;
        Ok(Attr::dense_from_shared(ty, &self.file.source.share(data.range())))
    }

    fn dense_strings(&mut self) -> Result<Attr> {
        let (ty, count) = self.elements_type(Some(false))?;
        let count = if self.cursor.number()? == 0 { self.cursor.bounded(count as u64)? } else { 1 };
        let values = (0..count).map(|_| self.string()).collect::<Result<Vec<_>>>()?;
        Ok(Attr::new(AttrKind::DenseStrings { ty, values: &values }))
    }

    fn sparse(&mut self) -> Result<Attr> {
        let (ty, indices, values) = (self.elements_type(None)?.0, self.attr()?, self.attr()?);
        self.cursor.require(sparse_parts_fit(ty, indices, values) == Some(true), "a sparse constant is invalid")?;
        Ok(Attr::new(AttrKind::Sparse { ty, indices, values }))
    }
}

impl Cursor<'_> {
    /// The lines and columns of a location with this `code`, which is in `file`.
    #[inline(always)]
    pub(super) fn place(&mut self, code: u64, file: Name) -> Result<FileRange> {
        let count = if code == FILE_POINT { 2 } else { self.number()? };
        self.require(count <= 4, "a location has too many numbers")?;
        let mut next = |position| if position < count { self.number().map(|it| it as u32) } else { Ok(0) };
        let start = (next(0)?, next(1)?);
        let end = match count {
            4 => (next(2)?, next(3)?),
            3 => (start.0, next(2)?),
            _ => start,
        };
        Ok(FileRange { file, start, end })
    }
}

fn sparse_parts_fit(ty: Type, indices: Attr, values: Attr) -> Option<bool> {
    let (shape, indices, value_type) = (ty.shape()?, indices.as_dense()?, values.ty()?);
    let (&[count], index_shape) = (value_type.shape()?, indices.ty().shape()?) else { return None };
    let types_fit = matches!(values.kind(), AttrKind::Dense(_) | AttrKind::DenseStrings { .. })
        && value_type.element() == ty.element()
        && indices.ty().element() == Some(Type::I64)
        && (index_shape == [count, shape.len() as i64] || (shape.len() == 1 && index_shape == [count]));
    let stored = if indices.is_splat() { shape.len() } else { usize::MAX };
    let mut coordinates = indices.bit_patterns().take(stored).zip(shape.iter().cycle());
    Some(types_fit && coordinates.all(|(at, &size)| at.to_i64().is_some_and(|at| (0..size).contains(&at))))
}

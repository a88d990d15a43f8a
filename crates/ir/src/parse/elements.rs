//! `dense<...>`, `sparse<...>` and `dense_resource<...>`.

use std::sync::Arc;

use crate::intern::same_items;
use crate::{Attr, AttrKind, Dense, Int, Name, Parser, Result, Type, bail, ensure};

/// Elements as written. Their type comes after them, so they are skipped first and read later.
struct Written {
    start: usize,
    /// Empty for a single element, which stands for a splat.
    shape: Vec<i64>,
    is_empty: bool,
}

/// The bytes in a string such as `"0x12AB"`.
pub(super) fn hex_bytes(string: &[u8]) -> Result<Vec<u8>> {
    let digits = string.strip_prefix(b"0x").filter(|digits| digits.len() % 2 == 0);
    let mut bytes = vec![0; digits.map_or(0, |digits| digits.len() / 2)];
    let valid = digits.is_some_and(|digits| digits.is_empty() || faster_hex::hex_decode(digits, &mut bytes).is_ok());
    ensure!(valid, "expected a string of hex digits starting with `0x`");
    Ok(bytes)
}

impl Parser<'_> {
    fn skip_elements(&mut self) -> Result<Written> {
        let (start, is_empty) = (self.token.start, self.at(">"));
        Ok(Written { start, is_empty, shape: if is_empty { Vec::new() } else { self.skip_nested_elements()? } })
    }

    /// Returns the shape of what it skipped.
    fn skip_nested_elements(&mut self) -> Result<Vec<i64>> {
        if self.at("(") {
            self.between("(", ")", |p| p.literal().and_then(|_| p.expect(",")).and_then(|()| p.literal()))?;
        } else if self.at_string() {
            self.advance();
        } else if !self.at("[") {
            self.literal()?;
        } else {
            let mut inner: Option<Vec<i64>> = None;
            let items = self.list("[", "]", |p| {
                let shape = p.nested(Parser::skip_nested_elements)?;
                if same_items(inner.get_or_insert_with(|| shape.clone()), &shape) {
                    Ok(())
                } else {
                    Err(p.error("tensor literal is invalid; ranks are not consistent between elements"))
                }
            })?;
            return Ok([items.len() as i64].into_iter().chain(inner.into_iter().flatten()).collect());
        }
        Ok(Vec::new())
    }

    fn elements_type(&mut self, given: Option<Type>) -> Result<Type> {
        let ty = given.map_or_else(|| self.colon_type(), Ok)?;
        ensure!(ty.is_shaped(), "elements literal must be a shaped type");
        ensure!(ty.has_static_shape(), "elements literal type must have static shape");
        Ok(ty)
    }

    /// Goes back to read `written` as a `ty`.
    fn read_elements(&mut self, written: &Written, ty: Type) -> Result<Attr> {
        let shape = ty.shape().unwrap_or_default();
        ensure!(
            written.shape.is_empty() || written.shape == shape,
            "inferred shape of elements literal ({:?}) does not match type ({shape:?})",
            written.shape
        );
        ensure!(
            !written.is_empty || ty.element_count() == Some(0),
            "parsed zero elements, but type '{ty}' expected at least 1"
        );
        let count = if written.is_empty { 0 } else { written.shape.iter().product() };
        let resume = (self.token, self.previous_end);
        self.resume_at(written.start);
        let attr = match Dense::element_size(ty) {
            Some(size) if self.at_string() => from_hex(&self.token.unescaped(), ty, size),
            Some(_) => self.read_numbers(count, ty),
            None => self.read_strings(count, ty),
        };
        (self.token, self.previous_end) = resume;
        attr
    }

    fn skip_brackets(&mut self) {
        while self.eat(",") || self.eat("[") || self.eat("]") {}
    }

    fn read_numbers(&mut self, count: i64, ty: Type) -> Result<Attr> {
        let element = ty.element_or_self();
        let mut bytes = Vec::new();
        let mut number = |p: &mut Self, ty| p.literal()?.to_bit_pattern(ty).map(|bits| bits.write_le_bytes(&mut bytes));
        for _ in 0..count {
            self.skip_brackets();
            match element.as_complex() {
                Some(part) => self.between("(", ")", |p| {
                    number(p, part).and_then(|()| p.expect(",")).and_then(|()| number(p, part))
                })?,
                None => number(self, element)?,
            }
        }
        Ok(Attr::dense_from_bytes(ty, &bytes))
    }

    fn read_strings(&mut self, count: i64, ty: Type) -> Result<Attr> {
        let string = |_| {
            self.skip_brackets();
            self.string()
        };
        let values = (0..count).map(string).collect::<Result<Vec<Name>>>()?;
        let is_splat = values.len() > 1 && values.iter().all(|&value| value == values[0]);
        Ok(Attr::new(AttrKind::DenseStrings { ty, values: if is_splat { &values[..1] } else { &values } }))
    }

    pub(super) fn dense_elements(&mut self, ty: Option<Type>) -> Result<Attr> {
        let written = self.angled(Parser::skip_elements)?;
        let ty = self.elements_type(ty)?;
        self.read_elements(&written, ty)
    }

    pub(super) fn resource_elements(&mut self, ty: Option<Type>) -> Result<Attr> {
        let key = self.angled(Parser::keyword_or_string)?;
        let ty = ty.map_or_else(|| self.colon_type(), Ok)?;
        ensure!(ty.is_shaped(), "`dense_resource` expected a shaped type");
        Ok(Attr::new(AttrKind::DenseResource { ty, key }))
    }

    pub(super) fn sparse_elements(&mut self, ty: Option<Type>) -> Result<Attr> {
        let (indices, values) = self.angled(|p| {
            let indices = p.skip_elements()?;
            if !indices.is_empty {
                p.expect(",")?;
            }
            Ok((indices, p.skip_elements()?))
        })?;
        let ty = self.elements_type(ty)?;
        let shape = ty.shape().unwrap_or_default();
        let shape_or = |written: &Written, splat: &[i64]| {
            if written.shape.is_empty() { splat.to_vec() } else { written.shape.clone() }
        };
        // Indices that are all equal print as one number, however many values there are. Upstream cannot read that back.
        let count = if indices.is_empty { 0 } else { values.shape.first().copied().unwrap_or(1) };
        let index_shape = shape_or(&indices, &[count, shape.len() as i64]);
        let value_shape = shape_or(&values, &index_shape[..1]);
        let matches = value_shape == index_shape[..1]
            && (index_shape[1..] == [shape.len() as i64] || (shape.len() == 1 && index_shape.len() == 1));
        ensure!(
            matches,
            "expected shape {shape:?}; inferred shape of indices literal {index_shape:?}; inferred shape of values literal {value_shape:?}"
        );
        let indices = self.read_elements(&indices, Type::tensor(&index_shape, Type::I64))?;
        let values = self.read_elements(&values, Type::tensor(&value_shape, ty.element_or_self()))?;
        let coordinates = indices.as_dense().into_iter().flat_map(|indices| indices.bit_patterns());
        for (coordinate, &size) in coordinates.zip(shape.iter().cycle()) {
            ensure!(
                coordinate.to_i64().is_some_and(|at| (0..size).contains(&at)),
                "a sparse index is not contained within the shape of '{ty}'"
            );
        }
        Ok(Attr::new(AttrKind::Sparse { ty, indices, values }))
    }
}

fn from_hex(string: &[u8], ty: Type, size: usize) -> Result<Attr> {
    let bytes = hex_bytes(string)?;
    let count = ty.element_count().map_or(usize::MAX, |count| count as usize);
    let element = ty.element_or_self();
    if element.bit_width() == Some(1) {
        // Booleans are packed, eight to a byte.
        let count = if matches!(bytes[..], [0 | 0xFF]) { 1 } else { count };
        ensure!(bytes.len() == count.div_ceil(8), "elements hex data size is invalid for provided type: '{ty}'");
        return Ok(Attr::dense_from_bit_patterns(
            ty,
            (0..count).map(|index| Int::from_bool(bytes[index / 8] >> (index % 8) & 1 == 1)),
        ));
    }
    if bytes.len() != size && Some(bytes.len()) != count.checked_mul(size) {
        bail!("elements hex data size is invalid for provided type: '{ty}'");
    }
    Ok(Attr::dense_from_shared(ty, &Arc::new(bytes.into())))
}

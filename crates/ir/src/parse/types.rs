//! Types.

use super::check_extent;
use super::lexer::TokenKind;
use crate::{
    AttrKind, DYNAMIC, Diagnostic, FloatKind, MemRefType, Name, Parser, Result, Signedness, Type, TypeDef, TypeKind,
    Types, VectorType, limits, suggestion,
};

/// What follows `!` or `#`, when it is not an alias.
pub(super) enum DialectItem<'a> {
    /// The parser stands after the mnemonic. `wrapped` is the `!dialect<mnemonic ...>` form.
    Registered {
        dialect: &'a str,
        mnemonic: &'a str,
        wrapped: bool,
    },
    Opaque {
        dialect: Name,
        text: Name,
    },
}

const COMPOSITE_KEYWORDS: [&[u8]; 5] = [b"memref", b"vector", b"tensor", b"complex", b"tuple"];

fn integer_keyword(word: &[u8]) -> Option<(Signedness, &[u8])> {
    let (signedness, digits) = match word {
        [b'i', digits @ ..] => (Signedness::Signless, digits),
        [b's', b'i', digits @ ..] => (Signedness::Signed, digits),
        [b'u', b'i', digits @ ..] => (Signedness::Unsigned, digits),
        _ => return None,
    };
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then_some((signedness, digits))
}

#[inline]
fn common_type(word: &[u8]) -> Option<Type> {
    Some(match word {
        b"i1" => Type::I1,
        b"i8" => Type::I8,
        b"i32" => Type::I32,
        b"i64" => Type::I64,
        b"f32" => Type::F32,
        b"f64" => Type::F64,
        b"index" => Type::INDEX,
        b"none" => Type::NONE,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    #[doc(hidden)]
    pub fn at_type(&self) -> bool {
        let word = self.token.text;
        self.token.kind == TokenKind::Bang
            || self.at("(")
            || common_type(word).is_some()
            || COMPOSITE_KEYWORDS.contains(&word)
            || integer_keyword(word).is_some()
            || FloatKind::from_name(word).is_some()
    }

    /// A type.
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        if let Some(ty) = common_type(self.token.text) {
            self.advance();
            return Ok(ty);
        }
        self.uncommon_type()
    }

    fn uncommon_type(&mut self) -> Result<Type> {
        // A function type has no bracket to end it.
        if self.at("(") { self.checked_type() } else { self.remembered(|p| &mut p.recent_types, Parser::checked_type) }
    }

    fn checked_type(&mut self) -> Result<Type> {
        let loc = self.loc();
        let ty = self.nested(Parser::any_type).map_err(|error| error.or_at(loc))?;
        check_extent(ty.extent(), loc).map(|()| ty)
    }

    fn any_type(&mut self) -> Result<Type> {
        if let Some(ty) = self.context.notation.as_ref().and_then(|notation| notation.parse_type(self)) {
            return ty;
        }
        let word = self.token.text;
        if self.token.kind == TokenKind::Bang {
            return self.extended_type();
        }
        if self.at("(") {
            let inputs = self.parenthesized_types()?;
            self.expect("->")?;
            return Ok(Type::function(&inputs, &self.result_types()?));
        }
        if !self.at_type() {
            return Err(self.expected("a type"));
        }
        self.advance();
        if let Some((signedness, digits)) = integer_keyword(word) {
            let width = str::from_utf8(digits)
                .ok()
                .and_then(|digits| digits.parse().ok())
                .filter(|&width| width <= limits::INTEGER_WIDTH);
            let Some(width) = width else {
                crate::bail!("integer bitwidth is limited to {} bits", limits::INTEGER_WIDTH)
            };
            return Ok(Type::new(TypeKind::Integer { width, signedness }));
        }
        match word {
            b"memref" => self.angled(Parser::memref_body),
            b"vector" => self.angled(Parser::vector_body),
            b"tensor" => self.angled(Parser::tensor_body),
            b"complex" => {
                self.angled(|p| p.element_type("complex", |ty| ty.is_int() || ty.is_float())).map(Type::complex)
            }
            b"tuple" => Ok(Type::new(TypeKind::Tuple(&self.list("<", ">", Parser::ty)?))),
            _ => FloatKind::from_name(word).map(Type::float).ok_or_else(|| self.expected("a type")),
        }
    }

    /// The text before the next token, and from there on, for syntax that one token does not decide.
    #[doc(hidden)]
    pub fn text_around(&self) -> (&'a [u8], &'a [u8]) {
        self.text.split_at(self.token.start)
    }

    /// One or more types.
    pub fn types(&mut self) -> Result<Types> {
        let mut types = Types::new();
        loop {
            types.push(self.ty()?);
            if !self.eat(",") {
                return Ok(types);
            }
        }
    }

    /// `: type`.
    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    #[doc(hidden)]
    pub fn parenthesized_types(&mut self) -> Result<Types> {
        self.between("(", ")", |p| if p.at(")") { Ok(Types::new()) } else { p.types() })
    }

    /// One type, or any number in parentheses.
    #[doc(hidden)]
    pub fn result_types(&mut self) -> Result<Types> {
        if self.at("(") { self.parenthesized_types() } else { Ok(Types::from_slice(&[self.ty()?])) }
    }

    /// `-> results`, or nothing.
    pub fn optional_arrow_types(&mut self) -> Result<Types> {
        if self.eat("->") { self.result_types() } else { Ok(Types::new()) }
    }

    /// `(inputs) -> results`.
    pub fn functional_type(&mut self) -> Result<(Types, Types)> {
        if !self.at("(") {
            let loc = self.loc();
            let ty = self.ty()?.as_function().ok_or_else(|| Diagnostic::error(loc, "expected a function type"))?;
            return Ok((ty.inputs.into(), ty.results.into()));
        }
        let inputs = self.parenthesized_types()?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    fn element_type(&mut self, container: &str, accepts: fn(Type) -> bool) -> Result<Type> {
        let (loc, ty) = (self.loc(), self.ty()?);
        if accepts(ty) {
            Ok(ty)
        } else {
            Err(Diagnostic::error(loc, format!("invalid {container} element type '{ty}'")))
        }
    }

    /// The `x` after a size, which the lexer takes for the start of a word.
    #[doc(hidden)]
    pub fn dimension_separator(&mut self) -> Result {
        if !self.token.text.starts_with(b"x") {
            return Err(self.expected("'x' in dimension list"));
        }
        self.resume_at(self.token.start + 1);
        Ok(())
    }

    fn dimension(&mut self) -> Result<i64> {
        // `0xf32` is a size of zero, not a hexadecimal number.
        if self.token.text.starts_with(b"0x") {
            self.resume_at(self.token.start + 1);
            return Ok(0);
        }
        self.integer()
    }

    /// Sizes that each end with `x`, such as `4x?x`.
    pub fn dimensions(&mut self) -> Result<Vec<i64>> {
        let mut shape = Vec::new();
        while self.token.kind == TokenKind::Integer || self.at("?") {
            shape.push(if self.eat("?") { DYNAMIC } else { self.dimension()? });
            self.dimension_separator()?;
        }
        Ok(shape)
    }

    /// Sizes, or `None` for `*x`.
    fn optional_rank(&mut self) -> Result<Option<Vec<i64>>> {
        if self.eat("*") { self.dimension_separator().map(|()| None) } else { self.dimensions().map(Some) }
    }

    fn vector_body(&mut self) -> Result<Type> {
        let (mut shape, mut scalable) = (Vec::new(), Vec::new());
        while self.token.kind == TokenKind::Integer || self.at("[") {
            scalable.push(self.at("["));
            shape.push(if self.at("[") { self.between("[", "]", Parser::dimension)? } else { self.dimension()? });
            self.dimension_separator()?;
        }
        let element = self.element_type("vector", Type::is_vector_element)?;
        crate::ensure!(shape.iter().all(|&size| size > 0), "vector types must have positive constant sizes");
        Ok(VectorType { shape: &shape, scalable: &scalable, element }.to_type())
    }

    fn tensor_body(&mut self) -> Result<Type> {
        let shape = self.optional_rank()?;
        let element = self.element_type("tensor", Type::is_tensor_element)?;
        let encoding = self.eat(",").then(|| self.attr()).transpose()?;
        match shape {
            Some(shape) => Ok(Type::new(TypeKind::Tensor { shape: &shape, element, encoding })),
            None if encoding.is_some() => Err(self.error("cannot apply encoding to unranked tensor")),
            None => Ok(Type::new(TypeKind::UnrankedTensor(element))),
        }
    }

    fn memref_body(&mut self) -> Result<Type> {
        let shape = self.optional_rank()?;
        let element = self.element_type("memref", Type::is_memref_element)?;
        let (mut layout, mut space) = (None, None);
        while self.eat(",") {
            let attr = self.attr()?;
            let rank = match *attr.kind() {
                AttrKind::AffineMap(map) => map.dims(),
                AttrKind::Strided { strides, .. } => strides.len(),
                AttrKind::Integer(_)
                | AttrKind::String { .. }
                | AttrKind::Dictionary(_)
                | AttrKind::Dialect(..)
                | AttrKind::Opaque { .. } => {
                    crate::ensure!(space.replace(attr).is_none(), "multiple memory spaces specified in memref type");
                    continue;
                }
                _ => crate::bail!("unsupported memory space {attr}"),
            };
            let Some(shape) = &shape else { crate::bail!("an unranked memref cannot have a layout") };
            crate::ensure!(space.is_none(), "expected memory space to be last in memref type");
            crate::ensure!(rank == shape.len(), "memref of rank {} has a layout of rank {rank}", shape.len());
            layout = Some(attr);
        }
        Ok(shape.map_or_else(
            || Type::unranked_memref(element, space),
            |shape| MemRefType { shape: &shape, element, layout, space }.to_type(),
        ))
    }

    /// Whether the next token, a `!name` or `#name`, refers to an alias.
    pub(super) fn at_alias(&self) -> bool {
        !self.token.text.contains(&b'.') && self.text.get(self.token.end()) != Some(&b'<')
    }

    pub(super) fn dialect_item(&mut self) -> Result<DialectItem<'a>> {
        let token = self.advance();
        let name = &token.as_str()[1..];
        let (dialect, mnemonic) =
            name.split_once('.').map_or((name, None), |(dialect, mnemonic)| (dialect, Some(mnemonic)));
        if self.context.dialect(dialect).is_some() {
            let wrapped = mnemonic.is_none();
            let mnemonic = mnemonic.map_or_else(|| self.expect("<").and_then(|()| self.keyword()), Ok)?;
            return Ok(DialectItem::Registered { dialect, mnemonic, wrapped });
        }
        crate::ensure!(
            self.context.allow_unregistered,
            "'{}' is of the unregistered dialect '{dialect}'{}",
            token.as_str(),
            self.context.dialect_hint(name)
        );
        crate::ensure!(super::is_bare_identifier(dialect.as_bytes()), "invalid dialect namespace '{dialect}'");
        let end = if self.text.get(token.end()) == Some(&b'<') { self.balanced_end(token.end())? } else { token.end() };
        self.resume_at(end);
        let text = match mnemonic {
            Some(mnemonic) => &self.text[token.end() - mnemonic.len()..end],
            None => &self.text[token.end() + 1..end - 1],
        };
        Ok(DialectItem::Opaque { dialect: Name::new(dialect), text: Name::new(text) })
    }

    /// The offset after the bracket that closes the one at `at`.
    fn balanced_end(&self, mut at: usize) -> Result<usize> {
        let mut closers = Vec::new();
        loop {
            match self.text[at..] {
                [] => crate::bail!("unbalanced '<' in the body of a dialect's type or attribute"),
                [b'-', b'>', ..] => at += 1,
                [b'"', ..] => at = super::lex(self.text, at).end() - 1,
                [b'<', ..] => closers.push(b'>'),
                [b'[', ..] => closers.push(b']'),
                [b'(', ..] => closers.push(b')'),
                [b'{', ..] => closers.push(b'}'),
                [closer @ (b'>' | b']' | b')' | b'}'), ..] if closers.pop() != Some(closer) => {
                    crate::bail!("unbalanced '{}' in the body of a dialect's type or attribute", char::from(closer))
                }
                _ => {}
            }
            at += 1;
            if closers.is_empty() {
                return Ok(at);
            }
        }
    }

    fn extended_type(&mut self) -> Result<Type> {
        if self.at_alias() {
            let alias = self.advance();
            return self
                .aliases
                .types
                .get(alias.text)
                .copied()
                .ok_or_else(|| Diagnostic::unplaced(format!("undefined type alias '{}'", alias.as_str())));
        }
        match self.dialect_item()? {
            DialectItem::Opaque { dialect, text } => Ok(Type::new(TypeKind::Opaque { dialect, text })),
            DialectItem::Registered { dialect, mnemonic, wrapped } => {
                let Some(def) = self.context.type_def(dialect, mnemonic) else {
                    let known = self
                        .context
                        .dialect(dialect)
                        .into_iter()
                        .flat_map(|dialect| dialect.types)
                        .map(|def| def.mnemonic);
                    crate::bail!("unknown type '{mnemonic}' in dialect '{dialect}'{}", suggestion(mnemonic, known))
                };
                let ty = (def.parse)(self)?;
                if wrapped { self.expect(">").map(|()| ty) } else { Ok(ty) }
            }
        }
    }

    /// A type of `def`, with or without its `!dialect.mnemonic`.
    #[doc(hidden)]
    pub fn stripped_type(&mut self, def: &TypeDef) -> Result<Type> {
        let loc = self.loc();
        if self.token.kind == TokenKind::Bang {
            self.ty()
        } else {
            self.nested(def.parse).map_err(|error| error.or_at(loc))
        }
    }

    /// As [`Type::named`], for syntax that may go on to give the type its body.
    #[doc(hidden)]
    pub fn named_type(&mut self, def: &'static TypeDef, name: Name) -> Result<Type> {
        let ty = Type::named(self.context, def, name);
        // Of two bodies, the second in the text is the one at fault.
        if ty.definition().is_none() { self.only_in_order().map(|()| ty) } else { Ok(ty) }
    }

    /// Whether the body of the named type `ty` is being read, so that this is a reference back to it.
    #[doc(hidden)]
    pub fn is_inside(&self, ty: Type) -> bool {
        self.open_types.contains(&ty)
    }

    /// Runs `read` on the body of the named type `ty`, unless the text ahead is one that it has read before.
    ///
    /// Generated code repeats bodies that are kilobytes long. `read` must take the bracket that closes the type.
    #[doc(hidden)]
    pub fn unless_read(&mut self, ty: Type, read: impl FnOnce(&mut Self) -> Result) -> Result {
        const MOST_SPELLINGS: usize = 8;
        let start = self.token.start;
        let mut known = self.spellings.get(&ty).into_iter().flatten();
        if let Some(length) = known.find(|text| self.text[start..].starts_with(text)).map(|text| text.len()) {
            self.resume_at(start + length);
            return Ok(());
        }
        read(self)?;
        let known = self.spellings.entry(ty).or_default();
        known.truncate(MOST_SPELLINGS - 1);
        known.push(&self.text[start..self.previous_end]);
        Ok(())
    }

    /// Reads the body of the named type `ty`.
    #[doc(hidden)]
    pub fn inside<T>(&mut self, ty: Type, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.open_types.push(ty);
        let result = body(self);
        self.open_types.pop();
        result
    }
}

//! Attributes, apart from elements, affine structures and locations.

use super::check_extent;
use super::lexer::TokenKind;
use super::types::DialectItem;
use crate::{
    Attr, AttrDef, AttrKind, DYNAMIC, Diagnostic, Dictionary, Name, Parser, Result, Type, bail, ensure, suggestion,
};

const KEYWORDS: [&str; 12] = [
    "true",
    "false",
    "unit",
    "affine_map",
    "affine_set",
    "dense",
    "dense_resource",
    "sparse",
    "array",
    "strided",
    "distinct",
    "loc",
];

impl Parser<'_> {
    /// A dictionary does not count: where an attribute is optional, `{` starts the op's own.
    #[doc(hidden)]
    pub fn at_attr(&self) -> bool {
        matches!(self.token.kind, TokenKind::Hash | TokenKind::String | TokenKind::Symbol)
            || self.at_number()
            || self.at("[")
            || KEYWORDS.iter().any(|keyword| self.at(keyword))
            || self.at_type()
    }

    /// An attribute.
    pub fn attr(&mut self) -> Result<Attr> {
        if self.at("[") || self.at("affine_map") {
            return self.remembered(|p| &mut p.recent_attrs, |p| p.checked_attr(None));
        }
        self.checked_attr(None)
    }

    /// An attribute whose `: type` is left out.
    pub fn attr_of_type(&mut self, ty: Type) -> Result<Attr> {
        self.checked_attr(Some(ty))
    }

    fn checked_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        if self.at_number() && self.context.notation.is_none() {
            return self.number_attr(ty);
        }
        let loc = self.loc();
        let attr = self.nested(|p| p.any_attr(ty)).map_err(|error| error.or_at(loc))?;
        check_extent(attr.extent(), loc).map(|()| attr)
    }

    /// The type that was given, or else the one after a colon.
    fn trailing_type(&mut self, given: Option<Type>) -> Result<Option<Type>> {
        if given.is_none() && self.eat(":") { self.ty().map(Some) } else { Ok(given) }
    }

    fn any_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        if let Some(attr) = self.context.notation.as_ref().and_then(|notation| notation.parse_attr(self)) {
            return attr;
        }
        if self.at_number() {
            return self.number_attr(ty);
        }
        match (self.token.kind, self.token.text) {
            (TokenKind::Hash, _) => self.extended_attr(ty),
            (TokenKind::Symbol, _) => self.symbol_ref(),
            (TokenKind::String, _) => {
                let value = self.string()?;
                Ok(Attr::new(AttrKind::String { value, ty: self.trailing_type(ty)?.filter(|&ty| ty != Type::NONE) }))
            }
            (_, b"[") => Ok(Attr::array(&self.list("[", "]", Parser::attr)?)),
            (_, b"{") => Ok(self.optional_dictionary()?.to_attr()),
            (_, b"loc") => Ok(self.location()?.to_attr()),
            _ if KEYWORDS.iter().any(|keyword| self.at(keyword)) => self.keyword_attr(ty),
            _ if self.at_type() => self.ty().map(Attr::of_type),
            _ => Err(self.expected("an attribute value")),
        }
    }

    fn number_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let literal = self.literal()?;
        literal.to_attr(self.trailing_type(ty)?.unwrap_or(if literal.is_float() { Type::F64 } else { Type::I64 }))
    }

    fn keyword_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        match self.keyword()? {
            word @ ("true" | "false") => Ok(Attr::bool(word == "true")),
            "affine_map" => self.angled(Parser::affine_map).map(Attr::affine_map),
            "affine_set" => Ok(Attr::new(AttrKind::IntegerSet(self.angled(Parser::integer_set)?))),
            "dense" => self.dense_elements(ty),
            "dense_resource" => self.resource_elements(ty),
            "sparse" => self.sparse_elements(ty),
            "array" => self.angled(Parser::dense_array_body),
            "strided" => self.angled(Parser::strided_body),
            "distinct" => self.distinct_body(),
            _ => Ok(Attr::unit()),
        }
    }

    fn symbol_ref(&mut self) -> Result<Attr> {
        let (root, mut nested) = (self.symbol_name()?, Vec::new());
        while self.at(":") && super::lex(self.text, self.token.end()).text == b":" {
            self.expect_all(&[":", ":"])?;
            nested.push(self.symbol_name()?);
        }
        Ok(Attr::new(AttrKind::Symbol { root, nested: &nested }))
    }

    fn dense_array_body(&mut self) -> Result<Attr> {
        let element = self.ty()?;
        let supported = element.bit_width().is_some_and(|width| width == 1 || (width % 8 == 0 && width <= 64));
        ensure!(
            supported,
            "the elements of a dense array must be integers or floats of 1 bit or of up to 8 whole bytes, not '{element}'"
        );
        let values = if self.eat(":") { self.separated(|p| p.dense_array_item(element))? } else { Vec::new() };
        Ok(Attr::dense_array(element, &values))
    }

    fn dense_array_item(&mut self, element: Type) -> Result<i64> {
        if element == Type::I1 && self.at_number() {
            return Err(self.error("expected 'true' or 'false' values for i1 type"));
        }
        Ok(self.literal()?.to_bit_pattern(element)?.to_i64().expect("at most 64 bits"))
    }

    /// `[1, 2]` as a dense array.
    #[doc(hidden)]
    pub fn stripped_dense_array(&mut self, element: Type) -> Result<Attr> {
        if self.token.kind == TokenKind::Hash {
            return self.attr();
        }
        Ok(Attr::dense_array(element, &self.list("[", "]", |p| p.dense_array_item(element))?))
    }

    fn strided_body(&mut self) -> Result<Attr> {
        let value = |p: &mut Self| if p.eat("?") { Ok(DYNAMIC) } else { p.integer() };
        let strides = self.list("[", "]", value)?;
        let offset = if self.eat(",") { self.expect_all(&["offset", ":"]).and_then(|()| value(self))? } else { 0 };
        Ok(Attr::new(AttrKind::Strided { strides: &strides, offset }))
    }

    fn distinct_body(&mut self) -> Result<Attr> {
        self.only_in_order()?;
        let id = self.between("[", "]", Parser::integer)?;
        let referenced = self.angled(|p| if p.at(">") { Ok(Attr::unit()) } else { p.attr() })?;
        let attr = *self.distinct.entry(id).or_insert_with(|| Attr::distinct(referenced));
        let same = matches!(*attr.kind(), AttrKind::Distinct { referenced: first, .. } if first == referenced);
        ensure!(same, "referenced attribute does not match previous definition: {attr}");
        Ok(attr)
    }

    fn extended_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        if self.at_alias() {
            let alias = self.advance();
            let Some(&attr) = self.aliases.attrs.get(alias.text) else {
                bail!("undefined attribute alias '{}'", alias.as_str())
            };
            return Ok(attr);
        }
        match self.dialect_item()? {
            DialectItem::Opaque { dialect, text } => Ok(Attr::new(AttrKind::Opaque {
                dialect,
                text,
                ty: self.trailing_type(ty)?.filter(|&ty| ty != Type::NONE),
            })),
            DialectItem::Registered { dialect, mnemonic, wrapped } => {
                let Some(def) = self.context.attr_def(dialect, mnemonic) else {
                    let known = self
                        .context
                        .dialect(dialect)
                        .into_iter()
                        .flat_map(|dialect| dialect.attrs)
                        .map(|def| def.mnemonic);
                    bail!("unknown attribute '{mnemonic}' in dialect '{dialect}'{}", suggestion(mnemonic, known))
                };
                let attr = (def.parse)(self)?;
                if wrapped { self.expect(">").map(|()| attr) } else { Ok(attr) }
            }
        }
    }

    /// An attribute of `def`, with or without its `#dialect.mnemonic`.
    #[doc(hidden)]
    pub fn stripped_attr(&mut self, def: &AttrDef) -> Result<Attr> {
        let loc = self.loc();
        if self.token.kind == TokenKind::Hash {
            self.attr()
        } else {
            self.nested(def.parse).map_err(|error| error.or_at(loc))
        }
    }

    /// `{name = value, ...}`, or nothing.
    #[doc(hidden)]
    #[inline]
    pub fn optional_dictionary(&mut self) -> Result<Dictionary> {
        if self.at("{") { Ok(self.dictionary_entries()?.into_iter().collect()) } else { Ok(Dictionary::EMPTY) }
    }

    pub(super) fn dictionary_entries(&mut self) -> Result<Vec<(Name, Attr)>> {
        let mut seen = foldhash::HashSet::default();
        self.list("{", "}", |p| {
            if !p.at_keyword() && !p.at_string() {
                return Err(p.expected("an attribute name"));
            }
            let (loc, name) = (p.loc(), p.keyword_or_string()?);
            if name == "" || !seen.insert(name) {
                let message = if name == "" {
                    "expected valid attribute name".into()
                } else {
                    format!("duplicate key '{name}' in dictionary attribute")
                };
                return Err(Diagnostic::error(loc, message));
            }
            Ok((name, if p.eat("=") { p.attr()? } else { Attr::unit() }))
        })
    }
}

use foldhash::HashMap;

use super::lexer::{Kind, decimal};
use super::names::Scope;
use super::{Reader, Result, error};
use crate::{FloatKind, Ident, StructDefinition, Type, TypeKind};

const MAX_INT_WIDTH: u64 = 1 << 23;
const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;
/// A name for a type other than a struct is spelled out at each use, so a chain of them could double at each step.
const MAX_ALIAS_TEXT: usize = 4096;

#[derive(Default)]
pub(super) struct Types<'a> {
    /// The types that are one token.
    by_token: HashMap<&'a [u8], Type>,
    aliases: HashMap<Ident, Type>,
    bodies: HashMap<Type, Type>,
    pub scope: Scope<'a>,
}

fn primitive(word: &[u8]) -> Option<TypeKind> {
    Some(match word {
        b"void" => TypeKind::Void,
        b"label" => TypeKind::Label,
        b"metadata" => TypeKind::Metadata,
        b"token" => TypeKind::Token,
        b"x86_amx" => TypeKind::X86Amx,
        b"ptr" => TypeKind::Pointer(0),
        [b'i', digits @ ..] => TypeKind::Int(decimal(digits).filter(|bits| (1..=MAX_INT_WIDTH).contains(bits))? as u32),
        _ => TypeKind::Float(FloatKind::from_bytes(word)?),
    })
}

pub(super) fn pointer(space: u32) -> Type {
    if space == 0 { Type::ptr() } else { Type::new(TypeKind::Pointer(space)) }
}

/// `element`, in a vector if `shape` is one.
pub(super) fn shaped_like(shape: Type, element: Type) -> Type {
    match *shape.kind() {
        TypeKind::Vector { len, scalable, .. } => Type::new(TypeKind::Vector { len, scalable, element }),
        _ => element,
    }
}

impl Reader<'_> {
    pub(super) fn at_type(&self) -> bool {
        match self.token.kind {
            Kind::Word => primitive(self.token.text).is_some() || self.at_word("target"),
            kind => matches!(kind, Kind::Local | Kind::Punct(b'[' | b'<' | b'{')),
        }
    }

    /// Any type, even `void` or a function's.
    pub(super) fn any_type(&mut self) -> Result<Type> {
        let mut ty = match self.token.text {
            b"ptr" => {
                self.advance();
                pointer(self.address_space()?.unwrap_or(0))
            }
            b"i32" => self.then(Type::i32()),
            b"i64" => self.then(Type::i64()),
            text => match self.types.by_token.get(text) {
                Some(&ty) => self.then(ty),
                None => self.nested(Self::uncached_type)?,
            },
        };
        loop {
            ty = match self.token.kind {
                Kind::Punct(b'(') if !matches!(ty.kind(), TypeKind::Function { .. }) => {
                    self.nested(|r| r.function_type(ty))?
                }
                Kind::Punct(b'*') => self.then(Type::ptr()),
                Kind::Word if self.at_word("addrspace") => {
                    let space = self.address_space()?.unwrap_or(0);
                    self.expect(b'*').map(|()| pointer(space))?
                }
                _ => return Ok(ty),
            }
        }
    }

    /// The type of a value.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let (offset, ty) = (self.token.offset, self.any_type()?);
        match ty.kind() {
            TypeKind::Void | TypeKind::Function { .. } => Err(error(offset, format!("no value has type {ty}"))),
            _ => Ok(ty),
        }
    }

    #[inline]
    fn then(&mut self, ty: Type) -> Type {
        self.advance();
        ty
    }

    fn uncached_type(&mut self) -> Result<Type> {
        let token = self.token;
        let ty = match token.kind {
            Kind::Punct(b'[' | b'<' | b'{') => return self.aggregate_type(),
            Kind::Word if self.at_word("target") => return self.target_type(),
            Kind::Local => {
                let name = self.ident(token);
                self.types.scope.mention(&name, token);
                self.types.aliases.get(&name).copied().unwrap_or_else(|| Type::new(TypeKind::Named(name)))
            }
            _ => Type::new(primitive(token.text).ok_or_else(|| self.expected("a type"))?),
        };
        self.types.by_token.insert(token.text, ty);
        Ok(self.then(ty))
    }

    fn aggregate_type(&mut self) -> Result<Type> {
        let opening = self.advance();
        let is_angled = opening.text == b"<";
        if opening.text == b"{" || is_angled && self.eat(b'{') {
            let mut fields = Vec::new();
            self.list(b'}', |r| r.ty().map(|field| fields.push(field)))?;
            if is_angled {
                self.expect(b'>')?;
            }
            return Ok(Type::new(TypeKind::Struct { fields, packed: is_angled }));
        }
        let scalable = is_angled && self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let len = self.unsigned()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(if is_angled { b'>' } else { b']' })?;
        match is_angled {
            false => Ok(Type::new(TypeKind::Array { len, element })),
            true if len == 0 => Err(error(opening.offset, "a vector needs at least one element")),
            true => Ok(Type::new(TypeKind::Vector { len, scalable, element })),
        }
    }

    fn target_type(&mut self) -> Result<Type> {
        self.advance();
        self.parenthesized(|r| {
            let (name, mut types, mut ints) = (r.string()?, Vec::new(), Vec::new());
            while r.eat(b',') {
                match r.token.kind == Kind::Int || !ints.is_empty() {
                    true => ints.push(r.unsigned()?),
                    false => types.push(r.any_type()?),
                }
            }
            Ok(Type::new(TypeKind::Target { name, types, ints }))
        })
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        let mut params = Vec::new();
        let variadic = self.parameters(|r| r.ty().map(|param| params.push(param)))?;
        Ok(Type::new(TypeKind::Function { result, params, variadic }))
    }

    /// Items in parentheses. Returns whether `...` follows them.
    pub(super) fn parameters(&mut self, mut item: impl FnMut(&mut Self) -> Result) -> Result<bool> {
        let mut variadic = false;
        self.expect(b'(')?;
        self.list(b')', |r| match r.token.kind {
            _ if variadic => Err(error(r.token.offset, "nothing may follow '...'")),
            Kind::Ellipsis => {
                variadic = r.advance_if(true);
                Ok(())
            }
            _ => item(r),
        })?;
        Ok(variadic)
    }

    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.parenthesized(|r| {
            let offset = r.token.offset;
            let space = match r.token.kind {
                Kind::String => match *r.string_bytes()? {
                    [letter @ (b'A' | b'G' | b'P')] => Some(r.layout_address_space(letter)),
                    ref name => r.named_address_space(name),
                },
                _ => Some(r.unsigned()?).filter(|&space| space <= MAX_ADDRESS_SPACE),
            };
            space.map(Some).ok_or_else(|| error(offset, "there is no such address space"))
        })
    }

    fn layout_entries(&self) -> impl Iterator<Item = &[u8]> {
        self.module.data_layout.iter().flat_map(|layout| layout.as_bytes().split(|&byte| byte == b'-'))
    }

    /// That of allocas (`A`), globals (`G`) or code (`P`).
    pub(super) fn layout_address_space(&self, letter: u8) -> u32 {
        let space = |entry: &[u8]| decimal(entry.strip_prefix(&[letter])?)?.try_into().ok();
        self.layout_entries().filter_map(space).last().unwrap_or(0)
    }

    /// The data layout names one as in `p2(global):32:8`.
    fn named_address_space(&self, name: &[u8]) -> Option<u32> {
        self.layout_entries().find_map(|entry| {
            let head = entry.strip_prefix(b"p")?.split(|&byte| byte == b':').next()?;
            let number = head.strip_suffix(b")")?.strip_suffix(name)?.strip_suffix(b"(")?;
            let digits = &number[number.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()..];
            decimal(digits).unwrap_or(0).try_into().ok()
        })
    }

    /// The literal struct behind a name, or else `ty`.
    pub(super) fn body_of(&self, ty: Type) -> Type {
        self.types.bodies.get(&ty).copied().unwrap_or(ty)
    }

    pub(super) fn type_definition(&mut self) -> Result {
        let token = self.advance();
        let name = self.ident(token);
        self.expect(b'=')?;
        self.expect_word("type")?;
        let body = if self.eat_word("opaque") { None } else { Some(self.any_type()?) };
        let was_used = self.types.scope.undefined.contains_key(&name);
        self.types.scope.define(&name, token)?;
        match body.filter(|body| !matches!(body.kind(), TypeKind::Struct { .. })) {
            Some(_) if was_used => return Err(error(token.offset, "only a struct may be used before its definition")),
            Some(other) if other.text().len() > MAX_ALIAS_TEXT => {
                return Err(error(token.offset, "this type is too long to have a name, unless it is a struct"));
            }
            Some(other) => _ = self.types.aliases.insert(name, other),
            None => {
                self.types.bodies.extend(body.map(|body| (Type::new(TypeKind::Named(name.clone())), body)));
                self.module.structs.push(StructDefinition { name, body });
            }
        }
        Ok(())
    }
}

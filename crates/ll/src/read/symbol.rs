//! Variables, aliases, comdats, and the headers of functions.

use super::lexer::{Kind, Spelling, Token};
use super::names::take_number;
use super::{Reader, Result, error, no_function};
use crate::{
    Alias, Attribute, Comdat, DllStorage, Function, Ident, Linkage, Name, Selection, Symbol, ThreadLocal, Type,
    TypeKind, UnnamedAddr, Variable, Visibility,
};

const SANITIZER_OPTIONS: [&str; 4] =
    ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"];

impl<'a> Reader<'a> {
    fn define_symbol(&mut self) -> Result<Ident> {
        let token = self.take(Kind::Global, "a name such as '@f'")?;
        let next = &mut self.next_symbol_number;
        let name = match token.spelling() {
            Spelling::Named(text) if !text.is_empty() => Ident::Named(self.names.get(text)),
            Spelling::Named(_) => Ident::Numbered(take_number(next, None, token.offset)?),
            Spelling::Numbered(number) => Ident::Numbered(take_number(next, Some(number), token.offset)?),
        };
        self.symbols.define(&name, token).map(|()| name)
    }

    /// The words from the linkage to the DLL storage.
    fn linkage(&mut self, symbol: &mut Symbol) {
        symbol.linkage = self.keyword(Linkage::from_bytes).unwrap_or_default();
        symbol.dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        symbol.visibility = if self.eat_word("default") { None } else { self.keyword(Visibility::from_bytes) };
        symbol.dll_storage = self.keyword(DllStorage::from_bytes);
    }

    fn thread_local(&mut self) -> Result<Option<ThreadLocal>> {
        let model = |word: &[u8]| ThreadLocal::from_bytes(&[b"thread_local(", word, b")"].concat());
        match self.eat_word("thread_local") {
            true if self.at(b'(') => self.parenthesized(|r| r.expect_keyword(model, "a TLS model")).map(Some),
            is_local => Ok(is_local.then_some(ThreadLocal::General)),
        }
    }

    /// One of the section, partition, comdat and alignment, if it comes next.
    fn placement(&mut self, symbol: &mut Symbol) -> Result<bool> {
        let token = self.token;
        if self.eat_word("section") {
            symbol.section = Some(self.string()?);
        } else if self.eat_word("partition") {
            symbol.partition = Some(self.string()?);
        } else if self.eat_word("align") {
            symbol.align = Some(self.alignment()?);
        } else if self.eat_word("comdat") {
            let (name, token) = match &symbol.name {
                _ if self.at(b'(') => self.parenthesized(Self::comdat_name)?,
                Ident::Named(name) => (name.clone(), token),
                Ident::Numbered(_) => return Err(error(token.offset, "a symbol with no name must name its comdat")),
            };
            self.comdats.mention(&Ident::Named(name.clone()), token);
            symbol.comdat = Some(name);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn comdat_name(&mut self) -> Result<(Name, Token<'a>)> {
        let token = self.take(Kind::Comdat, "a comdat such as '$f'")?;
        match self.ident(token) {
            Ident::Named(name) => Ok((name, token)),
            Ident::Numbered(_) => Err(error(token.offset, "a comdat needs a name, not a number")),
        }
    }

    pub(super) fn comdat_definition(&mut self) -> Result {
        let (name, token) = self.comdat_name()?;
        self.comdats.define(&Ident::Named(name.clone()), token)?;
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        let selection = self.expect_keyword(Selection::from_bytes, "a selection such as 'any'")?;
        self.module.comdats.push(Comdat { name, selection });
        Ok(())
    }

    pub(super) fn variable_or_alias(&mut self) -> Result {
        let mut symbol = Symbol::new(self.define_symbol()?);
        self.expect(b'=')?;
        let is_declaration = self.at_word("external") || self.at_word("extern_weak");
        self.linkage(&mut symbol);
        symbol.thread_local = self.thread_local()?;
        symbol.unnamed_addr = self.keyword(UnnamedAddr::from_bytes);
        if self.eat_word("alias") {
            return self.alias(symbol).map(|alias| self.module.aliases.push(alias));
        }
        if self.eat_word("ifunc") {
            return self.alias(symbol).map(|ifunc| self.module.ifuncs.push(ifunc));
        }
        symbol.address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let constant = self.eat_word("constant");
        if !constant && !self.eat_word("global") {
            return Err(self.expected("'global', 'constant', 'alias' or 'ifunc'"));
        }
        let ty = self.ty()?;
        let initializer = if is_declaration { None } else { Some(self.constant(ty)?) };
        let mut options = Vec::new();
        while self.eat(b',') {
            if self.token.kind == Kind::MetadataName {
                self.attachment()?;
            } else if self.eat_word("code_model") {
                options.push(("code_model".into(), Some(self.string()?)));
            } else if SANITIZER_OPTIONS.iter().any(|option| self.at_word(option)) {
                options.push((self.advance().text.into(), None));
            } else if !self.placement(&mut symbol)? {
                return Err(self.expected("a property of a variable"));
            }
        }
        symbol.attachments = self.take_attachments();
        let attributes = self.attributes_and_groups()?;
        let variable = Variable { symbol, ty, constant, externally_initialized, initializer, options, attributes };
        self.module.variables.push(variable);
        Ok(())
    }

    fn alias(&mut self, mut symbol: Symbol) -> Result<Alias> {
        let ty = self.any_type()?;
        self.expect(b',')?;
        let target = if self.at_type() { self.typed_constant()? } else { self.expression()? };
        while self.eat(b',') {
            if self.token.kind == Kind::MetadataName {
                self.attachment()?;
            } else {
                self.expect_word("partition")?;
                symbol.partition = Some(self.string()?);
            }
        }
        symbol.attachments = self.take_attachments();
        Ok(Alias { symbol, ty, target })
    }

    pub(super) fn function(&mut self) -> Result {
        let is_definition = self.advance().text == b"define";
        while !is_definition && self.token.kind == Kind::MetadataName {
            self.attachment()?;
        }
        self.begin_function();
        let mut symbol = Symbol::new(Ident::Numbered(0));
        self.linkage(&mut symbol);
        self.function.convention = self.convention()?;
        self.function.attributes.result = self.attributes()?;
        let result = self.any_type()?;
        symbol.name = self.define_symbol()?;
        self.signature(result, is_definition)?;
        symbol.unnamed_addr = self.keyword(UnnamedAddr::from_bytes);
        symbol.address_space = self.address_space()?.unwrap_or(self.module.program_address_space);
        self.function.attributes.function = self.attributes_and_groups()?;
        self.function.attributes.function.retain(|attribute| match attribute {
            Attribute::Int(name, align) if name.as_bytes() == b"align" => {
                symbol.align = Some(*align);
                false
            }
            _ => true,
        });
        while self.placement(&mut symbol)? {}
        self.function.garbage_collector = self.eat_word("gc").then(|| self.string()).transpose()?;
        let mut constant_after = |word| self.eat_word(word).then(|| self.typed_constant()).transpose();
        let constants = (constant_after("prefix")?, constant_after("prologue")?, constant_after("personality")?);
        (self.function.prefix, self.function.prologue, self.function.personality) = constants;
        while is_definition && self.token.kind == Kind::MetadataName {
            self.attachment()?;
        }
        symbol.attachments = self.take_attachments();
        self.function.symbol = symbol;
        if is_definition {
            self.body()?;
        }
        self.end_function()?;
        let function: Function = std::mem::replace(&mut self.function, no_function());
        self.module.functions.push(function);
        Ok(())
    }

    fn signature(&mut self, result: Type, is_definition: bool) -> Result {
        let (mut params, mut has_names) = (Vec::new(), is_definition);
        let variadic = self.parameters(|r| {
            let (ty, attributes) = (r.ty()?, r.attributes()?);
            let name = (r.token.kind == Kind::Local).then(|| r.advance());
            has_names |= name.is_some();
            let param = r.define_local(name, ty)?;
            params.push(ty);
            r.function.params.push(param);
            r.function.attributes.params.push(attributes);
            Ok(())
        })?;
        if !has_names {
            self.function.params.clear();
        }
        self.function.ty = Type::new(TypeKind::Function { result, params, variadic });
        Ok(())
    }
}

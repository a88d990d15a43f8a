//! A whole file: its ops, alias definitions and resources.

use std::ops::Range;
use std::sync::Arc;

use super::elements::hex_bytes;
use super::lexer::TokenKind;
use crate::builtin::{self, Module};
use crate::context::{Resource, ResourceValue};
use crate::{
    Body, Context, Diagnostic, FileRange, Loc, LocKind, Name, Parser, Point, Result, Source, bail, ensure,
    with_deep_stack,
};

/// Reads a file as a module, putting one around its ops if need be. It is not yet verified.
pub fn parse(context: &Context, source: &Arc<Source>) -> Result<Body> {
    parse_range(context, source, 0..source.text().len())
}

/// As [`parse`], for a part of the file.
pub fn parse_range(context: &Context, source: &Arc<Source>, range: Range<usize>) -> Result<Body> {
    let (base, text) = (context.load(source)?, &source.text()[..range.end]);
    check_encoding(text).map_err(|error| error.or_at(Loc::at_offset(base)))?;
    let mut parser = Parser::new(context, text, base, range.start);
    with_deep_stack(|| parser.file(source.name()))
}

fn check_encoding(text: &[u8]) -> Result {
    match text {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => bail!("the file is in UTF-16; save it as UTF-8"),
        _ => Ok(()),
    }
}

impl Parser<'_> {
    fn file(&mut self, name: Name) -> Result<Body> {
        let mut b = self.builder(Loc::new(LocKind::File(FileRange { file: name, start: (0, 0), end: (0, 0) })));
        let module = builtin::module(&mut b);
        let block = b.append_block(module.body, &[]);
        self.point = Point::End(block);
        loop {
            let loc = self.loc();
            match self.token.kind {
                TokenKind::End => break,
                TokenKind::Hash | TokenKind::Bang => self.nested(Parser::alias_definition),
                _ if self.at("{-#") => self.nested(Parser::resources),
                _ if self.token.kind == TokenKind::Word || self.at_string() || self.at_operand() => {
                    self.nested(Parser::op)
                }
                _ => Err(self.error("expected an operation name")),
            }
            .map_err(|error| error.or_at(loc))?;
        }
        self.check_blocks_defined()?;
        self.check_all_defined()?;
        self.resolve_deferred_locations()?;
        if let Some(error) = self.malformed.take() {
            return Err(error);
        }
        let mut ir = std::mem::take(&mut self.ir);
        let only = ir.first_op(block).filter(|&op| ir.next_op(op).is_none() && ir.is::<Module>(op));
        Ok(match only {
            Some(stub) => ir.take_inner(stub),
            None => ir,
        })
    }

    fn alias_definition(&mut self) -> Result {
        let name = self.advance();
        ensure!(!name.text.contains(&b'.'), "alias names with a '.' are reserved for dialect-defined names");
        self.expect("=")?;
        let is_new = if name.kind == TokenKind::Hash {
            let attr = self.attr()?;
            Arc::make_mut(&mut self.aliases).attrs.insert(name.text, attr).is_none()
        } else {
            let ty = self.ty()?;
            Arc::make_mut(&mut self.aliases).types.insert(name.text, ty).is_none()
        };
        ensure!(is_new, "redefinition of alias '{}'", name.as_str());
        Ok(())
    }

    fn resources(&mut self) -> Result {
        let sections = self.list("{-#", "#-}", |p| {
            let is_external = p.at("external_resources");
            if !is_external && !p.at("dialect_resources") {
                return Err(p.error("expected 'dialect_resources' or 'external_resources' in the file's metadata"));
            }
            p.advance();
            p.expect(":")?;
            p.list("{", "}", |p| {
                if !is_external && !p.at("builtin") {
                    return Err(p.error("expected 'builtin', the only dialect that has resources"));
                }
                let group = Some(Name::new(p.keyword()?)).filter(|_| is_external);
                p.expect(":")?;
                p.list("{", "}", |p| p.resource(group))
            })
        })?;
        self.context.resources().extend(sections.into_iter().flatten().flatten());
        Ok(())
    }

    fn resource(&mut self, group: Option<Name>) -> Result<Resource> {
        let key = self.keyword_or_string()?;
        self.expect(":")?;
        let (loc, token) = (self.loc(), self.advance());
        let value = match token.text {
            b"true" | b"false" if group.is_some() => ResourceValue::Bool(token.text == b"true"),
            [b'"', b'0', b'x', ..] if token.kind == TokenKind::String => {
                let mut blob = hex_bytes(&token.unescaped()).map_err(|error| error.or_at(loc))?;
                let alignment = blob.first_chunk().map(|&bytes| u32::from_le_bytes(bytes));
                let Some(alignment) = alignment.filter(|alignment| alignment.count_ones() <= 1) else {
                    return Err(Diagnostic::error(
                        loc,
                        format!("the blob for '{key}' must start with its alignment, a power of 2 in 4 bytes"),
                    ));
                };
                blob.drain(..4);
                ResourceValue::Blob { alignment, data: Arc::new(blob.into()) }
            }
            _ if group.is_some() && token.kind == TokenKind::String => {
                ResourceValue::Text(Name::new(token.unescaped()))
            }
            _ => return Err(Diagnostic::error(loc, format!("expected hex string blob for key '{key}'"))),
        };
        Ok(Resource { group, key, value })
    }
}

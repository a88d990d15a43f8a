//! `loc(...)`.

use foldhash::HashMap;

use super::check_extent;
use super::lexer::TokenKind;
use crate::{Attr, Diagnostic, FileRange, Loc, LocKind, Name, Parser, Result};

impl Parser<'_> {
    pub(super) fn location(&mut self) -> Result<Loc> {
        self.expect("loc")?;
        self.between("(", ")", Parser::location_body)
    }

    /// The location after an op or an argument, which may be an alias that is defined later.
    #[doc(hidden)]
    #[inline]
    pub fn optional_location(&mut self) -> Result<Option<Loc>> {
        if self.eat("loc") { self.trailing_location().map(Some) } else { Ok(None) }
    }

    #[inline(never)]
    fn trailing_location(&mut self) -> Result<Loc> {
        self.between("(", ")", |p| {
            if p.token.kind != TokenKind::Hash || !p.at_alias() || p.aliases.attrs.contains_key(p.token.text) {
                return p.location_body();
            }
            let stand_in = p.loc();
            let alias = p.advance().text;
            p.deferred_locs.push((stand_in, alias));
            Ok(stand_in)
        })
    }

    pub(super) fn resolve_deferred_locations(&mut self) -> Result {
        let mut resolved = HashMap::default();
        for &(stand_in, alias) in &self.deferred_locs {
            let attr = self
                .aliases
                .attrs
                .get(alias)
                .ok_or_else(|| Diagnostic::error(stand_in, "operation location alias was never defined"))?;
            resolved.insert(stand_in, as_location(*attr, stand_in)?);
        }
        if !resolved.is_empty() {
            self.ir.map_locs(&|loc| resolved.get(&loc).copied().unwrap_or(loc));
        }
        Ok(())
    }

    fn location_body(&mut self) -> Result<Loc> {
        let start = self.loc();
        let kind = self.token.kind;
        let loc = self.nested(|p| match kind {
            TokenKind::Hash => as_location(p.attr()?, start),
            TokenKind::String => p.string().and_then(|name| p.named_location(name)),
            _ if p.eat("unknown") => Ok(Loc::UNKNOWN),
            _ if p.eat("callsite") => p.between("(", ")", |p| {
                let callee = p.location_body()?;
                p.expect("at")?;
                Ok(Loc::new(LocKind::CallSite { callee, caller: p.location_body()? }))
            }),
            _ if p.eat("fused") => {
                let metadata = p.at("<").then(|| p.angled(Parser::attr)).transpose()?;
                Ok(Loc::fused(&p.list("[", "]", Parser::location_body)?, metadata))
            }
            _ => Err(p.expected("a location")),
        })?;
        loc.stored().map_or(Ok(()), |attr| check_extent(attr.extent(), start)).map(|()| loc)
    }

    fn named_location(&mut self, name: Name) -> Result<Loc> {
        if !self.eat(":") {
            let child = if self.at("(") { self.between("(", ")", Parser::location_body)? } else { Loc::UNKNOWN };
            return Ok(Loc::new(LocKind::Named { name, child }));
        }
        let start = (self.integer()?, if self.eat(":") { self.integer()? } else { 0 });
        let mut end = start;
        if self.eat("to") {
            end.0 = if self.at(":") { start.0 } else { self.integer()? };
            self.expect(":")?;
            end.1 = self.integer()?;
        }
        Ok(Loc::new(LocKind::File(FileRange { file: name, start, end })))
    }
}

fn as_location(attr: Attr, at: Loc) -> Result<Loc> {
    attr.as_loc().ok_or_else(|| Diagnostic::error(at, format!("expected a location, but found {attr}")))
}

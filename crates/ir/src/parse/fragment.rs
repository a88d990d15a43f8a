//! One attribute or type on its own, as bytecode holds those that have no binary form.

use foldhash::HashMap;

use super::check_extent;
use super::lexer::TokenKind;
use crate::{Attr, Context, Loc, Parser, Result, Type, ensure};

/// Reads `text` as one attribute, in which `distinct[N]` is `distinct[&N]` if that is given. An error has no place.
pub fn parse_attr(context: &Context, text: &[u8], distinct: HashMap<u64, Attr>) -> Result<Attr> {
    whole(Parser { distinct, ..Parser::new(context, text, 0, 0) }, Parser::attr)
}

/// Reads `text` as one type. An error has no place.
pub fn parse_type(context: &Context, text: &[u8]) -> Result<Type> {
    whole(Parser::new(context, text, 0, 0), Parser::ty)
}

fn whole<'a, T>(mut p: Parser<'a>, read: fn(&mut Parser<'a>) -> Result<T>) -> Result<T> {
    let item = read(&mut p).map_err(|error| crate::Diagnostic::unplaced(error.message))?;
    ensure!(p.token.kind == TokenKind::End && p.deferred_locs.is_empty(), "there is more than one attribute or type");
    Ok(item)
}

impl Attr {
    /// Fails if it is deeper or larger than text may make it.
    #[doc(hidden)]
    pub fn check_limits(self, loc: Loc) -> Result {
        check_extent(self.extent(), loc)
    }
}

impl Type {
    /// Fails if it is deeper or larger than text may make it.
    #[doc(hidden)]
    pub fn check_limits(self, loc: Loc) -> Result {
        check_extent(self.extent(), loc)
    }
}

//! Reading and writing the same IR in another syntax.

use crate::decl::Syntax;
use crate::{Attr, Draft, OpKind, Parser, Printer, Result, Type};

/// Departures from the usual syntax. A [`Context`](crate::Context) has at most one.
pub trait Notation: Send + Sync {
    /// The op that `name` stands for, if that is not the usual one. The parser is just past the name.
    fn op_named(&self, _name: &str, _: &Parser<'_>) -> Result<Option<OpKind>> {
        Ok(None)
    }

    fn spelling(&self, kind: OpKind) -> Spelling {
        Spelling::usual(kind)
    }

    /// Adjusts an op once all of its text is read.
    fn complete(&self, _: &mut Draft) {}

    /// Reads the type ahead, or leaves it to the usual syntax. The commonest scalars never get here.
    fn parse_type(&self, _: &mut Parser<'_>) -> Option<Result<Type>> {
        None
    }

    /// Reads the attribute ahead, or leaves it to the usual syntax.
    fn parse_attr(&self, _: &mut Parser<'_>) -> Option<Result<Attr>> {
        None
    }

    /// Writes `ty`, or returns false to leave it to the usual syntax.
    fn print_type(&self, ty: Type, p: &mut Printer<'_>) -> bool;
}

/// How a notation writes one kind of op. In generic form, its properties go among its other attributes.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub name: &'static str,
    pub generic_name: &'static str,
    pub syntax: Syntax,
    /// Another notation for the types in this op, apart from those in its attributes.
    pub types: Option<&'static dyn Notation>,
}

impl Spelling {
    pub fn usual(kind: OpKind) -> Spelling {
        Spelling { name: kind.name, generic_name: kind.name, syntax: kind.syntax, types: None }
    }
}

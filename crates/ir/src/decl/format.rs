//! Custom syntax, compiled from MLIR's declarative format language when the op is declared.

use crate::{Draft, Field, Op, Parser, Printer, Result};

#[derive(Clone, Copy)]
pub enum Syntax {
    /// Only the generic form.
    Generic,
    Format(&'static [Step]),
    Handwritten {
        parse: fn(&mut Parser<'_>, &mut Draft) -> Result,
        print: fn(Op, &mut Printer<'_>),
    },
}

/// One step of a format. Spacing is already worked out.
pub struct Step {
    pub space_before: bool,
    pub element: Element,
}

#[repr(u8)]
pub enum Element {
    /// A keyword or punctuation.
    Literal(&'static str),
    /// As a literal, of one character.
    Mark(u8),
    /// The one value of an operand field.
    Operand(u8),
    /// For a space by itself.
    Nothing,
    Newline,
    /// `elided` has a bit for each property that the format shows elsewhere.
    AttrDict {
        keyword: bool,
        elided: u64,
    },
    Field(Field),
    /// A property, with its `#dialect.mnemonic`.
    QualifiedProp(u8),
    Types {
        of: Field,
        qualified: bool,
    },
    FunctionalType(Field, Field),
    /// Sets a flag that is shown only by the presence of its group.
    SetFlag(u8),
    Optional {
        anchors: &'static [Field],
        then: &'static [Step],
        otherwise: &'static [Step],
    },
    Custom(&'static Directive, &'static [Field]),
}

/// A hand-written piece of a format: `custom<Name>(...)` refers to `const NAME: Directive`.
///
/// Both functions get the fields in the parentheses; `$x` and `type($x)` give the same field.
pub struct Directive {
    /// Reads the piece into the draft.
    pub parse: fn(&mut Parser<'_>, &mut Draft, &[Field]) -> Result,
    /// Writes the piece.
    pub print: fn(Op, &mut Printer<'_>, &[Field]),
}

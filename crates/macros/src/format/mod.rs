//! Compiling MLIR's declarative format language to a table.

mod emit;
mod read;

use proc_macro2::TokenStream;
use syn::{Error, LitStr, Result};

use crate::declaration::Shape;
use crate::fields::{Field, Role};

/// What a variable or directive refers to.
#[derive(Clone, Copy)]
enum Target<'a> {
    Field(&'a Field),
    Operands,
    Results,
}

enum Node<'a> {
    /// The text between backquotes.
    Literal(String),
    AttrDict {
        keyword: bool,
    },
    Variable {
        target: Target<'a>,
        qualified: bool,
    },
    Types {
        target: Target<'a>,
        qualified: bool,
    },
    FunctionalType(Target<'a>, Target<'a>),
    Custom(String, Vec<Target<'a>>),
    Optional {
        anchor: usize,
        then: Vec<Node<'a>>,
        otherwise: Vec<Node<'a>>,
    },
}

impl Target<'_> {
    fn covers(self, field: &Field) -> bool {
        match self {
            Target::Field(own) => own.ident == field.ident,
            Target::Operands => field.role == Role::Operand,
            Target::Results => field.role == Role::Result,
        }
    }
}

/// What the text of an op gives.
#[derive(Default)]
struct Shown<'a> {
    values: Vec<Target<'a>>,
    types: Vec<Target<'a>>,
    attr_dicts: usize,
}

impl Shown<'_> {
    fn has(&self, field: &Field) -> bool {
        self.values.iter().any(|target| target.covers(field))
    }

    /// Whether the parser can work out the type of `field`. Each step through another field takes one of `fuel`.
    fn has_type(&self, shape: &Shape, field: &Field, fuel: usize) -> bool {
        let is_known = |source| {
            let source = shape.known(source);
            source.role == Role::Prop || (fuel > 0 && self.has_type(shape, source, fuel - 1))
        };
        let is_alike = |other: &&Field| {
            other.ident == field.ident || (field.variable.is_some() && other.variable == field.variable)
        };
        shape.fields.iter().filter(is_alike).any(|other| {
            other.exact.is_some()
                || self.types.iter().any(|target| target.covers(other))
                || other.derivation.as_ref().is_some_and(|(_, sources)| sources.iter().all(is_known))
        })
    }

    /// What the format lacks for `field`, if anything.
    fn lack(&self, shape: &Shape, field: &Field) -> Option<String> {
        let name = &field.ident;
        match field.role {
            Role::Operand | Role::Region | Role::Successor if !self.has(field) => Some(format!("it needs `${name}`")),
            Role::Operand | Role::Result if !self.has_type(shape, field, 3) => Some(format!(
                "it needs `type(${name})`, since no type variable or #[ty(...)] gives that type from the others"
            )),
            _ => None,
        }
    }
}

/// The table for the format that `pieces` make up.
pub fn compile(ir: &TokenStream, shape: &Shape, pieces: &[LitStr]) -> Result<TokenStream> {
    let (nodes, shown) = read::read(shape, pieces)?;
    let lacks_attrs = (shown.attr_dicts == 0).then(|| "it needs `attr-dict`".to_owned());
    if let Some(lack) = lacks_attrs.or_else(|| shape.fields.iter().find_map(|field| shown.lack(shape, field))) {
        return Err(Error::new(pieces[0].span(), format!("the format of `{}` is not whole: {lack}", shape.ident)));
    }
    let props = shape.with_role(Role::Prop).filter(|field| shown.has(field)).map(|field| field.index);
    let edge_segments = shape.fields.iter().filter_map(|field| field.passes.get(1)).map(|name| shape.known(name).index);
    let elided = props.chain(edge_segments).chain(shape.segments()).fold(0, |mask, index| mask | 1 << index);
    Ok(emit::table(ir, &nodes, elided, pieces[0].span()))
}

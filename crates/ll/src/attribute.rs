use crate::{Name, Type};

/// An attribute of a function, a call, a parameter or a variable.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Attribute {
    /// `nounwind`.
    Flag(Name),
    /// `dereferenceable(8)` or `align 8`.
    Int(Name, u64),
    /// `byval(i32)`.
    Type(Name, Type),
    /// `memory(argmem: read)`, with the text between the parentheses.
    Arguments(Name, Name),
    /// `"key"="value"`. The value may be empty.
    String(Name, Name),
}

/// The attributes of a function or a call.
#[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
pub struct Attributes {
    pub function: Vec<Attribute>,
    pub result: Vec<Attribute>,
    /// It may be shorter than the list of parameters.
    pub params: Vec<Vec<Attribute>>,
}

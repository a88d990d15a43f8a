use crate::{Constant, Name, Value};

/// A position in [`Module::nodes`](crate::Module::nodes).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct NodeId(pub u32);

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Metadata {
    Null,
    /// `!"text"`, or `"text"` as a field of a specialised node.
    String(Name),
    Constant(Constant),
    /// A value of the function in which it is used.
    Value(Value),
    Node(NodeId),
    /// A node that is written in place, as `!DIExpression(...)` is.
    Inline(Box<Node>),
    /// A number, a keyword or flags in a specialised node, as written.
    Word(Name),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Node {
    /// `!{...}`.
    Tuple { distinct: bool, items: Vec<Metadata> },
    /// `!DIFile(filename: ...)`. The label of a field is empty where the node has none.
    Specialized { distinct: bool, kind: Name, fields: Vec<(Name, Metadata)> },
}

/// `!kind !node` on an instruction or a symbol.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Attachment {
    pub kind: Name,
    pub node: NodeId,
}

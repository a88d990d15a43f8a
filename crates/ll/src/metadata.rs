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

impl Node {
    pub const EMPTY: Node = Node::Tuple { distinct: false, items: Vec::new() };

    pub(crate) fn distinct_mut(&mut self) -> &mut bool {
        let (Node::Tuple { distinct, .. } | Node::Specialized { distinct, .. }) = self;
        distinct
    }

    /// The items, or the values of the fields.
    pub(crate) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Metadata> {
        let (items, fields): (&mut [_], &mut [_]) = match self {
            Node::Tuple { items, .. } => (items, &mut []),
            Node::Specialized { fields, .. } => (&mut [], fields),
        };
        items.iter_mut().chain(fields.iter_mut().map(|field| &mut field.1))
    }
}

/// `!kind !node` on an instruction or a symbol.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Attachment {
    pub kind: Name,
    pub node: NodeId,
}

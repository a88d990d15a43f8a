use crate::{
    Attachment, Attribute, Constant, DllStorage, Function, Ident, Linkage, Name, Node, NodeId, Selection, ThreadLocal,
    Type, UnnamedAddr, Visibility,
};

/// A file of LLVM IR.
#[derive(Clone, Default, Debug)]
pub struct Module {
    pub source_filename: Option<Name>,
    pub data_layout: Option<Name>,
    /// The address space of a function or a callee that names none.
    pub program_address_space: u32,
    pub triple: Option<Name>,
    /// The lines of `module asm`.
    pub asm: Vec<Name>,
    pub structs: Vec<StructDefinition>,
    pub comdats: Vec<Comdat>,
    pub variables: Vec<Variable>,
    pub aliases: Vec<Alias>,
    /// Functions whose `target` picks their code at load time.
    pub ifuncs: Vec<Alias>,
    pub functions: Vec<Function>,
    pub named_metadata: Vec<(Name, Vec<NodeId>)>,
    pub nodes: Vec<Node>,
    /// The entries of a ThinLTO summary, as written.
    pub summary: Vec<Name>,
}

impl Module {
    pub fn add_node(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Adds `node` to the list `!name`, which is made if need be.
    pub fn add_named_metadata(&mut self, name: &str, node: NodeId) {
        match self.named_metadata.iter_mut().find(|list| list.0.as_bytes() == name.as_bytes()) {
            Some(list) => list.1.push(node),
            None => self.named_metadata.push((name.into(), vec![node])),
        }
    }
}

#[derive(Clone, Debug)]
pub struct StructDefinition {
    pub name: Ident,
    /// A literal struct type; `None` if it is opaque.
    pub body: Option<Type>,
}

#[derive(Clone, Debug)]
pub struct Comdat {
    pub name: Name,
    pub selection: Selection,
}

/// What variables, functions and aliases have in common.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: Ident,
    pub linkage: Linkage,
    pub dso_local: bool,
    pub visibility: Option<Visibility>,
    pub dll_storage: Option<DllStorage>,
    pub thread_local: Option<ThreadLocal>,
    pub unnamed_addr: Option<UnnamedAddr>,
    pub address_space: u32,
    pub section: Option<Name>,
    pub partition: Option<Name>,
    pub comdat: Option<Name>,
    pub align: Option<u64>,
    pub attachments: Vec<Attachment>,
}

impl Symbol {
    /// An external symbol.
    pub fn new(name: Ident) -> Symbol {
        Symbol {
            name,
            linkage: Linkage::External,
            dso_local: false,
            visibility: None,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            address_space: 0,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attachments: Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub symbol: Symbol,
    pub ty: Type,
    pub constant: bool,
    pub externally_initialized: bool,
    /// `None` for a declaration.
    pub initializer: Option<Constant>,
    /// What follows the section, such as `code_model "large"` or `no_sanitize_address`.
    pub options: Vec<(Name, Option<Name>)>,
    pub attributes: Vec<Attribute>,
}

impl Variable {
    pub fn new(symbol: Symbol, ty: Type, initializer: Option<Constant>) -> Variable {
        Variable {
            symbol,
            ty,
            constant: false,
            externally_initialized: false,
            initializer,
            options: Vec::new(),
            attributes: Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub symbol: Symbol,
    pub ty: Type,
    pub target: Constant,
}

//! Functions, and the values that each one owns.

use std::num::NonZeroU32;

use crate::{Attributes, CallingConv, Constant, Instruction, Metadata, Name, Symbol, Type};

/// A parameter, a result, a block or a use of a constant, within one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Value(NonZeroU32);

impl Value {
    /// Its position among the function's values, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Debug)]
pub enum ValueKind {
    /// A parameter, a result or a block. The writer numbers those that have no name.
    Local(Option<Name>),
    Constant(Constant),
    Metadata(Box<Metadata>),
    InlineAsm(Box<InlineAsm>),
}

#[derive(Clone, Default, Debug)]
pub struct InlineAsm {
    pub text: Name,
    pub constraints: Name,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwinds: bool,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub label: Value,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub symbol: Symbol,
    /// A function type.
    pub ty: Type,
    pub convention: CallingConv,
    pub attributes: Attributes,
    pub garbage_collector: Option<Name>,
    pub prefix: Option<Constant>,
    pub prologue: Option<Constant>,
    pub personality: Option<Constant>,
    /// A declaration may have none.
    pub params: Vec<Value>,
    /// Empty for a declaration.
    pub blocks: Vec<Block>,
    values: Vec<(Type, ValueKind)>,
    /// The text that stands for the blocks once [`Function::seal`] has dropped them.
    pub(crate) sealed: Option<Box<[u8]>>,
}

impl Function {
    /// A declaration.
    pub fn new(symbol: Symbol, ty: Type) -> Function {
        Function {
            symbol,
            ty,
            convention: CallingConv::default(),
            attributes: Attributes::default(),
            garbage_collector: None,
            prefix: None,
            prologue: None,
            personality: None,
            params: Vec::new(),
            blocks: Vec::new(),
            values: Vec::new(),
            sealed: None,
        }
    }

    #[inline]
    pub fn add_value(&mut self, ty: Type, kind: ValueKind) -> Value {
        self.values.push((ty, kind));
        Value(
            u32::try_from(self.values.len()).ok().and_then(NonZeroU32::new).expect("a function has under 2^32 values"),
        )
    }

    pub fn reserve_values(&mut self, more: usize) {
        self.values.reserve(more);
    }

    /// A parameter, result or block with no name.
    #[inline]
    pub fn add_local(&mut self, ty: Type) -> Value {
        self.add_value(ty, ValueKind::Local(None))
    }

    pub fn add_constant(&mut self, constant: Constant) -> Value {
        self.add_value(constant.ty(), ValueKind::Constant(constant))
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.values[value.index()].0
    }

    #[inline]
    pub fn kind(&self, value: Value) -> &ValueKind {
        &self.values[value.index()].1
    }

    pub fn kind_mut(&mut self, value: Value) -> &mut ValueKind {
        &mut self.values[value.index()].1
    }

    /// The type and the kind of every value.
    pub fn values_mut(&mut self) -> &mut [(Type, ValueKind)] {
        &mut self.values
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<&Constant> {
        if let ValueKind::Constant(constant) = self.kind(value) { Some(constant) } else { None }
    }

    /// Keeps the body only as its text, which takes far less room, unless that depends on the rest of the module.
    ///
    /// No `blockaddress` may name one of its blocks. The function can then be written, but has no blocks to read or change.
    pub fn seal(&mut self, program_address_space: u32) {
        self.sealed = crate::write::body_text(self, program_address_space);
        if self.sealed.is_some() {
            self.blocks = Vec::new();
            self.values.truncate(self.params.iter().map(|param| param.index() + 1).max().unwrap_or(0));
        }
    }

    /// Gives back the room that building it left spare.
    pub fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
        self.blocks.iter_mut().for_each(|block| block.instructions.shrink_to_fit());
    }
}

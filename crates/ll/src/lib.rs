//! A data model of LLVM IR, and its text. This crate is internal; depend on `terrace`.
//!
//! A [`Function`] owns its values and refers to the rest of the module by name, so functions can be built on
//! separate threads. Nothing here checks that a module is valid.

mod attribute;
mod constant;
mod function;
mod instruction;
mod keyword;
mod link;
mod metadata;
mod module;
mod name;
mod numbering;
mod read;
mod schema;
mod types;
mod write;

pub use attribute::{Attribute, Attributes};
pub use constant::{Bits, Constant, ConstantKind};
pub use function::{Block, Function, InlineAsm, Value, ValueKind};
pub use instruction::{Access, Call, Flags, Instruction, Operands, Operation};
pub use keyword::*;
pub use link::Linker;
pub use metadata::{Attachment, Metadata, Node, NodeId};
pub use module::{Alias, Comdat, Module, StructDefinition, Symbol, Variable};
pub use name::{Ident, Name};
pub use read::{ReadError, is_bitcode};
pub use types::{Type, TypeKind};
pub use write::Renames;

//! The types at the root of the library.

mod compiler;
mod error;
mod lowering;
mod module;

pub use compiler::Compiler;
pub use error::{Error, ErrorKind, Position};
pub use lowering::{LowerOptions, Lowered, MpiAbi};
pub use module::{Module, PrintOptions};

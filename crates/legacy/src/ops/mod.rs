//! The old ops that no op of today's can stand for.

pub mod linalg;
pub mod llvm;
pub mod standard;

use terrace_ir::Dialect;

/// No context lists it: an edition's syntax finds these ops by their old names.
pub static DIALECT: Dialect = Dialect::named("legacy");

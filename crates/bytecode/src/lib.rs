//! MLIR's bytecode: versions 0 to 6 are read, and version 6 is written.
//!
//! This crate is internal; depend on `terrace`.

mod format;
mod llvm;
mod properties;
mod read;
mod write;

pub use read::read;
pub use write::write;

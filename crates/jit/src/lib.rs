//! The embedded back end: from the llvm dialect to machine code in this process, through Cranelift.
//!
//! This crate is internal; depend on `terrace`.

mod argument;
mod call;
mod codegen;
mod data;
mod exports;
pub mod host;
mod image;
mod imports;
mod legalize;
mod libraries;
mod opcode;
mod output;
mod start;
mod support;

use terrace_rewrite::Extension;

pub use argument::Argument;
pub use call::{Compiled, Error, Offer, Offers};
pub use codegen::is_catching_panics;
pub use image::Image;
pub use output::{Array, Element, Number, Output};

pub static EXTENSION: Extension = Extension { passes: &[&[&legalize::PASS]], ..Extension::EMPTY };

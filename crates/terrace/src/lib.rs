//! Terrace reads, builds, rewrites, lowers and runs MLIR, with no LLVM to link.
//!
//! A [`Compiler`] knows the dialects and passes, and makes each [`Module`].
//!
//! ```
//! use terrace::{Compiler, LowerOptions};
//!
//! let mut module = Compiler::new().parse(
//!     "twice.mlir",
//!     "func.func @twice(%x: i64) -> i64 {
//!        %one = arith.constant 1 : i64
//!        %same = arith.muli %x, %one : i64
//!        %sum = arith.addi %same, %x : i64
//!        return %sum : i64
//!      }",
//! )?;
//! module.run_passes("canonicalize")?;
//! assert!(module.to_string().contains("arith.addi %arg0, %arg0"));
//!
//! let llvm_ir = module.lower(&LowerOptions::new())?.into_llvm_ir()?;
//! assert!(llvm_ir.contains("define i64 @twice(i64 %0)"));
//! # Ok::<(), terrace::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Walk and build ops | [`ir`], with the ops in [`dialects`] |
//! | Write patterns, passes and lowerings | [`rewrite`] |
//! | Declare a dialect | [`declare`], and [`syntax`] for text that a format cannot express |
//! | Have its ops inlined, hoisted and bufferized | [`interfaces`] |
//! | Give it the whole command line | [`Compiler::main`] |
//! | Call compiled code | `Module::compile` and the module `jit` |
//!
//! # Features
//!
//! `cli`, `jit`, `ndarray`, `fir`, `models`, `sycl` and `legacy` are all on by default. The page `docs/library.md` of
//! the manual says what each adds.
//!
//! # Stability
//!
//! What these pages show follows semantic versioning. What they hide, and the crates called `terrace-*`, may change in
//! any release. A struct that is written with `..`, such as [`declare::Dialect`], may gain fields.

#![deny(missing_docs)]

mod library;

pub mod declare;
pub mod dialects;
pub mod interfaces;
pub mod ir;
#[cfg(feature = "jit")]
pub mod jit;
pub mod rewrite;
pub mod syntax;

pub use library::{Compiler, Error, ErrorKind, LowerOptions, Lowered, Module, MpiAbi, Position, PrintOptions};
pub use terrace_driver::Edition;

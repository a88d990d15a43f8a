//! Hand-written syntax: the parameters of a type or attribute, and ops that a format cannot express.
//!
//! ```
//! use terrace::declare::{Dialect, Params, TypeDef};
//! use terrace::ir::Type;
//! use terrace::syntax::emit;
//!
//! /// `!ring.buffer<8, f32>`
//! static BUFFER: TypeDef = TypeDef {
//!     print: |ty, p| {
//!         let params = ty.params(&BUFFER).unwrap();
//!         emit!(p, "<", params.ints[0], ", ", params.types[0], ">");
//!     },
//!     ..TypeDef::new("ring", "buffer", |p| {
//!         p.angled(|p| {
//!             let length = p.integer()?;
//!             p.expect(",")?;
//!             Ok(Type::dialect(&BUFFER, Params { ints: &[length], types: &[p.ty()?], ..Params::NONE }))
//!         })
//!     })
//! };
//! static DIALECT: Dialect = Dialect { types: &[&BUFFER], ..Dialect::named("ring") };
//!
//! let compiler = terrace::Compiler::new().with_dialect(&DIALECT);
//! let module = compiler.parse("ring.mlir", "func.func private @f(!ring.buffer<8,f32>)")?;
//! assert!(module.to_string().contains("!ring.buffer<8, f32>"));
//! # Ok::<(), terrace::Error>(())
//! ```

pub use terrace_ir::{Argument, Directive, Draft, Namer, Parser, Print, Printer, RegionStyle, Unresolved, emit};

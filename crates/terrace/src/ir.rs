//! Ops, values, types and attributes: reading them and building them.
//!
//! A [`Body`] holds one function or module. [`Op`], [`Value`], [`Block`] and [`Region`] are small handles into it, and
//! mean nothing in another body, or after the step that found them. Misusing one is a bug in the caller: it may panic, but is never unsafe. A [`Type`],
//! [`Attr`] or [`Name`] is interned for the life of the process, and so needs no context.
//!
//! # Building
//!
//! Each op has a function that builds it at a [`Builder`]. [`Builder::parse_ops`] builds any op from its text.
//!
//! ```
//! use terrace::dialects::{arith, func};
//! use terrace::ir::{FunctionType, Type};
//!
//! let mut module = terrace::Compiler::new().empty_module();
//! module.build(|b| {
//!     let signature = FunctionType { inputs: &[Type::F64], results: &[Type::F64] };
//!     let function = func::func(b, "bell".into(), signature);
//!     b.fill(function.body, signature.inputs, |b, arguments| {
//!         let square = arith::mulf(b, arguments[0], arguments[0]);
//!         let last = b.parse_ops("%minus = arith.negf %0 : f64  %e = math.exp %minus : f64", &[square])?;
//!         let result = b.result(last);
//!         func::return_(b, &[result]);
//!         Ok(())
//!     })
//! })?;
//! assert!(module.to_string().contains("%2 = math.exp %1 : f64"));
//! # Ok::<(), terrace::Error>(())
//! ```
//!
//! # Reading
//!
//! [`Body::view`] and [`Body::producer`] give an op as a struct with a field for each of its parts.
//!
//! ```
//! use terrace::dialects::func;
//!
//! let text = "func.func private @g()  func.func @f() { call @g() : () -> ()  return }";
//! let module = terrace::Compiler::new().parse("calls.mlir", text)?;
//! let callees: Vec<_> = module.walk().filter_map(|at| at.view::<func::Call>()).map(|call| call.callee).collect();
//! assert_eq!(callees, ["g"]);
//! # Ok::<(), terrace::Error>(())
//! ```

pub use terrace_ir::{
    Attr, Block, Body, Builder, Context, DYNAMIC, Definition, Diagnostic, Dictionary, Field, Float, FunctionType, Int,
    Loc, Mapping, Name, Op, OpKind, OpRef, Placement, Point, PropField, Read, Region, Result, Scope, Type, Types, Use,
    Value, Values, View, bail, ensure,
};

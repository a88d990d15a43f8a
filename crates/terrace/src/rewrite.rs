//! Changing IR: patterns, passes and lowerings.
//!
//! # Patterns
//!
//! A [`Pattern`] is a function that replaces one op. [`Module::rewrite`](crate::Module::rewrite) applies a list of
//! them, and so does `canonicalize` if a dialect offers it as [`Canonicalize`].
//!
//! ```
//! use terrace::dialects::arith::{self, MulI};
//! use terrace::rewrite::{Rewriter, Rewritten, patterns};
//!
//! /// `x * 2` becomes `x + x`.
//! fn double_by_adding(op: MulI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
//!     rw.constant_i64(op.rhs).filter(|&factor| factor == 2)?;
//!     let sum = arith::addi(rw, op.lhs, op.lhs);
//!     Some(rw.replace(op, sum))
//! }
//!
//! let mut module = terrace::Compiler::new().parse(
//!     "double.mlir",
//!     "func.func @f(%x: i32) -> i32 {
//!        %two = arith.constant 2 : i32
//!        %product = arith.muli %x, %two : i32
//!        return %product : i32
//!      }",
//! )?;
//! module.rewrite(patterns![double_by_adding])?;
//! assert!(module.to_string().contains("arith.addi %arg0, %arg0"));
//! # Ok::<(), terrace::Error>(())
//! ```
//!
//! # Passes
//!
//! A [`PassInfo`] gives a change a name and options, for pipelines and the command line.
//!
//! ```
//! use terrace::dialects::cf::Assert;
//! use terrace::rewrite::{PassInfo, on_each_body};
//!
//! static STRIP: PassInfo = PassInfo::new("strip-asserts", "Remove every cf.assert", |_, _| {
//!     Ok(on_each_body(|ir, _| {
//!         for op in ir.pre_order(ir.root()) {
//!             if ir.is::<Assert>(op) {
//!                 ir.erase_op(op);
//!             }
//!         }
//!         Ok(())
//!     }))
//! });
//!
//! let text = r#"func.func @f(%ok: i1) { cf.assert %ok, "no"  return }"#;
//! let mut module = terrace::Compiler::new().with_pass(&STRIP).parse("asserts.mlir", text)?;
//! module.run_passes("strip-asserts")?;
//! assert!(!module.to_string().contains("cf.assert"));
//! # Ok::<(), terrace::Error>(())
//! ```
//!
//! # Lowerings
//!
//! A dialect that offers a [`ToStandard`] can be lowered and run. Each [`Conversion`] gets its op twice: as it was, and
//! with operands of the new types.
//!
//! ```
//! mod twice {
//!     use terrace::declare::{Dialect, class::AnyFloat, ops};
//!     use terrace::dialects::arith;
//!     use terrace::ir::Result;
//!     use terrace::rewrite::{Lowering, Rewritten, ToStandard, conversions};
//!
//!     pub static DIALECT: Dialect = Dialect {
//!         ops: &[OPS],
//!         interfaces: &[&ToStandard::new(|_| None, conversions![lower_double])],
//!         ..Dialect::named("twice")
//!     };
//!
//!     ops! {
//!         #[op("twice.double", traits(Pure))]
//!         #[format("$input attr-dict `:` type($input)")]
//!         struct Double<T: AnyFloat> {
//!             input: Operand<T>,
//!             result: Def<T>,
//!         }
//!     }
//!
//!     fn lower_double(op: Double, new: Double, cx: &mut Lowering<'_, ToStandard>) -> Result<Rewritten> {
//!         let sum = arith::addf(cx, new.input, new.input);
//!         Ok(cx.replace(op, sum))
//!     }
//! }
//!
//! let text = "func.func @f(%x: f32) -> f32 { %y = twice.double %x : f32  return %y : f32 }";
//! let module = terrace::Compiler::new().with_dialect(&twice::DIALECT).parse("twice.mlir", text)?;
//! assert!(module.lower(&Default::default())?.into_llvm_ir()?.contains("fadd float %0, %0"));
//! # Ok::<(), terrace::Error>(())
//! ```

pub use terrace_rewrite::{
    Canonicalize, Conversion, IntoValues, Lowering, Pass, PassInfo, PassOption, PassOptions as Options, Pattern,
    Rewriter, Rewritten, ToStandard, conversions, on_each_body, patterns,
};

//! Declaring a dialect: its ops, types and attributes.
//!
//! An op is declared once, in [`ops!`]. Its parser, printer, verifier, struct and builders come from that.
//!
//! ```
//! mod sat {
//!     use terrace::declare::class::SignlessInt;
//!     use terrace::declare::{Dialect, Folded, Folder, ops};
//!
//!     pub static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::named("sat") };
//!
//!     ops! {
//!         /// Adds, and stops at the largest value.
//!         ///
//!         ///     %r = sat.add %a, %b : i8
//!         #[op("sat.add", traits(Pure, Commutative), fold = fold_add)]
//!         #[format("$lhs `,` $rhs attr-dict `:` type($result)")]
//!         struct Add<T: SignlessInt> {
//!             lhs: Operand<T>,
//!             rhs: Operand<T>,
//!             result: Def<T>,
//!         }
//!     }
//!
//!     fn fold_add(op: Add, f: &mut Folder<'_>) -> Option<Folded> {
//!         f.constant_int(op.rhs)?.is_zero().then(|| op.lhs.into())
//!     }
//! }
//!
//! let mut module = terrace::Compiler::new().with_dialect(&sat::DIALECT).parse(
//!     "sat.mlir",
//!     "func.func @f(%x: i8) -> i8 {
//!        %zero = arith.constant 0 : i8
//!        %sum = sat.add %zero, %x : i8
//!        return %sum : i8
//!      }",
//! )?;
//! module.run_passes("canonicalize")?;
//! assert!(module.to_string().contains("return %arg0 : i8"));
//! # Ok::<(), terrace::Error>(())
//! ```

pub use terrace_ir::{
    AttrClass, AttrDef, Dialect, Effects, Folded, Folder, Interfaces, Params, Traits, TypeClass, TypeDef, Verifier,
    attr_classes, enums, flags, ops, type_classes,
};

/// What an operand, a result or a property may be. [`type_classes!`] and [`attr_classes!`] declare more.
pub mod class {
    pub use terrace_ir::class::{
        AnyAttr, AnyComplex, AnyFloat, AnyFunction, AnyInt, AnyMemRef, AnyShaped, AnyTensor, AnyType, AnyVector,
        ArrayAttr, BoolAttr, BoolLike, DenseI32Array, DenseI64Array, DictionaryArray, DictionaryAttr, FlatSymbol,
        FloatLike, FunctionTypeAttr, I32Attr, I64Attr, IndexAttr, IntLike, IntOrIndex, RankedMemRef, RankedTensor,
        SignlessInt, StringAttr, SymbolName, TypeAttr, TypedAttr, UnitAttr, bool_like,
    };
}

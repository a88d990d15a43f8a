//! Terrace's IR: types, attributes, ops in arenas, op declarations, text and diagnostics.
//!
//! This crate is internal; depend on `terrace`. It names no dialect but `builtin`.

mod affine;
mod attrs;
mod body;
mod builder;
pub mod builtin;
mod context;
pub mod decl;
mod diagnostic;
mod dialect;
mod dominance;
mod effects;
mod fold;
pub mod function;
mod intern;
pub mod limits;
mod location;
mod notation;
mod num;
mod options;
mod parallel;
mod parse;
mod payload;
mod print;
mod snippet;
mod source;
mod symbols;
mod target;
mod types;
mod verify;

pub use affine::{AffineExpr, AffineKind, AffineMap, AffineOp, IntegerSet};
pub use attrs::class::{AttrClass, AttrSpec, AttrSyntax};
pub use attrs::{Attr, AttrKind, Dense, Dictionary, EnumSpec, EnumStorage};
pub use body::{Block, Body, Definition, IdMap, Mapping, NewOp, Op, Placement, Point, Region, Use, Value, Values};
pub use builder::Builder;
pub use context::{Attached, Context, Resource, ResourceValue};
pub use decl::{Directive, Field, OpKind, PropField, Read, Traits, View};
pub use diagnostic::{Diagnostic, Error, Result, Severity, suggestion};
pub use dialect::{AttrDef, Dialect, Interfaces, Params, SignatureAttr, TypeDef};
pub use dominance::{Dominance, DominatorTree};
pub use effects::Effects;
pub use fold::{Folded, Folder, Operand};
pub use intern::Name;
pub use location::{FileRange, Loc, LocKind};
pub use notation::{Notation, Spelling};
pub use num::{Float, FloatKind, Int, Rounding};
pub use options::Options;
pub use parallel::with_deep_stack;
pub use parse::{AbsentDialects, Argument, Draft, Parser, Unresolved, parse, parse_attr, parse_range, parse_type};
pub use payload::Blob;
pub use print::{Namer, Print, PrintOptions, Printer, PrintsLocally, RegionStyle, print, print_to_string};
pub use smallvec::{SmallVec, smallvec};
pub use source::Source;
pub use symbols::{OpRef, Scope, Visibility};
pub use target::{Architecture, Machine, System, Target};
pub use types::class::{TypeClass, TypeSpec};
pub use types::{
    DYNAMIC, FunctionType, MemRefType, Signedness, Strided, Type, TypeKind, Types, VectorType, dynamic_add,
    dynamic_mul, row_major_strides, shapes_compatible,
};
pub use verify::{Verifier, verify, verify_structure};

/// The classes that op declarations use for operands, results and properties.
pub mod class {
    pub use crate::attrs::class::*;
    pub use crate::types::class::*;
}

#[doc(hidden)]
pub use terrace_macros::declare_ops;

#[doc = include_str!("decl/ops.md")]
#[macro_export]
macro_rules! ops {
    ($($items:tt)*) => {
        $crate::declare_ops! { $crate; $($items)* }
    };
}

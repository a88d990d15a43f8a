//! The standard dialects, one folder each: ops, syntax, verifiers, folds and canonicalizations.
//!
//! This crate is internal; depend on `terrace`. It knows of no conversion.

pub mod arith;
pub mod cf;
pub mod constant_fold;
pub mod dlti;
pub mod func;
pub mod index;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod mixed;
pub mod scf;
pub mod shaping;
pub mod ub;

use terrace_ir::Dialect;

pub const DIALECTS: &[&Dialect] = &[
    // One a line, in alphabetical order.
    &arith::DIALECT,
    &cf::DIALECT,
    &dlti::DIALECT,
    &func::DIALECT,
    &index::DIALECT,
    &llvm::DIALECT,
    &math::DIALECT,
    &memref::DIALECT,
    &scf::DIALECT,
    &ub::DIALECT,
];

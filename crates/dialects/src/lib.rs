//! The standard dialects, one folder each: ops, syntax, verifiers, folds and canonicalizations.
//!
//! This crate is internal; depend on `terrace`. It knows of no conversion.

pub mod arith;
pub mod cf;
pub mod constant_fold;
pub mod func;
pub mod llvm;
pub mod memref;
pub mod scf;
pub mod ub;

use terrace_ir::Dialect;

pub const DIALECTS: &[&Dialect] = &[
    // One a line, in alphabetical order.
    &arith::DIALECT,
    &cf::DIALECT,
    &func::DIALECT,
    &llvm::DIALECT,
    &memref::DIALECT,
    &scf::DIALECT,
    &ub::DIALECT,
];

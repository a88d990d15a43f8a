//! The standard dialects, one folder each: ops, syntax, verifiers, folds and canonicalizations.
//!
//! This crate is internal; depend on `terrace`. It knows of no conversion.

pub mod affine;
pub mod arith;
pub mod bufferization;
pub mod cf;
pub mod complex;
pub mod constant_fold;
pub mod dlti;
pub mod func;
pub mod index;
pub mod linalg;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod mixed;
pub mod scf;
pub mod shaping;
pub mod tensor;
pub mod ub;
pub mod vector;

use terrace_ir::Dialect;

pub const DIALECTS: &[&Dialect] = &[
    // One a line, in alphabetical order.
    &affine::DIALECT,
    &arith::DIALECT,
    &bufferization::DIALECT,
    &cf::DIALECT,
    &complex::DIALECT,
    &dlti::DIALECT,
    &func::DIALECT,
    &index::DIALECT,
    &linalg::DIALECT,
    &llvm::DIALECT,
    &math::DIALECT,
    &memref::DIALECT,
    &scf::DIALECT,
    &tensor::DIALECT,
    &ub::DIALECT,
    &vector::DIALECT,
];

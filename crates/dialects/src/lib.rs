//! The standard dialects, one folder each: ops, syntax, verifiers, folds and canonicalizations.
//!
//! This crate is internal; depend on `terrace`. It knows of no conversion.

pub mod affine;
pub mod arith;
pub mod bufferization;
pub mod build;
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
mod poison;
pub mod scf;
pub mod shaping;
pub mod tensor;
pub mod ub;
pub mod vector;

use terrace_ir::{AbsentDialects, Dialect};
use terrace_rewrite::Extension;

pub static EXTENSION: Extension = Extension { dialects: DIALECTS, ..Extension::EMPTY };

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

macro_rules! absent {
    ($($name:ident)*) => {
        AbsentDialects(&[$((stringify!($name), concat!("the '", stringify!($name), "' dialect is not supported"))),*])
    };
}

/// The other dialects of MLIR 22.
const ABSENT: AbsentDialects = absent!(
    amdgpu amx arm_neon arm_sme arm_sve async emitc gpu irdl ml_program nvgpu nvvm pdl pdl_interp ptr quant rocdl
    shape shard smt sparse_tensor spirv test test_dyn test_irdl_to_cpp tosa transform wasmssa x86vector xegpu xevm
);

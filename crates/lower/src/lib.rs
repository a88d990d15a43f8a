//! Conversions between the standard dialects, one folder for each source dialect, and export to LLVM IR.
//!
//! This crate is internal; depend on `terrace`.

#![allow(rustdoc::private_intra_doc_links, reason = "an internal crate is read with its private items")]

pub mod affine;
pub mod arith;
mod blas;
pub mod bufferization;
pub mod c_names;
pub mod cf;
mod checks;
pub mod complex;
pub mod export;
pub mod func;
pub mod index;
pub mod kernels;
pub mod linalg;
pub mod llvm;
pub mod math;
pub mod memref;
mod pipeline;
pub mod runtime;
pub mod scf;
pub mod stack;
pub mod ub;
pub mod vector;

use terrace_rewrite::PassInfo;

pub use pipeline::{Settings, lower};

pub const PASSES: &[&[&PassInfo]] = &[
    &[&cf::PASS, &func::PASS, &index::PASS, &llvm::TO_LLVM_PASS, &ub::PASS],
    affine::PASSES,
    arith::PASSES,
    bufferization::PASSES,
    complex::PASSES,
    kernels::PASSES,
    linalg::PASSES,
    math::PASSES,
    memref::PASSES,
    vector::PASSES,
    scf::PASSES,
];

//! Conversions between the standard dialects, one folder for each source dialect, with checks and the stack.
//!
//! This crate is internal; depend on `terrace`.

#![allow(rustdoc::private_intra_doc_links, reason = "an internal crate is read with its private items")]

pub mod affine;
pub mod arith;
pub mod c_names;
pub mod cf;
pub mod checks;
pub mod complex;
pub mod debug;
pub mod func;
pub mod index;
pub mod linalg;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod scf;
pub mod stack;
mod steps;
pub mod support;
pub mod to_llvm;
pub mod ub;
pub mod vector;

use terrace_dialects as dialects;
use terrace_ir::Attached;
use terrace_rewrite::{Extension, PassInfo};

use llvm::ToLlvm;

pub static EXTENSION: Extension = Extension {
    dialects: &[&support::DIALECT],
    passes: PASSES,
    steps: steps::STEPS,
    attached: ATTACHED,
    ..Extension::EMPTY
};

const ATTACHED: &[Attached] = &[
    (&dialects::arith::DIALECT, &ToLlvm(arith::TO_LLVM)),
    (&dialects::cf::DIALECT, &ToLlvm(cf::TO_LLVM)),
    (&dialects::complex::DIALECT, &ToLlvm(complex::TO_LLVM)),
    (&dialects::func::DIALECT, &ToLlvm(func::TO_LLVM)),
    (&dialects::index::DIALECT, &ToLlvm(index::TO_LLVM)),
    (&dialects::math::DIALECT, &ToLlvm(math::TO_LLVM)),
    (&dialects::memref::DIALECT, &ToLlvm(memref::TO_LLVM)),
    (&dialects::ub::DIALECT, &ToLlvm(ub::TO_LLVM)),
    (&dialects::vector::DIALECT, &ToLlvm(vector::TO_LLVM)),
];

const PASSES: &[&[&PassInfo]] = &[
    &[&cf::PASS, &func::PASS, &index::PASS, &to_llvm::PASS, &ub::PASS],
    affine::PASSES,
    arith::PASSES,
    complex::PASSES,
    linalg::PASSES,
    math::PASSES,
    memref::PASSES,
    vector::PASSES,
    scf::PASSES,
];

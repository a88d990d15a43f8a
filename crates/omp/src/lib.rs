//! The `omp` dialect, and its lowering to calls of LLVM's OpenMP library.
//!
//! This crate is internal; depend on `terrace`.

mod attrs;
mod fields;
mod from_scf;
mod lower;
pub mod ops;
mod syntax;
mod to_llvm;
mod verify;

use terrace_ir::{Body, Dialect, Op, Value};
use terrace_lower::llvm::{LoweredLater, ToLlvm};
use terrace_lower::stack::{MakesCopies, OwnCopy};
use terrace_rewrite::{Canonicalize, Extension, Pass, Stage, Step};

pub use attrs::*;
pub use lower::yield_pool_to_regions;

pub static EXTENSION: Extension = Extension {
    dialects: &[&DIALECT],
    passes: &[&[&from_scf::PASS, &to_llvm::PASS]],
    steps: &[Step {
        removes: &["omp"],
        ..Step::new(
            Stage::Llvm,
            &Step::pass("lower-openmp", "Outline OpenMP's regions, and turn its ops into calls of libomp", &[]),
            |_, _| Pass::new(lower::lower),
        )
    }],
    is_needed: is_used,
    ..Extension::EMPTY
};

pub static DIALECT: Dialect = Dialect {
    ops: ops::ALL,
    types: attrs::TYPES,
    attrs: attrs::DEFS,
    interfaces: &[
        &Canonicalize(&[ops::PATTERNS]),
        &ToLlvm(to_llvm::TO_LLVM),
        &LoweredLater(to_llvm::has_llvm_types),
        &MakesCopies(own_copy),
    ],
    ..Dialect::named("omp")
};

fn is_omp(ir: &Body, op: Op) -> bool {
    *ir.kind(op).dialect() == DIALECT
}

fn own_copy(ir: &Body, op: Op, argument: Value) -> Option<OwnCopy> {
    let clauses = [("private_vars", OwnCopy::Private), ("reduction_vars", OwnCopy::Reduced)];
    clauses.into_iter().find(|clause| fields::arguments(ir, op, clause.0).contains(&argument)).map(|clause| clause.1)
}

/// Whether the module `ir` has an op of this dialect, or comes from a front end that had OpenMP on.
pub fn is_used(ir: &Body) -> bool {
    fn has_op(ir: &Body) -> bool {
        ir.may_use(DIALECT.name) && ir.unordered_ops().any(|op| is_omp(ir, op))
            || ir.stubs().into_iter().filter_map(|stub| ir.inner(stub)).any(has_op)
    }
    ir.attrs(ir.root()).get("omp.version").is_some() || has_op(ir)
}

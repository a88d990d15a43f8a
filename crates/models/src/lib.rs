//! The dialects that JAX and torch-mlir write, and their lowering to linalg on tensors.
//!
//! This crate is internal; depend on `terrace`.

pub mod chlo;
mod lower;
pub mod ml_program;
pub mod sdy;
pub mod stablehlo;
pub mod tm_tensor;

use terrace_ir::Dialect;
use terrace_rewrite::{Extension, Pass, Stage, Step};

pub use lower::{elements_as, retype, uses_anywhere};

const DIALECTS: &[&Dialect] =
    &[&stablehlo::DIALECT, &chlo::DIALECT, &sdy::DIALECT, &tm_tensor::DIALECT, &ml_program::DIALECT];

const DIALECT_NAMES: &[&str] = &["stablehlo", "chlo", "sdy", "tm_tensor", "ml_program"];

pub static EXTENSION: Extension = Extension {
    dialects: DIALECTS,
    steps: &[Step {
        removes: DIALECT_NAMES,
        ..Step::new(
            Stage::Import,
            &Step::pass("lower-models", "Lower StableHLO, CHLO, tm_tensor and ml_program to linalg on tensors", &[]),
            |_, _| Pass::new(lower::lower_module),
        )
    }],
    ..Extension::EMPTY
};

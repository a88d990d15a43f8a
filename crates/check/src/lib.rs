//! FileCheck, and a runner for lit-style file tests.
//!
//! This crate is internal; depend on `terrace`. It knows nothing of MLIR but how its values are spelt.

pub mod filecheck;
pub mod runner;

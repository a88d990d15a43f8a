//! Fast code for linalg ops and loops: a graph optimiser, a loop optimiser, generated kernels, threads, and calls of BLAS.
//!
//! This crate is internal; depend on `terrace`.

#![allow(rustdoc::private_intra_doc_links, reason = "an internal crate is read with its private items")]

mod blas;
mod constants;
mod graph;
mod inlining;
mod kernels;
pub mod loops;
mod math;
mod memory_plan;
mod outlining;
mod parallel;
mod partition;
mod settings;
mod steps;

pub use kernels::Combiner;
pub use math::expand_math_op;
pub use settings::{IN_ORDER, ORIGIN, Settings};
pub use steps::EXTENSION;

//! Fast code for linalg ops and parallel loops: a graph optimiser, generated kernels, threads, and calls of BLAS.
//!
//! This crate is internal; depend on `terrace`.

#![allow(rustdoc::private_intra_doc_links, reason = "an internal crate is read with its private items")]

mod blas;
mod constants;
mod graph;
mod inlining;
mod kernels;
mod math;
mod memory_plan;
mod outlining;
mod parallel;
mod partition;
mod settings;
mod steps;

use settings::Settings;
pub use steps::EXTENSION;

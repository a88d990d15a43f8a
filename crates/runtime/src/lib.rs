//! The run-time support that goes into a program: printing, clocks, failed checks, threads and the ways into BLAS.
//!
//! It is written in MLIR, so that it needs no C compiler and serves every target and back end. [`Library`] loads it,
//! and the libraries of other crates too.
//!
//! This crate is internal; depend on `terrace`.

mod check;
mod library;
mod link;
mod loader;
mod reserved;
mod standard;
mod template;

use terrace_rewrite::{Extension, Pass, Stage, Step};

pub use library::{File, Library};
pub use reserved::{hide_c_library_names, source_name};

pub static EXTENSION: Extension = Extension { steps: STEPS, ..Extension::EMPTY };

const STEPS: &[Step] = &[
    Step::new(
        Stage::Finish,
        &Step::pass(
            "rename-reserved-symbols",
            "Rename each private definition that would capture calls meant for C",
            &[],
        ),
        |_, _| Pass::new(reserved::rename_private_definitions),
    ),
    Step::new(
        Stage::Link,
        &Step::pass("link-runtime", "Add the functions of the run-time library that the module calls", &[]),
        |_, _| Pass::new(|ir, scope| link::link(scope.context, ir)),
    ),
];

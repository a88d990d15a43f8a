//! Flang's `hlfir` dialect, and its lowering to FIR.
//!
//! This crate is internal; depend on `terrace`.

mod lower;
pub mod ops;
pub mod types;

use terrace_ir::Body;
use terrace_rewrite::{Extension, PassOption, Stage, Step, on_each_body_with};

const CHECKS: PassOption = PassOption::new("checks", "false", "Check subscripts, substrings and shapes at run time");

pub static EXTENSION: Extension = Extension {
    dialects: &[&ops::DIALECT],
    steps: &[Step {
        removes: &["hlfir"],
        ..Step::new(
            Stage::Source,
            &Step::pass(
                "lower-hlfir",
                "Turn Fortran's array expressions and assignments into FIR",
                &[Step::LEVEL, CHECKS],
            ),
            |_, _| on_each_body_with(|ir, _| lower::Module::read(ir), lower::lower),
        )
    }],
    is_needed: is_used,
    ..Extension::EMPTY
};

fn is_used(ir: &Body) -> bool {
    ir.may_use(ops::DIALECT.name) || ir.stubs().into_iter().filter_map(|stub| ir.inner(stub)).any(is_used)
}

//! The ops of the `fir` dialect, one file for each subject.

mod aggregate;
mod array_value;
mod bounds;
mod boxing;
mod call;
mod concurrent;
mod coordinate;
mod global;
mod inquiry;
mod loops;
mod memory;
mod scalar;
mod select;
mod variable;

use terrace_dialects::arith;
use terrace_ir::{AbsentDialects, Dialect};
use terrace_lower::llvm::ToLlvm;

use crate::{attrs, codegen, types};

pub use aggregate::*;
pub use array_value::*;
pub use bounds::*;
pub use boxing::*;
pub use call::*;
pub use concurrent::*;
pub use coordinate::*;
pub use global::*;
pub use inquiry::*;
pub use loops::*;
pub use memory::*;
pub use scalar::*;
pub use select::*;
pub use variable::*;

const ABSENT: AbsentDialects = AbsentDialects(&[
    ("acc", "OpenACC is not supported"),
    ("cuf", "CUDA Fortran is not supported"),
    ("mif", "coarrays are not supported"),
]);

pub static DIALECT: Dialect = Dialect {
    ops: &[
        aggregate::OPS,
        array_value::OPS,
        bounds::OPS,
        boxing::OPS,
        call::OPS,
        concurrent::OPS,
        coordinate::OPS,
        global::OPS,
        inquiry::OPS,
        loops::OPS,
        memory::OPS,
        scalar::OPS,
        select::OPS,
        variable::OPS,
    ],
    types: types::DEFS,
    attrs: attrs::DEFS,
    materialize: arith::materialize,
    interfaces: &[&ABSENT, &ToLlvm(codegen::TO_LLVM)],
    ..Dialect::named("fir")
};

//! The `llvm` dialect: LLVM IR's types, instructions and intrinsics as ops.
//!
//! Each op has the builder that its declaration gives, such as [`add`] or [`mlir_undef`]. Where that is
//! awkward there is a shorter one: [`int`], [`constant`], [`gep`], [`call_direct`], [`declare`], [`global`].

mod aggregate;
mod arithmetic;
mod call;
mod cast;
mod constant;
mod control;
mod enums;
mod function;
mod global;
mod intrinsics;
mod layout;
mod memory;
mod types;

use terrace_ir::Dialect;

pub use aggregate::*;
pub use arithmetic::*;
pub use call::*;
pub use cast::*;
pub use constant::*;
pub use control::*;
pub use enums::*;
pub use function::*;
pub use global::*;
pub use intrinsics::*;
pub use layout::*;
pub use memory::*;
pub use types::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[
        aggregate::OPS,
        arithmetic::OPS,
        call::OPS,
        cast::OPS,
        constant::OPS,
        control::OPS,
        function::OPS,
        global::OPS,
        memory::OPS,
        intrinsics::float::OPS,
        intrinsics::integer::OPS,
        intrinsics::system::OPS,
    ],
    types: types::DEFS,
    attrs: &[
        &POISON,
        &UNDEF,
        &ZERO,
        CConv::DEF,
        FastMath::DEF,
        FramePointer::DEF,
        Linkage::DEF,
        TailCall::DEF,
        UnwindTable::DEF,
    ],
    materialize,
    ..Dialect::named("llvm")
};

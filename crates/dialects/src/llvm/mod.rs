//! The `llvm` dialect: LLVM IR's types, instructions and intrinsics as ops.
//!
//! Each op has the builder that its declaration gives, such as [`add`] or [`mlir_undef`]. Where that is
//! awkward there is a shorter one: [`int`], [`constant`], [`gep`], [`call_direct`], [`declare`], [`global`].

mod aggregate;
mod arithmetic;
mod assembly;
mod attrs;
mod call;
mod cast;
mod constant;
mod control;
mod enums;
mod exceptions;
mod function;
mod global;
mod inlining;
mod intrinsics;
mod layout;
mod linking;
mod memory;
mod module_layout;
mod types;

use terrace_ir::{Attr, Body, Dialect, Name, Op, PrintsLocally};
use terrace_rewrite::{MayTrap, Speculation};

pub use aggregate::*;
pub use arithmetic::*;
pub use assembly::*;
pub use attrs::*;
pub use call::*;
pub use cast::*;
pub use constant::*;
pub use control::*;
pub use enums::*;
pub use exceptions::*;
pub use function::*;
pub use global::*;
pub use intrinsics::*;
pub use layout::*;
pub use linking::*;
pub use memory::*;
pub use module_layout::*;
pub use types::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[
        aggregate::OPS,
        arithmetic::OPS,
        assembly::OPS,
        call::OPS,
        cast::OPS,
        constant::OPS,
        control::OPS,
        exceptions::OPS,
        function::OPS,
        global::OPS,
        linking::OPS,
        memory::OPS,
        intrinsics::coroutine::OPS,
        intrinsics::debug::OPS,
        intrinsics::float::OPS,
        intrinsics::integer::OPS,
        intrinsics::predicated::OPS,
        intrinsics::system::OPS,
        intrinsics::vector::OPS,
    ],
    types: types::DEFS,
    attrs: &attrs::ALL,
    verify_attr: attrs::verify_attr,
    verify_signature_attr: attrs::verify_signature_attr,
    materialize,
    interfaces: &[&PrintsLocally, &inlining::INLINING, &Speculation(is_speculatable), &MayTrap(may_trap)],
    ..Dialect::named("llvm")
};

fn is_speculatable(ir: &Body, op: Op) -> bool {
    let is_signed = ir.is::<SDiv>(op);
    (is_signed || ir.is::<UDiv>(op)) && crate::arith::is_safe_divisor(ir, ir.operands(op)[1], is_signed)
}

fn may_trap(ir: &Body, op: Op) -> bool {
    let is_signed = ir.is::<SRem>(op) || ir.is::<VpSDiv>(op) || ir.is::<VpSRem>(op);
    let is_unsigned = ir.is::<URem>(op) || ir.is::<VpUDiv>(op) || ir.is::<VpURem>(op);
    (is_signed || is_unsigned) && !crate::arith::is_safe_divisor(ir, ir.operands(op)[1], is_signed)
}

/// A string attribute on a global or a function: the name under which it is exported.
pub const LINK_NAME: &str = "terrace.link_name";

/// The name by which the linker knows the symbol `op`.
pub fn link_name(ir: &Body, op: Op) -> Option<Name> {
    ir.attr(op, LINK_NAME).and_then(Attr::as_string).or_else(|| ir.symbol_name(op))
}

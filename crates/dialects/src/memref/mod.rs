//! The `memref` dialect: allocating, reading, writing and viewing buffers.

mod access;
mod allocation;
mod canonicalize;
mod casts;
pub mod descriptor;
mod dma;
mod globals;
mod metadata;
mod reshaping;
mod views;

use terrace_ir::{Body, Dialect, MemRefType, Op, PrintsLocally, Result, Type, Value, ensure};
use terrace_rewrite::{Canonicalize, Inlining, MayTrap, Speculation};

use crate::shaping::{check_dynamic_sizes, check_indices, check_same_element};

pub use access::*;
pub use allocation::*;
pub use casts::*;
pub use dma::*;
pub use globals::*;
pub use metadata::*;
pub use reshaping::*;
pub use views::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[allocation::OPS, access::OPS, dma::OPS, globals::OPS, casts::OPS, metadata::OPS, views::OPS, reshaping::OPS],
    materialize: crate::arith::materialize,
    interfaces: &[
        &PrintsLocally,
        &Canonicalize(canonicalize::PATTERNS),
        &Inlining::OPS_AND_REGIONS,
        &Speculation(is_speculatable),
        &MayTrap(may_trap),
    ],
    ..Dialect::named("memref")
};

fn is_speculatable(ir: &Body, op: Op) -> bool {
    ir.is::<Dim>(op) && crate::shaping::has_dimension(ir, ir.operands(op)[0], ir.operands(op)[1])
}

/// A view is checked against its source, and an assumption that is false is undefined.
fn may_trap(ir: &Body, op: Op) -> bool {
    if ir.is::<Cast>(op) {
        let (from, to) = (ir.operand_types(op)[0], ir.result_types(op)[0]);
        let layout = |ty: Type| ty.as_memref().and_then(|ty| ty.strided());
        let keeps_layout = layout(to).is_none_or(|to| {
            layout(from).is_some_and(|from| {
                let mut pairs = from.strides.iter().zip(&to.strides).chain([(&from.offset, &to.offset)]);
                pairs.all(|(from, to)| from == to || *to == terrace_ir::DYNAMIC)
            })
        });
        return !(keeps_layout && crate::shaping::only_forgets_sizes(from, to));
    }
    let is_checked = ir.is::<SubView>(op) || ir.is::<ExpandShape>(op) || ir.is::<ViewOp>(op);
    ir.is::<AssumeAlignment>(op) || ir.is::<DistinctObjects>(op) || is_checked && !crate::shaping::is_static(ir, op)
}

/// The type of a value that its op declares to be a ranked memref.
#[inline]
pub fn ranked_type(ir: &Body, value: Value) -> MemRefType<'static> {
    ir.ty(value).as_memref().expect("the value is a ranked memref")
}

/// Whether the layout is absent, or is `strided<[1]>`, which upstream treats alike.
pub fn has_identity_layout(ty: MemRefType<'_>) -> bool {
    ty.layout.is_none() || ty.layout_map().is_identity()
}

fn check_same_space(source: Type, result: Type) -> Result {
    ensure!(source.memory_space() == result.memory_space(), "has different memory spaces in '{source}' and '{result}'");
    Ok(())
}

fn check_identity_layout(ty: Type) -> Result {
    ensure!(ty.as_memref().is_none_or(has_identity_layout), "needs the identity layout, which '{ty}' lacks");
    Ok(())
}

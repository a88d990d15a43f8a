//! The `memref` dialect: allocating, reading, writing and viewing buffers.

mod access;
mod allocation;
mod canonicalize;
mod casts;
mod dma;
mod globals;
mod metadata;
mod reshaping;
mod views;

use terrace_ir::{Body, Dialect, MemRefType, Result, Type, Value, ensure};
use terrace_rewrite::Canonicalize;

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
    interfaces: &[&Canonicalize(canonicalize::PATTERNS)],
    ..Dialect::named("memref")
};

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

fn check_same_element(source: Type, result: Type) -> Result {
    ensure!(source.element() == result.element(), "has different element types in '{source}' and '{result}'");
    Ok(())
}

fn check_identity_layout(ty: Type) -> Result {
    ensure!(ty.as_memref().is_none_or(has_identity_layout), "needs the identity layout, which '{ty}' lacks");
    Ok(())
}

fn check_dynamic_sizes(ty: Type, sizes: &[Value]) -> Result {
    let (found, expected) = (sizes.len(), ty.dynamic_dims());
    ensure!(found == expected, "has {found} size operands, but '{ty}' has {expected} dynamic sizes");
    Ok(())
}

fn check_indices(ir: &Body, memref: Value, indices: &[Value]) -> Result {
    let (found, rank) = (indices.len(), ranked_type(ir, memref).rank());
    ensure!(found == rank, "has {found} indices for a memref of rank {rank}");
    Ok(())
}

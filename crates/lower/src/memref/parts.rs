//! A descriptor taken apart, with the numbers that its type gives as constants.

use terrace_dialects::build::IndexOps;
use terrace_dialects::memref::descriptor::Scalars;
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_ir::{DYNAMIC, MemRefType, Result, Strided, Value};

use super::support::{index_ops, value_of};
use crate::llvm::{Cx, Descriptor};

pub struct Parts {
    /// The allocated and the aligned pointer.
    pub pointers: [Value; 2],
    pub offset: Mixed,
    pub sizes: MixedList,
    pub strides: MixedList,
}

/// The number from a type if it is static, and otherwise what `compute` gives.
pub fn known_or(known: i64, compute: impl FnOnce() -> Mixed) -> Mixed {
    if known == DYNAMIC { compute() } else { Mixed::Static(known) }
}

pub fn strided(cx: &Cx<'_>, ty: MemRefType<'_>) -> Result<Strided> {
    ty.strided().ok_or_else(|| cx.unsupported("a layout that has no strides"))
}

impl Parts {
    /// Reads from `descriptor` what `ty` does not tell.
    pub fn read(cx: &mut Cx<'_>, ty: MemRefType<'_>, descriptor: Value) -> Result<Parts> {
        let (layout, source, dims) = (strided(cx, ty)?, Descriptor::new(descriptor), 0..ty.rank());
        Ok(Parts {
            pointers: [source.allocated(cx), source.aligned(cx)],
            offset: known_or(layout.offset, || source.offset(cx).into()),
            sizes: dims.clone().map(|dim| known_or(ty.shape[dim], || source.size(cx, dim).into())).collect(),
            strides: dims.map(|dim| known_or(layout.strides[dim], || source.stride(cx, dim).into())).collect(),
        })
    }

    /// The descriptor for `memref`.
    pub fn pack(&self, cx: &mut Cx<'_>, memref: Value) -> Result<Value> {
        let ty = cx.converted_type(memref)?;
        let [allocated, aligned] = self.pointers.map(Mixed::Dynamic);
        let scalars = Scalars { allocated, aligned, offset: self.offset, sizes: &self.sizes, strides: &self.strides };
        let fields: Vec<Value> = scalars.arguments().map(|scalar| value_of(cx, scalar)).collect();
        Ok(Descriptor::pack(cx, ty, &fields).value)
    }

    /// How many elements lie between the aligned pointer and the element at `indices`.
    pub fn position(&self, cx: &mut Cx<'_>, indices: impl IntoIterator<Item = Mixed>) -> Mixed {
        indices.into_iter().zip(&self.strides).fold(self.offset, |sum, (index, &stride)| {
            let step = index_ops(cx).mul(cx, index, stride);
            index_ops(cx).add(cx, sum, step)
        })
    }
}

//! A descriptor taken apart, and arithmetic on its numbers that is done at compile time where it can be.

use terrace_dialects::llvm;
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_ir::{DYNAMIC, MemRefType, Result, Strided, Value};

use super::support::value_of;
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
        let numbers = [self.offset].into_iter().chain(self.sizes.iter().chain(&self.strides).copied());
        let fields: Vec<Value> = self.pointers.into_iter().chain(numbers.map(|number| value_of(cx, number))).collect();
        Ok(Descriptor::pack(cx, ty, &fields).value)
    }

    /// How many elements lie between the aligned pointer and the element at `indices`.
    pub fn position(&self, cx: &mut Cx<'_>, indices: impl IntoIterator<Item = Mixed>) -> Mixed {
        indices.into_iter().zip(&self.strides).fold(self.offset, |sum, (index, &stride)| {
            let step = mul(cx, index, stride);
            add(cx, sum, step)
        })
    }
}

pub fn add(cx: &mut Cx<'_>, a: Mixed, b: Mixed) -> Mixed {
    match (a, b) {
        (Mixed::Static(a), Mixed::Static(b)) => a.wrapping_add(b).into(),
        (Mixed::Static(0), other) | (other, Mixed::Static(0)) => other,
        _ => {
            let [a, b] = [a, b].map(|term| value_of(cx, term));
            llvm::add(cx, a, b).into()
        }
    }
}

pub fn mul(cx: &mut Cx<'_>, a: Mixed, b: Mixed) -> Mixed {
    match (a, b) {
        (Mixed::Static(a), Mixed::Static(b)) => a.wrapping_mul(b).into(),
        (Mixed::Static(0), _) | (_, Mixed::Static(0)) => 0.into(),
        (Mixed::Static(1), other) | (other, Mixed::Static(1)) => other,
        _ => {
            let [a, b] = [a, b].map(|factor| value_of(cx, factor));
            llvm::mul(cx, a, b).into()
        }
    }
}

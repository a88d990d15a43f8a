//! The structs that stand for memrefs.

use terrace_dialects::llvm::{self, GepFlags, Overflow};
use terrace_dialects::memref::has_identity_layout;
use terrace_ir::{Body, Builder, DYNAMIC, Result, Type, Value, Values, bail};
use terrace_rewrite::TypeConverter;

use super::{Cx, LlvmTypes};

/// A ranked memref: `{allocated, aligned, offset, sizes, strides}`. The `set_` methods build a new value.
#[derive(Clone, Copy)]
pub struct Descriptor {
    pub value: Value,
}

macro_rules! fields {
    ($($get:ident, $set:ident($($dim:ident)?) = $index:literal;)*) => {$(
        pub fn $get(self, b: &mut Builder<'_> $(, $dim: usize)?) -> Value {
            llvm::extractvalue(b, self.value, &[$index $(, $dim as i64)?])
        }

        pub fn $set(&mut self, b: &mut Builder<'_> $(, $dim: usize)?, value: Value) {
            self.value = llvm::insertvalue(b, self.value, value, &[$index $(, $dim as i64)?]);
        }
    )*};
}

impl Descriptor {
    fields! {
        allocated, set_allocated() = 0;
        aligned, set_aligned() = 1;
        offset, set_offset() = 2;
        size, set_size(dim) = 3;
        stride, set_stride(dim) = 4;
    }

    pub fn new(value: Value) -> Descriptor {
        Descriptor { value }
    }

    /// One of the struct type `ty` with no field set.
    pub fn poison(b: &mut Builder<'_>, ty: Type) -> Descriptor {
        Descriptor::new(llvm::mlir_poison(b, ty))
    }

    pub fn rank(self, ir: &Body) -> usize {
        llvm::member_type(ir.ty(self.value), 3).and_then(llvm::as_array).map_or(0, |sizes| sizes.len as usize)
    }

    /// From its fields in order, as a function takes them.
    pub fn pack(b: &mut Builder<'_>, ty: Type, parts: &[Value]) -> Descriptor {
        let (mut descriptor, rank) = (Descriptor::poison(b, ty), (parts.len() - 3) / 2);
        descriptor.set_allocated(b, parts[0]);
        descriptor.set_aligned(b, parts[1]);
        descriptor.set_offset(b, parts[2]);
        for dim in 0..rank {
            descriptor.set_size(b, dim, parts[3 + dim]);
            descriptor.set_stride(b, dim, parts[3 + rank + dim]);
        }
        descriptor
    }

    /// Its fields in order.
    pub fn unpack(self, b: &mut Builder<'_>) -> Values {
        let (mut parts, rank) =
            (Values::from_slice(&[self.allocated(b), self.aligned(b), self.offset(b)]), self.rank(b));
        parts.extend((0..rank).map(|dim| self.size(b, dim)));
        parts.extend((0..rank).map(|dim| self.stride(b, dim)));
        parts
    }

    /// For a `memref` type whose sizes, strides and offset are all static.
    pub fn of_static(
        b: &mut Builder<'_>,
        types: &LlvmTypes,
        memref: Type,
        allocated: Value,
        aligned: Value,
    ) -> Option<Descriptor> {
        let (layout, shape) = (memref.as_memref()?.strided()?, memref.shape()?);
        let mut descriptor = Descriptor::poison(b, types.convert(memref)?);
        descriptor.set_allocated(b, allocated);
        descriptor.set_aligned(b, aligned);
        let offset = llvm::index(b, types.index, layout.offset);
        descriptor.set_offset(b, offset);
        for (dim, (&size, &stride)) in shape.iter().zip(&layout.strides).enumerate() {
            let size = llvm::index(b, types.index, size);
            descriptor.set_size(b, dim, size);
            let stride = llvm::index(b, types.index, stride);
            descriptor.set_stride(b, dim, stride);
        }
        Some(descriptor)
    }

    /// The address of the first element, given the type of the `memref` that this stands for.
    pub fn start(self, cx: &mut Cx<'_>, memref: Type) -> Result<Value> {
        let (aligned, index) = (self.aligned(cx), cx.converter.index);
        let offset = match memref.as_memref().and_then(|memref| memref.strided()).map(|layout| layout.offset) {
            Some(0) => return Ok(aligned),
            Some(DYNAMIC) | None => self.offset(cx),
            Some(offset) => llvm::index(cx, index, offset),
        };
        let element = cx.convert_type(memref.element_or_self())?;
        Ok(llvm::gep(cx, element, aligned, &[offset.into()]))
    }

    /// The address of the element at `indices`, computed with those promises of `flags` that its strides allow.
    pub fn element_address(self, cx: &mut Cx<'_>, memref: Type, indices: &[Value], flags: GepFlags) -> Result<Value> {
        let Some(layout) = memref.as_memref().and_then(|memref| memref.strided()) else {
            bail!("'{memref}' is not strided")
        };
        let (start, index) = (self.start(cx, memref)?, cx.converter.index);
        // A negative step wraps as an unsigned number. Upstream promises `nuw` whatever the strides.
        let may_step_back = memref.as_memref().is_some_and(|memref| !has_identity_layout(memref))
            && layout.strides.iter().any(|&stride| stride == DYNAMIC || stride < 0);
        let flags = if may_step_back && flags.contains(GepFlags::NUW) { flags & GepFlags::INBOUNDS } else { flags };
        let promise = |flag, overflow| if flags.contains(flag) { overflow } else { Overflow::NONE };
        let overflow = promise(GepFlags::NUSW, Overflow::NSW) | promise(GepFlags::NUW, Overflow::NUW);
        let mut distance = None;
        for (dim, (&position, &stride)) in indices.iter().zip(&layout.strides).enumerate() {
            let stride = (stride != 1)
                .then(|| if stride == DYNAMIC { self.stride(cx, dim) } else { llvm::index(cx, index, stride) });
            let step = stride.map_or(position, |stride| llvm::Mul::build(cx, position, stride, overflow).result);
            distance = Some(distance.map_or(step, |sum| llvm::Add::build(cx, sum, step, overflow).result));
        }
        let element = cx.convert_type(memref.element_or_self())?;
        Ok(distance.map_or(start, |distance| llvm::gep_with_flags(cx, element, start, &[distance.into()], flags)))
    }
}

/// An unranked memref: `{rank, pointer to a ranked descriptor}`.
#[derive(Clone, Copy)]
pub struct Unranked(pub Value);

impl Unranked {
    pub fn pack(b: &mut Builder<'_>, rank: Value, descriptor: Value) -> Unranked {
        let ty = llvm::struct_type(&[b.ty(rank), llvm::ptr()]);
        let empty = llvm::mlir_poison(b, ty);
        let ranked = llvm::insertvalue(b, empty, rank, &[0]);
        Unranked(llvm::insertvalue(b, ranked, descriptor, &[1]))
    }

    pub fn rank(self, b: &mut Builder<'_>) -> Value {
        llvm::extractvalue(b, self.0, &[0])
    }

    pub fn descriptor(self, b: &mut Builder<'_>) -> Value {
        llvm::extractvalue(b, self.0, &[1])
    }

    /// The size in bytes of the ranked descriptor.
    pub fn descriptor_size(self, cx: &mut Cx<'_>) -> Value {
        const POINTER_BYTES: i64 = 8;
        let index = cx.converter.index;
        let index_bytes = index.int_width().unwrap_or(64).div_ceil(8).into();
        let [one, two, index_size, pointer_size] =
            [1, 2, index_bytes, POINTER_BYTES].map(|number| llvm::index(cx, index, number));
        let pointers = llvm::mul(cx, two, pointer_size);
        let rank = self.rank(cx);
        let extents = llvm::mul(cx, two, rank);
        let indices = llvm::add(cx, extents, one);
        let indices = llvm::mul(cx, indices, index_size);
        llvm::add(cx, pointers, indices)
    }
}

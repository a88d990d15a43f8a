//! The structs that stand for memrefs.

use terrace_dialects::llvm::{self, GepFlags, Overflow};
use terrace_dialects::memref::descriptor::{Field, Scalars, UnrankedField};
use terrace_dialects::memref::has_identity_layout;
use terrace_ir::{Body, Builder, DYNAMIC, Result, Type, Types, Value, Values, bail};
use terrace_rewrite::TypeConverter;

use super::{Cx, LlvmTypes};

/// A ranked memref: a struct with each [`Field`]. The `set_` methods build a new value.
#[derive(Clone, Copy)]
pub struct Descriptor {
    pub value: Value,
}

macro_rules! fields {
    ($($get:ident, $set:ident($($dim:ident)?) = $field:ident;)*) => {$(
        pub fn $get(self, b: &mut Builder<'_> $(, $dim: usize)?) -> Value {
            llvm::extractvalue(b, self.value, &[Field::$field.position().into() $(, $dim as i64)?])
        }

        pub fn $set(&mut self, b: &mut Builder<'_> $(, $dim: usize)?, value: Value) {
            self.value = llvm::insertvalue(b, self.value, value, &[Field::$field.position().into() $(, $dim as i64)?]);
        }
    )*};
}

impl Descriptor {
    fields! {
        allocated, set_allocated() = Allocated;
        aligned, set_aligned() = Aligned;
        offset, set_offset() = Offset;
        size, set_size(dim) = Sizes;
        stride, set_stride(dim) = Strides;
    }

    pub fn new(value: Value) -> Descriptor {
        Descriptor { value }
    }

    /// A descriptor of the struct type `ty` with no field set.
    pub fn poison(b: &mut Builder<'_>, ty: Type) -> Descriptor {
        Descriptor::new(llvm::mlir_poison(b, ty))
    }

    pub fn rank(self, ir: &Body) -> usize {
        llvm::member_type(ir.ty(self.value), Field::Sizes.position() as _)
            .and_then(llvm::as_array)
            .map_or(0, |sizes| sizes.len as usize)
    }

    /// The struct type for a memref of `rank`, where `index` is the integer type for `index`.
    pub fn struct_type(pointer: Type, index: Type, rank: usize) -> Type {
        let field_type = |field: &Field| match field {
            Field::Allocated | Field::Aligned => pointer,
            Field::Offset => index,
            Field::Sizes | Field::Strides => llvm::array_type(rank as u64, index),
        };
        llvm::struct_type(&Field::all(rank).iter().map(field_type).collect::<Types>())
    }

    /// Builds a descriptor of the struct type `ty` from the `arguments` that a function takes for it.
    pub fn pack(b: &mut Builder<'_>, ty: Type, arguments: &[Value]) -> Descriptor {
        let (mut descriptor, scalars) = (Descriptor::poison(b, ty), Scalars::of_arguments(arguments));
        descriptor.set_allocated(b, scalars.allocated);
        descriptor.set_aligned(b, scalars.aligned);
        descriptor.set_offset(b, scalars.offset);
        for (dim, (&size, &stride)) in scalars.sizes.iter().zip(scalars.strides).enumerate() {
            descriptor.set_size(b, dim, size);
            descriptor.set_stride(b, dim, stride);
        }
        descriptor
    }

    /// The arguments that a function takes for the descriptor.
    pub fn unpack(self, b: &mut Builder<'_>) -> Values {
        let (allocated, aligned, offset, rank) = (self.allocated(b), self.aligned(b), self.offset(b), self.rank(b));
        let sizes: Values = (0..rank).map(|dim| self.size(b, dim)).collect();
        let strides: Values = (0..rank).map(|dim| self.stride(b, dim)).collect();
        Scalars { allocated, aligned, offset, sizes: &sizes, strides: &strides }.arguments().collect()
    }

    /// The descriptor of a `memref` type whose sizes, strides and offset are all static.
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
            let mut term = position;
            if stride != 1 {
                let stride = if stride == DYNAMIC { self.stride(cx, dim) } else { llvm::index(cx, index, stride) };
                term = llvm::Mul::build(cx, position, stride, overflow).result;
            }
            distance = match distance {
                Some(sum) => Some(llvm::Add::build(cx, sum, term, overflow).result),
                None => Some(term),
            };
        }
        let element = cx.convert_type(memref.element_or_self())?;
        Ok(distance.map_or(start, |distance| llvm::gep_with_flags(cx, element, start, &[distance.into()], flags)))
    }
}

/// An unranked memref: a struct with each [`UnrankedField`].
#[derive(Clone, Copy)]
pub struct Unranked(pub Value);

impl Unranked {
    /// The types of the fields, where `index` is the integer type for `index`.
    pub fn field_types(index: Type) -> [Type; 2] {
        UnrankedField::ALL.map(|field| match field {
            UnrankedField::Rank => index,
            UnrankedField::Descriptor => llvm::ptr(),
        })
    }

    pub fn pack(b: &mut Builder<'_>, rank: Value, descriptor: Value) -> Unranked {
        let ty = llvm::struct_type(&Unranked::field_types(b.ty(rank)));
        let empty = llvm::mlir_poison(b, ty);
        let ranked = llvm::insertvalue(b, empty, rank, &[UnrankedField::Rank.position().into()]);
        Unranked(llvm::insertvalue(b, ranked, descriptor, &[UnrankedField::Descriptor.position().into()]))
    }

    pub fn rank(self, b: &mut Builder<'_>) -> Value {
        llvm::extractvalue(b, self.0, &[UnrankedField::Rank.position().into()])
    }

    pub fn descriptor(self, b: &mut Builder<'_>) -> Value {
        llvm::extractvalue(b, self.0, &[UnrankedField::Descriptor.position().into()])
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

//! The descriptor that an unranked memref points to.

use terrace_dialects::llvm;
use terrace_dialects::memref::descriptor::{Field, UnrankedField};
use terrace_ir::{Type, Value};

use super::support::{load_at, spill, store_at};
use crate::llvm::{Cx, Unranked};

pub const POINTER_BYTES: i64 = 8;

/// The address of a ranked descriptor whose rank is known only at run time.
#[derive(Clone, Copy)]
pub struct Stored {
    pub address: Value,
    /// The type of its two pointers.
    pub pointer: Type,
}

pub fn index_bytes(cx: &Cx<'_>) -> i64 {
    cx.converter.index.int_width().map_or(0, |width| width.div_ceil(8).into())
}

/// Puts a ranked descriptor on the stack, and gives its address.
pub fn spill_descriptor(cx: &mut Cx<'_>, descriptor: Value) -> Value {
    let one = llvm::index(cx, Type::I64, 1);
    spill(cx, descriptor, one)
}

impl Stored {
    pub fn of(cx: &mut Cx<'_>, unranked: Value, pointer: Type) -> Stored {
        Stored { address: Unranked(unranked).descriptor(cx), pointer }
    }

    /// An unranked memref with room on the stack for a descriptor of `rank`. Also gives that room, and its size in bytes.
    pub fn allocate(cx: &mut Cx<'_>, rank: Value, pointer: Type) -> (Value, Stored, Value) {
        let ty = llvm::struct_type(&Unranked::field_types(cx.converter.index));
        let empty = llvm::mlir_poison(cx, ty);
        let with_rank = llvm::insertvalue(cx, empty, rank, &[UnrankedField::Rank.position().into()]);
        let bytes = Unranked(with_rank).descriptor_size(cx);
        let address = llvm::alloca(cx, bytes, Type::I8, llvm::ptr());
        let unranked = llvm::insertvalue(cx, with_rank, address, &[UnrankedField::Descriptor.position().into()]);
        (unranked, Stored { address, pointer }, bytes)
    }

    pub fn allocated(self, cx: &mut Cx<'_>) -> Value {
        llvm::load(cx, self.address, self.pointer)
    }

    pub fn aligned(self, cx: &mut Cx<'_>) -> Value {
        load_at(cx, self.pointer, self.address, Field::Aligned.position())
    }

    pub fn set_pointers(self, cx: &mut Cx<'_>, allocated: Value, aligned: Value) {
        llvm::store(cx, allocated, self.address);
        store_at(cx, aligned, self.address, Field::Aligned.position());
    }

    /// The address of the offset, which the sizes and then the strides follow.
    pub fn offset_address(self, cx: &mut Cx<'_>) -> Value {
        llvm::gep(cx, self.pointer, self.address, &[Field::Offset.position().into()])
    }

    pub fn offset(self, cx: &mut Cx<'_>) -> Value {
        let (address, ty) = (self.offset_address(cx), cx.converter.index);
        llvm::load(cx, address, ty)
    }

    /// The addresses of the sizes and of the strides.
    pub fn sizes_and_strides(self, cx: &mut Cx<'_>, rank: Value) -> (Value, Value) {
        let ty = cx.converter.index;
        let head = llvm::struct_type(&[self.pointer, self.pointer, ty, ty]);
        let sizes = llvm::gep(cx, head, self.address, &[0.into(), Field::Sizes.position().into()]);
        (sizes, llvm::gep(cx, ty, sizes, &[rank.into()]))
    }
}

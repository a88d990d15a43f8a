//! What a memref is at run time: the fields of its descriptor, and the size of its elements.
//!
//! This is LLVM's ABI for memrefs. The conversions, the C header and calls from Rust all follow it from here.

use terrace_ir::Type;

/// A field of the descriptor of a ranked memref.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Field {
    /// The pointer that frees the memory.
    Allocated,
    /// The pointer that the offset counts from.
    Aligned,
    Offset,
    /// An array with the size of each dimension.
    Sizes,
    /// An array with the stride of each dimension, in elements.
    Strides,
}

impl Field {
    /// The fields of a descriptor of `rank`, in order. One of rank 0 has no arrays.
    pub fn all(rank: usize) -> &'static [Field] {
        use Field::*;
        if rank == 0 { &[Allocated, Aligned, Offset] } else { &[Allocated, Aligned, Offset, Sizes, Strides] }
    }

    /// The position of the field in the struct.
    pub fn position(self) -> i32 {
        self as i32
    }

    /// The name of the field in C.
    pub fn name(self) -> &'static str {
        match self {
            Field::Allocated => "allocated",
            Field::Aligned => "aligned",
            Field::Offset => "offset",
            Field::Sizes => "sizes",
            Field::Strides => "strides",
        }
    }
}

/// A field of an unranked memref.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum UnrankedField {
    Rank,
    /// The address of a ranked descriptor.
    Descriptor,
}

impl UnrankedField {
    /// The fields, in order.
    pub const ALL: [UnrankedField; 2] = [UnrankedField::Rank, UnrankedField::Descriptor];

    /// The position of the field in the struct.
    pub fn position(self) -> i32 {
        self as i32
    }
}

/// A `T`, such as a value or a type, for each scalar in the descriptor of a ranked memref.
#[derive(Clone, Copy)]
pub struct Scalars<'a, T> {
    pub allocated: T,
    pub aligned: T,
    pub offset: T,
    pub sizes: &'a [T],
    pub strides: &'a [T],
}

impl<'a, T: Copy> Scalars<'a, T> {
    /// Names the `arguments` that a function takes for one memref. There are at least three.
    pub fn of_arguments(arguments: &'a [T]) -> Self {
        let [allocated, aligned, offset, ref arrays @ ..] = *arguments else {
            panic!("a descriptor has two pointers and an offset")
        };
        let (sizes, strides) = arrays.split_at(arrays.len() / 2);
        Scalars { allocated, aligned, offset, sizes, strides }
    }

    /// The scalars in the order in which a function takes them.
    pub fn arguments(self) -> impl Iterator<Item = T> {
        self.pointers().into_iter().chain(self.numbers())
    }

    /// The first of [`Scalars::arguments`]: the allocated and the aligned pointer.
    pub fn pointers(self) -> [T; 2] {
        [self.allocated, self.aligned]
    }

    /// The rest of [`Scalars::arguments`]: the offset, the sizes and the strides.
    pub fn numbers(self) -> impl Iterator<Item = T> {
        [self.offset].into_iter().chain(self.sizes.iter().chain(self.strides).copied())
    }
}

/// The distance in bytes between elements of type `ty`, if all 64-bit targets agree on it.
pub fn element_bytes(ty: Type) -> Option<i64> {
    if let Some(part) = ty.as_complex() {
        return Some(2 * element_bytes(part)?);
    }
    if ty != Type::INDEX && !ty.is_scalar() {
        return None;
    }
    let bits = ty.storage_width().filter(|bits| (1..=128).contains(bits))?;
    Some(bits.div_ceil(8).next_power_of_two().into())
}

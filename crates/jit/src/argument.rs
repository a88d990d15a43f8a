//! Rust values as arguments of compiled functions.

use std::fmt;
use std::marker::PhantomData;

use terrace_dialects::memref::descriptor::{Scalars, element_bytes};
use terrace_ir::{DYNAMIC, Signedness, Type, TypeKind, row_major_strides, shapes_compatible};

/// A number, a slice or an `ndarray` view, made with `into()`.
///
/// A slice suits a memref of rank 1, or one of any static shape with as many elements and no gaps.
/// `usize` and `isize` suit `index`, and the other integers a signless type of their width, or one with their sign.
pub struct Argument<'a> {
    element: Type,
    /// The bits of a number, or the address of the first element.
    word: u64,
    /// The sizes and the strides, unless it is a number.
    extents: Option<[Vec<i64>; 2]>,
    borrowed: PhantomData<&'a ()>,
}

impl Argument<'_> {
    fn new(element: Type, word: u64, extents: Option<[Vec<i64>; 2]>) -> Self {
        Argument { element, word, extents, borrowed: PhantomData }
    }

    fn array<T>(element: Type, first: *const T, sizes: &[usize], strides: &[isize]) -> Self {
        let extents =
            [sizes.iter().map(|&size| size as i64).collect(), strides.iter().map(|&step| step as i64).collect()];
        Argument::new(element, first.expose_provenance() as u64, Some(extents))
    }

    /// What a lowered function takes for it in the place of a `ty`, if it is one.
    pub(crate) fn words_for(&self, ty: Type) -> Option<Vec<u64>> {
        let suits = |wanted: Type| wanted == self.element || Some(wanted) == self.element.int_width().map(Type::int);
        let Some([sizes, strides]) = &self.extents else { return suits(ty).then(|| vec![self.word]) };
        let memref = ty.as_memref().filter(|memref| suits(memref.element) && memref.space.is_none())?;
        let is_flat = strides[..] == [1] && ty.element_count() == Some(sizes[0]);
        let (sizes, strides) = if is_flat {
            (memref.shape, row_major_strides(memref.shape).to_vec())
        } else {
            (&sizes[..], strides.clone())
        };
        shapes_compatible(sizes, memref.shape).then_some(())?;
        // With no layout, even a stride that the type leaves open must be the row-major one.
        let layout = memref.strided()?;
        let wanted = if memref.layout.is_none() { row_major_strides(sizes).to_vec() } else { layout.strides.to_vec() };
        let agree = |dim: usize| wanted[dim] == DYNAMIC || wanted[dim] == strides[dim] || sizes[dim] == 1;
        (sizes.contains(&0) || (0..sizes.len()).all(agree)).then_some(())?;
        let offset = if layout.offset == DYNAMIC { 0 } else { layout.offset };
        let base = (self.word as i64).wrapping_sub(offset.wrapping_mul(element_bytes(self.element)?));
        let strides: Vec<i64> =
            wanted.iter().zip(&strides).map(|(&wanted, &own)| if wanted == DYNAMIC { own } else { wanted }).collect();
        let scalars = Scalars { allocated: base, aligned: base, offset, sizes, strides: &strides };
        Some(scalars.arguments().map(|word| word as u64).collect())
    }
}

impl fmt::Display for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.extents {
            Some([sizes, strides]) => {
                write!(f, "an array of '{}' with sizes {sizes:?} and strides {strides:?}", self.element)
            }
            None => write!(f, "'{}'", self.element),
        }
    }
}

fn integer(width: u32, signedness: Signedness) -> Type {
    Type::new(TypeKind::Integer { width, signedness })
}

macro_rules! elements {
    ($($rust:ty => $ty:expr, $bits:expr;)*) => {$(
        impl From<$rust> for Argument<'_> {
            fn from(number: $rust) -> Self {
                Argument::new($ty, $bits(number) as u64, None)
            }
        }

        impl<'a> From<&'a [$rust]> for Argument<'a> {
            fn from(slice: &'a [$rust]) -> Self {
                Argument::array($ty, slice.as_ptr(), &[slice.len()], &[1])
            }
        }

        impl<'a> From<&'a mut [$rust]> for Argument<'a> {
            fn from(slice: &'a mut [$rust]) -> Self {
                Argument::array($ty, slice.as_mut_ptr(), &[slice.len()], &[1])
            }
        }

        #[cfg(feature = "ndarray")]
        impl<'a, D: ndarray::Dimension> From<ndarray::ArrayView<'a, $rust, D>> for Argument<'a> {
            fn from(view: ndarray::ArrayView<'a, $rust, D>) -> Self {
                Argument::array($ty, view.as_ptr(), view.shape(), view.strides())
            }
        }

        #[cfg(feature = "ndarray")]
        impl<'a, D: ndarray::Dimension> From<ndarray::ArrayViewMut<'a, $rust, D>> for Argument<'a> {
            fn from(mut view: ndarray::ArrayViewMut<'a, $rust, D>) -> Self {
                Argument::array($ty, view.as_mut_ptr(), view.shape(), view.strides())
            }
        }
    )*};
}

elements! {
    bool => Type::I1, u8::from;
    i8 => integer(8, Signedness::Signed), i8::cast_unsigned;
    i16 => integer(16, Signedness::Signed), i16::cast_unsigned;
    i32 => integer(32, Signedness::Signed), i32::cast_unsigned;
    i64 => integer(64, Signedness::Signed), i64::cast_unsigned;
    isize => Type::INDEX, isize::cast_unsigned;
    u8 => integer(8, Signedness::Unsigned), u8::from;
    u16 => integer(16, Signedness::Unsigned), u16::from;
    u32 => integer(32, Signedness::Unsigned), u32::from;
    u64 => integer(64, Signedness::Unsigned), u64::from;
    usize => Type::INDEX, usize::from;
    f32 => Type::F32, f32::to_bits;
    f64 => Type::F64, f64::to_bits;
}

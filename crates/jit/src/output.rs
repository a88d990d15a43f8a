//! The results of compiled functions, as Rust values.

#![expect(unsafe_code, reason = "it reads the memory of results")]

use std::any::Any;
use std::fmt;

use terrace_dialects::memref::descriptor::element_bytes;
use terrace_ir::Type;

/// A number that a function returns.
#[derive(Clone, Copy, PartialEq, Debug)]
#[non_exhaustive]
pub enum Number {
    /// An `i1`.
    Bool(bool),
    /// An `index`, or an integer of up to 64 bits, extended with its sign unless its type is unsigned.
    Int(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
}

impl Number {
    pub(crate) fn read(ty: Type, word: u64) -> Option<Number> {
        Some(match ty {
            Type::I1 => Number::Bool(word & 1 == 1),
            Type::F32 => Number::F32(f32::from_bits(word as u32)),
            Type::F64 => Number::F64(f64::from_bits(word)),
            Type::INDEX => Number::Int(word as i64),
            _ => {
                let spare = 64u32.checked_sub(ty.int_width().filter(|&bits| bits > 0)?)?;
                Number::Int(if ty.is_unsigned() { word as i64 } else { (word << spare) as i64 >> spare })
            }
        })
    }
}

/// A result of a function.
#[derive(Debug)]
#[non_exhaustive]
pub enum Output {
    /// A scalar.
    Number(Number),
    /// A tensor or a memref.
    Array(Array),
}

impl Output {
    /// The array, if it is one.
    pub fn as_array(&self) -> Option<&Array> {
        if let Output::Array(array) = self { Some(array) } else { None }
    }
}

/// What an [`Array`] may hold: `bool`, `f32`, `f64`, or an integer of up to 64 bits.
pub trait Element: Copy + Send + Sync + 'static {}

/// A tensor or a memref that a function returned. It owns its elements, which are in row-major order.
pub struct Array {
    shape: Vec<usize>,
    /// A `Vec` of an [`Element`].
    elements: Box<dyn Any + Send + Sync>,
    ty: Type,
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an array of '{}' with sizes {:?}", self.ty, self.shape)
    }
}

/// Copies the elements that the words of a memref's descriptor describe, each `Stored` in memory.
type Gather = unsafe fn(descriptor: &[u64]) -> Box<dyn Any + Send + Sync>;

unsafe fn gather<Stored: Copy, T: Element>(descriptor: &[u64], convert: fn(Stored) -> T) -> Box<dyn Any + Send + Sync> {
    let (sizes, strides) = descriptor[3..].split_at((descriptor.len() - 3) / 2);
    let count = sizes.iter().product::<u64>() as usize;
    let first = std::ptr::with_exposed_provenance::<Stored>(descriptor[1] as usize);
    let (mut elements, mut indices, mut offset) = (Vec::with_capacity(count), vec![0; sizes.len()], descriptor[2]);
    for _ in 0..count {
        // SAFETY: the indices are within the sizes.
        elements.push(convert(unsafe { first.wrapping_add(offset as usize).read_unaligned() }));
        for dim in (0..sizes.len()).rev() {
            (indices[dim], offset) = (indices[dim] + 1, offset.wrapping_add(strides[dim]));
            if indices[dim] < sizes[dim] {
                break;
            }
            (indices[dim], offset) = (0, offset.wrapping_sub(strides[dim].wrapping_mul(sizes[dim])));
        }
    }
    Box::new(elements)
}

macro_rules! elements {
    ($($rust:ty => $suits:expr;)*) => {
        impl Element for bool {}
        $(impl Element for $rust {})*

        fn gatherer(element: Type) -> Option<Gather> {
            if element == Type::I1 {
                return Some(|words| unsafe { gather(words, |byte: u8| byte & 1 == 1) });
            }
            $(if $suits(element) && element_bytes(element) == Some(size_of::<$rust>() as i64) {
                return Some(|words| unsafe { gather::<$rust, $rust>(words, |number| number) });
            })*
            None
        }
    };
}

fn is_whole_bytes(ty: Type) -> bool {
    ty == Type::INDEX || matches!(ty.int_width(), Some(8 | 16 | 32 | 64))
}

fn is_signed(ty: Type) -> bool {
    is_whole_bytes(ty) && !ty.is_unsigned()
}

elements! {
    f32 => |ty| ty == Type::F32;
    f64 => |ty| ty == Type::F64;
    i8 => is_signed;
    i16 => is_signed;
    i32 => is_signed;
    i64 => is_signed;
    u8 => is_whole_bytes;
    u16 => is_whole_bytes;
    u32 => is_whole_bytes;
    u64 => is_whole_bytes;
}

impl Array {
    /// How many words a function returns for the memref `ty`, if it can be read.
    pub(crate) fn words(ty: Type) -> Option<usize> {
        let memref = ty.as_memref().filter(|memref| memref.space.is_none() && memref.strided().is_some())?;
        gatherer(memref.element).map(|_| 3 + 2 * memref.shape.len())
    }

    /// # Safety
    ///
    /// `words` must be those of a `ty` whose memory is still there.
    pub(crate) unsafe fn read(ty: Type, words: &[u64]) -> Option<Array> {
        let (element, rank) = (ty.element()?, ty.shape()?.len());
        let shape = words[3..][..rank].iter().map(|&size| size as usize).collect();
        Some(Array { shape, elements: unsafe { gatherer(element)?(words) }, ty: element })
    }

    /// Its sizes.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its elements, if they are of type `T`. A signless integer is a signed one, and `index` is `i64`.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        self.elements.downcast_ref::<Vec<T>>().map(Vec::as_slice)
    }

    /// As [`Array::as_slice`], with its shape.
    #[cfg(feature = "ndarray")]
    pub fn view<T: Element>(&self) -> Option<ndarray::ArrayViewD<'_, T>> {
        ndarray::ArrayViewD::from_shape(self.shape(), self.as_slice()?).ok()
    }
}

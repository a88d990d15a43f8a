//! `dense<...>`: the numbers of a constant vector, tensor or memref.

use std::sync::Arc;

use crate::intern::keep;
use crate::payload::{Blob, Bytes, MOST_INTERNED, Payload, SharedBytes};
use crate::{Attr, AttrKind, Float, Int, Type};

/// Elements in row-major order, each in whole little-endian bytes. A splat holds just one.
#[derive(Clone)]
pub struct Dense {
    ty: Type,
    bytes: Bytes,
}

/// A [`Dense`] as it is interned, which does not keep a large constant alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StoredDense<'a> {
    pub(super) ty: Type,
    storage: Storage<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage<'a> {
    Small(&'a [u8]),
    Large(Payload),
}

impl StoredDense<'_> {
    pub(super) fn keep(self) -> StoredDense<'static> {
        let storage = match self.storage {
            Storage::Small(bytes) => Storage::Small(keep(bytes)),
            Storage::Large(payload) => Storage::Large(payload),
        };
        StoredDense { ty: self.ty, storage }
    }
}

impl StoredDense<'static> {
    /// The elements. Panics if they are large, and their module was dropped.
    #[inline]
    pub fn read(self) -> Dense {
        let bytes = match self.storage {
            Storage::Small(bytes) => Bytes::Interned(bytes),
            Storage::Large(payload) => Bytes::Shared(payload.read()),
        };
        Dense { ty: self.ty, bytes }
    }
}

/// The scalar type of `element`, and how many of them make it up: two for a complex number.
fn parts(element: Type) -> (Type, usize) {
    element.as_complex().map_or((element, 1), |part| (part, 2))
}

impl Dense {
    /// The bytes in one element of the shaped type `ty`, if its elements are numbers.
    pub fn element_size(ty: Type) -> Option<usize> {
        let (scalar, count) = parts(ty.element()?);
        Some(scalar.storage_width()?.div_ceil(8).max(1) as usize * count)
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The stored elements: one for a splat, and otherwise all.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn stride(&self) -> usize {
        Dense::element_size(self.ty).expect("dense elements are numbers")
    }

    pub fn is_splat(&self) -> bool {
        self.bytes.len() == self.stride()
    }

    pub fn len(&self) -> usize {
        self.ty.element_count().map_or(usize::MAX, |count| count as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of element `index`. Unlike [`Dense::get`], this interns nothing.
    pub fn element_bytes(&self, index: usize) -> &[u8] {
        if self.is_splat() { &self.bytes } else { &self.bytes[index * self.stride()..][..self.stride()] }
    }

    /// The bits of element `index`; `part` 1 is the imaginary part of a complex one.
    pub fn bit_pattern(&self, index: usize, part: usize) -> Int {
        let (scalar, count) = parts(self.ty.element_or_self());
        let size = self.stride() / count;
        let start = if self.is_splat() { 0 } else { index * size * count } + part * size;
        Int::from_le_bytes(scalar.storage_width().unwrap_or(0), &self.bytes[start..start + size])
    }

    /// Element `index` as an integer or float attribute; a complex one is an array of two.
    pub fn get(&self, index: usize) -> Attr {
        let (scalar, count) = parts(self.ty.element_or_self());
        let part = |part| Attr::from_bit_pattern(scalar, &self.bit_pattern(index, part));
        if count == 2 { Attr::array(&[part(0), part(1)]) } else { part(0) }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Attr> + use<> {
        let dense = self.clone();
        (0..self.len()).map(move |index| dense.get(index))
    }

    /// The bits of every element of an integer or float type.
    pub fn bit_patterns(&self) -> impl ExactSizeIterator<Item = Int> + use<> {
        let dense = self.clone();
        (0..self.len()).map(move |index| dense.bit_pattern(index, 0))
    }

    /// The same elements as another type with as many of them.
    pub fn reshaped(&self, ty: Type) -> Attr {
        match &self.bytes {
            Bytes::Interned(bytes) => Attr::dense_from_bytes(ty, bytes),
            Bytes::Shared(bytes) => Attr::dense_from_shared(ty, bytes),
        }
    }
}

impl Attr {
    /// `bytes` holds every element of `ty`, or one for a splat.
    #[doc(hidden)]
    pub fn dense_from_bytes(ty: Type, bytes: &[u8]) -> Attr {
        Attr::store_dense(ty, bytes, None)
    }

    /// As [`Attr::dense_from_bytes`], but a large constant shares `bytes`, with no copy.
    #[doc(hidden)]
    pub fn dense_from_shared(ty: Type, bytes: &Arc<Blob>) -> Attr {
        Attr::store_dense(ty, bytes, Some(bytes))
    }

    fn store_dense(ty: Type, bytes: &[u8], shared: Option<&SharedBytes>) -> Attr {
        let size = Dense::element_size(ty).expect("dense elements are numbers");
        let is_splat = bytes.len() > size && bytes[size..] == bytes[..bytes.len() - size];
        let (bytes, shared) = if is_splat { (&bytes[..size], None) } else { (bytes, shared) };
        let storage = if bytes.len() <= MOST_INTERNED {
            Storage::Small(bytes)
        } else {
            Storage::Large(Payload::new(bytes, || shared.map_or_else(|| Arc::new(bytes.to_vec().into()), Arc::clone)))
        };
        Attr::new(AttrKind::Dense(StoredDense { ty, storage }))
    }

    /// From the bits of every element, or of one for a splat. A complex element gives two.
    #[doc(hidden)]
    pub fn dense_from_bit_patterns(ty: Type, elements: impl IntoIterator<Item = Int>) -> Attr {
        let mut bytes = Vec::new();
        elements.into_iter().for_each(|element| element.write_le_bytes(&mut bytes));
        Attr::dense_from_bytes(ty, &bytes)
    }

    /// The constant of the shaped type `ty` that has these integers or floats: all of them, or one for a splat.
    pub fn dense(ty: Type, elements: &[Attr]) -> Attr {
        let scalars = elements.iter().flat_map(|element| element.as_array().unwrap_or(std::slice::from_ref(element)));
        Attr::dense_from_bit_patterns(ty, scalars.map(|scalar| scalar.as_bit_pattern().expect("a number")))
    }

    /// `scalar` in the shape of `ty`, which may itself be a scalar type.
    pub fn splat(ty: Type, scalar: Attr) -> Attr {
        if ty.is_shaped() { Attr::dense(ty, &[scalar]) } else { scalar }
    }

    /// `value` in every element of `ty`, which holds integers or floats.
    #[doc(hidden)]
    pub fn number(ty: Type, value: i64) -> Attr {
        if matches!(ty, Type::I32 | Type::I64 | Type::INDEX) {
            return Attr::int(ty, value);
        }
        let element = ty.element_or_self();
        Attr::splat(ty, if element.is_float() { Attr::float(element, value as f64) } else { Attr::int(element, value) })
    }

    #[doc(hidden)]
    pub fn as_dense(self) -> Option<Dense> {
        if let AttrKind::Dense(stored) = *self.kind() { Some(stored.read()) } else { None }
    }

    /// The one element of a splat.
    pub fn as_splat(self) -> Option<Attr> {
        self.as_dense().filter(|dense| dense.is_splat()).map(|dense| dense.get(0))
    }

    /// An integer, or the one in a splat.
    #[doc(hidden)]
    pub fn as_uniform_int(self) -> Option<Int> {
        self.as_splat().unwrap_or(self).as_int()
    }

    /// A float, or the one in a splat.
    #[doc(hidden)]
    pub fn as_uniform_float(self) -> Option<Float> {
        self.as_splat().unwrap_or(self).as_float()
    }
}

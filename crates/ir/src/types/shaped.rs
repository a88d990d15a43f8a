//! Vectors, tensors and memrefs.

use smallvec::{SmallVec, smallvec};

use crate::{Attr, Type, TypeKind};

/// A size, offset or stride that is known only at run time; `?` in text.
pub const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct VectorType<'a> {
    pub shape: &'a [i64],
    /// For each dimension, whether it is a multiple of `vscale`.
    pub scalable: &'a [bool],
    pub element: Type,
}

/// A ranked memref.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MemRefType<'a> {
    pub shape: &'a [i64],
    pub element: Type,
    /// A strided layout or an affine map; `None` is the identity.
    pub layout: Option<Attr>,
    pub space: Option<Attr>,
}

impl VectorType<'_> {
    pub fn to_type(self) -> Type {
        debug_assert_eq!(self.shape.len(), self.scalable.len());
        Type::new(TypeKind::Vector(self))
    }

    pub fn rank(self) -> usize {
        self.shape.len()
    }

    pub fn is_scalable(self) -> bool {
        self.scalable.contains(&true)
    }

    /// The vector without its first `count` dimensions.
    pub fn drop_front(self, count: usize) -> Self {
        VectorType { shape: &self.shape[count..], scalable: &self.scalable[count..], element: self.element }
    }
}

/// Memory space 0 is the default, and is not stored.
fn non_default(space: Option<Attr>) -> Option<Attr> {
    space.filter(|space| space.as_i64() != Some(0))
}

impl MemRefType<'_> {
    pub fn to_type(self) -> Type {
        let layout = self.layout.filter(|layout| !layout.as_affine_map().is_some_and(|map| map.is_identity()));
        Type::new(TypeKind::MemRef(MemRefType { layout, space: non_default(self.space), ..self }))
    }

    pub fn rank(self) -> usize {
        self.shape.len()
    }
}

/// Whether two shapes have one rank, and equal sizes wherever both are static.
pub fn shapes_compatible(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
}

impl Type {
    /// A vector of fixed length.
    pub fn vector(shape: &[i64], element: Type) -> Type {
        let scalable: SmallVec<[bool; 8]> = smallvec![false; shape.len()];
        VectorType { shape, scalable: &scalable, element }.to_type()
    }

    /// A ranked tensor. A size may be [`DYNAMIC`].
    pub fn tensor(shape: &[i64], element: Type) -> Type {
        Type::new(TypeKind::Tensor { shape, element, encoding: None })
    }

    /// A memref with the identity layout, in the default memory space.
    pub fn memref(shape: &[i64], element: Type) -> Type {
        MemRefType { shape, element, layout: None, space: None }.to_type()
    }

    #[doc(hidden)]
    pub fn unranked_memref(element: Type, space: Option<Attr>) -> Type {
        Type::new(TypeKind::UnrankedMemRef { element, space: non_default(space) })
    }

    #[doc(hidden)]
    #[inline]
    pub fn as_vector(self) -> Option<VectorType<'static>> {
        if let TypeKind::Vector(ty) = *self.kind() { Some(ty) } else { None }
    }

    /// The parts of a ranked memref.
    #[doc(hidden)]
    #[inline]
    pub fn as_memref(self) -> Option<MemRefType<'static>> {
        if let TypeKind::MemRef(ty) = *self.kind() { Some(ty) } else { None }
    }

    /// Whether it is a vector.
    pub fn is_vector(self) -> bool {
        self.as_vector().is_some()
    }

    /// Whether it is a tensor, ranked or not.
    pub fn is_tensor(self) -> bool {
        matches!(self.kind(), TypeKind::Tensor { .. } | TypeKind::UnrankedTensor(_))
    }

    /// Whether it is a memref, ranked or not.
    pub fn is_memref(self) -> bool {
        matches!(self.kind(), TypeKind::MemRef(_) | TypeKind::UnrankedMemRef { .. })
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_shaped(self) -> bool {
        !self.is_seeded() && self.element().is_some()
    }

    /// The element type of a vector, tensor or memref.
    #[inline]
    pub fn element(self) -> Option<Type> {
        match *self.kind() {
            TypeKind::Vector(VectorType { element, .. })
            | TypeKind::Tensor { element, .. }
            | TypeKind::UnrankedTensor(element)
            | TypeKind::MemRef(MemRefType { element, .. })
            | TypeKind::UnrankedMemRef { element, .. } => Some(element),
            _ => None,
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn element_or_self(self) -> Type {
        self.element().unwrap_or(self)
    }

    /// The sizes of a ranked vector, tensor or memref.
    pub fn shape(self) -> Option<&'static [i64]> {
        match *self.kind() {
            TypeKind::Vector(VectorType { shape, .. })
            | TypeKind::Tensor { shape, .. }
            | TypeKind::MemRef(MemRefType { shape, .. }) => Some(shape),
            _ => None,
        }
    }

    #[doc(hidden)]
    pub fn rank(self) -> Option<usize> {
        self.shape().map(<[i64]>::len)
    }

    /// Whether it has a rank, and every size is known.
    pub fn has_static_shape(self) -> bool {
        self.shape().is_some_and(|shape| !shape.contains(&DYNAMIC))
    }

    /// How many sizes are `?`.
    #[doc(hidden)]
    pub fn dynamic_dims(self) -> usize {
        self.shape().map_or(0, |shape| shape.iter().filter(|&&size| size == DYNAMIC).count())
    }

    /// The product of a static shape, unless it overflows.
    pub fn element_count(self) -> Option<i64> {
        self.shape()?
            .iter()
            .try_fold(1_i64, |count, &size| count.checked_mul(Some(size).filter(|&size| size != DYNAMIC)?))
    }

    #[doc(hidden)]
    pub fn memory_space(self) -> Option<Attr> {
        match *self.kind() {
            TypeKind::MemRef(MemRefType { space, .. }) | TypeKind::UnrankedMemRef { space, .. } => space,
            _ => None,
        }
    }

    #[doc(hidden)]
    pub fn encoding(self) -> Option<Attr> {
        if let TypeKind::Tensor { encoding, .. } = *self.kind() { encoding } else { None }
    }

    /// The same container holding `element`; for a type that is not shaped, `element` itself.
    pub fn with_element(self, element: Type) -> Type {
        Type::new(match *self.kind() {
            TypeKind::Vector(ty) => TypeKind::Vector(VectorType { element, ..ty }),
            TypeKind::Tensor { shape, encoding, .. } => TypeKind::Tensor { shape, element, encoding },
            TypeKind::UnrankedTensor(_) => TypeKind::UnrankedTensor(element),
            TypeKind::MemRef(ty) => TypeKind::MemRef(MemRefType { element, ..ty }),
            TypeKind::UnrankedMemRef { space, .. } => TypeKind::UnrankedMemRef { element, space },
            _ => return element,
        })
    }

    #[doc(hidden)]
    pub fn is_vector_element(self) -> bool {
        self.is_scalar() || self.def().is_some_and(|def| def.is_element)
    }

    #[doc(hidden)]
    pub fn is_tensor_element(self) -> bool {
        use TypeKind::*;
        self.is_scalar() || matches!(self.kind(), Complex(_) | Vector(_) | Opaque { .. } | Dialect(..))
    }

    #[doc(hidden)]
    pub fn is_memref_element(self) -> bool {
        self.is_vector_element() || self.is_vector() || self.is_memref() || self.as_complex().is_some()
    }
}

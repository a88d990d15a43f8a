//! Builtin types, under the rules that their text has.

use terrace_ir::{Attr, AttrKind, DYNAMIC, MemRefType, Result, Signedness, Type, TypeKind, VectorType, limits};

use super::{Cursor, Fields};
use crate::format::{FLOATS, NEWER_FLOATS, ty::*};

impl Fields<'_, '_> {
    pub(super) fn builtin_type(&mut self, code: u64) -> Result<Type> {
        Ok(match code {
            INTEGER => self.integer_type()?,
            INDEX => Type::INDEX,
            NONE => Type::NONE,
            FUNCTION => Type::function(&self.list(Fields::ty)?, &self.list(Fields::ty)?),
            TUPLE => Type::new(TypeKind::Tuple(&self.list(Fields::ty)?)),
            COMPLEX => Type::complex(self.type_that(|part| part.is_int() || part.is_float())?),
            TENSOR | ENCODED_TENSOR => {
                let encoding = (code == ENCODED_TENSOR).then(|| self.attr()).transpose()?;
                let (shape, element) = (self.shape()?, self.type_that(Type::is_tensor_element)?);
                Type::new(TypeKind::Tensor { shape: &shape, element, encoding })
            }
            UNRANKED_TENSOR => Type::new(TypeKind::UnrankedTensor(self.type_that(Type::is_tensor_element)?)),
            MEMREF | MEMREF_IN_SPACE => self.memref_type(code == MEMREF_IN_SPACE)?,
            UNRANKED_MEMREF | UNRANKED_MEMREF_IN_SPACE => {
                let space = self.memory_space(code == UNRANKED_MEMREF_IN_SPACE)?;
                Type::unranked_memref(self.type_that(Type::is_memref_element)?, space)
            }
            VECTOR | SCALABLE_VECTOR => self.vector_type(code == SCALABLE_VECTOR)?,
            _ => {
                let float = FLOATS.iter().chain(&NEWER_FLOATS).find(|float| float.0 == code);
                Type::float(float.ok_or_else(|| self.unknown_code("type", b"builtin", code))?.1)
            }
        })
    }

    fn integer_type(&mut self) -> Result<Type> {
        let number = self.cursor.number()?;
        let signedness = [Signedness::Signless, Signedness::Signed, Signedness::Unsigned];
        let signedness = *self.cursor.item_at(&signedness, number & 3)?;
        self.cursor.require(number >> 2 <= limits::INTEGER_WIDTH.into(), "an integer type is too wide")?;
        Ok(Type::new(TypeKind::Integer { width: (number >> 2) as u32, signedness }))
    }

    fn shape(&mut self) -> Result<Vec<i64>> {
        let shape = self.cursor.list(Cursor::signed)?;
        self.cursor.require(shape.iter().all(|&size| size >= 0 || size == DYNAMIC), "a size is negative")?;
        Ok(shape)
    }

    fn memory_space(&mut self, is_present: bool) -> Result<Option<Attr>> {
        use AttrKind::{Dialect, Dictionary, Integer, Opaque, String};
        let is_space = |attr: &Attr| {
            matches!(attr.kind(), Integer(_) | String { .. } | Dictionary(_) | Dialect(..) | Opaque { .. })
        };
        is_present.then(|| self.attr_as("a memory space", |attr| Some(attr).filter(is_space))).transpose()
    }

    fn memref_type(&mut self, has_space: bool) -> Result<Type> {
        let (space, shape) = (self.memory_space(has_space)?, self.shape()?);
        let element = self.type_that(Type::is_memref_element)?;
        let layout = self.attr_as("a layout of the memref's rank", |attr| match *attr.kind() {
            AttrKind::AffineMap(map) if map.dims() == shape.len() => Some(attr),
            AttrKind::Strided { strides, .. } if strides.len() == shape.len() => Some(attr),
            _ => None,
        })?;
        Ok(MemRefType { shape: &shape, element, layout: Some(layout), space }.to_type())
    }

    fn vector_type(&mut self, is_scalable: bool) -> Result<Type> {
        let scalable = is_scalable.then(|| self.cursor.list(Cursor::bool)).transpose()?;
        let (shape, element) = (self.shape()?, self.type_that(Type::is_vector_element)?);
        let scalable = scalable.unwrap_or_else(|| vec![false; shape.len()]);
        let is_valid = scalable.len() == shape.len() && shape.iter().all(|&size| size > 0);
        self.cursor.require(is_valid, "a vector type has an invalid shape")?;
        Ok(VectorType { shape: &shape, scalable: &scalable, element }.to_type())
    }
}

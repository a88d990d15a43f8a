//! What each type became in the llvm dialect.

use terrace_dialects::llvm;
use terrace_fir::types as fir;
use terrace_ir::{DYNAMIC, FunctionType, MemRefType, Result, Strided, Type, bail, limits};

use super::Cx;
use crate::Edition;
use crate::ops::linalg::RANGE;

pub fn pointer(pointee: Type) -> Type {
    llvm::typed_pointer(pointee, 0)
}

/// A memref type with the same descriptor, of which nothing is known ahead.
pub fn all_dynamic(ty: Type) -> Type {
    let Some(memref) = ty.as_memref() else { return ty };
    let shape = vec![DYNAMIC; memref.rank()];
    MemRefType {
        shape: &shape,
        layout: Some(Strided { strides: shape[..].into(), offset: DYNAMIC }.to_attr()),
        ..memref
    }
    .to_type()
}

impl Cx<'_> {
    pub(super) fn convert(&self, ty: Type) -> Result<Type> {
        let Some(converted) = self.converted(ty, &mut Vec::new()) else {
            bail!("'{ty}' has no llvm type in {}", self.edition)
        };
        Ok(converted)
    }

    /// Memrefs go by pointer, and several results as a struct.
    pub(super) fn signature(&self, ty: FunctionType<'_>) -> Result<Type> {
        let parameter =
            |&ty: &Type| self.convert(ty).map(|converted| if ty.is_memref() { pointer(converted) } else { converted });
        let results = ty.results.iter().map(|&ty| self.convert(ty)).collect::<Result<Vec<_>>>()?;
        let result = match results[..] {
            [] => llvm::void(),
            [only] => only,
            _ => llvm::struct_type(&results),
        };
        Ok(llvm::func_type(result, &ty.inputs.iter().map(parameter).collect::<Result<Vec<_>>>()?, false))
    }

    /// `open` has the derived types that this one is inside.
    fn converted(&self, ty: Type, open: &mut Vec<Type>) -> Option<Type> {
        if ty == Type::INDEX {
            Some(Type::I64)
        } else if let Some(vector) = ty.as_vector() {
            let (&lanes, rows) = vector.shape.split_last().filter(|_| !vector.is_scalable())?;
            let row = Type::vector(&[lanes], self.converted(vector.element, open)?);
            let is_small =
                rows.iter().try_fold(1_i64, |count, &len| count.checked_mul(len))? <= limits::UNROLLED_VECTOR_ROWS;
            is_small.then(|| rows.iter().rfold(row, |inner, &len| llvm::array_type(len as u64, inner)))
        } else if let Some(function) = ty.as_function() {
            self.signature(function).ok().map(pointer)
        } else if ty.is_signless_int() || llvm::is_float(ty) || ty.def().is_some_and(|def| def.dialect == "llvm") {
            Some(ty)
        } else if self.edition == Edition::Ten {
            self.descriptor(ty)
        } else {
            self.fir_type(ty, open)
        }
    }

    fn descriptor(&self, ty: Type) -> Option<Type> {
        let Some(memref) = ty.as_memref() else {
            let unranked = || ty.is_memref().then(|| llvm::struct_type(&[Type::I64, pointer(Type::I8)]));
            return if ty.is(&RANGE) { Some(llvm::struct_type(&[Type::I64; 3])) } else { unranked() };
        };
        memref.strided()?;
        let space = memref.space.map_or(Some(0), |space| u32::try_from(space.as_i64()?).ok())?;
        let (data, list) = (
            llvm::typed_pointer(self.convert(memref.element).ok()?, space),
            llvm::array_type(memref.rank() as u64, Type::I64),
        );
        Some(llvm::struct_type(&[data, data, Type::I64, list, list][..if memref.rank() == 0 { 3 } else { 5 }]))
    }

    fn fir_type(&self, ty: Type, open: &mut Vec<Type>) -> Option<Type> {
        let of_kind = |kind: i64| (1..=16).contains(&kind).then(|| Type::int(8 * kind as u32));
        let members = |types: &[Type], open: &mut Vec<Type>| {
            types.iter().map(|&ty| self.converted(ty, open)).collect::<Option<Vec<_>>>()
        };
        if let Some(part) = ty.as_complex() {
            Some(llvm::struct_type(&[part; 2]))
        } else if let Some(pointee) = fir::pointee(ty) {
            self.address_of(pointee, open)
        } else if ty.is(&fir::BOX) {
            // The base address and the size of an element; then the version, rank, type, attribute and addendum flag.
            let mut fields = vec![
                self.address_of(fir::referent(ty), open)?,
                Type::I64,
                Type::I32,
                Type::I8,
                Type::I8,
                Type::I8,
                Type::I8,
            ];
            let rank = fir::rank(ty)?;
            fields.extend((rank > 0).then(|| llvm::array_type(rank as u64, llvm::array_type(3, Type::I64))));
            if let Some(record) = fir::as_record(fir::element_behind(ty)) {
                fields.extend([
                    pointer(Type::I8),
                    llvm::array_type(record.len_params.types.len().max(1) as u64, Type::I64),
                ]);
            }
            Some(pointer(llvm::struct_type(&fields)))
        } else if let Some(array) = fir::as_array(ty) {
            // What follows the first unknown extent is reached through a pointer.
            let known =
                array.shape.iter().take_while(|&&extent| extent != DYNAMIC && !fir::has_dynamic_size(array.element));
            let rows = known
                .fold(self.converted(array.element, open)?, |inner, &extent| llvm::array_type(extent as u64, inner));
            Some(if fir::has_dynamic_size(ty) { pointer(rows) } else { rows })
        } else if let Some(char) = fir::as_char(ty) {
            of_kind(char.kind).map(|unit| char.len.map_or(unit, |len| llvm::array_type(len as u64, unit)))
        } else if let Some(record) = fir::as_record(ty) {
            let named = Type::named(self.scope.context, &llvm::STRUCT, record.name);
            if open.contains(&ty) || named.definition().is_some() {
                return Some(named);
            }
            open.push(ty);
            let fields = members(record.fields.types, open)?;
            open.pop();
            llvm::named_struct(self.scope.context, record.name, &fields, record.packed)
        } else if let Some(types) = fir::as_tuple(ty) {
            Some(llvm::struct_type(&members(types, open)?))
        } else if let Some(kind) = fir::number_in(ty, &fir::BOX_CHAR) {
            Some(llvm::struct_type(&[pointer(of_kind(kind)?), Type::I64]))
        } else if let Some(kind) = fir::number_in(ty, &fir::LOGICAL).or_else(|| fir::number_in(ty, &fir::INTEGER)) {
            of_kind(kind)
        } else {
            [(fir::len_type(), Type::I64), (fir::field_type(), Type::I32), (Type::NONE, llvm::struct_type(&[]))]
                .into_iter()
                .find_map(|(from, to)| (from == ty).then_some(to))
        }
    }

    /// A descriptor, and an array of unknown size, are addresses already.
    fn address_of(&self, ty: Type, open: &mut Vec<Type>) -> Option<Type> {
        let is_address = ty.is(&fir::BOX) || (ty.is(&fir::ARRAY) && fir::has_dynamic_size(ty));
        self.converted(ty, open).map(|converted| if is_address { converted } else { pointer(converted) })
    }
}

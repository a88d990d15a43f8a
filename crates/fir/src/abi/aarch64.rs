//! Arm's conventions for AArch64. LLVM puts an array in consecutive registers, or else all of it on the stack.

use terrace_ir::{Result, Type, Types};

use super::{Passing, Returning};
use crate::codegen::{layout_of, scalars_in};
use crate::types;

/// The type as which a `ty` goes in registers: up to four floats of one type, or up to 16 bytes of anything.
fn in_registers(ty: Type) -> Result<Option<Type>> {
    let layout = layout_of(ty)?;
    let scalars = if layout.size() <= 64 { scalars_in(ty)? } else { Vec::new() };
    let is_homogeneous =
        |&first: &Type| first.is_float() && scalars.len() <= 4 && scalars.iter().all(|it| it.1 == first);
    Ok(match scalars.first().map(|first| first.1).filter(is_homogeneous) {
        Some(float) => Some(types::array(&[scalars.len() as i64], float)),
        None if layout.size() > 16 => None,
        None if layout.align == 16 => Some(Type::I128),
        None => Some(types::array(&[layout.size().div_ceil(8) as i64], Type::I64)),
    })
}

pub(super) fn passing(ty: Type) -> Result<Passing> {
    Ok(in_registers(ty)?.map_or(Passing::ByAddress, |whole| Passing::Parts(Types::from_slice(&[whole]))))
}

pub(super) fn returning(ty: Type) -> Result<Returning> {
    match ty.as_complex() {
        Some(part) => Ok(Returning::in_parts(&[part; 2])),
        None => Ok(in_registers(ty)?.map_or(Returning::InMemory { sret: true }, Returning::As)),
    }
}

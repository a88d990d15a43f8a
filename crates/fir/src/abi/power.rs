//! The conventions for 64-bit Power: those of little-endian Linux, or those of AIX, where structs stay in memory.

use terrace_ir::{Result, Type, Types};

use super::{Passing, Returning};
use crate::codegen::{layout_of, scalars_in};
use crate::types;

/// A `ty` as an array of up to eight floats of one type, or else of at most `most_bytes` in integers.
fn in_registers(ty: Type, most_bytes: u64) -> Result<Option<Type>> {
    let layout = layout_of(ty)?;
    let scalars = if layout.size() <= 128 { scalars_in(ty)? } else { Vec::new() };
    let is_uniform = |&first: &Type| first.is_float() && scalars.len() <= 8 && scalars.iter().all(|it| it.1 == first);
    let word = layout.align.max(8);
    Ok(match scalars.first().map(|first| first.1).filter(is_uniform) {
        Some(float) => Some(types::array(&[scalars.len() as i64], float)),
        None if layout.size() > most_bytes => None,
        None => Some(types::array(&[layout.size().div_ceil(word) as i64], Type::int(8 * word as u32))),
    })
}

pub(super) fn passing(ty: Type, is_aix: bool) -> Result<Passing> {
    if let Some(part) = ty.as_complex() {
        return Ok(Passing::Parts(Types::from_slice(&[part; 2])));
    }
    let whole = in_registers(ty, 64)?.filter(|_| !is_aix);
    Ok(whole.map_or(Passing::OnStack, |whole| Passing::Parts(Types::from_slice(&[whole]))))
}

pub(super) fn returning(ty: Type, is_aix: bool) -> Result<Returning> {
    if let Some(part) = ty.as_complex() {
        return Ok(Returning::in_parts(&[part; 2]));
    }
    Ok(in_registers(ty, 16)?.filter(|_| !is_aix).map_or(Returning::InMemory { sret: true }, Returning::As))
}

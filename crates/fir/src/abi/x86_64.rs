//! The System V conventions for x86-64: up to 16 bytes go in registers, chosen for each 8 of them.

use terrace_ir::{Result, Type, Types};

use super::{Passing, Registers, Returning};
use crate::codegen::{layout_of, scalars_in};
use crate::types;

/// The registers that hold a `ty`, each as a type, unless it belongs in memory.
fn eightbytes(ty: Type) -> Result<Option<Types>> {
    let size = layout_of(ty)?.size();
    if size > 16 {
        return Ok(None);
    }
    let scalars = scalars_in(ty)?;
    // The only field stands for the whole, unless it is narrower than any integer that C has.
    if let (Some(&[only]), [_]) = (types::members(ty), &scalars[..])
        && (only.bit_width().is_some_and(|width| width >= 8) || only.is(&types::LOGICAL) || only.is(&types::CHARACTER))
    {
        return Ok(Some(Types::from_slice(&[only])));
    }
    for &(offset, scalar) in &scalars {
        match layout_of(scalar)? {
            layout if offset % layout.align != 0 => return Ok(None),
            layout if layout.size() == 16 => return Ok(Some(Types::from_slice(&[scalar]))),
            _ => {}
        }
    }
    if let Some(part) = ty.as_complex().filter(|_| size <= 8) {
        return Ok(Some(Types::from_slice(&[types::vector(2, part)])));
    }
    let register = |start: u64| {
        let mut held = scalars.iter().filter(|it| (start..start + 8).contains(&it.0)).map(|it| it.1);
        let end = scalars
            .last()
            .map_or(size, |&(offset, last)| offset + u64::from(last.bit_width().unwrap_or(64).div_ceil(8)));
        match (
            held.all(|ty| ty.is_float() || ty.is_vector()),
            end.saturating_sub(start).clamp(1, 8).next_power_of_two(),
        ) {
            (true, ..=2) => Type::F16,
            (true, 4) => Type::F32,
            (true, _) => Type::F64,
            (false, bytes) => Type::int(8 * bytes as u32),
        }
    };
    Ok(Some((0..size).step_by(8).map(register).collect()))
}

pub(super) fn passing(ty: Type, left: &Registers) -> Result<Passing> {
    let parts = eightbytes(ty)?.filter(|parts| left.have_room(parts) && !parts.contains(&Type::F80));
    Ok(parts.map_or(Passing::OnStack, Passing::Parts))
}

pub(super) fn returning(ty: Type) -> Result<Returning> {
    if ty.as_complex() == Some(Type::F80) {
        return Ok(Returning::in_parts(&[Type::F80; 2]));
    }
    Ok(eightbytes(ty)?.map_or(Returning::InMemory { sret: true }, |parts| Returning::in_parts(&parts)))
}

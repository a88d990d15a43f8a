//! The System V conventions for x86-64: up to 16 bytes go in registers, chosen for each 8 of them.

use terrace_ir::{Result, Type, Types};

use super::{Passing, Registers, Returning};
use crate::codegen::{layout_of, scalars_in};

/// The registers that hold a `ty`, each as a type, unless it belongs in memory.
fn eightbytes(ty: Type) -> Result<Option<Types>> {
    let size = layout_of(ty)?.size();
    if size > 16 {
        return Ok(None);
    }
    let scalars = scalars_in(ty)?;
    for &(offset, scalar) in &scalars {
        match layout_of(scalar)? {
            layout if offset % layout.align != 0 => return Ok(None),
            layout if layout.size() == 16 => return Ok(Some(Types::from_slice(&[scalar]))),
            _ => {}
        }
    }
    let register = |start: u64| {
        let held: Types = scalars.iter().filter(|it| (start..start + 8).contains(&it.0)).map(|it| it.1).collect();
        match held[..] {
            [only] if only.is_float() || only.is_vector() => only,
            _ if !held.iter().all(|ty| ty.is_float()) => Type::int(8 * (size - start).min(8) as u32),
            [first, second] if first == second => Type::vector(&[2], first),
            _ => Type::F64,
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

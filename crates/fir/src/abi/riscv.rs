//! The LP64D conventions, which RISC-V and LoongArch share.

use terrace_ir::{Result, Type, Types};

use super::{Passing, Registers, Returning};
use crate::codegen::{layout_of, scalars_in};
use crate::types;

/// One or two scalars, of which at least one is a float, each have a register of their own sort. Other values of up to
/// 16 bytes go in integer registers.
fn in_registers(ty: Type, left: &Registers) -> Result<Option<Types>> {
    let layout = layout_of(ty)?;
    if layout.size() > 16 {
        return Ok(None);
    }
    let scalars: Types = scalars_in(ty)?.into_iter().map(|scalar| scalar.1).collect();
    let fits = |ty: &Type| ty.bit_width().is_some_and(|width| width <= 64);
    if scalars.len() <= 2
        && scalars.iter().all(fits)
        && scalars.iter().any(|ty| ty.is_float())
        && left.have_room(&scalars)
    {
        return Ok(Some(scalars));
    }
    Ok(Some(Types::from_slice(&match layout.size() {
        0 => vec![],
        1..=8 => vec![Type::I64],
        _ if layout.align == 16 => vec![Type::I128],
        _ => vec![types::array(&[2], Type::I64)],
    })))
}

pub(super) fn passing(ty: Type, left: &Registers) -> Result<Passing> {
    Ok(in_registers(ty, left)?.map_or(Passing::ByAddress, Passing::Parts))
}

pub(super) fn returning(ty: Type) -> Result<Returning> {
    let parts = in_registers(ty, &Registers { integers: 2, floats: 2 })?;
    Ok(parts.map_or(Returning::InMemory { sret: true }, |parts| Returning::in_parts(&parts)))
}

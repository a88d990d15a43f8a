//! Constant addresses, which LLVM writes as a byte offset from a symbol.

use terrace_dialects::llvm::{self, DataLayout};
use terrace_ir::{Int, Type};
use terrace_ll::{self as ll, CastOp, Constant, ConstantKind, Flags, Operation, TypeKind};

use super::{bits, expression, is_poison, is_undef, is_zero};
use crate::Shared;
use crate::constants::number;

fn int_type(width: u32) -> ll::Type {
    ll::Type::new(TypeKind::Int(width))
}

/// `getelementptr` over `element`. The first operand is the base, and the result has type `ty`.
pub fn element(
    element: Type,
    ty: ll::Type,
    flags: Flags,
    operands: &[Constant],
    shared: &Shared<'_>,
) -> Option<Constant> {
    let (base, indices) = operands.split_first()?;
    if is_poison(base) || is_undef(base) {
        return Some(Constant::new(ty, base.kind().clone()));
    }
    if base.ty() == ty && indices.iter().all(is_zero) {
        return Some(base.clone());
    }
    shared.target.certain(|layout| offset_from(base, offset(element, indices, layout)?, flags, layout, shared)).or_else(
        || {
            let operation = Operation::GetElementPtr(shared.types.get(element).ok()?);
            expression(ty, operation, flags, &operands.iter().collect::<Vec<_>>())
        },
    )
}

fn offset(element: Type, indices: &[Constant], layout: &DataLayout) -> Option<i64> {
    let (mut ty, mut offset) = (llvm::array_type(0, element), 0i64);
    for index in indices {
        let index = bits(index)?.to_i64()?;
        offset = offset.wrapping_add(layout.offset_of(ty, index)?);
        ty = llvm::as_array(ty).map(|array| array.element).or(ty.element()).or_else(|| llvm::member_type(ty, index))?;
        if ty.as_vector().is_some_and(|vector| vector.is_scalable()) {
            return None;
        }
    }
    Some(offset)
}

fn offset_from(
    mut base: &Constant,
    mut offset: i64,
    mut flags: Flags,
    layout: &DataLayout,
    shared: &Shared<'_>,
) -> Option<Constant> {
    let TypeKind::Pointer(space) = *base.ty().kind() else { return None };
    if let ConstantKind::Expression(Operation::GetElementPtr(element), inner_flags, operands) = base.kind()
        && let [inner, bytes] = &operands[..]
        && let Some(bytes) = bits(bytes).and_then(|bytes| bytes.to_i64()).filter(|_| *element == ll::Type::i8())
    {
        (base, offset, flags) = (inner, offset.wrapping_add(bytes), flags & *inner_flags);
        // Two steps that do not wrap may wrap as one, unless both stay in bounds.
        if !flags.contains(Flags::INBOUNDS) {
            flags = flags.without(Flags::NUSW);
        }
    }
    let address = match base.kind() {
        ConstantKind::Zero => Some(0),
        ConstantKind::Expression(Operation::Cast(CastOp::IntToPtr), _, operands) => {
            bits(&operands[0]).and_then(|bits| bits.to_u64())
        }
        _ => None,
    };
    if let Some(address) = address {
        let width = layout.pointer_width(space);
        return from_int(&number(int_type(width), &Int::new(width, offset.wrapping_add(address as i64))), base.ty());
    }
    if offset == 0 {
        return Some(base.clone());
    }
    let size =
        shared.symbols.at(base).filter(|symbol| !symbol.may_be_null).and_then(|symbol| layout.of(symbol.contents?));
    flags = flags | Flags::INBOUNDS.when(size.is_some_and(|size| (0..=size.store_size as i64).contains(&offset)));
    flags = flags | Flags::NUW.when(flags.contains(Flags::NUSW) && offset >= 0);
    let offset = Constant::int(int_type(layout.index_width(space)), offset);
    expression(base.ty(), Operation::GetElementPtr(ll::Type::i8()), flags, &[base, &offset])
}

/// `inttoptr`.
pub fn from_int(address: &Constant, ty: ll::Type) -> Option<Constant> {
    if is_zero(address) {
        return Some(Constant::new(ty, ConstantKind::Zero));
    }
    expression(ty, Operation::Cast(CastOp::IntToPtr), Flags::NONE, &[address])
}

/// The width of a pointer type.
pub fn width(ty: ll::Type, shared: &Shared<'_>) -> Option<u32> {
    if let TypeKind::Pointer(space) = *ty.kind() { Some(shared.target.layout.pointer_width(space)) } else { None }
}

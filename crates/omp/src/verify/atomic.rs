//! The rules for atomic accesses.

use terrace_ir::{Result, Verifier, bail, ensure};

use super::{children, clauses, pointee};
use crate::MemoryOrder;
use crate::fields::prop;
use crate::ops::{AtomicCapture, AtomicRead, AtomicUpdate, AtomicWrite};

fn check_order(order: Option<MemoryOrder>, excluded: MemoryOrder) -> Result {
    match order {
        Some(order) if order == excluded || order == MemoryOrder::AcqRel => {
            bail!("cannot have the memory order '{}'", order.keyword())
        }
        _ => Ok(()),
    }
}

pub fn atomic_read(op: AtomicRead, v: &Verifier<'_>) -> Result {
    ensure!(op.x != op.v, "must store to another place than it reads");
    check_order(op.memory_order, MemoryOrder::Release)?;
    clauses(op.id, v)
}

pub fn atomic_write(op: AtomicWrite, v: &Verifier<'_>) -> Result {
    ensure!(
        pointee(v.ty(op.x)).is_none_or(|ty| ty == v.ty(op.value)),
        "its address must point to a '{}'",
        v.ty(op.value)
    );
    check_order(op.memory_order, MemoryOrder::Acquire)?;
    clauses(op.id, v)
}

pub fn atomic_update(op: AtomicUpdate, v: &Verifier<'_>) -> Result {
    let &[old] = v.entry_args(op.body) else { bail!("its region must take one argument") };
    ensure!(pointee(v.ty(op.x)).is_none_or(|ty| ty == v.ty(old)), "its address must point to a '{}'", v.ty(old));
    check_order(op.memory_order, MemoryOrder::Acquire)?;
    clauses(op.id, v)
}

pub fn updated_value(op: AtomicUpdate, v: &Verifier<'_>) -> Result {
    let yielded = children(v, op.id).last().map(|&end| v.operand_types(end));
    ensure!(yielded == Some(v.types(v.entry_args(op.body))), "must yield one value, of the type that its region takes");
    Ok(())
}

pub fn atomic_capture(op: AtomicCapture, v: &Verifier<'_>) -> Result {
    let [first, second, _] = children(v, op.id)[..] else { bail!("must hold two atomic ops and a terminator") };
    let is_known = match v.is::<AtomicRead>(first) {
        true => v.is::<AtomicUpdate>(second) || v.is::<AtomicWrite>(second),
        false => v.is::<AtomicUpdate>(first) && v.is::<AtomicRead>(second),
    };
    if !is_known {
        return Err(v.error_at(first, "must start a read and an update in either order, or a read and then a write"));
    }
    if v.operands(first)[0] != v.operands(second)[0] {
        return Err(v.error_at(first, "must access the same place as the next op"));
    }
    for name in ["hint", "memory_order"] {
        ensure!(prop(v, first, name).or(prop(v, second, name)).is_none(), "the ops inside it cannot have a '{name}'");
    }
    Ok(())
}

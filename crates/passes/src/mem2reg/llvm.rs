//! An `llvm.alloca` in an entry block. It may be read and written as other types of the same size or a smaller one.

use terrace_dialects::llvm::{self, *};
use terrace_ir::{Attr, Body, Builder, Int, Op, Type, Value};

use super::{Promotion, Role, Slot};

pub static PROMOTION: Promotion = Promotion {
    slot_type: |ir, op| {
        Some(ir.view::<Alloca>(op).filter(|_| ir.block_of(op).is_some_and(|it| ir.is_entry(it)))?.elem_type)
    },
    initial: llvm::mlir_undef,
    role,
    rewrite,
    describe: |b, op, value| {
        if b.is::<DbgDeclare>(op) {
            let (variable, expression) = (b.attr(op, "varInfo"), b.attr(op, "locationExpr"));
            let Some(variable) = variable else { return };
            b.loc = b.loc(op);
            let described = llvm::intr_dbg_value(b, value, variable);
            b.set_attr(described.id, "locationExpr", expression);
        }
    },
};

fn is_pointer(ty: Type) -> bool {
    address_space(ty).is_some()
}

/// The bits of a type that can be cast to an integer and back.
fn bits(slot: Slot<'_>, ty: Type) -> Option<u32> {
    match ty.as_vector() {
        Some(vector) if !vector.is_scalable() => {
            vector.element.bit_width()?.checked_mul(ty.element_count()?.try_into().ok()?)
        }
        _ if is_pointer(ty) => Some(slot.layout.types.as_ref()?.pointer_width(address_space(ty)?)),
        _ => ty.bit_width(),
    }
}

fn fits(slot: Slot<'_>, ty: Type) -> bool {
    // On a big-endian target, the place of a part that does not fill whole bytes is not simply the top.
    let is_placed = |bits: u32| !slot.layout.is_big_endian || bits.is_multiple_of(8);
    let is_part = |(part, whole)| {
        part == whole
            || (part < whole && !(is_pointer(ty) && is_pointer(slot.ty)) && is_placed(part) && is_placed(whole))
    };
    ty == slot.ty || bits(slot, ty).zip(bits(slot, slot.ty)).is_some_and(is_part)
}

/// Whether `op` is a `memset`, `memcpy` or `memmove` of exactly the slot that is not volatile.
fn covers(ir: &Body, op: Op, slot: Slot<'_>) -> bool {
    let length = ir.attr(op, "len").or_else(|| ir.constant(*ir.operands(op).get(2)?)).and_then(Attr::as_int);
    let size = slot.layout.types.as_ref().and_then(|layout| layout.of(slot.ty)).map(|layout| layout.store_size);
    length.is_some_and(|length| length.to_u64() == size) && ir.attr(op, "isVolatile") == Some(Attr::bool(false))
}

fn sets_bytes(ir: &Body, op: Op) -> bool {
    ir.is::<Memset>(op) || ir.is::<MemsetInline>(op)
}

fn role(ir: &Body, op: Op, pointer: Value, slot: Slot<'_>) -> Option<Role> {
    if let Some(load) = ir.view::<Load>(op) {
        return (!load.volatile && fits(slot, ir.ty(load.result))).then_some(Role::Load);
    }
    if let Some(store) = ir.view::<Store>(op) {
        let role = if partial(slot, ir.ty(store.value)).is_some() { Role::Update } else { Role::Store };
        return (!store.volatile && store.value != pointer && fits(slot, ir.ty(store.value))).then_some(role);
    }
    if sets_bytes(ir, op) {
        let has_whole_bytes = slot.ty.bit_width().is_some_and(|width| width > 0 && width % 8 == 0);
        return (has_whole_bytes && covers(ir, op, slot)).then_some(Role::Store);
    }
    if ir.is::<Memcpy>(op) || ir.is::<MemcpyInline>(op) || ir.is::<Memmove>(op) {
        let (to, from) = (ir.operands(op)[0], ir.operands(op)[1]);
        return (to != from && covers(ir, op, slot)).then_some(if to == pointer { Role::Store } else { Role::Load });
    }
    let stays = ir.view::<Gep>(op).is_some_and(|gep| gep.raw_indices.iter().all(|&index| index == 0));
    if stays
        || ir.is::<Bitcast>(op)
        || ir.is::<AddrSpaceCast>(op)
        || ir.is::<LaunderInvariantGroup>(op)
        || ir.is::<StripInvariantGroup>(op)
    {
        return Some(Role::Forward);
    }
    let marks_time = ir.is::<LifetimeStart>(op)
        || ir.is::<LifetimeEnd>(op)
        || ir.is::<InvariantStart>(op)
        || ir.is::<InvariantEnd>(op);
    (marks_time || ir.is::<DbgDeclare>(op) || ir.is::<DbgValue>(op)).then_some(Role::Marker)
}

/// `value` as another type of the same size.
fn recast(b: &mut Builder<'_>, slot: Slot<'_>, value: Value, ty: Type) -> Value {
    let from = b.ty(value);
    let cast = match (is_pointer(from), is_pointer(ty)) {
        _ if from == ty => return value,
        (true, true) => llvm::addrspacecast(b, value, ty),
        (true, false) if ty.is_int() => llvm::ptrtoint(b, value, ty),
        (false, true) if from.is_int() => llvm::inttoptr(b, value, ty),
        (false, false) => llvm::bitcast(b, value, ty),
        _ => {
            let number = as_int(b, slot, value);
            return recast(b, slot, number, ty);
        }
    };
    b.folded(cast)
}

fn as_int(b: &mut Builder<'_>, slot: Slot<'_>, value: Value) -> Value {
    recast(b, slot, value, Type::int(bits(slot, b.ty(value)).unwrap_or_default()))
}

/// The widths of `part` and of the slot, if they differ.
fn partial(slot: Slot<'_>, part: Type) -> Option<(u32, u32)> {
    bits(slot, part).zip(bits(slot, slot.ty)).filter(|(part, whole)| part != whole)
}

fn extract(b: &mut Builder<'_>, slot: Slot<'_>, current: Value, ty: Type) -> Value {
    let Some((part, whole)) = partial(slot, ty) else { return recast(b, slot, current, ty) };
    let mut number = as_int(b, slot, current);
    if slot.layout.is_big_endian {
        let amount = llvm::int(b, Type::int(whole), (whole - part).into());
        number = llvm::lshr(b, number, amount);
    }
    let narrow = llvm::trunc(b, number, Type::int(part));
    recast(b, slot, narrow, ty)
}

fn insert(b: &mut Builder<'_>, slot: Slot<'_>, current: Value, value: Value) -> Value {
    let Some((part, whole)) = partial(slot, b.ty(value)) else { return recast(b, slot, value, slot.ty) };
    let (ty, old, new) = (Type::int(whole), as_int(b, slot, current), as_int(b, slot, value));
    let (new, mut covered) = (llvm::zext(b, new, ty), Int::new(part, -1).resize(whole, false));
    let mut new = b.folded(new);
    if slot.layout.is_big_endian {
        let amount = llvm::int(b, ty, (whole - part).into());
        let shifted = llvm::shl(b, new, amount);
        (new, covered) = (b.folded(shifted), covered.shl(whole - part));
    }
    let mask = llvm::constant(b, Attr::from_int(ty, &covered.not()));
    let kept = llvm::and(b, old, mask);
    let both = llvm::or(b, kept, new);
    let both = b.folded(both);
    recast(b, slot, both, slot.ty)
}

/// The value of the slot with `byte` in each of its bytes.
fn repeated(b: &mut Builder<'_>, slot: Slot<'_>, byte: Value) -> Value {
    let width = slot.ty.bit_width().unwrap_or_default();
    let (ty, mut number) = (Type::int(width), byte);
    if let Some(byte) = b.constant_i64(byte) {
        number =
            llvm::constant(b, Attr::from_int(ty, &Int::from_le_bytes(width, &vec![byte as u8; width as usize / 8])));
    } else if width > 8 {
        number = llvm::zext(b, byte, ty);
        for filled in (3..).map(|power| 1_i64 << power).take_while(|&filled| filled < width.into()) {
            let amount = llvm::int(b, ty, filled);
            let shifted = llvm::shl(b, number, amount);
            number = llvm::or(b, number, shifted);
        }
    }
    if slot.ty == ty { number } else { llvm::bitcast(b, number, slot.ty) }
}

fn rewrite(b: &mut Builder<'_>, op: Op, slot: Slot<'_>, current: Value) -> Value {
    if let Some(load) = b.view::<Load>(op) {
        let value = extract(b, slot, current, b.ty(load.result));
        b.replace_all_uses(load.result, value);
        return current;
    }
    if let Some(store) = b.view::<Store>(op) {
        return insert(b, slot, current, store.value);
    }
    let (destination, source) = (b.operands(op)[0], b.operands(op)[1]);
    if sets_bytes(b, op) {
        repeated(b, slot, source)
    } else if destination == slot.pointer {
        llvm::load(b, source, slot.ty)
    } else {
        llvm::store(b, current, destination);
        current
    }
}

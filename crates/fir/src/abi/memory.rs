//! Taking the bytes of a value for another type, through the stack.

use terrace_ir::{Builder, Type, Value};

use crate::codegen::layout_of;
use crate::{ops as fir, types};

/// The address of a `passed` on the stack, with room for an `own` too.
fn slot_for(b: &mut Builder<'_>, passed: Type, own: Type) -> Value {
    let covers =
        layout_of(passed).and_then(|it| layout_of(own).map(|own| it.size() >= own.size() && it.align >= own.align));
    let slot = fir::alloca(b, if covers.unwrap_or(true) { passed } else { types::tuple(&[passed, own]) }, &[], &[]);
    fir::cast(b, slot, types::reference(passed))
}

/// The bytes of `value` as the type in which they are `passed`.
pub(super) fn pack(b: &mut Builder<'_>, value: Value, passed: Type) -> Value {
    let own = b.ty(value);
    let slot = slot_for(b, passed, own);
    let as_own = fir::convert(b, slot, types::reference(own));
    fir::store(b, value, as_own);
    fir::load(b, slot)
}

/// The reverse of [`pack`].
pub(super) fn unpack(b: &mut Builder<'_>, value: Value, own: Type) -> Value {
    let slot = slot_for(b, b.ty(value), own);
    fir::store(b, value, slot);
    load_as(b, slot, own)
}

pub(super) fn load_as(b: &mut Builder<'_>, address: Value, ty: Type) -> Value {
    let address = fir::convert(b, address, types::reference(ty));
    fir::load(b, address)
}

/// The address of the one field of the `C_PTR` or `C_FUNPTR` at `variable`.
pub(super) fn c_address_field(b: &mut Builder<'_>, variable: Value) -> Value {
    let (ty, field) = (b.ty(variable), types::reference(Type::I64));
    // Upstream leaves this unused, and CHECK lines expect it.
    fir::field_index(b, "__address".into(), types::referent(ty), &[], types::field_type());
    fir::coordinate_of(b, variable, &[], ty, Some(&[0]), field)
}

//! A `memref.alloca` of one element.

use terrace_dialects::arith;
use terrace_dialects::memref::{self, Alloca, Load, Store};

use super::{Promotion, Role};

pub static PROMOTION: Promotion = Promotion {
    slot_type: |ir, op| {
        let ty = ir.ty(ir.view::<Alloca>(op)?.result);
        let element = ty.element().filter(|_| ty.element_count() == Some(1))?;
        let has_zero = |ty: terrace_ir::Type| ty.is_float() || ty.is_signless_int_or_index();
        let is_plain = element.as_memref().is_some_and(|it| it.layout.is_none() && element.has_static_shape());
        (is_plain || (has_zero(element.element_or_self()) && !element.is_memref())).then_some(element)
    },
    initial: |b, ty| if ty.is_memref() { memref::alloca(b, &[], &[], None, ty) } else { arith::number(b, ty, 0) },
    role: |ir, op, pointer, _| match ir.view::<Store>(op) {
        Some(store) => (store.value != pointer).then_some(Role::Store),
        None => ir.is::<Load>(op).then_some(Role::Load),
    },
    rewrite: |b, op, _, current| match b.view::<Store>(op) {
        Some(store) => store.value,
        None => {
            let result = b.result(op);
            b.replace_all_uses(result, current);
            current
        }
    },
    describe: |_, _, _| {},
};

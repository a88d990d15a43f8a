//! The transformational intrinsics: as elementals and loops from `-O2` on, and otherwise as calls of Flang's library.
//!
//! Unless sums may be reordered, the loops give the library's result, bit for bit.

mod calls;
mod library;
mod products;
mod rearrangements;
mod reductions;

use terrace_dialects::arith::{self, FastMath};
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Body, Builder, Op, Type, Value};

use super::Function;
use crate::ops::*;
use crate::types;
pub use library::call_library;
pub use reductions::Reduction;

/// How the terms of a sum or a product are combined.
#[derive(Clone, Copy)]
struct Arithmetic {
    ty: Type,
    flags: FastMath,
}

impl Arithmetic {
    /// The standard leaves the order of an intrinsic's terms open, which `-O3` makes use of.
    fn new(b: &Builder<'_>, ty: Type, flags: FastMath) -> Arithmetic {
        Arithmetic { ty, flags: if b.scope.options.level == 3 { flags | FastMath::REASSOC } else { flags } }
    }

    fn reorders(self) -> bool {
        self.flags.contains(FastMath::REASSOC)
    }

    fn number(self, b: &mut Builder<'_>, number: i64) -> Value {
        let Some(part) = self.ty.as_complex() else { return arith::number(b, self.ty, number) };
        let parts = [number, 0].map(|number| arith::number(b, part, number));
        fir::from_members(b, self.ty, &parts, Type::INDEX)
    }

    fn add(self, b: &mut Builder<'_>, x: Value, y: Value) -> Value {
        match () {
            () if self.ty.is_float() => arith::AddF::build(b, x, y, self.flags).result,
            () if fir_types::is_complex(self.ty) => fir::AddC::build(b, x, y, self.flags).result,
            () => arith::addi(b, x, y),
        }
    }

    fn multiply(self, b: &mut Builder<'_>, x: Value, y: Value) -> Value {
        match () {
            () if self.ty.is_float() => arith::MulF::build(b, x, y, self.flags).result,
            () if fir_types::is_complex(self.ty) => fir::MulC::build(b, x, y, self.flags).result,
            () => arith::muli(b, x, y),
        }
    }
}

/// Whether loops on a `ty` are worth building.
fn is_native(ty: Type) -> bool {
    let part = ty.as_complex().unwrap_or(ty);
    [Type::F32, Type::F64].contains(&part)
        || ty.is_signless_int() && ty.int_width().is_some_and(|width| (8..=64).contains(&width))
}

/// The dimension of `array`, from zero, that a constant `dim` names.
fn constant_dim(ir: &Body, array: Value, dim: Value) -> Option<usize> {
    let dim = usize::try_from(fir::constant_through_conversions(ir, dim)?).ok()?;
    (1..=types::shape(ir.ty(array)).len()).contains(&dim).then(|| dim - 1)
}

/// Whether loops can read the elements of `entity`.
fn is_readable(ir: &Body, entity: Value) -> bool {
    let ty = ir.ty(entity);
    types::has_trivial_elements(ty)
        && !types::has_assumed_rank(ty)
        && (types::is_variable(ty) || ty.is(&types::EXPR) || !types::is_array(ty))
}

/// Replaces each intrinsic that gains by it with elementals and loops.
pub fn inline_all(b: &mut Builder<'_>, function: &Function<'_>) {
    for op in b.pre_order(b.root()) {
        if b.is_erased(op) {
            continue;
        }
        b.go_before(op);
        if b.is::<fir::Call>(op) {
            calls::inline(b, op);
        } else if *b.kind(op).dialect() == DIALECT && b.operands(op).iter().all(|&operand| is_readable(b, operand)) {
            if let Some(result) = inline(b, op) {
                b.replace_op(op, &[result]);
            } else if b.is::<Matmul>(op) || b.is::<MatmulTranspose>(op) {
                products::inline_matmul(b, function, op);
            }
        }
    }
}

fn inline(b: &mut Builder<'_>, op: Op) -> Option<Value> {
    if let Some(reduction) = Reduction::of(b, op) {
        return reduction.inline(b);
    }
    if let Some(op) = b.view::<DotProduct>(op) {
        return products::inline_dot_product(b, &op);
    }
    if let Some(op) = b.view::<Transpose>(op) {
        let ty = b.ty(op.result);
        return Some(rearrangements::transpose(b, op.array, ty));
    }
    if let Some(op) = b.view::<CShift>(op) {
        return rearrangements::cshift(b, &op);
    }
    if let Some(op) = b.view::<EOShift>(op) {
        return rearrangements::eoshift(b, &op);
    }
    let op = b.view::<Reshape>(op)?;
    rearrangements::reshape(b, &op)
}

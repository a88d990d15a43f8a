//! Which indices their definitions show not to be negative.

use terrace_dialects::{affine, arith, memref, scf, tensor};
use terrace_ir::{AffineExpr, AffineKind, AffineMap, AffineOp, Body, Definition, Value};

/// How many definitions are followed. Giving up costs only a comparison.
const MOST_STEPS: u32 = 32;

pub(super) fn may_be_negative(ir: &Body, index: Value) -> bool {
    !Prover { ir, steps_left: MOST_STEPS }.value(index)
}

/// Each method says whether its argument is known to be 0 or more.
struct Prover<'a> {
    ir: &'a Body,
    steps_left: u32,
}

impl Prover<'_> {
    fn value(&mut self, value: Value) -> bool {
        let ir = self.ir;
        if let Some(constant) = ir.constant_i64(value) {
            return constant >= 0;
        }
        if self.steps_left == 0 {
            return false;
        }
        self.steps_left -= 1;
        match ir.definition(value) {
            Definition::Result(op, _) => match ir.view::<affine::Apply>(op) {
                Some(apply) => self.map(apply.map, &apply.inputs),
                None if ir.is::<arith::MaxSI>(op) => ir.operands(op).iter().any(|&operand| self.value(operand)),
                None => ir.is::<memref::Dim>(op) || ir.is::<tensor::Dim>(op),
            },
            // An induction variable counts up from its lower bound.
            Definition::Argument(block, 0) => ir.block_owner(block).is_some_and(|owner| {
                if let Some(counted) = ir.view::<scf::For>(owner) {
                    return !counted.is_unsigned && self.value(counted.lower);
                }
                ir.view::<affine::For>(owner).is_some_and(|counted| self.map(counted.lower_map, &counted.lower_inputs))
            }),
            Definition::Argument(..) => false,
        }
    }

    fn map(&mut self, map: AffineMap, inputs: &[Value]) -> bool {
        let (dims, symbols) = inputs.split_at(map.dims());
        map.results().iter().all(|&result| self.expr(result, dims, symbols))
    }

    /// An affine expression must not overflow, and its divisors are positive.
    fn expr(&mut self, expr: AffineExpr, dims: &[Value], symbols: &[Value]) -> bool {
        match expr.kind() {
            AffineKind::Constant(constant) => constant >= 0,
            AffineKind::Dim(position) => self.value(dims[position]),
            AffineKind::Symbol(position) => self.value(symbols[position]),
            AffineKind::Binary(AffineOp::Mod, ..) => true,
            AffineKind::Binary(_, lhs, rhs) => self.expr(lhs, dims, symbols) && self.expr(rhs, dims, symbols),
        }
    }
}

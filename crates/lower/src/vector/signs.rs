//! Which indices their definitions show not to be negative.

use terrace_dialects::{affine, arith, memref, tensor};
use terrace_ir::{AffineExpr, AffineKind, AffineMap, AffineOp, Body, Definition, Value};
use terrace_rewrite::{Bound, Comparison, LoopLike};

/// How many definitions are followed. Giving up costs only a comparison.
const MOST_STEPS: u32 = 32;

pub(super) fn may_be_negative(ir: &Body, index: Value) -> bool {
    !Prover { ir, steps_left: MOST_STEPS }.value(index)
}

/// Proves that indices are not negative. Each method says whether its argument is known to be 0 or more.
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
            Definition::Argument(..) => self.induction_variable(value),
        }
    }

    /// The induction variable of a sequential loop counts up from its lower bound.
    fn induction_variable(&mut self, value: Value) -> bool {
        let ir = self.ir;
        let Some((owner, position)) = LoopLike::of_induction_variable(ir, value) else { return false };
        let Some(bounds) = LoopLike::bounds_of(ir, owner, position) else { return false };
        if bounds.comparison != Comparison::Signed || LoopLike::is_parallel_loop(ir, owner) {
            return false;
        }
        match bounds.lower {
            Bound::Constant(lower) => lower >= 0,
            Bound::Value(lower) => self.value(lower),
            Bound::Map(map, inputs) => self.map(map, &inputs),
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

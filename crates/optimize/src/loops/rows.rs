//! Recovering two subscripts from one such as `i * n + j`, with which C and old Fortran address a matrix.

use terrace_dialects::arith;
use terrace_ir::{AffineExpr, AffineMap, AffineOp, Type, Value};

use super::integers::{Integers, resized};
use super::linear::Linear;
use super::nest::Nest;

/// The guard keeps `row * length` from 0 to this, so that the whole sum fits in 32 bits.
pub const MOST_ELEMENTS: i64 = 1 << 30;

/// `row * length + column`, where `length` does not change in the nest.
pub struct Split {
    pub row: Linear,
    pub length: Linear,
    pub column: Linear,
}

impl Split {
    fn product(x: Linear, y: Linear) -> Option<Split> {
        let (row, length) = if y.loops().next().is_none() { (x, y) } else { (y, x) };
        let is_invariant = length.loops().next().is_none();
        is_invariant.then_some(Split { row, length, column: 0.into() })
    }

    fn plus(self, term: Linear) -> Option<Split> {
        Some(Split { column: Some(self.column + term).filter(Linear::is_small)?, ..self })
    }
}

impl Integers<'_> {
    /// The parts of `value`, if it is a sum with one product in it.
    pub fn split(&mut self, nest: &mut Nest, value: Value, depth: usize) -> Option<Split> {
        let (ir, ty) = (self.ir, self.ir.ty(value));
        let op = ir.def_op(value).filter(|_| depth < 12 && [Type::I32, Type::I64, Type::INDEX].contains(&ty))?;
        if let Some(source) = resized(ir, op) {
            let split = self.split(nest, source, depth + 1)?;
            nest.assume_fits(&split.column, 31)?;
            return Some(split);
        }
        let &[x, y] = ir.operands(op) else { return None };
        let (is_sum, is_difference) = (ir.is::<arith::AddI>(op), ir.is::<arith::SubI>(op));
        match (self.modular(nest, x, 0), self.modular(nest, y, 0)) {
            (Some(x), Some(y)) if ir.is::<arith::MulI>(op) => Split::product(x, y),
            (None, Some(term)) if is_sum => self.split(nest, x, depth + 1)?.plus(term),
            (Some(term), None) if is_sum => self.split(nest, y, depth + 1)?.plus(term),
            (None, Some(term)) if is_difference => self.split(nest, x, depth + 1)?.plus(term * -1),
            _ => None,
        }
    }

    /// As [`Integers::split`], for the only result of `map` on `inputs`.
    pub fn split_applied(&mut self, nest: &mut Nest, map: AffineMap, inputs: &[Value]) -> Option<Split> {
        let mut linear = |expr: AffineExpr| self.applied(nest, map, expr, inputs, 0);
        let (mut product, mut column) = (None, Linear::default());
        for term in map.results().first()?.summands() {
            match linear(term) {
                Some(term) => column = column + term,
                None if product.is_some() => return None,
                None => {
                    let (x, y) = term.as_binary(AffineOp::Mul)?;
                    product = Some(Split::product(linear(x)?, linear(y)?)?);
                }
            }
        }
        product?.plus(column)
    }
}

//! Subscripts as sums, and whether two values are equal.

use terrace_dialects::arith;
use terrace_fir::ops as fir;
use terrace_ir::{Body, SmallVec, Type, Value};

use super::Analysis;
use crate::lower::build::entity;

/// How many ops are followed from one value.
const MOST_DEPTH: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Atom {
    Value(Value),
    /// That of a descriptor, in one dimension.
    LowerBound(Value, usize),
    /// The index of a loop.
    Loop(usize),
}

/// A constant, plus multiples of atoms.
#[derive(Clone, Default)]
pub struct Linear {
    pub terms: SmallVec<[(Atom, i64); 2]>,
    pub constant: i64,
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Linear {
        Linear { constant, ..Linear::default() }
    }
}

impl From<Atom> for Linear {
    fn from(atom: Atom) -> Linear {
        Linear { terms: [(atom, 1)][..].into(), constant: 0 }
    }
}

impl Linear {
    /// `self + factor * other`.
    pub fn plus(self, factor: i64, other: &Linear) -> Linear {
        self.combine(factor, other, |x, y| x == y)
    }

    fn combine(mut self, factor: i64, other: &Linear, are_equal: impl Fn(Atom, Atom) -> bool) -> Linear {
        self.constant = self.constant.wrapping_add(factor.wrapping_mul(other.constant));
        for &(atom, own) in &other.terms {
            let added = factor.wrapping_mul(own);
            match self.terms.iter_mut().find(|term| are_equal(term.0, atom)) {
                Some(term) => term.1 = term.1.wrapping_add(added),
                None => self.terms.push((atom, added)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }
}

/// Whether each valid subscript of type `from` keeps its value as a `to`.
fn keeps_value(from: Type, to: Type) -> bool {
    let width = |ty: Type| ty.storage_width().filter(|&width| width > 1 && ty.is_signless_int_or_index());
    width(from).zip(width(to)).is_some_and(|(from, to)| from <= to)
}

fn result_number(ir: &Body, value: Value) -> Option<usize> {
    ir.results(ir.def_op(value)?).iter().position(|&result| result == value)
}

impl Analysis<'_> {
    pub(super) fn linear(&self, value: Value) -> Linear {
        self.linear_at(value, 0)
    }

    fn linear_at(&self, value: Value, depth: usize) -> Linear {
        if let Some(&id) = self.indices.get(&value) {
            return Atom::Loop(id).into();
        }
        if let Some(known) = fir::constant_through_conversions(self.ir, value) {
            return known.into();
        }
        self.expanded(value, depth).unwrap_or_else(|| Atom::Value(value).into())
    }

    fn expanded(&self, value: Value, depth: usize) -> Option<Linear> {
        let (ir, op) = (self.ir, self.ir.def_op(value).filter(|_| depth < MOST_DEPTH)?);
        let operand = |index: usize| self.linear_at(ir.operands(op)[index], depth + 1);
        if ir.is::<arith::AddI>(op) || ir.is::<arith::SubI>(op) {
            return Some(operand(0).plus(if ir.is::<arith::AddI>(op) { 1 } else { -1 }, &operand(1)));
        }
        if ir.is::<arith::MulI>(op) {
            let (x, y) = (operand(0), operand(1));
            let (factor, term) =
                x.as_constant().map(|factor| (factor, &y)).or(y.as_constant().map(|factor| (factor, &x)))?;
            return Some(Linear::default().plus(factor, term));
        }
        if ir.is::<fir::NoReassoc>(op)
            || ir.is::<fir::Convert>(op) && keeps_value(ir.ty(ir.operands(op)[0]), ir.ty(value))
        {
            return Some(operand(0));
        }
        let dims = ir.view::<fir::BoxDims>(op).filter(|dims| dims.lower_bound == value)?;
        Some(self.lower_bound(dims.source, usize::try_from(ir.constant_i64(dims.dim)?).ok()?))
    }

    pub(super) fn lower_bound(&self, variable: Value, dim: usize) -> Linear {
        match entity::declared_origins(self.ir, variable) {
            Some(origins) => origins.get(dim).map_or(1.into(), |&origin| self.linear(origin)),
            None => Atom::LowerBound(variable, dim).into(),
        }
    }

    /// `x - y`, if that is a constant.
    pub(super) fn difference(&self, x: &Linear, y: &Linear) -> Option<i64> {
        let are_equal = |x, y| match (x, y) {
            (Atom::Value(x), Atom::Value(y)) => self.are_equal(x, y),
            (Atom::LowerBound(x, own), Atom::LowerBound(y, other)) => own == other && self.are_equal(x, y),
            _ => x == y,
        };
        Linear::default().combine(1, x, are_equal).combine(-1, y, are_equal).as_constant()
    }

    /// The value of an integer, if the unknowns in it cancel.
    pub fn constant(&self, value: Value) -> Option<i64> {
        self.difference(&self.linear(value), &Linear::default())
    }

    /// Whether two values are known to be the same, within one iteration.
    pub(super) fn are_equal(&self, x: Value, y: Value) -> bool {
        self.are_equal_at(x, y, 0)
    }

    fn are_equal_at(&self, x: Value, y: Value, depth: usize) -> bool {
        let ir = self.ir;
        if x == y {
            return true;
        }
        let (Some(own), Some(other)) = (ir.def_op(x), ir.def_op(y)) else { return false };
        let (operands, others) = (ir.operands(own), ir.operands(other));
        depth < MOST_DEPTH
            && ir.kind(own) == ir.kind(other)
            && ir.ty(x) == ir.ty(y)
            && ir.props(own) == ir.props(other)
            && ir.attrs(own) == ir.attrs(other)
            && ir.regions(own).is_empty()
            && result_number(ir, x) == result_number(ir, y)
            && operands.len() == others.len()
            && operands.iter().zip(others).all(|(&x, &y)| self.are_equal_at(x, y, depth + 1))
            && (ir.is_effect_free(own) || ir.is::<fir::Load>(own) && self.loads_agree(own, other))
    }

    /// Whether `value` is the same in all iterations, given that they write no variable that it is read from.
    pub(super) fn is_invariant(&self, value: Value) -> bool {
        self.is_invariant_at(value, 0)
    }

    fn is_invariant_at(&self, value: Value, depth: usize) -> bool {
        let ir = self.ir;
        if !self.is_inside(value) {
            return true;
        }
        let Some(op) = ir.def_op(value).filter(|&op| depth < MOST_DEPTH && ir.regions(op).is_empty()) else {
            return false;
        };
        let reads_variable = || ir.view::<fir::Load>(op).is_some_and(|load| self.place(load.address).is_in_variable());
        (ir.is_effect_free(op) || reads_variable())
            && ir.operands(op).iter().all(|&operand| self.is_invariant_at(operand, depth + 1))
    }

    /// The loops in `linear` with their factors, if all else in it is invariant.
    pub(super) fn loops_in(&self, linear: &Linear) -> Option<SmallVec<[(usize, i64); 2]>> {
        let mut loops = SmallVec::new();
        for &(atom, factor) in &linear.terms {
            match atom {
                Atom::Loop(id) => loops.push((id, factor)),
                Atom::Value(value) | Atom::LowerBound(value, _) if self.is_invariant(value) => {}
                _ => return None,
            }
        }
        Some(loops)
    }
}

//! Arithmetic on sizes and indices that builds no op for what is known already.

use terrace_dialects::llvm::{self, GepIndex, IntPredicate, Overflow};
use terrace_ir::{Builder, SmallVec, Type, Value};
use terrace_lower::arith::resize;

/// A signed 64-bit integer.
#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Known(i64),
    Computed(Value),
}

use Number::{Computed, Known};

pub type Numbers = SmallVec<[Number; 4]>;

impl Number {
    pub const ZERO: Number = Known(0);
    pub const ONE: Number = Known(1);

    /// From an llvm integer of any width.
    pub fn of(b: &mut Builder<'_>, value: Value) -> Number {
        b.constant_i64(value).map_or_else(|| Computed(resize(b, value, Type::I64, true)), Known)
    }

    pub fn all(b: &mut Builder<'_>, values: &[Value]) -> Numbers {
        values.iter().map(|&value| Number::of(b, value)).collect()
    }

    pub fn value(self, b: &mut Builder<'_>) -> Value {
        self.value_as(b, Type::I64)
    }

    pub fn value_as(self, b: &mut Builder<'_>, ty: Type) -> Value {
        match self {
            Known(number) => llvm::int(b, ty, number),
            Computed(value) => resize(b, value, ty, true),
        }
    }

    pub fn as_index(self, b: &mut Builder<'_>) -> GepIndex {
        match self {
            Known(number) if number.unsigned_abs() < 1 << 28 => GepIndex::Constant(number as i32),
            _ => self.value(b).into(),
        }
    }

    /// The address that is this many `element`s after `base`.
    pub fn past(self, b: &mut Builder<'_>, base: Value, element: Type) -> Value {
        if self == Number::ZERO {
            return base;
        }
        let index = self.as_index(b);
        llvm::gep(b, element, base, &[index])
    }

    fn combine(self, b: &mut Builder<'_>, other: Number, op: fn(&mut Builder<'_>, Value, Value) -> Value) -> Number {
        let (lhs, rhs) = (self.value(b), other.value(b));
        Computed(op(b, lhs, rhs))
    }

    pub fn plus(self, b: &mut Builder<'_>, other: Number) -> Number {
        match (self, other) {
            (Known(lhs), Known(rhs)) => Known(lhs.wrapping_add(rhs)),
            (Known(0), only) | (only, Known(0)) => only,
            _ => self.combine(b, other, |b, lhs, rhs| llvm::Add::build(b, lhs, rhs, Overflow::NSW).result),
        }
    }

    pub fn minus(self, b: &mut Builder<'_>, other: Number) -> Number {
        match (self, other) {
            (Known(lhs), Known(rhs)) => Known(lhs.wrapping_sub(rhs)),
            (only, Known(0)) => only,
            _ => self.combine(b, other, |b, lhs, rhs| llvm::Sub::build(b, lhs, rhs, Overflow::NSW).result),
        }
    }

    pub fn times(self, b: &mut Builder<'_>, other: Number) -> Number {
        match (self, other) {
            (Known(lhs), Known(rhs)) => Known(lhs.wrapping_mul(rhs)),
            (Known(0), _) | (_, Known(0)) => Known(0),
            (Known(1), only) | (only, Known(1)) => only,
            _ => self.combine(b, other, |b, lhs, rhs| llvm::Mul::build(b, lhs, rhs, Overflow::NSW).result),
        }
    }

    /// As [`Number::times`], for a product that may overflow, as the stride of an empty section may.
    pub fn wrapping_times(self, b: &mut Builder<'_>, other: Number) -> Number {
        match (self, other) {
            (Known(_), Known(_)) | (Known(0 | 1), _) | (_, Known(0 | 1)) => self.times(b, other),
            _ => self.combine(b, other, llvm::mul),
        }
    }

    pub fn wrapping_plus(self, b: &mut Builder<'_>, other: Number) -> Number {
        match (self, other) {
            (Known(_), Known(_)) | (Known(0), _) | (_, Known(0)) => self.plus(b, other),
            _ => self.combine(b, other, llvm::add),
        }
    }

    pub fn over(self, b: &mut Builder<'_>, other: Number) -> Number {
        match (self, other) {
            (Known(lhs), Known(rhs)) if rhs != 0 => Known(lhs.wrapping_div(rhs)),
            (only, Known(1)) => only,
            _ => self.combine(b, other, llvm::sdiv),
        }
    }

    pub fn compare(self, b: &mut Builder<'_>, predicate: IntPredicate, other: Number) -> Value {
        let (lhs, rhs) = (self.value(b), other.value(b));
        llvm::icmp(b, predicate, lhs, rhs)
    }

    pub fn select(b: &mut Builder<'_>, condition: Value, on_true: Number, on_false: Number) -> Number {
        let (on_true, on_false) = (on_true.value(b), on_false.value(b));
        Computed(llvm::select(b, condition, on_true, on_false))
    }

    pub fn at_least(self, b: &mut Builder<'_>, least: i64) -> Number {
        if let Known(number) = self {
            return Known(number.max(least));
        }
        let is_enough = self.compare(b, IntPredicate::Sgt, Known(least));
        Number::select(b, is_enough, self, Known(least))
    }

    /// How many indices there are from `first` to `last` by `step`.
    pub fn count(b: &mut Builder<'_>, [first, last, step]: [Number; 3]) -> Number {
        let distance = match (last, first) {
            (Known(_), Known(_)) | (_, Known(0)) => last.minus(b, first),
            _ => last.combine(b, first, llvm::sub),
        };
        distance.wrapping_plus(b, step).over(b, step).at_least(b, 0)
    }
}

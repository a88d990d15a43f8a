//! Sizes and indices as signed 64-bit integers, which are constants wherever they are known.

use terrace_dialects::build::IndexOps;
use terrace_dialects::llvm::{self, GepIndex, IntPredicate, Overflow};
use terrace_dialects::mixed::Mixed::{self, Dynamic, Static};
use terrace_dialects::mixed::MixedList;
use terrace_ir::{Builder, Type, Value};
use terrace_lower::llvm::{LlvmOps, resize};

const EXACT: LlvmOps = LlvmOps::I64(Overflow::NSW);
const WRAPPING: LlvmOps = LlvmOps::I64(Overflow::NONE);

/// What FIR's conversions do with a [`Mixed`] whose value is an `i64`.
pub trait Number: Copy + Into<Mixed> {
    /// The number in an llvm integer of any width.
    fn of(b: &mut Builder<'_>, value: Value) -> Mixed {
        b.constant_i64(value).map_or_else(|| Dynamic(resize(b, value, Type::I64, true)), Static)
    }

    fn all(b: &mut Builder<'_>, values: &[Value]) -> MixedList {
        values.iter().map(|&value| Mixed::of(b, value)).collect()
    }

    fn value(self, b: &mut Builder<'_>) -> Value {
        self.value_as(b, Type::I64)
    }

    fn value_as(self, b: &mut Builder<'_>, ty: Type) -> Value {
        match self.into() {
            Static(number) => llvm::int(b, ty, number),
            Dynamic(value) => resize(b, value, ty, true),
        }
    }

    fn to_gep_index(self, b: &mut Builder<'_>) -> GepIndex {
        match self.into() {
            Static(number) if number.unsigned_abs() < 1 << 28 => GepIndex::Constant(number as i32),
            _ => self.value(b).into(),
        }
    }

    /// The address that is this many `element`s after `base`.
    fn past(self, b: &mut Builder<'_>, base: Value, element: Type) -> Value {
        if self.into() == Mixed::ZERO {
            return base;
        }
        let index = self.to_gep_index(b);
        llvm::gep(b, element, base, &[index])
    }

    fn plus(self, b: &mut Builder<'_>, other: Mixed) -> Mixed {
        EXACT.add(b, self.into(), other)
    }

    fn minus(self, b: &mut Builder<'_>, other: Mixed) -> Mixed {
        EXACT.sub(b, self.into(), other)
    }

    fn times(self, b: &mut Builder<'_>, other: Mixed) -> Mixed {
        EXACT.mul(b, self.into(), other)
    }

    /// As [`Number::times`], for a product that may overflow, as the stride of an empty section may.
    fn wrapping_times(self, b: &mut Builder<'_>, other: Mixed) -> Mixed {
        WRAPPING.mul(b, self.into(), other)
    }

    fn wrapping_plus(self, b: &mut Builder<'_>, other: Mixed) -> Mixed {
        WRAPPING.add(b, self.into(), other)
    }

    fn over(self, b: &mut Builder<'_>, other: Mixed) -> Mixed {
        EXACT.div(b, self.into(), other)
    }

    fn compare(self, b: &mut Builder<'_>, predicate: IntPredicate, other: Mixed) -> Value {
        let (lhs, rhs) = (self.value(b), other.value(b));
        llvm::icmp(b, predicate, lhs, rhs)
    }

    fn select(b: &mut Builder<'_>, condition: Value, on_true: Mixed, on_false: Mixed) -> Mixed {
        let (on_true, on_false) = (on_true.value(b), on_false.value(b));
        Dynamic(llvm::select(b, condition, on_true, on_false))
    }

    fn at_least(self, b: &mut Builder<'_>, least: i64) -> Mixed {
        if let Static(number) = self.into() {
            return Static(number.max(least));
        }
        let is_enough = self.compare(b, IntPredicate::Sgt, Static(least));
        Mixed::select(b, is_enough, self.into(), Static(least))
    }

    /// How many indices there are from `first` to `last` by `step`.
    fn count(b: &mut Builder<'_>, [first, last, step]: [Mixed; 3]) -> Mixed {
        WRAPPING.sub(b, last, first).wrapping_plus(b, step).over(b, step).at_least(b, 0)
    }
}

impl Number for Mixed {}

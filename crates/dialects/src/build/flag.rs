//! Conditions, and code that depends on one.

use terrace_ir::{Builder, Type, Value, Values};

use super::{Arithmetic, Formula};
use crate::arith::{self, IntPredicate};
use crate::mixed::Mixed;
use crate::scf;

/// A condition that is known at compile time, or else an `i1` value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    Known(bool),
    Dynamic(Value),
}

fn compare(b: &mut Builder<'_>, predicate: IntPredicate, holds: fn(&i64, &i64) -> bool, pair: [Formula; 2]) -> Flag {
    match pair.map(|side| side.build(b)) {
        [Mixed::Static(x), Mixed::Static(y)] => Flag::Known(holds(&x, &y)),
        [x, y] if x == y => Flag::Known(holds(&0, &0)),
        pair => {
            let [x, y] = pair.map(|side| side.to_value(b));
            Flag::Dynamic(arith::cmpi(b, predicate, x, y))
        }
    }
}

impl Flag {
    pub const TRUE: Flag = Flag::Known(true);
    pub const FALSE: Flag = Flag::Known(false);

    pub fn equal(b: &mut Builder<'_>, x: impl Into<Formula>, y: impl Into<Formula>) -> Flag {
        compare(b, IntPredicate::Eq, i64::eq, [x.into(), y.into()])
    }

    pub fn less(b: &mut Builder<'_>, x: impl Into<Formula>, y: impl Into<Formula>) -> Flag {
        compare(b, IntPredicate::Slt, i64::lt, [x.into(), y.into()])
    }

    pub fn at_most(b: &mut Builder<'_>, x: impl Into<Formula>, y: impl Into<Formula>) -> Flag {
        compare(b, IntPredicate::Sle, i64::le, [x.into(), y.into()])
    }

    /// Whether `test` holds for each of `items`.
    pub fn all<T>(
        b: &mut Builder<'_>,
        items: impl IntoIterator<Item = T>,
        mut test: impl FnMut(&mut Builder<'_>, T) -> Flag,
    ) -> Flag {
        items.into_iter().fold(Flag::TRUE, |all, item| test(b, item).and(b, all))
    }

    pub fn and(self, b: &mut Builder<'_>, other: Flag) -> Flag {
        match (self, other) {
            (Flag::Dynamic(x), Flag::Dynamic(y)) => Flag::Dynamic(arith::andi(b, x, y)),
            (Flag::TRUE, same) | (same, Flag::TRUE) => same,
            _ => Flag::FALSE,
        }
    }

    pub fn or(self, b: &mut Builder<'_>, other: Flag) -> Flag {
        match (self, other) {
            (Flag::Dynamic(x), Flag::Dynamic(y)) => Flag::Dynamic(arith::ori(b, x, y)),
            (Flag::FALSE, same) | (same, Flag::FALSE) => same,
            _ => Flag::TRUE,
        }
    }

    pub fn and_not(self, b: &mut Builder<'_>, other: Flag) -> Flag {
        let opposite = other.negated(b);
        self.and(b, opposite)
    }

    pub fn negated(self, b: &mut Builder<'_>) -> Flag {
        match self {
            Flag::Known(holds) => Flag::Known(!holds),
            Flag::Dynamic(value) => {
                let yes = Flag::TRUE.to_value(b);
                Flag::Dynamic(arith::xori(b, value, yes))
            }
        }
    }

    /// As [`Flag::or`], but what `other` builds runs only if this flag does not hold.
    pub fn or_else(self, b: &mut Builder<'_>, other: impl FnOnce(&mut Builder<'_>) -> Flag) -> Flag {
        match self {
            Flag::TRUE => self,
            Flag::FALSE => other(b),
            Flag::Dynamic(holds) => {
                let choice = scf::build_if_else(b, holds, &[Type::I1], |_| holds, |b| other(b).to_value(b));
                Flag::Dynamic(choice.results[0])
            }
        }
    }

    /// The `i1` value, which is a new constant if the flag is known.
    pub fn to_value(self, b: &mut Builder<'_>) -> Value {
        match self {
            Flag::Known(holds) => arith::number(b, Type::I1, holds.into()),
            Flag::Dynamic(value) => value,
        }
    }

    /// The index `yes` if the flag holds, and otherwise `no`.
    pub fn choose(self, b: &mut Builder<'_>, yes: impl Into<Formula>, no: impl Into<Formula>) -> Mixed {
        match self {
            Flag::TRUE => yes.into().build(b),
            Flag::FALSE => no.into().build(b),
            Flag::Dynamic(holds) => {
                let (yes, no) = (yes.into().to_value(b), no.into().to_value(b));
                Mixed::Dynamic(arith::select(b, holds, yes, no))
            }
        }
    }

    /// Builds `arm` for each value that the flag may have, in an `scf.if` if it is dynamic. `arm` gives values of `types`.
    pub fn select(self, b: &mut Builder<'_>, types: &[Type], arm: impl Fn(&mut Builder<'_>, bool) -> Values) -> Values {
        match self {
            Flag::Known(holds) => arm(b, holds),
            Flag::Dynamic(holds) => {
                Values::from_slice(&scf::build_if_else(b, holds, types, |b| arm(b, true), |b| arm(b, false)).results)
            }
        }
    }

    /// As [`Flag::select`], with no values.
    pub fn branch(self, b: &mut Builder<'_>, arm: impl Fn(&mut Builder<'_>, bool)) {
        self.select(b, &[], |b, holds| {
            arm(b, holds);
            Values::new()
        });
    }
}

//! Values of type `index`, and formulas over them.

use std::ops;

use terrace_dialects::arith;
use terrace_ir::{Body, Builder, DYNAMIC, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Known(i64),
    Dynamic(Value),
}

impl Number {
    pub const ZERO: Number = Number::Known(0);
    pub const ONE: Number = Number::Known(1);

    pub fn of(ir: &Body, value: Value) -> Number {
        ir.constant_i64(value).map_or(Number::Dynamic(value), Number::Known)
    }

    /// What a type says or, where that is [`DYNAMIC`], `value`.
    pub fn typed(number: i64, value: Value) -> Number {
        if number == DYNAMIC { Number::Dynamic(value) } else { Number::Known(number) }
    }

    pub fn known(self) -> Option<i64> {
        if let Number::Known(number) = self { Some(number) } else { None }
    }

    /// Whether it is `least` or more, or may turn out to be.
    pub fn may_reach(self, least: i64) -> bool {
        self.known().is_none_or(|number| number >= least)
    }
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
}

impl Operator {
    fn fold(self, x: i64, y: i64) -> Option<i64> {
        match self {
            Operator::Add => Some(x.wrapping_add(y)),
            Operator::Sub => Some(x.wrapping_sub(y)),
            Operator::Mul => Some(x.wrapping_mul(y)),
            Operator::Div => x.checked_div(y),
            Operator::Rem => x.checked_rem(y),
            Operator::Min => Some(x.min(y)),
            Operator::Max => Some(x.max(y)),
        }
    }

    fn apply(self, b: &mut Builder<'_>, x: Number, y: Number) -> Number {
        use Number::Known;
        use Operator::*;
        if let Some(number) = x.known().zip(y.known()).and_then(|(x, y)| self.fold(x, y)) {
            return Known(number);
        }
        let build = match (self, x, y) {
            (Add | Sub, same, Known(0)) | (Mul | Div, same, Known(1)) => return same,
            (Add, Known(0), same) | (Mul, Known(1), same) => return same,
            (Mul | Div, Known(0), _) | (Mul, _, Known(0)) | (Rem, _, Known(1)) => return Known(0),
            (Add, ..) => arith::addi,
            (Sub, ..) => arith::subi,
            (Mul, ..) => arith::muli,
            (Div, ..) => arith::divsi,
            (Rem, ..) => arith::remsi,
            (Min, ..) => arith::minsi,
            (Max, ..) => arith::maxsi,
        };
        let (x, y) = (x.value(b), y.value(b));
        Number::Dynamic(build(b, x, y))
    }
}

/// What Rust's operators make of [`Number`]s. It becomes ops only when it is built.
#[derive(Clone)]
pub enum Formula {
    Leaf(Number),
    Node(Operator, Box<[Formula; 2]>),
}

impl From<Number> for Formula {
    fn from(number: Number) -> Formula {
        Formula::Leaf(number)
    }
}

impl From<i64> for Formula {
    fn from(number: i64) -> Formula {
        Formula::Leaf(Number::Known(number))
    }
}

impl Formula {
    pub fn sum(terms: impl IntoIterator<Item = impl Into<Formula>>) -> Formula {
        terms.into_iter().fold(0.into(), |sum, term| sum + term)
    }

    pub fn product(factors: impl IntoIterator<Item = impl Into<Formula>>) -> Formula {
        factors.into_iter().fold(1.into(), |product, factor| product * factor)
    }
}

pub trait Arithmetic: Into<Formula> + Clone {
    fn build(self, b: &mut Builder<'_>) -> Number {
        match self.into() {
            Formula::Leaf(number) => number,
            Formula::Node(operator, operands) => {
                let [x, y] = operands.map(|operand| operand.build(b));
                operator.apply(b, x, y)
            }
        }
    }

    fn value(self, b: &mut Builder<'_>) -> Value {
        match self.build(b) {
            Number::Known(number) => arith::index(b, number),
            Number::Dynamic(value) => value,
        }
    }

    fn combined(self, operator: Operator, other: impl Into<Formula>) -> Formula {
        Formula::Node(operator, Box::new([self.into(), other.into()]))
    }

    fn min(self, other: impl Into<Formula>) -> Formula {
        self.combined(Operator::Min, other)
    }

    fn max(self, other: impl Into<Formula>) -> Formula {
        self.combined(Operator::Max, other)
    }

    fn abs(self) -> Formula {
        self.clone().max(Number::ZERO - self)
    }

    /// For a number that is not negative, as are the two below.
    fn ceil_div(self, divisor: impl Into<Formula>) -> Formula {
        let divisor = divisor.into();
        (self.into() + (divisor.clone() - 1)) / divisor
    }

    fn round_up(self, multiple: i64) -> Formula {
        self.ceil_div(multiple) * multiple
    }

    fn round_down(self, multiple: i64) -> Formula {
        self.into() / multiple * multiple
    }
}

impl Arithmetic for Number {}
impl Arithmetic for Formula {}

macro_rules! operators {
    ($ty:ty: $($name:ident $method:ident),*) => {$(
        impl<T: Into<Formula>> ops::$name<T> for $ty {
            type Output = Formula;

            fn $method(self, other: T) -> Formula {
                self.combined(Operator::$name, other)
            }
        }
    )*};
}

operators!(Number: Add add, Sub sub, Mul mul, Div div, Rem rem);
operators!(Formula: Add add, Sub sub, Mul mul, Div div, Rem rem);

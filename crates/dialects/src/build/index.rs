//! Arithmetic on indices that builds no op for what is known already.

use std::ops;

use terrace_ir::{Body, Builder, Value};

use crate::arith;
use crate::mixed::Mixed;

/// A binary operation on signed integers.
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
            Operator::Div => (y != 0).then(|| x.wrapping_div(y)),
            Operator::Rem => x.checked_rem(y),
            Operator::Min => Some(x.min(y)),
            Operator::Max => Some(x.max(y)),
        }
    }
}

/// The ops that index arithmetic is built from. The provided methods fold constants and identities.
pub trait IndexOps: Copy {
    /// Builds a constant.
    fn constant(self, b: &mut Builder<'_>, number: i64) -> Value;

    /// Builds `operator`, with no folding.
    fn emit(self, b: &mut Builder<'_>, operator: Operator, x: Value, y: Value) -> Value;

    /// The number that folds may take `index` for.
    fn known(self, _: &Body, index: Mixed) -> Option<i64> {
        index.as_static()
    }

    /// The value of `index`, which is a new constant if `index` is static.
    fn value(self, b: &mut Builder<'_>, index: Mixed) -> Value {
        match index {
            Mixed::Static(number) => self.constant(b, number),
            Mixed::Dynamic(value) => value,
        }
    }

    /// Folds `operator`, or else builds it.
    fn apply(self, b: &mut Builder<'_>, operator: Operator, x: Mixed, y: Mixed) -> Mixed {
        use Operator::{Add, Div, Mul, Rem, Sub};
        let (known_x, known_y) = (self.known(b, x), self.known(b, y));
        if let (Some(x), Some(y)) = (known_x, known_y)
            && let Some(number) = operator.fold(x, y)
        {
            return Mixed::Static(number);
        }
        match (operator, known_x, known_y) {
            (Add | Sub, _, Some(0)) | (Mul | Div, _, Some(1)) | (Mul | Div, Some(0), _) => x,
            (Add, Some(0), _) | (Mul, Some(1), _) | (Mul, _, Some(0)) => y,
            (Rem, _, Some(1)) => Mixed::ZERO,
            _ => {
                let (x, y) = (self.value(b, x), self.value(b, y));
                Mixed::Dynamic(self.emit(b, operator, x, y))
            }
        }
    }

    fn add(self, b: &mut Builder<'_>, x: Mixed, y: Mixed) -> Mixed {
        self.apply(b, Operator::Add, x, y)
    }

    fn sub(self, b: &mut Builder<'_>, x: Mixed, y: Mixed) -> Mixed {
        self.apply(b, Operator::Sub, x, y)
    }

    fn mul(self, b: &mut Builder<'_>, x: Mixed, y: Mixed) -> Mixed {
        self.apply(b, Operator::Mul, x, y)
    }

    fn div(self, b: &mut Builder<'_>, x: Mixed, y: Mixed) -> Mixed {
        self.apply(b, Operator::Div, x, y)
    }

    fn product(self, b: &mut Builder<'_>, factors: &[Mixed]) -> Mixed {
        factors.iter().fold(Mixed::ONE, |product, &factor| self.mul(b, product, factor))
    }
}

/// `arith` ops on values of type `index`.
#[derive(Clone, Copy)]
pub struct ArithOps;

impl IndexOps for ArithOps {
    fn constant(self, b: &mut Builder<'_>, number: i64) -> Value {
        arith::index(b, number)
    }

    fn emit(self, b: &mut Builder<'_>, operator: Operator, x: Value, y: Value) -> Value {
        match operator {
            Operator::Add => arith::addi(b, x, y),
            Operator::Sub => arith::subi(b, x, y),
            Operator::Mul => arith::muli(b, x, y),
            Operator::Div => arith::divsi(b, x, y),
            Operator::Rem => arith::remsi(b, x, y),
            Operator::Min => arith::minsi(b, x, y),
            Operator::Max => arith::maxsi(b, x, y),
        }
    }
}

/// An expression over indices, as Rust's operators make it. It becomes ops only when it is built.
#[derive(Clone)]
pub enum Formula {
    Leaf(Mixed),
    Node(Operator, Box<[Formula; 2]>),
}

impl From<Mixed> for Formula {
    fn from(number: Mixed) -> Formula {
        Formula::Leaf(number)
    }
}

impl From<i64> for Formula {
    fn from(number: i64) -> Formula {
        Formula::Leaf(Mixed::Static(number))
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

/// The methods that an index and a [`Formula`] share.
pub trait Arithmetic: Into<Formula> + Clone {
    /// Builds the `arith` ops for the parts that do not fold, left operand first.
    fn build(self, b: &mut Builder<'_>) -> Mixed {
        match self.into() {
            Formula::Leaf(number) => number,
            Formula::Node(operator, operands) => {
                let [x, y] = operands.map(|operand| operand.build(b));
                ArithOps.apply(b, operator, x, y)
            }
        }
    }

    /// Builds the formula, and a constant for its result if that is static.
    fn to_value(self, b: &mut Builder<'_>) -> Value {
        self.build(b).to_value(b)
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
        self.clone().max(Mixed::ZERO - self)
    }

    /// The quotient, rounded up. The dividend must not be negative.
    fn ceil_div(self, divisor: impl Into<Formula>) -> Formula {
        let divisor = divisor.into();
        (self.into() + (divisor.clone() - 1)) / divisor
    }

    /// The next multiple of `multiple`, for a number that is not negative.
    fn round_up(self, multiple: i64) -> Formula {
        self.ceil_div(multiple) * multiple
    }

    /// The previous multiple of `multiple`, for a number that is not negative.
    fn round_down(self, multiple: i64) -> Formula {
        self.into() / multiple * multiple
    }
}

impl Arithmetic for Mixed {}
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

operators!(Mixed: Add add, Sub sub, Mul mul, Div div, Rem rem);
operators!(Formula: Add add, Sub sub, Mul mul, Div div, Rem rem);

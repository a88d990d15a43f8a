//! Numerical formulas, written with Rust's operators. Each operator builds one op of `arith`, with no flags.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Shl, Shr, Sub};

use terrace_dialects::arith::{self, FloatPredicate, IntPredicate};
use terrace_dialects::math;
use terrace_ir::{Attr, Builder, Float, FloatKind, Int, NewOp, Type, Value, View};

use super::narrow_floats::resize_float;

/// Hides the lifetimes of a builder, so that a [`Term`] has only one.
pub trait Emit {
    fn emit(&self, build: &mut dyn FnMut(&mut Builder<'_>) -> Value) -> (Value, Type);
}

impl Emit for RefCell<&mut Builder<'_>> {
    fn emit(&self, build: &mut dyn FnMut(&mut Builder<'_>) -> Value) -> (Value, Type) {
        let b = &mut **self.borrow_mut();
        let value = build(b);
        (value, b.ty(value))
    }
}

/// A float, an integer or a truth value, or a vector of those. Integers compare as signed, and shift as unsigned.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    builder: &'a dyn Emit,
    pub value: Value,
    pub ty: Type,
}

/// The value that `formula` makes of `inputs`.
pub fn evaluate<const N: usize>(
    b: &mut Builder<'_>,
    inputs: [Value; N],
    formula: impl for<'a> FnOnce([Term<'a>; N]) -> Term<'a>,
) -> Value {
    let builder = RefCell::new(b);
    formula(inputs.map(|value| Term::new(&builder, value))).value
}

/// A term, or a number that takes the type of the other operand.
pub trait Operand<'a>: Copy {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.constant(Attr::float(other.ty.element_or_self(), self))
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.build(|b| arith::number(b, other.ty, self))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident: $on_floats:ident, $on_integers:ident;)*) => {$(
        impl<'a, T: Operand<'a>> $operator<T> for Term<'a> {
            type Output = Term<'a>;

            fn $method(self, other: T) -> Term<'a> {
                let others = &[other.beside(self)];
                if self.is_float() { self.apply::<arith::$on_floats>(others) } else { self.apply::<arith::$on_integers>(others) }
            }
        }
    )*};
}

operators! {
    Add add: AddF, AddI;
    Sub sub: SubF, SubI;
    Mul mul: MulF, MulI;
    Div div: DivF, DivSI;
    BitAnd bitand: AndI, AndI;
    BitOr bitor: OrI, OrI;
    Shl shl: ShLI, ShLI;
    Shr shr: ShRUI, ShRUI;
}

impl<'a> Neg for Term<'a> {
    type Output = Term<'a>;

    fn neg(self) -> Term<'a> {
        if self.is_float() { self.apply::<arith::NegF>(&[]) } else { self.number(0) - self }
    }
}

impl<'a> Not for Term<'a> {
    type Output = Term<'a>;

    fn not(self) -> Term<'a> {
        self.apply::<arith::XOrI>(&[self.number(-1)])
    }
}

impl<'a> Term<'a> {
    pub fn new(builder: &'a dyn Emit, value: Value) -> Term<'a> {
        Term { builder, value, ty: builder.emit(&mut |_| value).1 }
    }

    pub fn build(self, mut build: impl FnMut(&mut Builder<'_>) -> Value) -> Term<'a> {
        let (value, ty) = self.builder.emit(&mut build);
        Term { builder: self.builder, value, ty }
    }

    /// `Function` of this term and `others`, whose result has the type of this term.
    pub fn apply<Function: View>(self, others: &[Term<'a>]) -> Term<'a> {
        let operands: terrace_ir::Values = [self].iter().chain(others).map(|term| term.value).collect();
        self.build(|b| {
            let op = b.create(&NewOp { operands: &operands, result_types: &[self.ty], ..NewOp::of(Function::KIND) });
            b.result(op)
        })
    }

    fn constant(self, scalar: Attr) -> Term<'a> {
        self.build(|b| arith::constant(b, if self.ty.is_shaped() { Attr::splat(self.ty, scalar) } else { scalar }))
    }

    /// `number` in the type of this term.
    pub fn number(self, number: impl Operand<'a>) -> Term<'a> {
        number.beside(self)
    }

    fn is_float(self) -> bool {
        self.ty.element_or_self().is_float()
    }

    pub fn width(self) -> u32 {
        self.ty.element_or_self().bit_width().expect("a term is a number")
    }

    /// The format of a float.
    pub fn kind(self) -> FloatKind {
        self.ty.element_or_self().as_float().expect("the term is a float")
    }

    fn compare(self, on_floats: FloatPredicate, on_integers: IntPredicate, other: impl Operand<'a>) -> Term<'a> {
        let (lhs, rhs) = (self.value, other.beside(self).value);
        self.build(|b| {
            if self.is_float() { arith::cmpf(b, on_floats, lhs, rhs) } else { arith::cmpi(b, on_integers, lhs, rhs) }
        })
    }

    pub fn equals(self, other: impl Operand<'a>) -> Term<'a> {
        self.compare(FloatPredicate::Oeq, IntPredicate::Eq, other)
    }

    /// False if either is NaN.
    pub fn differs_from(self, other: impl Operand<'a>) -> Term<'a> {
        self.compare(FloatPredicate::One, IntPredicate::Ne, other)
    }

    pub fn below(self, other: impl Operand<'a>) -> Term<'a> {
        self.compare(FloatPredicate::Olt, IntPredicate::Slt, other)
    }

    pub fn above(self, other: impl Operand<'a>) -> Term<'a> {
        self.compare(FloatPredicate::Ogt, IntPredicate::Sgt, other)
    }

    /// `on_true` where this truth value holds, and `on_false` elsewhere.
    pub fn select(self, on_true: impl Operand<'a>, on_false: Term<'a>) -> Term<'a> {
        let on_true = on_true.beside(on_false);
        self.build(|b| arith::select(b, self.value, on_true.value, on_false.value))
    }

    /// The larger of the two; this term if either is NaN.
    pub fn at_least(self, other: impl Operand<'a>) -> Term<'a> {
        let other = other.beside(self);
        self.below(other).select(other, self)
    }

    /// The smaller of the two; this term if either is NaN.
    pub fn at_most(self, other: impl Operand<'a>) -> Term<'a> {
        let other = other.beside(self);
        self.above(other).select(other, self)
    }

    pub fn abs(self) -> Term<'a> {
        self.apply::<math::AbsF>(&[])
    }

    pub fn with_sign_of(self, sign: Term<'a>) -> Term<'a> {
        self.apply::<math::CopySign>(&[sign])
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: Term<'a>, addend: Term<'a>) -> Term<'a> {
        self.apply::<math::Fma>(&[factor, addend])
    }

    pub fn is_infinite(self) -> Term<'a> {
        self.abs().equals(f64::INFINITY)
    }

    pub fn is_finite(self) -> Term<'a> {
        self.abs().below(f64::INFINITY)
    }

    /// The rounded sum and its exact error, by Knuth's algorithm.
    pub fn two_sum(self, other: Term<'a>) -> (Term<'a>, Term<'a>) {
        let sum = self + other;
        let of_other = sum - self;
        (sum, (self - (sum - of_other)) + (other - of_other))
    }

    /// The float of type `element` that is nearest to this one.
    pub fn to_float(self, element: Type) -> Term<'a> {
        self.build(|b| resize_float(b, self.value, element, None))
    }

    /// This integer, extended with zeros or truncated.
    pub fn to_width(self, width: u32) -> Term<'a> {
        let ty = self.ty.with_element(Type::int(width));
        match width.cmp(&self.width()) {
            std::cmp::Ordering::Less => self.build(|b| arith::trunci(b, self.value, ty)),
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Greater => self.build(|b| arith::extui(b, self.value, ty)),
        }
    }

    pub fn bitcast(self, element: Type) -> Term<'a> {
        self.build(|b| arith::bitcast(b, self.value, self.ty.with_element(element)))
    }

    pub fn bits(self) -> Term<'a> {
        self.bitcast(Type::int(self.width()))
    }

    /// The biased exponent of this float, as an integer of the same width.
    pub fn biased_exponent(self) -> Term<'a> {
        self.abs().bits() >> i64::from(Exponent::of(self.kind()).shift)
    }

    /// Two to the power of the integer `exponent`, in the type of this float. It must be a normal number.
    pub fn power_of_two(self, exponent: Term<'a>) -> Term<'a> {
        let step = exponent.to_width(self.width()) << i64::from(Exponent::of(self.kind()).shift);
        (self.number(1.0).bits() + step).bitcast(self.ty.element_or_self())
    }

    /// As [`Term::power_of_two`], for a constant, which may be beyond the range of `f64`.
    pub fn two_to_the(self, exponent: i64) -> Term<'a> {
        let (kind, element) = (self.kind(), self.ty.element_or_self());
        let bits =
            Float::from_f64(kind, 1.0).bits().wrapping_add_signed(i128::from(exponent) << Exponent::of(kind).shift);
        let integer = Type::int(self.width());
        let like = Term { ty: self.ty.with_element(integer), ..self };
        like.constant(Attr::from_int(integer, &Int::from_u128(self.width(), bits))).bitcast(element)
    }
}

/// The exponent field of a float format.
#[derive(Clone, Copy)]
pub struct Exponent {
    /// The position of its lowest bit.
    pub shift: u32,
    /// The bias, which in the formats of IEEE 754 is also the exponent of the largest numbers.
    pub bias: i64,
}

impl Exponent {
    pub fn of(kind: FloatKind) -> Exponent {
        let [one, two] = [1.0, 2.0].map(|number| Float::from_f64(kind, number).bits());
        let shift = (two - one).ilog2();
        Exponent { shift, bias: (one >> shift) as i64 }
    }
}

//! Scalar arithmetic with StableHLO's meaning, written with Rust's operators. Each builds its ops at once.

use std::cell::RefCell;
use std::ops;

use terrace_dialects::arith::{self, FloatPredicate, IntPredicate};
use terrace_dialects::{complex, math};
use terrace_ir::{Attr, Builder, Int, Type, Value};

use super::standard;

pub type Unary = fn(&mut Builder<'_>, Value) -> Value;
pub type Binary = fn(&mut Builder<'_>, Value, Value) -> Value;

/// A builder that many numbers share.
trait Sink {
    fn emit(&self, build: &dyn Fn(&mut Builder<'_>) -> Value) -> Value;
}

impl Sink for RefCell<&mut Builder<'_>> {
    fn emit(&self, build: &dyn Fn(&mut Builder<'_>) -> Value) -> Value {
        build(&mut self.borrow_mut())
    }
}

#[derive(Clone, Copy)]
pub struct Number<'a> {
    sink: &'a dyn Sink,
    pub value: Value,
    /// The type of `value`, but with its signedness.
    pub ty: Type,
}

/// Runs `formula` on `values`, which are of `types`.
pub fn compute_as<R>(
    b: &mut Builder<'_>,
    values: &[Value],
    types: &[Type],
    formula: impl FnOnce(&[Number<'_>]) -> R,
) -> R {
    let sink = RefCell::new(b);
    let numbers: Vec<_> = values.iter().zip(types).map(|(&value, &ty)| Number { sink: &sink, value, ty }).collect();
    formula(&numbers)
}

/// Runs `formula` on `values`, whose integers are signed.
pub fn compute<const N: usize>(
    b: &mut Builder<'_>,
    values: [Value; N],
    formula: impl for<'a> FnOnce([Number<'a>; N]) -> Number<'a>,
) -> Value {
    let types = b.types(&values);
    compute_as(b, &values, &types, |numbers| formula(std::array::from_fn(|index| numbers[index])).value)
}

pub fn constant(b: &mut Builder<'_>, ty: Type, value: f64) -> Value {
    if let Some(part) = ty.as_complex() {
        return complex::constant(b, &[Attr::float(part, value), Attr::float(part, 0.0)], ty);
    }
    arith::constant(b, if ty.is_float() { Attr::float(ty, value) } else { Attr::int(standard(ty), value as i64) })
}

/// A number, or a constant that takes the type of the other operand.
pub trait Term<'a>: Copy {
    fn like(self, other: Number<'a>) -> Number<'a>;
}

impl<'a> Term<'a> for Number<'a> {
    fn like(self, _: Number<'a>) -> Number<'a> {
        self
    }
}

impl<'a> Term<'a> for f64 {
    fn like(self, other: Number<'a>) -> Number<'a> {
        other.build(other.ty, |b| constant(b, other.ty, self))
    }
}

impl<'a> Term<'a> for i64 {
    fn like(self, other: Number<'a>) -> Number<'a> {
        if !other.is_int() {
            return (self as f64).like(other);
        }
        let bits = Int::new(other.width(), self);
        other.build(other.ty, |b| arith::constant(b, Attr::from_int(standard(other.ty), &bits)))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

pub fn unsigned(width: u32) -> Type {
    Type::new(terrace_ir::TypeKind::Integer { width, signedness: terrace_ir::Signedness::Unsigned })
}

macro_rules! relations {
    ($($name:ident $relation:ident),*) => {$(
        pub fn $name(self, other: impl Term<'a>) -> Self {
            self.compare(Relation::$relation, other.like(self))
        }
    )*};
}

macro_rules! functions {
    ($($name:ident: $real:path, $complex:path;)*) => {$(
        pub fn $name(self) -> Self {
            self.apply(if self.is_complex() { $complex } else { $real })
        }
    )*};
}

impl<'a> Number<'a> {
    /// The result of the op that `make` builds. Integers are folded, so that constant indices stay static.
    pub fn build(self, ty: Type, make: impl Fn(&mut Builder<'_>) -> Value) -> Self {
        let value = self.sink.emit(&|b| {
            let value = make(b);
            let is_foldable = b.def_op(value).is_some_and(|op| b.results(op).len() == 1 && !b.operands(op).is_empty());
            if ty.is_int_or_index() && is_foldable { b.folded(value) } else { value }
        });
        Number { value, ty, ..self }
    }

    pub fn apply(self, op: Unary) -> Self {
        self.build(self.ty, |b| op(b, self.value))
    }

    pub fn with(self, op: Binary, other: impl Term<'a>) -> Self {
        let other = other.like(self);
        self.build(self.ty, |b| op(b, self.value, other.value))
    }

    pub fn constant(self, value: impl Term<'a>) -> Self {
        value.like(self)
    }

    pub fn is_int(self) -> bool {
        self.ty.is_int_or_index()
    }

    pub fn is_complex(self) -> bool {
        self.ty.as_complex().is_some()
    }

    pub fn is_unsigned(self) -> bool {
        self.ty.is_unsigned() || self.ty == Type::I1
    }

    pub fn width(self) -> u32 {
        self.ty.bit_width().unwrap_or(64)
    }

    /// The same bits as `ty`.
    pub fn bits_as(self, ty: Type) -> Self {
        if standard(ty) == standard(self.ty) {
            return Number { ty, ..self };
        }
        self.build(ty, |b| arith::bitcast(b, self.value, standard(ty)))
    }

    /// The real and the imaginary part.
    pub fn parts(self) -> [Self; 2] {
        match self.ty.as_complex() {
            Some(part) => [complex::re as Unary, complex::im].map(|op| self.build(part, |b| op(b, self.value))),
            None => [self, self.constant(0)],
        }
    }

    pub fn plus_i(self, imaginary: Self) -> Self {
        let ty = Type::complex(self.ty);
        self.build(ty, |b| complex::create(b, self.value, imaginary.value, ty))
    }

    pub fn conj(self) -> Self {
        let [real, imaginary] = self.parts();
        if self.is_complex() { real.plus_i(-imaginary) } else { self }
    }

    pub fn select(self, yes: Self, no: impl Term<'a>) -> Self {
        let no = no.like(yes);
        self.build(yes.ty, |b| arith::select(b, self.value, yes.value, no.value))
    }

    /// `self`, except that it is `value` where `condition` holds.
    pub fn unless(self, condition: Self, value: impl Term<'a>) -> Self {
        condition.select(value.like(self), self)
    }

    relations!(eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge);

    /// Complex numbers are in the order of their real parts, and then of their imaginary ones.
    pub fn compare(self, relation: Relation, other: Self) -> Self {
        use {FloatPredicate as F, IntPredicate as I};
        if self.is_complex() {
            let ([a, b], [c, d]) = (self.parts(), other.parts());
            return a.eq(c).select(b.compare(relation, d), a.compare(relation, c));
        }
        let (signed, unsigned, float) = match relation {
            Relation::Eq => (I::Eq, I::Eq, F::Oeq),
            Relation::Ne => (I::Ne, I::Ne, F::Une),
            Relation::Lt => (I::Slt, I::Ult, F::Olt),
            Relation::Le => (I::Sle, I::Ule, F::Ole),
            Relation::Gt => (I::Sgt, I::Ugt, F::Ogt),
            Relation::Ge => (I::Sge, I::Uge, F::Oge),
        };
        self.build(Type::I1, |b| match self.is_int() {
            true => arith::cmpi(b, if self.is_unsigned() { unsigned } else { signed }, self.value, other.value),
            false => arith::cmpf(b, float, self.value, other.value),
        })
    }

    /// For a float, an integer that is in IEEE 754's total order.
    pub fn total_order(self) -> Self {
        if !self.ty.is_float() {
            return self;
        }
        let bits = self.bits_as(Type::int(self.width()));
        bits.lt(0).select(bits ^ (i64::MAX >> (64 - self.width())), bits)
    }

    fn extreme(self, other: Self, relation: Relation, [signed, unsigned, float]: [Binary; 3]) -> Self {
        if self.is_complex() {
            return self.compare(relation, other).select(self, other);
        }
        let integer = if self.is_unsigned() { unsigned } else { signed };
        self.with(if self.is_int() { integer } else { float }, other)
    }

    pub fn max(self, other: impl Term<'a>) -> Self {
        self.extreme(other.like(self), Relation::Gt, [arith::maxsi, arith::maxui, arith::maximumf])
    }

    pub fn min(self, other: impl Term<'a>) -> Self {
        self.extreme(other.like(self), Relation::Lt, [arith::minsi, arith::minui, arith::minimumf])
    }

    pub fn abs(self) -> Self {
        match self.ty.as_complex() {
            Some(part) => self.build(part, |b| complex::abs(b, self.value)),
            None if self.is_int() => self.max(if self.is_unsigned() { self } else { -self }),
            None => self.apply(math::absf),
        }
    }

    functions! {
        exp: math::exp, complex::exp;
        expm1: math::expm1, complex::expm1;
        log: math::log, complex::log;
        log1p: math::log1p, complex::log1p;
        sqrt: math::sqrt, complex::sqrt;
        rsqrt: math::rsqrt, complex::rsqrt;
        sin: math::sin, complex::sin;
        cos: math::cos, complex::cos;
        tan: math::tan, complex::tan;
        tanh: math::tanh, complex::tanh;
    }

    pub fn recip(self) -> Self {
        self.constant(1) / self
    }

    pub fn pow(self, exponent: Self) -> Self {
        if !self.is_int() {
            let power = self.with(if self.is_complex() { complex::pow } else { math::powf }, exponent);
            return if self.is_complex() { power.unless(exponent.eq(0), 1) } else { power };
        }
        let (mut power, mut square) = (self.constant(1), self);
        for bit in 0..self.width() {
            power = (exponent & (1_i64 << bit)).eq(0).select(power, power * square);
            square = square * square;
        }
        power.unless(exponent.lt(0) & self.abs().ne(1), 0)
    }

    /// The quotient or the remainder of integers, which is `by_zero` for a divisor of zero.
    fn divide(self, divisor: Self, [signed, unsigned]: [Binary; 2], by_zero: Self) -> Self {
        let is_zero = divisor.eq(0);
        if self.is_unsigned() {
            return self.with(unsigned, divisor.unless(is_zero, 1)).unless(is_zero, by_zero);
        }
        // The least integer, divided by 1 in place of -1, gives just what is wanted.
        let overflows = self.eq(i64::MIN >> (64 - self.width())) & divisor.eq(-1);
        self.with(signed, divisor.unless(is_zero | overflows, 1)).unless(is_zero, by_zero)
    }

    pub fn convert(self, ty: Type) -> Self {
        let (from, to) = (standard(self.ty), standard(ty));
        let cast = |op: fn(&mut Builder<'_>, Value, Type) -> Value| self.build(ty, |b| op(b, self.value, to));
        if from == to {
            Number { ty, ..self }
        } else if let Some(part) = ty.as_complex() {
            let [real, imaginary] = self.parts();
            real.convert(part).plus_i(imaginary.convert(part))
        } else if ty == Type::I1 {
            self.ne(0)
        } else if self.is_complex() {
            self.parts()[0].convert(ty)
        } else if from == Type::INDEX {
            self.build(Type::I64, |b| arith::index_cast(b, self.value, Type::I64)).convert(ty)
        } else if to == Type::INDEX {
            let wide = self.convert(Type::I64);
            self.build(ty, |b| arith::index_cast(b, wide.value, to))
        } else if self.is_int() {
            match (ty.is_float(), self.is_unsigned()) {
                (true, true) => cast(arith::uitofp),
                (true, false) => cast(arith::sitofp),
                _ if to.bit_width() < from.bit_width() => cast(arith::trunci),
                (false, true) => cast(arith::extui),
                (false, false) => cast(arith::extsi),
            }
        } else if self.width() < 32 && to.bit_width() <= Some(self.width()) || self.width() < 32 && ty.is_int() {
            self.convert(Type::F32).convert(ty)
        } else if ty.is_float() {
            cast(if to.bit_width() < from.bit_width() { arith::truncf } else { arith::extf })
        } else {
            self.saturate(ty)
        }
    }

    /// The integer of `ty` that is nearest to this float without its fraction, or 0 for NaN.
    fn saturate(self, ty: Type) -> Self {
        let (is_unsigned, width) = (ty.is_unsigned(), ty.bit_width().unwrap_or(64));
        let digits = width - u32::from(!is_unsigned);
        let (least, greatest) = (if is_unsigned { 0 } else { -1_i64 << digits }, ((1_u128 << digits) - 1) as i64);
        let (low, high) = (least as f64, 2_f64.powi(digits as i32));
        let safe = (self.gt(low) & self.lt(high)).select(self, 0);
        let op = if is_unsigned { arith::fptoui } else { arith::fptosi };
        let whole = self.build(ty, |b| op(b, safe.value, standard(ty)));
        whole.unless(self.le(low), least).unless(self.ge(high), greatest)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$x:ident, $y:ident| $body:expr;)*) => {$(
        impl<'a, T: Term<'a>> ops::$trait<T> for Number<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                fn build<'a>($x: Number<'a>, $y: Number<'a>) -> Number<'a> {
                    $body
                }
                build(self, other.like(self))
            }
        }
    )*};
}

/// The one of the ops for `i1`, integers, floats and complex numbers that suits `x`.
fn suited(x: Number<'_>, [boolean, integer, float, complex]: [Binary; 4]) -> Binary {
    match x.ty {
        Type::I1 => boolean,
        _ if x.is_int() => integer,
        _ if x.is_complex() => complex,
        _ => float,
    }
}

// The shifts take amounts below the width.
operators! {
    Add add |x, y| x.with(suited(x, [arith::ori, arith::addi, arith::addf, complex::add]), y);
    Sub sub |x, y| x.with(suited(x, [arith::xori, arith::subi, arith::subf, complex::sub]), y);
    Mul mul |x, y| x.with(suited(x, [arith::andi, arith::muli, arith::mulf, complex::mul]), y);
    Div div |x, y| match x.is_int() {
        true => x.divide(y, [arith::divsi, arith::divui], x.constant(-1)),
        false => x.with(if x.is_complex() { complex::div } else { arith::divf }, y),
    };
    Rem rem |x, y| if x.is_int() { x.divide(y, [arith::remsi, arith::remui], x) } else { x.with(arith::remf, y) };
    BitAnd bitand |x, y| x.with(arith::andi, y);
    BitOr bitor |x, y| x.with(arith::ori, y);
    BitXor bitxor |x, y| x.with(arith::xori, y);
    Shl shl |x, y| x.with(arith::shli, y);
    Shr shr |x, y| x.with(arith::shrui, y);
}

impl ops::Neg for Number<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.is_int() {
            true => self.constant(0) - self,
            false => self.apply(if self.is_complex() { complex::neg } else { arith::negf }),
        }
    }
}

impl ops::Not for Number<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

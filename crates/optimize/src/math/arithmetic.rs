//! What the formulas share: polynomials, rounding, signs, and numbers of twice the precision.

use terrace_dialects::arith;
use terrace_ir::Type;
use terrace_lower::arith::formula::{Exponent, Operand, Term};

/// The arithmetic of the target.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub has_fma: bool,
}

/// The sum of a float and a much smaller one.
#[derive(Clone, Copy)]
pub struct Long<'a> {
    pub high: Term<'a>,
    pub low: Term<'a>,
}

impl<'a> Long<'a> {
    /// The exact sum, if `large` is zero or its exponent is no less than that of `small`.
    pub fn sum(large: Term<'a>, small: Term<'a>) -> Long<'a> {
        let high = large + small;
        Long { high, low: (large - high) + small }
    }
}

/// A whole number, in two forms.
#[derive(Clone, Copy)]
pub struct Whole<'a> {
    pub float: Term<'a>,
    /// An integer whose low bits are those of the number plus an offset.
    pub bits: Term<'a>,
}

impl Arithmetic {
    /// `x * factor + addend`, fused if the target can.
    pub fn mul_add<'a>(self, x: Term<'a>, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Term<'a> {
        if self.has_fma { x.fma(x.number(factor), x.number(addend)) } else { x * factor + addend }
    }

    /// The polynomial with `coefficients`, lowest first.
    pub fn polynomial<'a>(self, x: Term<'a>, coefficients: &[f64]) -> Term<'a> {
        // In a long one, the high terms form two chains that run side by side. They matter little to the error.
        let (low, high) = coefficients.split_at(if coefficients.len() > 10 { 2 } else { coefficients.len() - 1 });
        let mut sum = if let [highest] = high {
            x.number(*highest)
        } else {
            let square = x * x;
            let [even, odd] = [0, 1].map(|first| {
                let alternate: Vec<f64> = high[first..].iter().copied().step_by(2).collect();
                self.polynomial(square, &alternate)
            });
            self.mul_add(odd, x, even)
        };
        for &coefficient in low.iter().rev() {
            sum = self.mul_add(sum, x, coefficient);
        }
        sum
    }

    /// The whole number nearest to `x * factor`. A large addend rounds it, which needs no conversion.
    pub fn round_product(self, x: Term<'_>, factor: f64, offset: i64) -> Whole<'_> {
        let shifter = 1.5 * least_without_fraction(x) + offset as f64;
        let shifted = self.mul_add(x, factor, shifter);
        Whole { float: shifted - shifter, bits: shifted.bits() }
    }

    /// `x` less `count` times the sum of `parts`, which are taken one by one.
    pub fn reduce<'a>(self, x: Term<'a>, count: Term<'a>, parts: impl IntoIterator<Item = f64>) -> Term<'a> {
        parts.into_iter().fold(x, |rest, part| self.mul_add(count, -part, rest))
    }

    /// The exact product, by Dekker's algorithm if the target does not fuse.
    pub fn long_product<'a>(self, x: Term<'a>, y: Term<'a>) -> Long<'a> {
        let high = x * y;
        if self.has_fma {
            return Long { high, low: x.fma(y, -high) };
        }
        let (x, y) = (halves(x), halves(y));
        Long { high, low: (x.high * y.high - high) + x.high * y.low + x.low * y.high + x.low * y.low }
    }
}

/// `x` as two numbers of half the precision.
fn halves(x: Term<'_>) -> Long<'_> {
    let scaled = x * by_type(x, 4097.0, 134_217_729.0);
    let high = scaled - (scaled - x);
    Long { high, low: x - high }
}

/// `single` if `x` has elements of `f32`, and `double` if of `f64`.
pub fn by_type<T>(x: Term<'_>, single: T, double: T) -> T {
    if x.ty.element_or_self() == Type::F32 { single } else { double }
}

pub fn fraction_bits(x: Term<'_>) -> i64 {
    Exponent::of(x.kind()).shift.into()
}

pub fn bias(x: Term<'_>) -> i64 {
    Exponent::of(x.kind()).bias
}

/// The power of two from which neighbouring floats differ by 1.
pub fn least_without_fraction(x: Term<'_>) -> f64 {
    (1u64 << fraction_bits(x)) as f64
}

/// The float of the type of `like` that has `bits`.
pub fn from_bits<'a>(bits: Term<'a>, like: Term<'a>) -> Term<'a> {
    bits.bitcast(like.ty.element_or_self())
}

/// `x`, negated where the highest bit of the integer `sign` is set.
pub fn flip_sign<'a>(x: Term<'a>, sign: Term<'a>) -> Term<'a> {
    let sign = sign & (-1i64 << (x.width() - 1));
    from_bits(x.bits().apply::<arith::XOrI>(&[sign]), x)
}

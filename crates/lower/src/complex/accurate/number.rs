//! A complex number in a formula, and the steps that several functions share.

use terrace_dialects::math;

use crate::arith::formula::{Exponent, Term};

#[derive(Clone, Copy)]
pub struct Complex<'a> {
    pub re: Term<'a>,
    pub im: Term<'a>,
}

/// The largest exponent of the format of `x`.
pub fn largest_exponent(x: Term<'_>) -> i64 {
    Exponent::of(x.kind()).bias
}

/// `a * b + c * d` by Kahan's algorithm, which stays accurate when the products cancel. They must not overflow.
pub fn sum_of_products<'a>([a, b]: [Term<'a>; 2], [c, d]: [Term<'a>; 2]) -> Term<'a> {
    let product = c * d;
    // Subtracting an excess of +0 keeps the sign of a zero sum.
    a.fma(b, product) - (-c).fma(d, product)
}

impl<'a> Complex<'a> {
    pub fn map(self, apply: impl Fn(Term<'a>) -> Term<'a>) -> Complex<'a> {
        Complex { re: apply(self.re), im: apply(self.im) }
    }

    /// A real `number`, in the type of this one.
    pub fn real(self, number: f64) -> Complex<'a> {
        Complex { re: self.re.number(number), im: self.re.number(0.0) }
    }

    /// `other` where `condition` holds, and this number elsewhere.
    pub fn unless(self, condition: Term<'a>, other: Complex<'a>) -> Complex<'a> {
        Complex { re: condition.select(other.re, self.re), im: condition.select(other.im, self.im) }
    }

    pub fn conj(self) -> Complex<'a> {
        Complex { im: -self.im, ..self }
    }

    pub fn times_i(self) -> Complex<'a> {
        Complex { re: -self.im, im: self.re }
    }

    pub fn over_i(self) -> Complex<'a> {
        Complex { re: self.im, im: -self.re }
    }

    pub fn times(self, other: Complex<'a>) -> Complex<'a> {
        Complex {
            re: sum_of_products([self.re, other.re], [-self.im, other.im]),
            im: sum_of_products([self.re, other.im], [self.im, other.re]),
        }
    }

    /// The square of the modulus.
    pub fn norm(self) -> Term<'a> {
        self.re.fma(self.re, self.im * self.im)
    }

    pub fn angle(self) -> Term<'a> {
        self.im.apply::<math::Atan2>(&[self.re])
    }

    pub fn larger_part(self) -> Term<'a> {
        self.re.abs().at_least(self.im.abs())
    }

    pub fn is_zero(self) -> Term<'a> {
        self.re.equals(0.0) & self.im.equals(0.0)
    }

    /// Whether either part is infinite, even if the other is NaN.
    pub fn is_infinite(self) -> Term<'a> {
        self.re.is_infinite() | self.im.is_infinite()
    }

    pub fn is_finite(self) -> Term<'a> {
        self.re.is_finite() & self.im.is_finite()
    }

    /// Where an infinity points: each part is 1 if it is infinite and otherwise 0, with its own sign.
    pub fn direction(self) -> Complex<'a> {
        self.map(|part| part.is_infinite().select(1.0, part.number(0.0)).with_sign_of(part))
    }
}

/// The modulus of a number, times a power of four that keeps it far from overflow and from underflow.
pub struct Modulus<'a> {
    pub scaled: Term<'a>,
    pub scale: Term<'a>,
    /// The square root of `scale`.
    pub root_of_scale: Term<'a>,
}

impl<'a> Modulus<'a> {
    pub fn of(z: Complex<'a>) -> Modulus<'a> {
        // Between the limits, and after scaling, the square of the larger part is a normal number.
        let (larger, range) = (z.larger_part(), largest_exponent(z.re));
        let (limit, step) = (range * 44 / 100, range * 35 / 100);
        let unless_large = larger.below(larger.two_to_the(-limit)).select(larger.two_to_the(step), larger.number(1.0));
        let root_of_scale = larger.above(larger.two_to_the(limit)).select(larger.two_to_the(-step), unless_large);
        let scale = root_of_scale * root_of_scale;
        let root = z.map(|part| part * scale).norm().apply::<math::Sqrt>(&[]);
        Modulus { scaled: z.is_infinite().select(f64::INFINITY, root), scale, root_of_scale }
    }
}

pub fn abs(z: Complex<'_>) -> Term<'_> {
    let modulus = Modulus::of(z);
    modulus.scaled / modulus.scale
}

use std::cmp::Ordering;

use num_bigint::BigInt;
use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

use super::float_format::{Magnitude, QUIET};
use super::{FloatKind, Int};

/// Where a value that a format cannot hold goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    TowardZero,
    Upward,
    Downward,
}

impl Rounding {
    /// Whether a truncated magnitude goes up, given its last bit and those dropped.
    pub(super) fn increments(self, negative: bool, odd: bool, half: bool, sticky: bool) -> bool {
        match self {
            Rounding::NearestEven => half && (sticky || odd),
            Rounding::NearestAway => half,
            Rounding::TowardZero => false,
            Rounding::Upward => !negative && (half || sticky),
            Rounding::Downward => negative && (half || sticky),
        }
    }
}

/// A float of any format. Equality is of bits; [`Float::compare`] is IEEE 754's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Float {
    kind: FloatKind,
    /// Two words rather than a `u128`, whose alignment would pad every attribute.
    words: [u64; 2],
}

/// Formats up to f32 compute in f64, which has enough spare bits that rounding twice is harmless.
macro_rules! arithmetic {
    ($($(#[$doc:meta])* $name:ident: $native:tt, $soft:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(self, other: Float) -> Float {
            let (a, b) = (self.bits(), other.bits());
            let result = match self.kind {
                FloatKind::F80 => Float::from_bits(self.kind, $soft(X87DoubleExtended::from_bits(a), X87DoubleExtended::from_bits(b)).value.to_bits()),
                FloatKind::F128 => Float::from_bits(self.kind, $soft(Quad::from_bits(a), Quad::from_bits(b)).value.to_bits()),
                kind => Float::from_f64(kind, self.to_f64() $native other.to_f64()),
            };
            self.with_portable_nan(other, result)
        }
    )*};
}

impl Float {
    #[doc(hidden)]
    pub fn from_bits(kind: FloatKind, bits: u128) -> Float {
        Float { kind, words: [bits as u64, (bits >> 64) as u64] }
    }

    #[doc(hidden)]
    pub fn from_f64(kind: FloatKind, value: f64) -> Float {
        match kind {
            FloatKind::F32 if !value.is_nan() => Float::from_bits(kind, (value as f32).to_bits().into()),
            _ => Float::from_bits(FloatKind::F64, value.to_bits().into()).convert(kind, Rounding::NearestEven).0,
        }
    }

    /// The number nearest to the decimal `text`, for a format that is wider than `f64`.
    pub(crate) fn from_wide_decimal(kind: FloatKind, text: &str) -> Option<Float> {
        let bits = match kind {
            FloatKind::F80 => text.parse::<X87DoubleExtended>().ok()?.to_bits(),
            FloatKind::F128 => text.parse::<Quad>().ok()?.to_bits(),
            _ => return None,
        };
        Some(Float::from_bits(kind, bits))
    }

    /// The nearest float to `value`.
    #[doc(hidden)]
    pub fn from_int(kind: FloatKind, value: &Int, signed: bool) -> Float {
        let negative = signed && value.is_negative();
        let size = if negative { value.neg() } else { value.clone() };
        let excess = size.active_bits().saturating_sub(128);
        let top = size.shr(excess, false).to_u128().expect("at most 128 bits remain");
        let significand = top | u128::from(excess > 0 && size.trailing_zeros() < excess);
        let magnitude = Magnitude::Finite { significand, exponent: excess as i32 };
        Float::from_bits(kind, kind.encode(negative, magnitude, Rounding::NearestEven).0)
    }

    /// Infinity, or what stands for it in a format that has none.
    #[doc(hidden)]
    pub fn infinity(kind: FloatKind, negative: bool) -> Float {
        Float::from_bits(kind, kind.encode(negative, Magnitude::Infinite, Rounding::NearestEven).0)
    }

    #[doc(hidden)]
    pub fn nan(kind: FloatKind) -> Float {
        Float::from_bits(kind, kind.encode(false, Magnitude::Nan { payload: QUIET }, Rounding::NearestEven).0)
    }

    /// The finite value furthest from zero.
    #[doc(hidden)]
    pub fn largest(kind: FloatKind, negative: bool) -> Float {
        let huge = Magnitude::Finite { significand: 1, exponent: 1 << 20 };
        Float::from_bits(kind, kind.encode(negative, huge, Rounding::TowardZero).0)
    }

    #[doc(hidden)]
    pub fn kind(self) -> FloatKind {
        self.kind
    }

    #[doc(hidden)]
    pub fn bits(self) -> u128 {
        u128::from(self.words[1]) << 64 | u128::from(self.words[0])
    }

    /// The bits, as an integer of the same width.
    #[doc(hidden)]
    pub fn to_bit_pattern(self) -> Int {
        Int::from_u128(self.kind.width(), self.bits())
    }

    pub(super) fn decode(self) -> (bool, Magnitude) {
        self.kind.decode(self.bits())
    }

    /// The value in another format, and whether nothing was lost.
    #[doc(hidden)]
    pub fn convert(self, kind: FloatKind, rounding: Rounding) -> (Float, bool) {
        if kind == self.kind {
            return (self, true);
        }
        let (negative, magnitude) = self.decode();
        let (bits, exact) = kind.encode(negative, magnitude, rounding);
        (Float::from_bits(kind, bits), exact)
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(FloatKind::F64, Rounding::NearestEven).0.words[0])
    }

    /// Rounds toward zero. `None` if the result does not fit.
    #[doc(hidden)]
    pub fn to_int(self, width: u32, signed: bool) -> Option<Int> {
        let (negative, Magnitude::Finite { significand, exponent }) = self.decode() else { return None };
        let size = BigInt::from(significand) << exponent.max(0) >> (-exponent).max(0);
        let value = if negative { -size } else { size };
        let int = Int::from_big(width, value.clone());
        (int.to_big(signed) == value).then_some(int)
    }

    #[doc(hidden)]
    pub fn round_to_integral(self, rounding: Rounding) -> Float {
        let (negative, Magnitude::Finite { significand, exponent: exponent @ ..0 }) = self.decode() else {
            return self;
        };
        let excess = exponent.unsigned_abs().min(127);
        let (kept, half) = (significand >> excess, significand >> (excess - 1) & 1 == 1);
        let sticky = significand.trailing_zeros() < excess - 1;
        let significand = kept + u128::from(rounding.increments(negative, kept & 1 == 1, half, sticky));
        Float::from_bits(
            self.kind,
            self.kind.encode(negative, Magnitude::Finite { significand, exponent: 0 }, rounding).0,
        )
    }

    /// Whether it is not a number.
    pub fn is_nan(self) -> bool {
        matches!(self.decode().1, Magnitude::Nan { .. })
    }

    #[doc(hidden)]
    pub fn is_infinite(self) -> bool {
        self.decode().1 == Magnitude::Infinite
    }

    #[doc(hidden)]
    pub fn is_finite(self) -> bool {
        matches!(self.decode().1, Magnitude::Finite { .. })
    }

    /// Finite, and neither zero nor subnormal.
    #[doc(hidden)]
    pub fn is_normal(self) -> bool {
        matches!(self.decode().1, Magnitude::Finite { significand, .. } if significand >> (self.kind.precision() - 1) != 0)
    }

    /// Whether it is zero, of either sign.
    pub fn is_zero(self) -> bool {
        matches!(self.decode().1, Magnitude::Finite { significand: 0, .. })
    }

    /// Whether it is 1.
    pub fn is_one(self) -> bool {
        self == Float::from_f64(self.kind, 1.0)
    }

    /// Whether the sign bit is set.
    pub fn is_negative(self) -> bool {
        self.decode().0
    }

    #[doc(hidden)]
    pub fn with_sign(self, negative: bool) -> Float {
        let (was_negative, magnitude) = self.decode();
        let flipped = Float::from_bits(self.kind, self.bits() ^ 1 << (self.kind.width() - 1));
        // Some formats have no negative zero, and one has no sign at all.
        if was_negative != negative && flipped.decode().1 == magnitude { flipped } else { self }
    }

    /// The same value with the other sign.
    pub fn negated(self) -> Float {
        self.with_sign(!self.is_negative())
    }

    #[doc(hidden)]
    pub fn abs(self) -> Float {
        self.with_sign(false)
    }

    /// Orders two floats of one format. `None` if either is NaN.
    pub fn compare(self, other: Float) -> Option<Ordering> {
        let quad = |value: Float| Quad::from_bits(value.convert(FloatKind::F128, Rounding::NearestEven).0.bits());
        quad(self).partial_cmp(&quad(other))
    }

    arithmetic! {
        /// The sum of two floats of one format, rounded to the nearest.
        plus: +, std::ops::Add::add;
        /// The difference of two floats of one format, rounded to the nearest.
        minus: -, std::ops::Sub::sub;
        /// The product of two floats of one format, rounded to the nearest.
        times: *, std::ops::Mul::mul;
        /// The quotient of two floats of one format, rounded to the nearest.
        divided_by: /, std::ops::Div::div;
        #[doc(hidden)]
        modulo: %, rustc_apfloat::Float::c_fmod;
    }

    /// Hardware differs in which NaN it returns, and output must not.
    fn with_portable_nan(self, other: Float, result: Float) -> Float {
        if !result.is_nan() {
            return result;
        }
        [self, other].into_iter().find(|value| value.is_nan()).map_or(Float::nan(self.kind), Float::quieted)
    }

    fn quieted(self) -> Float {
        let (negative, magnitude) = self.decode();
        Float::from_bits(self.kind, self.kind.encode(negative, magnitude, Rounding::NearestEven).0)
    }

    /// The `wanted` one of the two, with -0 below +0. NaN wins if `propagate_nan`, and else loses.
    #[doc(hidden)]
    pub fn extremum(self, other: Float, wanted: Ordering, propagate_nan: bool) -> Float {
        match self.compare(other) {
            Some(order) if order.then(other.is_negative().cmp(&self.is_negative())) == wanted.reverse() => other,
            Some(_) => self,
            None => if self.is_nan() == propagate_nan { self } else { other }.quieted(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_small_value_survives_a_trip_through_f64() {
        for kind in FloatKind::ALL.into_iter().filter(|kind| kind.width() <= 16) {
            for value in (0..1 << kind.width()).map(|bits| Float::from_bits(kind, bits)).filter(|v| !v.is_nan()) {
                assert_eq!(Float::from_f64(kind, value.to_f64()), value);
            }
        }
    }

    #[test]
    fn narrowing_agrees_with_hardware() {
        for value in [0.1, 1e-45, 7e-46, 1e-39, 16_777_217.0, 3.402_823_6e38, -1e300, -0.0_f64] {
            let (narrow, exact) = Float::from_f64(FloatKind::F64, value).convert(FloatKind::F32, Rounding::NearestEven);
            assert_eq!((narrow.bits(), exact), ((value as f32).to_bits().into(), f64::from(value as f32) == value));
        }
    }

    #[test]
    fn largest_values_are_those_of_the_formats() {
        use FloatKind::*;
        for (kind, value) in [(F16, 65504.0), (F8E4M3FN, 448.0), (F8E4M3FNUZ, 240.0), (F4E2M1FN, 6.0)] {
            assert_eq!(Float::largest(kind, false).to_f64(), value);
        }
    }
}

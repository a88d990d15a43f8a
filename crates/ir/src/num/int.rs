use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};

/// A two's-complement integer of a fixed width. As in the IR, operations decide its sign.
///
/// Arithmetic wraps. Both sides of a binary operation have the same width.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Int {
    width: u32,
    bits: Bits,
}

/// Always reduced modulo 2^width, and `Narrow` exactly when the width is at most 64.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
enum Bits {
    Narrow(u64),
    Wide(BigUint),
}

/// Applies one expression to `i128`s where they suffice, and to big integers otherwise.
macro_rules! compute {
    ($lhs:expr, $rhs:expr, $signed:expr, |$a:ident, $b:ident| $body:expr) => {
        match ($lhs.narrow($signed), $rhs.narrow($signed)) {
            (Some($a), Some($b)) => Int::from_i128($lhs.width, $body),
            _ => {
                let ($a, $b) = ($lhs.to_big($signed), $rhs.to_big($signed));
                Int::from_big($lhs.width, $body)
            }
        }
    };
}

impl Int {
    /// `value`, sign-extended or truncated to `width`.
    #[inline]
    pub fn new(width: u32, value: i64) -> Int {
        Int::from_i128(width, value.into())
    }

    #[doc(hidden)]
    #[inline]
    pub fn from_i128(width: u32, value: i128) -> Int {
        if width > 64 {
            return Int::from_big(width, value.into());
        }
        let mask = u64::MAX.checked_shr(64 - width).unwrap_or(0);
        Int { width, bits: Bits::Narrow(value as u64 & mask) }
    }

    #[doc(hidden)]
    pub fn from_u128(width: u32, value: u128) -> Int {
        if width <= 64 { Int::from_i128(width, value as i128) } else { Int::from_big(width, value.into()) }
    }

    pub(crate) fn from_big(width: u32, value: BigInt) -> Int {
        let in_range = value.sign() != Sign::Minus && value.bits() <= width.into();
        let reduced = if in_range { value } else { value & ((BigInt::from(1) << width) - 1) };
        let (_, magnitude) = reduced.into_parts();
        let narrow = || Bits::Narrow(magnitude.iter_u64_digits().next().unwrap_or(0));
        Int { width, bits: if width <= 64 { narrow() } else { Bits::Wide(magnitude) } }
    }

    #[doc(hidden)]
    pub fn from_bool(value: bool) -> Int {
        Int::new(1, value.into())
    }

    /// Reads little-endian bytes; missing ones are zero, and bits past `width` are dropped.
    #[doc(hidden)]
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Int {
        if width > 64 {
            return Int::from_big(width, BigUint::from_bytes_le(bytes).into());
        }
        let value = bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        Int::new(width, value as i64)
    }

    /// Appends the value as whole little-endian bytes, at least one.
    #[doc(hidden)]
    pub fn write_le_bytes(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.width.div_ceil(8).max(1) as usize;
        match &self.bits {
            Bits::Narrow(bits) => out.extend(bits.to_le_bytes()),
            Bits::Wide(bits) => out.extend(bits.to_bytes_le()),
        }
        out.resize(end, 0);
    }

    #[doc(hidden)]
    pub fn signed_min(width: u32) -> Int {
        Int::new(width, 1).shl(width.saturating_sub(1))
    }

    #[doc(hidden)]
    pub fn signed_max(width: u32) -> Int {
        Int::signed_min(width).not()
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    #[inline]
    fn narrow(&self, signed: bool) -> Option<i128> {
        let Bits::Narrow(bits) = self.bits else { return None };
        let borrow = if signed && self.is_negative() { 1 << self.width } else { 0 };
        Some(i128::from(bits) - borrow)
    }

    pub(crate) fn to_big(&self, signed: bool) -> BigInt {
        let unsigned = match &self.bits {
            Bits::Narrow(bits) => BigInt::from(*bits),
            Bits::Wide(bits) => BigInt::from(bits.clone()),
        };
        if signed && self.is_negative() { unsigned - (BigInt::from(1) << self.width) } else { unsigned }
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.narrow(true).map_or_else(|| self.to_big(true).try_into().ok(), |value| Some(value as i64))
    }

    /// The unsigned value, if it fits.
    pub fn to_u64(&self) -> Option<u64> {
        self.to_u128()?.try_into().ok()
    }

    #[doc(hidden)]
    pub fn to_u128(&self) -> Option<u128> {
        match &self.bits {
            Bits::Narrow(bits) => Some((*bits).into()),
            Bits::Wide(bits) => bits.try_into().ok(),
        }
    }

    /// Appends the value in decimal.
    #[doc(hidden)]
    pub fn write_decimal(&self, signed: bool, out: &mut Vec<u8>) {
        match self.narrow(signed) {
            Some(value) if signed => out.extend(itoa::Buffer::new().format(value as i64).as_bytes()),
            Some(value) => out.extend(itoa::Buffer::new().format(value as u64).as_bytes()),
            None => out.extend(self.to_big(signed).to_string().as_bytes()),
        }
    }

    #[doc(hidden)]
    pub fn to_decimal(&self, signed: bool) -> String {
        self.to_big(signed).to_string()
    }

    #[doc(hidden)]
    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        match &self.bits {
            Bits::Narrow(bits) => bits.checked_shr(index).is_some_and(|bits| bits & 1 == 1),
            Bits::Wide(bits) => bits.bit(index.into()),
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.width > 0 && self.bit(self.width - 1)
    }

    /// Whether every bit is clear.
    pub fn is_zero(&self) -> bool {
        self.active_bits() == 0
    }

    /// Whether it is 1.
    pub fn is_one(&self) -> bool {
        self.active_bits() == 1
    }

    /// Whether every bit is set.
    pub fn is_all_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    #[doc(hidden)]
    pub fn is_signed_min(&self) -> bool {
        self.is_negative() && self.count_ones() == 1
    }

    #[doc(hidden)]
    pub fn is_signed_max(&self) -> bool {
        !self.is_negative() && self.count_ones() + 1 == self.width
    }

    /// Bits needed for the unsigned value.
    #[doc(hidden)]
    pub fn active_bits(&self) -> u32 {
        match &self.bits {
            Bits::Narrow(bits) => 64 - bits.leading_zeros(),
            Bits::Wide(bits) => bits.bits() as u32,
        }
    }

    #[doc(hidden)]
    pub fn count_ones(&self) -> u32 {
        match &self.bits {
            Bits::Narrow(bits) => bits.count_ones(),
            Bits::Wide(bits) => bits.count_ones() as u32,
        }
    }

    #[doc(hidden)]
    pub fn leading_zeros(&self) -> u32 {
        self.width - self.active_bits()
    }

    #[doc(hidden)]
    pub fn trailing_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Narrow(bits) => bits.trailing_zeros().min(self.width),
            Bits::Wide(bits) => bits.trailing_zeros().map_or(self.width, |count| count as u32),
        }
    }

    /// Orders two integers of one width.
    pub fn compare(&self, other: &Int, signed: bool) -> Ordering {
        match (self.narrow(signed), other.narrow(signed)) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => self.to_big(signed).cmp(&other.to_big(signed)),
        }
    }

    /// Truncates, or extends with the sign or with zeros.
    pub fn resize(&self, width: u32, signed: bool) -> Int {
        self.narrow(signed)
            .map_or_else(|| Int::from_big(width, self.to_big(signed)), |value| Int::from_i128(width, value))
    }

    /// The sum, wrapped.
    pub fn add(&self, other: &Int) -> Int {
        compute!(self, other, false, |a, b| a + b)
    }

    /// The difference, wrapped.
    pub fn sub(&self, other: &Int) -> Int {
        compute!(self, other, false, |a, b| a - b)
    }

    /// The product, wrapped.
    pub fn mul(&self, other: &Int) -> Int {
        compute!(self, other, true, |a, b| a * b)
    }

    /// The upper half of the double-width product.
    #[doc(hidden)]
    pub fn mul_high(&self, other: &Int, signed: bool) -> Int {
        Int::from_big(self.width, (self.to_big(signed) * other.to_big(signed)) >> self.width)
    }

    /// Rounds toward zero. `None` on division by zero, or where the quotient overflows.
    pub fn div(&self, other: &Int, signed: bool) -> Option<Int> {
        let overflows = signed && self.is_signed_min() && other.is_all_ones();
        (!other.is_zero() && !overflows).then(|| compute!(self, other, signed, |a, b| a / b))
    }

    /// Has the sign of `self`. `None` on division by zero.
    pub fn rem(&self, other: &Int, signed: bool) -> Option<Int> {
        (!other.is_zero()).then(|| compute!(self, other, signed, |a, b| a % b))
    }

    #[doc(hidden)]
    pub fn ceil_div(&self, other: &Int, signed: bool) -> Option<Int> {
        let positive = !signed || self.is_negative() == other.is_negative();
        let round_up = positive && !self.rem(other, signed)?.is_zero();
        Some(self.div(other, signed)?.add(&Int::new(self.width, round_up.into())))
    }

    /// Signed division that rounds toward negative infinity.
    #[doc(hidden)]
    pub fn floor_div(&self, other: &Int) -> Option<Int> {
        let round_down = self.is_negative() != other.is_negative() && !self.rem(other, true)?.is_zero();
        Some(self.div(other, true)?.sub(&Int::new(self.width, round_down.into())))
    }

    /// The bits that both have.
    pub fn and(&self, other: &Int) -> Int {
        compute!(self, other, false, |a, b| a & b)
    }

    /// The bits that either has.
    pub fn or(&self, other: &Int) -> Int {
        compute!(self, other, false, |a, b| a | b)
    }

    /// The bits that only one has.
    pub fn xor(&self, other: &Int) -> Int {
        compute!(self, other, false, |a, b| a ^ b)
    }

    #[doc(hidden)]
    pub fn not(&self) -> Int {
        self.xor(&Int::new(self.width, -1))
    }

    /// The negation, wrapped.
    pub fn neg(&self) -> Int {
        Int::new(self.width, 0).sub(self)
    }

    #[doc(hidden)]
    pub fn abs(&self) -> Int {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    #[doc(hidden)]
    pub fn min(&self, other: &Int, signed: bool) -> Int {
        if self.compare(other, signed).is_le() { self } else { other }.clone()
    }

    #[doc(hidden)]
    pub fn max(&self, other: &Int, signed: bool) -> Int {
        if self.compare(other, signed).is_ge() { self } else { other }.clone()
    }

    /// Shifts left, bringing in zeros.
    pub fn shl(&self, amount: u32) -> Int {
        let amount = amount.min(self.width);
        match self.narrow(false) {
            Some(value) => Int::from_i128(self.width, value << amount),
            None => Int::from_big(self.width, self.to_big(false) << amount),
        }
    }

    /// Shifts right, bringing in copies of the sign if `signed`.
    pub fn shr(&self, amount: u32, signed: bool) -> Int {
        let amount = amount.min(self.width);
        match self.narrow(signed) {
            Some(value) => Int::from_i128(self.width, value >> amount),
            None => Int::from_big(self.width, self.to_big(signed) >> amount),
        }
    }

    /// This value as a shift amount, unless shifting by it would give poison.
    #[doc(hidden)]
    pub fn shift_amount(&self) -> Option<u32> {
        self.to_u64()?.try_into().ok().filter(|&amount| amount < self.width)
    }
}

#[cfg(test)]
mod tests {
    use super::Int;

    const SAMPLES: [i64; 9] = [0, 1, -1, 7, -7, 100, -128, i64::MAX, i64::MIN];

    #[test]
    fn narrow_and_wide_arithmetic_agree() {
        for (a, b) in SAMPLES.into_iter().flat_map(|a| SAMPLES.map(|b| (a, b))) {
            for operation in [Int::add, Int::sub, Int::mul, Int::and, Int::or, Int::xor] {
                let wide = operation(&Int::new(200, a), &Int::new(200, b));
                for width in [1, 13, 64] {
                    assert_eq!(operation(&Int::new(width, a), &Int::new(width, b)), wide.resize(width, false));
                }
            }
        }
    }

    #[test]
    fn division_rounds_as_named() {
        for width in [8, 100] {
            let (a, b) = (Int::new(width, -7), Int::new(width, 2));
            let quotients = [a.div(&b, true), a.ceil_div(&b, true), a.floor_div(&b), a.rem(&b, true)];
            assert_eq!(quotients.map(|q| q.unwrap().to_i64().unwrap()), [-3, -3, -4, -1]);
            assert_eq!(Int::signed_min(width).div(&Int::new(width, -1), true), None);
            assert_eq!(a.div(&Int::new(width, 0), false), None);
        }
    }
}

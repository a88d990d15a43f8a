//! Floats as text, digit for digit as MLIR prints them.

use num_bigint::BigUint;
use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

use super::float_format::Magnitude;
use super::{Float, FloatKind};

/// A positive number as `digits * 10^exponent`, with no trailing zero.
struct Decimal {
    digits: Vec<u8>,
    exponent: i32,
}

/// In steps that fit a machine word, which for the usual exponents is far faster than squaring.
fn power(base: u64, exponent: u32) -> BigUint {
    const STEP: u32 = 19;
    (0..exponent / STEP).fold(BigUint::from(base.pow(exponent % STEP)), |power, _| power * base.pow(STEP))
}

impl Decimal {
    fn new(significand: u128, exponent: i32, precision: usize) -> Decimal {
        if significand == 0 {
            return Decimal { digits: vec![b'0'], exponent: 0 };
        }
        let binary = exponent + significand.trailing_zeros() as i32;
        let odd = BigUint::from(significand >> significand.trailing_zeros());
        let whole = if binary >= 0 { odd << binary } else { odd * power(5, binary.unsigned_abs()) };
        // LLVM truncates by an estimate before it rounds, which at times leaves nothing to round.
        // That is why 0.7 as an f32 prints as 0.699999988.
        let spare_bits = whole.bits().saturating_sub((precision as u64 * 196).div_ceil(59));
        let cut = (spare_bits * 59 / 196) as u32;
        let mut digits = (whole / power(10, cut)).to_string().into_bytes();
        let mut magnitude = binary.min(0) + cut as i32 + digits.len() as i32;
        let round_up = digits.get(precision).is_some_and(|&next| next >= b'5');
        digits.truncate(precision);
        while digits.pop_if(|last| *last == if round_up { b'9' } else { b'0' }).is_some() {}
        match digits.last_mut() {
            Some(last) => *last += u8::from(round_up),
            None => {
                digits.push(b'1');
                magnitude += 1;
            }
        }
        Decimal { exponent: magnitude - digits.len() as i32, digits }
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.digits).expect("digits are ASCII")
    }

    /// The power of ten of the first digit.
    fn leading_power(&self) -> i32 {
        self.exponent + self.digits.len() as i32 - 1
    }

    /// As `%e` would print it.
    fn short_form(&self) -> String {
        let (first, rest) = self.text().split_at(1);
        format!("{first}.{rest:0<6}e{:+03}", self.leading_power())
    }

    /// With all its digits, unless that would read back as an integer.
    fn long_form(&self, precision: usize) -> Option<String> {
        let (text, power) = (self.text(), self.leading_power());
        if self.exponent > 3 || power >= precision as i32 || power < -3 {
            let (first, rest) = text.split_at(1);
            Some(format!("{first}.{rest:0<1}E{power:+}"))
        } else if self.exponent >= 0 {
            None
        } else if power >= 0 {
            let (whole, fraction) = text.split_at(power as usize + 1);
            Some(format!("{whole}.{fraction}"))
        } else {
            Some(format!("0.{}{text}", "0".repeat(power.unsigned_abs() as usize - 1)))
        }
    }
}

impl Float {
    /// The literal for this value: decimal where that is exact enough, and else its bits in hex.
    #[doc(hidden)]
    pub fn to_literal(self) -> String {
        let hexadecimal = || format!("0x{:X}", self.bits());
        let (negative, Magnitude::Finite { significand, exponent }) = self.decode() else { return hexadecimal() };
        let sign = if negative { "-" } else { "" };
        let short = format!("{sign}{}", Decimal::new(significand, exponent, 6).short_form());
        if self.is_read_from(&short) {
            return short;
        }
        let precision = 2 + self.kind().precision() as usize * 59 / 196;
        let long = Decimal::new(significand, exponent, precision).long_form(precision);
        long.map_or_else(hexadecimal, |long| format!("{sign}{long}"))
    }

    fn is_read_from(self, text: &str) -> bool {
        let bits = match self.kind() {
            FloatKind::F80 => text.parse().map(X87DoubleExtended::to_bits).ok(),
            FloatKind::F128 => text.parse().map(Quad::to_bits).ok(),
            kind => text.parse().map(|value| Float::from_f64(kind, value).bits()).ok(),
        };
        bits == Some(self.bits())
    }
}

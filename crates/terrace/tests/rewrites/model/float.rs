//! IEEE binary formats of at most 64 bits, computed in `f64` and rounded by hand.

use super::int::{mask, signed};
use super::{Flags, Run, Scalar, Ty};

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Format {
    pub exponent: u32,
    pub fraction: u32,
}

/// Numbered as in `arith.truncf`.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
    NearestAway,
}

impl Format {
    pub fn named(name: &str) -> Option<Format> {
        let (exponent, fraction) = match name {
            "f8E5M2" => (5, 2),
            "f16" => (5, 10),
            "bf16" => (8, 7),
            "f32" => (8, 23),
            "f64" => (11, 52),
            _ => return None,
        };
        Some(Format { exponent, fraction })
    }

    pub fn width(self) -> u32 {
        1 + self.exponent + self.fraction
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width() - 1)
    }

    pub fn infinity(self) -> u128 {
        mask(self.exponent) << self.fraction
    }

    pub fn nan(self) -> u128 {
        self.infinity() | 1 << (self.fraction - 1)
    }

    /// The power of two that the last place of a subnormal is worth.
    fn least_power(self) -> i32 {
        2 - (1 << (self.exponent - 1)) - self.fraction as i32
    }

    /// The magnitude of a finite number, as a significand and a power of two.
    fn split(self, bits: u128) -> (u128, i32) {
        let (field, fraction) = (bits >> self.fraction & mask(self.exponent), bits & mask(self.fraction));
        (fraction | u128::from(field != 0) << self.fraction, self.least_power() + field.max(1) as i32 - 1)
    }

    pub fn decode(self, bits: u128) -> f64 {
        if self.width() == 64 {
            return f64::from_bits(bits as u64);
        }
        let (significand, power) = self.split(bits);
        let magnitude = match (bits & !self.sign_bit()).cmp(&self.infinity()) {
            std::cmp::Ordering::Less => significand as f64 * 2_f64.powi(power),
            std::cmp::Ordering::Equal => f64::INFINITY,
            std::cmp::Ordering::Greater => f64::NAN,
        };
        if bits & self.sign_bit() == 0 { magnitude } else { -magnitude }
    }

    pub fn encode(self, number: f64) -> u128 {
        self.encode_with(number, Rounding::NearestEven)
    }

    fn encode_with(self, number: f64, rounding: Rounding) -> u128 {
        if number.is_nan() {
            return self.nan();
        }
        if number.is_infinite() {
            return self.infinity() | if number < 0.0 { self.sign_bit() } else { 0 };
        }
        let (significand, power) = Format { exponent: 11, fraction: 52 }.split(number.to_bits().into());
        self.round(number.is_sign_negative(), significand, power, rounding)
    }

    /// The bits of `±significand * 2^power`.
    fn round(self, is_negative: bool, significand: u128, power: i32, rounding: Rounding) -> u128 {
        let sign = if is_negative { self.sign_bit() } else { 0 };
        if significand == 0 {
            return sign;
        }
        let last_place = (power + significand.ilog2() as i32 - self.fraction as i32).max(self.least_power());
        let (kept, rest, half) = match last_place - power {
            shift @ ..=0 => (significand << -shift, 0, 1),
            shift @ 1..128 => (significand >> shift, significand & mask(shift as u32), 1 << (shift - 1)),
            _ => (0, 1, 2),
        };
        let is_outward = rounding == if is_negative { Rounding::Down } else { Rounding::Up };
        let goes_up = match rounding {
            Rounding::NearestEven => rest > half || rest == half && kept & 1 == 1,
            Rounding::NearestAway => rest >= half,
            _ => is_outward && rest != 0,
        };
        let bits = (((last_place - self.least_power()) as u128) << self.fraction) + kept + u128::from(goes_up);
        let may_overflow = is_outward || matches!(rounding, Rounding::NearestEven | Rounding::NearestAway);
        sign | bits.min(self.infinity() - u128::from(!may_overflow))
    }
}

/// Whether `nnan` or `ninf` makes poison of an op that takes or gives `numbers`.
pub fn is_excluded(flags: Flags, numbers: &[f64]) -> bool {
    numbers.iter().any(|number| flags.nnan && number.is_nan() || flags.ninf && number.is_infinite())
}

/// With `nsz`, a zero may count as the other one.
pub fn any_zero(flags: Flags, number: f64, run: &mut Run) -> f64 {
    if flags.nsz && number == 0.0 && run.choices.flip() { -number } else { number }
}

fn extremum(a: f64, b: f64, is_max: bool) -> f64 {
    if a.total_cmp(&b).is_gt() == is_max { a } else { b }
}

/// `f64` has more than twice the digits of the narrower formats, so rounding these twice gives the same as once.
fn arithmetic(name: &str) -> Option<fn(f64, f64, &mut Run) -> f64> {
    Some(match name {
        "addf" => |a, b, _| a + b,
        "subf" => |a, b, _| a - b,
        "mulf" => |a, b, _| a * b,
        "divf" => |a, b, _| a / b,
        "remf" => |a, b, _| a % b,
        "maximumf" => |a, b, _| if a.is_nan() || b.is_nan() { f64::NAN } else { extremum(a, b, true) },
        "minimumf" => |a, b, _| if a.is_nan() || b.is_nan() { f64::NAN } else { extremum(a, b, false) },
        "maxnumf" => |a, b, run| if a == b { run.choices.pick(&[a, b]) } else { a.max(b) },
        "minnumf" => |a, b, run| if a == b { run.choices.pick(&[a, b]) } else { a.min(b) },
        "copysign" => |a, b, run| {
            run.read_nan_bits |= b.is_nan();
            a.copysign(b)
        },
        "negf" => |a, _, _| -a,
        "absf" => |a, _, _| a.abs(),
        "ceil" => |a, _, _| a.ceil(),
        "floor" => |a, _, _| a.floor(),
        "trunc" => |a, _, _| a.trunc(),
        "round" => |a, _, _| a.round(),
        "roundeven" => |a, _, _| a.round_ties_even(),
        "sqrt" => |a, _, _| a.sqrt(),
        "extf" | "truncf" => |a, _, _| a,
        _ => return None,
    })
}

/// Predicates 0 to 7 are false on a NaN, and 8 to 15 are true.
fn compare(predicate: i64, a: f64, b: f64) -> bool {
    let ordered = [false, a == b, a > b, a >= b, a < b, a <= b, a != b, true];
    match predicate {
        _ if a.is_nan() || b.is_nan() => predicate >= 8,
        0..=7 => ordered[predicate as usize],
        8..=13 => ordered[predicate as usize - 7],
        _ => predicate == 15,
    }
}

/// The meaning of an op that takes or gives a float.
pub fn meaning(name: &'static str, from: Ty, to: Ty, flags: Flags) -> Option<Scalar> {
    let format = match (from, to) {
        (Ty::Int(width), Ty::Float(to)) if name == "sitofp" || name == "uitofp" => {
            return Some(super::strict(move |[a, _], _| {
                let is_negative = name == "sitofp" && signed(a, width) < 0;
                let magnitude = if is_negative { signed(a, width).unsigned_abs() } else { a };
                Some(to.round(is_negative, magnitude, 0, Rounding::NearestEven))
            }));
        }
        (Ty::Float(format), _) => format,
        _ => return None,
    };
    if let (Some(compute), Ty::Float(to)) = (arithmetic(name), to) {
        return Some(super::strict(move |operands, run| {
            let [a, b] = operands.map(|bits| any_zero(flags, format.decode(bits), run));
            let exact = compute(a, b, run);
            let result = any_zero(flags, to.decode(to.encode_with(exact, flags.rounding)), run);
            (!is_excluded(flags, &[a, b, result])).then(|| to.encode(result))
        }));
    }
    let width = to.width();
    Some(super::strict(move |operands, _| {
        let [a, b] = operands.map(|bits| format.decode(bits));
        let limit = 2_f64.powi(width as i32);
        let result = match name {
            _ if is_excluded(flags, &[a, b]) => return None,
            "fptosi" => {
                return (-limit / 2.0..limit / 2.0).contains(&a.trunc()).then(|| a as i128 as u128 & mask(width));
            }
            "fptoui" => return (0.0..limit).contains(&a.trunc()).then_some(a as u128),
            "cmpf" => compare(flags.predicate, a, b),
            "isnan" => a.is_nan(),
            "isinf" => a.is_infinite(),
            "isfinite" => a.is_finite(),
            "isnormal" => a.is_finite() && operands[0] & format.infinity() != 0,
            _ => panic!("the model lacks {name}"),
        };
        Some(result.into())
    }))
}

//! The bit layout of each float format, and rounding into it.

use super::Rounding;

/// A floating-point format.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatKind {
    F16,
    BF16,
    F32,
    F64,
    F80,
    F128,
    TF32,
    F8E5M2,
    F8E4M3,
    F8E4M3FN,
    F8E5M2FNUZ,
    F8E4M3FNUZ,
    F8E4M3B11FNUZ,
    F8E3M4,
    F8E8M0FNU,
    F6E2M3FN,
    F6E3M2FN,
    F4E2M1FN,
}

/// How a format spells what is not a finite number.
#[derive(Clone, Copy, PartialEq)]
enum NonFinite {
    Ieee,
    /// No infinity; NaN has every exponent and fraction bit set.
    NanIsAllOnes,
    /// No infinity; NaN takes the place of negative zero.
    NanIsNegativeZero,
    Absent,
}

struct Layout {
    kind: FloatKind,
    name: &'static str,
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    non_finite: NonFinite,
}

const LAYOUTS: [Layout; 18] = {
    use FloatKind::*;
    use NonFinite::*;
    const fn row(kind: FloatKind, name: &'static str, bits: (u32, u32), bias: i32, non_finite: NonFinite) -> Layout {
        Layout { kind, name, exponent_bits: bits.0, fraction_bits: bits.1, bias, non_finite }
    }
    [
        row(F16, "f16", (5, 10), 15, Ieee),
        row(BF16, "bf16", (8, 7), 127, Ieee),
        row(F32, "f32", (8, 23), 127, Ieee),
        row(F64, "f64", (11, 52), 1023, Ieee),
        row(F80, "f80", (15, 63), 16383, Ieee),
        row(F128, "f128", (15, 112), 16383, Ieee),
        row(TF32, "tf32", (8, 10), 127, Ieee),
        row(F8E5M2, "f8E5M2", (5, 2), 15, Ieee),
        row(F8E4M3, "f8E4M3", (4, 3), 7, Ieee),
        row(F8E4M3FN, "f8E4M3FN", (4, 3), 7, NanIsAllOnes),
        row(F8E5M2FNUZ, "f8E5M2FNUZ", (5, 2), 16, NanIsNegativeZero),
        row(F8E4M3FNUZ, "f8E4M3FNUZ", (4, 3), 8, NanIsNegativeZero),
        row(F8E4M3B11FNUZ, "f8E4M3B11FNUZ", (4, 3), 11, NanIsNegativeZero),
        row(F8E3M4, "f8E3M4", (3, 4), 3, Ieee),
        row(F8E8M0FNU, "f8E8M0FNU", (8, 0), 127, NanIsAllOnes),
        row(F6E2M3FN, "f6E2M3FN", (2, 3), 1, Absent),
        row(F6E3M2FN, "f6E3M2FN", (3, 2), 3, Absent),
        row(F4E2M1FN, "f4E2M1FN", (2, 1), 1, Absent),
    ]
};

/// The size of a float, apart from any format.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Magnitude {
    /// `significand * 2^exponent`.
    Finite {
        significand: u128,
        exponent: i32,
    },
    Infinite,
    /// The fraction bits, moved to the top of the word.
    Nan {
        payload: u128,
    },
}

pub(super) const QUIET: u128 = 1 << 127;

fn ones(count: u32) -> u128 {
    u128::MAX.checked_shr(128 - count).unwrap_or(0)
}

impl FloatKind {
    pub(crate) const ALL: [FloatKind; LAYOUTS.len()] = {
        let (mut kinds, mut index) = ([FloatKind::F16; _], 0);
        while index < kinds.len() {
            kinds[index] = LAYOUTS[index].kind;
            index += 1;
        }
        kinds
    };

    pub(crate) fn from_name(name: &[u8]) -> Option<FloatKind> {
        FloatKind::ALL.into_iter().find(|kind| kind.name().as_bytes() == name)
    }

    fn layout(self) -> &'static Layout {
        &LAYOUTS[self as usize]
    }

    /// The keyword of the type.
    pub fn name(self) -> &'static str {
        self.layout().name
    }

    pub fn width(self) -> u32 {
        u32::from(self.has_sign()) + self.layout().exponent_bits + self.exponent_shift()
    }

    /// Bits of significand, the leading one included.
    pub fn precision(self) -> u32 {
        self.layout().fraction_bits + 1
    }

    /// Whether `other` has at least the precision and the range of exponents.
    pub fn fits_in(self, other: FloatKind) -> bool {
        let exponents =
            |kind: FloatKind| (-kind.layout().bias, (1 << kind.layout().exponent_bits) - kind.layout().bias);
        let (own, others) = (exponents(self), exponents(other));
        self.precision() <= other.precision() && others.0 <= own.0 && own.1 <= others.1
    }

    /// Only f8E8M0FNU lacks a sign, and with it a zero and subnormals.
    fn has_sign(self) -> bool {
        self != FloatKind::F8E8M0FNU
    }

    /// f80 stores its leading bit, between exponent and fraction.
    fn exponent_shift(self) -> u32 {
        self.layout().fraction_bits + u32::from(self == FloatKind::F80)
    }

    pub(super) fn decode(self, bits: u128) -> (bool, Magnitude) {
        let &Layout { exponent_bits, fraction_bits, bias, non_finite, .. } = self.layout();
        let negative = self.has_sign() && bits >> (self.width() - 1) & 1 == 1;
        let field = bits >> self.exponent_shift() & ones(exponent_bits);
        let fraction = bits & ones(fraction_bits);
        let top = field == ones(exponent_bits);
        let magnitude = match non_finite {
            NonFinite::Ieee if top && fraction == 0 => Magnitude::Infinite,
            NonFinite::Ieee if top => Magnitude::Nan { payload: fraction << (128 - fraction_bits) },
            NonFinite::NanIsAllOnes if top && fraction == ones(fraction_bits) => Magnitude::Nan { payload: QUIET },
            NonFinite::NanIsNegativeZero if negative && field == 0 && fraction == 0 => {
                Magnitude::Nan { payload: QUIET }
            }
            _ => {
                let subnormal = field == 0 && self.has_sign();
                Magnitude::Finite {
                    significand: fraction | u128::from(!subnormal) << fraction_bits,
                    exponent: field as i32 + i32::from(subnormal) - bias - fraction_bits as i32,
                }
            }
        };
        (negative, magnitude)
    }

    /// The bits of the value as rounded, and whether they hold it exactly.
    pub(super) fn encode(self, negative: bool, magnitude: Magnitude, rounding: Rounding) -> (u128, bool) {
        let &Layout { exponent_bits, fraction_bits, non_finite, .. } = self.layout();
        // Exponent and fraction as one number, which counts up through the format's values.
        let all_ones = ones(exponent_bits + fraction_bits);
        let infinity = all_ones - ones(fraction_bits);
        let largest = match non_finite {
            NonFinite::Ieee => infinity - 1,
            NonFinite::NanIsAllOnes => all_ones - 1,
            NonFinite::NanIsNegativeZero | NonFinite::Absent => all_ones,
        };
        let nan = |payload: u128| match non_finite {
            NonFinite::Ieee => (negative, infinity | (payload | QUIET) >> (128 - fraction_bits)),
            NonFinite::NanIsNegativeZero => (true, 0),
            NonFinite::NanIsAllOnes | NonFinite::Absent => (negative, all_ones),
        };
        let beyond = || if non_finite == NonFinite::Ieee { (negative, infinity) } else { nan(QUIET) };
        let ((sign, ordinal), exact) = match magnitude {
            Magnitude::Nan { payload } => {
                let kept = payload & QUIET != 0 && payload << fraction_bits.max(1) == 0;
                (nan(payload), kept && non_finite != NonFinite::Absent)
            }
            Magnitude::Infinite => (beyond(), non_finite == NonFinite::Ieee),
            Magnitude::Finite { significand, exponent } => {
                let (ordinal, exact) = self.round(negative, significand, exponent, rounding);
                if ordinal > largest {
                    let saturates = !rounding.increments(negative, true, true, true);
                    (if saturates { (negative, largest) } else { beyond() }, false)
                } else if ordinal == 0 && non_finite == NonFinite::NanIsNegativeZero {
                    ((false, 0), exact && !negative)
                } else {
                    ((negative, ordinal), exact && (self.has_sign() || !negative))
                }
            }
        };
        let field = ordinal >> fraction_bits;
        let leading = u128::from(self == FloatKind::F80 && field != 0) << fraction_bits;
        let sign = u128::from(sign && self.has_sign()) << (self.width() - 1);
        (sign | field << self.exponent_shift() | leading | ordinal & ones(fraction_bits), exact)
    }

    fn round(self, negative: bool, significand: u128, exponent: i32, rounding: Rounding) -> (u128, bool) {
        if significand == 0 {
            return (0, self.has_sign());
        }
        let &Layout { exponent_bits, fraction_bits, bias, .. } = self.layout();
        let lowest_field = i32::from(self.has_sign());
        let field = (exponent + significand.ilog2() as i32 + bias).max(lowest_field);
        if field >= 1 << exponent_bits {
            return (u128::MAX, false);
        }
        let excess = field - bias - fraction_bits as i32 - exponent;
        let (kept, half, sticky) = match u32::try_from(excess) {
            Ok(0) | Err(_) => (significand << -excess, false, false),
            Ok(excess @ 1..=128) => (
                significand.checked_shr(excess).unwrap_or(0),
                significand >> (excess - 1) & 1 == 1,
                significand & ones(excess - 1) != 0,
            ),
            Ok(_) => (0, false, true),
        };
        let kept = kept + u128::from(rounding.increments(negative, kept & 1 == 1, half, sticky));
        // The leading one of `kept` carries into the exponent field.
        let ordinal = (((field as u128) << fraction_bits) + kept).saturating_sub(1 << fraction_bits);
        (ordinal, !half && !sticky)
    }
}

//! From the text of a number to its bits.

use super::lexer::decimal;
use crate::{Bits, FloatKind};

/// Converting from decimal takes time that grows with the square of this.
const MAX_DIGITS: usize = 100_000;

pub(super) fn hexadecimal(digits: &[u8]) -> Option<u128> {
    let push = |bits: u128, &digit: &u8| Some(bits.checked_mul(16)? | u128::from(char::from(digit).to_digit(16)?));
    digits.iter().try_fold(0, push)
}

/// The low `width` bits of a decimal, `u0x` or `s0x` literal.
pub(super) fn integer(text: &[u8], width: u32) -> Option<Bits> {
    let mut bits = match text {
        [b'u' | b's', b'0', b'x', digits @ ..] => {
            digits.rchunks(2).map(|pair| hexadecimal(pair).map(|byte| byte as u8)).collect::<Option<Bits>>()?
        }
        [b'-', digits @ ..] | digits => magnitude(digits)?,
    };
    let top = bits.iter().rposition(|&byte| byte != 0);
    bits.resize(width.div_ceil(8) as usize, 0);
    match (text[0], top) {
        (b'-', _) => {
            let mut carry = true;
            bits.iter_mut().for_each(|byte| (*byte, carry) = (!*byte).overflowing_add(carry.into()));
        }
        // To LLVM, the highest bit that is set is the sign.
        (b's', Some(top)) if top < bits.len() => {
            bits[top] |= u8::MAX << bits[top].ilog2();
            bits[top + 1..].fill(u8::MAX);
        }
        _ => {}
    }
    *bits.last_mut()? &= u8::MAX >> (width.next_multiple_of(8) - width);
    Some(bits)
}

fn magnitude(digits: &[u8]) -> Option<Bits> {
    if let Some(small) = decimal(digits) {
        return Some(Bits::from_slice(&small.to_le_bytes()));
    }
    let mut limbs: Vec<u64> = Vec::new();
    for chunk in Some(digits).filter(|digits| digits.len() <= MAX_DIGITS)?.chunks(19) {
        let mut carry = decimal(chunk)?;
        for limb in &mut limbs {
            (*limb, carry) = limb.carrying_mul(10u64.pow(chunk.len() as u32), carry);
        }
        limbs.push(carry);
    }
    Some(limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect())
}

/// `None` unless the literal is exactly a value of that kind.
pub(super) fn float(text: &[u8], kind: FloatKind) -> Option<Bits> {
    let (bits, bytes) = match (text.strip_prefix(b"0x"), kind) {
        (Some([b'H', digits @ ..]), FloatKind::Half) | (Some([b'R', digits @ ..]), FloatKind::BFloat) => {
            (hexadecimal(digits).filter(|bits| bits >> 16 == 0)?, 2)
        }
        (Some([b'K', digits @ ..]), FloatKind::X86Fp80) if digits.len() <= 20 => {
            let (high, low) = digits.split_at(digits.len().min(4));
            (hexadecimal(high)? << 64 | hexadecimal(low)?, 10)
        }
        (Some([b'L', digits @ ..]), FloatKind::Fp128) | (Some([b'M', digits @ ..]), FloatKind::PpcFp128)
            if digits.len() <= 32 =>
        {
            let (low, high) = digits.split_at_checked(16).unwrap_or((&[], digits));
            (hexadecimal(high)? << 64 | hexadecimal(low)?, 16)
        }
        (digits, _) => {
            let double = match digits {
                Some(digits) => hexadecimal(digits)?.try_into().ok()?,
                None => str::from_utf8(text).ok()?.parse::<f64>().ok()?.to_bits(),
            };
            match kind {
                FloatKind::Double => (double.into(), 8),
                FloatKind::Float => (narrowed(double, 8, 23)?.into(), 4),
                FloatKind::Half => (narrowed(double, 5, 10)?.into(), 2),
                FloatKind::BFloat => (narrowed(double, 8, 7)?.into(), 2),
                _ => return None,
            }
        }
    };
    Some(Bits::from_slice(&bits.to_le_bytes()[..bytes]))
}

/// The same value in a format with smaller fields, if it has it.
fn narrowed(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    let (exponent, fraction) = ((double >> 52 & 0x7FF) as i64, double & ((1 << 52) - 1));
    let all_ones = (1i64 << exponent_bits) - 1;
    let (exponent, significand, extra_shift) = match exponent - 1023 + all_ones / 2 {
        _ if exponent == 0x7FF => (all_ones, fraction, 0),
        _ if double << 1 == 0 => (0, 0, 0),
        rebiased if rebiased >= all_ones => return None,
        rebiased @ 1.. => (rebiased, fraction, 0),
        subnormal => (0, 1 << 52 | fraction, 1 - subnormal),
    };
    let shift = 52 - fraction_bits + extra_shift as u32;
    let sign = double >> 63 << (exponent_bits + fraction_bits);
    (significand.trailing_zeros() >= shift).then(|| sign | (exponent as u64) << fraction_bits | significand >> shift)
}

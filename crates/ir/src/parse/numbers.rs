//! Integer and float literals.

use num_bigint::BigInt;

use super::lexer::{Token, TokenKind};
use crate::{Attr, Diagnostic, Float, FloatKind, Int, Loc, Parser, Result, Signedness, Type};

/// A number as written, before its type is known.
#[derive(Clone, Copy)]
pub(super) struct Literal<'a> {
    negative: bool,
    token: Token<'a>,
    loc: Loc,
}

impl Literal<'_> {
    pub fn is_float(&self) -> bool {
        self.token.kind == TokenKind::Float
    }

    fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Diagnostic::error(self.loc, message))
    }

    fn digits(&self) -> (&[u8], u32) {
        self.token.text.strip_prefix(b"0x").map_or((self.token.text, 10), |digits| (digits, 16))
    }

    /// The value without its sign, if that fits in 64 bits.
    fn magnitude(&self) -> Option<u64> {
        const DIGITS_THAT_FIT: usize = 19;
        let (digits, radix) = self.digits();
        if radix == 10 && digits.len() <= DIGITS_THAT_FIT && self.token.kind == TokenKind::Integer {
            return Some(digits.iter().fold(0, |value, &digit| value * 10 + u64::from(digit - b'0')));
        }
        digits.iter().try_fold(0_u64, |value, &digit| {
            value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
        })
    }

    fn magnitude_in(&self, width: u32) -> Option<Int> {
        if let Some(value) = self.magnitude() {
            return (64 - value.leading_zeros() <= width).then(|| Int::from_u128(width, value.into()));
        }
        let (digits, radix) = self.digits();
        // Converting takes quadratic time, so refuse what is plainly too long first.
        let significant = digits.iter().skip_while(|&&digit| digit == b'0').count();
        let value = BigInt::parse_bytes(digits, radix).filter(|_| significant <= width as usize / 3 + 1)?;
        (value.bits() <= width.into()).then(|| Int::from_big(width, value))
    }

    fn to_int(self, ty: Type, width: u32) -> Result<Int> {
        if self.is_float() {
            return self.error(format!("floating point value not valid for type '{ty}'"));
        }
        if self.negative && ty.is_unsigned() {
            return self.error("negative integer literal not valid for unsigned integer type");
        }
        let signed = ty == Type::INDEX || ty.signedness() == Some(Signedness::Signed);
        let value = self.magnitude_in(width).map(|value| if self.negative { value.neg() } else { value });
        let in_range = |value: &Int| if self.negative { value.is_negative() } else { !(signed && value.is_negative()) };
        value.filter(in_range).map_or_else(|| self.error(format!("integer constant out of range for type '{ty}'")), Ok)
    }

    fn to_float(self, kind: FloatKind) -> Result<Float> {
        if self.is_float() {
            if let Some(value) = Float::from_wide_decimal(kind, self.token.as_str()) {
                return Ok(value.with_sign(self.negative));
            }
            // Through f64 for every format that it can hold, as upstream.
            let value: f64 = self.token.as_str().parse().or_else(|_| self.error("malformed floating point literal"))?;
            return Ok(Float::from_f64(kind, if self.negative { -value } else { value }));
        }
        if self.digits().1 != 16 {
            return self.error(
                "unexpected decimal integer literal for a floating point value; add a trailing dot to make it a float",
            );
        }
        if self.negative {
            return self.error("hexadecimal float literal should not have a leading minus");
        }
        let bits = self.magnitude_in(kind.width()).and_then(|bits| bits.to_u128());
        bits.map_or_else(
            || self.error("hexadecimal float constant out of range for type"),
            |bits| Ok(Float::from_bits(kind, bits)),
        )
    }

    /// The bits of this number as a `ty`.
    pub fn to_bit_pattern(self, ty: Type) -> Result<Int> {
        match (ty.as_float(), ty.storage_width()) {
            (Some(kind), _) => self.to_float(kind).map(Float::to_bit_pattern),
            (None, Some(1)) if self.token.kind == TokenKind::Word => Ok(Int::from_bool(self.token.text == b"true")),
            (None, Some(_)) if self.token.kind == TokenKind::Word => {
                self.error("expected i1 type for 'true' or 'false' values")
            }
            (None, Some(width)) => self.to_int(ty, width),
            (None, None) => self.error(format!("a number is not valid for type '{ty}'")),
        }
    }

    pub fn to_attr(self, ty: Type) -> Result<Attr> {
        if let Some(kind) = ty.as_float() {
            return self.to_float(kind).map(Attr::from_float);
        }
        // Most are small enough for their type, whatever its signedness.
        let fits = |&value: &u64| {
            !self.negative && ty.storage_width().is_some_and(|width| width <= 64 && 64 - value.leading_zeros() < width)
        };
        if let Some(value) = self.magnitude().filter(fits) {
            return Ok(Attr::integer(ty, value as i64));
        }
        Ok(Attr::from_bit_pattern(ty, &self.to_bit_pattern(ty)?))
    }
}

impl<'a> Parser<'a> {
    #[doc(hidden)]
    pub fn at_number(&self) -> bool {
        matches!(self.token.kind, TokenKind::Integer | TokenKind::Float) || self.at("-")
    }

    /// A number, `true` or `false`.
    pub(super) fn literal(&mut self) -> Result<Literal<'a>> {
        let negative = self.eat("-");
        if !matches!(self.token.kind, TokenKind::Integer | TokenKind::Float)
            && (negative || !(self.at("true") || self.at("false")))
        {
            return Err(self.expected("an integer or floating point literal"));
        }
        Ok(Literal { negative, loc: self.loc(), token: self.advance() })
    }

    /// An integer that fits in a `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let (loc, negative) = (self.loc(), self.eat("-"));
        let token = self.eat_kind(TokenKind::Integer).ok_or_else(|| self.error("expected an integer value"))?;
        let literal = Literal { negative, token, loc };
        let value = literal.magnitude().map(|value| if negative { -i128::from(value) } else { value.into() });
        value.and_then(|value| value.try_into().ok()).map_or_else(|| literal.error("integer value too large"), Ok)
    }

    /// An integer of any size, wrapped to `width` bits.
    #[doc(hidden)]
    pub fn wrapping_int(&mut self, width: u32) -> Result<Int> {
        if !self.at_number() {
            return Err(self.error("expected an integer value"));
        }
        let literal = self.literal()?;
        let value = literal.magnitude_in(width.max(64)).filter(|_| literal.token.kind == TokenKind::Integer);
        let value = value.map_or_else(|| literal.error("expected an integer value that fits its type"), Ok)?;
        Ok(if literal.negative { value.neg() } else { value }.resize(width, false))
    }
}

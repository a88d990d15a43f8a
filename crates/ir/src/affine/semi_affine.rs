//! Cancelling a symbolic divisor against a dividend that is a multiple of it.

use super::AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use super::{AffineExpr, AffineKind, AffineOp};

impl AffineExpr {
    pub(super) fn with_symbols_cancelled(self) -> AffineExpr {
        let AffineKind::Binary(op, lhs, rhs) = self.kind() else { return self };
        let (lhs, rhs) = (lhs.with_symbols_cancelled(), rhs.with_symbols_cancelled());
        let by_symbol = rhs.as_symbol().is_some();
        let cancelled = match op {
            Mod if lhs.is_rounded_to(rhs) || (by_symbol && lhs.exact_quotient(rhs).is_some()) => Some(0.into()),
            FloorDiv | CeilDiv if by_symbol => lhs.rounded_quotient(op, rhs),
            _ => None,
        };
        cancelled.unwrap_or_else(|| AffineExpr::binary(op, lhs, rhs))
    }

    /// Whether it is `x - x mod modulus` for some `x`.
    fn is_rounded_to(self, modulus: AffineExpr) -> bool {
        let terms = self.summands();
        terms.iter().enumerate().any(|(index, term)| {
            let Some((remainder, -1)) = term.with_constant(Mul) else { return false };
            let Some((dividend, _)) = remainder.as_binary(Mod).filter(|sides| sides.1 == modulus) else { return false };
            let others = terms[..index].iter().chain(&terms[index + 1..]);
            (others.fold(AffineExpr::constant(0), |sum, &other| sum + other) - dividend).sums_to_zero()
        })
    }

    /// `self / symbol`, if that is known to leave no remainder.
    fn exact_quotient(self, symbol: AffineExpr) -> Option<AffineExpr> {
        match self.kind() {
            _ if self == symbol => Some(1.into()),
            AffineKind::Constant(0) => Some(self),
            AffineKind::Binary(op @ (Add | Mod), lhs, rhs) => {
                Some(AffineExpr::binary(op, lhs.exact_quotient(symbol)?, rhs.exact_quotient(symbol)?))
            }
            AffineKind::Binary(Mul, lhs, rhs) => {
                lhs.exact_quotient(symbol).map(|lhs| lhs * rhs).or_else(|| Some(lhs * rhs.exact_quotient(symbol)?))
            }
            _ => None,
        }
    }

    /// Divisions that round the same way commute. A sum may have one term that rounds; upstream
    /// allows more, and so loses what their remainders add up to.
    fn rounded_quotient(self, rounding: AffineOp, symbol: AffineExpr) -> Option<AffineExpr> {
        self.exact_quotient(symbol).or_else(|| match self.kind() {
            AffineKind::Binary(op, lhs, rhs) if op == rounding => {
                Some(AffineExpr::binary(op, lhs.rounded_quotient(rounding, symbol)?, rhs))
            }
            AffineKind::Binary(Add, lhs, rhs) => match (lhs.exact_quotient(symbol), rhs.exact_quotient(symbol)) {
                (Some(lhs), _) => Some(lhs + rhs.rounded_quotient(rounding, symbol)?),
                (None, rhs) => Some(lhs.rounded_quotient(rounding, symbol)? + rhs?),
            },
            _ => None,
        })
    }
}

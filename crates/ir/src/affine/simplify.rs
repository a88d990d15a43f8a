//! The local simplifications made as an expression is built. They decide how it prints.

use std::ops;

use super::AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use super::{AffineExpr, AffineKind, AffineOp};

impl AffineExpr {
    pub fn binary(op: AffineOp, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
        simplified(op, lhs, rhs).unwrap_or_else(|| {
            let swap = matches!(op, Add | Mul)
                && match (lhs.kind(), rhs.kind()) {
                    (AffineKind::Dim(a), AffineKind::Dim(b)) | (AffineKind::Symbol(a), AffineKind::Symbol(b)) => a > b,
                    _ => false,
                };
            AffineExpr::new(if swap { AffineKind::Binary(op, rhs, lhs) } else { AffineKind::Binary(op, lhs, rhs) })
        })
    }

    #[must_use]
    pub fn floor_div(self, divisor: impl Into<AffineExpr>) -> AffineExpr {
        AffineExpr::binary(FloorDiv, self, divisor.into())
    }

    #[must_use]
    pub fn ceil_div(self, divisor: impl Into<AffineExpr>) -> AffineExpr {
        AffineExpr::binary(CeilDiv, self, divisor.into())
    }

    fn is_multiple_of(self, factor: i64) -> bool {
        self.largest_known_divisor().checked_rem(factor) == Some(0)
    }
}

fn simplified(op: AffineOp, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    if let (Some(a), Some(b)) = (lhs.as_constant(), rhs.as_constant()) {
        return op.apply(a, b).map(AffineExpr::constant);
    }
    // Constants go right, and so do symbols beside dimensions.
    if matches!(op, Add | Mul) && (lhs.as_constant().is_some() || (lhs.is_symbolic() && !rhs.is_symbolic())) {
        return Some(AffineExpr::binary(op, rhs, lhs));
    }
    match op {
        Add => sum(lhs, rhs),
        Mul => product(lhs, rhs),
        FloorDiv | CeilDiv => quotient(op, lhs, rhs.as_constant().filter(|&divisor| divisor != 0)?),
        Mod => remainder(lhs, rhs.as_constant().filter(|&modulus| modulus >= 1)?),
    }
}

fn sum(lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    match (lhs.with_constant(Add), rhs.as_constant()) {
        (_, Some(0)) => return Some(lhs),
        (Some((term, a)), Some(b)) => return Some(term + a.checked_add(b)?),
        _ => {}
    }
    let scaled = |expr: AffineExpr| expr.with_constant(Mul).unwrap_or((expr, 1));
    let ((left, a), (right, b)) = (scaled(lhs), scaled(rhs));
    if left == right {
        return Some(left * a.checked_add(b)?);
    }
    if let Some((term, constant)) = lhs.with_constant(Add) {
        return Some(term + rhs + constant);
    }
    // `x - (x floordiv q) * q` is `x mod q`.
    let (scaled, factor) = rhs.as_binary(Mul)?;
    if let (Some(-1), Some((quotient, modulus))) = (factor.as_constant(), scaled.as_binary(Mul)) {
        return (quotient.as_binary(FloorDiv)? == (lhs, modulus)).then(|| lhs % modulus);
    }
    let (dividend, modulus) = scaled.as_binary(FloorDiv)?;
    if dividend == lhs && modulus.as_constant().is_some_and(|modulus| modulus > 0) && modulus == -factor {
        return Some(lhs % modulus);
    }
    let (first, last) = lhs.as_binary(Add)?;
    Some(first + simplified(Add, last, rhs)?)
}

fn product(lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    match (lhs.with_constant(Mul), rhs.as_constant()) {
        _ if !rhs.is_symbolic() => None,
        (_, Some(1)) => Some(lhs),
        (_, Some(0)) => Some(rhs),
        (Some((term, a)), Some(b)) => Some(term * a.checked_mul(b)?),
        (Some((term, constant)), None) => Some(term * rhs * constant),
        (None, _) => None,
    }
}

fn quotient(op: AffineOp, lhs: AffineExpr, divisor: i64) -> Option<AffineExpr> {
    if divisor == 1 {
        return Some(lhs);
    }
    if let Some((term, factor)) = lhs.with_constant(Mul) {
        return (factor.checked_rem(divisor)? == 0).then(|| term * (factor / divisor));
    }
    let (a, b) = lhs.as_binary(Add).filter(|_| op == FloorDiv)?;
    (a.is_multiple_of(divisor) || b.is_multiple_of(divisor)).then(|| a.floor_div(divisor) + b.floor_div(divisor))
}

fn remainder(lhs: AffineExpr, modulus: i64) -> Option<AffineExpr> {
    if lhs.is_multiple_of(modulus) {
        return Some(0.into());
    }
    match lhs.kind() {
        AffineKind::Binary(Add, a, b) if a.is_multiple_of(modulus) => Some(b % modulus),
        AffineKind::Binary(Add, a, b) if b.is_multiple_of(modulus) => Some(a % modulus),
        AffineKind::Binary(Mod, a, b) if b.as_constant().is_some_and(|b| b >= 1 && b % modulus == 0) => {
            Some(a % modulus)
        }
        _ => None,
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident => $op:expr),*) => {$(
        impl<T: Into<AffineExpr>> ops::$name<T> for AffineExpr {
            type Output = AffineExpr;

            fn $method(self, rhs: T) -> AffineExpr {
                AffineExpr::binary($op, self, rhs.into())
            }
        }
    )*};
}

operators!(Add::add => Add, Mul::mul => Mul, Rem::rem => Mod);

impl ops::Neg for AffineExpr {
    type Output = AffineExpr;

    fn neg(self) -> AffineExpr {
        self * -1
    }
}

impl<T: Into<AffineExpr>> ops::Sub<T> for AffineExpr {
    type Output = AffineExpr;

    fn sub(self, rhs: T) -> AffineExpr {
        AffineExpr::binary(Add, self, -rhs.into())
    }
}

//! Simplifying an expression by writing it as a sum of multiples of terms.

use std::collections::BTreeMap;

use super::AffineOp::{Add, FloorDiv, Mod, Mul};
use super::expr::gcd;
use super::{AffineExpr, AffineKind, AffineMap, AffineOp};

/// How large flattening may make an expression. Each level of nested remainders can double it.
const MAX_GROWN_SIZE: u32 = 512;

/// What a coefficient multiplies, in the order in which a sum is written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    Dim(usize),
    Symbol(usize),
    /// A quotient or a semi-affine expression, numbered as it was met.
    Local(usize),
    One,
}

/// The coefficients that are not zero.
type Sum = BTreeMap<Term, i64>;

/// Holds the local terms. Flattening fails on overflow, and on a divisor that is not positive.
#[derive(Default)]
struct Flattener {
    locals: Vec<AffineExpr>,
}

fn add_to(sum: &mut Sum, term: Term, coefficient: i64) -> Option<()> {
    match sum.get(&term).unwrap_or(&0).checked_add(coefficient)? {
        0 => sum.remove(&term),
        total => sum.insert(term, total),
    };
    Some(())
}

fn scaled(sum: &Sum, scale: impl Fn(i64) -> Option<i64>) -> Option<Sum> {
    let terms = sum.iter().map(|(&term, &coefficient)| Some((term, scale(coefficient)?)));
    terms.filter(|term| !matches!(term, Some((_, 0)))).collect()
}

impl Flattener {
    fn flatten(&mut self, expr: AffineExpr) -> Option<Sum> {
        let (term, coefficient) = match expr.kind() {
            AffineKind::Dim(position) => (Term::Dim(position), 1),
            AffineKind::Symbol(position) => (Term::Symbol(position), 1),
            AffineKind::Constant(0) => return Some(Sum::new()),
            AffineKind::Constant(value) => (Term::One, value),
            AffineKind::Binary(op, lhs, rhs) => return self.binary(op, lhs, rhs),
        };
        Some(Sum::from([(term, coefficient)]))
    }

    fn binary(&mut self, op: AffineOp, lhs: AffineExpr, rhs: AffineExpr) -> Option<Sum> {
        let (mut left, right) = (self.flatten(lhs)?, self.flatten(rhs)?);
        match (op, rhs.as_constant()) {
            (Add, _) => right.into_iter().try_for_each(|(term, times)| add_to(&mut left, term, times)).map(|()| left),
            (_, None) => {
                Some(Sum::from([(self.local(AffineExpr::binary(op, self.expr(&left), self.expr(&right))), 1)]))
            }
            (Mul, Some(factor)) => scaled(&left, |coefficient| coefficient.checked_mul(factor)),
            (_, Some(..=0)) => None,
            (_, Some(divisor)) => self.divide(op, left, divisor),
        }
    }

    /// A remainder is what is left when a multiple of the quotient is taken away.
    fn divide(&mut self, op: AffineOp, mut dividend: Sum, divisor: i64) -> Option<Sum> {
        let common = dividend.values().fold(divisor, |common, value| gcd(common, value.rem_euclid(common)));
        let reduced = scaled(&dividend, |coefficient| Some(coefficient / common))?;
        if common == divisor {
            return Some(if op == Mod { Sum::new() } else { reduced });
        }
        let rounding = if op == Mod { FloorDiv } else { op };
        let quotient = self.local(AffineExpr::binary(rounding, self.expr(&reduced), (divisor / common).into()));
        if op != Mod {
            return Some(Sum::from([(quotient, 1)]));
        }
        add_to(&mut dividend, quotient, -divisor).map(|()| dividend)
    }

    fn local(&mut self, expr: AffineExpr) -> Term {
        Term::Local(self.locals.iter().position(|&local| local == expr).unwrap_or_else(|| {
            self.locals.push(expr);
            self.locals.len() - 1
        }))
    }

    fn term(&self, term: Term) -> AffineExpr {
        match term {
            Term::Dim(position) => AffineExpr::dim(position),
            Term::Symbol(position) => AffineExpr::symbol(position),
            Term::Local(index) => self.locals[index],
            Term::One => 1.into(),
        }
    }

    fn total(&self, terms: impl Iterator<Item = (Term, i64)>) -> AffineExpr {
        terms.fold(0.into(), |total, (term, coefficient)| total + self.term(term) * coefficient)
    }

    fn expr(&self, sum: &Sum) -> AffineExpr {
        self.total(sum.iter().map(|(&term, &coefficient)| (term, coefficient)))
    }

    /// The order for semi-affine sums, which keeps terms beside the input that they start with:
    /// `d0 + d0 * s0 + s0 + d1 + d1 * s1 + s1`, and then all that is more complex.
    fn expr_by_position(&self, sum: &Sum) -> AffineExpr {
        let place = |term: Term| match (term, self.term(term).kind()) {
            (Term::Dim(position), _) => Some((position, 0, 0)),
            (Term::Symbol(position), _) => Some((position, 3, 0)),
            (Term::Local(index), AffineKind::Binary(_, lhs, rhs)) => match (lhs.kind(), rhs.kind()) {
                (_, AffineKind::Binary(..)) => None,
                (AffineKind::Dim(position), AffineKind::Constant(_)) => Some((position, 1, usize::MAX - index)),
                (AffineKind::Dim(position), AffineKind::Dim(other) | AffineKind::Symbol(other)) => {
                    Some((position, 2, other))
                }
                (AffineKind::Symbol(position), _) => Some((position, 4, index)),
                _ => None,
            },
            _ => None,
        };
        let mut terms: Vec<_> = sum.iter().map(|(&term, &coefficient)| (term, coefficient)).collect();
        terms.sort_by_key(|&(term, _)| place(term).unwrap_or((usize::MAX, 0, 0)));
        self.total(terms.into_iter())
    }
}

impl AffineExpr {
    /// With like terms collected and put in upstream's order, and common factors cancelled.
    #[must_use]
    pub fn simplified(self) -> AffineExpr {
        let expr = if self.is_pure() { self } else { self.with_symbols_cancelled() };
        let mut flattener = Flattener::default();
        let Some(sum) = flattener.flatten(expr) else { return expr };
        let plain = flattener.expr(&sum);
        let simpler = if expr.is_pure() || plain == expr { plain } else { flattener.expr_by_position(&sum) };
        if simpler.size() <= expr.size().max(MAX_GROWN_SIZE) { simpler } else { expr }
    }

    /// Whether its terms cancel out.
    pub(super) fn sums_to_zero(self) -> bool {
        Flattener::default().flatten(self).is_some_and(|sum| sum.is_empty())
    }

    /// The coefficient of each dimension, of each symbol and of 1, unless it divides or is semi-affine.
    pub fn coefficients(self, dims: usize, symbols: usize) -> Option<Vec<i64>> {
        let mut flattener = Flattener::default();
        let sum = flattener.flatten(self).filter(|_| flattener.locals.is_empty())?;
        let terms = (0..dims).map(Term::Dim).chain((0..symbols).map(Term::Symbol)).chain([Term::One]);
        Some(terms.map(|term| sum.get(&term).copied().unwrap_or(0)).collect())
    }
}

impl AffineMap {
    /// With each result [simplified](AffineExpr::simplified).
    #[must_use]
    pub fn simplified(self) -> AffineMap {
        self.map_results(AffineExpr::simplified)
    }
}

//! Linear functions of a node's induction variables.

use std::ops::{Add, Mul};

use terrace_ir::{AffineExpr, SmallVec};

/// `constant + Σ factor · loop`. Arithmetic wraps, as an index's does.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// Each loop with its factor, which is not 0, in the order of the loops.
    terms: SmallVec<[(usize, i64); 2]>,
    pub constant: i64,
}

impl Linear {
    pub fn of_loop(position: usize) -> Linear {
        Linear { terms: SmallVec::from_slice(&[(position, 1)]), constant: 0 }
    }

    /// From the factor of each loop, and then the constant.
    pub fn from_coefficients(row: &[i64]) -> Linear {
        let (&constant, factors) = row.split_last().expect("a row ends with its constant");
        Linear { terms: factors.iter().copied().enumerate().filter(|&(_, factor)| factor != 0).collect(), constant }
    }

    pub fn sum(parts: impl IntoIterator<Item = Linear>) -> Linear {
        parts.into_iter().fold(Linear::default(), Add::add)
    }

    pub fn terms(&self) -> &[(usize, i64)] {
        &self.terms
    }

    pub fn factor(&self, position: usize) -> i64 {
        self.terms.iter().find(|term| term.0 == position).map_or(0, |term| term.1)
    }

    /// The loop whose induction variable this is, with no factor or offset.
    pub fn as_loop(&self) -> Option<usize> {
        if let ([(position, 1)], 0) = (&self.terms[..], self.constant) { Some(*position) } else { None }
    }

    /// The function that has `loops[i]` in the place of loop `i`.
    pub fn substitute(&self, loops: &[Linear]) -> Linear {
        Linear::sum(self.terms.iter().map(|&(position, factor)| loops[position].clone() * factor)) + self.constant
    }

    /// The least and the greatest value over loops of `extents`, unless one overflows.
    pub fn range(&self, extents: &[i64]) -> Option<[i64; 2]> {
        let mut range = [self.constant; 2];
        for &(position, factor) in &self.terms {
            let end = &mut range[usize::from(factor > 0)];
            *end = end.checked_add(factor.checked_mul(extents[position] - 1)?)?;
        }
        Some(range)
    }

    pub fn to_affine(&self) -> AffineExpr {
        let terms = self.terms.iter().map(|&(position, factor)| AffineExpr::dim(position) * factor);
        terms.fold(AffineExpr::constant(0), Add::add) + self.constant
    }
}

impl Add for Linear {
    type Output = Linear;

    fn add(mut self, other: Linear) -> Linear {
        for (position, factor) in other.terms {
            match self.terms.binary_search_by_key(&position, |term| term.0) {
                Ok(found) => self.terms[found].1 = self.terms[found].1.wrapping_add(factor),
                Err(place) => self.terms.insert(place, (position, factor)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self + other.constant
    }
}

impl Add<i64> for Linear {
    type Output = Linear;

    fn add(self, offset: i64) -> Linear {
        Linear { constant: self.constant.wrapping_add(offset), ..self }
    }
}

impl Mul<i64> for Linear {
    type Output = Linear;

    fn mul(self, scale: i64) -> Linear {
        let terms = self.terms.iter().map(|&(position, factor)| (position, factor.wrapping_mul(scale)));
        Linear { terms: terms.filter(|term| term.1 != 0).collect(), constant: self.constant.wrapping_mul(scale) }
    }
}

//! Sums of multiples of induction variables and symbols.

use std::ops::{Add, Mul, Sub};

/// The largest magnitude of a symbol or a constant. With [`MOST_FACTOR`], it keeps every sum far from overflow.
pub const MOST_VALUE: i64 = 1 << 31;

const MOST_FACTOR: i64 = 1 << 20;

/// An unknown integer, by its position in the nest's lists.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    Loop(usize),
    Symbol(usize),
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Linear {
    /// Sorted by variable, with no factor of 0.
    pub terms: Vec<(Variable, i64)>,
    pub constant: i64,
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Linear {
        Linear { terms: Vec::new(), constant }
    }
}

impl From<Variable> for Linear {
    fn from(variable: Variable) -> Linear {
        Linear { terms: vec![(variable, 1)], constant: 0 }
    }
}

impl From<&Linear> for Linear {
    fn from(linear: &Linear) -> Linear {
        linear.clone()
    }
}

impl Linear {
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The factor of the induction variable of the loop `id`.
    pub fn factor(&self, id: usize) -> i64 {
        self.terms.iter().find(|term| term.0 == Variable::Loop(id)).map_or(0, |term| term.1)
    }

    /// The loops whose induction variables occur, outermost first.
    pub fn loops(&self) -> impl Iterator<Item = usize> {
        self.terms.iter().filter_map(|term| if let Variable::Loop(id) = term.0 { Some(id) } else { None })
    }

    /// The sum with `value` for the induction variable of the loop `id`.
    pub fn with(&self, id: usize, value: &Linear) -> Linear {
        self.clone() + (value.clone() - Variable::Loop(id)) * self.factor(id)
    }

    /// Whether the sum can be computed in 64 bits, if no variable exceeds [`MOST_VALUE`].
    pub fn is_small(&self) -> bool {
        (-MOST_VALUE..=MOST_VALUE).contains(&self.constant)
            && self.terms.len() <= 16
            && self.terms.iter().all(|term| (-MOST_FACTOR..=MOST_FACTOR).contains(&term.1))
    }
}

impl<T: Into<Linear>> Add<T> for Linear {
    type Output = Linear;

    fn add(mut self, other: T) -> Linear {
        let other = other.into();
        for (variable, factor) in other.terms {
            match self.terms.binary_search_by_key(&variable, |term| term.0) {
                Ok(position) => self.terms[position].1 = self.terms[position].1.saturating_add(factor),
                Err(position) => self.terms.insert(position, (variable, factor)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        Linear { constant: self.constant.saturating_add(other.constant), ..self }
    }
}

impl<T: Into<Linear>> Sub<T> for Linear {
    type Output = Linear;

    fn sub(self, other: T) -> Linear {
        self.add(other.into().mul(-1))
    }
}

impl Mul<i64> for Linear {
    type Output = Linear;

    fn mul(self, factor: i64) -> Linear {
        let terms = self.terms.into_iter().map(|(variable, own)| (variable, own.saturating_mul(factor)));
        Linear { terms: terms.filter(|term| term.1 != 0).collect(), constant: self.constant.saturating_mul(factor) }
    }
}

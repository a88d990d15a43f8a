use std::fmt;
use std::num::NonZeroU32;

use crate::intern::{Interner, keep};
use crate::{AffineExpr, Printer};

/// An interned function from dimensions and symbols to a list of expressions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AffineMap(NonZeroU32);

static MAPS: Interner<(usize, usize, &'static [AffineExpr])> = Interner::new();

impl AffineMap {
    pub fn new(dims: usize, symbols: usize, results: &[AffineExpr]) -> AffineMap {
        let key = (dims, symbols, results);
        AffineMap(MAPS.intern(&key, |entry| *entry == key, || (dims, symbols, keep(results))))
    }

    /// The map from `dims` dimensions to the ones at `positions`.
    pub fn projection(dims: usize, positions: impl IntoIterator<Item = usize>) -> AffineMap {
        AffineMap::new(dims, 0, &positions.into_iter().map(AffineExpr::dim).collect::<Vec<_>>())
    }

    pub fn identity(dims: usize) -> AffineMap {
        AffineMap::projection(dims, 0..dims)
    }

    pub fn dims(self) -> usize {
        MAPS.get(self.0).0
    }

    pub fn symbols(self) -> usize {
        MAPS.get(self.0).1
    }

    /// Dimensions and symbols together.
    pub fn inputs(self) -> usize {
        self.dims() + self.symbols()
    }

    pub fn results(self) -> &'static [AffineExpr] {
        MAPS.get(self.0).2
    }

    pub fn is_identity(self) -> bool {
        self.results().iter().map(|result| result.as_dim()).eq((0..self.dims()).map(Some))
    }

    /// The dimension that each result is, if all are distinct dimensions.
    pub fn as_projected_permutation(self) -> Option<Vec<usize>> {
        let mut seen = vec![false; self.dims()];
        let fresh = |result: &AffineExpr| result.as_dim().filter(|&dim| !std::mem::replace(&mut seen[dim], true));
        self.results().iter().map(fresh).collect::<Option<_>>().filter(|_| self.symbols() == 0)
    }

    pub fn as_permutation(self) -> Option<Vec<usize>> {
        self.as_projected_permutation().filter(|positions| positions.len() == self.dims())
    }
}

impl fmt::Debug for AffineMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::text_of(self))
    }
}

/// The points at which every result of `constraints` is zero, or at least zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct IntegerSet {
    constraints: AffineMap,
    equalities: NonZeroU32,
}

static EQUALITIES: Interner<&'static [bool]> = Interner::new();

impl IntegerSet {
    /// `equalities` says of each constraint whether it is `== 0` rather than `>= 0`.
    pub fn new(constraints: AffineMap, equalities: &[bool]) -> IntegerSet {
        debug_assert_eq!(constraints.results().len(), equalities.len());
        IntegerSet {
            constraints,
            equalities: EQUALITIES.intern(&equalities, |entry| *entry == equalities, || keep(equalities)),
        }
    }

    pub fn constraints(self) -> AffineMap {
        self.constraints
    }

    pub fn equalities(self) -> &'static [bool] {
        EQUALITIES.get(self.equalities)
    }
}

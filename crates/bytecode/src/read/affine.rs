//! Affine maps and integer sets, in the binary form that came after LLVM 22.

use terrace_ir::{AffineExpr, AffineMap, AffineOp, IntegerSet, Result, limits};

use super::Cursor;

/// An identity map takes no byte for a dimension, so the data does not bound their number.
const MOST_INPUTS: u64 = 1 << 12;

/// From code 3 on.
const OPERATORS: [AffineOp; 5] = [AffineOp::Add, AffineOp::Mul, AffineOp::Mod, AffineOp::FloorDiv, AffineOp::CeilDiv];

impl Cursor<'_> {
    fn inputs(self, count: u64) -> Result<usize> {
        self.require(count <= MOST_INPUTS, "an affine map has too many inputs")?;
        Ok(count as usize)
    }

    fn position(&mut self, count: usize) -> Result<usize> {
        let position = self.number()?;
        self.require(position < count as u64, "an affine expression names an input that its map lacks")?;
        Ok(position as usize)
    }

    /// In prefix order.
    fn affine_expr(&mut self, dims: usize, symbols: usize, depth: u32) -> Result<AffineExpr> {
        self.require(depth < limits::NESTING, "an affine expression nests too deeply")?;
        Ok(match self.number()? {
            0 => AffineExpr::dim(self.position(dims)?),
            1 => AffineExpr::symbol(self.position(symbols)?),
            2 => AffineExpr::constant(self.signed()?),
            code => {
                let op = *self.item_at(&OPERATORS, code - 3)?;
                let lhs = self.affine_expr(dims, symbols, depth + 1)?;
                let rhs = self.affine_expr(dims, symbols, depth + 1)?;
                let is_affine = op == AffineOp::Add || rhs.is_symbolic() || (op == AffineOp::Mul && lhs.is_symbolic());
                self.require(is_affine, "an expression is not affine")?;
                AffineExpr::binary(op, lhs, rhs)
            }
        })
    }

    fn general_map(&mut self, dims: usize) -> Result<AffineMap> {
        let symbols = self.number().and_then(|count| self.inputs(count))?;
        Ok(AffineMap::new(dims, symbols, &self.list(|cursor| cursor.affine_expr(dims, symbols, 0))?))
    }

    /// The low bits of the first number say whether it is an identity, a permutation, a projection or any other map.
    pub(super) fn affine_map(&mut self) -> Result<AffineMap> {
        let header = self.number()?;
        let dims = self.inputs(header >> 2)?;
        let results = match header & 3 {
            0 => return Ok(AffineMap::identity(dims)),
            1 => dims,
            2 => self.count()?,
            _ => return self.general_map(dims),
        };
        Ok(AffineMap::projection(dims, (0..results).map(|_| self.position(dims)).collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn integer_set(&mut self) -> Result<IntegerSet> {
        let dims = self.number().and_then(|count| self.inputs(count))?;
        let constraints = self.general_map(dims)?;
        self.require(!constraints.results().is_empty(), "an integer set has no constraint")?;
        let equalities = constraints.results().iter().map(|_| self.bool()).collect::<Result<Vec<_>>>()?;
        Ok(IntegerSet::new(constraints, &equalities))
    }
}

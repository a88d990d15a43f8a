//! Evaluating, renumbering and composing expressions and maps.

use super::expr::gcd;
use super::{AffineExpr, AffineKind, AffineMap, AffineOp};

impl AffineExpr {
    /// How many nodes it has, counting each repetition.
    pub fn size(self) -> u32 {
        self.extent().size
    }

    /// Whether it multiplies and divides by constants only, and so is not semi-affine.
    pub fn is_pure(self) -> bool {
        !self.any(&mut |expr| match expr.kind() {
            AffineKind::Binary(op, _, rhs) => op != AffineOp::Add && rhs.as_constant().is_none(),
            _ => false,
        })
    }

    /// The largest number known to divide both it and `number`.
    pub fn common_divisor(self, number: i64) -> i64 {
        gcd(number, self.largest_known_divisor()).abs()
    }

    /// Whether `part` occurs in it.
    pub fn contains(self, part: AffineExpr) -> bool {
        self.any(&mut |expr| expr == part)
    }

    /// The terms that it adds up, from left to right.
    pub fn summands(self) -> Vec<AffineExpr> {
        let (mut pending, mut terms) = (vec![self], Vec::new());
        while let Some(expr) = pending.pop() {
            match expr.as_binary(AffineOp::Add) {
                Some((lhs, rhs)) => pending.extend([rhs, lhs]),
                None => terms.push(expr),
            }
        }
        terms
    }

    /// Replaces each outermost part for which `replacement` gives an expression.
    #[must_use]
    pub fn replace(self, replacement: &mut impl FnMut(AffineExpr) -> Option<AffineExpr>) -> AffineExpr {
        replacement(self).unwrap_or_else(|| {
            let AffineKind::Binary(op, lhs, rhs) = self.kind() else { return self };
            let sides = (lhs.replace(replacement), rhs.replace(replacement));
            if sides == (lhs, rhs) { self } else { AffineExpr::binary(op, sides.0, sides.1) }
        })
    }

    /// Adds `dims` to the position of each dimension, and `symbols` to that of each symbol.
    #[must_use]
    pub fn shifted(self, dims: usize, symbols: usize) -> AffineExpr {
        self.replace(&mut |expr| expr.as_dim().map(|position| AffineExpr::dim(position + dims)))
            .replace(&mut |expr| expr.as_symbol().map(|position| AffineExpr::symbol(position + symbols)))
    }

    /// Its value, unless it needs an input that is not known or [`AffineOp::apply`] fails.
    pub fn evaluate(self, dims: &[Option<i64>], symbols: &[Option<i64>]) -> Option<i64> {
        match self.kind() {
            AffineKind::Dim(position) => dims[position],
            AffineKind::Symbol(position) => symbols[position],
            AffineKind::Constant(value) => Some(value),
            AffineKind::Binary(op, lhs, rhs) => op.apply(lhs.evaluate(dims, symbols)?, rhs.evaluate(dims, symbols)?),
        }
    }
}

impl AffineMap {
    /// `() -> (value)`.
    pub fn constant(value: i64) -> AffineMap {
        AffineMap::new(0, 0, &[value.into()])
    }

    /// The result, if there is just one and it is a constant.
    pub fn as_constant(self) -> Option<i64> {
        if let [result] = self.results() { result.as_constant() } else { None }
    }

    /// The map from the same inputs to `results`.
    #[must_use]
    pub fn with_results(self, results: &[AffineExpr]) -> AffineMap {
        AffineMap::new(self.dims(), self.symbols(), results)
    }

    /// The map from the same inputs to what `change` makes of each result.
    #[must_use]
    pub fn map_results(self, change: impl FnMut(AffineExpr) -> AffineExpr) -> AffineMap {
        self.with_results(&self.results().iter().copied().map(change).collect::<Vec<_>>())
    }

    /// Each dimension and then each symbol, as an expression.
    pub fn input_exprs(self) -> impl Iterator<Item = AffineExpr> {
        (0..self.dims()).map(AffineExpr::dim).chain((0..self.symbols()).map(AffineExpr::symbol))
    }

    /// The position among the inputs of an expression that is just a dimension or a symbol.
    pub fn input_position(self, expr: AffineExpr) -> Option<usize> {
        expr.as_dim().or_else(|| Some(self.dims() + expr.as_symbol()?))
    }

    /// For each input, whether a result mentions it.
    pub fn used_inputs(self) -> Vec<bool> {
        let mut used = vec![false; self.inputs()];
        for result in self.results() {
            result.any(&mut |expr| {
                self.input_position(expr).into_iter().for_each(|position| used[position] = true);
                false
            });
        }
        used
    }

    /// The map of `dims` dimensions and `symbols` symbols that has `inputs[i]` in the place of input `i`.
    #[must_use]
    pub fn substitute(self, inputs: &[AffineExpr], dims: usize, symbols: usize) -> AffineMap {
        let (for_dims, for_symbols) = inputs.split_at(self.dims());
        let results: Vec<_> = self.results().iter().map(|result| result.substitute(for_dims, for_symbols)).collect();
        AffineMap::new(dims, symbols, &results)
    }

    /// Applies `inner`, which has a result for each dimension, and then this map, whose symbols come first.
    #[must_use]
    pub fn compose(self, inner: AffineMap) -> AffineMap {
        let for_dims = inner.results().iter().map(|result| result.shifted(0, self.symbols()));
        let inputs: Vec<_> = for_dims.chain((0..self.symbols()).map(AffineExpr::symbol)).collect();
        self.substitute(&inputs, inner.dims(), self.symbols() + inner.symbols())
    }

    /// The map from the results back to the dimensions, if each dimension is a result. The first such counts.
    pub fn inverse(self) -> Option<AffineMap> {
        let mut sources = vec![None; self.dims()];
        for (position, result) in self.results().iter().enumerate().rev() {
            result.as_dim().into_iter().for_each(|dim| sources[dim] = Some(position));
        }
        Some(AffineMap::projection(self.results().len(), sources.into_iter().collect::<Option<Vec<_>>>()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn composition_puts_the_outer_symbols_first() {
        let (d0, s0, s1) = (AffineExpr::dim(0), AffineExpr::symbol(0), AffineExpr::symbol(1));
        let (outer, inner) = (AffineMap::new(1, 1, &[d0 * 2 + s0]), AffineMap::new(1, 1, &[d0.floor_div(s0)]));
        assert_eq!(outer.compose(inner), AffineMap::new(1, 2, &[d0.floor_div(s1) * 2 + s0]));
    }

    #[test]
    fn the_inverse_needs_every_dimension() {
        assert_eq!(AffineMap::projection(3, [2, 0, 2, 1]).inverse(), Some(AffineMap::projection(4, [1, 3, 0])));
        assert_eq!(AffineMap::projection(3, [2, 0]).inverse(), None);
    }
}

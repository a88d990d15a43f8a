//! Affine expressions, maps and sets.

use crate::{AffineExpr, AffineKind, AffineMap, AffineOp, IntegerSet, Print, Printer, Value, emit};

/// The SSA values to show in place of `d0` and `s0`: the dimensions, and the symbols.
type Inputs<'a> = Option<(&'a [Value], &'a [Value])>;

#[doc(hidden)]
impl Printer<'_> {
    /// `expr` over SSA values, such as `%i + symbol(%n)`.
    pub fn affine_expr_of_values(&mut self, expr: AffineExpr, dims: &[Value], symbols: &[Value]) {
        self.affine(expr, false, Some((dims, symbols)));
    }

    /// The results of `map` over `operands`, with commas and no brackets.
    pub fn affine_map_of_values(&mut self, map: AffineMap, operands: &[Value]) {
        let (dims, symbols) = operands.split_at(map.dims());
        self.separated(map.results(), |p, &result| p.affine_expr_of_values(result, dims, symbols));
    }

    /// `tight` is set where a sum or product needs parentheses.
    fn affine(&mut self, expr: AffineExpr, tight: bool, inputs: Inputs<'_>) {
        match (expr.kind(), inputs) {
            (AffineKind::Constant(value), _) => self.put(value),
            (AffineKind::Dim(position), None) => emit!(self, "d", position),
            (AffineKind::Symbol(position), None) => emit!(self, "s", position),
            (AffineKind::Dim(position), Some((dims, _))) => self.put(dims[position]),
            (AffineKind::Symbol(position), Some((_, symbols))) => emit!(self, "symbol(", symbols[position], ")"),
            (AffineKind::Binary(op, lhs, rhs), _) => {
                self.put(if tight { "(" } else { "" });
                self.affine_binary(op, lhs, rhs, inputs);
                self.put(if tight { ")" } else { "" });
            }
        }
    }

    fn affine_binary(&mut self, op: AffineOp, lhs: AffineExpr, rhs: AffineExpr, inputs: Inputs<'_>) {
        let spelling = match op {
            AffineOp::Add => return self.affine_sum(lhs, rhs, inputs),
            AffineOp::Mul if rhs.as_constant() == Some(-1) => {
                self.put("-");
                return self.affine(lhs, true, inputs);
            }
            AffineOp::Mul => " * ",
            AffineOp::Mod => " mod ",
            AffineOp::FloorDiv => " floordiv ",
            AffineOp::CeilDiv => " ceildiv ",
        };
        self.affine(lhs, true, inputs);
        self.put(spelling);
        self.affine(rhs, true, inputs);
    }

    /// A negative term shows as a subtraction, unless its magnitude is too large to read back.
    fn affine_sum(&mut self, lhs: AffineExpr, rhs: AffineExpr, inputs: Inputs<'_>) {
        self.affine(lhs, false, inputs);
        match (rhs.with_constant(AffineOp::Mul), rhs.as_constant()) {
            (Some((term, factor @ ..0)), _) if factor != i64::MIN => {
                self.put(" - ");
                self.affine(term, factor < -1 || term.as_binary(AffineOp::Add).is_some(), inputs);
                if factor < -1 {
                    emit!(self, " * ", factor.unsigned_abs());
                }
            }
            (_, Some(constant @ ..0)) if constant != i64::MIN => emit!(self, " - ", constant.unsigned_abs()),
            _ => {
                self.put(" + ");
                self.affine(rhs, false, inputs);
            }
        }
    }

    fn affine_inputs(&mut self, map: AffineMap) {
        self.put("(");
        self.separated(0..map.dims(), |p, position| emit!(p, "d", position));
        self.put(")");
        if map.symbols() > 0 {
            self.put("[");
            self.separated(0..map.symbols(), |p, position| emit!(p, "s", position));
            self.put("]");
        }
    }
}

impl Print for AffineExpr {
    fn print(&self, p: &mut Printer<'_>) {
        p.affine(*self, false, None);
    }
}

/// Without `affine_map<>`, and never as an alias.
impl Print for AffineMap {
    fn print(&self, p: &mut Printer<'_>) {
        p.affine_inputs(*self);
        emit!(p, " -> (", self.results(), ")");
    }
}

impl Print for IntegerSet {
    fn print(&self, p: &mut Printer<'_>) {
        p.affine_inputs(self.constraints());
        p.put(" : (");
        let constraints = self.constraints().results().iter().zip(self.equalities());
        p.separated(constraints, |p, (expr, &is_equality)| emit!(p, expr, if is_equality { " == 0" } else { " >= 0" }));
        p.put(")");
    }
}

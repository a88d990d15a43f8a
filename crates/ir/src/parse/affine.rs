//! Affine maps, integer sets, and affine expressions over SSA values.

use foldhash::HashMap;

use super::check_extent;
use super::lexer::TokenKind;
use crate::{AffineExpr, AffineMap, AffineOp, Diagnostic, IntegerSet, Parser, Result, Unresolved};

/// What the identifiers in an expression stand for.
#[derive(Default)]
struct Inputs<'a> {
    named: HashMap<&'a [u8], AffineExpr>,
    dims: usize,
    symbols: usize,
    /// If identifiers are SSA values, those seen so far: the dimensions, then the symbols.
    values: Option<[Vec<Unresolved>; 2]>,
}

impl<'a> Inputs<'a> {
    fn add(&mut self, name: &'a [u8], is_symbol: bool) -> AffineExpr {
        let count = if is_symbol { &mut self.symbols } else { &mut self.dims };
        let expr = if is_symbol { AffineExpr::symbol(*count) } else { AffineExpr::dim(*count) };
        *count += 1;
        self.named.insert(name, expr);
        expr
    }
}

#[doc(hidden)]
impl<'a> Parser<'a> {
    fn affine_inputs(&mut self) -> Result<Inputs<'a>> {
        let mut inputs = Inputs::default();
        let mut declare = |p: &mut Self, is_symbol| {
            if inputs.named.contains_key(p.token.text) {
                return Err(p.error(format!("redefinition of identifier '{}'", p.token.as_str())));
            }
            Ok(inputs.add(p.expect_kind(TokenKind::Word, "a bare identifier")?.text, is_symbol))
        };
        self.list("(", ")", |p| declare(p, false))?;
        if self.at("[") {
            self.list("[", "]", |p| declare(p, true))?;
        }
        Ok(inputs)
    }

    /// `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self) -> Result<AffineMap> {
        let mut inputs = self.affine_inputs()?;
        self.expect("->")?;
        let results = self.list("(", ")", |p| p.affine_sum(&mut inputs))?;
        Ok(AffineMap::new(inputs.dims, inputs.symbols, &results))
    }

    /// `(d0)[s0] : (d0 >= s0)`.
    pub fn integer_set(&mut self) -> Result<IntegerSet> {
        let mut inputs = self.affine_inputs()?;
        self.expect(":")?;
        let mut constraints = self.list("(", ")", |p| {
            let lhs = p.affine_sum(&mut inputs)?;
            let Some(relation) = [">", "<", "="].into_iter().find(|relation| p.eat(relation)).filter(|_| p.eat("="))
            else {
                return Err(p.error("expected '==', '>=' or '<=' in an affine constraint"));
            };
            let rhs = p.affine_sum(&mut inputs)?;
            Ok((if relation == "<" { rhs - lhs } else { lhs - rhs }, relation == "="))
        })?;
        if constraints.is_empty() {
            constraints.push((0.into(), true));
        }
        let (exprs, equalities): (Vec<_>, Vec<_>) = constraints.into_iter().unzip();
        Ok(IntegerSet::new(AffineMap::new(inputs.dims, inputs.symbols, &exprs), &equalities))
    }

    /// `[%i + 1, symbol(%n)]`: a map, and its operands with the dimensions first.
    pub fn affine_map_of_values(&mut self, open: &str, close: &str) -> Result<(AffineMap, Vec<Unresolved>)> {
        self.affine_over_values(|p, inputs| p.list(open, close, |p| p.affine_sum(inputs)))
    }

    /// `%i + symbol(%n)`, as a map with one result.
    pub fn affine_expr_of_values(&mut self) -> Result<(AffineMap, Vec<Unresolved>)> {
        self.affine_over_values(|p, inputs| Ok(vec![p.affine_sum(inputs)?]))
    }

    fn affine_over_values(
        &mut self,
        results: impl FnOnce(&mut Self, &mut Inputs<'a>) -> Result<Vec<AffineExpr>>,
    ) -> Result<(AffineMap, Vec<Unresolved>)> {
        let mut inputs = Inputs { values: Some(Default::default()), ..Inputs::default() };
        let results = results(self, &mut inputs)?;
        Ok((AffineMap::new(inputs.dims, inputs.symbols, &results), inputs.values.unwrap_or_default().concat()))
    }

    fn affine_sum(&mut self, inputs: &mut Inputs<'a>) -> Result<AffineExpr> {
        let mut sum = self.affine_product(inputs)?;
        loop {
            let loc = self.loc();
            let Some(sign) = ["+", "-"].into_iter().find(|sign| self.eat(sign)) else { return Ok(sum) };
            let term = self.affine_product(inputs)?;
            sum = if sign == "+" { sum + term } else { sum - term };
            check_extent(sum.extent(), loc)?;
        }
    }

    fn affine_product(&mut self, inputs: &mut Inputs<'a>) -> Result<AffineExpr> {
        const OPERATORS: [(&str, AffineOp); 4] = [
            ("*", AffineOp::Mul),
            ("floordiv", AffineOp::FloorDiv),
            ("ceildiv", AffineOp::CeilDiv),
            ("mod", AffineOp::Mod),
        ];
        let mut product = self.affine_operand(inputs)?;
        loop {
            let loc = self.loc();
            let Some((name, op)) = OPERATORS.into_iter().find(|(name, _)| self.eat(name)) else { return Ok(product) };
            let factor = self.affine_operand(inputs)?;
            if !(factor.is_symbolic() || (op == AffineOp::Mul && product.is_symbolic())) {
                let which = if op == AffineOp::Mul { "one operand" } else { "the right operand" };
                return Err(Diagnostic::error(
                    loc,
                    format!("non-affine expression: {which} of '{name}' has to be either a constant or symbolic"),
                ));
            }
            product = AffineExpr::binary(op, product, factor);
            check_extent(product.extent(), loc)?;
        }
    }

    fn affine_operand(&mut self, inputs: &mut Inputs<'a>) -> Result<AffineExpr> {
        let kind = self.token.kind;
        match kind {
            TokenKind::Integer => self.integer().map(AffineExpr::constant),
            TokenKind::Percent => self.affine_value(inputs, false),
            TokenKind::Word if inputs.values.is_some() && self.eat("symbol") => {
                self.between("(", ")", |p| p.affine_value(inputs, true))
            }
            TokenKind::Word => {
                let expr = inputs
                    .named
                    .get(self.token.text)
                    .copied()
                    .ok_or_else(|| self.error("use of undeclared identifier"))?;
                self.advance();
                Ok(expr)
            }
            _ if self.at("(") => self.nested(|p| p.between("(", ")", |p| p.affine_sum(inputs))),
            // The least integer has no positive counterpart to negate.
            _ if self.at("-") && super::lex(self.text, self.token.end()).kind == TokenKind::Integer => {
                self.integer().map(AffineExpr::constant)
            }
            _ if self.eat("-") => Ok(-self.nested(|p| p.affine_operand(inputs))?),
            _ => Err(self.error("expected an affine expression")),
        }
    }

    fn affine_value(&mut self, inputs: &mut Inputs<'a>, is_symbol: bool) -> Result<AffineExpr> {
        let Some(values) = &mut inputs.values else { return Err(self.error("unexpected SSA identifier")) };
        let (start, value) = (self.token.start, self.operand()?);
        let name = &self.text[start..self.previous_end];
        if let Some(&known) = inputs.named.get(name) {
            return Ok(known);
        }
        values[usize::from(is_symbol)].push(value);
        Ok(inputs.add(name, is_symbol))
    }
}

//! Writing into a map the computations that give its operands.

use terrace_ir::{AffineExpr, AffineOp, Body, Value};

use super::application::{Inputs, input};
use super::{Application, Apply, DelinearizeIndex, follows_operands};

/// No step may leave a map with more nodes than this, since each step can double their number.
const MAX_SIZE: u32 = 512;

/// How many steps one composition takes. Ops that share operands can ask for exponentially many.
const MAX_STEPS: usize = 128;

/// A map whose inputs only grow. Those that a step has replaced stay, unused, until the end.
struct Composition {
    results: Vec<AffineExpr>,
    inputs: Inputs,
    replaced: Vec<AffineExpr>,
}

impl Application {
    /// With the `affine.apply` ops behind its operands written into the map, in canonical form and simplified.
    #[must_use]
    pub fn composed(self, ir: &Body) -> Application {
        let mut inputs = Inputs::default();
        let mut composition = Composition { results: inputs.append(&self), inputs, replaced: Vec::new() };
        let steps = (0..MAX_STEPS).take_while(|_| composition.step(ir)).count();
        let Application { map, operands } = if steps == 0 { self } else { composition.finish() }.canonical(ir);
        Application { map: map.simplified(), operands }
    }

    pub(super) fn uses_apply(&self, ir: &Body) -> bool {
        self.operands.iter().any(|&operand| ir.producer::<Apply>(operand).is_some())
    }
}

impl Composition {
    fn live_inputs(&self) -> impl Iterator<Item = (AffineExpr, Value)> {
        let dims = (0..).map(AffineExpr::dim).zip(self.inputs.dims.iter().copied());
        let symbols = (0..).map(AffineExpr::symbol).zip(self.inputs.symbols.iter().copied());
        dims.chain(symbols).filter(|(expr, _)| !self.replaced.contains(expr))
    }

    /// Replaces the first input that can be replaced, and returns whether there was one.
    fn step(&mut self, ir: &Body) -> bool {
        let candidates: Vec<_> = self.live_inputs().collect();
        candidates.into_iter().any(|(expr, value)| {
            self.inline_apply(ir, expr, value).or_else(|| self.undo_delinearization(ir, value)).is_some()
        })
    }

    fn inline_apply(&mut self, ir: &Body, expr: AffineExpr, value: Value) -> Option<()> {
        let Apply(op) = ir.producer(value).filter(|Apply(op): &Apply| follows_operands(ir, op.id))?;
        let largest = self.results.iter().map(|result| result.size()).max().unwrap_or(0);
        if largest.saturating_add(op.map.results()[0].size()) > MAX_SIZE {
            return None;
        }
        let inner = Application::new(op.map, &op.inputs).canonical(ir);
        let definition = inner.map.results()[0].shifted(self.inputs.dims.len(), self.inputs.symbols.len());
        let inline = |result: &AffineExpr| result.replace(&mut |part| (part == expr).then_some(definition));
        let results: Vec<_> = self.results.iter().map(inline).collect();
        if results.iter().any(|result| result.size() > MAX_SIZE) {
            return None;
        }
        self.results = results;
        self.inputs.append(&inner);
        self.replaced.push(expr);
        Some(())
    }

    /// Where a sum puts all results of an `affine.delinearize_index` together again, uses its operand instead.
    fn undo_delinearization(&mut self, ir: &Body, last: Value) -> Option<()> {
        let op = ir.producer::<DelinearizeIndex>(last)?;
        if !op.dynamic_basis.is_empty() || op.indices.last() != Some(&last) || !follows_operands(ir, op.id) {
            return None;
        }
        let input_for = |&index: &Value| Some(self.live_inputs().filter(|live| live.1 == index).last()?.0);
        let parts: Vec<_> = op.indices.iter().map(input_for).collect::<Option<_>>()?;
        let (mut stride, mut sizes, mut terms) = (Some(1), op.static_basis.iter().rev(), Vec::new());
        for &part in parts.iter().rev() {
            terms.push(part * stride?);
            stride = sizes.next().and_then(|size| size.checked_mul(stride?));
        }
        let is_symbol = parts.iter().any(|part| part.is_symbolic());
        let whole = input(if is_symbol { self.inputs.symbols.len() } else { self.inputs.dims.len() }, is_symbol);
        let results: Vec<_> = self.results.iter().map(|&result| replace_sum(result, &terms, whole)).collect();
        if results == self.results {
            return None;
        }
        self.inputs.push(op.linear, is_symbol);
        self.replaced.extend(parts.into_iter().filter(|&part| !results.iter().any(|result| result.contains(part))));
        self.results = results;
        Some(())
    }

    fn finish(self) -> Application {
        let Application { map, operands } = self.inputs.with_results(&self.results);
        let exprs: Vec<_> = map.input_exprs().collect();
        Application::rebind(map, |inputs, position| match exprs[position] {
            expr if self.replaced.contains(&expr) => 0.into(),
            expr => inputs.push(operands[position], expr.is_symbolic()),
        })
    }
}

/// In each sum that has all of `terms`, puts `whole` for them.
fn replace_sum(expr: AffineExpr, terms: &[AffineExpr], whole: AffineExpr) -> AffineExpr {
    expr.replace(&mut |part| {
        part.as_binary(AffineOp::Add)?;
        let mut others = part.summands();
        for term in terms {
            others.remove(others.iter().rposition(|other| other == term)?);
        }
        Some(others.into_iter().fold(whole, |sum, other| sum + other))
    })
}

//! Simplifying a map by what the loops around it say of their induction variables.

use terrace_ir::AffineOp::{Add, CeilDiv, FloorDiv, Mod};
use terrace_ir::{AffineExpr, AffineKind, AffineMap, AffineOp, Body};

use super::roles::loop_counted_by;
use super::{Application, Extremum};

/// The least and the greatest value, where known.
type Range = [Option<i64>; 2];

/// What is known of one input.
#[derive(Clone, Copy)]
struct Counter {
    range: Range,
    /// The loop's own bound, which a step may keep the counter well below.
    end: Option<i64>,
    divisor: i64,
}

struct Facts {
    map: AffineMap,
    inputs: Vec<Counter>,
}

impl Facts {
    fn of(application: &Application, ir: &Body) -> Facts {
        let counter = |&operand| {
            let Some(op) = loop_counted_by(ir, operand).filter(|op| op.step > 0) else {
                return Counter { range: [None; 2], end: None, divisor: 1 };
            };
            let (first, end) = (op.lower_map.as_constant(), op.upper_map.as_constant());
            let last = || {
                let before_end = end?.checked_sub(1)?;
                first.map_or(Some(before_end), |first| before_end.checked_sub(before_end.checked_sub(first)? % op.step))
            };
            let starts = op.lower_map.results().iter();
            Counter {
                range: [first, last()],
                end,
                divisor: starts.fold(op.step, |common, start| start.common_divisor(common)),
            }
        };
        Facts { map: application.map, inputs: application.operands.iter().map(counter).collect() }
    }

    fn range(&self, expr: AffineExpr) -> Range {
        match expr.kind() {
            AffineKind::Binary(op @ (FloorDiv | CeilDiv | Mod), lhs, rhs) => {
                let Some(divisor @ 1..) = rhs.as_constant() else { return [None; 2] };
                let dividend = self.range(lhs);
                let divided = |op: AffineOp| dividend.map(|bound| op.apply(bound?, divisor));
                let wraps = op == Mod && single(divided(FloorDiv)).is_none();
                if wraps { [Some(0), Some(divisor - 1)] } else { divided(op) }
            }
            _ => {
                let coefficients = expr.coefficients(self.map.dims(), self.map.symbols());
                [0, 1].map(|side| {
                    let (&constant, factors) = coefficients.as_ref()?.split_last()?;
                    let mut terms = factors.iter().zip(&self.inputs).filter(|&(&factor, _)| factor != 0);
                    terms.try_fold(constant, |sum, (&factor, input)| {
                        sum.checked_add(input.range[if factor > 0 { side } else { 1 - side }]?.checked_mul(factor)?)
                    })
                })
            }
        }
    }

    fn divisor(&self, expr: AffineExpr) -> i64 {
        expr.as_dim().map_or(expr.largest_known_divisor(), |dim| self.inputs[dim].divisor)
    }

    /// Whether `expr` is a constant or a counter that lies in `0..limit`.
    fn is_below(&self, expr: AffineExpr, limit: i64) -> bool {
        match expr.as_dim().map(|dim| self.inputs[dim]) {
            Some(Counter { range: [Some(first), _], end: Some(end), .. }) => first >= 0 && end <= limit,
            _ => expr.as_constant().is_some_and(|value| (0..limit).contains(&value)),
        }
    }

    fn simplify(&self, expr: AffineExpr) -> AffineExpr {
        let AffineKind::Binary(op, lhs, rhs) = expr.kind() else { return expr };
        let expr = AffineExpr::binary(op, self.simplify(lhs), self.simplify(rhs));
        let divide = |op| self.divide(op, expr.with_constant(op).filter(|&(_, divisor)| divisor > 0)?);
        [FloorDiv, CeilDiv, Mod].into_iter().find_map(divide).unwrap_or(expr)
    }

    fn divide(&self, op: AffineOp, (dividend, divisor): (AffineExpr, i64)) -> Option<AffineExpr> {
        let rounding = if op == Mod { FloorDiv } else { op };
        match single(self.range(dividend).map(|bound| rounding.apply(bound?, divisor))) {
            Some(quotient) if op != Mod => return Some(quotient.into()),
            Some(0) => return Some(dividend),
            _ => {}
        }
        // In `multiple + rest`, the rest may be too small to reach the next multiple.
        let splits = dividend.as_binary(Add).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let mut splits = splits.map(|(multiple, rest)| (multiple, rest, self.divisor(multiple)));
        match (op, splits.find(|&(_, rest, step)| self.is_below(rest, step))) {
            (FloorDiv, Some((multiple, _, step))) => {
                (step > 0 && divisor % step == 0).then(|| multiple.floor_div(divisor))
            }
            (Mod, Some((_, rest, step))) => (step % divisor == 0).then(|| rest % divisor),
            (FloorDiv, None) => self.is_below(dividend, divisor).then(|| 0.into()),
            (Mod, None) => (self.divisor(dividend) % divisor == 0).then(|| 0.into()),
            _ => None,
        }
    }
}

/// The only value in `range`.
fn single([least, greatest]: Range) -> Option<i64> {
    least.filter(|_| least == greatest)
}

impl Application {
    /// Without the divisions and remainders whose outcome the ranges of its operands decide.
    #[must_use]
    pub(super) fn without_needless_divisions(self, ir: &Body) -> Application {
        let facts = Facts::of(&self, ir);
        Application { map: self.map.map_results(|result| facts.simplify(result)), ..self }
    }

    /// Without the results that another always matches or beats as the `extremum`.
    #[must_use]
    pub(super) fn without_losers(self, ir: &Body, extremum: Extremum) -> Application {
        if self.operands.is_empty() {
            return self;
        }
        let (facts, results) = (Facts::of(&self, ir), self.map.results());
        let ranges: Vec<Range> = results.iter().map(|&result| facts.range(result)).collect();
        let beats = |winner: usize, loser: usize| {
            let (low, high) = if extremum == Extremum::Min { (winner, loser) } else { (loser, winner) };
            let are_same = single(ranges[low]).is_some() && ranges[low] == ranges[high];
            let is_ordered = ranges[low][1].zip(ranges[high][0]).is_some_and(|(low, high)| low <= high);
            winner != loser && is_ordered && !(are_same && loser < winner)
        };
        let kept: Vec<_> = (0..results.len())
            .filter(|&index| !(0..results.len()).any(|other| beats(other, index)))
            .map(|index| single(ranges[index]).map_or(results[index], AffineExpr::constant))
            .collect();
        // The ranges of a loop that never runs are empty, and then results may beat each other.
        if kept.is_empty() { self } else { Application { map: self.map.with_results(&kept), ..self } }
    }
}

//! Loops over a range: by steps, by blocks, and by strips that narrow towards its end.

use terrace_ir::{Builder, Value, Values};

use super::{Arithmetic, Flag, Formula};
use crate::mixed::Mixed;
use crate::scf;

/// The values of an induction variable from `start` up to, but not including, `end`.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Mixed,
    pub end: Mixed,
}

impl Span {
    pub fn up_to(end: Mixed) -> Span {
        Span { start: Mixed::ZERO, end }
    }

    pub fn length(self) -> Formula {
        self.end - self.start
    }

    /// Cuts the span after its last whole strip of `width`, or at its start if `is_allowed` does not hold.
    pub fn split(self, b: &mut Builder<'_>, width: i64, is_allowed: Flag) -> [Span; 2] {
        let cut = is_allowed.choose(b, self.start + self.length().round_down(width), self.start);
        [Span { end: cut, ..self }, Span { start: cut, ..self }]
    }
}

/// An `scf.for` with carried values. If its trip count is known to be 0 or 1, no loop is built.
pub fn for_carrying(
    b: &mut Builder<'_>,
    span: Span,
    step: impl Into<Formula>,
    initial: &[Value],
    body: impl FnOnce(&mut Builder<'_>, Mixed, &[Value]) -> Values,
) -> Values {
    let step = step.into().build(b);
    let length = span.end.as_static().zip(span.start.as_static()).map(|(end, start)| end.wrapping_sub(start));
    if span.start == span.end || length.is_some_and(|length| length <= 0) {
        return initial.into();
    }
    if length.zip(step.as_static()).is_some_and(|(length, step)| length <= step) {
        return body(b, span.start, initial);
    }
    let bounds = [span.start, span.end, step].map(|bound| bound.to_value(b));
    let iteration = |b: &mut Builder<'_>, iv, carried: &[Value]| body(b, Mixed::Dynamic(iv), carried);
    Values::from_slice(&scf::build_for(b, bounds, initial, iteration).results)
}

/// As [`for_carrying`], with no carried values.
pub fn for_each(b: &mut Builder<'_>, span: Span, step: impl Into<Formula>, body: impl FnOnce(&mut Builder<'_>, Mixed)) {
    for_carrying(b, span, step, &[], |b, iv, _| {
        body(b, iv);
        Values::new()
    });
}

/// A loop over blocks of `size`, of which the last may be shorter.
pub fn for_each_block(b: &mut Builder<'_>, span: Span, size: Mixed, body: impl FnOnce(&mut Builder<'_>, Span)) {
    for_each(b, span, size, |b, start| {
        let end = (start + size).min(span.end).build(b);
        body(b, Span { start, end });
    });
}

/// A loop for each of `widths` and a last for 1, each over as many whole strips as fit in what is left.
///
/// If `may_be_wide` does not hold, the last loop runs all the iterations. `body` gets a strip's start and width.
pub fn strip_mine(
    b: &mut Builder<'_>,
    mut span: Span,
    widths: &[i64],
    may_be_wide: Flag,
    initial: &[Value],
    body: impl Fn(&mut Builder<'_>, Mixed, i64, &[Value]) -> Values,
) -> Values {
    let (mut carried, mut previous) = (Values::from_slice(initial), None);
    for &width in widths {
        if width > 1 && previous != Some(width) {
            previous = Some(width);
            let [whole, rest] = span.split(b, width, may_be_wide);
            carried = for_carrying(b, whole, width, &carried, |b, start, carried| body(b, start, width, carried));
            span = rest;
        }
    }
    for_carrying(b, span, 1, &carried, |b, start, carried| body(b, start, 1, carried))
}

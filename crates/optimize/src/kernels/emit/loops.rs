//! Loops over a range: by steps, by blocks, and by strips that narrow towards its end.

use terrace_dialects::scf;
use terrace_ir::{Builder, Value, Values};

use super::{Arithmetic, Flag, Formula, Number};

/// The counters from `start` up to, but not including, `end`.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Number,
    pub end: Number,
}

impl Span {
    pub fn up_to(end: Number) -> Span {
        Span { start: Number::ZERO, end }
    }

    pub fn length(self) -> Formula {
        self.end - self.start
    }

    /// Cuts it after the last whole strip of `width`, or at its start unless it `is_allowed` to have any.
    pub fn split(self, b: &mut Builder<'_>, width: i64, is_allowed: Flag) -> [Span; 2] {
        let cut = is_allowed.choose(b, self.start + self.length().round_down(width), self.start);
        [Span { end: cut, ..self }, Span { start: cut, ..self }]
    }
}

/// A loop that hands values from each turn to the next. One that is known to have no second turn is not built.
pub fn carry(
    b: &mut Builder<'_>,
    span: Span,
    step: impl Into<Formula>,
    initial: &[Value],
    body: impl FnOnce(&mut Builder<'_>, Number, &[Value]) -> Values,
) -> Values {
    let step = step.into().build(b);
    let length = span.end.known().zip(span.start.known()).map(|(end, start)| end.wrapping_sub(start));
    if span.start == span.end || length.is_some_and(|length| length <= 0) {
        return initial.into();
    }
    if length.zip(step.known()).is_some_and(|(length, step)| length <= step) {
        return body(b, span.start, initial);
    }
    let bounds = [span.start, span.end, step].map(|bound| bound.value(b));
    let turn = |b: &mut Builder<'_>, counter, carried: &[Value]| body(b, Number::Dynamic(counter), carried);
    Values::from_slice(&scf::build_for(b, bounds, initial, turn).results)
}

pub fn each(b: &mut Builder<'_>, span: Span, step: impl Into<Formula>, body: impl FnOnce(&mut Builder<'_>, Number)) {
    carry(b, span, step, &[], |b, counter, _| {
        body(b, counter);
        Values::new()
    });
}

/// A loop over blocks of `size`, of which the last may be shorter.
pub fn each_block(b: &mut Builder<'_>, span: Span, size: Number, body: impl FnOnce(&mut Builder<'_>, Span)) {
    each(b, span, size, |b, start| {
        let end = (start + size).min(span.end).build(b);
        body(b, Span { start, end });
    });
}

/// A loop for each of `widths` and a last for 1, each over as many whole strips as fit in what is left.
///
/// Unless the strips `may_be_wide`, the last does it all. `body` gets a strip's start and width.
pub fn strips(
    b: &mut Builder<'_>,
    mut span: Span,
    widths: &[i64],
    may_be_wide: Flag,
    initial: &[Value],
    body: impl Fn(&mut Builder<'_>, Number, i64, &[Value]) -> Values,
) -> Values {
    let (mut carried, mut previous) = (Values::from_slice(initial), None);
    for &width in widths {
        if width > 1 && previous.replace(width) != Some(width) {
            let [whole, rest] = span.split(b, width, may_be_wide);
            carried = carry(b, whole, width, &carried, |b, start, carried| body(b, start, width, carried));
            span = rest;
        }
    }
    carry(b, span, 1, &carried, |b, start, carried| body(b, start, 1, carried))
}

//! How often a counting loop runs.

use terrace_ir::{Body, Int, Value};

use crate::arith::{AddI, Overflow};
use crate::mixed::Mixed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trips {
    Zero,
    One,
    Many,
}

fn constant(ir: &Body, bound: Mixed) -> Option<Int> {
    match bound {
        Mixed::Static(number) => Some(Int::new(64, number)),
        Mixed::Dynamic(value) => ir.constant_int(value),
    }
}

/// The `n` of an `upper` that is `lower + n`, and does not wrap.
fn offset(ir: &Body, lower: Value, upper: Value, signed: bool) -> Option<Int> {
    let no_wrap = if signed { Overflow::NSW } else { Overflow::NUW };
    let sum = ir.producer::<AddI>(upper).filter(|sum| sum.lhs == lower && sum.overflow.contains(no_wrap))?;
    ir.constant_int(sum.rhs)
}

/// How often a loop with these bounds and this step runs, if that is known.
pub(super) fn trips(ir: &Body, [lower, upper, step]: [Mixed; 3], signed: bool) -> Option<Trips> {
    if matches!((lower, upper), (Mixed::Static(_), Mixed::Dynamic(_)) | (Mixed::Dynamic(_), Mixed::Static(_))) {
        return None;
    }
    let step = constant(ir, step);
    // A step that is not positive has no meaning, and upstream removes such a loop.
    if lower == upper || step.as_ref().is_some_and(|step| step.is_zero() || (signed && step.is_negative())) {
        return Some(Trips::Zero);
    }
    let (start, end) = match (lower, upper) {
        (Mixed::Dynamic(lower), Mixed::Dynamic(upper)) if ir.constant(lower).is_none() => {
            offset(ir, lower, upper, signed).map(|offset| (Int::new(offset.width(), 0), offset))?
        }
        _ => (constant(ir, lower)?, constant(ir, upper)?),
    };
    if end.compare(&start, signed).is_le() {
        return Some(Trips::Zero);
    }
    // The distance is positive, but may need the sign bit.
    Some(if end.sub(&start).compare(&step?, false).is_le() { Trips::One } else { Trips::Many })
}

/// Whether a loop with these bounds and this step is known to run at least once.
pub(super) fn is_entered(ir: &Body, range: [Mixed; 3], signed: bool) -> bool {
    matches!(trips(ir, range, signed), Some(Trips::One | Trips::Many))
}

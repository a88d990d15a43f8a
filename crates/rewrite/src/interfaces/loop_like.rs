//! Ops whose regions run repeatedly.

use terrace_ir::{AffineMap, Body, Definition, Field, Int, Op, Value, Values};

/// Offered by a loop. Write `LoopLike { ..., ..LoopLike::OPAQUE }`.
///
/// Invariant ops are hoisted out of any op that offers it.
pub struct LoopLike {
    /// How many induction variables the loop has. They are the first arguments of its first region.
    pub rank: fn(&Body, Op) -> usize,
    /// The range of the induction variable at the given position, if it is known.
    pub bounds: fn(&Body, Op, usize) -> Option<LoopBounds>,
    /// The operands that start the loop-carried values or the reductions. They are the op's last.
    pub inits: Option<Field>,
    /// Whether the iterations may run in any order, or at once.
    pub is_parallel: fn(&Body, Op) -> bool,
    /// Whether the first region is known to run at least once.
    pub is_entered: fn(&Body, Op) -> bool,
}

/// The range of one induction variable.
#[derive(Clone)]
pub struct LoopBounds {
    /// The first value.
    pub lower: Bound,
    /// The value at which the loop ends.
    pub upper: Bound,
    /// What each iteration adds.
    pub step: Bound,
    /// How the induction variable is compared with `upper`.
    pub comparison: Comparison,
}

/// A bound or a step of a loop.
#[derive(Clone)]
pub enum Bound {
    /// A number that the op holds.
    Constant(i64),
    /// An operand.
    Value(Value),
    /// The greatest result of a map for a lower bound, and the least for an upper, with the map's inputs.
    #[doc(hidden)]
    Map(AffineMap, Values),
}

/// The test that continues a loop.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Comparison {
    /// The step is positive, and the induction variable is less than the upper bound, as signed numbers.
    Signed,
    /// As `Signed`, for unsigned numbers.
    Unsigned,
    /// The step has either sign, and the induction variable has not passed the upper bound, as in Fortran.
    Inclusive,
}

impl Bound {
    /// The bound's value, if it is a constant.
    pub fn constant(&self, ir: &Body) -> Option<Int> {
        match self {
            Bound::Constant(number) => Some(Int::new(64, *number)),
            Bound::Value(value) => ir.constant_int(*value),
            Bound::Map(map, _) => Some(Int::new(64, map.as_constant()?)),
        }
    }
}

impl LoopBounds {
    /// Whether the bounds are constants that admit an iteration.
    pub fn is_known_nonempty(&self, ir: &Body) -> bool {
        let (Some(lower), Some(upper)) = (self.lower.constant(ir), self.upper.constant(ir)) else { return false };
        // A number that the op holds has 64 bits, whatever the width of an operand is.
        if lower.width() != upper.width() {
            return false;
        }
        let order = lower.compare(&upper, self.comparison != Comparison::Unsigned);
        if self.comparison != Comparison::Inclusive {
            return order.is_lt();
        }
        match self.step.constant(ir) {
            Some(step) if step.is_negative() => order.is_ge(),
            Some(step) => !step.is_zero() && order.is_le(),
            None => false,
        }
    }
}

impl LoopLike {
    /// A sequential loop with no induction variable and no carried values, which may not run at all.
    pub const OPAQUE: LoopLike = LoopLike {
        rank: |_, _| 0,
        bounds: |_, _, _| None,
        inits: None,
        is_parallel: |_, _| false,
        is_entered: |_, _| false,
    };

    /// What `op` offers.
    #[inline]
    pub fn of(ir: &Body, op: Op) -> Option<&'static LoopLike> {
        if ir.regions(op).is_empty() { None } else { ir.kind(op).interface() }
    }

    /// Whether `op` is a loop whose iterations may run at once.
    pub fn is_parallel_loop(ir: &Body, op: Op) -> bool {
        LoopLike::of(ir, op).is_some_and(|looping| (looping.is_parallel)(ir, op))
    }

    /// The initial values of what `op` carries or reduces. There are none if `op` is no loop.
    pub fn inits_of(ir: &Body, op: Op) -> &[Value] {
        LoopLike::of(ir, op).and_then(|looping| looping.inits).map_or(&[], |inits| ir.field_values(op, inits))
    }

    /// The range of the induction variable of `op` at `position`, if it has one that is known.
    pub fn bounds_of(ir: &Body, op: Op, position: usize) -> Option<LoopBounds> {
        let looping = LoopLike::of(ir, op)?;
        if position < (looping.rank)(ir, op) { (looping.bounds)(ir, op, position) } else { None }
    }

    /// The loop whose induction variable `value` is, and the position of `value` among those.
    pub fn of_induction_variable(ir: &Body, value: Value) -> Option<(Op, usize)> {
        let Definition::Argument(block, position) = ir.definition(value) else { return None };
        let owner = ir.block_owner(block)?;
        let rank = (LoopLike::of(ir, owner)?.rank)(ir, owner);
        (position < rank && ir.entry(ir.regions(owner)[0]) == Some(block)).then_some((owner, position))
    }
}

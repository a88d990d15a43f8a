//! Ops that pass control, and values, to their regions.

use terrace_ir::{Body, Op};

/// Offered by an op that runs its regions in a known way, so that values can be followed into them and out again.
/// That is all that bufferization needs of the op.
///
/// Each region ends with an op that has the trait `ReturnLike`. A loop offers [`LoopLike`](crate::LoopLike) too.
#[derive(Clone, Copy)]
pub struct RegionBranch {
    /// How the op runs its regions.
    pub structure: Structure,
    /// How many of its first operands the op has branched on before any region runs. None of them is poison there.
    pub tested_operands: usize,
}

/// How an op runs its regions, and where the values go that it takes and that they yield.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Structure {
    /// The op's last operands become the last arguments of its body. The last values that the body yields become
    /// those arguments in the next iteration, and in the end the op's last results.
    For,
    /// As `For`, but the body yields nothing: it updates its arguments in parallel.
    Forall,
    /// The operands go to the first region. Its terminator takes a condition, and then the values that go to the
    /// second region or to the results. The second region yields to the first.
    While,
    /// The op runs at most one of its regions, once, and gives what that region yields.
    Choice,
}

impl RegionBranch {
    /// For an op that is not known to branch on any operand.
    pub const fn new(structure: Structure) -> RegionBranch {
        RegionBranch { structure, tested_operands: 0 }
    }

    /// For an op whose first operand chooses the region.
    pub const CONDITIONAL: RegionBranch = RegionBranch { structure: Structure::Choice, tested_operands: 1 };

    /// What `op` offers.
    #[inline]
    pub fn of(ir: &Body, op: Op) -> Option<&'static RegionBranch> {
        if ir.regions(op).is_empty() { None } else { ir.kind(op).interface() }
    }

    /// Whether `op` chooses among its regions, rather than always run the only one.
    pub fn is_conditional(ir: &Body, op: Op) -> bool {
        RegionBranch::of(ir, op).is_some_and(|branch| {
            branch.structure == Structure::Choice && (branch.tested_operands > 0 || ir.regions(op).len() > 1)
        })
    }
}

//! Lowering the `vector` dialect: patterns break ops down into simpler ones, which then convert to the llvm dialect.

mod contraction;
mod general_access;
mod general_transfer;
mod legalize;
mod masks;
mod multi_reduction;
mod pass;
mod rows;
mod shapes;
mod signs;
mod slices;
mod to_llvm;
mod to_scf;
mod transfer;
mod transposes;

use terrace_dialects::vector::{BEFORE_LOWERING, DIALECT, EMPTY_MASKS};
use terrace_dialects::{arith, ub};
use terrace_ir::{Body, Builder, Scope, Type, Value, limits};
use terrace_rewrite::{Greedy, PassInfo, Pattern, PatternSet};

pub use to_llvm::TO_LLVM;

pub const PASSES: &[&PassInfo] = &[&pass::PASS, &pass::MASK_PASS, &pass::MULTI_REDUCTION_PASS, &to_scf::PASS];

/// Applied greedily, these leave what [`TO_LLVM`] converts, and ops of arith, memref and ub.
pub const PROGRESSIVE: &[&[Pattern]] = &[
    BEFORE_LOWERING,
    contraction::PATTERNS,
    masks::PATTERNS,
    rows::PATTERNS,
    shapes::PATTERNS,
    slices::PATTERNS,
    transfer::PATTERNS,
];

/// Breaks down every vector op that it can, also those that upstream needs other passes for.
pub struct Unrolling(PatternSet);

impl Default for Unrolling {
    fn default() -> Unrolling {
        let others = [
            EMPTY_MASKS,
            general_transfer::UNWRAP_MASKS,
            general_transfer::PATTERNS,
            general_access::PATTERNS,
            multi_reduction::INNER_REDUCTION,
            multi_reduction::INNER_PARALLEL,
            legalize::PATTERNS,
        ];
        Unrolling(PatternSet::new(&[&[contraction::TO_DOT_PRODUCTS], PROGRESSIVE, &others].concat()))
    }
}

impl Unrolling {
    /// Leaves a body with no vector op as it is.
    pub fn apply(&self, ir: &mut Body, scope: Scope<'_>) {
        if ir.may_use(DIALECT.name) && ir.unordered_ops().any(|op| *ir.kind(op).dialect() == DIALECT) {
            Greedy::default().apply(ir, scope, &self.0);
        }
    }
}

/// Whether an op may be made for each position in `shape`.
fn is_unrollable(shape: &[i64]) -> bool {
    shape
        .iter()
        .try_fold(1_i64, |count, &size| count.checked_mul(size))
        .is_some_and(|count| count <= limits::UNROLLED_VECTOR_ROWS)
}

/// The size of the first dimension of a vector, if an op may be made for each position in it.
fn leading_size(ty: Type) -> Option<i64> {
    let ty = ty.as_vector().filter(|ty| ty.scalable.first() == Some(&false))?;
    is_unrollable(&ty.shape[..(ty.rank() - 1).max(1)]).then_some(ty.shape[0])
}

/// A vector to fill in: zeros, or poison if its elements are not numbers.
fn zeros(b: &mut Builder<'_>, ty: Type) -> Value {
    if ty.element_or_self().is_scalar() { arith::number(b, ty, 0) } else { ub::poison(b, ty) }
}

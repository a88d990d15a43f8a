//! Finding a product of matrices in a nest, whatever its op is called.

use terrace_dialects::arith;
use terrace_dialects::build::{Flag, Formula};
use terrace_dialects::vector::CombiningKind;
use terrace_ir::{Body, Builder, Value};

use crate::kernels::array::AccessPattern;
use crate::kernels::combiner::Combiner;
use crate::kernels::evaluator::backward_slice;
use crate::kernels::group::Access;
use crate::kernels::nest::Nest;
use crate::kernels::suitability::body_ops;

/// Packing does not pay where a factor is used fewer times than this.
const LEAST_EXTENT: i64 = 8;

/// Packing does not pay for this many multiplications or fewer, whose operands are all in the first cache anyway.
const MOST_UNPACKED_WORK: i64 = 32 * 32 * 32;

/// Plain loops do this many multiplications in the time that it takes to allocate the panels and do one tile.
const MOST_WORK_FOR_LOOPS: i64 = 6 * 6 * 6;

/// One of the two matrices of a product.
pub struct Factor {
    pub access: Access,
    /// What the body makes of an element before it multiplies, as by widening it or taking off a zero point.
    pub value: Value,
    /// The parallel loop that moves through this factor and not through the other.
    pub along: usize,
}

/// `output[m, n] += left[m, k] * right[k, n]`, inside any other loops. `n` has the shorter stride in the output.
pub struct Contraction {
    pub(super) left: Factor,
    pub(super) right: Factor,
    /// The loop `k`.
    pub(super) depth: usize,
}

/// Sizes for which packing does not pay.
#[derive(Clone, Copy)]
pub enum Rival {
    /// Too few columns to fill a vector, as in a product with one column.
    FewColumns,
    /// Few rows, or few multiplications in all.
    Small,
}

impl Contraction {
    /// The product that `nest` computes, if it is one that gains by packing. The bodies must be able to work on vectors.
    pub fn of(ir: &Body, nest: &Nest<'_>) -> Option<Contraction> {
        let anchor = &nest.group.anchor;
        let [Combiner { kind: CombiningKind::Add, term }] = Combiner::all_of(ir, &anchor.op)?[..] else { return None };
        let product = ir.def_op(term).filter(|&op| ir.is::<arith::MulF>(op) || ir.is::<arith::MulI>(op))?;
        let source = |value| {
            let used = backward_slice(ir, anchor, &[value]).1;
            let arguments = ir.entry_args(anchor.op.body).iter().zip(&anchor.accesses);
            let mut sources =
                arguments.filter(|(argument, _)| used.contains(argument)).filter_map(|(_, &access)| access);
            match (sources.next(), sources.next()) {
                (Some(only), None) if only.map.as_projected_permutation().is_some() => Some(only),
                _ => None,
            }
        };
        let values = [ir.operands(product)[0], ir.operands(product)[1]];
        let accesses = [source(values[0])?, source(values[1])?];
        let moves = |side: usize, along| nest.array(accesses[side]).pattern(along) != AccessPattern::Invariant;
        let is_long = |along: usize| nest.extents[along].may_reach(LEAST_EXTENT);

        let factor = |side: usize| {
            let is_own = |&along: &usize| moves(side, along) && !moves(1 - side, along) && is_long(along);
            let along = nest.parallel_loops().into_iter().rfind(is_own)?;
            Some(Factor { access: accesses[side], value: values[side], along })
        };
        let mut factors = [factor(0)?, factor(1)?];
        factors.sort_by_key(|factor| nest.output().likely_strides[factor.along].unsigned_abs());
        let shared = nest.reduction_loops().into_iter().filter(|&along| moves(0, along) && moves(1, along));
        let depth = shared.filter(|&along| is_long(along)).max_by_key(|&along| nest.likely_extent(along))?;
        // The other reductions run outside that one.
        if nest.keeps_order() && nest.reduction_loops().last() != Some(&depth) {
            return None;
        }

        let [right, left] = factors;
        let work = [left.along, right.along, depth].map(|along| nest.likely_extent(along));
        let is_large = work.into_iter().fold(1, i64::saturating_mul) > MOST_UNPACKED_WORK;
        let is_plain = !nest.reads_ivs
            && nest.group.producers.is_empty()
            && body_ops(ir, &anchor.op).all(|op| ir.is_effect_free(op));
        (is_large && is_plain).then_some(Contraction { left, right, depth })
    }

    /// The loops for the vectors of a direct kernel, each with the dynamic sizes for which that is faster than packing.
    pub fn rivals(&self, nest: &Nest<'_>) -> Vec<(usize, Rival)> {
        let is_dynamic = |along: usize| nest.extents[along].as_static().is_none();
        let mut rivals = Vec::new();
        if is_dynamic(self.right.along) {
            rivals.push((self.depth, Rival::FewColumns));
        }
        if [self.left.along, self.right.along, self.depth].into_iter().any(is_dynamic) {
            rivals.push((self.right.along, Rival::Small));
        }
        rivals
    }

    /// Whether the sizes at run time are those of `rival`.
    pub fn suits(&self, b: &mut Builder<'_>, nest: &Nest<'_>, rival: Rival) -> Flag {
        let [rows, columns, depth] = [self.left.along, self.right.along, self.depth].map(|along| nest.extents[along]);
        match rival {
            Rival::FewColumns => Flag::less(b, columns, LEAST_EXTENT / 2),
            Rival::Small => {
                let has_few_rows = Flag::less(b, rows, LEAST_EXTENT / 2);
                Flag::at_most(b, rows * columns * depth, MOST_UNPACKED_WORK).or(b, has_few_rows)
            }
        }
    }

    /// Whether the dynamic sizes make packing faster than plain loops.
    pub fn fills_a_tile(&self, b: &mut Builder<'_>, nest: &Nest<'_>) -> Flag {
        let loops = [self.left.along, self.right.along, self.depth];
        Flag::all(b, loops, |b, along| Flag::at_most(b, LEAST_EXTENT, nest.extents[along]))
    }

    /// Whether the dynamic sizes make a kernel faster than plain loops.
    pub fn pays(&self, b: &mut Builder<'_>, nest: &Nest<'_>) -> Flag {
        let extents = [self.left.along, self.right.along, self.depth].map(|along| nest.extents[along]);
        Flag::less(b, MOST_WORK_FOR_LOOPS, Formula::product(extents))
    }
}

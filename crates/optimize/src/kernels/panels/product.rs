//! Finding the weights, the rows and the columns of a product or a convolution.

use std::cmp::Reverse;

use terrace_dialects::arith;
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector::CombiningKind;
use terrace_ir::Body;

use super::TermLoop;
use crate::kernels::array::AccessPattern;
use crate::kernels::combiner::Combiner;
use crate::kernels::evaluator::backward_slice;
use crate::kernels::group::Access;
use crate::kernels::nest::Nest;

/// Fewer columns than this waste most of a vector.
const LEAST_COLUMNS: i64 = 4;

/// A product with fewer multiplications is as fast with nothing packed.
const LEAST_WORK: i64 = 1 << 12;

/// The most weights, which keeps the arithmetic on their sizes far from overflow.
const MOST_WEIGHTS: i64 = 1 << 32;

/// `output[batch, rows, columns] += image[batch, rows, terms] * weights[batch, terms, columns]`.
pub struct Product {
    pub image: Access,
    pub weights: Access,
    /// The other parallel loops that move through the weights.
    pub batch: Vec<usize>,
    /// The parallel loops that move only through the image, outermost first.
    pub rows: Vec<usize>,
    /// The loop that vectors run along, which moves only through the weights.
    pub columns: usize,
    /// The loops of the reduction, in the order in which they run.
    pub terms: Vec<usize>,
}

impl Product {
    /// The product that `nest` computes, if the loops through its weights have static sizes.
    pub fn of(ir: &Body, nest: &Nest<'_>) -> Option<Product> {
        let anchor = &nest.group.anchor;
        let [Combiner { kind: CombiningKind::Add, term }] = Combiner::all_of(ir, &anchor.op)?[..] else { return None };
        ir.def_op(term).filter(|&op| ir.is::<arith::MulF>(op) || ir.is::<arith::MulI>(op))?;
        let (ops, used) = backward_slice(ir, anchor, anchor.op.yielded(ir));
        let arguments = ir.entry_args(anchor.op.body).iter().zip(&anchor.accesses).take(anchor.op.inputs.len());
        let factors: Vec<Access> =
            arguments.filter(|(argument, _)| used.contains(argument)).filter_map(|each| *each.1).collect();
        // Lanes past the last column compute on padding, so nothing in the body may trap.
        let is_plain = |&op: &_| {
            !ir.operands(op).is_empty() && ir.is_effect_free(op) && !terrace_rewrite::may_trap(ir, op)
                || ir.is::<arith::Constant>(op)
        };
        let (&[first, second], true) = (&factors[..], nest.group.producers.is_empty() && ops.iter().all(is_plain))
        else {
            return None;
        };
        let work = nest.loops().fold(1_i64, |work, along| work.saturating_mul(nest.likely_extent(along)));
        let sides = [Product::with(nest, first, second), Product::with(nest, second, first)];
        sides.into_iter().flatten().filter(|_| (LEAST_WORK..1 << 48).contains(&work) && first != second).max_by_key(
            |product| {
                let is_contiguous = nest.output().pattern(product.columns) == AccessPattern::Contiguous;
                let is_constant =
                    nest.array(product.weights).constant.is_some() && nest.likely_extent(product.columns) >= 8;
                (is_contiguous && (is_constant || !product.rows.is_empty()), is_constant)
            },
        )
    }

    fn with(nest: &Nest<'_>, image: Access, weights: Access) -> Option<Product> {
        let moves = |access, along| nest.array(access).pattern(along) != AccessPattern::Invariant;
        let (rows, mut batch): (Vec<usize>, Vec<usize>) =
            nest.parallel_loops().into_iter().partition(|&along| !moves(weights, along));
        let is_wide = |along: usize| nest.extents[along].may_reach(LEAST_COLUMNS);
        let columns = batch.remove(batch.iter().rposition(|&along| !moves(image, along) && is_wide(along))?);
        let mut terms = nest.reduction_loops();
        if nest.reorders {
            terms.sort_by_key(|&along| Reverse(nest.array(image).likely_strides[along].unsigned_abs()));
        }
        let packed = || batch.iter().chain(&terms).chain([&columns]).map(|&along| nest.extents[along].as_static());
        let count = packed().try_fold(1_i64, |count, extent| count.checked_mul(extent?))?;
        // Packing a factor that has windows, or that repeats, would multiply its size.
        let is_compact = nest.array(weights).length.as_static().is_none_or(|length| length >= count);
        (count <= MOST_WEIGHTS && is_compact && !terms.is_empty() && terms.iter().all(|&along| moves(weights, along)))
            .then_some(Product { image, weights, batch, rows, columns, terms })
    }

    /// The number of rows, if it is static.
    pub fn row_count(&self, nest: &Nest<'_>) -> Option<i64> {
        self.rows.iter().try_fold(1_i64, |count, &along| count.checked_mul(nest.extents[along].as_static()?))
    }

    /// The number of terms of each sum.
    pub fn depth(&self, nest: &Nest<'_>) -> i64 {
        self.terms.iter().map(|&along| nest.likely_extent(along)).product()
    }

    /// Whether rows share elements of the image, as a convolution's do, or have more than one loop for their terms.
    pub fn has_window(&self, nest: &Nest<'_>) -> bool {
        self.terms.len() > 1 || self.image.map.results().iter().any(|index| nest.is_window(*index))
    }

    /// The loops of the terms, where neighbours that walk the image as one longer loop would are merged.
    pub fn term_loops(&self, nest: &Nest<'_>) -> Vec<TermLoop> {
        let mut loops: Vec<TermLoop> = Vec::new();
        for &along in &self.terms {
            let inner = TermLoop { extent: nest.likely_extent(along), stride: nest.array(self.image).strides[along] };
            match (loops.last_mut(), inner.stride) {
                (Some(outer), Mixed::Static(stride))
                    if outer.stride == Mixed::Static(stride.wrapping_mul(inner.extent)) =>
                {
                    *outer = TermLoop { extent: outer.extent * inner.extent, ..inner };
                }
                _ => loops.push(inner),
            }
        }
        loops
    }
}

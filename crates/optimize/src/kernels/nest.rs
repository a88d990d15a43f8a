//! A group's loops and arrays, as values.

use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_carrying};
use terrace_dialects::linalg::{Index, size_of};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, math};
use terrace_ir::{AffineExpr, Body, Builder, Value, Values, View};

use super::array::{AccessPattern, Array, LIKELY_SIZE};
use super::group::{Access, Group, Stage};
use super::suitability::body_ops;

/// The instructions of an elementary function.
const FUNCTION_COST: i64 = 16;

/// Code that costs this much is mostly one long chain of dependent instructions. A core overlaps such chains only if their
/// instructions alternate, as they do when LLVM splits a vector that is several registers wide.
pub const HEAVY_COST: i64 = 16;

/// About how many instructions the bodies of `stages` take.
pub fn cost_of<'a>(ir: &Body, stages: impl Iterator<Item = &'a Stage>) -> i64 {
    let ops = stages.flat_map(|stage| body_ops(ir, &stage.op)).filter(|&op| !ir.is::<arith::Constant>(op));
    let instructions = [math::AbsF::KIND, math::AbsI::KIND, math::Ceil::KIND, math::Floor::KIND, math::Fma::KIND];
    let is_function = |op| *ir.kind(op).dialect() == math::DIALECT && !instructions.contains(&ir.kind(op));
    ops.map(|op| if is_function(op) { FUNCTION_COST } else { 1 }).sum()
}

/// The value of the induction variable of each loop.
pub type Ivs = Vec<Mixed>;

/// A copy of `ivs` that has `iv` for the loop `along`.
pub fn with_iv(b: &mut Builder<'_>, ivs: &[Mixed], along: usize, iv: impl Into<Formula>) -> Ivs {
    let mut ivs = ivs.to_vec();
    ivs[along] = iv.into().build(b);
    ivs
}

/// Builds `loops`, outermost first, with carried values. `body` gets `ivs` with their induction variables set.
pub fn loop_nest(
    b: &mut Builder<'_>,
    ivs: &[Mixed],
    loops: &[(usize, Span)],
    initial: &[Value],
    body: &impl Fn(&mut Builder<'_>, &[Mixed], &[Value]) -> Values,
) -> Values {
    let [(along, span), inner @ ..] = loops else { return body(b, ivs, initial) };
    for_carrying(b, *span, 1, initial, |b, iv, carried| {
        let ivs = with_iv(b, ivs, *along, iv);
        loop_nest(b, &ivs, inner, carried, body)
    })
}

/// The loops that a group runs in, and the arrays that it accesses.
pub struct Nest<'a> {
    pub group: &'a Group,
    /// The trip count of each loop.
    pub extents: Vec<Mixed>,
    /// For each loop, whether all its iterations write the same element of the outputs.
    pub reduces: Vec<bool>,
    pub arrays: Vec<Array>,
    /// The position in `arrays` of the anchor's first output.
    output: usize,
    /// Whether a body uses `linalg.index`.
    pub reads_ivs: bool,
    /// About how many instructions an iteration of the innermost loop takes.
    pub cost: i64,
    /// Whether the terms of floating-point sums may be reordered, and products fused with their sums.
    pub reorders: bool,
    /// Whether each access to a vector tests a dynamic stride for itself, since the kernel has no scalar version.
    pub tests_strides: bool,
}

impl<'a> Nest<'a> {
    /// The nest of `group`, for which only ops with no effect are built. The error says why a kernel cannot run it.
    pub fn read(b: &mut Builder<'_>, group: &'a Group, reorders: bool) -> Result<Nest<'a>, String> {
        let anchor = &group.anchor.op;
        let mut extents = Vec::new();
        for dim in 0..anchor.iterators.len() {
            let (operand, position) = anchor.extent_source(dim).ok_or("no operand gives the size of a loop")?;
            extents.push(size_of(b, operand, position).folded(b));
        }
        let mut arrays: Vec<Array> = Vec::new();
        for access in group.stages().flat_map(Stage::all) {
            if arrays.iter().all(|array| array.access != access) {
                arrays.push(Array::read(b, group, access, &extents)?);
            }
        }
        let reduces = anchor.maps[anchor.inputs.len()].used_inputs().into_iter().map(|is_used| !is_used).collect();
        let reads_ivs = group.stages().any(|stage| b.walk(stage.op.id).any(|op| b.kind(op) == Index::KIND));
        let first_output = group.anchor.outputs().next();
        let output = arrays.iter().position(|array| Some(array.access) == first_output).ok_or("it writes no memref")?;
        let mut nest =
            Nest { group, extents, reduces, arrays, output, reads_ivs, cost: 0, reorders, tests_strides: false };
        nest.cost = nest.innermost_cost(b);
        nest.follow_real_strides(b);
        Ok(nest)
    }

    fn innermost_cost(&self, ir: &Body) -> i64 {
        let ops =
            if self.is_reduction() { cost_of(ir, self.group.innermost()) } else { cost_of(ir, self.group.stages()) };
        ops + self.innermost_arrays().count() as i64
    }

    /// Dynamic strides are taken for row-major. If they turn out to be column-major, the loops change places.
    fn follow_real_strides(&mut self, b: &mut Builder<'_>) {
        let loops = self.parallel_loops();
        let is_dynamic = |array: &Array| loops.iter().all(|&along| array.strides[along].as_static().is_none());
        let [outermost, .., innermost] = loops[..] else { return };
        if self.is_reduction() || self.reads_ivs || !self.arrays.iter().all(is_dynamic) {
            return;
        }
        let [outer, inner] = [outermost, innermost].map(|along| self.output().strides[along].abs());
        let is_reversed = Flag::less(b, outer, inner);
        for list in self.arrays.iter_mut().map(|array| &mut array.strides).chain([&mut self.extents]) {
            let old = list.clone();
            for (&own, &mirrored) in loops.iter().zip(loops.iter().rev()) {
                list[own] = is_reversed.choose(b, old[mirrored], old[own]);
            }
        }
    }

    /// Makes one loop of any two that walk every array as one would.
    pub fn merge_loops(&mut self, b: &mut Builder<'_>) {
        while let Some((outer, inner)) = self.mergeable() {
            self.extents[inner] = (self.extents[outer] * self.extents[inner]).build(b);
            self.extents[outer] = Mixed::ONE;
        }
    }

    /// Whether `index` adds a loop of the reduction to a parallel one.
    pub fn is_window(&self, index: AffineExpr) -> bool {
        let uses = |reduces| {
            self.loops().any(|along| self.reduces[along] == reduces && index.contains(AffineExpr::dim(along)))
        };
        uses(true) && uses(false)
    }

    /// Two loops that walk every array as one longer loop would, and in the same order if that matters.
    fn mergeable(&self) -> Option<(usize, usize)> {
        if self.reads_ivs {
            return None;
        }
        let continues = |&(outer, inner): &(usize, usize)| {
            let follows = |array: &Array| {
                let whole = array.strides[inner].as_static()?.checked_mul(self.extents[inner].as_static()?)?;
                Some(array.strides[outer] == Mixed::Static(whole))
            };
            outer != inner && self.arrays.iter().all(|array| follows(array) == Some(true))
        };
        let (parallel, reductions) = (self.parallel_loops(), self.reduction_loops());
        let any_two = parallel.iter().flat_map(|&outer| parallel.iter().map(move |&inner| (outer, inner)));
        let adjacent = reductions.windows(2).map(|pair| (pair[0], pair[1]));
        any_two.chain(adjacent).find(continues)
    }

    /// The loops whose trip count may exceed 1.
    pub fn loops(&self) -> impl Iterator<Item = usize> {
        (0..self.extents.len()).filter(|&along| self.extents[along] != Mixed::ONE)
    }

    /// The parallel loops among [`Nest::loops`], from the longest stride in the output to the shortest.
    pub fn parallel_loops(&self) -> Vec<usize> {
        let mut loops: Vec<usize> = self.loops().filter(|&along| !self.reduces[along]).collect();
        loops.sort_by_key(|&along| std::cmp::Reverse(self.output().likely_strides[along].unsigned_abs()));
        loops
    }

    /// The reduction loops among [`Nest::loops`], in the order of the source.
    pub fn reduction_loops(&self) -> Vec<usize> {
        self.loops().filter(|&along| self.reduces[along]).collect()
    }

    /// Whether each sum must take its terms in the order of the source, and round each product.
    pub fn keeps_order(&self) -> bool {
        !self.reorders && self.output().element.is_float()
    }

    pub fn is_reduction(&self) -> bool {
        self.reduces.contains(&true)
    }

    /// The trip count of the loop `along`, or [`LIKELY_SIZE`] if that is dynamic.
    pub fn likely_extent(&self, along: usize) -> i64 {
        self.extents[along].as_static().unwrap_or(LIKELY_SIZE)
    }

    pub fn span(&self, along: usize) -> Span {
        Span::up_to(self.extents[along])
    }

    /// Each of `loops`, with the span of all its iterations.
    pub fn whole(&self, loops: impl IntoIterator<Item = usize>) -> Vec<(usize, Span)> {
        loops.into_iter().map(|along| (along, self.span(along))).collect()
    }

    /// The position in [`Nest::arrays`] of an access of the group.
    pub fn position_of(&self, access: Access) -> usize {
        self.arrays.iter().position(|array| array.access == access).expect("each access has its array")
    }

    pub fn array(&self, access: Access) -> &Array {
        &self.arrays[self.position_of(access)]
    }

    /// The first output of the anchor.
    pub fn output(&self) -> &Array {
        &self.arrays[self.output]
    }

    /// The arrays that the innermost loop reads or writes in memory.
    pub fn innermost_arrays(&self) -> impl Iterator<Item = &Array> {
        let is_term = |access| {
            let mut terms = self.group.producers.iter().flat_map(Stage::all).chain(self.group.anchor.inputs());
            !self.is_reduction() || terms.any(|term| term == access)
        };
        self.arrays.iter().filter(move |array| is_term(array.access) && !array.is_temporary)
    }

    /// Whether the loop `along` has a stride of 1 in each array that it is likely to go through contiguously.
    pub fn has_unit_strides(&self, b: &mut Builder<'_>, along: usize) -> Flag {
        let contiguous = self.arrays.iter().filter(|array| array.pattern(along) == AccessPattern::Contiguous);
        Flag::all(b, contiguous, |b, array| array.has_unit_stride(b, along))
    }
}

//! Which statements can become linalg ops, and which gain by that.

use terrace_dialects::{arith, math};
use terrace_ir::{Body, Op};

use super::Language;
use super::linear::Linear;
use super::nest::{Access, Statement};
use super::schedule::{FEWEST_ITERATIONS, FEWEST_TRIPS, Raised, Scheduler};
use crate::settings::Transformation;

impl Scheduler<'_> {
    /// The statement as a linalg op on its loops from `level` on, if it is one and gains by that.
    pub fn raised(&self, position: usize, level: usize) -> Option<Raised> {
        let (nest, statement) = (self.nest, &self.nest.statements[position]);
        let (loops, target) = (&statement.loops[level..], &statement.target);
        let (parallel, sums): (Vec<usize>, Vec<usize>) = loops.iter().partition(|&&id| target.moves_with(id));
        let is_alone_in =
            |id: usize, subscript: &Linear| loops.iter().all(|&other| (subscript.factor(other) != 0) == (other == id));
        // Each iteration of the parallel loops must have an element of its own, which no other reads.
        if !self.settings.allows(Transformation::Raise)
            || !parallel.iter().all(|&id| target.subscripts.iter().any(|subscript| is_alone_in(id, subscript)))
            || !sums.iter().all(|&id| statement.accesses().any(|access| access.moves_with(id)))
            || self.among(&[position], level).any(|it| !it.is_update)
            || !sums.is_empty() && statement.reads.iter().all(|read| read.1 != *target)
        {
            return None;
        }
        let pairs = loops.iter().flat_map(|&outer| loops.iter().map(move |&inner| [outer, inner]));
        let triangle = match pairs.filter(|&[outer, inner]| nest.is_bounded_by(inner, outer)).collect::<Vec<_>>()[..] {
            [] => None,
            [[outer, inner]] if sums.len() <= 1 => {
                let bounds = &nest.loops[inner];
                (bounds.lower.factor(outer) == 0 || bounds.upper.factor(outer) == 0).then_some(())?;
                Some([outer, inner])
            }
            _ => return None,
        };
        let keeps_order = !self.may_reorder(statement);
        let form = self.gain(position, loops, [&parallel, &sums], triangle.is_some(), keeps_order)?;
        Some(Raised { statement: position, loops: loops.to_vec(), triangle, keeps_order, form })
    }

    fn may_reorder(&self, statement: &Statement) -> bool {
        let ir = self.ir;
        let flags =
            ir.def_op(statement.value).and_then(|op| ir.attr(op, "fastmath")).and_then(arith::FastMath::from_attr);
        let is_fast = flags.is_some_and(|flags| flags.contains(arith::FastMath::REASSOC));
        self.settings.reorders && (self.language == Language::Mlir || is_fast)
    }

    /// What a statement that can be raised is, if a kernel for it is faster than what LLVM makes of its loops.
    fn gain(
        &self,
        position: usize,
        loops: &[usize],
        [parallel, sums]: [&[usize]; 2],
        is_triangular: bool,
        keeps_order: bool,
    ) -> Option<&'static str> {
        let (ir, nest, statement) = (self.ir, self.nest, &self.nest.statements[position]);
        let is_long = |&id: &usize| nest.likely_trips(id) >= FEWEST_TRIPS;
        if nest.likely_iterations(loops) < FEWEST_ITERATIONS {
            return None;
        }
        let is_sum = nest.likely_iterations(sums) >= FEWEST_TRIPS && parallel.iter().any(is_long);
        if is_sum && parallel.len() > 1 && statement.reads.len() > 2 {
            return Some("a product");
        }
        // Apart, statements would each compute what they now share.
        let others = || {
            nest.statements.iter().filter(|other| other.origin != statement.origin || other.value != statement.value)
        };
        let is_float_op = |op| ir.ty(ir.result(op)).is_float() && !ir.is::<arith::Constant>(op);
        if others().any(|other| other.ops.iter().any(|&op| is_float_op(op) && statement.ops.contains(&op))) {
            return None;
        }
        if is_sum {
            return Some("a reduction");
        }
        let (innermost, is_alone) = (*loops.last()?, others().all(|other| other.loops != statement.loops));
        if !is_long(&innermost) || is_triangular && !statement.accesses().any(|access| access.is_strided(innermost)) {
            return None;
        }
        let is_contiguous = statement.accesses().all(|access| !access.is_strided(innermost));
        if !sums.is_empty() {
            let is_float = nest.arrays[statement.target.array].element.is_float();
            let has_terms = statement.reads.len() > 1 && !statement.target.moves_with(innermost);
            return (is_float && !keeps_order && is_contiguous && is_alone && has_terms).then_some("a reduction");
        }
        let is_dense =
            |access: &Access| access.subscripts.last().is_none_or(|last| [0, 1].contains(&last.factor(innermost)));
        if !statement.accesses().all(is_dense) {
            return None;
        }
        if self.settings.reorders && statement.ops.iter().any(|&op| is_elementary(ir, op)) {
            return Some("an elementwise op");
        }
        let has_row = |access: &Access| {
            access.subscripts.last().is_none_or(|last| {
                !access.is_strided(innermost) || loops.iter().any(|&id| last.factor(id) == 1 && !access.is_strided(id))
            })
        };
        if !is_contiguous {
            return (is_alone && statement.accesses().all(has_row)).then_some("a transpose");
        }
        // LLVM's own test for overlap fails within one array, and it does not look for a stride of 1.
        let is_in_place =
            statement.reads.iter().any(|read| read.1.array == statement.target.array && read.1 != statement.target);
        (is_alone && is_in_place).then_some("an elementwise op")
    }
}

/// Whether `op` is a function that is a call on scalars, and arithmetic in a kernel.
fn is_elementary(ir: &Body, op: Op) -> bool {
    const NAMES: [&str; 12] =
        ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tanh", "erf", "powf"];
    *ir.kind(op).dialect() == math::DIALECT && NAMES.contains(&&ir.kind(op).name["math.".len()..])
}

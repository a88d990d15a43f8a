//! Structured ops that run as one nest of loops, and whether they may.

use terrace_dialects::linalg::Structured;
use terrace_dialects::memref::{Dealloc, Dim, Load};
use terrace_ir::{AffineExpr, AffineMap, Body, Op, Value};
use terrace_rewrite::analysis::views;

use super::suitability::body_ops;

/// A memref, and which of its elements each iteration of a group uses.
#[derive(Clone, Copy, PartialEq)]
pub struct Access {
    pub memref: Value,
    pub map: AffineMap,
}

/// One op of a group.
#[derive(Clone)]
pub struct Stage {
    pub op: Structured,
    /// For each loop of the op, the position of that loop in the group.
    pub loops: Vec<usize>,
    /// The access of each operand. It is `None` for a scalar, and for an input that only gives a size.
    pub accesses: Vec<Option<Access>>,
}

impl Stage {
    fn new(ir: &Body, op: &Structured, loops: Vec<usize>, group_loops: usize) -> Stage {
        let ivs: Vec<AffineExpr> = loops.iter().map(|&position| AffineExpr::dim(position)).collect();
        let access = |(position, (memref, map)): (usize, (Value, &AffineMap))| {
            let is_accessed = ir.ty(memref).is_memref() && (position >= op.inputs.len() || op.reads(ir, position));
            is_accessed.then(|| Access { memref, map: map.substitute(&ivs, group_loops, 0) })
        };
        Stage { op: op.clone(), accesses: op.operands().zip(&op.maps).enumerate().map(access).collect(), loops }
    }

    /// The stage for the elementwise `op`, with its loops renumbered so that an operand has one of the `shared`
    /// accesses. Only the operands from `first` on are tried.
    fn aligned(ir: &Body, op: &Structured, first: usize, shared: &[Access]) -> Option<Stage> {
        op.operands().zip(&op.maps).skip(first).find_map(|(operand, map)| {
            let access = shared.iter().find(|access| access.memref == operand)?;
            let (own, groups) = (map.as_permutation()?, access.map.as_projected_permutation()?);
            let mut loops = vec![0; own.len()];
            for (own, group) in own.into_iter().zip(groups) {
                loops[own] = group;
            }
            Some(Stage::new(ir, op, loops, access.map.dims()))
        })
    }

    pub fn inputs(&self) -> impl Iterator<Item = Access> {
        self.accesses[..self.op.inputs.len()].iter().flatten().copied()
    }

    pub fn outputs(&self) -> impl Iterator<Item = Access> {
        self.accesses[self.op.inputs.len()..].iter().flatten().copied()
    }

    pub fn all(&self) -> impl Iterator<Item = Access> {
        self.accesses.iter().flatten().copied()
    }
}

/// Whether several iterations of `op` write each element. The maps tell; the iterator types are only a claim.
pub fn is_reduction(op: &Structured) -> bool {
    op.maps[op.inputs.len()].used_inputs().contains(&false)
}

/// An op, the `anchor`, whose loops its elementwise neighbours share.
///
/// For each element of the outputs there run `setup`, then `producers` and `anchor` for each term, and then `finish`.
#[derive(Clone)]
pub struct Group {
    /// The stages that initialise the outputs of a reduction.
    pub setup: Vec<Stage>,
    /// The stages that compute the inputs of a reduction.
    pub producers: Vec<Stage>,
    pub anchor: Stage,
    /// The stages that work on the results of the anchor.
    pub finish: Vec<Stage>,
}

impl Group {
    pub fn of(ir: &Body, op: &Structured) -> Group {
        let loops = op.iterators.len();
        let anchor = Stage::new(ir, op, (0..loops).collect(), loops);
        Group { setup: Vec::new(), producers: Vec::new(), anchor, finish: Vec::new() }
    }

    /// All the stages, in the order in which they run for one element.
    pub fn stages(&self) -> impl Iterator<Item = &Stage> {
        self.setup.iter().chain(self.innermost()).chain(&self.finish)
    }

    /// The ops of the stages, as they stand in their block.
    pub fn ops_in_order(&self, ir: &Body) -> Vec<Op> {
        let mut ops: Vec<Op> = self.stages().map(|stage| stage.op.id).collect();
        ops.sort_by(|&x, &y| ir.comes_before(y, x).cmp(&ir.comes_before(x, y)));
        ops
    }

    /// The stages that run in each iteration of the anchor.
    pub fn innermost(&self) -> impl Iterator<Item = &Stage> {
        self.producers.iter().chain([&self.anchor])
    }

    pub fn is_fused(&self) -> bool {
        self.stages().nth(1).is_some()
    }

    /// Whether each iteration sees the elements that it would if the ops ran one after the other.
    pub fn keeps_order(&self, ir: &Body) -> bool {
        let all = || self.stages().flat_map(Stage::all);
        let gathers = self.stages().flat_map(|stage| body_ops(ir, &stage.op)).filter_map(|op| ir.view::<Load>(op));
        let tables: Vec<Value> = gathers.map(|load| load.memref).collect();
        let is_sole_view = |written: Access| {
            all().all(|other| other.memref != written.memref || other == written)
                && tables.iter().all(|&table| !views::may_alias(ir, table, written.memref))
        };
        let is_plain = self.stages().flat_map(Stage::outputs).all(is_sole_view);
        if !is_reduction(&self.anchor.op) {
            return is_plain;
        }
        // The outputs stay in registers, or are written late, while the terms are computed.
        let held: Vec<Access> = self.anchor.outputs().chain(self.finish.iter().flat_map(Stage::outputs)).collect();
        let mut terms = self.producers.iter().flat_map(Stage::all).chain(self.anchor.inputs());
        let is_unique = |output| self.anchor.outputs().filter(|&other| other == output).count() == 1;
        is_plain && !terms.any(|access| held.contains(&access)) && self.anchor.outputs().all(is_unique)
    }

    /// The group with the elementwise `op` that runs just before it, if `op` gives the reduction initial values or terms.
    pub fn with_earlier(&self, ir: &Body, op: &Structured) -> Option<Group> {
        let (mut group, outputs) = (self.clone(), op.inputs.len());
        let sums: Vec<Access> = self.anchor.outputs().collect();
        let terms = self.innermost().flat_map(Stage::inputs).filter(|access| access.map.as_permutation().is_some());
        match Stage::aligned(ir, op, outputs, &sums) {
            Some(stage) if stage.outputs().all(|output| sums.contains(&output)) => group.setup.insert(0, stage),
            _ => group.producers.insert(0, Stage::aligned(ir, op, outputs, &terms.collect::<Vec<_>>())?),
        }
        group.keeps_order(ir).then_some(group)
    }

    /// The group with the elementwise `ops` that run just after it, if the last works on a result of the group and the
    /// others compute its operands.
    pub fn with_later(&self, ir: &Body, ops: &[Structured]) -> Option<Group> {
        let mut shared: Vec<Access> =
            self.anchor.outputs().chain(self.finish.iter().flat_map(Stage::outputs)).collect();
        let (mut group, rank) =
            (self.clone(), shared[0].map.used_inputs().into_iter().filter(|&is_used| is_used).count());
        for op in ops.iter().rev() {
            let stage = Stage::aligned(ir, op, 0, &shared)?;
            shared.extend(stage.all().filter(|access| access.map.results().len() == rank));
            group.finish.insert(self.finish.len(), stage);
        }
        group.keeps_order(ir).then_some(group)
    }

    /// Whether `memref` only carries elements from one stage to another, so that they need not be stored.
    pub fn is_temporary(&self, ir: &Body, memref: Value) -> bool {
        let is_own =
            |user: Op| ir.is::<Dealloc>(user) || ir.is::<Dim>(user) || self.stages().any(|stage| stage.op.id == user);
        let positions = |stage: &Stage| -> Vec<usize> {
            let accesses = stage.accesses.iter().enumerate();
            accesses.filter(|(_, access)| access.is_some_and(|access| access.memref == memref)).map(|at| at.0).collect()
        };
        let first_use = self.stages().map(|stage| (stage, positions(stage))).find(|(_, at)| !at.is_empty());
        is_allocated(ir, memref)
            && ir.users(memref).all(is_own)
            && first_use.is_some_and(|(stage, at)| at.into_iter().all(|position| !stage.op.reads(ir, position)))
    }
}

/// Whether `memref` is the result of an allocation.
pub fn is_allocated(ir: &Body, memref: Value) -> bool {
    ir.ty(memref).is_memref() && views::is_allocation(ir, memref)
}

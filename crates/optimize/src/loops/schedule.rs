//! Choosing a new order for the iterations of a nest.
//!
//! As in Allen and Kennedy's method, each loop is distributed over the cycles of its dependences. The parts that gain
//! nothing by that are fused again.

use terrace_dialects::{arith, math};
use terrace_ir::{Body, Op};

use super::Language;
use super::dependence::Dependence;
use super::linear::Linear;
use super::nest::{Access, Nest, Statement};
use crate::Settings;

/// Fewer iterations than this do not repay the tests and the call of a kernel.
pub const FEWEST_ITERATIONS: i64 = 512;

/// A loop with fewer iterations than this is unrolled by LLVM, and is too short for vectors.
const FEWEST_TRIPS: i64 = 8;

pub enum Node {
    Statement(usize),
    Loop {
        id: usize,
        is_shared: bool,
        body: Vec<Node>,
    },
    /// A loop that now runs inside others that it was around.
    Sunk {
        id: usize,
        body: Vec<Node>,
    },
    Raised(Raised),
}

/// A statement and its innermost loops, as a linalg op.
pub struct Raised {
    pub statement: usize,
    pub loops: Vec<usize>,
    /// An outer and an inner loop, if a bound of the inner depends on the outer.
    pub triangle: Option<[usize; 2]>,
    /// Whether each sum must keep the order of its terms.
    pub keeps_order: bool,
    /// What it is, in words for a remark.
    pub form: &'static str,
}

impl Node {
    pub fn body(&self) -> &[Node] {
        match self {
            Node::Loop { body, .. } | Node::Sunk { body, .. } => body,
            _ => &[],
        }
    }

    /// Whether the node itself differs from the source.
    pub fn is_new(&self) -> bool {
        !matches!(self, Node::Statement(_) | Node::Loop { is_shared: false, .. })
    }

    pub fn gains(&self) -> bool {
        self.is_new() || self.body().iter().any(Node::gains)
    }
}

pub struct Scheduler<'a> {
    pub ir: &'a Body,
    pub nest: &'a Nest,
    pub dependences: &'a [Dependence],
    pub settings: &'a Settings,
    pub language: Language,
}

impl Scheduler<'_> {
    /// The code for `statements`, within one iteration of the first `level` loops, which they all have.
    pub fn schedule(&self, statements: &[usize], level: usize, may_share: bool) -> Vec<Node> {
        let loop_of = |statement: usize| self.nest.statements[statement].loops.get(level).copied();
        let mut nodes = Vec::new();
        for run in statements.chunk_by(|&x, &y| loop_of(x) == loop_of(y)) {
            match loop_of(run[0]) {
                Some(id) => nodes.extend(self.distribute(id, run, level, may_share)),
                None => nodes.extend(run.iter().copied().map(Node::Statement)),
            }
        }
        nodes
    }

    /// The dependences among `statements` that the first `level` loops do not carry.
    fn among(&self, statements: &[usize], level: usize) -> impl Iterator<Item = &Dependence> {
        let is_inside = move |it: &&Dependence| statements.contains(&it.from) && statements.contains(&it.to);
        self.dependences.iter().filter(move |it| it.level >= level).filter(is_inside)
    }

    fn carried(&self, statements: &[usize], level: usize) -> impl Iterator<Item = &Dependence> {
        self.among(statements, level).filter(move |it| it.is_carried && it.level == level)
    }

    /// The strongly connected components of the dependences, in an order that keeps those.
    fn components(&self, statements: &[usize], level: usize) -> Vec<Vec<usize>> {
        // For each statement, a bit for itself and for each that must come before it.
        let mut before: Vec<u64> = (0..self.nest.statements.len()).map(|statement| 1 << statement).collect();
        for dependence in self.among(statements, level) {
            before[dependence.to] |= 1 << dependence.from;
        }
        for &through in statements {
            for &statement in statements {
                if before[statement] >> through & 1 != 0 {
                    before[statement] |= before[through];
                }
            }
        }
        let (mut components, mut done) = (Vec::new(), 0_u64);
        loop {
            let cycle =
                |of: usize| statements.iter().copied().filter(|&it| before[it] == before[of]).collect::<Vec<_>>();
            let bits = |members: &[usize]| members.iter().fold(0, |bits, member| bits | 1_u64 << member);
            let is_ready = |members: &Vec<usize>| before[members[0]] & !done == bits(members);
            let Some(next) = statements.iter().copied().map(cycle).find(is_ready) else { return components };
            done |= bits(&next);
            components.push(next);
        }
    }

    fn distribute(&self, id: usize, statements: &[usize], level: usize, may_share: bool) -> Vec<Node> {
        let whole = || self.interchanged(statements, level, may_share);
        let (mut nodes, mut plain) = (Vec::new(), Vec::new());
        let flush = |nodes: &mut Vec<Node>, plain: &mut Vec<usize>| {
            plain.sort_unstable();
            // Statements of different inner loops may each gain by an interchange.
            let inner = |statement: usize| self.nest.statements[statement].loops.last();
            let runs = || plain.chunk_by(|&x, &y| inner(x) == inner(y));
            let run_of = |statement| runs().position(|run| run.contains(&statement));
            let is_in_order = self.among(plain, level).all(|it| run_of(it.from) <= run_of(it.to));
            if is_in_order && runs().any(|run| self.interchanged(run, level, false).is_some()) {
                for run in runs() {
                    nodes.push(
                        self.interchanged(run, level, may_share)
                            .unwrap_or_else(|| self.kept(id, run, level, may_share)),
                    );
                }
            } else if !plain.is_empty() {
                nodes.push(self.kept(id, plain, level, may_share));
            }
            plain.clear();
        };
        for component in self.components(statements, level) {
            let raised = if let [only] = component[..] { self.raised(only, level) } else { None };
            match raised {
                Some(raised) => {
                    flush(&mut nodes, &mut plain);
                    nodes.push(Node::Raised(raised));
                }
                None => plain.extend(component),
            }
        }
        if nodes.is_empty()
            && let Some(node) = whole()
        {
            return vec![node];
        }
        flush(&mut nodes, &mut plain);
        nodes
    }

    /// Whether threads gain by sharing the loop at `level` around `statements`, if it is independent.
    fn is_worth_sharing(&self, statements: &[usize], level: usize) -> bool {
        let work = |&statement: &usize| self.nest.likely_iterations(&self.nest.statements[statement].loops[level..]);
        statements.iter().map(work).any(|work| work >= FEWEST_ITERATIONS)
    }

    /// The loop `id` in its place.
    fn kept(&self, id: usize, statements: &[usize], level: usize, may_share: bool) -> Node {
        let is_shared =
            may_share && self.is_worth_sharing(statements, level) && self.carried(statements, level).next().is_none();
        Node::Loop { id, is_shared, body: self.schedule(statements, level + 1, may_share && !is_shared) }
    }

    /// How many accesses of `statements` take long steps in the loop `id`. A store counts twice.
    fn stride_cost(&self, statements: &[usize], id: usize) -> usize {
        let all = statements.iter().map(|&statement| &self.nest.statements[statement]);
        all.flat_map(|it| it.accesses().chain([&it.target])).filter(|access| access.is_strided(id)).count()
    }

    /// The perfect nest around `statements` with its loop at `level` innermost, if that is right and has shorter strides.
    fn interchanged(&self, statements: &[usize], level: usize, may_share: bool) -> Option<Node> {
        let (nest, loops) = (self.nest, &self.nest.statements[*statements.first()?].loops);
        let (&id, inner) = loops[level..].split_first()?;
        let cost = |id| self.stride_cost(statements, id);
        let gains = inner.iter().all(|&other| cost(id) < cost(other))
            && nest.likely_trips(id) >= FEWEST_TRIPS
            && nest.likely_iterations(inner) >= FEWEST_TRIPS
            && statements.iter().any(|&it| nest.statements[it].target.moves_with(id));
        let is_right = statements.iter().all(|&statement| nest.statements[statement].loops == *loops)
            && inner.iter().all(|&other| !nest.is_bounded_by(other, id));
        if !gains || !is_right || self.carried(statements, level).any(|it| it.forbids_sinking(inner)) {
            return None;
        }
        let mut node = Node::Sunk { id, body: statements.iter().copied().map(Node::Statement).collect() };
        let is_independent = self.among(statements, level).all(|it| !it.is_carried || it.level > level + 1);
        for (position, &id) in inner.iter().enumerate().rev() {
            node = Node::Loop { id, is_shared: may_share && is_independent && position == 0, body: vec![node] };
        }
        Some(node)
    }

    /// The statement as a linalg op on its loops from `level` on, if it is one and gains by that.
    fn raised(&self, position: usize, level: usize) -> Option<Raised> {
        let (nest, statement) = (self.nest, &self.nest.statements[position]);
        let (loops, target) = (&statement.loops[level..], &statement.target);
        let (parallel, sums): (Vec<usize>, Vec<usize>) = loops.iter().partition(|&&id| target.moves_with(id));
        let is_alone_in =
            |id: usize, subscript: &Linear| loops.iter().all(|&other| (subscript.factor(other) != 0) == (other == id));
        // Each iteration of the parallel loops must have an element of its own, which no other reads.
        if !parallel.iter().all(|&id| target.subscripts.iter().any(|subscript| is_alone_in(id, subscript)))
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
        let flags = |op| ir.view::<arith::AddF>(op).map(|it| it.0).or(ir.view::<arith::SubF>(op).map(|it| it.0));
        let is_fast =
            ir.def_op(statement.value).and_then(flags).is_some_and(|it| it.fastmath.contains(arith::FastMath::REASSOC));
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
        let others = || nest.statements.iter().enumerate().filter(|other| other.0 != position).map(|other| other.1);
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
            access
                .subscripts
                .last()
                .is_none_or(|last| !access.is_strided(innermost) || loops.iter().any(|&id| last.factor(id) == 1))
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
pub fn is_elementary(ir: &Body, op: Op) -> bool {
    const NAMES: [&str; 12] =
        ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tanh", "erf", "powf"];
    *ir.kind(op).dialect() == math::DIALECT && NAMES.contains(&&ir.kind(op).name["math.".len()..])
}

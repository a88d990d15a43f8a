//! Choosing a new order for the iterations of a nest.
//!
//! As in Allen and Kennedy's method, each loop is distributed over the cycles of its dependences. The parts that gain
//! nothing by that are fused again.

use terrace_ir::Body;

use super::Language;
use super::dependence::Dependence;
use super::nest::Nest;
use crate::Settings;
use crate::settings::Transformation;

/// Fewer iterations than this do not repay the tests and the call of a kernel.
pub const FEWEST_ITERATIONS: i64 = 512;

/// A loop with fewer iterations than this is unrolled by LLVM, and is too short for vectors.
pub const FEWEST_TRIPS: i64 = 8;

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
    /// Two loops of which a few iterations of the outer run in each of the inner, so that their recurrences overlap.
    Jammed {
        loops: [usize; 2],
        body: Vec<Node>,
    },
    /// Two loops that run for one block of the inner after another.
    Tiled {
        loops: [usize; 2],
        body: Vec<Node>,
    },
    /// Neighbouring loops as one, and by how many iterations each lags.
    Fused {
        parts: Vec<Node>,
        lags: Vec<i64>,
    },
    /// The outermost loop in blocks, with the nest and the code for one.
    Panels {
        block: Box<Nest>,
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
            Node::Jammed { body, .. } | Node::Tiled { body, .. } | Node::Panels { body, .. } => body,
            Node::Fused { parts, .. } => parts,
            Node::Statement(_) | Node::Raised(_) => &[],
        }
    }

    /// The statements in the node.
    pub fn statements(&self) -> Vec<usize> {
        match self {
            Node::Statement(statement) | Node::Raised(Raised { statement, .. }) => vec![*statement],
            _ => self.body().iter().flat_map(Node::statements).collect(),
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
        self.fused(nodes, level)
    }

    /// The dependences among `statements` that the first `level` loops do not carry.
    pub fn among(&self, statements: &[usize], level: usize) -> impl Iterator<Item = &Dependence> {
        let is_inside = move |it: &&Dependence| statements.contains(&it.from) && statements.contains(&it.to);
        self.dependences.iter().filter(move |it| it.level >= level).filter(is_inside)
    }

    pub fn carried(&self, statements: &[usize], level: usize) -> impl Iterator<Item = &Dependence> {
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
        let body = self.schedule(statements, level + 1, may_share && !is_shared);
        if let [Node::Loop { id: inner, is_shared: false, body }] = &body[..]
            && !is_shared
            && body.iter().all(|node| matches!(node, Node::Statement(_)))
            && !self.nest.is_bounded_by(*inner, id)
            && !self.carried(statements, level).any(|it| it.forbids_sinking(&[*inner]))
            && let Some(node) = self.blocked(statements, [id, *inner], self.carried(statements, level + 1))
        {
            return node;
        }
        Node::Loop { id, is_shared, body }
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
        let gains = self.settings.allows(Transformation::Interchange)
            && inner.iter().all(|&other| cost(id) < cost(other))
            && nest.likely_trips(id) >= FEWEST_TRIPS
            && nest.likely_iterations(inner) >= FEWEST_TRIPS
            && statements.iter().any(|&it| nest.statements[it].target.moves_with(id));
        let is_right = statements.iter().all(|&statement| nest.statements[statement].loops == *loops)
            && inner.iter().all(|&other| !nest.is_bounded_by(other, id));
        if !gains || !is_right || self.carried(statements, level).any(|it| it.forbids_sinking(inner)) {
            return None;
        }
        if let &[outer] = inner
            && !may_share
            && let Some(node) = self.blocked(
                statements,
                [outer, id],
                self.carried(statements, level).filter(|it| it.pairs.may_share(outer)),
            )
        {
            return Some(node);
        }
        let mut node = Node::Sunk { id, body: statements.iter().copied().map(Node::Statement).collect() };
        let is_independent = self.among(statements, level).all(|it| !it.is_carried || it.level > level + 1);
        for (position, &id) in inner.iter().enumerate().rev() {
            node = Node::Loop { id, is_shared: may_share && is_independent && position == 0, body: vec![node] };
        }
        Some(node)
    }
}

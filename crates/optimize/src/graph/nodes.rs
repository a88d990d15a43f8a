//! The graph: loop nests of static size, and the arrays between them.

use terrace_dialects::arith;
use terrace_ir::{Op, Type, View};

use super::arrays::{Access, Array};
use super::formula::{Formula, Scalar, ScalarId};
use super::linear::Linear;

/// A value that a reduction carries from term to term.
#[derive(Clone, Copy)]
pub struct Accumulator {
    pub element: Type,
    pub initial: ScalarId,
    pub next: ScalarId,
}

/// A perfect loop nest. For each iteration of the parallel loops it starts the accumulators, takes them through the
/// loops of the reduction in order, and then stores.
#[derive(Clone)]
pub struct Node {
    /// Each is at least 2.
    pub extents: Vec<i64>,
    /// For each loop, whether it belongs to the reduction.
    pub reduces: Vec<bool>,
    pub formula: Formula,
    pub accumulators: Vec<Accumulator>,
    pub stores: Vec<(Access, ScalarId)>,
    /// The assertions of each iteration. A node that has any keeps its place and all its iterations.
    pub checks: Vec<ScalarId>,
    /// The op that remarks name.
    pub origin: Op,
    /// The op before which the node runs.
    pub place: Op,
}

/// The two loads of a sum of products, each with a parallel loop that the other lacks.
pub struct Factors<'a> {
    pub ids: [ScalarId; 2],
    pub accesses: [&'a Access; 2],
}

impl Node {
    /// A node with parallel loops, and nothing in them yet.
    pub fn empty(extents: Vec<i64>, origin: Op, place: Op) -> Node {
        Node {
            reduces: vec![false; extents.len()],
            extents,
            formula: Formula::default(),
            accumulators: Vec::new(),
            stores: Vec::new(),
            checks: Vec::new(),
            origin,
            place,
        }
    }

    pub fn is_reduction(&self) -> bool {
        self.reduces.contains(&true)
    }

    pub fn loops(&self, reduces: bool) -> impl Iterator<Item = usize> {
        (0..self.extents.len()).filter(move |&position| self.reduces[position] == reduces)
    }

    /// The iterations of the parallel loops, and with `all` of the others too.
    pub fn iterations(&self, all: bool) -> i64 {
        let counted = self.extents.iter().zip(&self.reduces).filter(|(_, reduces)| all || !**reduces);
        counted.fold(1, |count, (&extent, _)| count.saturating_mul(extent))
    }

    /// Each loop's own induction variable.
    pub fn identity(&self) -> Vec<Linear> {
        (0..self.extents.len()).map(Linear::of_loop).collect()
    }

    pub fn roots(&self) -> impl Iterator<Item = ScalarId> {
        let carried = self.accumulators.iter().flat_map(|each| [each.initial, each.next]);
        carried.chain(self.stores.iter().map(|store| store.1)).chain(self.checks.iter().copied())
    }

    /// For each scalar, whether the innermost loop computes it.
    pub fn innermost(&self) -> Vec<bool> {
        if !self.is_reduction() {
            return vec![true; self.formula.scalars.len()];
        }
        self.formula.needed_by(self.accumulators.iter().map(|each| each.next).chain(self.checks.iter().copied()))
    }

    /// A copy with no dead scalars; see [`Formula::copy_from`]. The caller sets the extents if `loops` change them.
    pub fn rebuilt(&self, loops: &[Linear], replace: impl FnMut(&mut Formula, &Scalar) -> Option<ScalarId>) -> Node {
        let mut formula = Formula::default();
        let ids = formula.copy_from(&self.formula, self.roots(), loops, replace);
        let accumulator = |old: &Accumulator| Accumulator { initial: ids[old.initial], next: ids[old.next], ..*old };
        Node {
            extents: self.extents.clone(),
            reduces: self.reduces.clone(),
            formula,
            accumulators: self.accumulators.iter().map(accumulator).collect(),
            stores: self.stores.iter().map(|(access, id)| (access.substitute(loops), ids[*id])).collect(),
            checks: self.checks.iter().map(|&id| ids[id]).collect(),
            ..*self
        }
    }

    /// A copy without the accumulators that no store or check depends on, such as the index beside a maximum.
    pub fn without_dead_accumulators(&self) -> Node {
        let mut roots: Vec<ScalarId> = self.stores.iter().map(|store| store.1).chain(self.checks.clone()).collect();
        let mut live: Vec<usize> = Vec::new();
        loop {
            let count = live.len();
            for (scalar, is_needed) in self.formula.scalars.iter().zip(self.formula.needed_by(roots.clone())) {
                if let Scalar::Partial(index) | Scalar::Total(index) = *scalar
                    && is_needed
                    && !live.contains(&index)
                {
                    live.push(index);
                    roots.push(self.accumulators[index].next);
                }
            }
            if live.len() == count {
                break;
            }
        }
        live.sort_unstable();
        let pruned =
            Node { accumulators: live.iter().map(|&index| self.accumulators[index]).collect(), ..self.clone() };
        let renumbered = |index: &usize| live.binary_search(index).expect("a needed accumulator is live");
        pruned.rebuilt(&self.identity(), |formula, scalar| {
            let scalar = match scalar {
                Scalar::Partial(index) => Scalar::Partial(renumbered(index)),
                Scalar::Total(index) => Scalar::Total(renumbered(index)),
                _ => return None,
            };
            Some(formula.push(scalar, terrace_ir::Loc::UNKNOWN))
        })
    }

    /// The load that the node stores unchanged, if that is all it does.
    pub fn as_copy(&self) -> Option<&Access> {
        match (&self.formula.scalars[..], &self.stores[..]) {
            ([Scalar::Load(source)], [_]) if !self.is_reduction() => Some(source),
            _ => None,
        }
    }

    /// The loads of the terms, if the node is a product of matrices or a convolution.
    pub fn factors(&self) -> Option<Factors<'_>> {
        let innermost = self.innermost();
        let mut loads = self.formula.loads().filter(|&(id, _)| innermost[id] && self.is_reduction());
        let (Some(first), Some(second), None) = (loads.next(), loads.next(), loads.next()) else { return None };
        Some(Factors { ids: [first.0, second.0], accesses: [first.1, second.1] })
    }

    /// Whether the only accumulator adds up the products of `factors`, as floats.
    pub fn sums_products(&self, factors: &Factors<'_>) -> bool {
        let [accumulator] = self.accumulators[..] else { return false };
        let Some(&[x, y]) = self.formula.operands_of(accumulator.next, arith::AddF::KIND) else { return false };
        let [first, second] = factors.ids;
        [(x, y), (y, x)].into_iter().any(|(sum, term)| {
            let operands = self.formula.operands_of(term, arith::MulF::KIND).unwrap_or_default();
            self.formula.scalars[sum] == Scalar::Partial(0)
                && (operands == [first, second] || operands == [second, first])
        })
    }

    /// The parallel loops that move through `access` and not through `other`.
    pub fn own_loops(&self, access: &Access, other: &Access) -> Vec<usize> {
        self.loops(false).filter(|&position| access.uses(position) && !other.uses(position)).collect()
    }
}

/// Nodes are in the order in which they run. One that was removed leaves a gap, so that positions hold.
#[derive(Default)]
pub struct Graph {
    pub arrays: Vec<Array>,
    nodes: Vec<Option<Node>>,
}

impl Graph {
    pub fn add_array(&mut self, array: Array) -> usize {
        self.arrays.push(array);
        self.arrays.len() - 1
    }

    pub fn push(&mut self, node: Node) {
        self.nodes.push(None);
        self.set(self.nodes.len() - 1, node);
    }

    /// The position of each node, and of each gap.
    pub fn positions(&self) -> std::ops::Range<usize> {
        0..self.nodes.len()
    }

    pub fn get(&self, position: usize) -> Option<&Node> {
        self.nodes[position].as_ref()
    }

    /// The node at `position`, which a list of readers or writers gave.
    pub fn node(&self, position: usize) -> &Node {
        self.get(position).expect("the lists of an array name only live nodes")
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().flatten()
    }

    /// Puts `node` in the place of whatever is at `position`.
    pub fn set(&mut self, position: usize, node: Node) {
        self.remove(position);
        let join = |list: &mut Vec<usize>| {
            if let Err(place) = list.binary_search(&position) {
                list.insert(place, position);
            }
        };
        for array in node.formula.scalars.iter().filter_map(Scalar::array) {
            join(&mut self.arrays[array].readers);
        }
        for (access, _) in &node.stores {
            join(&mut self.arrays[access.array].writers);
        }
        self.nodes[position] = Some(node);
    }

    pub fn remove(&mut self, position: usize) -> Option<Node> {
        let node = self.nodes[position].take()?;
        let leave = |list: &mut Vec<usize>| {
            if let Ok(found) = list.binary_search(&position) {
                list.remove(found);
            }
        };
        for array in node.formula.scalars.iter().filter_map(Scalar::array) {
            leave(&mut self.arrays[array].readers);
        }
        for (access, _) in &node.stores {
            leave(&mut self.arrays[access.array].writers);
        }
        Some(node)
    }

    /// Removes the stores that nothing reads, and the code that only they need.
    pub fn remove_dead_code(&mut self) {
        for position in self.positions().rev() {
            let Some(mut node) = self.remove(position) else { continue };
            let is_live = |array: &Array| array.output.is_some() || !array.readers.is_empty();
            if node.checks.is_empty() {
                node.stores.retain(|(access, _)| is_live(&self.arrays[access.array]));
            }
            if !node.stores.is_empty() {
                self.set(position, node.without_dead_accumulators());
            }
        }
    }

    /// Whether `node` reads some element more than once through the load `id`.
    pub fn repeats(&self, node: &Node, id: ScalarId, access: &Access) -> bool {
        let distinct = access.indices.iter().map(|index| {
            let [least, greatest] = index.range(&node.extents).unwrap_or_default();
            let visits = index.terms().iter().fold(1_i64, |count, term| count.saturating_mul(node.extents[term.0]));
            visits.min(greatest - least + 1)
        });
        node.iterations(node.innermost()[id]) > distinct.product()
    }
}

//! Which functions of a module call which, and which are still referred to.

use foldhash::{HashMap, HashSet};
use terrace_ir::{Body, Name, Op, OpRef, Traits, Visibility};

use crate::passes::symbol_dce::{members, references};

/// A function with a body, by its position among those of the module.
pub(super) type Node = usize;

struct Function {
    name: Name,
    /// What it called before any inlining, in order.
    callees: Vec<Node>,
    /// How often it refers to each function.
    references: HashMap<Node, usize>,
    /// How often functions refer to it.
    uses: usize,
    /// Whether nothing but the module's functions can refer to it.
    is_discardable: bool,
    is_removed: bool,
}

#[derive(Default)]
pub(super) struct CallGraph {
    functions: Vec<Function>,
    nodes: HashMap<Name, Node>,
    edges: HashSet<(Node, Node)>,
}

impl CallGraph {
    /// `is_outermost`: nothing lies around the module that could name its `nested` symbols.
    pub fn of(ir: &mut Body, is_outermost: bool) -> CallGraph {
        let mut graph = CallGraph::default();
        let is_function = |&op: &Op| ir.kind(op).has(Traits::Function) && ir.has_contents(op);
        let (functions, others): (Vec<Op>, Vec<Op>) = members(OpRef { ir, op: ir.root() }).partition(is_function);
        for op in functions {
            let Some(name) = ir.symbol_name(op).filter(|_| ir.kind(op).owns_arena()) else { continue };
            let visibility = ir.visibility(op);
            ir.outline(op);
            graph.nodes.insert(name, graph.functions.len());
            graph.functions.push(Function {
                name,
                callees: Vec::new(),
                references: HashMap::default(),
                uses: 0,
                is_discardable: visibility == Visibility::Private || is_outermost && visibility == Visibility::Nested,
                is_removed: false,
            });
        }
        for node in others.into_iter().flat_map(|op| graph.referred_to(OpRef { ir, op })).collect::<Vec<_>>() {
            graph.functions[node].is_discardable = false;
        }
        for node in 0..graph.functions.len() {
            let Some(body) = graph.stub(ir, node).and_then(|stub| ir.inner(stub)) else { continue };
            let callees = body.walk(body.root()).filter_map(|op| graph.callee(body, op)).collect::<Vec<_>>();
            graph.edges.extend(callees.iter().map(|&callee| (node, callee)));
            graph.functions[node].callees = callees;
            graph.count_uses_again(ir, node);
        }
        graph
    }

    pub fn name(&self, node: Node) -> Name {
        self.functions[node].name
    }

    pub fn stub(&self, ir: &Body, node: Node) -> Option<Op> {
        ir.symbol_in(ir.root(), self.name(node)).map(|symbol| symbol.op)
    }

    /// The function that `op` calls directly.
    pub fn callee(&self, ir: &Body, op: Op) -> Option<Node> {
        self.nodes.get(&(super::calls(ir.kind(op))?.callee)(ir, op)?).copied()
    }

    pub fn calls(&self, caller: Node, callee: Node) -> bool {
        self.edges.contains(&(caller, callee))
    }

    /// Once for each op, `user` or one inside it, that refers to a function.
    fn referred_to(&self, user: OpRef<'_>) -> Vec<Node> {
        references(user).into_iter().filter_map(|(root, _)| self.nodes.get(&root).copied()).collect()
    }

    fn add_uses(&mut self, user: Node, used: Node, count: usize) {
        *self.functions[user].references.entry(used).or_default() += count;
        self.functions[used].uses += count;
    }

    fn drop_references(&mut self, user: Node) {
        for (used, count) in std::mem::take(&mut self.functions[user].references) {
            self.functions[used].uses -= count;
        }
    }

    pub fn count_uses_again(&mut self, ir: &Body, node: Node) {
        self.drop_references(node);
        let used = self.stub(ir, node).map(|op| self.referred_to(OpRef { ir, op }));
        used.into_iter().flatten().for_each(|used| self.add_uses(node, used, 1));
    }

    /// Accounts for `callee` taking the place of `call`. If that was its last use, it is removed.
    pub fn note_inlining(&mut self, caller: Node, callee: Node, call: OpRef<'_>) {
        for (used, count) in self.functions[callee].references.clone() {
            self.add_uses(caller, used, count);
        }
        for used in self.referred_to(call) {
            self.functions[caller].references.entry(used).and_modify(|count| *count -= 1);
            self.functions[used].uses -= 1;
        }
        if self.is_unused(callee) {
            self.drop_references(callee);
            self.remove(callee);
        }
    }

    pub fn is_unused(&self, node: Node) -> bool {
        self.functions[node].is_discardable && self.functions[node].uses == 0
    }

    pub fn remove(&mut self, node: Node) {
        self.functions[node].is_removed = true;
    }

    pub fn is_removed(&self, node: Node) -> bool {
        self.functions[node].is_removed
    }

    pub fn erase_removed(&self, ir: &mut Body) {
        let removed = (0..self.functions.len()).filter(|&node| self.is_removed(node));
        let stubs: Vec<Op> = removed.filter_map(|node| self.stub(ir, node)).collect();
        stubs.into_iter().for_each(|stub| ir.erase_op(stub));
    }

    /// The strongly connected components, each after those that it calls. This is Tarjan's algorithm.
    pub fn cycles(&self) -> Vec<Vec<Node>> {
        const DONE: usize = usize::MAX;
        // A function's position on `open`, once it has been reached.
        let mut positions = vec![None; self.functions.len()];
        let (mut cycles, mut open) = (Vec::new(), Vec::new());
        // Each function on the path has the callees that are left, and the lowest position that it reaches.
        let mut path: Vec<(Node, &[Node], usize)> = Vec::new();
        let mut roots = 0..self.functions.len();
        loop {
            let next = match path.last_mut() {
                Some((_, callees, _)) => callees.split_off_first().copied(),
                None => roots.next(),
            };
            let reached = match next.map(|node| (node, positions[node])) {
                Some((_, Some(position))) => position,
                Some((node, None)) => {
                    positions[node] = Some(open.len());
                    path.push((node, &self.functions[node].callees, open.len()));
                    open.push(node);
                    continue;
                }
                None => {
                    let Some((node, _, lowest)) = path.pop() else { return cycles };
                    if positions[node] == Some(lowest) {
                        open[lowest..].iter().for_each(|&member| positions[member] = Some(DONE));
                        cycles.push(open.drain(lowest..).rev().collect());
                    }
                    lowest
                }
            };
            path.last_mut().into_iter().for_each(|(_, _, lowest)| *lowest = reached.min(*lowest));
        }
    }
}

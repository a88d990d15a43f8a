//! Finding the constants and the live blocks of one body together.

use terrace_ir::{
    Attr, Block, Body, Builder, Dialect, Folded, IdMap, Loc, Mapping, Name, Op, Operand, Point, Scope, Traits, Use,
    Value,
};
use terrace_rewrite::analysis::flow;
use terrace_rewrite::{Inlining, LoopLike, RegionBranch, Structure};

use super::branches::Branching;

#[derive(Clone, Copy, Default)]
pub enum Lattice {
    /// Nothing has reached the value yet.
    #[default]
    Unreached,
    /// The constant, and the dialect that can build it.
    Constant(Attr, &'static Dialect),
    Varying,
}

impl Lattice {
    /// Lets `other` reach it too. Returns whether that changed it.
    pub fn join(&mut self, other: Lattice) -> bool {
        *self = match (*self, other) {
            (_, Lattice::Unreached) | (Lattice::Varying, _) => return false,
            (Lattice::Constant(a, _), Lattice::Constant(b, _)) if a == b => return false,
            (Lattice::Unreached, _) => other,
            _ => Lattice::Varying,
        };
        true
    }
}

/// What a body tells the others.
pub enum Event {
    /// A live call, with what is known of its arguments.
    Call(Op, Name, Vec<Lattice>),
    Return(Vec<Lattice>),
}

#[derive(Default)]
pub struct Solver {
    pub values: IdMap<Value, Lattice>,
    is_live: IdMap<Block, bool>,
    is_pending: IdMap<Op, bool>,
    pending: Vec<Op>,
    pub events: Vec<Event>,
}

pub fn callee(ir: &Body, op: Op) -> Option<Name> {
    (ir.kind(op).dialect().interface::<Inlining>()?.calls.as_ref()?.callee)(ir, op)
}

impl Solver {
    pub fn join(&mut self, ir: &Body, value: Value, other: Lattice) {
        let mut lattice = self.values.get(value);
        if lattice.join(other) {
            self.values.set(value, lattice);
            ir.users(value).for_each(|user| self.revisit(ir, user));
        }
    }

    pub fn vary(&mut self, ir: &Body, values: &[Value]) {
        values.iter().for_each(|&value| self.join(ir, value, Lattice::Varying));
    }

    fn revisit(&mut self, ir: &Body, op: Op) {
        if ir.block_of(op).is_some_and(|block| self.is_live.get(block)) && !self.is_pending.set(op, true) {
            self.pending.push(op);
        }
    }

    pub fn reach(&mut self, ir: &Body, block: Block) {
        if !self.is_live.set(block, true) {
            let start = self.pending.len();
            ir.ops(block).for_each(|op| self.revisit(ir, op));
            self.pending[start..].reverse();
        }
    }

    /// Enters region `index` of `op`. Only its last `carried` arguments come from operands.
    fn enter(&mut self, ir: &Body, op: Op, index: usize, carried: usize) {
        if let Some(entry) = ir.entry(ir.regions(op)[index]) {
            self.vary(ir, &ir.args(entry)[..ir.args(entry).len().saturating_sub(carried)]);
            self.reach(ir, entry);
        }
    }

    /// Gives up on how `op` runs its regions.
    pub fn enter_all(&mut self, ir: &Body, op: Op) {
        self.vary(ir, ir.results(op));
        (0..ir.regions(op).len()).for_each(|index| self.enter(ir, op, index, 0));
    }

    pub fn run(&mut self, ir: &Body, scope: Scope<'_>) {
        while let Some(op) = self.pending.pop() {
            self.is_pending.set(op, false);
            self.visit(ir, scope, op);
        }
    }

    fn lattices(&self, ir: &Body, op: Op) -> Vec<Lattice> {
        ir.operands(op).iter().map(|&operand| self.values.get(operand)).collect()
    }

    fn visit(&mut self, ir: &Body, scope: Scope<'_>, op: Op) {
        if !ir.successors(op).is_empty() {
            self.vary(ir, ir.results(op));
            for index in self.ways(ir, scope, op, ir.successors(op).len()) {
                self.follow(ir, Use { op, index });
            }
        } else if ir.kind(op).might_have(Traits::Terminator) && ir.next_op(op).is_none() {
            self.vary(ir, ir.results(op));
            self.enter_all(ir, op);
            self.leave(ir, op);
        } else if !ir.regions(op).is_empty() {
            self.visit_regions(ir, scope, op);
        } else if let Some(name) = callee(ir, op) {
            self.events.push(Event::Call(op, name, self.lattices(ir, op)));
        } else if !ir.results(op).is_empty() {
            self.fold(ir, scope, op);
        }
    }

    /// Which of its `count` successors or regions `op` may take.
    fn ways(&self, ir: &Body, scope: Scope<'_>, op: Op, count: usize) -> std::ops::Range<usize> {
        let branching = scope.context.interfaces::<Branching>(ir.kind(op).dialect()).next();
        match branching.zip(ir.operands(op).first().map(|&first| self.values.get(first))) {
            Some((_, Lattice::Unreached)) if count > 1 => 0..0,
            Some((branching, Lattice::Constant(value, _))) => {
                value.as_int().and_then(|value| branching.0(ir, op, &value)).map_or(0..count, |way| way..way + 1)
            }
            _ => 0..count,
        }
    }

    fn follow(&mut self, ir: &Body, edge: Use) {
        let block = ir.successors(edge.op)[edge.index];
        match ir.edge_operands(edge).filter(|passed| passed.len() == ir.args(block).len()) {
            Some(passed) => {
                ir.args(block).iter().zip(passed).for_each(|(&to, &from)| self.join(ir, to, self.values.get(from)))
            }
            None => self.vary(ir, ir.args(block)),
        }
        self.reach(ir, block);
    }

    /// Passes each operand of `op` to those of its destinations that `is_taken` holds for.
    fn pass_operands(&mut self, ir: &Body, op: Op, is_taken: impl Fn(Value) -> bool) {
        for (index, &operand) in ir.operands(op).iter().enumerate() {
            for destination in flow::destinations(ir, Use { op, index }).into_iter().filter(|&it| is_taken(it)) {
                self.join(ir, destination, self.values.get(operand));
            }
        }
    }

    fn visit_regions(&mut self, ir: &Body, scope: Scope<'_>, op: Op) {
        match RegionBranch::of(ir, op).map(|branch| branch.structure) {
            Some(Structure::Choice) => {
                self.ways(ir, scope, op, ir.regions(op).len()).for_each(|index| self.enter(ir, op, index, 0));
            }
            Some(Structure::For) => {
                let carried = LoopLike::inits_of(ir, op).len();
                self.vary(ir, &ir.results(op)[..ir.results(op).len().saturating_sub(carried)]);
                self.enter(ir, op, 0, carried);
                self.pass_operands(ir, op, |_| true);
            }
            Some(Structure::While) => {
                self.enter(ir, op, 0, usize::MAX);
                self.pass_operands(ir, op, |_| true);
            }
            Some(Structure::Forall) | None => self.enter_all(ir, op),
        }
    }

    /// Visits a terminator that leaves its region.
    fn leave(&mut self, ir: &Body, op: Op) {
        match (flow::yields_to(ir, op), ir.parent(op)) {
            (Some((owner, Structure::While)), _) if flow::ends_first_region(ir, op, owner) => {
                let goes_on = match self.values.get(ir.operands(op)[0]) {
                    Lattice::Unreached => return,
                    Lattice::Constant(condition, _) => condition.as_bool(),
                    Lattice::Varying => None,
                };
                if goes_on != Some(false) {
                    self.enter(ir, owner, 1, usize::MAX);
                }
                self.pass_operands(ir, op, |to| goes_on.is_none_or(|goes_on| goes_on == ir.def_op(to).is_none()));
            }
            (Some(_), _) => self.pass_operands(ir, op, |_| true),
            (None, Some(parent)) if parent != ir.root() => self.enter_all(ir, parent),
            _ if ir.kind(op).has(Traits::ReturnLike) => self.events.push(Event::Return(self.lattices(ir, op))),
            _ => self.events.push(Event::Return(Vec::new())),
        }
    }

    fn fold(&mut self, ir: &Body, scope: Scope<'_>, op: Op) {
        let operands = self.lattices(ir, op);
        if operands.iter().any(|operand| matches!(operand, Lattice::Unreached)) {
            return;
        }
        match folded(ir, scope, op, &operands) {
            Some(results) => ir.results(op).iter().zip(results).for_each(|(&result, it)| self.join(ir, result, it)),
            None => self.vary(ir, ir.results(op)),
        }
    }
}

/// What `op` folds to, given its operands. A fold reads constants from the IR, so it gets a copy of the op among them.
fn folded(ir: &Body, scope: Scope<'_>, op: Op, operands: &[Lattice]) -> Option<Vec<Lattice>> {
    let kind = ir.kind(op);
    if let Some(constant) = kind.constant {
        return Some(vec![Lattice::Constant(constant(op, ir), kind.dialect())]);
    }
    kind.fold?;
    let (mut scratch, mut mapping, mut known) = (Body::default(), Mapping::default(), foldhash::HashMap::default());
    let (block, mut seen) = (scratch.top(), foldhash::HashSet::default());
    let b = &mut Builder::new(&mut scratch, scope, Point::End(block), Loc::UNKNOWN);
    for (&operand, &lattice) in ir.operands(op).iter().zip(operands).filter(|pair| seen.insert(*pair.0)) {
        let constant = match lattice {
            Lattice::Constant(value, dialect) => (dialect.materialize)(b, value, ir.ty(operand)),
            _ => None,
        };
        let copy = constant.unwrap_or_else(|| b.add_arg(block, ir.ty(operand), Loc::UNKNOWN));
        mapping.map(operand, copy);
        known.insert(copy, lattice);
    }
    let copy = b.clone_op_from(ir, op, Point::End(block), &mut mapping);
    let Folded::To(results) = b.fold(copy)? else { return None };
    let lattice = |result| match result {
        Operand::Constant(value) => Lattice::Constant(value, kind.dialect()),
        Operand::Value(value) => known.get(&value).copied().unwrap_or(Lattice::Varying),
    };
    Some(results.into_iter().map(lattice).collect())
}

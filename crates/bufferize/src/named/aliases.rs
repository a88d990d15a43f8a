//! Which memrefs may come from which: through views, selections, branches and regions.

use foldhash::{HashMap, HashSet};
use terrace_dialects::bufferization::CloneOp;
use terrace_ir::{Body, Effects, Use, Value, Values};
use terrace_rewrite::analysis::{flow, views};

#[derive(Default)]
pub struct Aliases {
    sources: HashMap<Value, Values>,
    targets: HashMap<Value, Values>,
    /// The values that may also be memory of which nothing is known.
    opaque: HashSet<Value>,
}

/// `value`, and all that `edges` lead to from it.
fn closure(edges: &HashMap<Value, Values>, value: Value) -> Vec<Value> {
    let (mut found, mut seen, mut next) = (vec![value], HashSet::from_iter([value]), 0);
    while let Some(current) = found.get(next) {
        let neighbours = edges.get(current).into_iter().flatten();
        found.extend(neighbours.copied().filter(|&it| seen.insert(it)).collect::<Values>());
        next += 1;
    }
    found
}

/// Whether `value` is new memory, on the heap or on the stack.
pub fn is_allocated(ir: &Body, value: Value) -> bool {
    let allocates =
        |op| ir.is::<CloneOp>(op) || ir.effects_on(op).any(|it| it.0 == value && it.1.contains(Effects::ALLOCATE));
    ir.def_op(value).is_some_and(|op| !ir.is_erased(op) && allocates(op))
}

impl Aliases {
    pub fn of(ir: &Body) -> Aliases {
        let mut aliases = Aliases::default();
        let memrefs = |values: &[Value]| values.iter().copied().filter(|&it| ir.ty(it).is_memref()).collect::<Values>();
        for op in ir.walk(ir.root()) {
            let is_flow = flow::structure(ir, op).is_some() || flow::passes_operands_on(ir, op);
            let mut made = Values::new();
            if !is_flow {
                made.extend(memrefs(ir.results(op)).into_iter().filter(|&it| !is_allocated(ir, it)));
                made.extend(
                    ir.regions(op).iter().filter(|_| op != ir.root()).flat_map(|&it| memrefs(ir.entry_args(it))),
                );
                made.extend(ir.successors(op).iter().flat_map(|&block| memrefs(ir.args(block))));
                // A view or a selection gives one of its operands, and a load or a call may give anything.
                let gives_operand = ir.own_effects(op).is_empty() && ir.regions(op).is_empty();
                aliases.opaque.extend(made.iter().filter(|_| !gives_operand));
            }
            for (index, &operand) in ir.operands(op).iter().enumerate().filter(|it| ir.ty(*it.1).is_memref()) {
                for target in flow::destinations(ir, Use { op, index }).into_iter().chain(made.iter().copied()) {
                    aliases.sources.entry(target).or_default().push(operand);
                    aliases.targets.entry(operand).or_default().push(target);
                }
            }
        }
        aliases
    }

    /// `value`, and the memrefs that may be made of it.
    pub fn derived(&self, value: Value) -> Vec<Value> {
        closure(&self.targets, value)
    }

    /// The memrefs that `value` may be made of, and that are made of no other.
    fn origins(&self, value: Value) -> Vec<Value> {
        let mut all = closure(&self.sources, value);
        all.retain(|it| !self.sources.contains_key(it) || self.opaque.contains(it));
        all
    }

    /// Whether two memrefs are of one allocation, if that is known.
    pub fn are_same(&self, ir: &Body, a: Value, b: Value) -> Option<bool> {
        let (a, b) = (views::base(ir, a), views::base(ir, b));
        if a == b {
            return Some(true);
        }
        // What a block allocates is not what it was entered with.
        let follows =
            |new, old| is_allocated(ir, new) && ir.def_op(old).is_none() && ir.def_block(old) == ir.def_block(new);
        if follows(a, b) || follows(b, a) {
            return Some(false);
        }
        let (a, b) = (self.origins(a), self.origins(b));
        if a.iter().any(|origin| b.contains(origin)) {
            return (a.len() == 1 && b.len() == 1 && !self.opaque.contains(&a[0])).then_some(true);
        }
        let is_new = |&origin: &Value| is_allocated(ir, origin);
        let is_argument = |&origin: &Value| {
            ir.def_op(origin).is_none()
                && ir.def_block(origin).is_some_and(|it| ir.is_entry(it) && ir.block_owner(it) == Some(ir.root()))
        };
        let is_apart = |own: &[Value], other: &[Value]| {
            own.iter().all(is_new) && other.iter().all(|it| is_new(it) || is_argument(it))
        };
        (is_apart(&a, &b) || is_apart(&b, &a)).then_some(false)
    }
}

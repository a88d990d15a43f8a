//! Common subexpression elimination, scoped by dominance.

use foldhash::HashMap;
use terrace_ir::{Block, Body, DominatorTree, Effects, Loc, Op, Region, Traits};

use crate::equivalence::{equivalent, hash};
use crate::{PassInfo, on_each_body};

pub(super) static PASS: PassInfo = PassInfo::new("cse", "Replace ops that repeat an earlier one", |_, _| {
    Ok(on_each_body(|ir, _| {
        eliminate_common_subexpressions(ir);
        Ok(())
    })
    .keeping_symbols())
});

/// Works on `ir` alone, not on nested bodies.
pub fn eliminate_common_subexpressions(ir: &mut Body) {
    let mut cse = Cse::default();
    cse.regions(ir, ir.root());
    // Not sooner: upstream keeps an op whose only users die in this pass.
    for op in cse.dead {
        if !ir.is_erased(op) {
            ir.erase_op(op);
        }
    }
}

#[derive(Default)]
struct Cse {
    /// The latest dominating op with each hash.
    known: HashMap<u64, Op>,
    /// How to restore `known` when leaving a scope.
    undo: Vec<(u64, Option<Op>)>,
    dead: Vec<Op>,
}

impl Cse {
    fn regions(&mut self, ir: &mut Body, op: Op) {
        let outer = ir.kind(op).might_have(Traits::IsolatedFromAbove).then(|| std::mem::take(&mut self.known));
        for index in 0..ir.regions(op).len() {
            self.region(ir, ir.regions(op)[index]);
        }
        outer.into_iter().for_each(|outer| self.known = outer);
    }

    fn region(&mut self, ir: &mut Body, region: Region) {
        let start = self.undo.len();
        let blocks = match ir.entry(region) {
            Some(only) if ir.has_one_block(region) => vec![(only, 1)],
            _ => DominatorTree::new(ir, region).pre_order(),
        };
        // For each open subtree, the position at which it ends and the state to go back to.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (position, (block, size)) in blocks.into_iter().enumerate() {
            while let Some((_, mark)) = open.pop_if(|&mut (end, _)| end <= position) {
                self.forget_after(mark);
            }
            open.push((position + size, self.undo.len()));
            self.block(ir, block);
        }
        self.forget_after(start);
    }

    fn forget_after(&mut self, mark: usize) {
        for (key, previous) in self.undo.drain(mark..).rev() {
            match previous {
                Some(op) => self.known.insert(key, op),
                None => self.known.remove(&key),
            };
        }
    }

    fn block(&mut self, ir: &mut Body, block: Block) {
        let mut last_write = None;
        for op in ir.ops(block).collect::<Vec<_>>() {
            if !ir.regions(op).is_empty() {
                self.regions(ir, op);
            }
            if ir.is_dead(op) {
                self.dead.push(op);
            } else if ir.has_only_effects(op, Effects::READ) {
                self.op(ir, op, last_write);
            } else if !ir.has_only_effects(op, !Effects::WRITE) {
                last_write = Some(op);
            }
        }
    }

    fn op(&mut self, ir: &mut Body, op: Op, last_write: Option<Op>) {
        if ir.kind(op).has(Traits::Terminator)
            || ir.regions(op).iter().any(|&region| ir.entry(region) != ir.last_block(region))
        {
            return;
        }
        let key = hash(ir, op);
        let is_current = |earlier| {
            ir.block_of(earlier) == ir.block_of(op) && last_write.is_none_or(|write| ir.comes_before(write, earlier))
        };
        let reusable = |&earlier: &Op| equivalent(ir, earlier, op) && (ir.is_effect_free(op) || is_current(earlier));
        let Some(earlier) = self.known.get(&key).copied().filter(reusable) else {
            return self.undo.push((key, self.known.insert(key, op)));
        };
        for index in 0..ir.results(op).len() {
            ir.replace_all_uses(ir.results(op)[index], ir.results(earlier)[index]);
        }
        if ir.loc(earlier) == Loc::UNKNOWN {
            ir.set_loc(earlier, ir.loc(op));
        }
        self.dead.push(op);
    }
}

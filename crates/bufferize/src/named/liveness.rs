//! The memrefs that each block needs from outside it.

use foldhash::{HashMap, HashSet};
use terrace_ir::{Block, Body, Definition, IdMap, Op, Value};

pub struct Liveness(HashMap<Block, Vec<Value>>);

impl Liveness {
    pub fn of(ir: &Body) -> Liveness {
        let (mut live, mut ranks) = (HashMap::<Block, HashSet<Value>>::default(), IdMap::<Op, u32>::default());
        for (rank, op) in (0..).zip(ir.walk(ir.root())) {
            ranks.set(op, rank);
            for &operand in ir.operands(op).iter().filter(|&&operand| ir.ty(operand).is_memref()) {
                let home = ir.def_block(operand);
                let mut pending: Vec<Block> = ir.block_of(op).into_iter().collect();
                while let Some(block) = pending.pop() {
                    if Some(block) != home && live.entry(block).or_default().insert(operand) {
                        pending.extend(ir.predecessors(block));
                        if ir.block_region(block) != home.and_then(|home| ir.block_region(home)) {
                            pending.extend(ir.block_owner(block).and_then(|owner| ir.block_of(owner)));
                        }
                    }
                }
            }
        }
        // Upstream's order: arguments by their position, and then results as they come in the text.
        let key = |&value: &Value| match ir.definition(value) {
            Definition::Result(op, position) => (1, ranks.get(op) as usize, position),
            Definition::Argument(block, position) => {
                (0, position, ir.first_op(block).map_or(0, |op| ranks.get(op) as usize))
            }
        };
        let sorted = |(block, values): (Block, HashSet<Value>)| {
            let mut values = Vec::from_iter(values);
            values.sort_by_key(key);
            (block, values)
        };
        Liveness(live.into_iter().map(sorted).collect())
    }

    pub fn on_entry(&self, block: Block) -> &[Value] {
        self.0.get(&block).map_or(&[], Vec::as_slice)
    }

    /// Has `new` stand wherever `old` did.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.0.values_mut().flatten().filter(|value| **value == old).for_each(|value| *value = new);
    }
}

//! Where different values of a slot meet.

use foldhash::{HashMap, HashSet};
use terrace_ir::{Block, Body, DominatorTree, Op, Region};

use super::Role;

/// The dominators of a region's reachable blocks.
pub struct Graph {
    tree: DominatorTree,
    /// Each block comes after its dominators.
    order: Vec<Block>,
    frontiers: HashMap<Block, Vec<Block>>,
}

impl Graph {
    pub fn of(ir: &Body, region: Region) -> Graph {
        let tree = DominatorTree::new(ir, region);
        let order: Vec<Block> = tree.pre_order().into_iter().map(|entry| entry.0).collect();
        let mut frontiers: HashMap<Block, Vec<Block>> = order.iter().map(|&block| (block, Vec::new())).collect();
        for &block in &order {
            for predecessor in ir.predecessors(block) {
                let mut runner = Some(predecessor);
                while let Some(current) = runner.filter(|&it| Some(it) != tree.parent(block)) {
                    let Some(frontier) = frontiers.get_mut(&current).filter(|it| it.last() != Some(&block)) else {
                        break;
                    };
                    frontier.push(block);
                    runner = tree.parent(current);
                }
            }
        }
        Graph { tree, order, frontiers }
    }

    pub fn order(&self) -> &[Block] {
        &self.order
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.frontiers.contains_key(&block)
    }

    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.is_reachable(block).then(|| self.tree.parent(block)).flatten()
    }

    /// The iterated dominance frontier of the stores, less the blocks at whose start the slot is dead.
    /// The slot is allocated in `home`.
    pub fn merge_points(&self, ir: &Body, home: Block, accesses: &HashMap<Block, Vec<(Op, Role)>>) -> Vec<Block> {
        let stores = |block: &Block| accesses.get(block).is_some_and(|all| all.iter().any(|it| it.1 != Role::Load));
        let mut pending: Vec<Block> = accesses.iter().filter(|it| it.1[0].1 != Role::Store).map(|it| *it.0).collect();
        let mut live = HashSet::default();
        while let Some(block) = pending.pop() {
            if block != home && live.insert(block) {
                pending.extend(ir.predecessors(block).filter(|predecessor| !stores(predecessor)));
            }
        }
        let (mut pending, mut merges): (Vec<Block>, _) =
            (accesses.keys().copied().filter(stores).collect(), HashSet::default());
        while let Some(block) = pending.pop() {
            let frontier = self.frontiers.get(&block).into_iter().flatten();
            pending.extend(frontier.filter(|&&block| merges.insert(block)));
        }
        self.order.iter().copied().filter(|block| merges.contains(block) && live.contains(block)).collect()
    }
}

//! Merging blocks that do the same to different values, and dropping arguments that always get the same one.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::{HashMap, HashSet};
use terrace_ir::{Block, Body, Op, Region, Use, Value, Values};

use crate::regions::retain_arguments;

/// How many unlike blocks of one shape a block is compared with, so that time stays linear.
const MOST_COMPARISONS: usize = 64;

/// For the same reason, how far back a merge is followed.
const MOST_ROUNDS: usize = 64;

/// Returns whether anything inside `root` changed. No block there may be unreachable.
pub(crate) fn merge_blocks(ir: &mut Body, root: Op) -> bool {
    let (changes, regions) = (ir.changes(), ir.branching_regions(root));
    for &region in &regions {
        // A merge can make the predecessors alike.
        _ = (0..MOST_ROUNDS).all(|_| merge_once(ir, region));
    }
    for region in regions {
        for block in ir.blocks(region).skip(1).filter(|&block| !ir.args(block).is_empty()).collect::<Vec<_>>() {
            drop_constant_arguments(ir, block);
        }
    }
    ir.changes() != changes
}

/// Blocks that can become the first of them.
struct Cluster {
    blocks: Vec<Block>,
    /// Where they differ, as positions among all the operands of a block.
    differences: BTreeSet<usize>,
}

/// Returns whether any blocks were merged.
fn merge_once(ir: &mut Body, region: Region) -> bool {
    let candidates: Vec<Block> = ir.blocks(region).skip(1).filter(|&block| may_have_twin(ir, block)).collect();
    let mut shapes: Vec<(u64, usize)> =
        (candidates.iter().zip(0..)).filter_map(|(&block, position)| Some((shape(ir, block)?, position))).collect();
    shapes.sort_unstable();
    let mut groups: Vec<_> = shapes.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1).collect();
    groups.sort_unstable_by_key(|group| group[0].1);
    let mut merged = false;
    for group in groups {
        let mut clusters: Vec<Cluster> = Vec::new();
        for block in group.iter().map(|&(_, position)| candidates[position]) {
            if is_self_contained(ir, block)
                && !clusters.iter_mut().take(MOST_COMPARISONS).any(|cluster| cluster.admit(ir, block))
            {
                clusters.push(Cluster { blocks: vec![block], differences: BTreeSet::new() });
            }
        }
        clusters.iter().for_each(|cluster| merged |= cluster.merge(ir));
    }
    merged
}

/// A block that is like `block` has the same successors, and so is a second predecessor of each.
fn may_have_twin(ir: &Body, block: Block) -> bool {
    ir.block_successors(block).iter().all(|&successor| ir.edges_into(successor).nth(1).is_some())
}

/// Equal for blocks that can be merged. `None` for one that ops with regions keep apart.
fn shape(ir: &Body, block: Block) -> Option<u64> {
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    ir.block_successors(block).hash(&mut hasher);
    for op in ir.ops(block) {
        if !ir.regions(op).is_empty() && ir.has_contents(op) {
            return None;
        }
        (ir.kind(op), ir.props(op).first()).hash(&mut hasher);
    }
    Some(hasher.finish())
}

fn defined_in(ir: &Body, block: Block) -> impl Iterator<Item = Value> {
    ir.args(block).iter().chain(ir.ops(block).flat_map(|op| ir.results(op))).copied()
}

fn is_self_contained(ir: &Body, block: Block) -> bool {
    defined_in(ir, block).all(|value| ir.users(value).all(|user| ir.block_of(user) == Some(block)))
}

fn operand_sites(ir: &Body, block: Block) -> Vec<Use> {
    ir.ops(block).flat_map(|op| (0..ir.operands(op).len()).map(move |index| Use { op, index })).collect()
}

fn operands_in(ir: &Body, block: Block) -> impl Iterator<Item = Value> {
    ir.ops(block).flat_map(|op| ir.operands(op)).copied()
}

impl Cluster {
    /// Adds `block` if it differs from the first only in values from outside.
    fn admit(&mut self, ir: &Body, block: Block) -> bool {
        let leader = self.blocks[0];
        let outline = |op| {
            (ir.kind(op), ir.props(op), ir.attrs(op), ir.result_types(op), ir.operands(op).len(), ir.successors(op))
        };
        if ir.types(ir.args(leader)) != ir.types(ir.args(block))
            || !ir.ops(leader).map(outline).eq(ir.ops(block).map(outline))
        {
            return false;
        }
        let counterparts: HashMap<Value, Value> = defined_in(ir, leader).zip(defined_in(ir, block)).collect();
        // The result of an invoke exists only after its edge, and so cannot be passed along that.
        let can_pass = |value, to| {
            let from_edge = |op| ir.successors(op).contains(&to);
            ir.def_block(value) != Some(to) && !ir.def_op(value).is_some_and(from_edge)
        };
        let mut differences = Vec::new();
        for (position, (own, other)) in operands_in(ir, leader).zip(operands_in(ir, block)).enumerate() {
            match counterparts.get(&own) {
                Some(&counterpart) if counterpart == other => {}
                None if own == other => {}
                None if ir.ty(own) == ir.ty(other) && can_pass(own, leader) && can_pass(other, block) => {
                    differences.push(position)
                }
                _ => return false,
            }
        }
        self.differences.extend(differences);
        self.blocks.push(block);
        true
    }

    /// Returns whether the blocks became one.
    fn merge(&self, ir: &mut Body) -> bool {
        let can_take_more = |&block: &Block| ir.edges_into(block).all(|edge| ir.edge_range(edge).is_some());
        if self.blocks.len() == 1 || !(self.differences.is_empty() || self.blocks.iter().all(can_take_more)) {
            return false;
        }
        let leader = self.blocks[0];
        let operands: Vec<Vec<Value>> = self.blocks.iter().map(|&block| operands_in(ir, block).collect()).collect();
        let (sites, mut passed) = (operand_sites(ir, leader), vec![Values::new(); self.blocks.len()]);
        // Operands that have the same value in each block share an argument.
        let mut arguments: HashMap<Values, Value> = HashMap::default();
        for &position in &self.differences {
            let values: Values = operands.iter().map(|operands| operands[position]).collect();
            let argument = *arguments.entry(values).or_insert_with_key(|values| {
                passed.iter_mut().zip(values).for_each(|(passed, &value)| passed.push(value));
                ir.add_arg(leader, ir.ty(values[0]), ir.value_loc(values[0]))
            });
            ir.set_operand(sites[position].op, sites[position].index, argument);
        }
        let edges: Vec<Vec<Use>> = self.blocks.iter().map(|&block| ir.edges_into(block).collect()).collect();
        for (edges, passed) in edges.into_iter().zip(passed) {
            for edge in edges {
                if !passed.is_empty() {
                    let all = [ir.edge_operands(edge).unwrap_or_default(), &passed].concat();
                    ir.set_edge_operands(edge, &all);
                }
                if ir.successors(edge.op)[edge.index] != leader {
                    ir.set_successor(edge.op, edge.index, leader);
                }
            }
        }
        self.blocks[1..].iter().for_each(|&block| ir.erase_block(block));
        true
    }
}

/// Replaces each argument of `block` for which every edge passes the same value.
fn drop_constant_arguments(ir: &mut Body, block: Block) {
    let mut dropped = HashSet::default();
    for index in 0..ir.args(block).len() {
        let mut passed = ir.edges_into(block).map(|edge| Some(ir.edge_operands(edge)?[index]));
        let common = passed.next().flatten().filter(|&first| passed.all(|other| other == Some(first)));
        drop(passed);
        if let Some(common) = common {
            let argument = ir.args(block)[index];
            ir.replace_all_uses(argument, common);
            dropped.insert(argument);
        }
    }
    retain_arguments(ir, block, |argument| !dropped.contains(&argument));
}

//! Moving allocations and deallocations.

use terrace_dialects::memref::{Alloc, Alloca, Store};
use terrace_ir::{Block, Body, Dominance, DominatorTree, Effects, Op, Point, Region, Traits, Value};
use terrace_rewrite::{LoopLike, RegionBranch};

use super::aliases::{Aliases, is_allocated};

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Dominator,
    OutOfLoops,
}

/// Dominance between the blocks of all regions.
#[derive(Default)]
struct Dominators {
    trees: foldhash::HashMap<Region, DominatorTree>,
    dominance: Dominance,
}

impl Dominators {
    /// The nearest other block that dominates `block`: one of its region, or else the one around that.
    fn parent(&mut self, ir: &Body, block: Block) -> Option<Block> {
        if ir.is_entry(block) || !self.dominance.is_reachable(ir, block) {
            return ir.block_of(ir.block_owner(block).filter(|&owner| owner != ir.root())?);
        }
        let region = ir.block_region(block)?;
        self.trees.entry(region).or_insert_with(|| DominatorTree::new(ir, region)).parent(block)
    }

    /// `block`, and then each that dominates it, nearest first.
    fn path(&mut self, ir: &Body, block: Block) -> Vec<Block> {
        std::iter::successors(Some(block), |&block| self.parent(ir, block)).collect()
    }
}

fn is_freed_by(ir: &Body, op: Op, value: Value) -> bool {
    ir.effects_on(op).any(|(freed, effects)| freed == value && effects.contains(Effects::FREE))
}

/// Whether a memref is put in memory, from where aliases of it may be loaded.
fn is_stored(ir: &Body, value: Value) -> bool {
    ir.users(value).any(|user| ir.view::<Store>(user).is_some_and(|store| store.value == value))
}

fn has_cycle(ir: &Body, region: Region) -> bool {
    let order = ir.reverse_post_order(region);
    let places: foldhash::HashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    order.iter().any(|block| ir.block_successors(*block).iter().any(|next| places[next] <= places[block]))
}

/// The block that the allocation `op` should be in.
fn placement(ir: &Body, op: Op, aliases: &Aliases, dominators: &mut Dominators, goal: Goal) -> Option<Block> {
    let derived = aliases.derived(ir.result(op));
    // Upstream would leave a deallocation behind, to run more or less often than its allocation.
    if derived.iter().any(|&it| is_stored(ir, it) || ir.users(it).any(|user| is_freed_by(ir, user, it))) {
        return None;
    }
    let path = dominators.path(ir, ir.block_of(op)?);
    // How far up the path the block is that dominates every alias and its users.
    let mut common = 0;
    for block in
        derived.iter().flat_map(|&it| ir.users(it).filter_map(|user| ir.block_of(user)).chain(ir.def_block(it)))
    {
        let other = dominators.path(ir, block);
        common += path[common..].iter().position(|block| other.contains(block))?;
    }
    let sizes =
        ir.operands(op).iter().filter_map(|&size| path.iter().position(|&block| Some(block) == ir.def_block(size)));
    let limit = sizes.chain((goal == Goal::Dominator).then_some(common)).min().unwrap_or(path.len() - 1);
    let mut placed = 0;
    for height in 0..limit {
        let (block, owner) = (path[height], ir.block_owner(path[height])?);
        let is_loop = LoopLike::of(ir, owner).is_some();
        let may_leave = match goal {
            _ if !ir.is_entry(block) => {
                !has_cycle(ir, ir.block_region(block)?) && ir.block_region(path[height + 1]) == ir.block_region(block)
            }
            Goal::Dominator => !is_loop && RegionBranch::of(ir, owner).is_some(),
            // An alias outside the loop may carry the buffer of one iteration into the next.
            Goal::OutOfLoops => is_loop && !LoopLike::is_parallel_loop(ir, owner) && common <= height,
        };
        if !may_leave || ir.kind(owner).has(Traits::IsolatedFromAbove) && ir.is_entry(block) {
            break;
        }
        if goal == Goal::Dominator || ir.is_entry(block) {
            placed = height + 1;
        }
    }
    (placed > 0).then(|| path[placed])
}

/// `op`, or the op around it, that is in `block`.
fn ancestor_in(ir: &Body, block: Block, op: Op) -> Option<Op> {
    [op].into_iter().chain(ir.ancestors(op)).find(|&outer| ir.block_of(outer) == Some(block))
}

pub fn hoist(ir: &mut Body, goal: Goal) {
    let ops = ir.post_order(ir.root());
    let stack = ops.iter().filter(|&&op| goal == Goal::OutOfLoops && ir.is::<Alloca>(op));
    let allocations: Vec<Op> = ops.iter().filter(|&&op| ir.is::<Alloc>(op)).chain(stack).copied().collect();
    let (aliases, mut dominators) = (Aliases::of(ir), Dominators::default());
    for op in allocations {
        let Some(block) = placement(ir, op, &aliases, &mut dominators, goal) else { continue };
        if let Some(next) = ancestor_in(ir, block, op).or(ir.last_op(block)) {
            ir.insert(op, Point::Before(next));
        }
    }
}

/// The one op that frees `buffer`, and the last op before it that uses an alias, if all are in its block.
fn last_use(ir: &Body, buffer: Value, aliases: &Aliases) -> Option<(Op, Op)> {
    let (mut frees, block) = (ir.users(buffer).filter(|&user| is_freed_by(ir, user, buffer)), ir.def_block(buffer)?);
    let free = frees
        .next()
        .filter(|&it| frees.next().is_none() && ir.block_of(it) == Some(block) && ir.operands(it).len() == 1)?;
    let mut last = None;
    for alias in aliases.derived(buffer) {
        (!is_stored(ir, alias)).then_some(())?;
        for user in ir.users(alias).filter(|&user| user != free) {
            // An address may be used for as long as the buffer lives.
            ir.view::<terrace_dialects::memref::ExtractAlignedPointerAsIndex>(user).is_none().then_some(())?;
            let user = ancestor_in(ir, block, user)?;
            last = Some(last.filter(|&last| ir.comes_before(user, last)).unwrap_or(user));
        }
    }
    Some((free, last.filter(|&last| ir.comes_before(last, free) && ir.results(free).is_empty())?))
}

pub fn free_early(ir: &mut Body) {
    let aliases = Aliases::of(ir);
    for op in ir.post_order(ir.root()) {
        let allocated: Vec<Value> = ir.results(op).iter().copied().filter(|&it| is_allocated(ir, it)).collect();
        for buffer in allocated {
            if let Some((free, last)) =
                last_use(ir, buffer, &aliases).filter(|&(free, last)| ir.next_op(last) != Some(free))
            {
                ir.insert(free, ir.after(last));
            }
        }
    }
}

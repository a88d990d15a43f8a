//! How values pass along control flow.

use foldhash::HashMap;
use terrace_ir::{Block, Body, Builder, NewOp, Op, Region, SmallVec, Traits, Type, Use, Value, Values, smallvec};

use crate::{LoopLike, RegionBranch, Structure};

/// How `op` runs its regions, if it says so.
#[inline]
pub fn structure(ir: &Body, op: Op) -> Option<Structure> {
    Some(RegionBranch::of(ir, op)?.structure)
}

/// The op that `op` yields to, and its structure.
pub fn yields_to(ir: &Body, op: Op) -> Option<(Op, Structure)> {
    if !ir.kind(op).has(Traits::Terminator) {
        return None;
    }
    let parent = ir.parent(op)?;
    let structure = structure(ir, parent)?;
    (ir.kind(op).has(Traits::ReturnLike) || structure == Structure::While).then_some((parent, structure))
}

/// Whether the terminator `op` ends the first region of the loop `owner`.
pub fn ends_first_region(ir: &Body, op: Op, owner: Op) -> bool {
    ir.region_of(op) == Some(ir.regions(owner)[0])
}

/// Whether `op` is a terminator whose operands have known destinations.
pub fn passes_operands_on(ir: &Body, op: Op) -> bool {
    yields_to(ir, op).is_some() || (!ir.successors(op).is_empty() && ir.edge_range(Use { op, index: 0 }).is_some())
}

/// The block arguments and results that control flow makes of an operand. If there are both, the argument is first.
pub fn destinations(ir: &Body, Use { op, index }: Use) -> SmallVec<[Value; 2]> {
    let from_end = ir.operands(op).len() - 1 - index;
    let pick =
        |lists: &[&[Value]]| lists.iter().map(|list| list.iter().nth_back(from_end).copied()).collect::<Option<_>>();
    let (owner, structure, is_entering) = match (yields_to(ir, op), structure(ir, op)) {
        (Some((parent, structure)), _) => (parent, structure, false),
        (None, Some(structure)) => (op, structure, true),
        (None, None) => {
            let argument = |(edge, &block)| {
                let passed = ir.edge_range(Use { op, index: edge }).filter(|passed| passed.contains(&index))?;
                Some(smallvec![ir.args(block)[index - passed.start]])
            };
            return ir.successors(op).iter().enumerate().find_map(argument).unwrap_or_default();
        }
    };
    let (arguments, results) = (|region| ir.entry_args(ir.regions(owner)[region]), ir.results(owner));
    let found = match structure {
        Structure::For | Structure::Forall if from_end >= LoopLike::inits_of(ir, owner).len() => None,
        Structure::For | Structure::Forall => pick(&[arguments(0), results]),
        Structure::While if !is_entering && ends_first_region(ir, op, owner) => pick(&[arguments(1), results]),
        Structure::While => pick(&[arguments(0)]),
        Structure::Choice if is_entering => None,
        Structure::Choice => pick(&[results]),
    };
    found.unwrap_or_default()
}

/// The reachable blocks of a region, each after those that dominate it.
pub fn ordered_blocks(ir: &Body, region: Region) -> SmallVec<[Block; 1]> {
    match ir.entry(region) {
        None => SmallVec::new(),
        Some(entry) if ir.has_one_block(region) => smallvec![entry],
        Some(_) => with_loops_together(ir, &ir.reverse_post_order(region)),
    }
}

/// Reorders blocks in reverse post-order so that nothing that follows a loop comes between the blocks of that loop.
fn with_loops_together(ir: &Body, blocks: &[Block]) -> SmallVec<[Block; 1]> {
    let positions: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let predecessors = |of: usize| ir.predecessors(blocks[of]).filter_map(|from| positions.get(&from).copied());
    // For each block: the headers of the loops around it, outermost first, and then itself.
    let mut paths = vec![SmallVec::<[usize; 4]>::new(); blocks.len()];
    for header in 0..blocks.len() {
        paths[header].push(header);
        let mut pending: Vec<usize> = predecessors(header).collect();
        while let Some(member) = pending.pop() {
            if member > header && paths[member].last() != Some(&header) {
                paths[member].push(header);
                pending.extend(predecessors(member));
            }
        }
    }
    paths.sort_unstable();
    paths.iter().filter_map(|path| Some(blocks[*path.last()?])).collect()
}

/// The ops inside the root, each after the ops around it and those that dominate it.
pub fn program_order(ir: &Body) -> Vec<Op> {
    let (mut order, mut pending) = (Vec::new(), vec![ir.root()]);
    while let Some(op) = pending.pop() {
        order.push(op);
        let mark = pending.len();
        let blocks = ir.regions(op).iter().flat_map(|&region| ordered_blocks(ir, region));
        pending.extend(blocks.flat_map(|block| ir.ops(block)));
        pending[mark..].reverse();
    }
    order.split_off(1)
}

/// Builds a copy of `op` that has other results, and takes over its blocks.
pub fn rebuild(b: &mut Builder<'_>, op: Op, result_types: &[Type]) -> Op {
    let (operands, props) = (Values::from_slice(b.operands(op)), b.props(op).to_vec());
    let old = SmallVec::<[Region; 2]>::from_slice(b.regions(op));
    let regions: SmallVec<[Region; 2]> = old.iter().map(|_| b.create_region()).collect();
    let (kind, attrs) = (b.kind(op), b.attrs(op));
    b.go_before(op);
    let new = b.create(&NewOp {
        operands: &operands,
        result_types,
        props: &props,
        attrs,
        regions: &regions,
        ..NewOp::of(kind)
    });
    for (from, to) in old.into_iter().zip(regions) {
        b.move_blocks(from, to, None);
    }
    new
}

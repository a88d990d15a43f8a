//! Inlining one call.

use foldhash::HashMap;
use terrace_ir::builtin::UnrealizedCast;
use terrace_ir::{
    Block, Body, Builder, Loc, LocKind, Mapping, Op, OpKind, OpRef, Point, Region, Result, Traits, Values, limits,
};

use super::{Calls, Inlined, calls, inlining};

/// The direct calls in `blocks` and inside their ops. As upstream, the last block comes first.
pub(super) fn direct_calls(ir: &Body, mut blocks: Vec<Block>) -> Vec<Op> {
    let mut found = Vec::new();
    while let Some(block) = blocks.pop() {
        for op in ir.ops(block) {
            found.extend(calls(ir.kind(op)).and_then(|calls| (calls.callee)(ir, op)).map(|_| op));
            blocks.extend(ir.regions(op).iter().flat_map(|&region| ir.blocks(region)));
        }
    }
    found
}

/// The op that returns at the end of `block`, and its dialect's way with calls.
fn return_of(ir: &Body, block: Block) -> Option<(Op, &'static Calls)> {
    let op = ir.last_op(block).filter(|&op| ir.kind(op).has(Traits::ReturnLike))?;
    Some((op, calls(ir.kind(op))?))
}

/// Whether all that is in `region` may go into a `host`, and nests at most `depth` deep.
fn can_copy(ir: &Body, region: Region, host: OpKind, depth: usize) -> bool {
    ir.blocks(region).flat_map(|block| ir.ops(block)).all(|op| {
        let agrees = inlining(ir.kind(op)).is_some_and(|dialect| (dialect.can_copy)(OpRef { ir, op }, host));
        (agrees && !ir.is_stub(op) || ir.is::<UnrealizedCast>(op))
            && ir.regions(op).iter().all(|&inner| depth > 0 && can_copy(ir, inner, host, depth - 1))
    })
}

pub(super) fn is_legal(ir: &Body, call: Op, callee: OpRef<'_>) -> bool {
    let (Some(host), &[body]) = (ir.parent(call).map(|op| ir.kind(op)), callee.ir.regions(callee.op)) else {
        return false;
    };
    let returns = || callee.ir.blocks(body).filter_map(|block| return_of(callee.ir, block));
    let is_straight = callee.ir.has_one_block(body) && returns().next().is_some();
    let has_one_block = host.might_have(Traits::SingleBlock) || host.regions.iter().any(|info| info.blocks.is_some());
    let room = (limits::NESTING as usize / 2).saturating_sub(ir.ancestors(call).count());
    let call_ref = OpRef { ir, op: call };
    calls(ir.kind(call)).is_some_and(|calls| (calls.allows)(call_ref, callee))
        && (is_straight || !has_one_block)
        && ir.operand_types(call) == callee.ir.types(callee.ir.entry_args(body))
        && returns().all(|(op, _)| callee.ir.operand_types(op)[..] == *ir.result_types(call))
        && inlining(host).is_some_and(|dialect| (dialect.can_host)(call_ref, callee))
        && can_copy(callee.ir, body, host, room)
}

/// Replaces `call`, where the builder stands, with the body of `callee`. Returns the calls that this brings in.
pub(super) fn inline(b: &mut Builder<'_>, call: Op, callee: OpRef<'_>) -> Result<Vec<Op>> {
    let block = b.block();
    let (region, next) = (b.block_region(block).expect("the call is in a function"), b.next_block(block));
    b.clone_region_from(callee.ir, callee.ir.regions(callee.op)[0], region, next, &mut Mapping::default());
    let copies = std::iter::successors(b.next_block(block), |&copy| b.next_block(copy));
    let blocks: Vec<Block> = copies.take_while(|&copy| Some(copy) != next).collect();
    if b.loc != Loc::UNKNOWN {
        let call_loc = b.loc;
        place_at_call(b, &blocks, call_loc);
    }
    let mut inlined = Inlined { call, callee, blocks, arguments: b.operands(call).to_vec() };
    calls(b.kind(call)).map_or(Ok(()), |calls| (calls.adapt)(b, &mut inlined))?;
    let Inlined { blocks, arguments, .. } = inlined;
    let new_calls = direct_calls(b, blocks.clone());

    if let ([_], Some((exit, _))) = (&blocks[..], return_of(b, blocks[0])) {
        b.inline_block(blocks[0], Point::Before(call), &arguments);
        let results = Values::from_slice(b.operands(exit));
        b.erase_op(exit);
        b.replace_op(call, &results);
        return Ok(new_calls);
    }
    let after = b.after(call);
    let rest = b.split_block(after);
    b.insert_block(rest, region, next);
    let (types, loc) = (b.result_types(call).to_vec(), b.loc);
    let results: Values = types.into_iter().map(|ty| b.add_arg(rest, ty, loc)).collect();
    for (exit, calls) in blocks.iter().filter_map(|&block| return_of(b, block)).collect::<Vec<_>>() {
        let values = Values::from_slice(b.operands(exit));
        b.go_before(exit);
        (calls.branch)(b, rest, &values);
        b.erase_op(exit);
    }
    b.inline_block(blocks[0], Point::Before(call), &arguments);
    b.replace_op(call, &results);
    Ok(new_calls)
}

/// Puts `call` at the outer end of the call stack in each location.
fn place_at_call(ir: &mut Body, blocks: &[Block], call: Loc) {
    let mut known = HashMap::default();
    let ops: Vec<Op> = blocks.iter().flat_map(|&block| ir.ops(block)).flat_map(|op| ir.walk(op)).collect();
    let nested = ops.iter().flat_map(|&op| ir.regions(op)).flat_map(|&region| ir.blocks(region));
    let arguments: Values = blocks.iter().copied().chain(nested).flat_map(|block| ir.args(block)).copied().collect();
    ops.into_iter().for_each(|op| ir.set_loc(op, stacked(ir.loc(op), call, &mut known)));
    arguments.into_iter().for_each(|value| ir.set_argument_loc(value, stacked(ir.value_loc(value), call, &mut known)));
}

fn stacked(mut loc: Loc, call: Loc, known: &mut HashMap<Loc, Loc>) -> Loc {
    let mut frames = Vec::new();
    let outer = loop {
        match (known.get(&loc), loc.kind()) {
            (Some(&done), _) => break done,
            (_, LocKind::CallSite { callee, caller }) => frames.push((std::mem::replace(&mut loc, caller), callee)),
            _ => break Loc::new(LocKind::CallSite { callee: loc, caller: call }),
        }
    };
    frames.into_iter().rfold(outer, |caller, (old, callee)| {
        *known.entry(old).or_insert(Loc::new(LocKind::CallSite { callee, caller }))
    })
}

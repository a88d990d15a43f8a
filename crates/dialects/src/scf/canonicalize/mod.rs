//! The canonicalization patterns of `scf`.

mod branches;
mod dataflow;
mod loops;
mod parallel;
mod shapes;

use terrace_ir::{Body, Dictionary, NewOp, Op, Point, Region, SmallVec, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten};

use super::{block, terminator};

pub(super) const PATTERNS: &[&[Pattern]] =
    &[branches::PATTERNS, loops::PATTERNS, parallel::PATTERNS, shapes::PATTERNS, dataflow::PATTERNS];

/// Replaces `op` with what one run of `region` on `arguments` yields.
fn replace_with_region(op: Op, region: Region, arguments: &[Value], rw: &mut Rewriter<'_>) -> Rewritten {
    let (block, end) = (block(rw, region), terminator(rw, region));
    rw.inline_block(block, Point::Before(op), arguments);
    let results = Values::from_slice(rw.operands(end));
    let rewritten = rw.replace(op, results);
    rw.erase_op(end);
    rewritten
}

/// Builds an op like `op`, but with these results and attributes, and gives it the blocks of `op`.
fn rebuild(op: Op, result_types: &[Type], attrs: Dictionary, rw: &mut Rewriter<'_>) -> Op {
    let (operands, props) = (Values::from_slice(rw.operands(op)), rw.props(op).to_vec());
    let regions: SmallVec<[Region; 2]> = (0..rw.regions(op).len()).map(|_| rw.create_region()).collect();
    let new = NewOp { operands: &operands, result_types, props: &props, attrs, ..NewOp::of(rw.kind(op)) };
    let rebuilt = rw.create(&NewOp { regions: &regions, ..new });
    for (index, to) in regions.into_iter().enumerate() {
        let from = rw.regions(op)[index];
        rw.move_blocks(from, to, None);
    }
    rebuilt
}

/// The op before the terminator of `region`, if there are just those two.
fn only_op(ir: &Body, region: Region) -> Option<Op> {
    ir.prev_op(terminator(ir, region)).filter(|&op| ir.prev_op(op).is_none())
}

/// Whether `region` holds nothing but a terminator, if that.
fn does_nothing(ir: &Body, region: Region) -> bool {
    ir.entry(region).is_none() || ir.prev_op(terminator(ir, region)).is_none()
}

/// Whether `value` is defined in `region` itself.
fn is_local(ir: &Body, value: Value, region: Region) -> bool {
    ir.def_block(value).and_then(|block| ir.block_region(block)) == Some(region)
}

/// The region of `outer` that `inner` lies in.
fn region_holding(ir: &Body, outer: Op, inner: Op) -> Option<Region> {
    ir.ancestors(inner).find(|&op| ir.parent(op) == Some(outer)).and_then(|op| ir.region_of(op))
}

/// The items that are not `dropped`.
fn without<T: Copy>(items: &[T], dropped: &[bool]) -> Vec<T> {
    items.iter().zip(dropped).filter(|pair| !pair.1).map(|pair| *pair.0).collect()
}

/// For a pattern that edits as it goes: succeeds if `edit` changed anything.
fn editing(rw: &mut Rewriter<'_>, edit: impl FnOnce(&mut Rewriter<'_>)) -> Option<Rewritten> {
    let before = rw.changes();
    edit(rw);
    (rw.changes() != before).then(|| rw.edited())
}

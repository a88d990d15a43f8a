//! `--affine-loop-fusion`. Unlike upstream's, it never repeats an iteration or shrinks a buffer.

use terrace_dialects::{affine, scf};
use terrace_ir::{Body, Op, Point};
use terrace_rewrite::{PassInfo, PassOption, on_each_body};

use super::accesses::{Accesses, Touch};

/// Which loops are fused: those of which one writes a memref of the other, and those that read the same one.
#[derive(Clone, Copy)]
struct Mode {
    producers: bool,
    siblings: bool,
}

pub static PASS: PassInfo = PassInfo {
    options: &[PassOption::new("mode", "greedy", "Which loops: producer, sibling, or greedy for both")],
    ..PassInfo::new("affine-loop-fusion", "Fuse neighbouring affine.for loops with the same bounds", |given, _| {
        let modes = [("greedy", (true, true)), ("producer", (true, false)), ("sibling", (false, true))];
        let (producers, siblings) = given.choice("mode", &modes)?;
        Ok(on_each_body(move |ir, _| {
            fuse_within(ir, ir.root(), Mode { producers, siblings });
            Ok(())
        }))
    })
};

fn fuse_within(ir: &mut Body, parent: Op, mode: Mode) {
    let children = |ir: &Body| -> Vec<Op> {
        ir.regions(parent).iter().flat_map(|&region| ir.blocks(region)).flat_map(|block| ir.ops(block)).collect()
    };
    for op in children(ir) {
        let Some(first) = ir.view::<affine::For>(op) else { continue };
        // The first loop moves down, past ops that cannot tell.
        let is_inert = |&it: &Op| {
            ir.regions(it).is_empty() && (ir.is_effect_free(it) || ir.own_effects(it) == terrace_ir::Effects::ALLOCATE)
        };
        let next = std::iter::successors(ir.next_op(op), |&it| ir.next_op(it)).find(|it| !is_inert(it));
        if let Some(second) = next.and_then(|it| ir.view(it)).filter(|second| can_fuse(ir, &first, second, mode)) {
            let (block, iv) = (scf::block(ir, second.body), ir.entry_args(second.body)[0]);
            let start = ir.first_op(block).map_or(Point::End(block), Point::Before);
            ir.erase_op(scf::terminator(ir, first.body));
            ir.inline_block(scf::block(ir, first.body), start, &[iv]);
            ir.erase_op(op);
        }
    }
    for op in children(ir) {
        fuse_within(ir, op, mode);
    }
}

fn can_fuse(ir: &Body, first: &affine::For, second: &affine::For, mode: Mode) -> bool {
    let range = |op: &affine::For| (op.lower_map, op.upper_map, op.step, ir.operands(op.id));
    if !first.inits.is_empty() || range(first) != range(second) {
        return false;
    }
    let Some(accesses) = Accesses::of(ir, &[first.id, second.id]) else { return false };
    let (early, late): (Vec<&Touch>, Vec<&Touch>) = accesses.touches.iter().partition(|touch| touch.loops[0] == 0);
    let gains = |x: &Touch, y: &Touch| {
        x.memref == y.memref && if x.is_write || y.is_write { mode.producers } else { mode.siblings }
    };
    early.iter().any(|x| late.iter().any(|y| gains(x, y)))
        && !accesses
            .conflicts(ir)
            .any(|([x, y], pairs)| x.loops[0] == 0 && y.loops[0] != 0 && pairs.may_lead([0, y.loops[0]], 0))
}

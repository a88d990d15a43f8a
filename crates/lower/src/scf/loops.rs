//! Lowering the sequential loops.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::cf;
use terrace_dialects::scf::{self, For, While};
use terrace_ir::{Body, Op, Point, Result, Values};
use terrace_rewrite::Rewritten;

use super::{Cx, reopen, split_at};

/// LLVM looks for a loop's annotations on the branch that goes back to its start.
fn copy_llvm_attrs(ir: &mut Body, from: Op, latch: Op) {
    if !ir.attrs(from).is_empty() {
        let attrs = ir.attrs(from).entries().iter().copied();
        ir.set_attrs(latch, attrs.filter(|(_, value)| value.def().is_some_and(|def| def.dialect == "llvm")).collect());
    }
}

/// The body's entry block keeps its arguments, and becomes the header that tests the bound.
pub(super) fn lower_for(op: For, new: For, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (head, exit) = split_at(op.id, cx);
    let header = scf::block(cx, op.body);
    let (start, counter) = (cx.start_of(header), cx.args(header)[0]);
    let body = cx.split_block(start);

    let mut next = reopen(op.body, cx);
    next.insert(0, arith::addi(cx, counter, new.step));
    let latch = cf::br(cx, header, &next);
    copy_llvm_attrs(cx, op.id, latch.id);
    scf::splice(cx, op.body, exit);

    cx.point = Point::End(head);
    let mut first = new.inits;
    first.insert(0, new.lower);
    cf::br(cx, header, &first);

    cx.point = Point::End(header);
    let below = if op.is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt };
    let goes_on = arith::cmpi(cx, below, counter, new.upper);
    cf::cond_br(cx, goes_on, body, &[], exit, &[]);
    let results = Values::from_slice(&cx.args(header)[1..]);
    Ok(cx.replace(op, results))
}

pub(super) fn lower_while(op: While, new: While, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (before, after) = (scf::block(cx, op.before), scf::block(cx, op.after));
    let (test, end) = (op.condition(cx), scf::terminator(cx, op.after));
    // A second region that only passes its arguments on needs no block.
    let is_do_while = cx.first_op(after) == Some(end) && cx.operands(end) == cx.args(after);
    let (head, exit) = split_at(op.id, cx);
    cx.point = Point::End(head);
    cf::br(cx, before, &new.inits);

    cx.go_before(test.id);
    let next = if is_do_while { before } else { after };
    let mut latch = cf::cond_br(cx, test.condition, next, &test.values, exit, &[]).id;
    cx.erase_op(test.id);
    scf::splice(cx, op.before, exit);
    if !is_do_while {
        cx.go_before(end);
        let values = reopen(op.after, cx);
        latch = cf::br(cx, before, &values).id;
        scf::splice(cx, op.after, exit);
    }
    copy_llvm_attrs(cx, op.id, latch);
    Ok(cx.replace(op, test.values))
}

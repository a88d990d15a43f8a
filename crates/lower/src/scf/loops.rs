//! Lowering the sequential loops.

use terrace_dialects::arith::{self, AddI, IntPredicate, Overflow};
use terrace_dialects::cf;
use terrace_dialects::scf::{self, For, While};
use terrace_ir::{Attr, Body, Int, Op, Point, Result, Values};
use terrace_rewrite::Rewritten;

use super::{Cx, reopen, split_at};

/// LLVM looks for a loop's annotations on the branch that goes back to its start.
fn copy_llvm_attrs(ir: &mut Body, from: Op, latch: Op) {
    if !ir.attrs(from).is_empty() {
        let attrs = ir.attrs(from).entries().iter().copied();
        ir.set_attrs(latch, attrs.filter(|(_, value)| value.def().is_some_and(|def| def.dialect == "llvm")).collect());
    }
}

/// Whether the step after the last iteration may carry the induction variable past the end of its type.
fn may_wrap(ir: &Body, op: &For) -> bool {
    let (signed, width) = (!op.is_unsigned, ir.ty(op.step).storage_width().unwrap_or_default());
    let greatest = if signed { Int::signed_max(width) } else { Int::new(width, -1) };
    let step = ir.constant_int(op.step).unwrap_or_else(|| greatest.clone());
    let upper = ir.constant_int(op.upper).unwrap_or_else(|| greatest.clone());
    // The last value is at most `upper - 1`.
    !step.is_zero() && greatest.sub(&step).add(&Int::new(width, 1)).compare(&upper, signed).is_lt()
}

pub(super) fn lower_for(op: For, new: For, cx: &mut Cx<'_>) -> Result<Rewritten> {
    if may_wrap(cx, &op) { test_before_stepping(op, new, cx) } else { test_in_header(op, new, cx) }
}

fn below(op: &For) -> IntPredicate {
    if op.is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt }
}

/// The latch goes on if the induction variable is below `upper - step`, so a step that would wrap is never taken.
fn test_before_stepping(op: For, new: For, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (head, exit) = split_at(op.id, cx);
    let loc = cx.loc;
    let results: Values = cx.types(&op.results).into_iter().map(|ty| cx.add_arg(exit, ty, loc)).collect();

    cx.point = Point::End(head);
    // The subtraction saturates: a range that is shorter than one step has one iteration.
    let (clamped, flag) = if op.is_unsigned {
        (arith::maxui(cx, new.upper, new.step), Overflow::NUW)
    } else {
        let ty = cx.ty(op.step);
        let least = Int::signed_min(ty.storage_width().unwrap_or_default());
        let floor = match cx.constant_int(op.step) {
            Some(step) => arith::constant(cx, Attr::from_int(ty, &least.add(&step))),
            None => {
                let least = arith::constant(cx, Attr::from_int(ty, &least));
                arith::addi(cx, least, new.step)
            }
        };
        (arith::maxsi(cx, new.upper, floor), Overflow::NSW)
    };
    let limit = arith::subi(cx, clamped, new.step);
    let is_entered = arith::cmpi(cx, below(&op), new.lower, new.upper);
    let body = scf::block(cx, op.body);
    cf::cond_br(cx, is_entered, body, &[&[new.lower], &new.inits[..]].concat(), exit, &new.inits);

    let induction = cx.args(body)[0];
    let carried = reopen(op.body, cx);
    let goes_on = arith::cmpi(cx, below(&op), induction, limit);
    let next = AddI::build(cx, induction, new.step, flag).result;
    let latch = cf::cond_br(cx, goes_on, body, &[&[next], &carried[..]].concat(), exit, &carried);
    copy_llvm_attrs(cx, op.id, latch.id);
    scf::splice(cx, op.body, exit);
    Ok(cx.replace(op, results))
}

/// The body's entry block keeps its arguments, and becomes the header that tests the bound.
fn test_in_header(op: For, new: For, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (head, exit) = split_at(op.id, cx);
    let header = scf::block(cx, op.body);
    let (start, iv) = (cx.start_of(header), cx.args(header)[0]);
    let body = cx.split_block(start);

    let mut next = reopen(op.body, cx);
    next.insert(0, arith::addi(cx, iv, new.step));
    let latch = cf::br(cx, header, &next);
    copy_llvm_attrs(cx, op.id, latch.id);
    scf::splice(cx, op.body, exit);

    cx.point = Point::End(head);
    let mut first = new.inits;
    first.insert(0, new.lower);
    cf::br(cx, header, &first);

    cx.point = Point::End(header);
    let goes_on = arith::cmpi(cx, below(&op), iv, new.upper);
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

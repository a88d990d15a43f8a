//! Lowering the ops that run one of their regions once.

use terrace_dialects::scf::{self, ExecuteRegion, If, IndexSwitch};
use terrace_dialects::{arith, cf};
use terrace_ir::{Block, Int, Point, Region, Result, Type, Values, ensure};
use terrace_rewrite::Rewritten;

use super::{Cx, reopen, split_at};

pub(super) fn lower_execute_region(op: ExecuteRegion, _: ExecuteRegion, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let results = op.inline(cx);
    Ok(cx.replace(op, results))
}

/// Moves `region` to before `join`, to which it passes what it yielded. Returns where the branch starts.
fn inline_branch(region: Region, join: Block, cx: &mut Cx<'_>) -> Block {
    let Some(entry) = cx.entry(region) else { return join };
    let values = reopen(region, cx);
    cf::br(cx, join, &values);
    scf::splice(cx, region, join);
    entry
}

pub(super) fn lower_if(op: If, new: If, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (head, tail) = split_at(op.id, cx);
    let mut join = tail;
    if !op.results.is_empty() {
        let types = cx.types(&op.results);
        join = cx.block_before(tail, &types);
        cx.point = Point::End(join);
        cf::br(cx, tail, &[]);
    }
    let on_true = inline_branch(op.then_region, join, cx);
    let on_false = inline_branch(op.else_region, join, cx);
    cx.point = Point::End(head);
    cf::cond_br(cx, new.condition, on_true, &[], on_false, &[]);
    let results = Values::from_slice(cx.args(join));
    Ok(cx.replace(op, results))
}

pub(super) fn lower_index_switch(_: IndexSwitch, new: IndexSwitch, cx: &mut Cx<'_>) -> Result<Rewritten> {
    Ok(switch_in_bits(new, 64, cx))
}

/// Upstream always compares only the low 32 bits. Its text is kept where those are all that the selector has.
pub(super) fn lower_index_switch_in_32_bits(op: IndexSwitch, new: IndexSwitch, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let is_small_constant = cx.constant_i64(op.selector).is_some_and(|selector| i32::try_from(selector).is_ok());
    let extended = cx.def_op(op.selector).filter(|&cast| cx.is::<arith::IndexCast>(cast));
    let is_extended = extended.and_then(|cast| cx.operand_types(cast)[0].int_width()).is_some_and(|width| width <= 32);
    ensure!(is_small_constant || is_extended, "the selector may need more than 32 bits");
    ensure!(new.cases.iter().all(|&case| i32::try_from(case).is_ok()), "a case needs more than 32 bits");
    Ok(switch_in_bits(new, 32, cx))
}

fn switch_in_bits(op: IndexSwitch, width: u32, cx: &mut Cx<'_>) -> Rewritten {
    let ((head, join), loc) = (split_at(op.id, cx), cx.loc);
    let results: Values = cx.types(&op.results).into_iter().map(|ty| cx.add_arg(join, ty, loc)).collect();
    let case = |(&value, &region)| cf::Case {
        value: Int::new(width, value),
        dest: inline_branch(region, join, cx),
        arguments: Values::new(),
    };
    let cases: Vec<_> = op.cases.iter().zip(&op.case_regions).map(case).collect();
    let default = inline_branch(op.default_region, join, cx);
    cx.point = Point::End(head);
    let flag = arith::index_cast(cx, op.selector, Type::int(width));
    cf::switch_on(cx, flag, default, &[], &cases);
    cx.replace(op, results)
}

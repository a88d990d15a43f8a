//! From loops and conditionals to branches.

use terrace_dialects::arith::{self, IntPredicate, Overflow};
use terrace_dialects::{cf, llvm, scf};
use terrace_ir::{
    Block, Body, Builder, Folded, IdMap, Op, Operand, Point, Read, Region, Result, Scope, Traits, Type, Value, Values,
};

use super::rewrite_each;
use crate::ops::{self as fir, DoLoop, If, IterateWhile};

#[derive(Clone, Copy)]
pub struct Settings {
    /// Run each `fir.do_loop` at least once, as FORTRAN 66 did.
    pub one_trip: bool,
    /// Promise that a loop's counter does not overflow.
    pub no_overflow: bool,
}

fn is_structured(ir: &Body, op: Op) -> bool {
    ir.is::<If>(op) || ir.is::<DoLoop>(op) || ir.is::<IterateWhile>(op)
}

pub fn to_branches(ir: &mut Body, scope: Scope<'_>, settings: Settings) -> Result {
    let overflow = if settings.no_overflow { Overflow::NSW } else { Overflow::NONE };
    rewrite_each(ir, scope, is_structured, |b, op| {
        make_room_for_blocks(b, op);
        match (b.view::<If>(op), b.view::<DoLoop>(op)) {
            (Some(op), _) => lower_if(b, op),
            (_, Some(op)) => lower_do_loop(b, op, settings.one_trip, overflow),
            _ => lower_iterate_while(b, IterateWhile::read(b, op), overflow),
        }
        Ok(())
    })
}

/// Frees, at the end of each iteration, the stack that a loop reserves in amounts known only at run time.
pub fn reclaim_stack(ir: &mut Body, scope: Scope<'_>) -> Result {
    let is_dynamic = |ir: &Body, op| ir.is::<fir::Alloca>(op) && !ir.operands(op).is_empty();
    let mut is_done = IdMap::<Op, bool>::default();
    rewrite_each(ir, scope, is_dynamic, |b, alloca| {
        let nearest = b.ancestors(alloca).find(|&op| b.is::<DoLoop>(op) || b.is::<IterateWhile>(op));
        let carries_no_address =
            |&op: &Op| b.result_types(op).iter().all(|ty| ty.def().is_none_or(|def| def == &crate::types::LOGICAL));
        let Some(around) = nearest.filter(carries_no_address).filter(|&op| !is_done.set(op, true)) else {
            return Ok(());
        };
        let body = b.entry(b.regions(around)[0]).expect("a loop has a body");
        let (start, end) = (b.start_of(body), b.last_op(body).expect("the body has a terminator"));
        let top = b.at(start, |b| llvm::intr_stacksave(b, llvm::ptr()));
        b.at(Point::Before(end), |b| llvm::intr_stackrestore(b, top));
        Ok(())
    })
}

/// The value of a condition that is constant, or that folds to a constant.
fn known_truth(ir: &mut Body, condition: Value) -> Option<bool> {
    let constant = ir.constant(condition).or_else(|| match ir.fold(ir.def_op(condition)?)? {
        Folded::To(results) => match results[..] {
            [Operand::Constant(constant)] => Some(constant),
            [Operand::Value(value)] => ir.constant(value),
            _ => None,
        },
        Folded::InPlace => None,
    });
    constant?.as_bool()
}

/// Drops each way that a constant condition rules out. Programs rely on that even at `-O0`: `IF (debug) CALL dump`
/// links without `dump`.
pub fn prune_branches(ir: &mut Body, scope: Scope<'_>) -> Result {
    rewrite_each(ir, scope, Body::is::<cf::CondBr>, |b, op| {
        let branch = cf::CondBr::read(b, op);
        match known_truth(b, branch.condition) {
            Some(true) => cf::br(b, branch.true_dest, &branch.true_arguments),
            Some(false) => cf::br(b, branch.false_dest, &branch.false_arguments),
            None => return Ok(()),
        };
        b.erase_op(op);
        Ok(())
    })
}

/// Where another dialect's op allows only one block, moves `op` into a region that allows many.
fn make_room_for_blocks(b: &mut Builder<'_>, op: Op) {
    let has_one_block = |parent| b.kind(parent).has(Traits::SingleBlock) || b.kind(parent).terminator().is_some();
    if b.parent(op).is_some_and(has_one_block) {
        let (results, types) = (Values::from_slice(b.results(op)), terrace_ir::Types::from_slice(b.result_types(op)));
        let holder = scf::execute_region(b, &types);
        results.iter().zip(holder.results).for_each(|(&inner, outer)| b.replace_all_uses(inner, outer));
        let end = b.fill(holder.body, &[], |b, _| scf::yield_(b, &results).id);
        b.insert(op, Point::Before(end));
    }
}

/// Moves the one block of `region` before `next`, and takes off its terminator. Returns what that gave.
fn take_block(b: &mut Builder<'_>, region: Region, next: Block) -> Option<(Block, Values)> {
    let (block, outer) = (b.entry(region)?, b.block_region(next)?);
    let end = b.last_op(block)?;
    let given = Values::from_slice(b.operands(end));
    b.erase_op(end);
    b.insert_block(block, outer, Some(next));
    Some((block, given))
}

fn lower_if(b: &mut Builder<'_>, op: If) {
    let start = b.block_of(op.id).expect("the op is in a block");
    let mut join = b.split_block(Point::Before(op.id));
    if !op.results.is_empty() {
        let (rest, types) = (join, b.types(&op.results));
        join = b.block_before(rest, &types);
        b.at(Point::End(join), |b| cf::br(b, rest, &[]));
    }
    let [on_true, on_false] = [op.then_region, op.else_region].map(|region| {
        let Some((block, given)) = take_block(b, region, join) else { return join };
        b.at(Point::End(block), |b| cf::br(b, join, &given));
        block
    });
    let branch = b.at(Point::End(start), |b| cf::cond_br(b, op.condition, on_true, &[], on_false, &[]));
    op.region_weights.into_iter().for_each(|weights| b.set(branch.id, cf::CondBr::BRANCH_WEIGHTS, weights));
    let results = Values::from_slice(b.args(join));
    b.replace_op(op.id, &results);
}

/// The blocks of a loop, none of which has a terminator yet.
struct Loop {
    start: Block,
    /// It has the arguments of the loop's region.
    header: Block,
    body: Block,
    exit: Block,
    /// The values for the next iteration, less the counter.
    carried: Values,
}

impl Loop {
    fn open(b: &mut Builder<'_>, op: Op, final_value: bool) -> Loop {
        let start = b.block_of(op).expect("the op is in a block");
        let exit = b.split_block(Point::Before(op));
        let (header, given) = take_block(b, b.regions(op)[0], exit).expect("a loop has a body");
        let first = b.start_of(header);
        Loop { start, header, body: b.split_block(first), exit, carried: given[usize::from(final_value)..].into() }
    }

    /// Ends the header, and replaces `op` with the header's arguments.
    fn close(self, b: &mut Builder<'_>, op: Op, goes_on: Value, final_value: bool) {
        cf::cond_br(b, goes_on, self.body, &[], self.exit, &[]);
        let results = Values::from_slice(&b.args(self.header)[usize::from(!final_value)..][..b.results(op).len()]);
        b.replace_op(op, &results);
    }
}

/// The loop counts its trips down, so that it ends even where the counter would pass the largest integer.
fn lower_do_loop(b: &mut Builder<'_>, op: DoLoop, one_trip: bool, overflow: Overflow) {
    let (blocks, loc) = (Loop::open(b, op.id, op.final_value), b.loc);
    let (counter, remaining) = (b.args(blocks.header)[0], b.add_arg(blocks.header, Type::INDEX, loc));

    b.point = Point::End(blocks.start);
    let distance = arith::subi(b, op.last, op.first);
    let distance = arith::addi(b, distance, op.step);
    let mut trips = arith::divsi(b, distance, op.step);
    if one_trip {
        let (zero, one) = (arith::index(b, 0), arith::index(b, 1));
        let is_empty = arith::cmpi(b, IntPredicate::Sle, trips, zero);
        trips = arith::select(b, is_empty, one, trips);
    }
    cf::br(b, blocks.header, &[&[op.first], &op.initial[..], &[trips]].concat());

    b.point = Point::End(blocks.body);
    let (next, one) = (arith::AddI::build(b, counter, op.step, overflow).result, arith::index(b, 1));
    let fewer = arith::subi(b, remaining, one);
    let back = cf::br(b, blocks.header, &[&[next], &blocks.carried[..], &[fewer]].concat());
    op.annotation.into_iter().for_each(|annotation| b.set_attr(back.id, "loop_annotation", Some(annotation)));

    b.point = Point::End(blocks.header);
    let zero = arith::index(b, 0);
    let goes_on = arith::cmpi(b, IntPredicate::Sgt, remaining, zero);
    blocks.close(b, op.id, goes_on, op.final_value);
}

fn lower_iterate_while(b: &mut Builder<'_>, op: IterateWhile, overflow: Overflow) {
    let blocks = Loop::open(b, op.id, op.final_value);
    let (counter, condition) = (b.args(blocks.header)[0], b.args(blocks.header)[1]);

    b.point = Point::End(blocks.body);
    let next = arith::AddI::build(b, counter, op.step, overflow).result;
    cf::br(b, blocks.header, &[&[next], &blocks.carried[..]].concat());

    b.point = Point::End(blocks.start);
    cf::br(b, blocks.header, &[&[op.first, op.condition], &op.initial[..]].concat());

    b.point = Point::End(blocks.header);
    let zero = arith::index(b, 0);
    let [upward, downward] = [[zero, op.step, counter, op.last], [op.step, zero, op.last, counter]]
        .map(|it| (arith::cmpi(b, IntPredicate::Slt, it[0], it[1]), arith::cmpi(b, IntPredicate::Sle, it[2], it[3])))
        .map(|(has_direction, is_short)| arith::andi(b, has_direction, is_short));
    let in_range = arith::ori(b, upward, downward);
    let goes_on = arith::andi(b, condition, in_range);
    blocks.close(b, op.id, goes_on, op.final_value);
}

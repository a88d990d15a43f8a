//! The ops that run one of their regions once.

use terrace_ir::class::{AnyType, DenseI64Array};
use terrace_ir::{
    Block, Body, Builder, Folded, Folder, Op, Point, Region, Result, Type, Value, Values, Verifier, bail, ensure, ops,
};
use terrace_rewrite::{RegionBranch, Structure};

use super::syntax::{CASES, parse_execute_region, parse_if, print_execute_region, print_if};
use super::{DIALECT, Yield, block, check_flow, ending};
use crate::arith::XOrI;
use crate::cf;

ops! {
    /// Runs one region or the other. The second may be left out if there are no results.
    ///
    ///     %r = scf.if %c -> (f32) {
    ///       %one = arith.constant 1.0 : f32
    ///       scf.yield %one : f32
    ///     } else {
    ///       %two = arith.constant 2.0 : f32
    ///       scf.yield %two : f32
    ///     }
    #[op("scf.if", traits(RecursiveEffects, NoRegionArguments), terminator = Yield, fold = fold_if)]
    #[op(parse = parse_if, print = print_if, verify = verify_if, verify_regions = verify_yields)]
    #[op(implements(RegionBranch::CONDITIONAL))]
    struct If {
        condition: Operand<{ Type::I1 }>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        then_region: Region,
        #[blocks(..=1)]
        else_region: Region,
    }

    /// Runs the region of the case that equals `selector`, or else the default.
    ///
    ///     scf.index_switch %i
    ///     case 2 {
    ///       scf.yield
    ///     }
    ///     default {
    ///     }
    #[op("scf.index_switch", traits(RecursiveEffects), terminator = Yield)]
    #[op(verify = verify_index_switch, verify_regions = verify_yields)]
    #[op(implements(RegionBranch::CONDITIONAL))]
    #[format(
        "$selector attr-dict (`->` type($results)^)? custom<Cases>($cases, $case_regions) `\n` `` `default` $default_region"
    )]
    struct IndexSwitch {
        selector: Operand<{ Type::INDEX }>,
        cases: Prop<DenseI64Array>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        default_region: Region,
        #[blocks(1)]
        case_regions: Vec<Region>,
    }

    /// Runs its region once. It lets several blocks stand where only one may.
    ///
    ///     %r = scf.execute_region -> i32 no_inline {
    ///       %one = arith.constant 1 : i32
    ///       scf.yield %one : i32
    ///     }
    #[op("scf.execute_region", traits(RecursiveEffects), parse = parse_execute_region, print = print_execute_region)]
    #[op(verify = verify_execute_region, verify_regions = verify_yields)]
    #[op(implements(RegionBranch::new(Structure::Choice)))]
    struct ExecuteRegion {
        no_inline: Flag,
        results: Vec<Def<AnyType>>,
        body: Region,
    }
}

impl ExecuteRegion {
    /// Splits the block at the op, and moves the op's blocks in between, with branches for its yields.
    /// Returns the values that stand for its results.
    pub fn inline(&self, b: &mut Builder<'_>) -> Values {
        let (head, entry) = (b.block_at(Point::Before(self.id)), block(b, self.body));
        let tail = b.split_block(Point::Before(self.id));
        b.at(Point::End(head), |b| cf::br(b, entry, &[]));
        for end in yields_of(b, self.id).collect::<Vec<_>>() {
            let values = Values::from_slice(b.operands(end));
            b.at(Point::Before(end), |b| {
                b.go_before(end);
                cf::br(b, tail, &values)
            });
            b.erase_op(end);
        }
        splice(b, self.body, tail);
        let loc = b.loc;
        b.types(&self.results).into_iter().map(|ty| b.add_arg(tail, ty, loc)).collect()
    }
}

/// Moves the blocks of `region` to just before `next`.
pub fn splice(ir: &mut Body, region: Region, next: Block) {
    ir.move_blocks(region, ir.block_region(next).expect("the block is in a region"), Some(next));
}

/// Every `scf.yield` that ends a block of `op`.
pub fn yields_of(ir: &Body, op: Op) -> impl Iterator<Item = Op> {
    let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
    blocks.filter_map(|block| ir.last_op(block)).filter(|&last| ir.is::<Yield>(last))
}

fn verify_yields(op: Op, v: &Verifier<'_>) -> Result {
    yields_of(v, op).try_for_each(|end| check_flow(("yielded value", v.operands(end)), ("result", v.results(op)), v))
}

fn verify_if(op: If, v: &Verifier<'_>) -> Result {
    ensure!(op.results.is_empty() || v.entry(op.else_region).is_some(), "has results, and so needs an else region");
    Ok(())
}

fn verify_index_switch(op: IndexSwitch, v: &Verifier<'_>) -> Result {
    let (regions, values) = (op.case_regions.len(), op.cases.len());
    ensure!(regions == values, "has {regions} case regions for {values} case values");
    let mut sorted = op.cases.to_vec();
    sorted.sort_unstable();
    if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        bail!("has two cases for the value {}", pair[0]);
    }
    v.regions(op.id).iter().try_for_each(|&region| {
        ensure!(v.entry_args(region).is_empty(), "expects regions with no arguments");
        ending::<Yield>("each region", region, v).map(drop)
    })
}

fn verify_execute_region(op: ExecuteRegion, v: &Verifier<'_>) -> Result {
    ensure!(v.entry(op.body).is_some(), "needs at least one block");
    ensure!(v.entry_args(op.body).is_empty(), "expects a region with no arguments");
    Ok(())
}

/// The `c` of a `condition` that is `not c`.
pub(super) fn negated(ir: &Body, condition: Value) -> Option<Value> {
    ir.producer::<XOrI>(condition).filter(|xor| is_true(ir, xor.rhs) == Some(true)).map(|xor| xor.lhs)
}

/// The value of a constant `i1`.
pub(super) fn is_true(ir: &Body, value: Value) -> Option<bool> {
    ir.constant(value)?.as_bool()
}

/// `if (not c) A else B` becomes `if (c) B else A`.
fn fold_if(op: If, ir: &mut Folder<'_>) -> Option<Folded> {
    let (else_block, condition) = (ir.entry(op.else_region)?, negated(ir, op.condition)?);
    let then_block = block(ir, op.then_region);
    ir.set_operand(op.id, 0, condition);
    ir.insert_block(then_block, op.else_region, None);
    ir.insert_block(else_block, op.then_region, None);
    Some(Folded::InPlace)
}

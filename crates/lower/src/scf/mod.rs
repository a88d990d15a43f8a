//! Lowering the `scf` dialect to branches.

mod branches;
mod loops;
mod parallel;

use terrace_dialects::scf::{self, Forall};
use terrace_ir::{Block, Body, Builder, Context, Op, Point, Region, Result, Traits, Values};
use terrace_rewrite::{
    Conversion, ConversionSet, KeepTypes, Legality, Lowering, Pass, PassInfo, PassOption, PassOptions, conversions,
    convert, on_each_body,
};

pub const PASSES: &[&PassInfo] = &[&TO_CF_PASS, &FORALL_TO_PARALLEL_PASS];

/// Turns every `scf` op into `cf` and `arith` ops. [`legality`] goes with it.
pub const TO_CF: &[Conversion<KeepTypes>] = conversions![
    branches::lower_execute_region,
    branches::lower_if,
    branches::lower_index_switch,
    loops::lower_for,
    loops::lower_while,
    parallel::lower_forall,
    parallel::lower_parallel
];

static TO_CF_PASS: PassInfo = PassInfo {
    options: &[PassOption::new("allow-pattern-rollback", "true", "Has no effect: no conversion is ever undone")],
    ..PassInfo::new("convert-scf-to-cf", "Turn structured control flow into branches", create_to_cf)
};

static FORALL_TO_PARALLEL_PASS: PassInfo =
    PassInfo::new("scf-forall-to-parallel", "Turn scf.forall into scf.parallel", create_forall_to_parallel);

type Cx<'a> = Lowering<'a, KeepTypes>;

/// The `scf` ops must go, and no other op is touched. A terminator goes with the op around it.
pub fn legality(ir: &Body, op: Op) -> Legality {
    let kind = ir.kind(op);
    if *kind.dialect() == scf::DIALECT && !kind.has(Traits::Terminator) { Legality::Illegal } else { Legality::Legal }
}

fn create_to_cf(options: &PassOptions, _: &Context) -> Result<Pass> {
    const AS_UPSTREAM: &[Conversion<KeepTypes>] = conversions![branches::lower_index_switch_in_32_bits];
    options.flag("allow-pattern-rollback")?;
    let conversions = ConversionSet::new([AS_UPSTREAM, TO_CF]);
    Ok(on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &legality)).keeping_symbols())
}

fn create_forall_to_parallel(_: &PassOptions, _: &Context) -> Result<Pass> {
    const CONVERSIONS: &[Conversion<KeepTypes>] = conversions![parallel::lower_forall];
    let conversions = ConversionSet::new([CONVERSIONS]);
    let legality = |ir: &Body, op| if ir.is::<Forall>(op) { Legality::Illegal } else { Legality::Legal };
    Ok(on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &legality)))
}

/// Splits the block at `op`, which starts the second part. Returns both parts.
fn split_at(op: Op, b: &mut Builder<'_>) -> (Block, Block) {
    (b.block_at(Point::Before(op)), b.split_block(Point::Before(op)))
}

/// Erases the terminator of `region` and has the builder stand in its place. Returns its operands.
fn reopen(region: Region, b: &mut Builder<'_>) -> Values {
    b.point = Point::Before(scf::terminator(b, region));
    let values = scf::yielded(b, region);
    b.erase_op(scf::terminator(b, region));
    values
}

//! Lowering the `affine` dialect to `arith`, `memref`, `scf` and `vector`.

mod access;
mod control;
mod expand;
mod indexing;
mod layouts;

use terrace_dialects::{affine, arith, memref, scf, vector};
use terrace_ir::{Body, Context, Op, Result};
use terrace_rewrite::{
    Conversion, ConversionSet, KeepTypes, Legality, Lowering, Pass, PassInfo, PassOptions, conversions, convert,
    on_each_body,
};

pub use expand::expand;
pub use layouts::normalize_layouts;

pub const PASSES: &[&PassInfo] = &[&PASS];

/// Turns every `affine` op into `arith`, `memref`, `scf` and `vector` ops. [`legality`] goes with it.
pub const TO_STANDARD: &[Conversion<KeepTypes>] = conversions![
    expand::lower_apply,
    expand::lower_min,
    expand::lower_max,
    control::lower_for,
    control::lower_if,
    control::lower_parallel,
    control::lower_yield,
    access::lower_load,
    access::lower_store,
    access::lower_vector_load,
    access::lower_vector_store,
    access::lower_prefetch,
    access::lower_dma_start,
    access::lower_dma_wait,
    indexing::lower_delinearize,
    indexing::lower_linearize
];

static PASS: PassInfo = PassInfo::new("lower-affine", "Turn affine ops into arith, memref, scf and vector ops", create);

type Cx<'a> = Lowering<'a, KeepTypes>;

/// The `affine` ops must go. As upstream, ops of dialects that the lowering does not emit are folded.
pub fn legality(ir: &Body, op: Op) -> Legality {
    match ir.kind(op).dialect() {
        dialect if *dialect == affine::DIALECT => Legality::Illegal,
        dialect if [&arith::DIALECT, &memref::DIALECT, &scf::DIALECT, &vector::DIALECT].contains(&dialect) => {
            Legality::Legal
        }
        _ => Legality::Unknown,
    }
}

fn create(_: &PassOptions, _: &Context) -> Result<Pass> {
    let conversions = ConversionSet::new([TO_STANDARD]);
    Ok(on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &legality)).keeping_symbols())
}

//! Lowering the `complex` dialect to arithmetic on its parts.

mod accurate;
mod arithmetic;
mod division;
mod emitter;
mod exponential;
mod roots;
mod to_llvm;
mod trigonometry;

use terrace_dialects::{arith, complex, math};
use terrace_ir::{Body, Context, Op, Result};
use terrace_rewrite::{
    Conversion, ConversionSet, KeepTypes, Legality, Lowering, Pass, PassInfo, PassOption, PassOptions, conversions,
    convert, on_each_body,
};

pub use accurate::{ACCURATE, ACCURATE_IN_F32};
pub use to_llvm::{REMAINING_TO_LLVM, TO_LLVM};

pub const PASSES: &[&PassInfo] = &[&to_llvm::PASS, &TO_STANDARD_PASS];

/// Leaves only `create`, `re`, `im`, `constant` and `bitcast`, among `arith` and `math` ops. [`legality`] goes with it.
pub const TO_STANDARD: &[Conversion<KeepTypes>] = conversions![
    arithmetic::lower_by_part::<arith::AddF> => [complex::Add],
    arithmetic::lower_by_part::<arith::SubF> => [complex::Sub],
    arithmetic::lower_comparison => [complex::Equal, complex::NotEqual],
    arithmetic::lower_angle,
    arithmetic::lower_conj,
    arithmetic::lower_div,
    arithmetic::lower_mul,
    arithmetic::lower_neg,
    arithmetic::lower_sign,
    exponential::lower_exp,
    exponential::lower_expm1,
    exponential::lower_log,
    exponential::lower_log1p,
    exponential::lower_pow,
    exponential::lower_powi,
    roots::lower_abs,
    roots::lower_rsqrt,
    roots::lower_sqrt,
    trigonometry::lower_atan2,
    trigonometry::lower_cos,
    trigonometry::lower_sin,
    trigonometry::lower_tangent => [complex::Tan, complex::Tanh],
];

static TO_STANDARD_PASS: PassInfo = PassInfo {
    options: &[range_option("improved")],
    ..PassInfo::new("convert-complex-to-standard", "Expand complex arithmetic into arith and math", create_to_standard)
};

type Cx<'a> = Lowering<'a, KeepTypes>;

const RANGE: &str = "complex-range";

const fn range_option(default: &'static str) -> PassOption {
    PassOption::new(RANGE, default, "How to divide: improved avoids overflow; basic and none use the plain formula")
}

fn wants_improved_range(options: &PassOptions) -> Result<bool> {
    options.choice(RANGE, &[("improved", true), ("basic", false), ("none", false)])
}

/// Whether `op` only puts a complex number together or takes one apart.
fn is_structural(ir: &Body, op: Op) -> bool {
    ir.is::<complex::Create>(op) || ir.is::<complex::Re>(op) || ir.is::<complex::Im>(op)
}

/// The ops that [`TO_STANDARD`] converts must go, and no other op is touched.
pub fn legality(ir: &Body, op: Op) -> Legality {
    let stays = *ir.kind(op).dialect() != complex::DIALECT
        || is_structural(ir, op)
        || ir.is::<complex::Constant>(op)
        || ir.is::<complex::Bitcast>(op);
    if stays { Legality::Legal } else { Legality::Illegal }
}

fn create_to_standard(options: &PassOptions, _: &Context) -> Result<Pass> {
    const BASIC_RANGE: &[Conversion<KeepTypes>] = conversions![arithmetic::lower_div_in_basic_range];
    let conversions = ConversionSet::new([if wants_improved_range(options)? { &[] } else { BASIC_RANGE }, TO_STANDARD]);
    // Upstream's pass also folds the ops of other dialects.
    let legality = |ir: &Body, op| {
        let is_target = is_structural(ir, op) || [&arith::DIALECT, &math::DIALECT].contains(&ir.kind(op).dialect());
        if is_target { Legality::Legal } else { Legality::Unknown }
    };
    Ok(on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &legality)))
}

//! The passes that lower the dialect.

use terrace_dialects::{arith, memref, vector};
use terrace_ir::{Body, Context, Op, Result, ensure};
use terrace_rewrite::{
    ConversionSet, Greedy, Legality, Pass, PassInfo, PassOption, PassOptions, Pattern, PatternSet, convert,
    on_each_body, on_each_body_with,
};

use super::to_llvm::{NARROW_INDICES, REASSOCIATING, VECTOR_ALIGNED};
use super::{PROGRESSIVE, TO_LLVM, contraction, general_transfer, masks, multi_reduction, transposes};
use crate::llvm::{self, LlvmTypes};

const REASSOCIATE: PassOption =
    PassOption::new("reassociate-fp-reductions", "false", "Let float reductions go in any order");
const NARROW: PassOption =
    PassOption::new("force-32bit-vector-indices", "true", "Assume that the bounds of masks fit in 32 bits");
const ALIGNED: PassOption =
    PassOption::new("use-vector-alignment", "false", "Assume that accesses are aligned as whole vectors");
const CONTRACT: PassOption = PassOption::new(
    "vector-contract-lowering",
    "dot",
    "What contractions become: dot, outerproduct, parallelarith or llvmintr",
);
const TRANSPOSE: PassOption = PassOption::new(
    "vector-transpose-lowering",
    "eltwise",
    "What transposes become: eltwise, shuffle1d, shuffle16x16 or llvmintr",
);

/// An option that upstream has for the lowerings of a target's own dialect, which no input can have.
const fn for_target(name: &'static str) -> PassOption {
    PassOption::new(name, "false", "Accepted; the output is the same for every target")
}

const I8MM: PassOption = PassOption::new("enable-arm-i8mm", "false", "Not supported");
const BF16: PassOption = PassOption::new("enable-arm-bf16", "false", "Not supported");

pub static PASS: PassInfo = PassInfo {
    options: &[
        REASSOCIATE,
        NARROW,
        ALIGNED,
        CONTRACT,
        TRANSPOSE,
        for_target("enable-amx"),
        for_target("enable-arm-neon"),
        for_target("enable-arm-sve"),
        for_target("enable-x86vector"),
        I8MM,
        BF16,
    ],
    ..PassInfo::new("convert-vector-to-llvm", "Convert the vector dialect to llvm", make_pass)
};

pub static MASK_PASS: PassInfo =
    PassInfo::new("lower-vector-mask", "Move masks into the transfers and gathers that they mask", |_, _| {
        Ok(greedy_pass(general_transfer::UNWRAP_MASKS))
    });

const STRATEGY: PassOption =
    PassOption::new("lowering-strategy", "inner-parallel", "inner-parallel or inner-reduction");

pub static MULTI_REDUCTION_PASS: PassInfo = PassInfo {
    options: &[STRATEGY],
    ..PassInfo::new("lower-vector-multi-reduction", "Unroll vector.multi_reduction", |options, _| {
        let choices = [
            ("inner-parallel", multi_reduction::INNER_PARALLEL),
            ("inner-reduction", multi_reduction::INNER_REDUCTION),
        ];
        options.choice(STRATEGY.name, &choices).map(greedy_pass)
    })
};

fn greedy_pass(patterns: &[Pattern]) -> Pass {
    let patterns = PatternSet::new(&[patterns]);
    on_each_body(move |ir, scope| {
        Greedy::AS_UPSTREAM.apply(ir, scope, &patterns);
        Ok(())
    })
    .keeping_symbols()
}

fn legality(ir: &Body, op: Op) -> Legality {
    if [&arith::DIALECT, &memref::DIALECT].contains(&ir.kind(op).dialect()) {
        Legality::Legal
    } else {
        llvm::legality(ir, op)
    }
}

fn make_pass(options: &PassOptions, _: &Context) -> Result<Pass> {
    for PassOption { name, .. } in [I8MM, BF16] {
        ensure!(!options.flag(name)?, "'{name}' is not supported: it makes ops of Arm's dialects");
    }
    let is_narrow = options.flag(NARROW.name)?;
    let mut patterns = PatternSet::new(&[
        vector::BEFORE_LOWERING,
        if is_narrow { masks::NARROW_INDICES } else { &[] },
        options.choice(
            CONTRACT.name,
            &[
                ("dot", contraction::TO_DOT_PRODUCTS),
                ("outerproduct", contraction::TO_OUTER_PRODUCTS),
                ("parallelarith", contraction::TO_ELEMENTWISE),
                ("llvmintr", contraction::TO_INTRINSIC),
            ],
        )?,
        options.choice(
            TRANSPOSE.name,
            &[
                ("eltwise", &[][..]),
                ("shuffle1d", transposes::TO_SHUFFLES),
                ("shuffle16x16", transposes::TO_ROW_SHUFFLES),
                ("llvmintr", transposes::TO_INTRINSIC),
            ],
        )?,
    ]);
    for list in PROGRESSIVE {
        patterns.add(list);
    }
    let chosen = [
        (options.flag(REASSOCIATE.name)?, REASSOCIATING),
        (is_narrow, NARROW_INDICES),
        (options.flag(ALIGNED.name)?, VECTOR_ALIGNED),
    ];
    let conversions =
        ConversionSet::new(chosen.into_iter().filter(|choice| choice.0).map(|choice| choice.1).chain([TO_LLVM]));
    Ok(on_each_body_with(
        |ir, scope| LlvmTypes::default().with_layout(scope, ir),
        move |ir, scope, types| {
            Greedy::AS_UPSTREAM.apply(ir, scope, &patterns);
            convert(ir, scope, types, &conversions, &legality)
        },
    ))
}

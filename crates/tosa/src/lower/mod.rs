//! From TOSA to linalg, tensor, arith and scf: upstream's passes, and one step that does the work of them all.
//!
//! Unsigned integers become signless, so a conversion asks the old op for signedness and the new one for values.

mod arrays;
mod block_scaled;
mod broadcast;
mod casts;
mod control;
mod convolution;
mod elementwise;
mod fourier;
mod indexing;
mod movement;
mod pooling;
mod reduction;
mod rescale;
mod resize;
mod scalars;
mod shapes;

use terrace_ir::builtin::UnrealizedCast;
use terrace_ir::{Body, Diagnostic, Op, OpKind, Result, Scope, Type, View, verify};
use terrace_rewrite::{
    Conversion, ConversionSet, Legality, Lowering, Pass, PassInfo, PassOption, TypeConverter, conversions, convert,
    erase_unreachable_blocks, on_each_body,
};

use crate::DIALECT;
use crate::ops::*;
use crate::types::MXINT8;

#[derive(Clone, Copy, Default)]
struct Settings {
    /// Whether a pass has upstream's name, and so its text, even where `lower` would do better or refuse.
    is_upstream: bool,
    prefers_hwcf: bool,
    uses_32_bits: bool,
}

const UPSTREAM: Settings = Settings { is_upstream: true, prefers_hwcf: false, uses_32_bits: false };

impl TypeConverter for Settings {
    fn convert(&self, ty: Type) -> Option<Type> {
        let element = ty.element_or_self();
        let width = if element.is(&MXINT8) { Some(8) } else { element.int_width() };
        Some(width.map_or(ty, |width| ty.with_element(Type::int(width))))
    }
}

type Cx<'a> = Lowering<'a, Settings>;
type Conversions = &'static [Conversion<Settings>];

const TO_LINALG: Conversions = conversions![
    elementwise::lower => [
        Abs, Add, ArithmeticRightShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, Cast, Ceil, Clamp, Clz, Cos, Equal,
        Erf, Exp, Floor, Greater, GreaterEqual, IntDiv, Log, LogicalAnd, LogicalLeftShift, LogicalNot, LogicalOr,
        LogicalRightShift, LogicalXor, Maximum, Minimum, Mul, Negate, Pow, Reciprocal, Rsqrt, Select, Sigmoid, Sin, Sub,
        Tanh,
    ],
    reduction::reduce => [ReduceAll, ReduceAny, ReduceMax, ReduceMin, ReduceProduct, ReduceSum],
    reduction::argmax,
    movement::identity,
    movement::tile,
    indexing::reverse,
    indexing::gather,
    indexing::table,
    rescale::rescale,
    resize::resize,
    fourier::fft2d,
    fourier::rfft2d,
];

const TO_NAMED: Conversions = conversions![
    convolution::convolution => [Conv2d, Conv3d],
    convolution::depthwise => [DepthwiseConv2d],
    convolution::matmul,
    pooling::max_pool,
    pooling::average_pool,
    movement::transpose,
];

const TO_TENSOR: Conversions = conversions![movement::concat, movement::pad, movement::reshape, movement::slice];
const TO_SCF: Conversions = conversions![control::cond_if, control::while_loop, indexing::scatter];
const CONSTANTS: Conversions = conversions![control::constant];
const SCALING: Conversions = conversions![rescale::apply_scale];
const VARIABLES: Conversions = conversions![control::variable, control::variable_read, control::variable_write];

/// What none of upstream's conversions takes.
const OTHERS: Conversions = conversions![
    convolution::transposed,
    block_scaled::from_scaled,
    block_scaled::to_scaled,
    block_scaled::matmul,
    control::custom,
];

/// A pass that must convert each op that `lists` has. `others` tells what it does with the rest.
fn pass(settings: Settings, lists: &[Conversions], others: fn(OpKind) -> Legality) -> Result<Pass> {
    let set = ConversionSet::new(lists.iter().copied());
    Ok(on_each_body(move |ir, scope| {
        let legality = |ir: &Body, op| if set.handles(ir.kind(op)) { Legality::Illegal } else { others(ir.kind(op)) };
        convert(ir, scope, &settings, &set, &legality)
    }))
}

/// `tosa-to-linalg` leaves only the ops that later passes take.
fn after_named(kind: OpKind) -> Legality {
    let is_late = TO_NAMED.iter().chain(OTHERS).any(|conversion| conversion.kind == kind);
    if is_late { Legality::Illegal } else { Legality::Legal }
}

/// As upstream, the ops outside the dialects that a pass makes are folded.
fn folded_outside(dialects: &[&str], kind: OpKind) -> Legality {
    if dialects.contains(&kind.dialect().name) { Legality::Legal } else { Legality::Unknown }
}

static TO_LINALG_PASS: PassInfo = PassInfo {
    options: &[
        PassOption::new("disable-tosa-decompositions", "false", "Has no effect, as upstream"),
        PassOption::new("aggressive-reduce-constant", "false", "Has no effect, as upstream"),
    ],
    ..PassInfo::new("tosa-to-linalg", "Lower TOSA's elementwise ops, reductions and look-ups to linalg", |_, _| {
        pass(UPSTREAM, &[TO_LINALG], after_named)
    })
};

static TO_NAMED_PASS: PassInfo = PassInfo {
    options: &[PassOption::new("prefer-conv2d-kernel-layout-hwcf", "false", "Transpose the weights of conv2d to HWCF")],
    ..PassInfo::new("tosa-to-linalg-named", "Lower TOSA's convolutions, pools and products to linalg", |options, _| {
        let prefers_hwcf = options.flag("prefer-conv2d-kernel-layout-hwcf")?;
        pass(Settings { prefers_hwcf, ..UPSTREAM }, &[TO_NAMED], |_| Legality::Legal)
    })
};

static TO_ARITH_PASS: PassInfo = PassInfo {
    options: &[
        PassOption::new("include-apply-rescale", "false", "Lower tosa.apply_scale too"),
        PassOption::new("use-32-bit", "false", "Do so with no 64-bit arithmetic"),
    ],
    ..PassInfo::new("tosa-to-arith", "Lower TOSA's constants to arith", |options, _| {
        let settings = Settings { uses_32_bits: options.flag("use-32-bit")?, ..UPSTREAM };
        pass(settings, &[CONSTANTS, if options.flag("include-apply-rescale")? { SCALING } else { &[] }], |kind| {
            folded_outside(&["arith"], kind)
        })
    })
};

pub const PASSES: &[&PassInfo] = &[
    &TO_LINALG_PASS,
    &TO_NAMED_PASS,
    &TO_ARITH_PASS,
    &PassInfo::new("tosa-to-tensor", "Lower TOSA's concat, pad, reshape and slice to tensor", |_, _| {
        pass(UPSTREAM, &[TO_TENSOR], |kind| folded_outside(&["arith", "tensor"], kind))
    }),
    &PassInfo::new("tosa-to-scf", "Lower TOSA's control flow and scatter to scf", |_, _| {
        pass(UPSTREAM, &[TO_SCF], |kind| folded_outside(&["arith", "scf", "tensor"], kind))
    }),
    &PassInfo::new("tosa-to-mlprogram", "Lower TOSA's variables to the globals of ml_program", |_, _| {
        pass(UPSTREAM, &[VARIABLES], |kind| folded_outside(&["ml_program"], kind))
    }),
];

fn is_tosa(ir: &Body, op: Op) -> bool {
    ir.kind(op).dialect() == &DIALECT
}

pub fn lower_module(ir: &mut Body, scope: Scope<'_>) -> Result {
    if !terrace_models::uses_anywhere(ir, &["tosa"]) {
        return Ok(());
    }
    let set = ConversionSet::new([TO_LINALG, TO_NAMED, TO_TENSOR, TO_SCF, CONSTANTS, SCALING, VARIABLES, OTHERS]);
    let legality = |ir: &Body, op| if set.handles(ir.kind(op)) { Legality::Illegal } else { Legality::Legal };
    ir.edit_each_body(scope, &|ir, scope| {
        erase_unreachable_blocks(ir, ir.root());
        shapes::evaluate_all(ir, scope)?;
        convert(ir, scope, &Settings::default(), &set, &legality)?;
        terrace_models::retype(ir, |ty| Settings::default().convert(ty).unwrap_or(ty));
        clean_up(ir)
    })?;
    verify(scope.context, ir)
}

/// Erases the shapes, and the casts between signed and signless, which now change nothing.
fn clean_up(ir: &mut Body) -> Result {
    for op in ir.post_order(ir.root()) {
        if let Some(cast) = ir.view::<UnrealizedCast>(op).filter(|it| ir.types(&it.inputs) == ir.types(&it.outputs)) {
            ir.replace_op(op, &cast.inputs);
        } else if ir.kind(op) == ConstShape::KIND && ir.is_unused(op) {
            ir.erase_op(op);
        } else if is_tosa(ir, op) {
            return Err(Diagnostic::error(ir.loc(op), format!("'{}' op cannot be lowered here", ir.kind(op))));
        }
    }
    Ok(())
}

//! Lowering the `math` dialect.

mod libm;
mod library;

use terrace_dialects::arith::FastMath;
use terrace_dialects::llvm;
use terrace_dialects::math::{self, Classification, FloatUnary, IntUnary};
use terrace_ir::{Attr, Op, Result, Type, Value, Values, View, ensure};
use terrace_rewrite::{Conversion, PassInfo, PassOption, Rewritten, conversions};

use crate::arith::{fast_math_prop, plain, require_llvm_floats};
use crate::llvm::{Cx, LlvmTypes, elementwise, fast_math, one_to_one};
use crate::to_llvm::partial_pass;

pub use library::REMAINING_TO_LLVM;

pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    lower_log1p,
    intrinsic::<llvm::FAbs> => [math::AbsF],
    intrinsic::<llvm::Ceil> => [math::Ceil],
    intrinsic::<llvm::Floor> => [math::Floor],
    intrinsic::<llvm::Round> => [math::Round],
    intrinsic::<llvm::RoundEven> => [math::RoundEven],
    intrinsic::<llvm::FTrunc> => [math::Trunc],
    intrinsic::<llvm::Sqrt> => [math::Sqrt],
    intrinsic::<llvm::Exp> => [math::Exp],
    intrinsic::<llvm::Exp2> => [math::Exp2],
    intrinsic::<llvm::Log> => [math::Log],
    intrinsic::<llvm::Log2> => [math::Log2],
    intrinsic::<llvm::Log10> => [math::Log10],
    intrinsic::<llvm::Sin> => [math::Sin],
    intrinsic::<llvm::Cos> => [math::Cos],
    intrinsic::<llvm::Tan> => [math::Tan],
    intrinsic::<llvm::ASin> => [math::Asin],
    intrinsic::<llvm::ACos> => [math::Acos],
    intrinsic::<llvm::ATan> => [math::Atan],
    intrinsic::<llvm::ATan2> => [math::Atan2],
    intrinsic::<llvm::Sinh> => [math::Sinh],
    intrinsic::<llvm::Cosh> => [math::Cosh],
    intrinsic::<llvm::Tanh> => [math::Tanh],
    intrinsic::<llvm::CopySign> => [math::CopySign],
    intrinsic::<llvm::Pow> => [math::PowF],
    intrinsic::<llvm::PowI> => [math::FPowI],
    intrinsic::<llvm::Fma> => [math::Fma],
    plain::<llvm::CtPop> => [math::CtPop],
    without_poison::<llvm::Abs> => [math::AbsI],
    without_poison::<llvm::Ctlz> => [math::Ctlz],
    without_poison::<llvm::Cttz> => [math::Cttz],
    is_in_class::<NAN> => [math::IsNaN],
    is_in_class::<FINITE> => [math::IsFinite],
    lower_expm1,
    lower_rsqrt,
    lower_sincos,
];

pub const PASSES: &[&PassInfo] = &[&PASS, &libm::PASS];

static PASS: PassInfo = PassInfo {
    options: &[PassOption::new("approximate-log1p", "true", "Lower log1p as log(1 + x)")],
    ..PassInfo::new("convert-math-to-llvm", "Convert the math dialect to llvm", |options, _| {
        // `lower_log1p` stands first.
        partial_pass(&[&TO_LLVM[usize::from(!options.flag("approximate-log1p")?)..]], LlvmTypes::default(), None)
    })
};

// Masks for `llvm.is.fpclass`.
const NAN: i64 = 0x3;
const INFINITE: i64 = 0x204;
const NORMAL: i64 = 0x108;
const FINITE: i64 = 0x1F8;

fn intrinsic<Target: View>(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    require_llvm_floats(cx, op)?;
    ensure!(Target::KIND != llvm::PowI::KIND || cx.ty(operands[1]).is_int(), "a vector of exponents is not supported");
    let flags = cx.props(op)[0].and_then(FastMath::from_attr).unwrap_or_default();
    one_to_one(cx, op, &operands, Target::KIND, fast_math_prop(flags))
}

/// An intrinsic whose flag could make it poison on zero or on the least integer.
fn without_poison<Target: View>(op: IntUnary, new: IntUnary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    elementwise(cx, op.id, &[new.operand], |cx, operands, ty| {
        let props = &[Some(Attr::bool(false))];
        let call = cx.create(&terrace_ir::NewOp {
            operands,
            result_types: &[ty],
            props,
            ..terrace_ir::NewOp::of(Target::KIND)
        });
        cx.result(call)
    })
}

fn is_in_class<const MASK: i64>(op: Classification, new: Classification, cx: &mut Cx<'_>) -> Result<Rewritten> {
    require_llvm_floats(cx, op.id)?;
    elementwise(cx, op.id, &[new.operand], |cx, operands, ty| llvm::intr_is_fpclass(cx, operands[0], MASK, ty))
}

/// Replaces `op` with what `build` makes of its operand, the constant 1 and its flags.
fn with_one(
    op: FloatUnary,
    operand: Value,
    cx: &mut Cx<'_>,
    build: fn(&mut Cx<'_>, Value, Value, llvm::FastMath) -> Value,
) -> Result<Rewritten> {
    require_llvm_floats(cx, op.id)?;
    elementwise(cx, op.id, &[operand], |cx, operands, ty: Type| {
        let one = llvm::constant(cx, Attr::number(ty, 1));
        build(cx, operands[0], one, fast_math(op.fastmath))
    })
}

fn lower_expm1(op: math::ExpM1, new: math::ExpM1, cx: &mut Cx<'_>) -> Result<Rewritten> {
    with_one(op.0, new.operand, cx, |cx, x, one, flags| {
        let exp = llvm::Exp::build(cx, x, flags).result;
        llvm::FSub::build(cx, exp, one, flags).result
    })
}

fn lower_log1p(op: math::Log1p, new: math::Log1p, cx: &mut Cx<'_>) -> Result<Rewritten> {
    with_one(op.0, new.operand, cx, |cx, x, one, flags| {
        let sum = llvm::FAdd::build(cx, one, x, flags).result;
        llvm::Log::build(cx, sum, flags).result
    })
}

fn lower_rsqrt(op: math::Rsqrt, new: math::Rsqrt, cx: &mut Cx<'_>) -> Result<Rewritten> {
    with_one(op.0, new.operand, cx, |cx, x, one, flags| {
        let root = llvm::Sqrt::build(cx, x, flags).result;
        llvm::FDiv::build(cx, one, root, flags).result
    })
}

fn lower_sincos(op: math::SinCos, new: math::SinCos, cx: &mut Cx<'_>) -> Result<Rewritten> {
    require_llvm_floats(cx, op.id)?;
    let ty = cx.ty(new.operand);
    let results = if llvm::as_array(ty).is_some() {
        [math::Sin::build(cx, op.operand, op.fastmath).result, math::Cos::build(cx, op.operand, op.fastmath).result]
    } else {
        let pair = llvm::SinCos::build(cx, new.operand, fast_math(op.fastmath), llvm::struct_type(&[ty, ty])).result;
        [0, 1].map(|field| llvm::extractvalue(cx, pair, &[field]))
    };
    Ok(cx.replace(op, results))
}

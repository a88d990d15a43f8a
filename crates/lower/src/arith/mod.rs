//! Lowering the `arith` dialect.

mod division;
mod expand;
mod extended;
pub mod formula;
mod legalize;
mod narrow_floats;
pub(crate) mod rounding;

use terrace_dialects::arith::{self, ExactBinary, FloatBinary, RoundingMode, WrappingBinary};
use terrace_dialects::llvm;
use terrace_ir::{Attr, NewOp, Op, Result, Values, View, ensure};
use terrace_rewrite::{Conversion, PassInfo, Rewritten, conversions};

use crate::llvm::{
    Cx, LlvmTypes, elementwise, fast_math, float_predicate, int_predicate, one_to_one, overflow_flags, resize,
};
use crate::to_llvm::{INDEX_BITWIDTH, partial_pass};

pub use legalize::legalize;

pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    wrapping::<llvm::Add> => [arith::AddI],
    wrapping::<llvm::Sub> => [arith::SubI],
    wrapping::<llvm::Mul> => [arith::MulI],
    wrapping::<llvm::Shl> => [arith::ShLI],
    exact::<llvm::SDiv> => [arith::DivSI],
    exact::<llvm::UDiv> => [arith::DivUI],
    exact::<llvm::AShr> => [arith::ShRSI],
    exact::<llvm::LShr> => [arith::ShRUI],
    plain::<llvm::SRem> => [arith::RemSI],
    plain::<llvm::URem> => [arith::RemUI],
    plain::<llvm::And> => [arith::AndI],
    plain::<llvm::Or> => [arith::OrI],
    plain::<llvm::XOr> => [arith::XOrI],
    plain::<llvm::SMax> => [arith::MaxSI],
    plain::<llvm::UMax> => [arith::MaxUI],
    plain::<llvm::SMin> => [arith::MinSI],
    plain::<llvm::UMin> => [arith::MinUI],
    plain::<llvm::Select> => [arith::Select],
    plain::<llvm::SExt> => [arith::ExtSI],
    plain::<llvm::ZExt> => [arith::ExtUI],
    float::<llvm::FAdd> => [arith::AddF],
    float::<llvm::FSub> => [arith::SubF],
    float::<llvm::FMul> => [arith::MulF],
    float::<llvm::FDiv> => [arith::DivF],
    float::<llvm::FRem> => [arith::RemF],
    float::<llvm::Maximum> => [arith::MaximumF],
    float::<llvm::Minimum> => [arith::MinimumF],
    float::<llvm::MaxNum> => [arith::MaxNumF],
    float::<llvm::MinNum> => [arith::MinNumF],
    float_cast::<llvm::SIToFP> => [arith::SIToFP],
    float_cast::<llvm::UIToFP> => [arith::UIToFP],
    float_cast::<llvm::FPToSI> => [arith::FPToSI],
    float_cast::<llvm::FPToUI> => [arith::FPToUI],
    float_cast::<llvm::FPExt> => [arith::ExtF],
    lower_index_cast => [arith::IndexCast, arith::IndexCastUI],
    lower_constant,
    lower_negf,
    lower_trunci,
    lower_truncf,
    lower_bitcast,
    lower_cmpi,
    lower_cmpf,
    division::expand_signed_ceil_div => [arith::CeilDivSI],
    division::expand_unsigned_ceil_div => [arith::CeilDivUI],
    division::expand_floor_div => [arith::FloorDivSI],
    extended::lower_add_with_carry,
    extended::lower_wide_product => [arith::MulSIExtended, arith::MulUIExtended],
];

pub const PASSES: &[&PassInfo] = &[&PASS, &expand::PASS];

static PASS: PassInfo = PassInfo {
    options: &[INDEX_BITWIDTH],
    ..PassInfo::new("convert-arith-to-llvm", "Convert the arith dialect to llvm", |options, _| {
        partial_pass(&[TO_LLVM], LlvmTypes::default(), Some(options))
    })
};

/// Declines an op on floats that LLVM only has the bits of.
pub(crate) fn require_llvm_floats(cx: &Cx<'_>, op: Op) -> Result {
    let mut scalars = cx.operands(op).iter().chain(cx.results(op)).map(|&value| cx.ty(value).element_or_self());
    scalars
        .find(|&ty| ty.is_float() && !llvm::is_float(ty))
        .map_or(Ok(()), |ty| Err(cx.unsupported(format_args!("arithmetic on '{ty}'"))))
}

fn overflow(flags: arith::Overflow) -> Option<Attr> {
    Some(overflow_flags(flags)).filter(|&flags| flags != llvm::Overflow::NONE).map(llvm::Overflow::to_attr)
}

/// The property for `flags`; none stands for the default.
pub(crate) fn fast_math_prop(flags: arith::FastMath) -> Option<Attr> {
    (flags != arith::FastMath::NONE).then(|| fast_math(flags).to_attr())
}

pub(crate) fn plain<Target: View>(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    one_to_one(cx, op, &operands, Target::KIND, None)
}

fn wrapping<Target: View>(op: WrappingBinary, new: WrappingBinary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    one_to_one(cx, op.id, &[new.lhs, new.rhs], Target::KIND, overflow(op.overflow))
}

fn exact<Target: View>(op: ExactBinary, new: ExactBinary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    one_to_one(cx, op.id, &[new.lhs, new.rhs], Target::KIND, op.exact.then(Attr::unit))
}

fn float<Target: View>(op: FloatBinary, new: FloatBinary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    require_llvm_floats(cx, op.id)?;
    one_to_one(cx, op.id, &[new.lhs, new.rhs], Target::KIND, fast_math_prop(op.fastmath))
}

fn lower_negf(op: arith::NegF, new: arith::NegF, cx: &mut Cx<'_>) -> Result<Rewritten> {
    require_llvm_floats(cx, op.id)?;
    one_to_one(cx, op.id, &[new.operand], llvm::FNeg::KIND, fast_math_prop(op.fastmath))
}

/// LLVM's casts have no flags, so upstream leaves arith's on them as an ordinary attribute.
fn float_cast<Target: View>(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    require_llvm_floats(cx, op)?;
    let attrs = cx.attr(op, "fastmath").map_or(cx.attrs(op), |flags| cx.attrs(op).with("fastmath", Some(flags)));
    elementwise(cx, op, &operands, |cx, operands, ty| {
        let cast = cx.create(&NewOp { operands, result_types: &[ty], attrs, ..NewOp::of(Target::KIND) });
        cx.result(cast)
    })
}

fn lower_trunci(op: arith::TruncI, new: arith::TruncI, cx: &mut Cx<'_>) -> Result<Rewritten> {
    one_to_one(cx, op.id, &[new.input], llvm::Trunc::KIND, overflow(op.overflow))
}

fn lower_truncf(op: arith::TruncF, new: arith::TruncF, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let rounding = match op.rounding {
        None => return float_cast::<llvm::FPTrunc>(op.id, Values::from_slice(&[new.input]), cx),
        Some(RoundingMode::ToNearestEven) => llvm::RoundingMode::ToNearest,
        Some(RoundingMode::ToNearestAway) => llvm::RoundingMode::ToNearestAway,
        Some(RoundingMode::TowardZero) => llvm::RoundingMode::TowardZero,
        Some(RoundingMode::Upward) => llvm::RoundingMode::Upward,
        Some(RoundingMode::Downward) => llvm::RoundingMode::Downward,
    };
    require_llvm_floats(cx, op.id)?;
    elementwise(cx, op.id, &[new.input], |cx, inputs, ty| {
        llvm::intr_experimental_constrained_fptrunc(cx, inputs[0], rounding, llvm::FpExceptions::Ignore, ty)
    })
}

fn lower_bitcast(op: arith::Bitcast, new: arith::Bitcast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    if cx.converted_type(op.result)? == cx.ty(new.input) {
        return Ok(cx.replace(op, new.input));
    }
    one_to_one(cx, op.id, &[new.input], llvm::Bitcast::KIND, None)
}

fn lower_constant(op: arith::Constant, _: arith::Constant, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(!cx.ty(op.result).is_memref(), "a constant memref is not supported; use memref.global");
    if !cx.scope.options.follows_upstream
        && let Some(renamed) = cx.rename(op.id, llvm::Constant::KIND, &[], Some(op.value))
    {
        return Ok(renamed);
    }
    let (ty, attrs) = (cx.converted_type(op.result)?, cx.attrs(op.id));
    let constant =
        cx.create(&NewOp { result_types: &[ty], props: &[Some(op.value)], attrs, ..NewOp::of(llvm::Constant::KIND) });
    let result = cx.result(constant);
    Ok(cx.replace(op, result))
}

fn lower_index_cast(op: arith::IndexConversion, new: arith::IndexConversion, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let [from, to] = [op.input, op.result].map(|value| cx.ty(value).element_or_self());
    if cx.convert_type(from)? == cx.convert_type(to)? {
        return Ok(cx.replace(op, new.input));
    }
    ensure!(!cx.ty(op.input).is_memref(), "a memref cannot change the width of its elements");
    let signed = cx.is::<arith::IndexCast>(op.id);
    elementwise(cx, op.id, &[new.input], |cx, inputs, ty| resize(cx, inputs[0], ty, signed))
}

fn lower_cmpi(op: arith::CmpI, new: arith::CmpI, cx: &mut Cx<'_>) -> Result<Rewritten> {
    elementwise(cx, op.id, &[new.lhs, new.rhs], |cx, sides, _| {
        llvm::icmp(cx, int_predicate(op.predicate), sides[0], sides[1])
    })
}

fn lower_cmpf(op: arith::CmpF, new: arith::CmpF, cx: &mut Cx<'_>) -> Result<Rewritten> {
    require_llvm_floats(cx, op.id)?;
    let predicate = float_predicate(op.predicate);
    elementwise(cx, op.id, &[new.lhs, new.rhs], |cx, sides, _| {
        llvm::FCmp::build(cx, predicate, sides[0], sides[1], fast_math(op.fastmath)).result
    })
}

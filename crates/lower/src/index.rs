//! Lowering the `index` dialect.

use terrace_dialects::index::{self, Binary};
use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Attr, Result, Value, View};
use terrace_rewrite::{Conversion, PassInfo, Rewritten, conversions};

use crate::llvm::{Cx, LlvmTypes, int_predicate, one_to_one, resize};
use crate::to_llvm::{INDEX_BITWIDTH, partial_pass};

pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    binary::<llvm::Add> => [index::Add],
    binary::<llvm::Sub> => [index::Sub],
    binary::<llvm::Mul> => [index::Mul],
    binary::<llvm::SDiv> => [index::DivS],
    binary::<llvm::UDiv> => [index::DivU],
    binary::<llvm::SRem> => [index::RemS],
    binary::<llvm::URem> => [index::RemU],
    binary::<llvm::SMax> => [index::MaxS],
    binary::<llvm::UMax> => [index::MaxU],
    binary::<llvm::SMin> => [index::MinS],
    binary::<llvm::UMin> => [index::MinU],
    binary::<llvm::Shl> => [index::Shl],
    binary::<llvm::AShr> => [index::ShrS],
    binary::<llvm::LShr> => [index::ShrU],
    binary::<llvm::And> => [index::And],
    binary::<llvm::Or> => [index::Or],
    binary::<llvm::XOr> => [index::XOr],
    lower_cast => [index::CastS, index::CastU],
    lower_signed_ceil_div,
    lower_unsigned_ceil_div,
    lower_floor_div,
    lower_cmp,
    lower_size_of,
    lower_constant,
    lower_bool_constant,
];

pub static PASS: PassInfo = PassInfo {
    options: &[INDEX_BITWIDTH],
    ..PassInfo::new("convert-index-to-llvm", "Convert the index dialect to llvm", |options, _| {
        partial_pass(&[TO_LLVM], LlvmTypes::default(), Some(options))
    })
};

fn binary<Target: View>(op: Binary, new: Binary, cx: &mut Cx<'_>) -> Result<Rewritten> {
    one_to_one(cx, op.id, &[new.lhs, new.rhs], Target::KIND, None)
}

fn lower_cast(op: index::Cast, new: index::Cast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, signed) = (cx.converted_type(op.result)?, cx.is::<index::CastS>(op.id));
    let result = resize(cx, new.input, ty, signed);
    Ok(cx.replace(op, result))
}

/// `n / m` rounded up or down. It corrects the truncated quotient, since a nudged or negated `n` can overflow.
fn rounded_quotient(cx: &mut Cx<'_>, Binary { lhs: n, rhs: m, .. }: Binary, is_up: bool) -> Value {
    let ty = cx.converter.index;
    let [zero, step] = [0, if is_up { 1 } else { -1 }].map(|number| llvm::int(cx, ty, number));
    let quotient = llvm::sdiv(cx, n, m);
    let product = llvm::mul(cx, quotient, m);
    let is_inexact = llvm::icmp(cx, IntPredicate::Ne, n, product);
    let signs = llvm::xor(cx, n, m);
    let went_the_other_way = llvm::icmp(cx, if is_up { IntPredicate::Sge } else { IntPredicate::Slt }, signs, zero);
    let must_move = llvm::and(cx, is_inexact, went_the_other_way);
    let moved = llvm::add(cx, quotient, step);
    llvm::select(cx, must_move, moved, quotient)
}

fn lower_signed_ceil_div(op: index::CeilDivS, new: index::CeilDivS, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let result = rounded_quotient(cx, new.0, true);
    Ok(cx.replace(op, result))
}

/// `(n - 1) / m + 1`, unless `n` is zero.
fn lower_unsigned_ceil_div(op: index::CeilDivU, new: index::CeilDivU, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converter.index;
    let [zero, one] = [0, 1].map(|number| llvm::int(cx, ty, number));
    let less = llvm::sub(cx, new.lhs, one);
    let quotient = llvm::udiv(cx, less, new.rhs);
    let rounded = llvm::add(cx, quotient, one);
    let is_zero = llvm::icmp(cx, IntPredicate::Eq, new.lhs, zero);
    let result = llvm::select(cx, is_zero, zero, rounded);
    Ok(cx.replace(op, result))
}

fn lower_floor_div(op: index::FloorDivS, new: index::FloorDivS, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let result = rounded_quotient(cx, new.0, false);
    Ok(cx.replace(op, result))
}

fn lower_cmp(op: index::Cmp, new: index::Cmp, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let result = llvm::icmp(cx, int_predicate(op.predicate.into()), new.lhs, new.rhs);
    Ok(cx.replace(op, result))
}

fn lower_size_of(op: index::SizeOf, _: index::SizeOf, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converter.index;
    let width = llvm::int(cx, ty, ty.int_width().unwrap_or_default().into());
    Ok(cx.replace(op, width))
}

fn lower_constant(op: index::Constant, _: index::Constant, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converter.index;
    let constant = llvm::int(cx, ty, op.value);
    Ok(cx.replace(op, constant))
}

fn lower_bool_constant(op: index::BoolConstant, _: index::BoolConstant, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let constant = llvm::constant(cx, Attr::bool(op.value));
    Ok(cx.replace(op, constant))
}

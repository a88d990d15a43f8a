//! What ops ask of descriptors and boxed strings.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_dialects::mixed::Mixed::{self, Static};
use terrace_ir::{Op, Result, Type, Value, Values, ensure};
use terrace_lower::llvm::Cx;
use terrace_rewrite::Rewritten;

use super::call::call_runtime;
use super::descriptor::{Bound, Descriptor, Field, IS_ALLOCATABLE, IS_POINTER};
use super::number::Number;
use crate::attrs::BoxField;
use crate::{ops as fir, types};

/// The last extent of an assumed-size array.
const ASSUMED_SIZE: Mixed = Static(-1);

/// `number` as the integer that stands for `result`.
fn as_result(cx: &mut Cx<'_>, number: Mixed, result: Value) -> Result<Value> {
    let ty = cx.converted_type(result)?;
    ensure!(ty.is_int(), "its result must be a scalar");
    Ok(number.value_as(cx, ty))
}

fn replace_with(cx: &mut Cx<'_>, op: Op, number: Mixed) -> Result<Rewritten> {
    let value = as_result(cx, number, cx.result(op))?;
    Ok(cx.replace(op, value))
}

/// For ops that accept any box, but mean something only for a descriptor.
fn descriptor(cx: &Cx<'_>, old: Value, new: Value) -> Result<Descriptor> {
    ensure!(types::is_box(cx.ty(old)), "'{}' is not a descriptor", cx.ty(old));
    Ok(Descriptor::of(cx, old, new))
}

pub fn lower_address(op: fir::BoxAddr, new: fir::BoxAddr, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let address = match cx.ty(op.source) {
        ty if ty.is(&types::BOX_CHAR) => llvm::extractvalue(cx, new.source, &[0]),
        ty if ty.is(&types::BOX_PROC) => new.source,
        _ => Descriptor::of(cx, op.source, new.source).base(cx)?,
    };
    Ok(cx.replace(op, address))
}

pub fn lower_dims(op: fir::BoxDims, new: fir::BoxDims, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (source, dimension) = (Descriptor::of(cx, op.source, new.source), Mixed::of(cx, new.dim));
    for (result, bound) in [(op.lower_bound, Bound::Lower), (op.extent, Bound::Extent), (op.stride, Bound::Stride)] {
        if cx.is_used(result) {
            let value = source.bound(cx, dimension, bound)?.value(cx);
            cx.replace_value(result, value);
        }
    }
    Ok(cx.erase(op))
}

pub fn lower_number(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let field = match () {
        () if cx.is::<fir::BoxEleSize>(op) => Field::ElementSize,
        () if cx.is::<fir::BoxTypeCode>(op) => Field::TypeCode,
        () => Field::Rank,
    };
    let number = Descriptor::of(cx, cx.operands(op)[0], operands[0]).field(cx, field)?;
    replace_with(cx, op, number)
}

pub fn lower_attribute_test(op: fir::TruthInquiry, new: fir::TruthInquiry, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (field, bits) = match () {
        () if cx.is::<fir::BoxIsAlloc>(op.id) => (Field::Attribute, IS_ALLOCATABLE),
        () if cx.is::<fir::BoxIsPtr>(op.id) => (Field::Attribute, IS_POINTER),
        () => (Field::Rank, -1),
    };
    let result = Descriptor::of(cx, op.source, new.source).test(cx, field, bits)?;
    Ok(cx.replace(op.id, result))
}

pub fn lower_description(op: fir::BoxTypeDesc, new: fir::BoxTypeDesc, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let description = Descriptor::of(cx, op.source, new.source).description(cx)?;
    Ok(cx.replace(op, description))
}

pub fn lower_offset(op: fir::BoxOffset, new: fir::BoxOffset, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let address = match op.field {
        BoxField::BaseAddr => new.address,
        BoxField::DerivedType => Descriptor::of(cx, op.address, new.address).addendum_word(cx, 0)?,
    };
    Ok(cx.replace(op, address))
}

pub fn lower_total_elements(
    op: fir::BoxTotalElements,
    new: fir::BoxTotalElements,
    cx: &mut Cx<'_>,
) -> Result<Rewritten> {
    let source = descriptor(cx, op.source, new.source)?;
    let mut count = Mixed::ONE;
    if let Some(rank) = types::rank(source.ty) {
        for dimension in (0..rank as i64).map(Static) {
            count = source.bound(cx, dimension, Bound::Extent)?.times(cx, count);
        }
    } else {
        let (file, line) = (llvm::mlir_zero(cx, llvm::ptr()), llvm::int(cx, Type::I32, 0));
        count = call_runtime(cx, "_FortranASize", &[source.value, file, line], Type::I64).map_or(count, Mixed::Dynamic);
    }
    replace_with(cx, op.id, count)
}

/// The stride of a dimension of one element does not matter, and an empty array is contiguous.
pub fn lower_is_contiguous(op: fir::IsContiguousBox, new: fir::IsContiguousBox, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let source = descriptor(cx, op.source, new.source)?;
    let most = if op.innermost { 1 } else { types::MAX_RANK };
    let Some(rank) = types::rank(source.ty) else {
        let most = llvm::int(cx, Type::I32, most as i64);
        let result = call_runtime(cx, "_FortranAIsContiguousUpTo", &[source.value, most], Type::I1);
        return Ok(cx.replace(op, result));
    };
    let (mut is_dense, mut bytes) = (llvm::int(cx, Type::I1, 1), source.field(cx, Field::ElementSize)?);
    for dimension in (0..rank.min(most) as i64).map(Static) {
        let (extent, stride) =
            (source.bound(cx, dimension, Bound::Extent)?, source.bound(cx, dimension, Bound::Stride)?);
        let (follows, is_single) =
            (stride.compare(cx, IntPredicate::Eq, bytes), extent.compare(cx, IntPredicate::Eq, Mixed::ONE));
        let has_no_gap = llvm::or(cx, follows, is_single);
        (is_dense, bytes) = (llvm::and(cx, is_dense, has_no_gap), bytes.wrapping_times(cx, extent));
    }
    let is_empty = bytes.compare(cx, IntPredicate::Eq, Mixed::ZERO);
    let result = llvm::or(cx, is_dense, is_empty);
    Ok(cx.replace(op, result))
}

pub fn lower_is_assumed_size(op: fir::IsAssumedSize, new: fir::IsAssumedSize, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let result = call_runtime(cx, "_FortranAIsAssumedSize", &[new.source], Type::I1);
    Ok(cx.replace(op, result))
}

pub fn lower_assumed_size_extent(
    op: fir::AssumedSizeExtent,
    _: fir::AssumedSizeExtent,
    cx: &mut Cx<'_>,
) -> Result<Rewritten> {
    replace_with(cx, op.id, ASSUMED_SIZE)
}

pub fn lower_is_assumed_size_extent(
    op: fir::IsAssumedSizeExtent,
    new: fir::IsAssumedSizeExtent,
    cx: &mut Cx<'_>,
) -> Result<Rewritten> {
    let result = Mixed::of(cx, new.extent).compare(cx, IntPredicate::Eq, ASSUMED_SIZE);
    Ok(cx.replace(op, result))
}

pub fn lower_is_present(op: fir::IsPresent, new: fir::IsPresent, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let is_string = cx.ty(op.argument).is(&types::BOX_CHAR);
    let address = if is_string { llvm::extractvalue(cx, new.argument, &[0]) } else { new.argument };
    let null = llvm::mlir_zero(cx, llvm::ptr());
    let result = llvm::icmp(cx, IntPredicate::Ne, address, null);
    Ok(cx.replace(op, result))
}

pub fn lower_emboxchar(op: fir::EmboxChar, new: fir::EmboxChar, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, len) = (cx.converted_type(op.result)?, Mixed::of(cx, new.len).value(cx));
    let empty = llvm::mlir_undef(cx, ty);
    let with_address = llvm::insertvalue(cx, empty, new.memref, &[0]);
    let whole = llvm::insertvalue(cx, with_address, len, &[1]);
    Ok(cx.replace(op, whole))
}

pub fn lower_unboxchar(op: fir::UnboxChar, new: fir::UnboxChar, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let [address, len] = [0, 1].map(|member| llvm::extractvalue(cx, new.boxchar, &[member]));
    let len = as_result(cx, Mixed::Dynamic(len), op.len)?;
    Ok(cx.replace(op, [address, len]))
}

pub fn lower_boxchar_len(op: fir::BoxCharLen, new: fir::BoxCharLen, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let len = llvm::extractvalue(cx, new.source, &[1]);
    replace_with(cx, op.id, Mixed::Dynamic(len))
}

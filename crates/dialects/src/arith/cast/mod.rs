//! Changing the type of a number.

mod fold;

use terrace_ir::class::{FixedWidthIntLike, FloatLike, scalar_of};
use terrace_ir::{Op, Result, Type, Verifier, ensure, ops, type_classes};

use super::{DIALECT, FastMath, Overflow, RoundingMode};

/// The scalar in `ty`, seen through a memref too.
fn element(ty: Type) -> Type {
    if ty.as_memref().is_some() { ty.element_or_self() } else { scalar_of(ty) }
}

type_classes! {
    pub IndexCastable("signless-integer-like or a memref of such") = |ty| element(ty).is_signless_int_or_index();
    pub Bitcastable("signless-integer-or-float-like or a memref of such") = |ty| element(ty).is_signless_int() || element(ty).is_float();
}

ops! {
    #[op(traits(Pure, Elementwise, SameOperandsAndResultShape, Cast))]
    #[format("$input attr-dict `:` type($input) `to` type($result)")]
    struct IntExtension {
        input: Operand<FixedWidthIntLike>,
        result: Def<FixedWidthIntLike>,
    }

    #[op(traits(Pure, Elementwise, SameOperandsAndResultShape, Cast), verify = same_dims)]
    #[format("$input attr-dict `:` type($input) `to` type($result)")]
    struct IntToFloat {
        input: Operand<FixedWidthIntLike>,
        result: Def<FloatLike>,
    }

    #[op(traits(Pure, Elementwise, SameOperandsAndResultShape, Cast), verify = same_dims)]
    #[format("$input attr-dict `:` type($input) `to` type($result)")]
    struct FloatToInt {
        input: Operand<FloatLike>,
        result: Def<FixedWidthIntLike>,
    }

    #[op(traits(Pure, Elementwise, SameOperandsAndResultShape, Cast), verify = verify_index_cast)]
    #[format("$input attr-dict `:` type($input) `to` type($result)")]
    struct IndexConversion {
        input: Operand<IndexCastable>,
        result: Def<IndexCastable>,
    }

    /// Widens an integer with copies of its sign.
    ///
    ///     %r = arith.extsi %a : i8 to i32
    #[op("arith.extsi", verify = verify_wider, fold = fold::extend::<ExtSI, true>)]
    struct ExtSI(IntExtension);

    /// Widens an integer with zeros.
    ///
    ///     %r = arith.extui %a : vector<2xi1> to vector<2xi8>
    #[op("arith.extui", verify = verify_wider, fold = fold::extend::<ExtUI, false>)]
    struct ExtUI(IntExtension);

    /// Keeps the low bits of an integer.
    ///
    ///     %r = arith.trunci %a overflow<nsw> : i32 to i8
    #[op("arith.trunci", traits(Pure, Elementwise, SameOperandsAndResultShape, Cast), verify = verify_narrower, fold = fold::truncate)]
    #[format("$input (`overflow` `` $overflow^)? attr-dict `:` type($input) `to` type($result)")]
    struct TruncI {
        input: Operand<FixedWidthIntLike>,
        #[name("overflowFlags")]
        #[default(Overflow::NONE)]
        overflow: Prop<Overflow>,
        result: Def<FixedWidthIntLike>,
    }

    /// Widens a float.
    ///
    ///     %r = arith.extf %a : f16 to f32
    #[op("arith.extf", traits(Pure, Elementwise, SameOperandsAndResultShape, Cast), verify = verify_wider, fold = fold::extend_float)]
    #[format("$input (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($result)")]
    struct ExtF {
        input: Operand<FloatLike>,
        fastmath: Option<Prop<FastMath>>,
        result: Def<FloatLike>,
    }

    /// Narrows a float.
    ///
    ///     %r = arith.truncf %a toward_zero : f64 to f32
    #[op("arith.truncf", traits(Pure, Elementwise, SameOperandsAndResultShape, Cast), verify = verify_narrower, fold = fold::truncate_float)]
    #[format("$input ($rounding^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($result)")]
    struct TruncF {
        input: Operand<FloatLike>,
        #[name("roundingmode")]
        rounding: Option<Prop<RoundingMode>>,
        fastmath: Option<Prop<FastMath>>,
        result: Def<FloatLike>,
    }

    /// Widens a float and multiplies it by a power of two, as microscaling formats need.
    ///
    ///     %r = arith.scaling_extf %a, %scale : f4E2M1FN, f8E8M0FNU to f32
    #[op("arith.scaling_extf", traits(Pure, Elementwise), verify = verify_wider)]
    #[format("$input `,` $scale (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `,` type($scale) `to` type($result)")]
    struct ScalingExtF {
        input: Operand<FloatLike>,
        scale: Operand<FloatLike>,
        fastmath: Option<Prop<FastMath>>,
        result: Def<FloatLike>,
    }

    /// Divides a float by a power of two and narrows it.
    ///
    ///     %r = arith.scaling_truncf %a, %scale : f32, f8E8M0FNU to f4E2M1FN
    #[op("arith.scaling_truncf", traits(Pure, Elementwise), verify = verify_narrower)]
    #[format(
        "$input `,` $scale ($rounding^)? (`fastmath` `` $fastmath^)? attr-dict",
        "`:` type($input) `,` type($scale) `to` type($result)"
    )]
    struct ScalingTruncF {
        input: Operand<FloatLike>,
        scale: Operand<FloatLike>,
        #[name("roundingmode")]
        rounding: Option<Prop<RoundingMode>>,
        fastmath: Option<Prop<FastMath>>,
        result: Def<FloatLike>,
    }

    /// The float nearest to a signed integer.
    ///
    ///     %r = arith.sitofp %a : i32 to f32
    #[op("arith.sitofp", fold = |op, f| fold::to_float(op.0, f, true))]
    struct SIToFP(IntToFloat);

    /// The float nearest to an unsigned integer.
    ///
    ///     %r = arith.uitofp %a : i32 to f32
    #[op("arith.uitofp", fold = |op, f| fold::to_float(op.0, f, false))]
    struct UIToFP(IntToFloat);

    /// Rounds a float toward zero, to a signed integer.
    ///
    ///     %r = arith.fptosi %a : f32 to i32
    #[op("arith.fptosi", fold = |op, f| fold::to_int(op.0, f, true))]
    struct FPToSI(FloatToInt);

    /// Rounds a float toward zero, to an unsigned integer.
    ///
    ///     %r = arith.fptoui %a : f32 to i32
    #[op("arith.fptoui", fold = |op, f| fold::to_int(op.0, f, false))]
    struct FPToUI(FloatToInt);

    /// Converts between `index` and a signed integer.
    ///
    ///     %r = arith.index_cast %a : i32 to index
    #[op("arith.index_cast", fold = |op, f| fold::resize(f, op.input, op.result, true))]
    struct IndexCast(IndexConversion);

    /// Converts between `index` and an unsigned integer.
    ///
    ///     %r = arith.index_castui %a : index to i32
    #[op("arith.index_castui", fold = |op, f| fold::resize(f, op.input, op.result, false))]
    struct IndexCastUI(IndexConversion);

    /// The same bits as another type of the same width.
    ///
    ///     %r = arith.bitcast %a : f32 to i32
    #[op("arith.bitcast", traits(Pure, Elementwise, SameOperandsAndResultShape, Cast), verify = verify_bitcast, fold = fold::bitcast)]
    #[format("$input attr-dict `:` type($input) `to` type($result)")]
    struct Bitcast {
        input: Operand<Bitcastable>,
        result: Def<Bitcastable>,
    }
}

/// The types of the first operand and the result.
fn ends(op: Op, v: &Verifier<'_>) -> (Type, Type) {
    (v.ty(v.operands(op)[0]), v.result_types(op)[0])
}

fn same_dims(op: Op, v: &Verifier<'_>) -> Result {
    let (from, to) = ends(op, v);
    let outline = |ty: Type| (ty.shape(), ty.encoding(), ty.is_memref());
    ensure!(outline(from) == outline(to), "operand type '{from}' and result type '{to}' must have the same dimensions");
    Ok(())
}

fn compare_widths(op: Op, v: &Verifier<'_>, wanted: std::cmp::Ordering, relation: &str) -> Result {
    let (from, to) = ends(op, v);
    ensure!(
        element(to).bit_width().cmp(&element(from).bit_width()) == wanted,
        "result type '{to}' must be {relation} operand type '{from}'"
    );
    same_dims(op, v)
}

fn verify_wider(op: Op, v: &Verifier<'_>) -> Result {
    compare_widths(op, v, std::cmp::Ordering::Greater, "wider than")
}

fn verify_narrower(op: Op, v: &Verifier<'_>) -> Result {
    compare_widths(op, v, std::cmp::Ordering::Less, "narrower than")
}

fn verify_bitcast(op: Op, v: &Verifier<'_>) -> Result {
    compare_widths(op, v, std::cmp::Ordering::Equal, "as wide as")
}

fn verify_index_cast(op: Op, v: &Verifier<'_>) -> Result {
    let (from, to) = ends(op, v);
    ensure!(
        (element(from) == Type::INDEX) != (element(to) == Type::INDEX),
        "must convert to or from index, but got '{from}' and '{to}'"
    );
    same_dims(op, v)
}

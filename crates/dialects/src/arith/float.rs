//! Float arithmetic.

use std::cmp::Ordering::{self, Greater, Less};

use terrace_ir::class::FloatLike;
use terrace_ir::{Float, Folded, Folder, ops};

use super::{DIALECT, FastMath};
use crate::constant_fold::elementwise;

ops! {
    #[op(traits(Pure, Elementwise))]
    #[format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")]
    struct FloatBinary<T: FloatLike> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    /// Adds.
    ///
    ///     %r = arith.addf %a, %b fastmath<nnan,ninf> : f32
    #[op("arith.addf", traits(Commutative))]
    #[op(fold = |op, f| fold_binary(op.0, f, |rhs| rhs.is_zero() && rhs.is_negative(), Float::plus))]
    struct AddF(FloatBinary);

    /// Subtracts.
    ///
    ///     %r = arith.subf %a, %b : f64
    #[op("arith.subf", fold = |op, f| fold_binary(op.0, f, |rhs| rhs.is_zero() && !rhs.is_negative(), Float::minus))]
    struct SubF(FloatBinary);

    /// Multiplies.
    ///
    ///     %r = arith.mulf %a, %b : tensor<4x?xbf16>
    #[op("arith.mulf", traits(Commutative), fold = fold_multiply)]
    struct MulF(FloatBinary);

    /// Divides.
    ///
    ///     %r = arith.divf %a, %b : f32
    #[op("arith.divf", fold = |op, f| fold_binary(op.0, f, Float::is_one, Float::divided_by))]
    struct DivF(FloatBinary);

    /// The remainder, with the sign of the dividend, as C's `fmod`.
    ///
    ///     %r = arith.remf %a, %b : f32
    #[op("arith.remf", fold = |op, f| fold_binary(op.0, f, |_| false, Float::modulo))]
    struct RemF(FloatBinary);

    /// The greater of two; NaN if either is.
    ///
    ///     %r = arith.maximumf %a, %b : f32
    #[op("arith.maximumf", traits(Commutative), fold = |op, f| fold_extremum(op.0, f, Greater, true))]
    struct MaximumF(FloatBinary);

    /// The lesser of two; NaN if either is.
    ///
    ///     %r = arith.minimumf %a, %b : f32
    #[op("arith.minimumf", traits(Commutative), fold = |op, f| fold_extremum(op.0, f, Less, true))]
    struct MinimumF(FloatBinary);

    /// The greater of two; if one is NaN, the other.
    ///
    ///     %r = arith.maxnumf %a, %b : f32
    #[op("arith.maxnumf", traits(Commutative), fold = |op, f| fold_extremum(op.0, f, Greater, false))]
    struct MaxNumF(FloatBinary);

    /// The lesser of two; if one is NaN, the other.
    ///
    ///     %r = arith.minnumf %a, %b : f32
    #[op("arith.minnumf", traits(Commutative), fold = |op, f| fold_extremum(op.0, f, Less, false))]
    struct MinNumF(FloatBinary);

    /// Flips the sign.
    ///
    ///     %r = arith.negf %a : f32
    #[op("arith.negf", traits(Pure, Elementwise, Involution))]
    #[op(fold = |op, f| elementwise(f, [op.operand], op.result, |[a]: [Float; 1]| Some(a.negated())))]
    #[format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")]
    struct NegF<T: FloatLike> {
        operand: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }
}

/// `is_identity` tells a right operand that leaves the left one as it is.
fn fold_binary(
    op: FloatBinary,
    f: &Folder<'_>,
    is_identity: impl Fn(Float) -> bool,
    compute: impl Fn(Float, Float) -> Float,
) -> Option<Folded> {
    if f.constant_float(op.rhs).is_some_and(is_identity) {
        return Some(op.lhs.into());
    }
    elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]| Some(compute(a, b)))
}

fn fold_multiply(op: FloatBinary, f: &mut Folder<'_>) -> Option<Folded> {
    if op.fastmath.contains(FastMath::NNAN | FastMath::NSZ) && f.constant_float(op.rhs).is_some_and(Float::is_zero) {
        return Some(op.rhs.into());
    }
    fold_binary(op, f, Float::is_one, Float::times)
}

fn fold_extremum(op: FloatBinary, f: &Folder<'_>, wanted: Ordering, propagate_nan: bool) -> Option<Folded> {
    if op.lhs == op.rhs {
        return Some(op.rhs.into());
    }
    let always_loses = |rhs: Float| {
        if propagate_nan { rhs.is_infinite() && rhs.is_negative() == (wanted == Greater) } else { rhs.is_nan() }
    };
    fold_binary(op, f, always_loses, |a, b| a.extremum(b, wanted, propagate_nan))
}

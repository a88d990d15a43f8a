//! Combining the elements of a vector.

use terrace_ir::class::{AnyType, AnyVector, BoolAttr, DenseI64Array, I64Attr};
use terrace_ir::{Builder, Result, Type, Value, Verifier, ensure, ops};

use super::{
    CombiningKind, DIALECT, Dims, RankedVector, check_same_element, check_type, dims, vector_or_scalar, vector_type,
};
use crate::arith::{self, FastMath};

ops! {
    /// Combines all the elements of a vector of rank 0 or 1, and `acc` if there is one.
    ///
    ///     %r = vector.reduction <add>, %v, %acc fastmath<reassoc> : vector<16xf32> into f32
    #[op("vector.reduction", traits(Pure), verify = verify_reduction)]
    #[format("$combiner `,` $source (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($source) `into` type($result)")]
    struct Reduction<T: AnyType> {
        #[name("kind")]
        combiner: Prop<CombiningKind>,
        source: Operand<AnyVector>,
        acc: Option<Operand<T>>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        #[ty(Type::element(source))]
        result: Def<T>,
    }

    /// Combines the elements along some dimensions with `acc`.
    ///
    ///     %r = vector.multi_reduction <add>, %v, %acc [0, 2] : vector<4x8x16xf32> to vector<8xf32>
    #[op("vector.multi_reduction", traits(Pure), verify = verify_multi_reduction)]
    #[format("$combiner `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($result)")]
    struct MultiReduction<T: AnyType> {
        #[name("kind")]
        combiner: Prop<CombiningKind>,
        source: Operand<RankedVector>,
        acc: Operand<T>,
        reduction_dims: Prop<DenseI64Array>,
        result: Def<T>,
    }

    /// The running totals along one dimension, and the last of them.
    ///
    ///     %all, %last = vector.scan <add>, %v, %start {inclusive = true, reduction_dim = 1 : i64} : vector<4x8xf32>, vector<4xf32>
    #[op("vector.scan", traits(Pure), verify = verify_scan, names = |op, namer| {
        namer.set(op.totals, "dest");
        namer.set(op.last, "accumulated_value");
    })]
    #[format("$combiner `,` $source `,` $initial attr-dict `:` type($source) `,` type($initial)")]
    struct Scan<T: RankedVector, U: AnyVector> {
        #[name("kind")]
        combiner: Prop<CombiningKind>,
        source: Operand<T>,
        initial: Operand<U>,
        reduction_dim: Prop<I64Attr>,
        inclusive: Prop<BoolAttr>,
        totals: Def<T>,
        last: Def<U>,
    }
}

/// Combines `value` with `acc`, but keeps `acc` where `mask` is false.
pub fn combine(b: &mut Builder<'_>, kind: CombiningKind, value: Value, acc: Value, mask: Option<Value>) -> Value {
    let is_float = b.ty(value).element_or_self().is_float();
    let build = match kind {
        CombiningKind::Add if is_float => arith::addf,
        CombiningKind::Mul if is_float => arith::mulf,
        CombiningKind::Add => arith::addi,
        CombiningKind::Mul => arith::muli,
        CombiningKind::MinUI => arith::minui,
        CombiningKind::MinSI => arith::minsi,
        CombiningKind::MaxUI => arith::maxui,
        CombiningKind::MaxSI => arith::maxsi,
        CombiningKind::MinNumF => arith::minnumf,
        CombiningKind::MaxNumF => arith::maxnumf,
        CombiningKind::MinimumF => arith::minimumf,
        CombiningKind::MaximumF => arith::maximumf,
        CombiningKind::And => arith::andi,
        CombiningKind::Or => arith::ori,
        CombiningKind::Xor => arith::xori,
    };
    let combined = build(b, value, acc);
    mask.map_or(combined, |mask| arith::select(b, mask, combined, acc))
}

/// Whether [`combine`] applies to `ty`: arith has no signed or unsigned integers.
pub fn has_arithmetic(ty: Type) -> bool {
    ty.element_or_self().is_float() || ty.element_or_self().is_signless_int_or_index()
}

/// The dimensions of `ty` other than those at `reduced`.
fn remaining(ty: Type, reduced: &[i64]) -> Result<Dims> {
    let dims = dims(ty);
    for dim in reduced {
        ensure!((0..dims.len() as i64).contains(dim), "reduces dimension {dim} of a vector of rank {}", dims.len());
    }
    Ok((0..).zip(dims).filter(|(position, _)| !reduced.contains(position)).map(|(_, dim)| dim).collect())
}

fn verify_reduction(op: Reduction, v: &Verifier<'_>) -> Result {
    let ty = vector_type(v, op.source);
    ensure!(ty.rank() <= 1, "cannot reduce a vector of rank {}", ty.rank());
    op.combiner.check(ty.element)
}

fn verify_multi_reduction(op: MultiReduction, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.source);
    check_type(v, "a result", op.result, vector_or_scalar(&remaining(ty, op.reduction_dims)?, ty.element_or_self()))
}

fn verify_scan(op: Scan, v: &Verifier<'_>) -> Result {
    let rest = remaining(v.ty(op.source), &[op.reduction_dim])?;
    let fits = rest.iter().map(|dim| &dim.size).eq(vector_type(v, op.initial).shape);
    ensure!(fits, "needs an initial value in the shape of '{}' less the scanned dimension", v.ty(op.source));
    check_same_element(v, op.source, op.initial)?;
    op.combiner.check(vector_type(v, op.source).element)
}

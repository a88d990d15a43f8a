//! Changing the shape of a vector, or the type of its elements.

use terrace_ir::class::{AnyType, AnyVector, DenseI64Array};
use terrace_ir::{Builder, Result, Type, Value, Verifier, bail, ensure, ops, type_classes};

use super::{DIALECT, Dim, Dims, check_same_element, check_type, dims, fold, vector_of, vector_type};

type_classes! {
    pub Steps("a vector of indices, of rank 1") = |ty| ty.as_vector().is_some_and(|ty| ty.rank() == 1 && ty.element == Type::INDEX);
}

ops! {
    /// Repeats a scalar or a vector along new leading dimensions, and along those of size 1.
    ///
    ///     %r = vector.broadcast %v : vector<4x1xf32> to vector<2x4x8xf32>
    #[op("vector.broadcast", traits(Pure), verify = verify_broadcast, fold = fold::fold_broadcast)]
    #[format("$source attr-dict `:` type($source) `to` type($result)")]
    struct Broadcast {
        source: Operand<AnyType>,
        result: Def<AnyVector>,
    }

    /// The same elements, in the same order, in another shape.
    ///
    ///     %r = vector.shape_cast %v : vector<2x6xf32> to vector<3x4xf32>
    #[op("vector.shape_cast", traits(Pure), verify = verify_shape_cast, fold = fold::fold_shape_cast)]
    #[format("$source attr-dict `:` type($source) `to` type($result)")]
    struct ShapeCast {
        source: Operand<AnyVector>,
        result: Def<AnyVector>,
    }

    /// The bits of each row as elements of another type.
    ///
    ///     %r = vector.bitcast %v : vector<5x4xf32> to vector<5x8xi16>
    #[op("vector.bitcast", traits(Pure), verify = verify_bitcast, fold = fold::fold_bitcast)]
    #[format("$source attr-dict `:` type($source) `to` type($result)")]
    struct BitCast {
        source: Operand<AnyVector>,
        result: Def<AnyVector>,
    }

    /// Reorders dimensions: dimension `i` of the result is dimension `permutation[i]` of the source.
    ///
    ///     %r = vector.transpose %v, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
    #[op("vector.transpose", traits(Pure), verify = verify_transpose, fold = fold::fold_transpose)]
    #[format("$source `,` $permutation attr-dict `:` type($source) `to` type($result)")]
    struct Transpose {
        source: Operand<AnyVector>,
        permutation: Prop<DenseI64Array>,
        result: Def<AnyVector>,
    }

    /// The numbers from 0 up.
    ///
    ///     %r = vector.step : vector<[4]xindex>
    #[op("vector.step", traits(Pure))]
    #[format("attr-dict `:` type($result)")]
    struct Step {
        result: Def<Steps>,
    }

    /// What the machine multiplies each scalable size by.
    ///
    ///     %vscale = vector.vscale
    #[op("vector.vscale", traits(Pure))]
    #[format("attr-dict")]
    struct VScale {
        #[ssa("vscale")]
        result: Def<{ Type::INDEX }>,
    }
}

/// Whether `vector.broadcast` can make the vector `to` from a `from`.
pub fn is_broadcastable(from: Type, to: Type) -> bool {
    let Some(element) = to.as_vector().map(|to| to.element) else { return false };
    let (source, result) = (dims(from), dims(to));
    from.as_vector().map_or(from, |from| from.element) == element
        && source.len() <= result.len()
        && source.iter().rev().zip(result.iter().rev()).all(|(from, to)| from == to || *from == Dim::UNIT)
}

/// The type of `vector.transpose` on a `ty`.
pub fn transposed_type(ty: Type, permutation: &[i64]) -> Type {
    let dims = dims(ty);
    vector_of(&permutation.iter().map(|&from| dims[from as usize]).collect::<Dims>(), ty.element_or_self())
}

pub fn transposed(b: &mut Builder<'_>, source: Value, permutation: &[i64]) -> Value {
    let ty = transposed_type(b.ty(source), permutation);
    transpose(b, source, permutation, ty)
}

fn verify_broadcast(op: Broadcast, v: &Verifier<'_>) -> Result {
    let (from, to) = (v.ty(op.source), v.ty(op.result));
    ensure!(is_broadcastable(from, to), "cannot broadcast '{from}' to '{to}'");
    Ok(())
}

fn verify_shape_cast(op: ShapeCast, v: &Verifier<'_>) -> Result {
    check_same_element(v, op.source, op.result)?;
    let (from, to) = (v.ty(op.source), v.ty(op.result));
    let count = |ty| (Type::element_count(ty), dims(ty).iter().filter(|dim| dim.scalable).count());
    ensure!(count(from) == count(to), "has different numbers of elements in '{from}' and '{to}'");
    Ok(())
}

fn verify_bitcast(op: BitCast, v: &Verifier<'_>) -> Result {
    let (from, to) = (v.ty(op.source), v.ty(op.result));
    let rows = |value| -> Result<_> {
        let ty = vector_type(v, value);
        let Some(width) = ty.element.storage_width() else { bail!("cannot take the bits of '{}'", ty.element) };
        let (last, leading) = ty.shape.split_last().map_or((1, None), |(&last, leading)| (last, Some(leading)));
        Ok((leading, i128::from(last) * i128::from(width)))
    };
    let (source, result) = (rows(op.source)?, rows(op.result)?);
    ensure!(source.0 == result.0, "may change only the last size of '{from}', but gives '{to}'");
    ensure!(source.1 == result.1, "has rows of {} bits in '{from}', but of {} in '{to}'", source.1, result.1);
    Ok(())
}

fn verify_transpose(op: Transpose, v: &Verifier<'_>) -> Result {
    let (rank, mut sorted) = (vector_type(v, op.source).rank(), op.permutation.to_vec());
    sorted.sort_unstable();
    ensure!(
        sorted.into_iter().eq(0..rank as i64),
        "needs a permutation of {rank} dimensions, but has {:?}",
        op.permutation
    );
    let expected = transposed_type(v.ty(op.source), op.permutation);
    // Upstream does not compare which dimensions are scalable.
    if expected.shape() == v.ty(op.result).shape() {
        check_same_element(v, op.source, op.result)
    } else {
        check_type(v, "a result", op.result, expected)
    }
}

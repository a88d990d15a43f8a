//! Products of arrays, and the intrinsic functions that rearrange elements.

use terrace_dialects::arith::FastMath;
use terrace_fir::types::{self as fir, Integer};
use terrace_ir::{Result, Type, Value, Verifier, bail, ensure, ops};

use super::{DIALECT, may_agree};
use crate::types::{self, AnyArray, ArrayEntity, Entity, Expr, Factor, FortranValue, Integers, NumericArrayEntity};

ops! {
    #[format("$lhs $rhs attr-dict `:` functional-type(operands, results)")]
    struct OfFactors {
        lhs: Operand<Factor>,
        rhs: Operand<Factor>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<FortranValue>,
    }

    /// `DOT_PRODUCT`.
    ///
    ///     %r = hlfir.dot_product %a %b : (!hlfir.expr<?xf32>, !hlfir.expr<?xf32>) -> f32
    #[op("hlfir.dot_product", verify = verify_dot_product)]
    struct DotProduct(OfFactors);

    /// `MATMUL`.
    ///
    ///     %r = hlfir.matmul %a %b : (!hlfir.expr<2x3xf32>, !hlfir.expr<3xf32>) -> !hlfir.expr<2xf32>
    #[op("hlfir.matmul", verify = verify_matmul)]
    struct Matmul(OfFactors);

    /// `MATMUL(TRANSPOSE(lhs), rhs)`.
    ///
    ///     %r = hlfir.matmul_transpose %a %b : (!hlfir.expr<3x2xf32>, !hlfir.expr<3xf32>) -> !hlfir.expr<2xf32>
    #[op("hlfir.matmul_transpose", verify = verify_matmul_transpose)]
    struct MatmulTranspose(OfFactors);

    /// `TRANSPOSE`.
    ///
    ///     %r = hlfir.transpose %a : (!hlfir.expr<2x3xf32>) -> !hlfir.expr<3x2xf32>
    #[op("hlfir.transpose", verify = verify_transpose)]
    #[format("$array attr-dict `:` functional-type(operands, results)")]
    struct Transpose {
        array: Operand<AnyArray>,
        result: Def<Expr>,
    }

    /// `CSHIFT`.
    ///
    ///     %r = hlfir.cshift %a %n dim %d : (!hlfir.expr<2x3xf32>, i32, i32) -> !hlfir.expr<2x3xf32>
    #[op("hlfir.cshift", verify = |op, v| check_shift(op.array, op.shift, op.result, v))]
    #[format("$array $shift (`dim` $dim^)? attr-dict `:` functional-type(operands, results)")]
    struct CShift {
        array: Operand<AnyArray>,
        shift: Operand<Integers>,
        dim: Option<Operand<Integer>>,
        result: Def<Expr>,
    }

    /// `EOSHIFT`.
    ///
    ///     %r = hlfir.eoshift %a %n boundary %x : (!hlfir.expr<?xf32>, i32, f32) -> !hlfir.expr<?xf32>
    #[op("hlfir.eoshift", verify = verify_eoshift)]
    #[format("$array $shift (`boundary` $boundary^)? (`dim` $dim^)? attr-dict `:` functional-type(operands, results)")]
    struct EOShift {
        array: Operand<AnyArray>,
        shift: Operand<Integers>,
        boundary: Option<Operand<Entity>>,
        dim: Option<Operand<Integer>>,
        result: Def<Expr>,
    }

    /// `RESHAPE`.
    ///
    ///     %r = hlfir.reshape %a %extents : (!hlfir.expr<6xf32>, !hlfir.expr<2xi32>) -> !hlfir.expr<?x?xf32>
    #[op("hlfir.reshape", verify = verify_reshape)]
    #[format("$array $shape (`pad` $pad^)? (`order` $order^)? attr-dict `:` functional-type(operands, results)")]
    struct Reshape {
        array: Operand<ArrayEntity>,
        shape: Operand<NumericArrayEntity>,
        pad: Option<Operand<ArrayEntity>>,
        order: Option<Operand<NumericArrayEntity>>,
        result: Def<Expr>,
    }
}

fn verify_dot_product(op: OfFactors, v: &Verifier<'_>) -> Result {
    ensure!([op.lhs, op.rhs].iter().all(|&factor| types::shape(v.ty(factor)).len() == 1), "takes arrays of rank 1");
    ensure!(types::is_trivial(v.ty(op.result)), "must give a scalar");
    Ok(())
}

/// As upstream's, these verifiers compare no extents. The lowering does, or else the running program.
fn verify_matmul(op: OfFactors, v: &Verifier<'_>) -> Result {
    verify_ranks(&op, v)?;
    let [lhs, rhs] = [op.lhs, op.rhs].map(|factor| types::is_logical(types::element(v.ty(factor))));
    ensure!(lhs == rhs, "cannot multiply logicals with numbers");
    Ok(())
}

fn verify_matmul_transpose(op: OfFactors, v: &Verifier<'_>) -> Result {
    ensure!(types::shape(v.ty(op.lhs)).len() == 2, "can transpose only a matrix");
    verify_ranks(&op, v)
}

fn verify_ranks(op: &OfFactors, v: &Verifier<'_>) -> Result {
    let ranks = [op.lhs, op.rhs].map(|factor| types::shape(v.ty(factor)).len());
    ensure!(matches!(ranks, [2, 1 | 2] | [1, 2]), "takes two matrices, or a matrix and a vector");
    ensure!(v.ty(op.result).is(&types::EXPR), "must give an expression");
    Ok(())
}

fn verify_transpose(op: Transpose, v: &Verifier<'_>) -> Result {
    let [[_, _], [_, _]] = [op.array, op.result].map(|array| types::shape(v.ty(array))) else {
        bail!("takes and gives a matrix")
    };
    Ok(())
}

/// Whether two entities have elements of one type. The lengths of strings need not be known.
fn have_like_elements(x: Type, y: Type) -> bool {
    let [x, y] = [x, y].map(types::element);
    x == y || fir::as_char(x).zip(fir::as_char(y)).is_some_and(|(x, y)| x.kind == y.kind)
}

fn check_shift(array: Value, shift: Value, result: Value, v: &Verifier<'_>) -> Result {
    ensure!(have_like_elements(v.ty(array), v.ty(result)), "cannot change the type of the elements");
    let (shape, given) = (types::shape(v.ty(array)), types::shape(v.ty(result)));
    ensure!(shape.len() == given.len(), "cannot change the rank");
    ensure!(shape.iter().zip(given).all(|(&x, &y)| may_agree(x, y)), "cannot change the extents");
    check_one_for_each_row(array, shift, "shift", v)
}

fn check_one_for_each_row(array: Value, operand: Value, what: &str, v: &Verifier<'_>) -> Result {
    let [rank, own] = [array, operand].map(|value| types::shape(v.ty(value)).len());
    ensure!(own == 0 || own + 1 == rank, "its {what} must be a scalar, or have one dimension fewer than its array");
    Ok(())
}

fn verify_eoshift(op: EOShift, v: &Verifier<'_>) -> Result {
    check_shift(op.array, op.shift, op.result, v)?;
    let Some(boundary) = op.boundary else { return Ok(()) };
    ensure!(have_like_elements(v.ty(op.array), v.ty(boundary)), "its boundary must have its array's type");
    check_one_for_each_row(op.array, boundary, "boundary", v)
}

fn verify_reshape(op: Reshape, v: &Verifier<'_>) -> Result {
    let (array, result) = (v.ty(op.array), v.ty(op.result));
    ensure!(have_like_elements(array, result), "cannot change the type of the elements");
    ensure!(types::is_polymorphic(array) == types::is_polymorphic(result), "must be polymorphic if its array is");
    for list in [op.shape].into_iter().chain(op.order).map(|list| v.ty(list)) {
        ensure!(
            types::shape(list).len() == 1 && fir::is_integer(types::element(list)),
            "its shape and its order must be vectors of integers"
        );
    }
    let rank = types::shape(result).len() as i64;
    ensure!(types::shape(v.ty(op.shape)) == [rank], "needs a shape of {rank} extents");
    ensure!(op.pad.is_none_or(|pad| have_like_elements(array, v.ty(pad))), "its padding must have its array's type");
    Ok(())
}

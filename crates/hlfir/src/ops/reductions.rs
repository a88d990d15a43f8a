//! The intrinsic functions that reduce an array, whole or along the dimension `dim`, which counts from 1.

use terrace_dialects::arith::FastMath;
use terrace_fir::types::{self as fir, Integer, Logical};
use terrace_ir::{Result, Type, Value, Verifier, ensure, ops};

use super::DIALECT;
use crate::types::{self, AnyArray, FortranValue, LogicalArray, Mask};

ops! {
    #[format("$array (`dim` $dim^)? attr-dict `:` functional-type(operands, results)")]
    struct OfTruths {
        array: Operand<LogicalArray>,
        dim: Option<Operand<Integer>>,
        result: Def<FortranValue>,
    }

    /// `ALL`.
    ///
    ///     %r = hlfir.all %mask : (!hlfir.expr<?x!fir.logical<4>>) -> !fir.logical<4>
    #[op("hlfir.all", verify = verify_logical)]
    struct All(OfTruths);

    /// `ANY`.
    ///
    ///     %r = hlfir.any %mask : (!hlfir.expr<?x!fir.logical<4>>) -> !fir.logical<4>
    #[op("hlfir.any", verify = verify_logical)]
    struct Any(OfTruths);

    /// `COUNT`.
    ///
    ///     %r = hlfir.count %mask dim %d : (!hlfir.expr<?x?x!fir.logical<4>>, i32) -> !hlfir.expr<?xi32>
    #[op("hlfir.count", verify = verify_count)]
    struct Count(OfTruths);

    #[format("$array (`dim` $dim^)? (`mask` $mask^)? attr-dict `:` functional-type(operands, results)")]
    struct OfValues {
        array: Operand<AnyArray>,
        dim: Option<Operand<Integer>>,
        mask: Option<Operand<Mask>>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<FortranValue>,
    }

    /// `SUM`.
    ///
    ///     %r = hlfir.sum %a mask %m : (!hlfir.expr<?xf32>, !hlfir.expr<?x!fir.logical<4>>) -> f32
    #[op("hlfir.sum", verify = verify_arithmetic)]
    struct Sum(OfValues);

    /// `PRODUCT`.
    ///
    ///     %r = hlfir.product %a : (!hlfir.expr<?xf32>) -> f32
    #[op("hlfir.product", verify = verify_arithmetic)]
    struct Product(OfValues);

    /// `MAXVAL`.
    ///
    ///     %r = hlfir.maxval %a dim %d : (!hlfir.expr<?x?xf32>, i32) -> !hlfir.expr<?xf32>
    #[op("hlfir.maxval", verify = verify_extreme)]
    struct Maxval(OfValues);

    /// `MINVAL`.
    ///
    ///     %r = hlfir.minval %a : (!hlfir.expr<?xf32>) -> f32
    #[op("hlfir.minval", verify = verify_extreme)]
    struct Minval(OfValues);

    #[op(verify = verify_location)]
    #[format(
        "$array (`dim` $dim^)? (`mask` $mask^)? (`back` $back^)? attr-dict `:` functional-type(operands, results)"
    )]
    struct OfPlaces {
        array: Operand<AnyArray>,
        dim: Option<Operand<Integer>>,
        mask: Option<Operand<Mask>>,
        back: Option<Operand<Logical>>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<FortranValue>,
    }

    /// `MAXLOC`.
    ///
    ///     %r = hlfir.maxloc %a : (!hlfir.expr<?x?xf32>) -> !hlfir.expr<2xi32>
    #[op("hlfir.maxloc")]
    struct Maxloc(OfPlaces);

    /// `MINLOC`.
    ///
    ///     %r = hlfir.minloc %a dim %d back %b : (!hlfir.expr<?xf32>, i32, i1) -> i32
    #[op("hlfir.minloc")]
    struct Minloc(OfPlaces);
}

/// Checks that `result` is a scalar for which `suits` holds, or else has the dimensions of `array` but `dim`.
fn check_result(array: Type, dim: Option<Value>, result: Type, scalar: &str, suits: fn(Type) -> bool) -> Result {
    let rank = types::shape(array).len();
    if suits(result) {
        return Ok(());
    }
    ensure!(dim.is_some() && rank > 1, "must give {scalar}");
    ensure!(
        result.is(&types::EXPR) && types::shape(result).len() == rank - 1,
        "must give an array of rank {}",
        rank - 1
    );
    Ok(())
}

fn check_mask(array: Value, mask: Option<Value>, v: &Verifier<'_>) -> Result {
    let rank = mask.map_or(0, |mask| types::shape(v.ty(mask)).len());
    ensure!(rank == 0 || rank == types::shape(v.ty(array)).len(), "has a mask of another rank than its array");
    Ok(())
}

fn verify_logical(op: OfTruths, v: &Verifier<'_>) -> Result {
    check_result(v.ty(op.array), op.dim, v.ty(op.result), "a logical", types::is_logical)
}

fn verify_count(op: OfTruths, v: &Verifier<'_>) -> Result {
    check_result(v.ty(op.array), op.dim, v.ty(op.result), "a number", types::is_numeric)
}

fn verify_arithmetic(op: OfValues, v: &Verifier<'_>) -> Result {
    ensure!(types::is_numeric(types::element(v.ty(op.array))), "takes an array of numbers");
    check_mask(op.array, op.mask, v)?;
    check_result(v.ty(op.array), op.dim, v.ty(op.result), "a number", types::is_numeric)
}

fn verify_extreme(op: OfValues, v: &Verifier<'_>) -> Result {
    check_mask(op.array, op.mask, v)?;
    let (array, result) = (v.ty(op.array), v.ty(op.result));
    if !types::is_string(result) {
        return check_result(array, op.dim, result, "a number", types::is_numeric);
    }
    let rank = if op.dim.is_some() { types::shape(array).len().saturating_sub(1) } else { 0 };
    ensure!(types::shape(result).len() == rank, "must give strings of rank {rank}");
    Ok(())
}

fn verify_location(op: OfPlaces, v: &Verifier<'_>) -> Result {
    check_mask(op.array, op.mask, v)?;
    let (rank, result) = (types::shape(v.ty(op.array)).len(), v.ty(op.result));
    if op.dim.is_some() && rank == 1 {
        ensure!(fir::is_integer(result), "must give an integer");
        return Ok(());
    }
    let wanted = if op.dim.is_some() { rank.saturating_sub(1) } else { 1 };
    ensure!(
        result.is(&types::EXPR) && types::shape(result).len() == wanted && fir::is_integer(types::element(result)),
        "must give an array of integers of rank {wanted}"
    );
    Ok(())
}

//! Integer arithmetic, shifts and bitwise ops.

mod fold;

use terrace_ir::class::{BoolLike, IntLike, bool_like};
use terrace_ir::{Namer, ops};

use super::{DIALECT, Overflow};

ops! {
    #[op(traits(Elementwise))]
    #[format("$lhs `,` $rhs attr-dict `:` type($result)")]
    struct IntBinary<T: IntLike> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure, Elementwise))]
    #[format("$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)")]
    struct WrappingBinary<T: IntLike> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[name("overflowFlags")]
        #[default(Overflow::NONE)]
        overflow: Prop<Overflow>,
        result: Def<T>,
    }

    #[op(traits(Elementwise))]
    #[format("$lhs `,` $rhs (`exact` $exact^)? attr-dict `:` type($result)")]
    struct ExactBinary<T: IntLike> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        /// The result is poison if any bits are lost.
        #[name("isExact")]
        exact: Flag,
        result: Def<T>,
    }

    #[op(traits(Pure, Elementwise, Commutative))]
    #[format("$lhs `,` $rhs attr-dict `:` type($lhs)")]
    struct WideProduct<T: IntLike> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[ssa("low")]
        low: Def<T>,
        #[ssa("high")]
        high: Def<T>,
    }

    /// Adds, wrapping around.
    ///
    ///     %r = arith.addi %a, %b overflow<nsw, nuw> : i32
    #[op("arith.addi", traits(Commutative), fold = fold::add)]
    struct AddI(WrappingBinary);

    /// Subtracts, wrapping around.
    ///
    ///     %r = arith.subi %a, %b : i32
    #[op("arith.subi", fold = fold::subtract)]
    struct SubI(WrappingBinary);

    /// Multiplies, wrapping around.
    ///
    ///     %r = arith.muli %a, %b : vector<4xi32>
    #[op("arith.muli", traits(Commutative), fold = fold::multiply, names = name_vscale_multiple)]
    struct MulI(WrappingBinary);

    /// Shifts left. An amount of the width or more gives poison.
    ///
    ///     %r = arith.shli %a, %b : i8
    #[op("arith.shli", fold = fold::shift_left)]
    struct ShLI(WrappingBinary);

    /// Shifts right, bringing in copies of the sign.
    ///
    ///     %r = arith.shrsi %a, %b : i8
    #[op("arith.shrsi", traits(Pure), fold = |op, f| fold::shift_right(op.0, f, true))]
    struct ShRSI(ExactBinary);

    /// Shifts right, bringing in zeros.
    ///
    ///     %r = arith.shrui %a, %b exact : i8
    #[op("arith.shrui", traits(Pure), fold = |op, f| fold::shift_right(op.0, f, false))]
    struct ShRUI(ExactBinary);

    /// Divides signed integers, rounding toward zero.
    ///
    ///     %r = arith.divsi %a, %b : i32
    #[op("arith.divsi", traits(NoEffect), fold = |op, f| fold::divide(op.0, f, true))]
    struct DivSI(ExactBinary);

    /// Divides unsigned integers.
    ///
    ///     %r = arith.divui %a, %b : i32
    #[op("arith.divui", traits(NoEffect), fold = |op, f| fold::divide(op.0, f, false))]
    struct DivUI(ExactBinary);

    /// Divides signed integers, rounding up.
    ///
    ///     %r = arith.ceildivsi %a, %b : i32
    #[op("arith.ceildivsi", traits(NoEffect), fold = |op, f| fold::rounded_division(op.0, f, |a, b| a.ceil_div(b, true)))]
    struct CeilDivSI(IntBinary);

    /// Divides unsigned integers, rounding up.
    ///
    ///     %r = arith.ceildivui %a, %b : i32
    #[op("arith.ceildivui", traits(NoEffect), fold = |op, f| fold::rounded_division(op.0, f, |a, b| a.ceil_div(b, false)))]
    struct CeilDivUI(IntBinary);

    /// Divides signed integers, rounding down.
    ///
    ///     %r = arith.floordivsi %a, %b : i32
    #[op("arith.floordivsi", traits(Pure), fold = |op, f| fold::rounded_division(op.0, f, terrace_ir::Int::floor_div))]
    struct FloorDivSI(IntBinary);

    /// The remainder of signed division, with the sign of the dividend.
    ///
    ///     %r = arith.remsi %a, %b : i32
    #[op("arith.remsi", traits(Pure), fold = |op, f| fold::remainder(op.0, f, true))]
    struct RemSI(IntBinary);

    /// The remainder of unsigned division.
    ///
    ///     %r = arith.remui %a, %b : index
    #[op("arith.remui", traits(Pure), fold = |op, f| fold::remainder(op.0, f, false))]
    struct RemUI(IntBinary);

    /// Bitwise and.
    ///
    ///     %r = arith.andi %a, %b : i64
    #[op("arith.andi", traits(Pure, Commutative, Idempotent), fold = fold::and)]
    struct AndI(IntBinary);

    /// Bitwise or.
    ///
    ///     %r = arith.ori %a, %b : i64
    #[op("arith.ori", traits(Pure, Commutative, Idempotent), fold = fold::or)]
    struct OrI(IntBinary);

    /// Bitwise exclusive or.
    ///
    ///     %r = arith.xori %a, %b : i64
    #[op("arith.xori", traits(Pure, Commutative), fold = fold::xor)]
    struct XOrI(IntBinary);

    /// The greater of two signed integers.
    ///
    ///     %r = arith.maxsi %a, %b : i32
    #[op("arith.maxsi", traits(Pure, Commutative), fold = |op, f| fold::extremum(op.0, f, true, true))]
    struct MaxSI(IntBinary);

    /// The greater of two unsigned integers.
    ///
    ///     %r = arith.maxui %a, %b : i32
    #[op("arith.maxui", traits(Pure, Commutative), fold = |op, f| fold::extremum(op.0, f, true, false))]
    struct MaxUI(IntBinary);

    /// The lesser of two signed integers.
    ///
    ///     %r = arith.minsi %a, %b : i32
    #[op("arith.minsi", traits(Pure, Commutative), fold = |op, f| fold::extremum(op.0, f, false, true))]
    struct MinSI(IntBinary);

    /// The lesser of two unsigned integers.
    ///
    ///     %r = arith.minui %a, %b : i32
    #[op("arith.minui", traits(Pure, Commutative), fold = |op, f| fold::extremum(op.0, f, false, false))]
    struct MinUI(IntBinary);

    /// Both halves of a signed product.
    ///
    ///     %low, %high = arith.mulsi_extended %a, %b : i32
    #[op("arith.mulsi_extended", fold = |op, f| fold::wide_product(op.0, f, true))]
    struct MulSIExtended(WideProduct);

    /// Both halves of an unsigned product.
    ///
    ///     %low, %high = arith.mului_extended %a, %b : i32
    #[op("arith.mului_extended", fold = |op, f| fold::wide_product(op.0, f, false))]
    struct MulUIExtended(WideProduct);

    /// An unsigned sum and its carry.
    ///
    ///     %sum, %carry = arith.addui_extended %a, %b : i64, i1
    #[op("arith.addui_extended", traits(Pure, Elementwise, Commutative), fold = fold::add_with_carry)]
    #[format("$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)")]
    struct AddUIExtended<T: IntLike> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[ssa("sum")]
        sum: Def<T>,
        #[ssa("overflow")]
        #[ty(bool_like(lhs))]
        overflow: Def<BoolLike>,
    }
}

/// `%c4_vscale`, for a constant times `vector.vscale`.
fn name_vscale_multiple(op: MulI, namer: &mut Namer<'_>) {
    let ir = namer.ir;
    for (factor, other) in [(op.lhs, op.rhs), (op.rhs, op.lhs)] {
        if ir.def_op(other).is_some_and(|other| ir.kind(other).name == "vector.vscale")
            && let Some(factor) = ir.constant_i64(factor)
        {
            namer.set(op.result, format_args!("c{factor}_vscale"));
        }
    }
}

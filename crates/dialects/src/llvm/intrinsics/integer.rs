//! Intrinsics on integers.

use terrace_ir::class::{BoolAttr, SignlessInt};
use terrace_ir::{Attr, AttrSyntax, Type, attr_classes, ops};

use crate::llvm::{AnyLlvm, DIALECT, Ints};

attr_classes! {
    pub Probability("a 64-bit float") -> Attr {
        read: |attr| attr.as_float().filter(|_| attr.ty() == Some(Type::F64)).map(|_| attr),
        make: |attr| attr,
        syntax: AttrSyntax::untyped(|p| p.attr_of_type(Type::F64)),
    }
}

ops! {
    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct IntUnary<T: Ints> {
        operand: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct IntPair<T: Ints> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct FunnelShift<T: Ints> {
        high: Operand<T>,
        low: Operand<T>,
        amount: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure))]
    struct CountZeros<T: Ints> {
        operand: Operand<T>,
        is_zero_poison: Prop<BoolAttr>,
        result: Def<T>,
    }

    #[op(traits(Pure))]
    struct WithOverflow<T: Ints> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        /// A struct of the wrapped result and whether it wrapped.
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct ThreeWay<T: Ints> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<Ints>,
    }

    /// Counts the set bits.
    ///
    ///     %r = llvm.intr.ctpop(%a) : (i32) -> i32
    #[op("llvm.intr.ctpop")]
    struct CtPop(IntUnary);

    /// Reverses the bits.
    ///
    ///     %r = llvm.intr.bitreverse(%a) : (i32) -> i32
    #[op("llvm.intr.bitreverse")]
    struct BitReverse(IntUnary);

    /// Reverses the bytes.
    ///
    ///     %r = llvm.intr.bswap(%a) : (i32) -> i32
    #[op("llvm.intr.bswap")]
    struct ByteSwap(IntUnary);

    /// The larger of two signed integers.
    ///
    ///     %r = llvm.intr.smax(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.smax")]
    struct SMax(IntPair);

    /// The smaller of two signed integers.
    ///
    ///     %r = llvm.intr.smin(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.smin")]
    struct SMin(IntPair);

    /// The larger of two unsigned integers.
    ///
    ///     %r = llvm.intr.umax(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.umax")]
    struct UMax(IntPair);

    /// The smaller of two unsigned integers.
    ///
    ///     %r = llvm.intr.umin(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.umin")]
    struct UMin(IntPair);

    /// Adds signed integers, stopping at the end of the range.
    ///
    ///     %r = llvm.intr.sadd.sat(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.sadd.sat")]
    struct SAddSat(IntPair);

    /// Adds unsigned integers, stopping at the end of the range.
    ///
    ///     %r = llvm.intr.uadd.sat(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.uadd.sat")]
    struct UAddSat(IntPair);

    /// Subtracts signed integers, stopping at the end of the range.
    ///
    ///     %r = llvm.intr.ssub.sat(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.ssub.sat")]
    struct SSubSat(IntPair);

    /// Subtracts unsigned integers, stopping at the end of the range.
    ///
    ///     %r = llvm.intr.usub.sat(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.usub.sat")]
    struct USubSat(IntPair);

    /// Shifts signed integers, stopping at the end of the range.
    ///
    ///     %r = llvm.intr.sshl.sat(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.sshl.sat")]
    struct SShlSat(IntPair);

    /// Shifts unsigned integers, stopping at the end of the range.
    ///
    ///     %r = llvm.intr.ushl.sat(%a, %b) : (i32, i32) -> i32
    #[op("llvm.intr.ushl.sat")]
    struct UShlSat(IntPair);

    /// Shifts two joined integers left, and gives the high half.
    ///
    ///     %r = llvm.intr.fshl(%a, %b, %c) : (i32, i32, i32) -> i32
    #[op("llvm.intr.fshl")]
    struct FShl(FunnelShift);

    /// Shifts two joined integers right, and gives the low half.
    ///
    ///     %r = llvm.intr.fshr(%a, %b, %c) : (i32, i32, i32) -> i32
    #[op("llvm.intr.fshr")]
    struct FShr(FunnelShift);

    /// Adds signed integers, and says whether that wrapped.
    ///
    ///     %r = "llvm.intr.sadd.with.overflow"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
    #[op("llvm.intr.sadd.with.overflow")]
    struct SAddWithOverflow(WithOverflow);

    /// Adds unsigned integers, and says whether that wrapped.
    ///
    ///     %r = "llvm.intr.uadd.with.overflow"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
    #[op("llvm.intr.uadd.with.overflow")]
    struct UAddWithOverflow(WithOverflow);

    /// Subtracts signed integers, and says whether that wrapped.
    ///
    ///     %r = "llvm.intr.ssub.with.overflow"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
    #[op("llvm.intr.ssub.with.overflow")]
    struct SSubWithOverflow(WithOverflow);

    /// Subtracts unsigned integers, and says whether that wrapped.
    ///
    ///     %r = "llvm.intr.usub.with.overflow"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
    #[op("llvm.intr.usub.with.overflow")]
    struct USubWithOverflow(WithOverflow);

    /// Multiplies signed integers, and says whether that wrapped.
    ///
    ///     %r = "llvm.intr.smul.with.overflow"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
    #[op("llvm.intr.smul.with.overflow")]
    struct SMulWithOverflow(WithOverflow);

    /// Multiplies unsigned integers, and says whether that wrapped.
    ///
    ///     %r = "llvm.intr.umul.with.overflow"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
    #[op("llvm.intr.umul.with.overflow")]
    struct UMulWithOverflow(WithOverflow);

    /// -1, 0 or 1 as two signed integers compare.
    ///
    ///     %r = llvm.intr.scmp(%a, %b) : (i32, i32) -> i8
    #[op("llvm.intr.scmp")]
    struct SCmp(ThreeWay);

    /// -1, 0 or 1 as two unsigned integers compare.
    ///
    ///     %r = llvm.intr.ucmp(%a, %b) : (i32, i32) -> i8
    #[op("llvm.intr.ucmp")]
    struct UCmp(ThreeWay);

    /// Counts the leading zero bits.
    ///
    ///     %r = "llvm.intr.ctlz"(%a) <{is_zero_poison = false}> : (i32) -> i32
    #[op("llvm.intr.ctlz")]
    struct Ctlz(CountZeros);

    /// Counts the trailing zero bits.
    ///
    ///     %r = "llvm.intr.cttz"(%a) <{is_zero_poison = false}> : (i32) -> i32
    #[op("llvm.intr.cttz")]
    struct Cttz(CountZeros);

    /// The absolute value.
    ///
    ///     %r = "llvm.intr.abs"(%a) <{is_int_min_poison = false}> : (i32) -> i32
    #[op("llvm.intr.abs", traits(Pure))]
    struct Abs<T: Ints> {
        operand: Operand<T>,
        is_int_min_poison: Prop<BoolAttr>,
        result: Def<T>,
    }

    /// Gives `value`, which is probably `expected`.
    ///
    ///     %r = llvm.intr.expect %a, %b : i1
    #[op("llvm.intr.expect", traits(Pure))]
    #[format("$value `,` $expected attr-dict `:` type($value)")]
    struct Expect<T: SignlessInt> {
        value: Operand<T>,
        expected: Operand<T>,
        result: Def<T>,
    }

    /// Gives `value`, which is `expected` with the given probability.
    ///
    ///     %r = llvm.intr.expect.with.probability %a, %b, 0.75 : i1
    #[op("llvm.intr.expect.with.probability", traits(Pure))]
    #[format("$value `,` $expected `,` $prob attr-dict `:` type($value)")]
    struct ExpectWithProbability<T: SignlessInt> {
        value: Operand<T>,
        expected: Operand<T>,
        prob: Prop<Probability>,
        result: Def<T>,
    }
}

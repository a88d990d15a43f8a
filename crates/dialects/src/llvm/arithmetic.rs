//! Arithmetic, comparisons and selection.

use terrace_ir::class::bool_like;
use terrace_ir::{Attr, Directive, Folded, Folder, Int, Value, emit, ops};

use super::{
    Alloca, AnyLlvm, Bools, DIALECT, FastMath, FloatPredicate, Floats, IntPredicate, Ints, IntsOrPointers, Overflow,
    Zero,
};

ops! {
    #[op(traits(Pure))]
    #[format("$lhs `,` $rhs attr-dict `:` type($result)")]
    struct IntBinary<T: Ints> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(Pure))]
    #[format("$lhs `,` $rhs (`overflow` `<` $overflow^ `>`)? attr-dict `:` type($result)")]
    struct WrappingBinary<T: Ints> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[name("overflowFlags")]
        #[default(Overflow::NONE)]
        overflow: Prop<Overflow>,
        result: Def<T>,
    }

    #[op(traits(NoEffect))]
    #[format("(`exact` $exact^)? $lhs `,` $rhs attr-dict `:` type($result)")]
    struct ExactBinary<T: Ints> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        /// The result is poison if any bits are lost.
        #[name("isExact")]
        exact: Flag,
        result: Def<T>,
    }

    #[op(traits(Pure))]
    #[format("$lhs `,` $rhs attr-dict `:` type($result)")]
    struct FloatBinary<T: Floats> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    /// Adds, wrapping around.
    ///
    ///     %r = llvm.add %a, %b overflow<nsw> : i32
    #[op("llvm.add", traits(Commutative))]
    struct Add(WrappingBinary);

    /// Subtracts, wrapping around.
    ///
    ///     %r = llvm.sub %a, %b : i32
    #[op("llvm.sub")]
    struct Sub(WrappingBinary);

    /// Multiplies, wrapping around.
    ///
    ///     %r = llvm.mul %a, %b : i32
    #[op("llvm.mul", traits(Commutative))]
    struct Mul(WrappingBinary);

    /// Shifts left.
    ///
    ///     %r = llvm.shl %a, %b : i32
    #[op("llvm.shl", fold = fold_shl)]
    struct Shl(WrappingBinary);

    /// Divides unsigned integers.
    ///
    ///     %r = llvm.udiv %a, %b : i32
    #[op("llvm.udiv")]
    struct UDiv(ExactBinary);

    /// Divides signed integers, rounding toward zero.
    ///
    ///     %r = llvm.sdiv exact %a, %b : i32
    #[op("llvm.sdiv")]
    struct SDiv(ExactBinary);

    /// Shifts right, filling with zeros.
    ///
    ///     %r = llvm.lshr %a, %b : i32
    #[op("llvm.lshr", traits(Speculatable))]
    struct LShr(ExactBinary);

    /// Shifts right, filling with the sign.
    ///
    ///     %r = llvm.ashr %a, %b : i32
    #[op("llvm.ashr", traits(Speculatable))]
    struct AShr(ExactBinary);

    /// The remainder of unsigned division.
    ///
    ///     %r = llvm.urem %a, %b : i32
    #[op("llvm.urem")]
    struct URem(IntBinary);

    /// The remainder of signed division, with the sign of the dividend.
    ///
    ///     %r = llvm.srem %a, %b : i32
    #[op("llvm.srem")]
    struct SRem(IntBinary);

    /// Bitwise and.
    ///
    ///     %r = llvm.and %a, %b : i32
    #[op("llvm.and")]
    struct And(IntBinary);

    /// Bitwise exclusive or.
    ///
    ///     %r = llvm.xor %a, %b : i32
    #[op("llvm.xor")]
    struct XOr(IntBinary);

    /// Adds floats.
    ///
    ///     %r = llvm.fadd %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f32
    #[op("llvm.fadd")]
    struct FAdd(FloatBinary);

    /// Subtracts floats.
    ///
    ///     %r = llvm.fsub %a, %b : f32
    #[op("llvm.fsub")]
    struct FSub(FloatBinary);

    /// Multiplies floats.
    ///
    ///     %r = llvm.fmul %a, %b : f32
    #[op("llvm.fmul")]
    struct FMul(FloatBinary);

    /// Divides floats.
    ///
    ///     %r = llvm.fdiv %a, %b : f32
    #[op("llvm.fdiv")]
    struct FDiv(FloatBinary);

    /// The remainder of float division, as C's `fmod`.
    ///
    ///     %r = llvm.frem %a, %b : f32
    #[op("llvm.frem")]
    struct FRem(FloatBinary);

    /// Bitwise or.
    ///
    ///     %r = llvm.or disjoint %a, %b : i32
    #[op("llvm.or", traits(Pure), fold = fold_or)]
    #[format("(`disjoint` $disjoint^)? $lhs `,` $rhs attr-dict `:` type($result)")]
    struct Or<T: Ints> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        /// The result is poison if a bit is set in both.
        #[name("isDisjoint")]
        disjoint: Flag,
        result: Def<T>,
    }

    /// Flips the sign of a float.
    ///
    ///     %r = llvm.fneg %a : f32
    #[op("llvm.fneg", traits(Pure))]
    #[format("$operand attr-dict `:` type($result)")]
    struct FNeg<T: Floats> {
        operand: Operand<T>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    /// Compares integers or pointers.
    ///
    ///     %r = llvm.icmp "slt" %a, %b : i32
    #[op("llvm.icmp", traits(Pure), fold = fold_icmp)]
    #[format("custom<IntPredicate>($predicate) $lhs `,` $rhs attr-dict `:` type($lhs)")]
    struct ICmp<T: IntsOrPointers> {
        predicate: Prop<IntPredicate>,
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[ty(bool_like(lhs))]
        result: Def<Bools>,
    }

    /// Compares floats.
    ///
    ///     %r = llvm.fcmp "olt" %a, %b : vector<4xf32>
    #[op("llvm.fcmp", traits(Pure))]
    #[format("custom<FloatPredicate>($predicate) $lhs `,` $rhs attr-dict `:` type($lhs)")]
    struct FCmp<T: Floats> {
        predicate: Prop<FloatPredicate>,
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        #[ty(bool_like(lhs))]
        result: Def<Bools>,
    }

    /// Picks `on_true` where `condition` holds, otherwise `on_false`.
    ///
    ///     %r = llvm.select %c, %a, %b : i1, i32
    #[op("llvm.select", traits(Pure))]
    #[format("$condition `,` $on_true `,` $on_false attr-dict `:` type($condition) `,` type($result)")]
    struct Select<T: AnyLlvm> {
        condition: Operand<Bools>,
        on_true: Operand<T>,
        on_false: Operand<T>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    /// Its operand, or some fixed value if that is undefined or poison.
    ///
    ///     %r = llvm.freeze %a : i32
    #[op("llvm.freeze", traits(Pure))]
    #[format("$operand attr-dict `:` type($operand)")]
    struct Freeze<T: AnyLlvm> {
        operand: Operand<T>,
        result: Def<T>,
    }
}

macro_rules! quoted_predicate {
    ($op:ident, $predicate:ident) => {
        Directive {
            parse: |p, draft, _| {
                if !p.at_string() {
                    return Err(p.expected("a predicate in quotes"));
                }
                $predicate::parse(p).map(|predicate| draft.set($op::PREDICATE, predicate))
            },
            print: |op, p, _| {
                p.ir.view::<$op>(op).into_iter().for_each(|op| emit!(p, "\"", op.predicate.keyword(), "\""))
            },
        }
    };
}

const INT_PREDICATE: Directive = quoted_predicate!(ICmp, IntPredicate);
const FLOAT_PREDICATE: Directive = quoted_predicate!(FCmp, FloatPredicate);

/// A scalar constant at the width of its value, which its attribute need not have.
pub(super) fn scalar_int(ir: &Folder<'_>, value: Value) -> Option<Int> {
    super::int_bits(ir.constant(value)?, ir.ty(value).int_width()?)
}

fn fold_shl(op: Shl, ir: &mut Folder<'_>) -> Option<Folded> {
    let (lhs, amount) = (scalar_int(ir, op.lhs)?, scalar_int(ir, op.rhs)?.shift_amount()?);
    Some(Attr::from_int(ir.ty(op.result), &lhs.shl(amount)).into())
}

fn fold_or(op: Or, ir: &mut Folder<'_>) -> Option<Folded> {
    Some(Attr::from_int(ir.ty(op.result), &scalar_int(ir, op.lhs)?.or(&scalar_int(ir, op.rhs)?)).into())
}

/// A value equals itself, and a stack slot is never null.
fn fold_icmp(op: ICmp, ir: &mut Folder<'_>) -> Option<Folded> {
    if !matches!(op.predicate, IntPredicate::Eq | IntPredicate::Ne) {
        return None;
    }
    let slot_and_null = |slot, null| ir.producer::<Alloca>(slot).is_some() && ir.producer::<Zero>(null).is_some();
    if op.lhs == op.rhs || slot_and_null(op.lhs, op.rhs) {
        let holds = (op.lhs == op.rhs) == (op.predicate == IntPredicate::Eq);
        return Some(Attr::number(ir.ty(op.result), holds.into()).into());
    }
    slot_and_null(op.rhs, op.lhs).then(|| {
        ir.set_operands(op.id, &[op.rhs, op.lhs]);
        Folded::InPlace
    })
}

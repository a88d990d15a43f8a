//! Vector-predicated intrinsics. Each acts on the lanes that are in `mask` and among the first `len`.

use terrace_ir::class::{AnyFloat, SignlessInt};
use terrace_ir::{Type, ops};

use crate::llvm::{AnyLlvm, DIALECT, FloatVector, IntVector, Mask, Pointer, PointerVector, Vector};

ops! {
    #[op(traits(Pure))]
    struct VpIntPair {
        lhs: Operand<IntVector>,
        rhs: Operand<IntVector>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    struct VpFloatPair {
        lhs: Operand<FloatVector>,
        rhs: Operand<FloatVector>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    struct VpFloatTriple {
        lhs: Operand<FloatVector>,
        rhs: Operand<FloatVector>,
        addend: Operand<FloatVector>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    struct VpOfInts {
        operand: Operand<IntVector>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    struct VpOfFloats {
        operand: Operand<FloatVector>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    struct VpIntReduction {
        start: Operand<SignlessInt>,
        operand: Operand<IntVector>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    struct VpFloatReduction {
        start: Operand<AnyFloat>,
        operand: Operand<FloatVector>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    struct VpChoice {
        condition: Operand<Mask>,
        on_true: Operand<Vector>,
        on_false: Operand<Vector>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    /// As `llvm.add`.
    ///
    ///     %r = "llvm.intr.vp.add"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.add")]
    struct VpAdd(VpIntPair);

    /// As `llvm.sub`.
    ///
    ///     %r = "llvm.intr.vp.sub"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.sub")]
    struct VpSub(VpIntPair);

    /// As `llvm.mul`.
    ///
    ///     %r = "llvm.intr.vp.mul"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.mul")]
    struct VpMul(VpIntPair);

    /// As `llvm.sdiv`.
    ///
    ///     %r = "llvm.intr.vp.sdiv"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.sdiv")]
    struct VpSDiv(VpIntPair);

    /// As `llvm.udiv`.
    ///
    ///     %r = "llvm.intr.vp.udiv"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.udiv")]
    struct VpUDiv(VpIntPair);

    /// As `llvm.srem`.
    ///
    ///     %r = "llvm.intr.vp.srem"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.srem")]
    struct VpSRem(VpIntPair);

    /// As `llvm.urem`.
    ///
    ///     %r = "llvm.intr.vp.urem"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.urem")]
    struct VpURem(VpIntPair);

    /// As `llvm.shl`.
    ///
    ///     %r = "llvm.intr.vp.shl"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.shl")]
    struct VpShl(VpIntPair);

    /// As `llvm.ashr`.
    ///
    ///     %r = "llvm.intr.vp.ashr"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.ashr")]
    struct VpAShr(VpIntPair);

    /// As `llvm.lshr`.
    ///
    ///     %r = "llvm.intr.vp.lshr"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.lshr")]
    struct VpLShr(VpIntPair);

    /// As `llvm.and`.
    ///
    ///     %r = "llvm.intr.vp.and"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.and")]
    struct VpAnd(VpIntPair);

    /// As `llvm.or`.
    ///
    ///     %r = "llvm.intr.vp.or"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.or")]
    struct VpOr(VpIntPair);

    /// As `llvm.xor`.
    ///
    ///     %r = "llvm.intr.vp.xor"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.xor")]
    struct VpXOr(VpIntPair);

    /// As `llvm.intr.smax`.
    ///
    ///     %r = "llvm.intr.vp.smax"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.smax")]
    struct VpSMax(VpIntPair);

    /// As `llvm.intr.smin`.
    ///
    ///     %r = "llvm.intr.vp.smin"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.smin")]
    struct VpSMin(VpIntPair);

    /// As `llvm.intr.umax`.
    ///
    ///     %r = "llvm.intr.vp.umax"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.umax")]
    struct VpUMax(VpIntPair);

    /// As `llvm.intr.umin`.
    ///
    ///     %r = "llvm.intr.vp.umin"(%a, %b, %c, %d) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.umin")]
    struct VpUMin(VpIntPair);

    /// As `llvm.fadd`.
    ///
    ///     %r = "llvm.intr.vp.fadd"(%a, %b, %c, %d) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.fadd")]
    struct VpFAdd(VpFloatPair);

    /// As `llvm.fsub`.
    ///
    ///     %r = "llvm.intr.vp.fsub"(%a, %b, %c, %d) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.fsub")]
    struct VpFSub(VpFloatPair);

    /// As `llvm.fmul`.
    ///
    ///     %r = "llvm.intr.vp.fmul"(%a, %b, %c, %d) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.fmul")]
    struct VpFMul(VpFloatPair);

    /// As `llvm.fdiv`.
    ///
    ///     %r = "llvm.intr.vp.fdiv"(%a, %b, %c, %d) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.fdiv")]
    struct VpFDiv(VpFloatPair);

    /// As `llvm.frem`.
    ///
    ///     %r = "llvm.intr.vp.frem"(%a, %b, %c, %d) : (vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.frem")]
    struct VpFRem(VpFloatPair);

    /// As `llvm.intr.fma`.
    ///
    ///     %r = "llvm.intr.vp.fma"(%a, %b, %c, %d, %e) : (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.fma")]
    struct VpFma(VpFloatTriple);

    /// As `llvm.intr.fmuladd`.
    ///
    ///     %r = "llvm.intr.vp.fmuladd"(%a, %b, %c, %d, %e) : (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.fmuladd")]
    struct VpFMulAdd(VpFloatTriple);

    /// As `llvm.trunc`.
    ///
    ///     %r = "llvm.intr.vp.trunc"(%a, %b, %c) : (vector<4xi32>, vector<4xi1>, i32) -> vector<4xi8>
    #[op("llvm.intr.vp.trunc")]
    struct VpTrunc(VpOfInts);

    /// As `llvm.zext`.
    ///
    ///     %r = "llvm.intr.vp.zext"(%a, %b, %c) : (vector<4xi32>, vector<4xi1>, i32) -> vector<4xi64>
    #[op("llvm.intr.vp.zext")]
    struct VpZExt(VpOfInts);

    /// As `llvm.sext`.
    ///
    ///     %r = "llvm.intr.vp.sext"(%a, %b, %c) : (vector<4xi32>, vector<4xi1>, i32) -> vector<4xi64>
    #[op("llvm.intr.vp.sext")]
    struct VpSExt(VpOfInts);

    /// As `llvm.sitofp`.
    ///
    ///     %r = "llvm.intr.vp.sitofp"(%a, %b, %c) : (vector<4xi32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.sitofp")]
    struct VpSIToFP(VpOfInts);

    /// As `llvm.uitofp`.
    ///
    ///     %r = "llvm.intr.vp.uitofp"(%a, %b, %c) : (vector<4xi32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.uitofp")]
    struct VpUIToFP(VpOfInts);

    /// As `llvm.inttoptr`.
    ///
    ///     %r = "llvm.intr.vp.inttoptr"(%a, %b, %c) : (vector<4xi32>, vector<4xi1>, i32) -> vector<4x!llvm.ptr>
    #[op("llvm.intr.vp.inttoptr")]
    struct VpIntToPtr(VpOfInts);

    /// As `llvm.fneg`.
    ///
    ///     %r = "llvm.intr.vp.fneg"(%a, %b, %c) : (vector<4xf32>, vector<4xi1>, i32) -> vector<4xf32>
    #[op("llvm.intr.vp.fneg")]
    struct VpFNeg(VpOfFloats);

    /// As `llvm.fptrunc`.
    ///
    ///     %r = "llvm.intr.vp.fptrunc"(%a, %b, %c) : (vector<4xf32>, vector<4xi1>, i32) -> vector<4xf16>
    #[op("llvm.intr.vp.fptrunc")]
    struct VpFPTrunc(VpOfFloats);

    /// As `llvm.fpext`.
    ///
    ///     %r = "llvm.intr.vp.fpext"(%a, %b, %c) : (vector<4xf32>, vector<4xi1>, i32) -> vector<4xf64>
    #[op("llvm.intr.vp.fpext")]
    struct VpFPExt(VpOfFloats);

    /// As `llvm.fptosi`.
    ///
    ///     %r = "llvm.intr.vp.fptosi"(%a, %b, %c) : (vector<4xf32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.fptosi")]
    struct VpFPToSI(VpOfFloats);

    /// As `llvm.fptoui`.
    ///
    ///     %r = "llvm.intr.vp.fptoui"(%a, %b, %c) : (vector<4xf32>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.fptoui")]
    struct VpFPToUI(VpOfFloats);

    /// As `llvm.intr.vector.reduce.add`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.add"(%a, %b, %c, %d) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    #[op("llvm.intr.vp.reduce.add")]
    struct VpReduceAdd(VpIntReduction);

    /// As `llvm.intr.vector.reduce.mul`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.mul"(%a, %b, %c, %d) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    #[op("llvm.intr.vp.reduce.mul")]
    struct VpReduceMul(VpIntReduction);

    /// As `llvm.intr.vector.reduce.and`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.and"(%a, %b, %c, %d) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    #[op("llvm.intr.vp.reduce.and")]
    struct VpReduceAnd(VpIntReduction);

    /// As `llvm.intr.vector.reduce.or`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.or"(%a, %b, %c, %d) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    #[op("llvm.intr.vp.reduce.or")]
    struct VpReduceOr(VpIntReduction);

    /// As `llvm.intr.vector.reduce.xor`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.xor"(%a, %b, %c, %d) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    #[op("llvm.intr.vp.reduce.xor")]
    struct VpReduceXOr(VpIntReduction);

    /// As `llvm.intr.vector.reduce.smax`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.smax"(%a, %b, %c, %d) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    #[op("llvm.intr.vp.reduce.smax")]
    struct VpReduceSMax(VpIntReduction);

    /// As `llvm.intr.vector.reduce.smin`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.smin"(%a, %b, %c, %d) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    #[op("llvm.intr.vp.reduce.smin")]
    struct VpReduceSMin(VpIntReduction);

    /// As `llvm.intr.vector.reduce.umax`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.umax"(%a, %b, %c, %d) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    #[op("llvm.intr.vp.reduce.umax")]
    struct VpReduceUMax(VpIntReduction);

    /// As `llvm.intr.vector.reduce.umin`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.umin"(%a, %b, %c, %d) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32
    #[op("llvm.intr.vp.reduce.umin")]
    struct VpReduceUMin(VpIntReduction);

    /// As `llvm.intr.vector.reduce.fadd`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.fadd"(%a, %b, %c, %d) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
    #[op("llvm.intr.vp.reduce.fadd")]
    struct VpReduceFAdd(VpFloatReduction);

    /// As `llvm.intr.vector.reduce.fmul`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.fmul"(%a, %b, %c, %d) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
    #[op("llvm.intr.vp.reduce.fmul")]
    struct VpReduceFMul(VpFloatReduction);

    /// As `llvm.intr.vector.reduce.fmax`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.fmax"(%a, %b, %c, %d) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
    #[op("llvm.intr.vp.reduce.fmax")]
    struct VpReduceFMax(VpFloatReduction);

    /// As `llvm.intr.vector.reduce.fmin`, from a first value.
    ///
    ///     %r = "llvm.intr.vp.reduce.fmin"(%a, %b, %c, %d) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
    #[op("llvm.intr.vp.reduce.fmin")]
    struct VpReduceFMin(VpFloatReduction);

    /// Selects in each lane; those past `len` are poison.
    ///
    ///     %r = "llvm.intr.vp.select"(%a, %b, %c, %d) : (vector<4xi1>, vector<4xi32>, vector<4xi32>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.select")]
    struct VpSelect(VpChoice);

    /// Selects in each lane; those past `len` come from `on_false`.
    ///
    ///     %r = "llvm.intr.vp.merge"(%a, %b, %c, %d) : (vector<4xi1>, vector<4xi32>, vector<4xi32>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.merge")]
    struct VpMerge(VpChoice);

    /// As `llvm.ptrtoint`.
    ///
    ///     %r = "llvm.intr.vp.ptrtoint"(%a, %b, %c) : (vector<4x!llvm.ptr>, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.ptrtoint", traits(Pure))]
    struct VpPtrToInt {
        operand: Operand<PointerVector>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    /// Reads consecutive elements.
    ///
    ///     %r = "llvm.intr.vp.load"(%a, %b, %c) : (!llvm.ptr, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.vp.load")]
    struct VpLoad {
        address: Operand<Pointer>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    /// Writes consecutive elements.
    ///
    ///     "llvm.intr.vp.store"(%a, %b, %c, %d) : (vector<4xi32>, !llvm.ptr, vector<4xi1>, i32) -> ()
    #[op("llvm.intr.vp.store")]
    struct VpStore {
        value: Operand<Vector>,
        address: Operand<Pointer>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
    }

    /// Reads elements that are `stride` bytes apart.
    ///
    ///     %r = "llvm.intr.experimental.vp.strided.load"(%a, %b, %c, %d) : (!llvm.ptr, i64, vector<4xi1>, i32) -> vector<4xi32>
    #[op("llvm.intr.experimental.vp.strided.load")]
    struct VpStridedLoad {
        address: Operand<Pointer>,
        stride: Operand<SignlessInt>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
        result: Def<AnyLlvm>,
    }

    /// Writes elements `stride` bytes apart.
    ///
    ///     "llvm.intr.experimental.vp.strided.store"(%a, %b, %c, %d, %e) : (vector<4xi32>, !llvm.ptr, i64, vector<4xi1>, i32) -> ()
    #[op("llvm.intr.experimental.vp.strided.store")]
    struct VpStridedStore {
        value: Operand<Vector>,
        address: Operand<Pointer>,
        stride: Operand<SignlessInt>,
        mask: Operand<Mask>,
        len: Operand<{ Type::I32 }>,
    }
}

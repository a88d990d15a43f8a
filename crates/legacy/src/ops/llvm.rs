//! Ops of the llvm dialect that took what today's refuse.

use terrace_dialects::llvm::{self, AnyLlvm, Pointer};
use terrace_dialects::mixed::DYNAMIC_INDEX_LIST;
use terrace_ir::class::{DenseI64Array, SignlessInt};
use terrace_ir::{Result, Verifier, ensure, ops};

use super::DIALECT;

ops! {
    /// An address, whose indices into structs may be values.
    ///
    ///     %q = llvm.getelementptr %p[%i, %j] : (!llvm.ptr<struct<(f32, i8)>>, i64, i32) -> !llvm.ptr<i8>
    #[op("llvm.getelementptr", traits(Pure), verify = verify_gep)]
    #[format("$base `` custom<DynamicIndexList>($values, $indices) attr-dict `:` functional-type(operands, results)")]
    struct Gep {
        base: Operand<Pointer>,
        values: Vec<Operand<SignlessInt>>,
        indices: Prop<DenseI64Array>,
        result: Def<Pointer>,
    }

    /// A cast, which may also be from an aggregate to itself.
    ///
    ///     %q = llvm.bitcast %p : !llvm.ptr<i8> to !llvm.ptr<f32>
    #[op("llvm.bitcast", traits(Pure))]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct Bitcast {
        operand: Operand<AnyLlvm>,
        result: Def<AnyLlvm>,
    }

    /// A hint to the cache, with its settings as operands.
    ///
    ///     "llvm.intr.prefetch"(%p, %rw, %hint, %cache) : (!llvm.ptr<f32>, i32, i32, i32) -> ()
    #[op("llvm.intr.prefetch")]
    struct Prefetch {
        address: Operand<Pointer>,
        rw: Operand<SignlessInt>,
        hint: Operand<SignlessInt>,
        cache: Operand<SignlessInt>,
    }

    /// Copies bytes, with its volatility as an operand.
    ///
    ///     "llvm.intr.memcpy"(%to, %from, %n, %false) : (!llvm.ptr<i8>, !llvm.ptr<i8>, i64, i1) -> ()
    #[op("llvm.intr.memcpy")]
    struct Memcpy {
        destination: Operand<Pointer>,
        source: Operand<Pointer>,
        len: Operand<SignlessInt>,
        volatile: Operand<SignlessInt>,
    }
}

fn verify_gep(op: Gep, v: &Verifier<'_>) -> Result {
    ensure!(llvm::pointee(v.ty(op.base)).is_some(), "needs a pointer with a pointee type");
    terrace_dialects::mixed::verify("index", op.indices.len(), op.indices, &op.values)
}

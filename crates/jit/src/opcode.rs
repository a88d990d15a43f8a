//! The ops of the llvm dialect that the embedded back end knows, as an enumeration to match on.

use std::sync::LazyLock;

use foldhash::HashMap;
use terrace_dialects::llvm;
use terrace_ir::{Body, Op, OpKind, Read, Result, View, bail};

type Reader = fn(&Body, Op) -> Opcode;

macro_rules! opcodes {
    (
        plain { $($plain:ident,)* }
        with_view { $($viewed:ident,)* }
        reductions { $($($reduction:ident)|+ => $combiner:ident,)* }
    ) => {
        /// Each is named as its op is. Those whose properties matter hold the op's view.
        pub enum Opcode {
            $($plain,)*
            $($viewed(llvm::$viewed),)*
            /// A reduction of a vector, with the op that combines two lanes.
            Reduce(Box<Opcode>),
        }

        static READERS: LazyLock<HashMap<OpKind, Reader>> = LazyLock::new(|| {
            let readers: &[(OpKind, Reader)] = &[
                $((llvm::$plain::KIND, |_, _| Opcode::$plain),)*
                $((llvm::$viewed::KIND, |ir, op| Opcode::$viewed(Read::read(ir, op))),)*
                $($((llvm::$reduction::KIND, |_, _| Opcode::Reduce(Box::new(Opcode::$combiner))),)+)*
            ];
            readers.iter().copied().collect()
        });
    };
}

opcodes! {
    plain {
        ACos, AShr, ASin, ATan, ATan2, Abs, Add, AddrSpaceCast, And, Assume, BitReverse, Bitcast, Br, ByteSwap,
        Ceil, CmpXchg, CompressStore, CondBr, ConstrainedFPTrunc, CopySign, Cos, Cosh, CtPop, Ctlz, Cttz,
        DbgDeclare, DbgLabel, DbgValue, DebugTrap, Exp, Exp10, Exp2, ExpandLoad, Expect, ExpectWithProbability,
        ExtractElement, FAbs, FAdd, FDiv, FMul, FMulAdd, FNeg, FPExt, FPToSI, FPToUI, FPTrunc, FRem, FShl, FShr,
        FSub, FTrunc, Fence, Floor, Fma, Freeze, InlineAsm, InsertElement, IntToPtr, IsFpClass, LLRint, LLRound,
        LRint, LRound, LShr, LdExp, LifetimeEnd, LifetimeStart, Log, Log10, Log2, MaskedGather, MaskedLoad,
        MaskedScatter, MaskedStore, MaxNum, Maximum, Memcpy, MemcpyInline, Memmove, Memset, MemsetInline, MinNum,
        Minimum, Mul, NearbyInt, NoAliasScopeDecl, Or, Poison, Pow, PowI, Prefetch, PtrToInt, Return, Rint, Round,
        RoundEven, SAddSat, SAddWithOverflow, SCmp, SDiv, SExt, SIToFP, SMax, SMin, SMulWithOverflow, SRem, SSubSat,
        SSubWithOverflow, Select, Shl, Sin, SinCos, Sinh, Sqrt, SsaCopy, StackRestore, StackSave, StepVector, Sub,
        Switch, Tan, Tanh, Trap, Trunc, UAddSat, UAddWithOverflow, UCmp, UDiv, UIToFP, UMax, UMin, UMulWithOverflow,
        URem, USubSat, USubWithOverflow, Undef, Unreachable, VectorExtract, VectorInsert, XOr, ZExt, Zero,
    }
    with_view {
        AddressOf, Alloca, AtomicRmw, Call, Constant, ExtractValue, FCmp, Gep, ICmp, InsertValue, Load,
        ShuffleVector, Store,
    }
    reductions {
        ReduceAdd | VpReduceAdd => Add,
        ReduceMul | VpReduceMul => Mul,
        ReduceAnd | VpReduceAnd => And,
        ReduceOr | VpReduceOr => Or,
        ReduceXOr | VpReduceXOr => XOr,
        ReduceSMax | VpReduceSMax => SMax,
        ReduceSMin | VpReduceSMin => SMin,
        ReduceUMax | VpReduceUMax => UMax,
        ReduceUMin | VpReduceUMin => UMin,
        ReduceFAdd | VpReduceFAdd => FAdd,
        ReduceFMul | VpReduceFMul => FMul,
        ReduceFMax | VpReduceFMax => MaxNum,
        ReduceFMin | VpReduceFMin => MinNum,
        ReduceFMaximum => Maximum,
        ReduceFMinimum => Minimum,
    }
}

impl Opcode {
    pub fn of(ir: &Body, op: Op) -> Result<Opcode> {
        match READERS.get(&ir.kind(op)) {
            Some(read) => Ok(read(ir, op)),
            None if *ir.kind(op).dialect() == llvm::DIALECT => bail!("it has no such op"),
            None => bail!("it is not of the llvm dialect"),
        }
    }
}

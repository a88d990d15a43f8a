//! The common ops of the standard dialects.
//!
//! Each op has a struct through which it is read, and a function that builds it. Any op that is not here is built by
//! [`Builder::parse_ops`](crate::ir::Builder::parse_ops), and read with [`Body::operands`](crate::ir::Body::operands),
//! [`Body::attr`](crate::ir::Body::attr) and the like.

/// Integer and float arithmetic, on scalars, vectors and tensors.
pub mod arith {
    pub use terrace_dialects::arith::{
        AddF, AddI, AndI, Bitcast, CmpF, CmpI, Constant, DivF, DivSI, DivUI, ExactBinary, ExtF, ExtSI, ExtUI, FPToSI,
        FPToUI, FastMath, FloatBinary, FloatPredicate, FloatToInt, IndexCast, IndexConversion, IntBinary, IntExtension,
        IntPredicate, IntToFloat, MaxSI, MaxUI, MaximumF, MinSI, MinUI, MinimumF, MulF, MulI, NegF, OrI, Overflow,
        RemF, RemSI, RemUI, RoundingMode, SIToFP, Select, ShLI, ShRSI, ShRUI, SubF, SubI, TruncF, TruncI, UIToFP,
        WrappingBinary, XOrI,
    };
    pub use terrace_dialects::arith::{
        addf, addi, andi, bitcast, cmpf, cmpi, constant, divf, divsi, divui, extf, extsi, extui, fptosi, fptoui,
        index_cast, materialize, maximumf, maxsi, maxui, minimumf, minsi, minui, mulf, muli, negf, number, ori, remf,
        remsi, remui, select, shli, shrsi, shrui, sitofp, subf, subi, truncf, trunci, uitofp, xori,
    };
}

/// Branches between blocks.
pub mod cf {
    pub use terrace_dialects::cf::{Assert, Br, CondBr, assert, br, cond_br};
}

/// Functions and calls.
pub mod func {
    pub use terrace_dialects::func::{Call, Func, Return, call, func, return_};
}

/// Elementary functions.
pub mod math {
    pub use terrace_dialects::math::{
        AbsF, Ceil, Cos, Exp, FloatBinary, FloatUnary, Floor, Fma, Log, PowF, Sin, Sqrt, Tanh, absf, ceil, cos, exp,
        floor, fma, log, powf, sin, sqrt, tanh,
    };
}

/// Buffers.
pub mod memref {
    pub use terrace_dialects::memref::{
        Alignment, Alloc, Alloca, Allocation, CopyOp, Dealloc, Dim, Load, Store, alloc, alloca, copy, dealloc, dim,
        load, store,
    };
}

/// Loops and conditionals whose bodies are regions.
pub mod scf {
    pub use terrace_dialects::scf::{
        Condition, For, If, While, Yield, build_for, build_if, build_if_else, condition, for_, if_, while_, yield_,
    };
}

/// Arrays as values.
pub mod tensor {
    pub use terrace_dialects::tensor::{
        Dim, Empty, Extract, FromElements, Insert, dim, empty, extract, from_elements, insert,
    };
}

/// Short arrays in registers.
pub mod vector {
    pub use terrace_dialects::vector::{
        Broadcast, Extract, FromElements, Insert, broadcast, extract, from_elements, insert,
    };
}

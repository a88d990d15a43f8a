//! Intrinsics from which LLVM builds coroutines.

use terrace_ir::{Type, ops};

use crate::llvm::{AnyLlvm, DIALECT, Pointer, Token, token};

ops! {
    /// Identifies a coroutine.
    ///
    ///     %r = llvm.intr.coro.id %align, %promise, %function, %parts : (i32, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.token
    #[op("llvm.intr.coro.id")]
    #[format("$align `,` $promise `,` $function `,` $parts attr-dict `:` functional-type(operands, results)")]
    struct CoroId {
        align: Operand<{ Type::I32 }>,
        promise: Operand<Pointer>,
        function: Operand<Pointer>,
        parts: Operand<Pointer>,
        result: Def<AnyLlvm>,
    }

    /// Starts a coroutine in the given memory, and gives its handle.
    ///
    ///     %r = llvm.intr.coro.begin %token, %memory : (!llvm.token, !llvm.ptr) -> !llvm.ptr
    #[op("llvm.intr.coro.begin")]
    #[format("$token `,` $memory attr-dict `:` functional-type(operands, results)")]
    struct CoroBegin {
        token: Operand<Token>,
        memory: Operand<Pointer>,
        result: Def<AnyLlvm>,
    }

    /// Marks where the coroutine is last touched.
    ///
    ///     %r = llvm.intr.coro.end %handle, %unwinding, %values : (!llvm.ptr, i1, !llvm.token) -> i1
    #[op("llvm.intr.coro.end")]
    #[format("$handle `,` $unwinding `,` $values attr-dict `:` functional-type(operands, results)")]
    struct CoroEnd {
        handle: Operand<Pointer>,
        unwinding: Operand<{ Type::I1 }>,
        values: Operand<Token>,
        result: Def<AnyLlvm>,
    }

    /// The coroutine's memory, if it must be freed.
    ///
    ///     %r = llvm.intr.coro.free %token, %handle : (!llvm.token, !llvm.ptr) -> !llvm.ptr
    #[op("llvm.intr.coro.free")]
    #[format("$token `,` $handle attr-dict `:` functional-type(operands, results)")]
    struct CoroFree {
        token: Operand<Token>,
        handle: Operand<Pointer>,
        result: Def<AnyLlvm>,
    }

    /// Converts between a handle and its promise.
    ///
    ///     %r = llvm.intr.coro.promise %handle, %align, %from_promise : (!llvm.ptr, i32, i1) -> !llvm.ptr
    #[op("llvm.intr.coro.promise")]
    #[format("$handle `,` $align `,` $from_promise attr-dict `:` functional-type(operands, results)")]
    struct CoroPromise {
        handle: Operand<Pointer>,
        align: Operand<{ Type::I32 }>,
        from_promise: Operand<{ Type::I1 }>,
        result: Def<AnyLlvm>,
    }

    /// Readies the coroutine to be resumed.
    ///
    ///     %r = llvm.intr.coro.save %handle : (!llvm.ptr) -> !llvm.token
    #[op("llvm.intr.coro.save")]
    #[format("$handle attr-dict `:` functional-type(operands, results)")]
    struct CoroSave {
        handle: Operand<Pointer>,
        result: Def<AnyLlvm>,
    }

    /// Suspends the coroutine, and says how it went on.
    ///
    ///     %r = llvm.intr.coro.suspend %save, %last : i8
    #[op("llvm.intr.coro.suspend")]
    #[format("$save `,` $is_final attr-dict `:` type($result)")]
    struct CoroSuspend {
        save: Operand<{ token() }>,
        is_final: Operand<{ Type::I1 }>,
        result: Def<AnyLlvm>,
    }

    /// Resumes a coroutine.
    ///
    ///     llvm.intr.coro.resume %handle : !llvm.ptr
    #[op("llvm.intr.coro.resume")]
    #[format("$handle attr-dict `:` type($handle)")]
    struct CoroResume {
        handle: Operand<Pointer>,
    }

    /// The size of the coroutine's memory.
    ///
    ///     %r = llvm.intr.coro.size : i64
    #[op("llvm.intr.coro.size")]
    #[format("attr-dict `:` type($result)")]
    struct CoroSize {
        result: Def<AnyLlvm>,
    }

    /// The alignment of the coroutine's memory.
    ///
    ///     %r = llvm.intr.coro.align : i64
    #[op("llvm.intr.coro.align")]
    #[format("attr-dict `:` type($result)")]
    struct CoroAlign {
        result: Def<AnyLlvm>,
    }
}

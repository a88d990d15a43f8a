//! Intrinsics on memory, the stack and the state of the program.

use terrace_ir::class::{ArrayAttr, BoolAttr, DenseI32Array, DictionaryArray, I32Attr, SignlessInt};
use terrace_ir::{Type, ops};

use crate::llvm::call::{BUNDLES, verify_bundles};
use crate::llvm::{AnyLlvm, DIALECT, Pointer};

ops! {
    struct MemTransfer {
        #[write]
        destination: Operand<Pointer>,
        #[read]
        source: Operand<Pointer>,
        len: Operand<SignlessInt>,
        #[name("isVolatile")]
        volatile: Prop<BoolAttr>,
        access_groups: Option<Prop<ArrayAttr>>,
        alias_scopes: Option<Prop<ArrayAttr>>,
        noalias_scopes: Option<Prop<ArrayAttr>>,
        tbaa: Option<Prop<ArrayAttr>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
    }

    /// Copies bytes between ranges that do not overlap.
    ///
    ///     "llvm.intr.memcpy"(%a, %b, %c) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
    #[op("llvm.intr.memcpy")]
    struct Memcpy(MemTransfer);

    /// Copies bytes between ranges that may overlap.
    ///
    ///     "llvm.intr.memmove"(%a, %b, %c) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
    #[op("llvm.intr.memmove")]
    struct Memmove(MemTransfer);

    /// Fills bytes with one value.
    ///
    ///     "llvm.intr.memset"(%a, %b, %c) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
    #[op("llvm.intr.memset")]
    struct Memset {
        #[write]
        destination: Operand<Pointer>,
        value: Operand<{ Type::I8 }>,
        len: Operand<SignlessInt>,
        #[name("isVolatile")]
        volatile: Prop<BoolAttr>,
        access_groups: Option<Prop<ArrayAttr>>,
        alias_scopes: Option<Prop<ArrayAttr>>,
        noalias_scopes: Option<Prop<ArrayAttr>>,
        tbaa: Option<Prop<ArrayAttr>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
    }

    /// The top of the stack, to restore later.
    ///
    ///     %p = llvm.intr.stacksave : !llvm.ptr
    #[op("llvm.intr.stacksave")]
    #[format("attr-dict `:` type($result)")]
    struct StackSave {
        result: Def<AnyLlvm>,
    }

    #[format("$pointer attr-dict `:` type($pointer)")]
    struct OnPointer {
        pointer: Operand<Pointer>,
    }

    /// Frees the stack slots made since a save.
    ///
    ///     llvm.intr.stackrestore %p : !llvm.ptr
    #[op("llvm.intr.stackrestore")]
    struct StackRestore(OnPointer);

    /// Says that a stack slot comes into use.
    ///
    ///     llvm.intr.lifetime.start %p : !llvm.ptr
    #[op("llvm.intr.lifetime.start")]
    struct LifetimeStart(OnPointer);

    /// Says that a stack slot is no longer in use.
    ///
    ///     llvm.intr.lifetime.end %p : !llvm.ptr
    #[op("llvm.intr.lifetime.end")]
    struct LifetimeEnd(OnPointer);

    /// Starts reading the variadic arguments.
    ///
    ///     llvm.intr.vastart %p : !llvm.ptr
    #[op("llvm.intr.vastart")]
    struct VaStart(OnPointer);

    /// Stops reading the variadic arguments.
    ///
    ///     llvm.intr.vaend %p : !llvm.ptr
    #[op("llvm.intr.vaend")]
    struct VaEnd(OnPointer);

    /// Hints that an address will be read or written soon.
    ///
    ///     "llvm.intr.prefetch"(%a) <{rw = 0 : i32, hint = 3 : i32, cache = 1 : i32}> : (!llvm.ptr) -> ()
    #[op("llvm.intr.prefetch")]
    struct Prefetch {
        address: Operand<Pointer>,
        rw: Prop<I32Attr>,
        hint: Prop<I32Attr>,
        cache: Prop<I32Attr>,
    }

    /// Promises that a condition holds, and what its bundles say.
    ///
    ///     llvm.intr.assume %c ["align"(%p, %n : !llvm.ptr, i64)] : i1
    #[op("llvm.intr.assume", verify = |op, v| verify_bundles(op.id, &op.bundle_operands, v))]
    #[format("$condition `` custom<Bundles>($bundle_operands, $op_bundle_sizes, $op_bundle_tags) `:` type($condition) attr-dict")]
    struct Assume {
        condition: Operand<{ Type::I1 }>,
        bundle_operands: Vec<Operand<AnyLlvm>>,
        op_bundle_sizes: Prop<DenseI32Array>,
        op_bundle_tags: Option<Prop<ArrayAttr>>,
    }

    /// Stops the program.
    ///
    ///     llvm.intr.trap
    #[op("llvm.intr.trap")]
    #[format("attr-dict")]
    struct Trap {}

    /// Stops in the debugger.
    ///
    ///     llvm.intr.debugtrap
    #[op("llvm.intr.debugtrap")]
    #[format("attr-dict")]
    struct DebugTrap {}
}

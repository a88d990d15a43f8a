//! Intrinsics on memory, the stack and the state of the program.

use terrace_ir::class::{ArrayAttr, BoolAttr, DenseI32Array, DictionaryArray, I32Attr, I64Attr, SignlessInt};
use terrace_ir::{Attr, Directive, Type, attr_classes, emit, ops};

use crate::llvm::call::{BUNDLES, verify_bundles};
use crate::llvm::{AccessGroups, AliasScope, AliasScopes, AnyLlvm, DIALECT, Ints, Pointer, Pointers, TbaaTags, ptr};

attr_classes! {
    pub IntegerAttr("an integer") -> Attr { read: |attr| attr.as_int().map(|_| attr), make: |attr| attr }
}

ops! {
    struct MemTransfer {
        #[write]
        destination: Operand<Pointer>,
        #[read]
        source: Operand<Pointer>,
        len: Operand<SignlessInt>,
        #[name("isVolatile")]
        volatile: Prop<BoolAttr>,
        access_groups: Option<Prop<AccessGroups>>,
        alias_scopes: Option<Prop<AliasScopes>>,
        noalias_scopes: Option<Prop<AliasScopes>>,
        tbaa: Option<Prop<TbaaTags>>,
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
        access_groups: Option<Prop<AccessGroups>>,
        alias_scopes: Option<Prop<AliasScopes>>,
        noalias_scopes: Option<Prop<AliasScopes>>,
        tbaa: Option<Prop<TbaaTags>>,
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

    /// Copies a constant number of bytes without calling a library.
    ///
    ///     "llvm.intr.memcpy.inline"(%a, %b) <{len = 8 : i64, isVolatile = false}> : (!llvm.ptr, !llvm.ptr) -> ()
    #[op("llvm.intr.memcpy.inline")]
    struct MemcpyInline {
        #[write]
        destination: Operand<Pointer>,
        #[read]
        source: Operand<Pointer>,
        len: Prop<IntegerAttr>,
        #[name("isVolatile")]
        volatile: Prop<BoolAttr>,
        access_groups: Option<Prop<AccessGroups>>,
        alias_scopes: Option<Prop<AliasScopes>>,
        noalias_scopes: Option<Prop<AliasScopes>>,
        tbaa: Option<Prop<TbaaTags>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
    }

    /// Fills a constant number of bytes without calling a library.
    ///
    ///     "llvm.intr.memset.inline"(%a, %b) <{len = 8 : i64, isVolatile = false}> : (!llvm.ptr, i8) -> ()
    #[op("llvm.intr.memset.inline")]
    struct MemsetInline {
        #[write]
        destination: Operand<Pointer>,
        value: Operand<{ Type::I8 }>,
        len: Prop<IntegerAttr>,
        #[name("isVolatile")]
        volatile: Prop<BoolAttr>,
        access_groups: Option<Prop<AccessGroups>>,
        alias_scopes: Option<Prop<AliasScopes>>,
        noalias_scopes: Option<Prop<AliasScopes>>,
        tbaa: Option<Prop<TbaaTags>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
    }

    /// Copies a list of variadic arguments.
    ///
    ///     llvm.intr.vacopy %a to %b : !llvm.ptr, !llvm.ptr
    #[op("llvm.intr.vacopy")]
    #[format("$source `to` $destination attr-dict `:` type(operands)")]
    struct VaCopy {
        destination: Operand<Pointer>,
        source: Operand<Pointer>,
    }

    /// Says that bytes will not change until the matching end.
    ///
    ///     %r = llvm.intr.invariant.start 8, %p : !llvm.ptr
    #[op("llvm.intr.invariant.start")]
    #[format("$size `,` $pointer attr-dict `:` type($pointer)")]
    struct InvariantStart {
        size: Prop<I64Attr>,
        pointer: Operand<Pointer>,
        result: Def<{ ptr() }>,
    }

    /// Says that bytes may change again.
    ///
    ///     llvm.intr.invariant.end %start, 8, %p : !llvm.ptr
    #[op("llvm.intr.invariant.end")]
    #[format("$start `,` $size `,` $pointer attr-dict `:` type($pointer)")]
    struct InvariantEnd {
        start: Operand<{ ptr() }>,
        size: Prop<I64Attr>,
        pointer: Operand<Pointer>,
    }

    #[format("$pointer attr-dict `:` type($pointer)")]
    struct NewPointer<T: Pointer> {
        pointer: Operand<T>,
        result: Def<T>,
    }

    /// The same address in a new invariant group.
    ///
    ///     %r = llvm.intr.launder.invariant.group %p : !llvm.ptr
    #[op("llvm.intr.launder.invariant.group")]
    struct LaunderInvariantGroup(NewPointer);

    /// The same address in no invariant group.
    ///
    ///     %r = llvm.intr.strip.invariant.group %p : !llvm.ptr
    #[op("llvm.intr.strip.invariant.group")]
    struct StripInvariantGroup(NewPointer);

    /// A pointer with only the bits that are in a mask.
    ///
    ///     %r = llvm.intr.ptrmask %p, %m : (!llvm.ptr, i64) -> !llvm.ptr
    #[op("llvm.intr.ptrmask", traits(Pure))]
    #[format("$pointer `,` $mask attr-dict `:` functional-type(operands, results)")]
    struct PtrMask<T: Pointers> {
        pointer: Operand<T>,
        mask: Operand<Ints>,
        result: Def<T>,
    }

    /// This thread's copy of a thread-local global.
    ///
    ///     %r = "llvm.intr.threadlocal.address"(%a) : (!llvm.ptr) -> !llvm.ptr
    #[op("llvm.intr.threadlocal.address", traits(Pure))]
    struct ThreadLocalAddress {
        global: Operand<Pointer>,
        result: Def<AnyLlvm>,
    }

    /// Marks where an alias scope begins.
    ///
    ///     llvm.intr.experimental.noalias.scope.decl <id = "scope", domain = <id = "domain">>
    #[op("llvm.intr.experimental.noalias.scope.decl")]
    #[format("$scope attr-dict")]
    struct NoAliasScopeDecl {
        scope: Prop<AliasScope>,
    }

    /// Whether the optimiser finds its operand to be constant.
    ///
    ///     %r = "llvm.intr.is.constant"(%a) : (i32) -> i1
    #[op("llvm.intr.is.constant", traits(Pure))]
    struct IsConstant {
        operand: Operand<AnyLlvm>,
        result: Def<{ Type::I1 }>,
    }

    /// Its operand.
    ///
    ///     %r = llvm.intr.ssa.copy %a : i32
    #[op("llvm.intr.ssa.copy", traits(Pure))]
    #[format("$operand attr-dict `:` type($operand)")]
    struct SsaCopy<T: AnyLlvm> {
        operand: Operand<T>,
        result: Def<T>,
    }

    /// The number that a landing pad gives for a type of exception.
    ///
    ///     %r = llvm.intr.eh.typeid.for %p : (!llvm.ptr) -> i32
    #[op("llvm.intr.eh.typeid.for")]
    #[format("$type_info attr-dict `:` functional-type(operands, results)")]
    struct EhTypeIdFor {
        type_info: Operand<Pointer>,
        result: Def<AnyLlvm>,
    }

    /// Stops the program, saying which check failed.
    ///
    ///     llvm.intr.ubsantrap <{failureKind = 1 : i8}>
    #[op("llvm.intr.ubsantrap")]
    #[format("`` custom<FailureKind>($failure_kind) attr-dict")]
    struct UbsanTrap {
        #[name("failureKind")]
        failure_kind: Prop<IntegerAttr>,
    }

    /// Attaches a string to an integer.
    ///
    ///     %r = "llvm.intr.annotation"(%a, %b, %c, %d) : (i32, !llvm.ptr, !llvm.ptr, i32) -> i32
    #[op("llvm.intr.annotation")]
    struct Annotation<T: SignlessInt, S: Pointer> {
        value: Operand<T>,
        text: Operand<S>,
        file: Operand<S>,
        line: Operand<{ Type::I32 }>,
        result: Def<T>,
    }

    /// Attaches a string to a pointer.
    ///
    ///     %r = "llvm.intr.ptr.annotation"(%a, %b, %c, %d, %e) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> !llvm.ptr
    #[op("llvm.intr.ptr.annotation")]
    struct PtrAnnotation<T: Pointer, S: Pointer> {
        pointer: Operand<T>,
        text: Operand<S>,
        file: Operand<S>,
        line: Operand<{ Type::I32 }>,
        arguments: Operand<S>,
        result: Def<T>,
    }

    /// Attaches a string to a variable.
    ///
    ///     "llvm.intr.var.annotation"(%a, %b, %c, %d, %e) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> ()
    #[op("llvm.intr.var.annotation")]
    struct VarAnnotation<S: Pointer> {
        variable: Operand<Pointer>,
        text: Operand<S>,
        file: Operand<S>,
        line: Operand<{ Type::I32 }>,
        arguments: Operand<S>,
    }
}

const FAILURE_KIND: Directive = Directive {
    parse: |p, draft, fields| {
        p.expect_all(&["<", "{", "failureKind", "="])?;
        draft.set_prop(fields[0], p.attr()?);
        p.expect_all(&["}", ">"])
    },
    print: |op, p, fields| emit!(p, " <{failureKind = ", p.ir.prop(op, fields[0]).as_slice(), "}>"),
};

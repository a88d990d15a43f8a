//! Conversions between scalar types, and between vectors of them.

use terrace_ir::{Attr, Folded, Folder, Op, Result, Type, Verifier, ensure, ops};

use super::arithmetic::scalar_int;
use super::{DIALECT, Dereferenceable, Floats, Ints, NonAggregate, Overflow, Pointers, address_space};

ops! {
    /// Drops the high bits of an integer.
    ///
    ///     %r = llvm.trunc %a : i64 to i32
    #[op("llvm.trunc", traits(Pure))]
    #[format("$operand (`overflow` `<` $overflow^ `>`)? attr-dict `:` type($operand) `to` type($result)")]
    struct Trunc {
        operand: Operand<Ints>,
        #[name("overflowFlags")]
        #[default(Overflow::NONE)]
        overflow: Prop<Overflow>,
        result: Def<Ints>,
    }

    /// Widens an integer with zeros.
    ///
    ///     %r = llvm.zext %a : i32 to i64
    #[op("llvm.zext", traits(Pure), verify = verify_extension, fold = fold_zext)]
    #[format("(`nneg` $nneg^)? $operand attr-dict `:` type($operand) `to` type($result)")]
    struct ZExt {
        operand: Operand<Ints>,
        /// The result is poison if the operand is negative.
        #[name("nonNeg")]
        nneg: Flag,
        result: Def<Ints>,
    }

    /// Widens an integer with its sign.
    ///
    ///     %r = llvm.sext %a : i32 to i64
    #[op("llvm.sext", traits(Pure), verify = verify_extension)]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct SExt {
        operand: Operand<Ints>,
        result: Def<Ints>,
    }

    /// Rounds to a narrower float.
    ///
    ///     %r = llvm.fptrunc %a : f64 to f32
    #[op("llvm.fptrunc", traits(Pure))]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct FPTrunc {
        operand: Operand<Floats>,
        result: Def<Floats>,
    }

    /// Widens a float.
    ///
    ///     %r = llvm.fpext %a : f32 to f64
    #[op("llvm.fpext", traits(Pure))]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct FPExt {
        operand: Operand<Floats>,
        result: Def<Floats>,
    }

    /// Rounds a float toward zero, to a signed integer.
    ///
    ///     %r = llvm.fptosi %a : f32 to i32
    #[op("llvm.fptosi", traits(Pure))]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct FPToSI {
        operand: Operand<Floats>,
        result: Def<Ints>,
    }

    /// Rounds a float toward zero, to an unsigned integer.
    ///
    ///     %r = llvm.fptoui %a : f32 to i32
    #[op("llvm.fptoui", traits(Pure))]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct FPToUI {
        operand: Operand<Floats>,
        result: Def<Ints>,
    }

    /// The float nearest to a signed integer.
    ///
    ///     %r = llvm.sitofp %a : i32 to f32
    #[op("llvm.sitofp", traits(Pure))]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct SIToFP {
        operand: Operand<Ints>,
        result: Def<Floats>,
    }

    /// The float nearest to an unsigned integer.
    ///
    ///     %r = llvm.uitofp %a : i32 to f32
    #[op("llvm.uitofp", traits(Pure))]
    #[format("(`nneg` $nneg^)? $operand attr-dict `:` type($operand) `to` type($result)")]
    struct UIToFP {
        operand: Operand<Ints>,
        /// The result is poison if the operand is negative.
        #[name("nonNeg")]
        nneg: Flag,
        result: Def<Floats>,
    }

    /// The address in a pointer.
    ///
    ///     %r = llvm.ptrtoint %a : !llvm.ptr to i64
    #[op("llvm.ptrtoint", traits(Pure))]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct PtrToInt {
        operand: Operand<Pointers>,
        result: Def<Ints>,
    }

    /// A pointer to an address.
    ///
    ///     %r = llvm.inttoptr %a : i64 to !llvm.ptr
    #[op("llvm.inttoptr", traits(Pure))]
    #[format("$operand (`dereferenceable` `` $dereferenceable^)? attr-dict `:` type($operand) `to` type($result)")]
    struct IntToPtr {
        operand: Operand<Ints>,
        dereferenceable: Option<Prop<Dereferenceable>>,
        result: Def<Pointers>,
    }

    /// The same bits as another type.
    ///
    ///     %r = llvm.bitcast %a : i32 to f32
    #[op("llvm.bitcast", traits(Pure), verify = verify_bitcast, fold = fold_chain)]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct Bitcast {
        operand: Operand<NonAggregate>,
        result: Def<NonAggregate>,
    }

    /// The same place in another address space.
    ///
    ///     %r = llvm.addrspacecast %a : !llvm.ptr<3> to !llvm.ptr
    #[op("llvm.addrspacecast", traits(Pure), fold = fold_chain)]
    #[format("$operand attr-dict `:` type($operand) `to` type($result)")]
    struct AddrSpaceCast {
        operand: Operand<Pointers>,
        result: Def<Pointers>,
    }
}

fn operand_and_result(op: Op, v: &Verifier<'_>) -> (Type, Type) {
    (v.ty(v.operands(op)[0]), v.ty(v.result(op)))
}

fn verify_extension(op: Op, v: &Verifier<'_>) -> Result {
    let (from, to) = operand_and_result(op, v);
    ensure!(
        from.with_element(Type::I1) == to.with_element(Type::I1),
        "cannot change the shape of '{from}' to that of '{to}'"
    );
    ensure!(from.element_or_self().int_width() < to.element_or_self().int_width(), "'{to}' is not wider than '{from}'");
    Ok(())
}

fn verify_bitcast(op: Op, v: &Verifier<'_>) -> Result {
    let (from, to) = operand_and_result(op, v);
    let [from_space, to_space] = [from, to].map(|ty| address_space(ty.element_or_self()));
    ensure!(from_space.is_some() == to_space.is_some(), "can cast pointers only from and to pointers");
    ensure!(
        from_space.is_none() || from.is_vector() == to.is_vector(),
        "cannot cast between a pointer and a vector of them"
    );
    ensure!(from_space == to_space, "cannot change the address space; use 'llvm.addrspacecast'");
    Ok(())
}

fn fold_zext(op: ZExt, ir: &mut Folder<'_>) -> Option<Folded> {
    let ty = ir.ty(op.result);
    Some(Attr::from_int(ty, &scalar_int(ir, op.operand)?.resize(ty.int_width()?, false)).into())
}

/// A cast of a cast starts from the first operand, and one that changes nothing goes away.
fn fold_chain(op: Op, ir: &mut Folder<'_>) -> Option<Folded> {
    let (operand, ty) = (ir.operands(op)[0], ir.ty(ir.result(op)));
    if ir.ty(operand) == ty {
        return Some(operand.into());
    }
    let source = ir.operands(ir.def_op(operand).filter(|&inner| ir.kind(inner) == ir.kind(op))?)[0];
    if ir.ty(source) == ty {
        return Some(source.into());
    }
    ir.set_operand(op, 0, source);
    Some(Folded::InPlace)
}

//! Asking about descriptors and other boxes.

use terrace_ir::class::BoolLike;
use terrace_ir::{Effects, Folded, Folder, Result, Type, Verifier, ensure, ops};
use terrace_rewrite::ViewLike;

use super::{DIALECT, Embox, EmboxChar};
use crate::attrs::BoxField;
use crate::types::{
    self, Address, AddressOrFunction, AnyBox, BoxChar, BoxProc, Descriptor, DescriptorOrAddress, Dummy, Integer,
    MemberAddress, PlainDescriptor, Reference, TypeDescription,
};

ops! {
    /// The address of what is in a box.
    ///
    ///     %p = fir.box_addr %b : (!fir.box<!fir.array<?xf32>>) -> !fir.ref<!fir.array<?xf32>>
    #[op("fir.box_addr", traits(NoEffect), fold = fold_box_addr)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$source attr-dict `:` functional-type(operands, results)")]
    struct BoxAddr {
        source: Operand<AnyBox>,
        result: Def<AddressOrFunction>,
    }

    /// The lower bound, the extent and the stride in bytes of one dimension, counted from zero.
    ///
    ///     %d:3 = fir.box_dims %b, %dim : (!fir.box<!fir.array<?xf32>>, index) -> (index, index, index)
    #[op("fir.box_dims", traits(NoEffect))]
    #[format("$source `,` $dim attr-dict `:` functional-type(operands, results)")]
    struct BoxDims {
        source: Operand<Descriptor>,
        dim: Operand<Integer>,
        lower_bound: Def<{ Type::INDEX }>,
        extent: Def<{ Type::INDEX }>,
        stride: Def<{ Type::INDEX }>,
    }

    #[op(traits(NoEffect))]
    #[format("$source attr-dict `:` functional-type(operands, results)")]
    struct NumberInquiry {
        source: Operand<Descriptor>,
        result: Def<Integer>,
    }

    /// The size of one element in bytes.
    ///
    ///     %n = fir.box_elesize %b : (!fir.box<!fir.char<1,?>>) -> index
    #[op("fir.box_elesize")]
    struct BoxEleSize(NumberInquiry);

    /// The number by which `ISO_Fortran_binding.h` knows the type of the elements.
    ///
    ///     %n = fir.box_typecode %b : (!fir.class<none>) -> i32
    #[op("fir.box_typecode")]
    struct BoxTypeCode(NumberInquiry);

    /// The number of dimensions.
    ///
    ///     %n = fir.box_rank %b : (!fir.box<!fir.array<*:f32>>) -> i32
    #[op("fir.box_rank")]
    #[op(effects = |op, ir| if types::is_box(ir.ty(op.source)) { Effects::empty() } else { Effects::READ })]
    #[format("$source attr-dict `:` functional-type(operands, results)")]
    struct BoxRank {
        source: Operand<DescriptorOrAddress>,
        result: Def<Integer>,
    }

    /// The product of the extents.
    ///
    ///     %n = fir.box_total_elements %b : (!fir.box<!fir.array<?x?xf32>>) -> index
    #[op("fir.box_total_elements", traits(NoEffect))]
    #[format("$source attr-dict `:` functional-type(operands, results)")]
    struct BoxTotalElements {
        source: Operand<AnyBox>,
        result: Def<Integer>,
    }

    #[op(traits(NoEffect))]
    #[format("$source attr-dict `:` functional-type(operands, results)")]
    struct TruthInquiry {
        source: Operand<PlainDescriptor>,
        result: Def<BoolLike>,
    }

    /// Whether it describes an ALLOCATABLE.
    ///
    ///     %r = fir.box_isalloc %b : (!fir.box<f32>) -> i1
    #[op("fir.box_isalloc")]
    struct BoxIsAlloc(TruthInquiry);

    /// Whether it describes a POINTER.
    ///
    ///     %r = fir.box_isptr %b : (!fir.box<f32>) -> i1
    #[op("fir.box_isptr")]
    struct BoxIsPtr(TruthInquiry);

    /// Whether it describes an array.
    ///
    ///     %r = fir.box_isarray %b : (!fir.box<f32>) -> i1
    #[op("fir.box_isarray")]
    struct BoxIsArray(TruthInquiry);

    /// Whether it describes an array whose last extent is unknown.
    ///
    ///     %r = fir.is_assumed_size %b : (!fir.box<!fir.array<*:f32>>) -> i1
    #[op("fir.is_assumed_size", traits(NoEffect))]
    #[format("$source attr-dict `:` functional-type(operands, results)")]
    struct IsAssumedSize {
        source: Operand<Descriptor>,
        result: Def<BoolLike>,
    }

    /// The number that stands for the last extent of an assumed-size array.
    ///
    ///     %n = fir.assumed_size_extent : index
    #[op("fir.assumed_size_extent", traits(NoEffect))]
    #[format("attr-dict `:` type($result)")]
    struct AssumedSizeExtent {
        result: Def<{ Type::INDEX }>,
    }

    /// Whether an extent is that of `fir.assumed_size_extent`.
    ///
    ///     %r = fir.is_assumed_size_extent %n : (index) -> i1
    #[op("fir.is_assumed_size_extent", traits(NoEffect))]
    #[format("$extent attr-dict `:` functional-type(operands, results)")]
    struct IsAssumedSizeExtent {
        extent: Operand<Integer>,
        result: Def<BoolLike>,
    }

    /// Whether the elements lie side by side: all of them, or those along the first dimension.
    ///
    ///     %r = fir.is_contiguous_box %b whole : (!fir.box<!fir.array<?xf32>>) -> i1
    #[op("fir.is_contiguous_box", traits(NoEffect))]
    #[format("$source (`innermost` $innermost^):(`whole`)? attr-dict `:` functional-type(operands, results)")]
    struct IsContiguousBox {
        source: Operand<AnyBox>,
        innermost: Flag,
        result: Def<{ Type::I1 }>,
    }

    /// The description of the dynamic type.
    ///
    ///     %t = fir.box_tdesc %b : (!fir.class<none>) -> !fir.tdesc<none>
    #[op("fir.box_tdesc", traits(NoEffect))]
    #[format("$source attr-dict `:` functional-type(operands, results)")]
    struct BoxTypeDesc {
        source: Operand<Descriptor>,
        result: Def<TypeDescription>,
    }

    /// The address of a field of a descriptor that is in memory.
    ///
    ///     %q = fir.box_offset %p base_addr : (!fir.ref<!fir.box<f32>>) -> !fir.llvm_ptr<!fir.ref<f32>>
    #[op("fir.box_offset", traits(NoEffect), verify = verify_box_offset)]
    #[format("$address $field attr-dict `:` functional-type(operands, results)")]
    struct BoxOffset {
        address: Operand<Address>,
        field: Prop<BoxField>,
        result: Def<MemberAddress>,
    }

    /// The length of a string.
    ///
    ///     %n = fir.boxchar_len %b : (!fir.boxchar<1>) -> index
    #[op("fir.boxchar_len", traits(NoEffect), fold = fold_boxchar_len)]
    #[format("$source attr-dict `:` functional-type(operands, results)")]
    struct BoxCharLen {
        source: Operand<BoxChar>,
        result: Def<Integer>,
    }

    /// The variables of the host of a boxed procedure.
    ///
    ///     %host = fir.boxproc_host %b : (!fir.boxproc<() -> ()>) -> !fir.ref<tuple<i32>>
    #[op("fir.boxproc_host", traits(NoEffect))]
    #[format("$source attr-dict `:` functional-type(operands, results)")]
    struct BoxProcHost {
        source: Operand<BoxProc>,
        result: Def<Reference>,
    }

    /// What is passed for an OPTIONAL argument that is left out.
    ///
    ///     %b = fir.absent !fir.box<f32>
    #[op("fir.absent", traits(NoEffect))]
    #[format("type($result) attr-dict")]
    struct Absent {
        result: Def<Dummy>,
    }

    /// Whether an OPTIONAL argument was passed.
    ///
    ///     %r = fir.is_present %b : (!fir.box<f32>) -> i1
    #[op("fir.is_present", traits(NoEffect))]
    #[format("$argument attr-dict `:` functional-type(operands, results)")]
    struct IsPresent {
        argument: Operand<Dummy>,
        result: Def<BoolLike>,
    }
}

fn fold_box_addr(op: BoxAddr, ir: &mut Folder<'_>) -> Option<Folded> {
    let whole = ir.producer::<Embox>(op.source).filter(|embox| embox.slice.is_none()).map(|embox| embox.memref);
    let address = whole.or_else(|| Some(ir.producer::<EmboxChar>(op.source)?.memref))?;
    (ir.ty(address) == ir.ty(op.result)).then(|| address.into())
}

fn fold_boxchar_len(op: BoxCharLen, ir: &mut Folder<'_>) -> Option<Folded> {
    let len = ir.producer::<EmboxChar>(op.source)?.len;
    (ir.ty(len) == ir.ty(op.result)).then(|| len.into())
}

fn verify_box_offset(op: BoxOffset, v: &Verifier<'_>) -> Result {
    let ty = types::referent(v.ty(op.address));
    ensure!(types::is_box(ty) || ty.is(&types::BOX_CHAR), "takes the address of a descriptor or a '!fir.boxchar'");
    ensure!(op.field == BoxField::BaseAddr || types::has_addendum(ty), "finds no derived type in '{ty}'");
    Ok(())
}

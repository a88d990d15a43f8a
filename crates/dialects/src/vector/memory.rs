//! Loading and storing vectors.

use terrace_ir::class::{AnyVector, BoolAttr, RankedMemRef, RankedTensor};
use terrace_ir::{Body, Result, Type, Value, Verifier, ensure, ops, type_classes};

use super::{DIALECT, Dim, FixedMask, IndexVector, RankedMask, RankedVector, check_same_element, dims, vector_type};
use crate::bufferization::Bufferize;
use crate::bufferization::Relation;
use crate::memref::{Alignment, fold_operand_casts, has_identity_layout, ranked_type};

type_classes! {
    pub Indexable("a ranked memref or tensor") = |ty| !ty.is_vector() && ty.rank().is_some();
    pub StaticMemRef("a memref of static shape") = |ty| ty.is_memref() && ty.has_static_shape();
}

ops! {
    /// Reads the box of elements that starts at `indices`, or one element of a memref of vectors.
    ///
    ///     %r = vector.load %m[%i, %j] : memref<100x100xf32>, vector<4x8xf32>
    #[op("vector.load", verify = |op, v| check_whole_access(v, op.base, &op.indices, op.result), fold = fold_operand_casts)]
    #[format("$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)")]
    struct Load {
        #[read]
        base: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[default(false)]
        nontemporal: Option<Prop<BoolAttr>>,
        alignment: Option<Prop<Alignment>>,
        result: Def<AnyVector>,
    }

    /// Writes the box of elements that starts at `indices`, or one element of a memref of vectors.
    ///
    ///     vector.store %v, %m[%i, %j] : memref<100x100xf32>, vector<8xf32>
    #[op("vector.store", verify = |op, v| check_whole_access(v, op.base, &op.indices, op.value), fold = fold_operand_casts)]
    #[format("$value `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value)")]
    struct Store {
        value: Operand<AnyVector>,
        #[write]
        base: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[default(false)]
        nontemporal: Option<Prop<BoolAttr>>,
        alignment: Option<Prop<Alignment>>,
    }

    /// Reads the elements where `mask` is true, and takes the rest from `pass_thru`.
    ///
    ///     %r = vector.maskedload %m[%i], %mask, %v : memref<?xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    #[op("vector.maskedload", fold = fold_operand_casts)]
    #[op(verify = |op, v| check_masked_access(v, op.base, &op.indices, op.mask, op.result))]
    #[format("$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)")]
    struct MaskedLoad<T: RankedVector> {
        #[read]
        base: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        mask: Operand<RankedMask>,
        pass_thru: Operand<T>,
        alignment: Option<Prop<Alignment>>,
        result: Def<T>,
    }

    /// Writes the elements where `mask` is true.
    ///
    ///     vector.maskedstore %m[%i], %mask, %v : memref<?xf32>, vector<8xi1>, vector<8xf32>
    #[op("vector.maskedstore", fold = fold_operand_casts)]
    #[op(verify = |op, v| check_masked_access(v, op.base, &op.indices, op.mask, op.value))]
    #[format("$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)")]
    struct MaskedStore {
        #[write]
        base: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        mask: Operand<RankedMask>,
        value: Operand<RankedVector>,
        alignment: Option<Prop<Alignment>>,
    }

    /// Reads consecutive elements into the places where `mask` is true, and takes the rest from `pass_thru`.
    ///
    ///     %r = vector.expandload %m[%i], %mask, %v : memref<?xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    #[op("vector.expandload", verify = |op, v| check_masked_access(v, op.base, &op.indices, op.mask, op.result))]
    #[format("$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)")]
    struct ExpandLoad<T: RankedVector> {
        #[read]
        base: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        mask: Operand<FixedMask>,
        pass_thru: Operand<T>,
        alignment: Option<Prop<Alignment>>,
        result: Def<T>,
    }

    /// Writes the elements where `mask` is true to consecutive places.
    ///
    ///     vector.compressstore %m[%i], %mask, %v : memref<?xf32>, vector<8xi1>, vector<8xf32>
    #[op("vector.compressstore", verify = |op, v| check_masked_access(v, op.base, &op.indices, op.mask, op.value))]
    #[format("$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)")]
    struct CompressStore {
        #[write]
        base: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        mask: Operand<FixedMask>,
        value: Operand<RankedVector>,
        alignment: Option<Prop<Alignment>>,
    }

    /// Reads the elements that lie `indices` past the one at `offsets`, where `mask` is true.
    ///
    ///     %r = vector.gather %m[%i] [%at], %mask, %v : memref<?xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    #[op("vector.gather", verify = verify_gather)]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)")]
    struct Gather<T: RankedVector> {
        #[read]
        base: Operand<Indexable>,
        offsets: Vec<Operand<{ Type::INDEX }>>,
        indices: Operand<IndexVector>,
        mask: Operand<RankedMask>,
        pass_thru: Operand<T>,
        alignment: Option<Prop<Alignment>>,
        result: Def<T>,
    }

    /// Writes the elements that lie `indices` past the one at `offsets`, where `mask` is true.
    ///
    ///     vector.scatter %m[%i] [%at], %mask, %v : memref<?xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32>
    #[op("vector.scatter", verify = verify_scatter)]
    #[op(implements(BUFFERIZE_SCATTER))]
    #[format("$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($indices) `,` type($mask) `,` type($value) (`->` type($result)^)?")]
    struct Scatter {
        #[write]
        base: Operand<Indexable>,
        offsets: Vec<Operand<{ Type::INDEX }>>,
        indices: Operand<IndexVector>,
        mask: Operand<RankedMask>,
        value: Operand<RankedVector>,
        alignment: Option<Prop<Alignment>>,
        result: Option<Def<RankedTensor>>,
    }

    /// Views the trailing dimensions of a memref as vectors.
    ///
    ///     %r = vector.type_cast %m : memref<5x4xf32> to memref<vector<5x4xf32>>
    #[op("vector.type_cast", traits(Pure), verify = verify_type_cast)]
    #[format("$source attr-dict `:` type($source) `to` type($result)")]
    struct TypeCast {
        source: Operand<StaticMemRef>,
        result: Def<RankedMemRef>,
    }
}

/// Whether the elements of a row of the memref `ty` are known to lie side by side.
pub fn has_unit_last_stride(ty: Type) -> bool {
    ty.as_memref().and_then(|ty| ty.strided()).is_some_and(|layout| layout.strides.last().is_none_or(|&last| last == 1))
}

pub(super) fn check_indices(base: Type, indices: &[Value]) -> Result {
    let rank = base.rank().unwrap_or(0);
    ensure!(indices.len() == rank, "has {} indices for '{base}', of rank {rank}", indices.len());
    Ok(())
}

fn check_whole_access(ir: &Body, base: Value, indices: &[Value], vector: Value) -> Result {
    let (memref, ty) = (ir.ty(base), ir.ty(vector));
    let is_one_element = dims(ty).iter().all(|&dim| dim == Dim::UNIT);
    ensure!(is_one_element || has_unit_last_stride(memref), "needs a last stride of 1, which '{memref}' lacks");
    if memref.element_or_self().is_vector() {
        ensure!(memref.element() == Some(ty), "needs a vector of the element type of '{memref}', but has '{ty}'");
    } else {
        check_same_element(ir, base, vector)?;
        ensure!(ty.rank() <= memref.rank(), "has a vector of higher rank than '{memref}'");
    }
    check_indices(memref, indices)
}

fn check_same_shape(ir: &Body, what: &str, value: Value, vector: Value) -> Result {
    ensure!(
        vector_type(ir, value).shape == vector_type(ir, vector).shape,
        "needs {what} in the shape of '{}'",
        ir.ty(vector)
    );
    Ok(())
}

fn check_masked_access(ir: &Body, base: Value, indices: &[Value], mask: Value, vector: Value) -> Result {
    check_same_element(ir, base, vector)?;
    check_indices(ir.ty(base), indices)?;
    check_same_shape(ir, "a mask", mask, vector)
}

fn verify_gather(op: Gather, v: &Verifier<'_>) -> Result {
    check_masked_access(v, op.base, &op.offsets, op.mask, op.result)?;
    check_same_shape(v, "indices", op.indices, op.result)
}

fn verify_scatter(op: Scatter, v: &Verifier<'_>) -> Result {
    check_masked_access(v, op.base, &op.offsets, op.mask, op.value)?;
    check_same_shape(v, "indices", op.indices, op.value)
}

fn verify_type_cast(op: TypeCast, v: &Verifier<'_>) -> Result {
    let (source, result) = (ranked_type(v, op.source), ranked_type(v, op.result));
    let is_plain = |ty: terrace_ir::MemRefType<'_>| {
        has_identity_layout(ty) || (ty.is_contiguous() && ty.strided().is_some_and(|layout| layout.offset == 0))
    };
    ensure!(is_plain(source) && has_identity_layout(result), "needs memrefs with the identity layout");
    ensure!(source.space == result.space, "cannot change the memory space");
    ensure!(source.element.element_or_self() == result.element.element_or_self(), "cannot change the scalar type");
    let sizes = |ty: terrace_ir::MemRefType<'_>| [ty.shape, ty.element.as_vector().map_or(&[], |ty| ty.shape)].concat();
    ensure!(sizes(source) == sizes(result), "needs the same sizes in '{}' and '{}'", v.ty(op.source), v.ty(op.result));
    Ok(())
}

const BUFFERIZE_SCATTER: Bufferize = Bufferize {
    describe: |ir, op, accesses| {
        (accesses[0].writes, accesses[0].alias) = (true, Some((ir.result(op), Relation::Same)))
    },
    ..Bufferize::DEFAULT
};

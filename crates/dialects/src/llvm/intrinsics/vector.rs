//! Intrinsics on vectors and matrices. A matrix is a vector in column-major order.

use terrace_ir::class::{BoolAttr, DictionaryArray, I32Attr, I64Attr, SignlessInt};
use terrace_ir::{Result, Type, Value, VectorType, Verifier, ensure, ops};

use crate::llvm::{
    AnyLlvm, DIALECT, FastMath, FloatVector, IntVector, Mask, Pointer, PointerVector, Vector, vector_element,
};

ops! {
    #[op(traits(Pure))]
    struct IntReduction {
        operand: Operand<IntVector>,
        #[ty(vector_element(operand))]
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    #[format("`(` operands `)` attr-dict `:` functional-type(operands, results)")]
    struct FloatReduction {
        operand: Operand<FloatVector>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        #[ty(vector_element(operand))]
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    struct OrderedReduction<T: AnyLlvm> {
        #[ty(vector_element(operand))]
        start: Operand<T>,
        operand: Operand<FloatVector>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    /// The sum of the elements.
    ///
    ///     %r = "llvm.intr.vector.reduce.add"(%a) : (vector<4xi32>) -> i32
    #[op("llvm.intr.vector.reduce.add")]
    struct ReduceAdd(IntReduction);

    /// The product of the elements.
    ///
    ///     %r = "llvm.intr.vector.reduce.mul"(%a) : (vector<4xi32>) -> i32
    #[op("llvm.intr.vector.reduce.mul")]
    struct ReduceMul(IntReduction);

    /// The bits that are set in every element.
    ///
    ///     %r = "llvm.intr.vector.reduce.and"(%a) : (vector<4xi32>) -> i32
    #[op("llvm.intr.vector.reduce.and")]
    struct ReduceAnd(IntReduction);

    /// The bits that are set in any element.
    ///
    ///     %r = "llvm.intr.vector.reduce.or"(%a) : (vector<4xi32>) -> i32
    #[op("llvm.intr.vector.reduce.or")]
    struct ReduceOr(IntReduction);

    /// The bits that are set in an odd number of elements.
    ///
    ///     %r = "llvm.intr.vector.reduce.xor"(%a) : (vector<4xi32>) -> i32
    #[op("llvm.intr.vector.reduce.xor")]
    struct ReduceXOr(IntReduction);

    /// The largest signed element.
    ///
    ///     %r = "llvm.intr.vector.reduce.smax"(%a) : (vector<4xi32>) -> i32
    #[op("llvm.intr.vector.reduce.smax")]
    struct ReduceSMax(IntReduction);

    /// The smallest signed element.
    ///
    ///     %r = "llvm.intr.vector.reduce.smin"(%a) : (vector<4xi32>) -> i32
    #[op("llvm.intr.vector.reduce.smin")]
    struct ReduceSMin(IntReduction);

    /// The largest unsigned element.
    ///
    ///     %r = "llvm.intr.vector.reduce.umax"(%a) : (vector<4xi32>) -> i32
    #[op("llvm.intr.vector.reduce.umax")]
    struct ReduceUMax(IntReduction);

    /// The smallest unsigned element.
    ///
    ///     %r = "llvm.intr.vector.reduce.umin"(%a) : (vector<4xi32>) -> i32
    #[op("llvm.intr.vector.reduce.umin")]
    struct ReduceUMin(IntReduction);

    /// The largest element, ignoring NaNs.
    ///
    ///     %r = llvm.intr.vector.reduce.fmax(%a) : (vector<4xf32>) -> f32
    #[op("llvm.intr.vector.reduce.fmax")]
    struct ReduceFMax(FloatReduction);

    /// The smallest element, ignoring NaNs.
    ///
    ///     %r = llvm.intr.vector.reduce.fmin(%a) : (vector<4xf32>) -> f32
    #[op("llvm.intr.vector.reduce.fmin")]
    struct ReduceFMin(FloatReduction);

    /// The largest element, or NaN if any is.
    ///
    ///     %r = llvm.intr.vector.reduce.fmaximum(%a) : (vector<4xf32>) -> f32
    #[op("llvm.intr.vector.reduce.fmaximum")]
    struct ReduceFMaximum(FloatReduction);

    /// The smallest element, or NaN if any is.
    ///
    ///     %r = llvm.intr.vector.reduce.fminimum(%a) : (vector<4xf32>) -> f32
    #[op("llvm.intr.vector.reduce.fminimum")]
    struct ReduceFMinimum(FloatReduction);

    /// Adds each element to `start`, in order unless it may reassociate.
    ///
    ///     %r = "llvm.intr.vector.reduce.fadd"(%a, %b) : (f32, vector<4xf32>) -> f32
    #[op("llvm.intr.vector.reduce.fadd")]
    struct ReduceFAdd(OrderedReduction);

    /// Multiplies `start` by each element, in order unless it may reassociate.
    ///
    ///     %r = "llvm.intr.vector.reduce.fmul"(%a, %b) : (f32, vector<4xf32>) -> f32
    #[op("llvm.intr.vector.reduce.fmul")]
    struct ReduceFMul(OrderedReduction);

    /// Reads the lanes in a mask. The others come from `pass_thru`, or are poison.
    ///
    ///     %r = llvm.intr.masked.load %p, %m {alignment = 4 : i32} : (!llvm.ptr, vector<4xi1>) -> vector<4xf32>
    #[op("llvm.intr.masked.load")]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct MaskedLoad {
        address: Operand<Pointer>,
        mask: Operand<Mask>,
        pass_thru: Option<Operand<Vector>>,
        alignment: Prop<I32Attr>,
        nontemporal: Flag,
        result: Def<Vector>,
    }

    /// Writes the lanes in a mask.
    ///
    ///     llvm.intr.masked.store %v, %p, %m {alignment = 4 : i32} : vector<4xf32>, vector<4xi1> into !llvm.ptr
    #[op("llvm.intr.masked.store")]
    #[format("$value `,` $address `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($address)")]
    struct MaskedStore {
        value: Operand<Vector>,
        address: Operand<Pointer>,
        mask: Operand<Mask>,
        alignment: Prop<I32Attr>,
    }

    /// Reads each lane in a mask from its own address.
    ///
    ///     %r = llvm.intr.masked.gather %p, %m {alignment = 4 : i32} : (vector<4x!llvm.ptr>, vector<4xi1>) -> vector<4xf32>
    #[op("llvm.intr.masked.gather", verify = |op, v| verify_lanes(op.addresses, op.result, v))]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct MaskedGather {
        addresses: Operand<PointerVector>,
        mask: Operand<Mask>,
        pass_thru: Option<Operand<Vector>>,
        alignment: Prop<I32Attr>,
        result: Def<Vector>,
    }

    /// Writes each lane in a mask to its own address.
    ///
    ///     llvm.intr.masked.scatter %v, %p, %m {alignment = 4 : i32} : vector<4xf32>, vector<4xi1> into vector<4x!llvm.ptr>
    #[op("llvm.intr.masked.scatter", verify = |op, v| verify_lanes(op.addresses, op.value, v))]
    #[format("$value `,` $addresses `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($addresses)")]
    struct MaskedScatter {
        value: Operand<Vector>,
        addresses: Operand<PointerVector>,
        mask: Operand<Mask>,
        alignment: Prop<I32Attr>,
    }

    /// Reads consecutive elements into the lanes in a mask.
    ///
    ///     %r = "llvm.intr.masked.expandload"(%a, %b, %c) : (!llvm.ptr, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
    #[op("llvm.intr.masked.expandload")]
    struct ExpandLoad {
        address: Operand<Pointer>,
        mask: Operand<Mask>,
        pass_thru: Operand<Vector>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        result: Def<AnyLlvm>,
    }

    /// Writes the lanes in a mask one after another.
    ///
    ///     "llvm.intr.masked.compressstore"(%a, %b, %c) : (vector<4xf32>, !llvm.ptr, vector<4xi1>) -> ()
    #[op("llvm.intr.masked.compressstore")]
    struct CompressStore {
        value: Operand<Vector>,
        address: Operand<Pointer>,
        mask: Operand<Mask>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
    }

    /// The lanes whose number plus `base` is below `bound`.
    ///
    ///     %r = llvm.intr.get.active.lane.mask %i, %n : i64, i64 to vector<4xi1>
    #[op("llvm.intr.get.active.lane.mask", traits(Pure))]
    #[format("$base `,` $bound attr-dict `:` type($base) `,` type($bound) `to` type($result)")]
    struct ActiveLaneMask {
        base: Operand<SignlessInt>,
        bound: Operand<SignlessInt>,
        result: Def<AnyLlvm>,
    }

    /// The vector 0, 1, 2 and so on.
    ///
    ///     %r = llvm.intr.stepvector : vector<4xi32>
    #[op("llvm.intr.stepvector", traits(Pure))]
    #[format("attr-dict `:` type($result)")]
    struct StepVector {
        result: Def<IntVector>,
    }

    /// The factor by which scalable vectors exceed their least length.
    ///
    ///     %r = "llvm.intr.vscale"() : () -> i64
    #[op("llvm.intr.vscale")]
    struct VScale {
        result: Def<AnyLlvm>,
    }

    /// The part of a vector that starts at `pos`.
    ///
    ///     %r = llvm.intr.vector.extract %v[0] : vector<4xf32> from vector<[4]xf32>
    #[op("llvm.intr.vector.extract", traits(Pure), verify = |op, v| verify_part(op.result, op.source, v))]
    #[format("$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)")]
    struct VectorExtract {
        source: Operand<Vector>,
        pos: Prop<I64Attr>,
        result: Def<Vector>,
    }

    /// A vector with the part that starts at `pos` replaced.
    ///
    ///     %r = llvm.intr.vector.insert %part, %v[0] : vector<4xf32> into vector<[4]xf32>
    #[op("llvm.intr.vector.insert", traits(Pure), verify = |op, v| verify_part(op.part, op.whole, v))]
    #[format("$part `,` $whole `[` $pos `]` attr-dict `:` type($part) `into` type($result)")]
    struct VectorInsert<T: Vector> {
        whole: Operand<T>,
        part: Operand<Vector>,
        pos: Prop<I64Attr>,
        result: Def<T>,
    }

    /// Takes elements from two vectors in turn.
    ///
    ///     %r = "llvm.intr.vector.interleave2"(%a, %b) : (vector<4xf32>, vector<4xf32>) -> vector<8xf32>
    #[op("llvm.intr.vector.interleave2", traits(Pure))]
    struct Interleave<T: Vector> {
        even: Operand<T>,
        odd: Operand<T>,
        #[ty(doubled(even))]
        result: Def<Vector>,
    }

    /// The even and the odd elements.
    ///
    ///     %r = "llvm.intr.vector.deinterleave2"(%a) : (vector<8xf32>) -> !llvm.struct<(vector<4xf32>, vector<4xf32>)>
    #[op("llvm.intr.vector.deinterleave2", traits(Pure))]
    struct Deinterleave {
        operand: Operand<Vector>,
        result: Def<AnyLlvm>,
    }

    /// Reads a matrix whose columns are `stride` elements apart.
    ///
    ///     %r = llvm.intr.matrix.column.major.load %p, <stride = %n>
    ///       {isVolatile = false, rows = 2 : i32, columns = 2 : i32} : vector<4xf32> from !llvm.ptr stride i64
    #[op("llvm.intr.matrix.column.major.load")]
    #[format("$address `,` `<` `stride` `=` $stride `>` attr-dict `:` type($result) `from` type($address) `stride` type($stride)")]
    struct MatrixLoad {
        address: Operand<Pointer>,
        stride: Operand<SignlessInt>,
        #[name("isVolatile")]
        volatile: Prop<BoolAttr>,
        rows: Prop<I32Attr>,
        columns: Prop<I32Attr>,
        result: Def<Vector>,
    }

    /// Writes a matrix with its columns `stride` elements apart.
    ///
    ///     llvm.intr.matrix.column.major.store %m, %p, <stride = %n>
    ///       {isVolatile = false, rows = 2 : i32, columns = 2 : i32} : vector<4xf32> to !llvm.ptr stride i64
    #[op("llvm.intr.matrix.column.major.store")]
    #[format("$matrix `,` $address `,` `<` `stride` `=` $stride `>` attr-dict", "`:` type($matrix) `to` type($address) `stride` type($stride)")]
    struct MatrixStore {
        matrix: Operand<Vector>,
        address: Operand<Pointer>,
        stride: Operand<SignlessInt>,
        #[name("isVolatile")]
        volatile: Prop<BoolAttr>,
        rows: Prop<I32Attr>,
        columns: Prop<I32Attr>,
    }

    /// The product of two matrices.
    ///
    ///     %r = llvm.intr.matrix.multiply %a, %b {lhs_rows = 2 : i32, lhs_columns = 2 : i32, rhs_columns = 2 : i32}
    ///       : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    #[op("llvm.intr.matrix.multiply")]
    #[format("$lhs `,` $rhs attr-dict `:` functional-type(operands, results)")]
    struct MatrixMultiply {
        lhs: Operand<Vector>,
        rhs: Operand<Vector>,
        lhs_rows: Prop<I32Attr>,
        lhs_columns: Prop<I32Attr>,
        rhs_columns: Prop<I32Attr>,
        result: Def<Vector>,
    }

    /// Swaps rows and columns.
    ///
    ///     %r = llvm.intr.matrix.transpose %m {rows = 2 : i32, columns = 2 : i32} : vector<4xf32> into vector<4xf32>
    #[op("llvm.intr.matrix.transpose")]
    #[format("$matrix attr-dict `:` type($matrix) `into` type($result)")]
    struct MatrixTranspose {
        matrix: Operand<Vector>,
        rows: Prop<I32Attr>,
        columns: Prop<I32Attr>,
        result: Def<Vector>,
    }
}

fn doubled(ty: Type) -> Option<Type> {
    let vector = ty.as_vector().filter(|vector| vector.rank() == 1)?;
    Some(VectorType { shape: &[vector.shape[0].checked_mul(2)?], ..vector }.to_type())
}

fn verify_lanes(addresses: Value, data: Value, v: &Verifier<'_>) -> Result {
    let [wanted, found] = [data, addresses].map(|value| v.ty(value).with_element(Type::I1));
    ensure!(wanted == found, "needs one address for each lane of '{}'", v.ty(data));
    Ok(())
}

fn verify_part(part: Value, whole: Value, v: &Verifier<'_>) -> Result {
    const MOST_BITS: i64 = 1 << 17;
    let [part, whole] = [part, whole].map(|value| v.ty(value));
    for ty in [part, whole] {
        let bits = ty.element_count().unwrap_or(0).saturating_mul(ty.element_or_self().bit_width().unwrap_or(0).into());
        ensure!(bits <= MOST_BITS, "'{ty}' has more than {MOST_BITS} bits");
    }
    let is_scalable = |ty: Type| ty.as_vector().is_some_and(|vector| vector.is_scalable());
    ensure!(is_scalable(whole) || !is_scalable(part), "a scalable vector cannot be part of a fixed one");
    Ok(())
}

//! Asking about a memref's shape, layout and address.

use terrace_ir::class::{AnyMemRef, StridedMemRef};
use terrace_ir::{
    Attr, Body, Builder, DYNAMIC, Folded, Folder, MemRefType, Namer, Result, Type, Value, Verifier, ensure, ops,
    type_classes,
};
use terrace_rewrite::ViewLike;

use super::{Alloc, Alloca, DIALECT, SubView, ViewOp, fold_operand_casts, ranked_type, source_of_cast};
use crate::arith;
use crate::mixed::Mixed;

type_classes! {
    pub MemRefWithDims("a memref whose rank is not 0") = |ty| ty.is_memref() && ty.rank() != Some(0);
}

ops! {
    /// The size of one dimension.
    ///
    ///     %n = memref.dim %m, %i : memref<4x?xf32>
    #[op("memref.dim", traits(NoEffect), fold = fold_dim)]
    #[format("attr-dict $source `,` $index `:` type($source)")]
    struct Dim {
        source: Operand<MemRefWithDims>,
        index: Operand<{ Type::INDEX }>,
        #[ssa("dim")]
        result: Def<{ Type::INDEX }>,
    }

    /// The number of dimensions.
    ///
    ///     %n = memref.rank %m : memref<*xf32>
    #[op("memref.rank", traits(Pure), fold = |op, f| Some(Attr::index(f.ty(op.memref).rank()? as i64).into()))]
    #[format("$memref attr-dict `:` type($memref)")]
    struct Rank {
        memref: Operand<AnyMemRef>,
        result: Def<{ Type::INDEX }>,
    }

    /// The address of the buffer, before the offset is added.
    ///
    ///     %p = memref.extract_aligned_pointer_as_index %m : memref<4x4xf32> -> index
    #[op("memref.extract_aligned_pointer_as_index", traits(Pure))]
    #[format("$source `:` type($source) `->` type($result) attr-dict")]
    struct ExtractAlignedPointerAsIndex {
        source: Operand<AnyMemRef>,
        #[ssa("intptr")]
        result: Def<{ Type::INDEX }>,
    }

    /// The buffer, offset, sizes and strides, from which `memref.reinterpret_cast` can rebuild the memref.
    ///
    ///     %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xf32> -> memref<f32>, index, index, index
    #[op("memref.extract_strided_metadata", traits(Pure), verify = verify_metadata, fold = fold_metadata)]
    #[op(names = name_metadata)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$source `:` type($source) `->` type(results) attr-dict")]
    struct ExtractStridedMetadata {
        source: Operand<StridedMemRef>,
        #[ty(base_type(source))]
        base: Def<StridedMemRef>,
        offset: Def<{ Type::INDEX }>,
        sizes_and_strides: Vec<Def<{ Type::INDEX }>>,
    }
}

fn base_type(source: Type) -> Option<Type> {
    Some(MemRefType { shape: &[], layout: None, ..source.as_memref()? }.to_type())
}

impl ExtractStridedMetadata {
    /// Builds the op for a strided memref.
    pub fn of(b: &mut Builder<'_>, source: Value) -> ExtractStridedMetadata {
        let types = vec![Type::INDEX; 2 * ranked_type(b, source).rank()];
        extract_strided_metadata(b, source, &types)
    }

    pub fn sizes(&self) -> &[Value] {
        &self.sizes_and_strides[..self.sizes_and_strides.len() / 2]
    }

    pub fn strides(&self) -> &[Value] {
        &self.sizes_and_strides[self.sizes_and_strides.len() / 2..]
    }

    /// The offset, sizes and strides, each with the number that the source's type has for it.
    pub fn numbers(&self, ir: &Body) -> Vec<(Value, i64)> {
        let ty = ranked_type(ir, self.source);
        let numbers = ty.strided().map(|layout| [&[layout.offset], ty.shape, &layout.strides].concat());
        ir.results(self.id)[1..].iter().copied().zip(numbers.unwrap_or_default()).collect()
    }

    /// The results in use that the source's type decides, with their numbers.
    fn known_numbers(&self, ir: &Body) -> Vec<(Value, i64)> {
        self.numbers(ir).into_iter().filter(|&(result, number)| number != DYNAMIC && ir.is_used(result)).collect()
    }

    /// Gives the uses of each result that the source's type decides to a new constant. Returns whether there were any.
    pub fn replace_known_numbers(&self, b: &mut Builder<'_>) -> bool {
        let known = self.known_numbers(b);
        for &(result, number) in &known {
            let constant = arith::index(b, number);
            b.replace_all_uses(result, constant);
        }
        !known.is_empty()
    }
}

fn verify_metadata(op: ExtractStridedMetadata, v: &Verifier<'_>) -> Result {
    let rank = ranked_type(v, op.source).rank();
    ensure!(op.sizes_and_strides.len() == 2 * rank, "needs a size and a stride for each of {rank} dimensions");
    Ok(())
}

/// Looks through a cast, once nothing that the cast asserts is still wanted.
fn fold_metadata(op: ExtractStridedMetadata, f: &mut Folder) -> Option<Folded> {
    op.known_numbers(f).is_empty().then(|| fold_operand_casts(op.id, f))?
}

fn name_metadata(op: ExtractStridedMetadata, namer: &mut Namer<'_>) {
    namer.set(op.base, "base_buffer");
    namer.set(op.offset, "offset");
    if let ([size, ..], [stride, ..]) = (op.sizes(), op.strides()) {
        namer.set(*size, "sizes");
        namer.set(*stride, "strides");
    }
}

/// The size of a dimension of a ranked memref: static, or else a `memref.dim`, folded if it can be.
pub fn size_of(b: &mut Builder<'_>, memref: Value, dimension: usize) -> Mixed {
    match ranked_type(b, memref).shape[dimension] {
        DYNAMIC => {
            let index = arith::index(b, dimension as i64);
            let size = dim(b, memref, index);
            Mixed::Dynamic(b.folded(size))
        }
        size => Mixed::Static(size),
    }
}

fn fold_dim(op: Dim, f: &mut Folder) -> Option<Folded> {
    let shape = f.ty(op.source).shape()?;
    let dim = usize::try_from(f.constant_i64(op.index)?).ok().filter(|&dim| dim < shape.len())?;
    // Looking through a cast in the same step leaves the op as it was where a conversion rejects the constant.
    let shapes = [Some(shape), source_of_cast(f, op.source).and_then(|source| f.ty(source).shape())];
    if let Some(size) = shapes.into_iter().flatten().map(|shape| shape[dim]).find(|&size| size != DYNAMIC) {
        return Some(Attr::index(size).into());
    }
    let sizes = None
        .or_else(|| Some(f.producer::<Alloc>(op.source)?.0.sizes))
        .or_else(|| Some(f.producer::<Alloca>(op.source)?.0.sizes))
        .or_else(|| Some(f.producer::<ViewOp>(op.source)?.sizes))
        .or_else(|| Some(f.producer::<SubView>(op.source)?.sizes));
    match sizes {
        Some(sizes) => Some(sizes[shape[..dim].iter().filter(|&&size| size == DYNAMIC).count()].into()),
        None => fold_operand_casts(op.id, f),
    }
}

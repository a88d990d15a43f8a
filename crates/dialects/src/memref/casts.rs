//! Ops that change what is known about a memref, and not which elements it has.

use terrace_ir::class::{AnyMemRef, I32Attr, RankedMemRef};
use terrace_ir::{
    AttrSyntax, Body, Builder, DYNAMIC, Directive, Folded, Folder, Op, Result, Type, Value, Verifier, attr_classes,
    ensure, ops, shapes_compatible,
};
use terrace_rewrite::ViewLike;

use super::{DIALECT, check_same_element, check_same_space};

attr_classes! {
    pub AssumedAlignment("a 32-bit integer that is a power of two") -> i64 {
        read: |attr| I32Attr::read(attr).filter(|&bytes| bytes > 0 && bytes.count_ones() == 1),
        make: I32Attr::make,
        syntax: AttrSyntax::untyped(|p| p.attr_of_type(Type::I32)),
    }
}

ops! {
    #[op(traits(Pure, Cast))]
    #[format("$source attr-dict `:` type($source) `to` type($result)")]
    struct MemRefConversion {
        source: Operand<AnyMemRef>,
        result: Def<AnyMemRef>,
    }

    /// Forgets or asserts the rank, or some sizes, strides or the offset.
    ///
    ///     %r = memref.cast %m : memref<4x?xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    #[op("memref.cast", verify = verify_cast, fold = fold_cast, names = |op, namer| namer.set(op.result, "cast"))]
    #[op(implements(ViewLike::FIRST))]
    struct Cast(MemRefConversion);

    /// The same buffer, addressed in another memory space.
    ///
    ///     %r = memref.memory_space_cast %m : memref<?xf32, 3> to memref<?xf32>
    #[op("memref.memory_space_cast", verify = verify_space_cast, fold = fold_space_cast)]
    #[op(names = |op, namer| namer.set(op.result, "memspacecast"))]
    #[op(implements(ViewLike::FIRST))]
    struct MemorySpaceCast(MemRefConversion);

    /// Promises that the first element's address is a multiple of `alignment`.
    ///
    ///     %r = memref.assume_alignment %m, 16 : memref<4x4xf16>
    #[op("memref.assume_alignment", traits(Pure), fold = fold_assume_alignment)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$memref `,` $alignment attr-dict `:` type($memref)")]
    struct AssumeAlignment<T: RankedMemRef> {
        memref: Operand<T>,
        alignment: Prop<AssumedAlignment>,
        #[ssa("assume_align")]
        result: Def<T>,
    }

    /// Promises that no two of the memrefs share memory.
    ///
    ///     %x, %y = memref.distinct_objects %a, %b : memref<?xf32>, memref<4xi32>
    #[op("memref.distinct_objects", traits(Pure), verify = verify_distinct_objects)]
    #[format("$memrefs attr-dict `:` custom<SharedTypes>(type($memrefs), type($results))")]
    struct DistinctObjects {
        memrefs: Vec<Operand<RankedMemRef>>,
        results: Vec<Def<RankedMemRef>>,
    }
}

/// One list of types for both fields.
const SHARED_TYPES: Directive = Directive {
    parse: |p, draft, fields| p.types().map(|types| fields.iter().for_each(|&field| draft.add_types(field, &types))),
    print: |op, p, fields| p.types_of(p.ir.field_values(op, fields[0])),
};

/// The sizes, strides and offset of a strided memref, in one list.
fn static_numbers(ty: Type) -> Option<Vec<i64>> {
    let ty = ty.as_memref()?;
    ty.strided().map(|layout| [ty.shape, &layout.strides, &[layout.offset]].concat())
}

/// Whether `memref.cast` may turn the one memref type into the other.
pub fn can_cast(source: Type, result: Type) -> bool {
    let agree = match (source.as_memref(), result.as_memref()) {
        (Some(from), Some(to)) if from.layout == to.layout => shapes_compatible(from.shape, to.shape),
        (Some(_), Some(_)) => {
            static_numbers(source).zip(static_numbers(result)).is_some_and(|(from, to)| shapes_compatible(&from, &to))
        }
        (from, to) => from.or(to).is_some(),
    };
    agree && source.element() == result.element() && source.memory_space() == result.memory_space()
}

/// `value` as a memref of type `ty`, with a cast only if it has another.
pub fn cast_if_needed(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { cast(b, value, ty) }
}

fn verify_cast(op: MemRefConversion, v: &Verifier<'_>) -> Result {
    let (source, result) = (v.ty(op.source), v.ty(op.result));
    check_same_element(source, result)?;
    check_same_space(source, result)?;
    ensure!(can_cast(source, result), "cannot cast '{source}' to '{result}'");
    Ok(())
}

fn verify_space_cast(op: MemRefConversion, v: &Verifier<'_>) -> Result {
    let (source, result) = (v.ty(op.source), v.ty(op.result));
    let rest = |ty: Type| (ty.element(), ty.as_memref().map(|ty| (ty.shape, ty.layout)));
    ensure!(rest(source) == rest(result), "changes more than the memory space from '{source}' to '{result}'");
    Ok(())
}

fn verify_distinct_objects(op: DistinctObjects, v: &Verifier<'_>) -> Result {
    ensure!(!op.memrefs.is_empty(), "needs at least one operand");
    ensure!(v.types(&op.memrefs) == v.types(&op.results), "needs results of the same types as its operands");
    Ok(())
}

fn fold_space_cast(op: MemRefConversion, f: &mut Folder) -> Option<Folded> {
    let earlier = f.producer::<MemorySpaceCast>(op.source).filter(|earlier| earlier.source != op.source)?;
    f.set_operand(op.id, 0, earlier.source);
    Some(Folded::InPlace)
}

fn fold_assume_alignment(op: AssumeAlignment, f: &mut Folder) -> Option<Folded> {
    (f.producer::<AssumeAlignment>(op.memref)?.alignment == op.alignment).then(|| op.memref.into())
}

/// Two casts that contradict each other fail as they run, and would be invalid as one.
fn fold_cast(op: Cast, f: &mut Folder) -> Option<Folded> {
    let source = source_of_cast(f, op.source)?;
    if can_cast(f.ty(source), f.ty(op.result)) { fold_operand_casts(op.id, f) } else { None }
}

/// The ranked memref that `value` is a `memref.cast` of.
pub fn source_of_cast(ir: &Body, value: Value) -> Option<Value> {
    // In a graph region or dead code, a cast may be its own source.
    Some(ir.producer::<Cast>(value)?.source).filter(|&source| source != value && ir.ty(source).rank().is_some())
}

/// The strided memref that `value` is a `memref.cast` of, if the cast asserts nothing.
pub fn source_of_lossy_cast(ir: &Body, value: Value) -> Option<Value> {
    let source = source_of_cast(ir, value)?;
    let (known, kept) = (static_numbers(ir.ty(source))?, static_numbers(ir.ty(value))?);
    known.iter().zip(&kept).all(|(&known, &kept)| known != DYNAMIC || kept == DYNAMIC).then_some(source)
}

fn fold_casts_from(first: usize, op: Op, f: &mut Folder) -> Option<Folded> {
    let mut folded = None;
    for index in first..f.operands(op).len() {
        if let Some(source) = source_of_cast(f, f.operands(op)[index]) {
            f.set_operand(op, index, source);
            folded = Some(Folded::InPlace);
        }
    }
    folded
}

/// A fold for ops that take any ranked memref: each operand that is a cast of one becomes that one.
pub fn fold_operand_casts(op: Op, f: &mut Folder) -> Option<Folded> {
    fold_casts_from(0, op, f)
}

/// As [`fold_operand_casts`], for ops whose first operand is a value to store, which must keep its type.
pub fn fold_target_cast(op: Op, f: &mut Folder) -> Option<Folded> {
    fold_casts_from(1, op, f)
}
